"""Position availability: the share of time in which an aid is known to be on station, planned work aside."""

from typing import Any

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.moorings import dates
from truegauge.detectors.buoy.service import OPEN, PlannedWork, unplanned
from truegauge.detectors.buoy.tables import microseconds
from truegauge.detectors.tables import TIME, typed_table
from truegauge.detectors.times import HOUR, NO_TIME, SECOND

OFF_STATION = ("adrift", "moved", "swapped", "off-station")
UNKNOWN = ("silent", "no-fix", "frozen", "never-heard")
SHARES = {"buoy": "str"} | dict.fromkeys(("hours", "planned_hours", "off_station_hours", "unknown_hours"), "float64")
SHARES |= {"outages": "int64", "longest_hours": "float64", "availability": "float64"}
OUTAGES = {"buoy": "str", "kind": "str", "start": TIME, "end": TIME, "hours": "float64", "ongoing": "bool"}


def position_availability(
    events: pd.DataFrame, cadences: pd.DataFrame, planned: pd.DataFrame, start: Any = None, end: Any = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each aid, and a row for each of its outages, from `start` to `end`.

    An aid is due from its first report until the fleet's newest. Time in which its position is not known counts as an
    outage. All times are UTC.
    """
    opens, closes = (
        None if time is None else pd.Timestamp(time).as_unit("us").asm8.view(np.int64) for time in (start, end)
    )
    now = int(microseconds(cadences["last"]).max(initial=NO_TIME))
    until = now if closes is None else min(int(closes), now)
    due = dict(zip(cadences["buoy"], microseconds(cadences["first"]).tolist(), strict=True))
    interval = dict(zip(cadences["buoy"], cadences["cadence"].fillna(0) * SECOND, strict=True))
    work: dict[str, list[PlannedWork]] = {}
    for buoy, began, ended in zip(
        planned["buoy"], microseconds(planned["start"]), dates(planned, "end", OPEN), strict=True
    ):
        work.setdefault(buoy, []).append(PlannedWork(began, ended, ""))

    spells: dict[str, list[tuple[PlannedWork, bool]]] = {}
    found = events[events["kind"].isin([*OFF_STATION, *UNKNOWN])]
    columns = found["buoy"], found["kind"], microseconds(found["start"]), microseconds(found["end"]), found["ongoing"]
    for buoy, kind, first, last, ongoing in zip(*columns, strict=True):
        due.setdefault(buoy, first)
        # A fix stands for the time until the next is due. A silence already runs from one report to the next.
        stop = now if ongoing else last + round(interval.get(buoy, 0)) * (kind != "silent")
        spells.setdefault(buoy, []).append((PlannedWork(first, stop, kind), ongoing))

    shares, outages = [], []
    for buoy, first in sorted(due.items()):
        since, aside = first if opens is None else max(first, int(opens)), sorted(work.get(buoy, []))
        own = spells.get(buoy, [])
        off = [spell for spell, _ in own if spell.state in OFF_STATION]
        hours, placed, known = (
            _hours(unplanned(since, until, sorted([*aside, *more]))) for more in ([], off, [spell for spell, _ in own])
        )
        lengths = []
        for spell, ongoing in own:
            if parts := unplanned(max(spell.start, since), min(spell.end, until), aside):
                lengths.append(_hours(parts))
                outages.append((buoy, spell.state, parts[0][0], parts[-1][1], lengths[-1], ongoing))
        whole, share = max(until - since, 0) / HOUR, known / hours if hours else np.nan
        figures = hours, whole - hours, hours - placed, placed - known, len(lengths), max(lengths, default=0), share
        shares.append((buoy, *figures))
    return typed_table(SHARES, zip(*shares, strict=True)), typed_table(OUTAGES, zip(*outages, strict=True))


def _hours(periods: list[tuple[int, int]]) -> float:
    return sum(end - start for start, end in periods) / HOUR
