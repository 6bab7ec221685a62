"""The dam pipeline. Readings are judged a block of time at a time; then what lasts is judged on the whole record.

`check` does both in memory. A site's archive calls the same two steps, and only for the blocks that have changed.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors import blocks, times
from truegauge.detectors.blocks import Block, day_of
from truegauge.detectors.dam import block as readings_of_a_block
from truegauge.detectors.dam import marks
from truegauge.detectors.dam.classify.limits import limit_exceeded
from truegauge.detectors.dam.days import days_of
from truegauge.detectors.dam.lives import Lives, in_service, lives_of
from truegauge.detectors.dam.points import describe_points
from truegauge.detectors.dam.series import Series, split_points
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.flags import MISSING, REVIEW
from truegauge.detectors.silence import Patience, cadence_of, fallen_silent
from truegauge.detectors.stages import Findings, Runner, on_threads
from truegauge.detectors.tables import stacked
from truegauge.detectors.verdicts import Event, Outcome, Verdict, events_table, flags_table

FAR_AHEAD = 10  # usual intervals: a mistyped month in daily rounds, or year in monthly ones
LOAD_DAYS_BEFORE = 365  # a load acts with a delay
EVENT_DETAILS = {"rate": "float64"}


@dataclass(frozen=True)
class Dam:
    """All that a check needs besides the readings. `loads` are those given apart from the points."""

    lives: Lives
    loads: list[Series]
    settings: DamSettings
    run: Runner

    @classmethod
    def of(cls, lives: Lives, loads: pd.DataFrame | None, settings: DamSettings, run: Runner) -> "Dam":
        if loads is None:
            return cls(lives, [], settings, run)
        loads = loads.assign(point=lives.names(loads["load"], loads["time"]))
        return cls(lives, _usable(split_points(loads, lives.register, loads=True)[0])[1], settings, run)

    def loads_for(self, block: Block) -> list[Series]:
        if block.is_whole:
            return self.loads
        since, until = block.busiest
        days = [day_of(load.time) for load in self.loads]
        cut = [
            load.only((day >= since - LOAD_DAYS_BEFORE) & (day < until))
            for load, day in zip(self.loads, days, strict=True)
        ]
        return [load for load in cut if len(load)]


class Lasting(NamedTuple):
    """What the whole record shows. `events` includes those of the blocks; `marks` is for `marks.marked`."""

    events: pd.DataFrame
    marks: pd.DataFrame
    tables: dict[str, pd.DataFrame]


def check(
    readings: pd.DataFrame,
    *,
    register: pd.DataFrame | None = None,
    loads: pd.DataFrame | None = None,
    units: Mapping[str, str] | None = None,
    settings: DamSettings,
    run: Runner = on_threads,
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
    lasting = check_lasting(found.tables.pop("days"), found.events, found.tables["witnesses"], dam)
    flags = with_deviation(marks.marked(found.flags, named, lasting.marks)[0], readings)
    if dam.lives.renames:
        flags["series"] = named["point"].array
    return Findings(flags, lasting.events, found.tables | lasting.tables)


def check_block(window: pd.DataFrame, block: Block, dam: Dam) -> Findings:
    """Flag each row of a block's window, under its checked name. The events and the table `days` are the block's."""
    points, stands_for = split_points(window, dam.lives.register)
    outcome, points = _usable(points)
    outcome.add(readings_of_a_block.judge(points, dam.loads_for(block), dam.settings, dam.run))
    flag = outcome.flags("dam", len(window))
    outcome.add(*(limit_exceeded(series, flag) for series in points))
    events = [e for e in outcome.events if e.start // times.DAY < block.stop and e.end // times.DAY >= block.start]
    if block.is_last:
        events += _silences([series.only(flag[series.rows] != MISSING) for series in points], dam.settings)
    kept = [one.only((flag[one.rows] <= REVIEW) & ~one.dry & block.holds(one.time)) for one in points]
    flags = flags_table("dam", outcome, stands_for, readings_of_a_block.EVIDENCE)
    return Findings(flags, events_table("point", events, EVENT_DETAILS), outcome.tables | {"days": days_of(kept)})


def check_lasting(days: pd.DataFrame, block_events: pd.DataFrame, witnesses: pd.DataFrame, dam: Dam) -> Lasting:
    """Judge what lasts, from the `days` and the events of every block."""
    points = split_points(days, dam.lives.register)[0]
    outcome = Outcome()
    flags = flags_table("dam", outcome, np.arange(len(days), dtype=np.int32), ["expected"])
    day_marks = flags.assign(point=days["point"].array, time=days["time"].array)[flags["reason"].notna()]
    last = days["last"].to_numpy().view(np.int64)
    ends = {series.point.name: last[series.rows[-1]] for series in points}
    retired = {point.name for point in describe_points(list(ends), dam.lives.register) if point.retired is not None}
    events = [
        event._replace(ongoing=event.ongoing and event.end >= ends.get(event.name, 0) and event.name not in retired)
        for event in (*_joined(block_events), *dam.lives.join_events(points), *outcome.events)
    ]
    return Lasting(events_table("point", events, EVENT_DETAILS), day_marks, outcome.tables)


def with_deviation(flags: pd.DataFrame, readings: pd.DataFrame) -> pd.DataFrame:
    checked = readings["corrected"].fillna(readings["value"]) if "corrected" in readings else readings["value"]
    flags = flags.copy(deep=False)
    flags.insert(flags.columns.get_loc("expected") + 1, "deviation", checked.to_numpy() - flags["expected"].to_numpy())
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


def _usable(points: list[Series]) -> tuple[Outcome, list[Series]]:
    """The verdicts on readings with a doubtful time or of a retired point, and the points without those readings."""
    outcome = Outcome()

    def left(series: Series, verdicts: list[Verdict], usable: np.ndarray) -> Series:
        outcome.verdicts += verdicts
        return series.only(usable)

    points = [left(one, *times.doubtful_times(one.time, one.rows, one.ahead)) for one in points]
    settled = times.settled_until(one.time for one in points)
    served = [in_service(left(one, *times.far_ahead(one.time, one.rows, settled, FAR_AHEAD))) for one in points]
    outcome.verdicts += [verdict for verdicts, _ in served for verdict in verdicts]
    return outcome, [series for _, series in served if len(series)]


def _silences(points: list[Series], settings: DamSettings) -> list[Event]:
    """Silence is judged against the dam's newest reading, never against the clock."""
    points = [series for series in points if len(series)]
    cadences = [cadence_of(series.point.name, series.time) for series in points if series.point.retired is None]
    newest = max((int(series.time[-1]) for series in points), default=0)
    return fallen_silent(cadences, newest, Patience(settings.movement.silent_intervals, times.DAY, times.DAY))


def _joined(events: pd.DataFrame) -> Iterator[Event]:
    """An event that crosses from one block into the next was found in both, and is one."""
    held: Event | None = None
    table = events.assign(start=events["start"].astype(np.int64), end=events["end"].astype(np.int64))
    table = table.astype({"point": str, "kind": str}).sort_values(["point", "kind", "start", "end"])
    for event in map(Event._make, table.assign(rate=[{}] * len(table)).itertuples(index=False)):
        if held and held[:2] == event[:2] and event.start <= held.end:
            larger = max(event, held, key=lambda each: abs(each.size))
            event = larger._replace(
                start=held.start, end=max(held.end, event.end), ongoing=held.ongoing or event.ongoing
            )
        elif held:
            yield held
        held = event
    if held:
        yield held
