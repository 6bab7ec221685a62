"""Running the suites with Great Expectations."""

import great_expectations as gx
import numpy as np
import pandas as pd
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)

from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.errors import RunError
from truegauge.tasks.expectations import Expectation, Suite
from truegauge.tasks.retrying import retryable

NAMES_SHOWN = 5


@retryable("validation")
def validate(archive: Archive, run_id: int | None, kind: Kind, suites: list[Suite]) -> list[str]:
    """Store a run's results, fail on a broken invariant, and return the findings about the data."""
    results = run_suites(suites)
    if run_id is not None:
        archive.insert("validations", results, run_id=run_id, kind=kind.kind)
    unmet = results[~results["success"]]
    sentences = unmet["expectation"] + " (not so: " + unmet["observed"] + ")"
    if unmet["invariant"].any():
        raise RunError(
            f"Validation failed, so the earlier flags stay current. {'. '.join(sentences[unmet['invariant']])}."
        )
    return list(sentences)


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
