"""Judging the whole record, from one value a day: what lasts, and which of the blocks' events still go on."""

from collections.abc import Iterator
from itertools import starmap
from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.blocks import day_of
from truegauge.detectors.catalogue import CATALOGUE
from truegauge.detectors.dam import block, lasting
from truegauge.detectors.dam.context import Dam
from truegauge.detectors.dam.days import days_of, without_unfinished_day
from truegauge.detectors.dam.series import Series, split_points
from truegauge.detectors.tables import stacked
from truegauge.detectors.times import DAY
from truegauge.detectors.verdicts import EVENT_COLUMNS, Event, Outcome, Verdict, events_table, flags_table

RECENT = 14 * DAY
EVENT_DETAILS = {"rate": "float64"}


class Record(NamedTuple):
    """What the whole record shows. `events` includes those of the blocks; `marks` is for `marks.marked`."""

    events: pd.DataFrame
    marks: pd.DataFrame
    tables: dict[str, pd.DataFrame]


def check_record(days: pd.DataFrame, block_events: pd.DataFrame, witnesses: pd.DataFrame, dam: Dam) -> Record:
    """Judge the `days` of every block. `witnesses` is the last block's table."""
    points, count = split_points(days, dam.lives.register)[0], len(days)
    by_name = {series.point.name: series for series in points}
    twins = witnesses[witnesses["twin"]]
    readings, last = days["readings"].to_numpy(), days["last"].to_numpy().view(np.int64)
    repeats = set(twins["point"])
    judged = [without_unfinished_day(one, readings) for one in points if one.point.name not in repeats]
    outcome = _lasting(judged, witnesses.drop(twins.index), dam) if dam.settings.method == "zoned" else Outcome()

    outcome.verdicts += _older_days(outcome.verdicts, days, {series.rows[-1] for series in judged})
    # A day that has only begun is taken to be like the day before it.
    stands_for = np.arange(count, dtype=np.int32)
    for series in judged:
        stands_for[by_name[series.point.name].rows[-1]] = series.rows[-1]
    flags = flags_table("dam", outcome, stands_for, ["expected"])
    marks = flags.assign(**{column: days[column].array for column in ("point", "time")})[flags["reason"].notna()]

    def to_last_reading(event: Event) -> Event:
        series = by_name[event.name]
        return event._replace(end=last[series.rows[-1 if event.ongoing else series.time.searchsorted(event.end)]])

    def goes_on(event: Event) -> bool:
        """An event can reach the end of a block's window and yet be long over."""
        series = by_name.get(event.name)
        return event.ongoing and (not series or (series.point.retired is None and event.end >= last[series.rows[-1]]))

    found = (*_joined(block_events), *dam.lives.join_events(points), *map(to_last_reading, outcome.events))
    events = events_table("point", [event._replace(ongoing=goes_on(event)) for event in found], EVENT_DETAILS)
    return Record(events, stacked([marks, *_marks_of_twins(marks, twins, by_name)]), outcome.tables)


def _lasting(points: list[Series], witnesses: pd.DataFrame, dam: Dam) -> Outcome:
    given = [_daily(block.usable(load, dam.settings)) for load in dam.loads]
    names = {load.point.name for load in given}
    loads = [*filter(len, given), *(one for one in points if one.point.load and one.point.name not in names)]
    like: dict[str, list[str]] = {}
    for point, witness in zip(witnesses["point"].tolist(), witnesses["witness"].tolist(), strict=True):
        like.setdefault(point, []).append(witness)
    return lasting.judge(points, loads, like, dam.settings, dam.run)


def _older_days(verdicts: list[Verdict], days: pd.DataFrame, last_rows: set[int]) -> list[Verdict]:
    """The figures of what still goes on change every night. Its older readings get a sentence that holds still."""
    time, older = days["time"].to_numpy().view(np.int64), []
    for verdict in verdicts:
        if len(rows := verdict.rows) and rows[-1] in last_rows:
            sentence = f"{CATALOGUE['dam'][verdict.reason].meaning} It still goes on, and its event has the figures."
            older.append(verdict._replace(rows=rows[time[rows] < time[rows[-1]] - RECENT], explanation=sentence))
    return older


def _daily(load: Series) -> Series:
    days = days_of([load])
    time, value, never = days["time"].to_numpy().view(np.int64), days["value"].to_numpy(), np.zeros(len(days), bool)
    return Series(load.point, time, value, never, np.arange(len(days)), value, never)


def _marks_of_twins(marks: pd.DataFrame, twins: pd.DataFrame, by_name: dict[str, Series]) -> Iterator[pd.DataFrame]:
    """One gauge has one verdict, in whatever unit it is given."""
    for name, judged, gain in twins[["point", "witness", "gain"]].itertuples(index=False):
        own, twin = marks[marks["point"] == judged], by_name.get(name)
        if len(own) and twin:
            _, at, of_twin = np.intersect1d(day_of(own["time"]), day_of(twin.time), return_indices=True)
            own, first = own.iloc[at], by_name[judged]
            departure = first.value[day_of(first.time).searchsorted(day_of(own["time"]))] - own["expected"]
            yield own.assign(
                point=pd.Categorical([name] * len(own), pd.Index([name], dtype="str")),
                expected=twin.value[of_twin] - gain * departure,
                explanation=own["explanation"].cat.rename_categories(
                    lambda sentence, judged=judged: f"The same gauge as {judged}. There: {sentence}"
                ),
            )


def _joined(events: pd.DataFrame) -> Iterator[Event]:
    """An event that crosses from one block into the next was found in both, and is one."""
    held: Event | None = None
    types = dict.fromkeys(("point", *EVENT_COLUMNS)) | {"start": np.int64, "end": np.int64}
    columns = (events[name].to_numpy(dtype) for name, dtype in types.items())
    for event in starmap(Event, sorted(zip(*(column.tolist() for column in columns), strict=True))):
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
