"""Running the suites with Great Expectations."""

import great_expectations as gx
import numpy as np
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from truegauge.detectors.errors import RunError
from truegauge.tasks.expectations import Expectation, Suite

NAMES_SHOWN = 5


class InvariantBroken(RunError):
    """Carries the results, which must be stored after the check's own transaction has been rolled back."""

    def __init__(self, results: pd.DataFrame) -> None:
        broken = ". ".join(findings_of(results[results["invariant"]]))
        super().__init__(f"Validation failed, so the earlier flags stay current. {broken}.")
        self.results = results


def validate(suites: list[Suite]) -> pd.DataFrame:
    """Each expectation's result. A broken invariant fails the run."""
    results = run_suites(suites)
    if (results["invariant"] & ~results["success"]).any():
        raise InvariantBroken(results)
    return results


def findings_of(results: pd.DataFrame) -> list[str]:
    unmet = results[~results["success"]]
    return list(unmet["expectation"] + " (not so: " + unmet["observed"] + ")")


def run_suites(suites: list[Suite]) -> pd.DataFrame:
    # A context of its own: threads that share a batch definition validate each other's frames.
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    context = gx.get_context(config, mode="ephemeral")
    whole = (
        context.data_sources.add_pandas("run")
        .add_dataframe_asset("summary")
        .add_batch_definition_whole_dataframe("all")
    )
    rows = []
    for suite in suites:
        # A range passes a null, so a null is made a number that no range holds.
        summary = suite.summary.astype(float).fillna(-np.inf)
        ranges = [
            gx.expectations.ExpectColumnValuesToBeBetween(column=each.column, min_value=each.least, max_value=each.most)
            for each in suite.expectations
        ]
        batch = whole.get_batch({"dataframe": summary.reset_index(drop=True)})
        outcome = batch.validate(gx.ExpectationSuite(suite.name, ranges), result_format="SUMMARY")
        by_column = {result["expectation_config"]["kwargs"]["column"]: result for result in outcome.results}
        for each in suite.expectations:
            result = by_column[each.column]
            success = bool(result.success) and not summary.empty
            rows.append((suite.name, each.says, each.invariant, success, _observed(each, summary, result.result)))
    return pd.DataFrame(rows, columns=["suite", "expectation", "invariant", "success", "observed"])


def _observed(expectation: Expectation, summary: pd.DataFrame, result: dict) -> str:
    positions = result.get("partial_unexpected_index_list", [])[:NAMES_SHOWN]
    shown = summary[expectation.column].iloc[positions]
    form = "{:g}" if expectation.invariant else "{:.0%}"
    listed = [("" if name == "all" else f"{name} ") + form.format(value) for name, value in shown.items()]
    more = result.get("unexpected_count", 0) - len(listed)
    return ", ".join(listed) + (f" and {more} more" if more else "")
