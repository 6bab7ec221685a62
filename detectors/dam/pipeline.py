"""The dam pipeline. Readings are judged a block of time at a time; then what lasts is judged on the whole record.

`check` does both in memory. A site's archive calls the same two steps, and only for the blocks that have changed.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from truegauge.detectors import blocks, times
from truegauge.detectors.blocks import Block, day_of
from truegauge.detectors.dam import block as readings_of_a_block
from truegauge.detectors.dam import marks
from truegauge.detectors.dam.classify.limits import limit_exceeded
from truegauge.detectors.dam.context import Dam, usable_readings
from truegauge.detectors.dam.days import days_of
from truegauge.detectors.dam.lives import lives_of
from truegauge.detectors.dam.record import EVENT_DETAILS, check_record
from truegauge.detectors.dam.series import Series, checked_values, split_points
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.flags import MISSING, PASSED, REVIEW
from truegauge.detectors.silence import Patience, cadence_of, fallen_silent
from truegauge.detectors.stages import Findings, Runner, in_turn
from truegauge.detectors.tables import stacked
from truegauge.detectors.verdicts import Event, events_table, flags_table

# These readings are kept, but do not show where the point stood.
NO_MEASUREMENT = ("stuck", "flat-at-extreme", "conflict", "dry")


def check(
    readings: pd.DataFrame,
    *,
    register: pd.DataFrame | None = None,
    loads: pd.DataFrame | None = None,
    units: Mapping[str, str] | None = None,
    settings: DamSettings,
    run: Runner = in_turn,
) -> Findings:
    """Flag each row of a tidy table of readings, with all heavy work done through `run`."""
    first = {} if register is None else readings.groupby("point", observed=True)["time"].min().dropna()
    first_times = {name: int(time.asm8.astype(np.int64)) for name, time in first.items()}
    dam = Dam.of(lives_of(register, first_times, units or {}), loads, settings, run)
    named = readings.assign(point=dam.lives.names(readings["point"], readings["time"]))
    if np.bincount(readings["point"].astype("category").cat.codes, minlength=1).max() <= blocks.WHOLE:
        found = check_block(named, Block(-blocks.ALL_DAYS, blocks.ALL_DAYS, pd.DataFrame()), dam)
    else:
        found = _in_blocks(readings, named, dam)
    lasting = check_record(found.tables.pop("days"), found.events, found.tables["witnesses"], dam)
    flags = with_deviation(marks.marked(found.flags, named, lasting.marks)[0], readings)
    if dam.lives.renames:
        flags["series"] = named["point"].array
    return Findings(flags, lasting.events, found.tables | lasting.tables)


def check_block(window: pd.DataFrame, block: Block, dam: Dam) -> Findings:
    """Flag each row of a block's window, under its checked name. The events and the table `days` are the block's."""
    points, stands_for = split_points(window, dam.lives.register)
    outcome, points = usable_readings(points)
    outcome.add(readings_of_a_block.judge(points, dam.loads_for(block), dam.settings, dam.run))
    flag = outcome.flags("dam", len(window))
    outcome.add(*(limit_exceeded(series, flag) for series in points))
    events = [e for e in outcome.events if e.start // times.DAY < block.stop and e.end // times.DAY >= block.start]
    if block.is_last:
        events += _silences([series.only(flag[series.rows] != MISSING) for series in points], dam.settings)
    flags = flags_table("dam", outcome, stands_for, readings_of_a_block.EVIDENCE)
    measured = np.isin(flag, (PASSED, REVIEW)) & ~flags["reason"].isin(NO_MEASUREMENT).to_numpy()
    kept = [
        one.only((flag[one.rows] <= REVIEW if one.point.load else measured[one.rows]) & block.holds(one.time))
        for one in points
    ]
    return Findings(flags, events_table("point", events, EVENT_DETAILS), outcome.tables | {"days": days_of(kept)})


def with_deviation(flags: pd.DataFrame, readings: pd.DataFrame) -> pd.DataFrame:
    flags = flags.copy(deep=False)
    flags.insert(flags.columns.get_loc("expected") + 1, "deviation", checked_values(readings) - flags["expected"])
    return flags


def _in_blocks(readings: pd.DataFrame, named: pd.DataFrame, dam: Dam) -> Findings:
    """The blocks' findings as one. The stage tables are those of the last block."""
    points, stands_for = split_points(readings)
    order = np.concatenate([series.rows for series in points])
    counts = [np.unique(day_of(series.time), return_counts=True) for series in points]
    day, count = map(np.concatenate, zip(*counts, strict=True))
    name = np.repeat(np.arange(len(points)), [len(days) for days, _ in counts])
    before, place = np.r_[0, np.cumsum(count)], np.empty(len(readings), np.int64)
    flags: list[pd.DataFrame] = []
    events, days = [], []
    for block in blocks.plan(pd.DataFrame({"name": name, "day": day, "readings": count})):
        ends = zip(before[block.windows["first"]], before[block.windows["last"]], strict=True)
        rows = np.concatenate([order[start:stop] for start, stop in ends])
        found = check_block(window := named.take(rows), block, dam)
        own = block.holds(window["time"].to_numpy())
        place[rows[own]] = sum(map(len, flags)) + np.arange(own.sum())
        flags.append(found.flags[own])
        events.append(found.events)
        days.append(found.tables["days"])
    tables = {name: t.assign(row=rows[t["row"]]) if "row" in t else t for name, t in found.tables.items()}
    in_order = stacked(flags).take(place[stands_for]).reset_index(drop=True)
    return Findings(in_order, stacked(events), tables | {"days": stacked(days)})


def _silences(points: list[Series], settings: DamSettings) -> list[Event]:
    """Silence is judged against the dam's newest reading, never against the clock."""
    points = [series for series in points if len(series)]
    cadences = [cadence_of(series.point.name, series.time) for series in points if series.point.retired is None]
    newest = max((int(series.time[-1]) for series in points), default=0)
    return fallen_silent(cadences, newest, Patience(settings.movement.silent_intervals, times.DAY, times.DAY))
