"""The expectation suites, as data.

Great Expectations cannot work inside DuckDB, and is slow on millions of rows. So each suite tests a summary
that is counted from the whole table.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pydantic import BaseModel

from truegauge.archive import flag_counts
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.flags import FLAG_NAMES, GROSS_ERROR, MISSING, NOT_EVALUATED, PASSED

# Nothing is due of these readings, so they are no sign of poor data.
NOT_DUE = ("retired", "planned-work", "fixed-position")
ROUNDING = 1e-6
MOST_BLANK = 0.1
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


@dataclass
class Audit:
    """Gathers the summaries of a check's parts, which are never all in memory at once."""

    kind: Kind
    settings: BaseModel
    parts: list[Suite] = field(default_factory=list)

    def see_flags(self, readings: pd.DataFrame, flags: pd.DataFrame) -> None:
        feed = [self.kind.name, "time", *readings.columns.intersection(["source", "mmsi"])]
        # The readings are in order of name and time, so two at one moment are neighbours.
        same = np.diff(readings["time"].to_numpy().view(np.int64)) == 0
        rivals = (np.r_[same, False] | np.r_[False, same])[: len(readings)] & (flags["flag"].to_numpy() == PASSED)
        summary = {
            "unplaced": (readings[self.kind.name].isna() | readings["time"].isna()).sum(),
            "doubled": np.count_nonzero(np.diff(np.sort(readings["reading_id"])) == 0),
            "twice": readings.loc[rivals, feed].duplicated().sum(),
        }
        expectations = [
            Expectation("Each reading has a name and a time", "unplaced"),
            Expectation("No reading is there twice", "doubled"),
            Expectation("Two values at one time do not both pass", "twice"),
        ]
        self.parts.append(Suite("input", pd.DataFrame([summary], index=["all"]), expectations))

    def see_stages(self, tables: Mapping[str, pd.DataFrame]) -> None:
        if "neighbourhoods" in tables:
            self.parts += _neighbourhoods(tables["neighbourhoods"])
        if "offsets" in tables and isinstance(self.settings, BuoySettings):
            self.parts += _offsets(tables["offsets"], self.settings.envelope_share)
        if "weights" in tables:
            self.parts += _dam_stages(tables)
        if "models" in tables:
            self.parts += _behaviour(tables["behaviour"], tables["models"])

    def suites(self, archive: Archive, *, whole: bool) -> list[Suite]:
        """The parts' suites, and those of what the archive now holds. Only a `whole` check flags every reading."""
        alike: dict[tuple[Expectation, ...], list[Suite]] = {}
        for part in self.parts:
            alike.setdefault(tuple(part.expectations), []).append(part)
        summed = [
            Suite(parts[0].name, sum((part.summary for part in parts[1:]), parts[0].summary), list(expectations))
            for expectations, parts in alike.items()
        ]
        return [*summed, *_stored(archive, self.kind, whole)]


def _stored(archive: Archive, kind: Kind, whole: bool) -> list[Suite]:
    def count(where: str) -> str:
        return f"coalesce(sum(readings) FILTER ({where}), 0)::BIGINT"

    by_name = archive.frame(f"""
        SELECT name, {count("true")} AS flags, {count(f"flag NOT IN {tuple(FLAG_NAMES)}")} AS unknown,
               sum(if(flag = {PASSED}, 0, if(reason <> '', unexplained, readings)))::BIGINT AS unexplained,
               {count(f"flag = {MISSING}")} / flags AS blank, {count(f"flag = {GROSS_ERROR}")} / flags AS rejected,
               {count(f"flag = {NOT_EVALUATED} AND reason NOT IN {NOT_DUE}")} / flags AS unevaluated
        FROM {flag_counts.of(kind)} GROUP BY name ORDER BY name
    """).set_index("name")
    events = archive.frame(f'SELECT {kind.name}, kind, start, "end" FROM {kind.kind}_events')
    raw = f"SELECT count(*) FROM {kind.readings.table}"
    held = archive.value(f"SELECT ({raw}) - ({raw} SEMI JOIN superseded USING (reading_id))")
    shape = {
        "surplus": by_name["flags"].sum() - held,
        "reversed": (~(events["start"] <= events["end"])).sum(),
        "strangers": (~events[kind.name].isin(by_name.index) & (events["kind"] != "never-heard")).sum(),
    }
    of_shape = [Expectation("Each event has a start, and no earlier end", "reversed")]
    if whole:
        of_shape += [
            Expectation("There is one flag for each reading", "surplus"),
            Expectation(f"Each event belongs to a {kind.name} that was checked", "strangers"),
        ]
    each = f"of each {kind.name}'s {kind.noun}"
    of_flags = [
        Expectation("Each flag is on the QARTOD scale", "unknown"),
        Expectation("Each flag other than 1 says why", "unexplained"),
        Expectation(f"At most {MOST_BLANK:.0%} {each} are blank or a no-data code", "blank", 0, MOST_BLANK, False),
        Expectation(f"At most {MOST_REJECTED:.0%} {each} are rejected", "rejected", 0, MOST_REJECTED, False),
        Expectation(f"At most {MOST_UNEVALUATED:.0%} {each} go unevaluated", "unevaluated", 0, MOST_UNEVALUATED, False),
    ]
    suites = [Suite("output", pd.DataFrame([shape], index=["all"]), of_shape), Suite("output", by_name, of_flags)]
    return [suite for suite in suites if len(suite.summary)]


def _dam_stages(tables: Mapping[str, pd.DataFrame]) -> list[Suite]:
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


def _behaviour(days: pd.DataFrame, models: pd.DataFrame) -> list[Suite]:
    parts = days.drop(columns=["point", "time", "expected", "band"])
    summary = {
        "bandless": (~(days["band"] > 0)).sum(),
        "unsummed": (
            ~(
                (parts.sum(axis=1) - days["expected"]).abs()
                <= ROUNDING * (1 + parts.abs().sum(axis=1)) + days["band"] / 100
            )
        ).sum(),
        "implausible": (~(models["explained"].between(0, 1) & (models["scale"] > 0))).sum(),
    }
    expectations = [
        Expectation("Each expected value has a band above zero", "bandless"),
        Expectation("Each expected value is the sum of its parts", "unsummed"),
        Expectation("Each model has a scatter above zero, and explains a share from 0 to 1", "implausible"),
    ]
    return [Suite("stages", pd.DataFrame([summary], index=["all"]), expectations)]


def _neighbourhoods(fixes: pd.DataFrame) -> list[Suite]:
    summary = {"pointless": (~(fixes["epsilon"] > 0)).sum(), "contradictory": (fixes["core"] & fixes["noise"]).sum()}
    expectations = [
        Expectation("Each fix has a radius above zero", "pointless"),
        Expectation("No fix is both core and noise", "contradictory"),
    ]
    return [Suite("stages", pd.DataFrame([summary], index=["all"]), expectations)]


def _offsets(offsets: pd.DataFrame, share: float) -> list[Suite]:
    summary = {"thin": (~(offsets["envelope_share"] >= share - ROUNDING)).sum()}
    expectation = Expectation(f"Each envelope holds at least {share:.0%} of its station's fixes", "thin")
    return [Suite("stages", pd.DataFrame([summary], index=["all"]), [expectation])]
