"""The expectation suites, as data.

Great Expectations cannot work inside DuckDB, and is slow on millions of rows. So each suite tests a summary,
with a row for each point or buoy, that is counted from the whole table.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import BaseModel

from truegauge.archive.series import Kind
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.flags import FLAG_NAMES, GROSS_ERROR, MISSING, NOT_EVALUATED, PASSED
from truegauge.detectors.stages import Findings

ROUNDING = 1e-6
LEAST_COMPLETE = 0.9
MOST_REJECTED = 0.05
MOST_UNEVALUATED = 0.5


@dataclass(frozen=True)
class Expectation:
    """Each row of a summary's column lies between `least` and `most`."""

    says: str
    column: str
    least: float = 0
    most: float | None = 0
    invariant: bool = True
    """A broken invariant fails the run. Anything else is a finding about the data, and is reported."""


@dataclass(frozen=True)
class Suite:
    name: str
    summary: pd.DataFrame
    """Its index names each row."""
    expectations: list[Expectation]


def input_suites(kind: Kind, readings: pd.DataFrame) -> list[Suite]:
    summary = {
        "readings": len(readings),
        "unplaced": (readings[kind.name].isna() | readings["time"].isna()).sum(),
        "doubled": np.count_nonzero(np.diff(np.sort(readings["reading_id"])) == 0),
    }
    expectations = [
        Expectation("The input is not empty", "readings", 1, None),
        Expectation("Each reading has a name and a time", "unplaced"),
        Expectation("No reading is there twice", "doubled"),
    ]
    return [Suite("input", pd.DataFrame([summary], index=["all"]), expectations)]


def stage_suites(found: Findings, settings: BaseModel) -> list[Suite]:
    if isinstance(settings, BuoySettings):
        return _buoy_stages(found.tables, settings.envelope_share)
    return _dam_stages(found.tables)


def output_suites(kind: Kind, readings: pd.DataFrame, found: Findings) -> list[Suite]:
    flags, events = found.flags, found.events
    shape = {
        "surplus": len(flags) - len(readings),
        "reversed": (~(events["start"] <= events["end"])).sum(),
        "strangers": (~events[kind.name].isin(readings[kind.name].unique())).sum(),
    }
    expectations = [
        Expectation("There is one flag for each reading", "surplus"),
        Expectation("Each event has a start, and no earlier end", "reversed"),
        Expectation(f"Each event belongs to a {kind.name} that was checked", "strangers"),
    ]
    whole = Suite("output", pd.DataFrame([shape], index=["all"]), expectations)
    return [whole] if shape["surplus"] else [whole, _flags_by_name(kind, readings, flags)]


def _flags_by_name(kind: Kind, readings: pd.DataFrame, flags: pd.DataFrame) -> Suite:
    flag, names = flags["flag"].to_numpy(), readings[kind.name].cat
    codes, passed = names.codes.to_numpy(), flag == PASSED
    counts = pd.DataFrame(index=names.categories)
    # The readings are in order of name and time, so two at one moment are neighbours.
    twice = (np.diff(codes[passed]) == 0) & (np.diff(readings["time"].to_numpy()[passed].view(np.int64)) == 0)
    unexplained = (flags[["reason", "explanation"]].isna() | flags[["reason", "explanation"]].eq("")).any(axis=1)
    for column, chosen in {
        "readings": codes,
        "unknown": codes[~np.isin(flag, list(FLAG_NAMES))],
        "unexplained": codes[~passed & unexplained.to_numpy()],
        "twice": codes[passed][1:][twice],
        "present": codes[flag != MISSING],
        "rejected": codes[flag == GROSS_ERROR],
        "unevaluated": codes[flag == NOT_EVALUATED],
    }.items():
        counts[column] = np.bincount(chosen, minlength=len(counts))
    shares = counts[["present", "rejected", "unevaluated"]].div(counts["readings"], axis=0)
    each = f"of each {kind.name}'s {kind.noun}"
    expectations = [
        Expectation("Each flag is on the QARTOD scale", "unknown"),
        Expectation("Each flag other than 1 says why", "unexplained"),
        Expectation("Two values at one time do not both pass", "twice"),
        Expectation(f"At least {LEAST_COMPLETE:.0%} {each} have a value", "present", LEAST_COMPLETE, 1, False),
        Expectation(f"At most {MOST_REJECTED:.0%} {each} are rejected", "rejected", 0, MOST_REJECTED, False),
        Expectation(f"At most {MOST_UNEVALUATED:.0%} {each} go unevaluated", "unevaluated", 0, MOST_UNEVALUATED, False),
    ]
    return Suite("output", counts.assign(**shares), expectations)


def _dam_stages(tables: dict[str, pd.DataFrame]) -> list[Suite]:
    reachability, lof, weights = tables["reachability"], tables["lof"], tables["weights"]["weight"]
    candidates = reachability["row"][reachability["candidate"]]
    summary = {
        "weight": weights.sum(skipna=False) if len(tables["distances"]) else 1.0,
        "negative": (~(tables["distances"]["comprehensive"] >= 0)).sum(),
        # The paper's LOF baseline has no OPTICS stage, and so no candidates.
        "unsought": (~lof["row"][lof["confirmed"]].isin(candidates)).sum() if len(reachability) else 0,
    }
    expectations = [
        Expectation("The distances' weights sum to 1", "weight", 1 - ROUNDING, 1 + ROUNDING),
        Expectation("No distance is negative or missing", "negative"),
        Expectation("Each confirmed reading was a candidate", "unsought"),
    ]
    suites = [Suite("stages", pd.DataFrame([summary], index=["all"]), expectations)]
    if len(tables["memberships"]):
        totals = tables["memberships"].groupby("point", observed=True)[["membership"]].sum(skipna=False)
        sum_to_one = Expectation("Each point's memberships sum to 1", "membership", 1 - ROUNDING, 1 + ROUNDING)
        suites.append(Suite("stages", totals, [sum_to_one]))
    return suites


def _buoy_stages(tables: dict[str, pd.DataFrame], share: float) -> list[Suite]:
    fixes, offsets = tables["neighbourhoods"], tables["offsets"]
    summary = {
        "pointless": (~(fixes["epsilon"] > 0)).sum(),
        "contradictory": (fixes["core"] & fixes["noise"]).sum(),
        "thin": (~(offsets["envelope_share"] >= share - ROUNDING)).sum(),
    }
    expectations = [
        Expectation("Each fix has a radius above zero", "pointless"),
        Expectation("No fix is both core and noise", "contradictory"),
        Expectation(f"Each envelope holds at least {share:.0%} of its station's fixes", "thin"),
    ]
    return [Suite("stages", pd.DataFrame([summary], index=["all"]), expectations)]
