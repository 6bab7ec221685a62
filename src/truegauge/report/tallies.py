"""What the table says of every point or buoy. The archive does the counting, so this is quick on a large site."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.archive.inputs import among, names_checked
from truegauge.archive.publication import Scope
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.flags import FLAG_NAMES, MISSING, REVIEW
from truegauge.report.columns import Columns, each_subject
from truegauge.report.completeness import NO_READINGS, Rhythm, rhythm_of
from truegauge.report.period import Period
from truegauge.report.readings import PLOTTED

TIMES_AT_ONCE = 4_000_000
LATEST = 40  # about so many of the latest values tell a gauge's decimals


@dataclass(frozen=True)
class Timeline:
    """When readings came. Only a check changes it, so a server works it out once for each check."""

    period: Period
    rhythms: dict[str, Rhythm]
    """For each point or buoy that has readings at any time, in order of name."""
    intervals: dict[str, int]
    """The mean time between each one's readings."""


class Tally(NamedTuple):
    counts: dict[int, int]
    """The period's readings with each flag."""
    latest: Columns
    """The last few kept readings up to the end of the period."""


def timeline_of(archive: Archive, kind: Kind, period: Period) -> Timeline:
    names = names_checked(archive, kind)
    parts = archive.value(f"SELECT count(*) FROM {kind.kind}_results") // TIMES_AT_ONCE + 1
    rhythms = dict.fromkeys(names, NO_READINGS)
    intervals = dict.fromkeys(names, 0)
    for part in np.array_split(np.array(names, object), parts):
        # The lowest bit says whether the reading has a value, so that one sort orders both.
        answer = archive.execute(f"""
            SELECT {kind.name} AS name, list(2 * epoch_us(time) + (flag <> {MISSING})::INT) AS coded
            FROM {kind.kind}_results WHERE epoch_us(time) BETWEEN {period.earliest} AND {period.newest}
            AND {among(kind.name, part.tolist() if parts > 1 else None)} GROUP BY ALL""").fetchnumpy()
        for name, coded in zip(answer["name"], answer["coded"], strict=True):
            coded = np.sort(coded, kind="stable")  # the quickest for times that are nearly in order
            time = coded >> 1
            rhythms[name] = rhythm_of(time, (coded & 1).astype(bool), period.first, period.last)
            intervals[name] = int(time[-1] - time[0]) // len(time)
    return Timeline(period, rhythms, intervals)


def tallies_of(archive: Archive, kind: Kind, timeline: Timeline, names: list[str]) -> dict[str, Tally]:
    period = timeline.period
    within = period.scope.holds(kind.name)
    counted = archive.rows(f"""
        SELECT {kind.name}, flag, count(*) FILTER ({within}),
               max(epoch_us(time)) FILTER (epoch_us(time) <= {period.last})
        FROM {kind.kind}_current WHERE {Scope(end=period.scope.end).holds(kind.name)} GROUP BY ALL""")
    counts = {name: dict.fromkeys(FLAG_NAMES, 0) for name in names}
    lasts: dict[str, int] = {}
    for name, flag, count, last in counted:
        counts[name][flag] = count
        if flag <= REVIEW and last is not None:
            lasts[name] = max(last, lasts.get(name, last))
    latest = each_subject(_latest(archive, kind, timeline, lasts), "name", period.zone, names)
    return {name: Tally(counts[name], readings) for name, readings in latest}


def _latest(archive: Archive, kind: Kind, timeline: Timeline, lasts: dict[str, int]) -> pd.DataFrame:
    positions = "lat" in kind.values
    since = [last - (0 if positions else LATEST * timeline.intervals[name]) for name, last in lasts.items()]
    query = f"""
        SELECT name, time, reading_id, reason, {PLOTTED[kind.kind]} AS value FROM {kind.kind}_current c
        JOIN (SELECT unnest($names::TEXT[]) AS name, unnest($since::INT8[]) AS since, unnest($lasts::INT8[]) AS last)
        ON c.{kind.name} = name AND epoch_us(time) BETWEEN since AND last
        WHERE flag <= {REVIEW} AND time >= make_timestamptz({min(since, default=0)})"""
    if positions:
        query = f"SELECT k.*, lat, lon FROM ({query}) k JOIN buoy_readings USING (reading_id)"
    return archive.frame(query, names=list(lasts), since=since, lasts=list(lasts.values()))
