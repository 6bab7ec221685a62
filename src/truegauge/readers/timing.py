"""Each row's instant, from its time columns and the zone that the file or the user states."""

import re
from dataclasses import replace
from datetime import tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from truegauge.readers import headings
from truegauge.readers.dates import DateOrderError
from truegauge.readers.grid import Grid
from truegauge.readers.header import no_time_column
from truegauge.readers.sequence import DAY, midnights_on_old_date, placed, strays
from truegauge.readers.sheet import Cells, NoTableError, SheetError, distinct, filled, matches
from truegauge.readers.time_columns import dated_columns, joined_times
from truegauge.readers.times import NOT_A_TIME, Stamps, looks_like_date, read_stamps
from truegauge.readers.zones import LOCAL, unsettled, zone_in, zone_named

OFFSET = re.compile(r"(UTC|GMT)[+-]\d\d?(:\d\d)?|[+-]\d\d?:[034][05]")
# In English, German, Dutch, French, Spanish and Italian.
ORDERS = {
    "dmy": r"(dd?|tt|jj|gg)[-/. _]?mm?m?[-/. _]?(yy|jj|aa)",
    "mdy": r"mm?m?[-/. _]?dd?[-/. _]?yy",
    "ymd": r"(yy)+[-/. _]?mm?[-/. _]?dd?",
}


def read_time_columns(grid: Grid) -> Stamps:
    """Choose the time columns and read them. Rows with no time are set aside."""
    columns = grid.use("time", grid.mapped("time") or dated_columns(grid))
    if not columns:
        raise grid.no_table(no_time_column(grid.headings))
    cells = joined_times(grid, columns)
    stamps = stamps_in(grid, cells, columns)
    unreadable = np.isnat(stamps.times)
    if unreadable.all():
        row = int(filled(cells).argmax())
        problem = f"{cells[row].as_py() or ''!r} under {grid.label(columns[0])!r} is no date, nor is any cell below it"
        raise NoTableError(f"{problem}. Write dates like 2020-04-03, or give --map time=COLUMN.", grid.body.lines[row])
    if unreadable.any():
        _refuse_unknown_form(grid, cells, unreadable)
        _check_repeated_headings(grid, columns[0], stamps.times)
        grid.set_aside(~filled(cells), "no time")
        grid.set_aside(unreadable, "not a date")
    zoned = [column for column in grid.find("zone") if grid.headings[column] != "Tz"]  # that is a wave period
    offsets = (column for column in grid.free() if OFFSET.fullmatch(grid.cells(column)[0].as_py() or ""))
    if (
        zones := grid.mapped("zone")
        or zoned
        or [column for column in offsets if all(map(OFFSET.fullmatch, grid.sample(column)))]
    ):
        grid.use("zone", zones[:1])
    return _with_milliseconds(grid, stamps, cells)


def stamps_in(grid: Grid, cells: Cells, columns: list[int]) -> Stamps:
    """Where the dates do not show their order, a heading such as `Date (MM/DD/YYYY)` may."""
    try:
        stamps = read_stamps(cells, grid.body.lines, grid.options)
    except DateOrderError:
        heading = f"{grid.described(columns[0])} {grid.facts.date_format}".casefold()
        order = next((order for order, form in ORDERS.items() if re.search(rf"(?<![a-z]){form}", heading)), None)
        if order is None:
            raise
        stamps = read_stamps(cells, grid.body.lines, grid.options.model_copy(update={"date_order": order}))
    if stamps.date_order and not grid.options.date_order:
        grid.found["date_order"] = stamps.date_order
    return stamps


def instants(grid: Grid, stamps: Stamps, names: pd.Categorical | None = None) -> np.ndarray:
    """A zone in a column wins over one in the heading or above it, and that over the user's."""
    series = np.zeros(len(grid), np.int8) if names is None else names.codes
    stamps = _in_sequence(grid, stamps, series)
    if stamps.absolute[grid.kept].all():
        return stamps.times
    for column in grid.used.get("zone", []):
        codes, texts = distinct(grid.cells(column))
        for code, text in enumerate(texts.to_pylist()):
            rows = (codes == code) & grid.kept & ~stamps.absolute
            if rows.any() and (zone := _known_zone(grid, text, grid.body.lines[rows.argmax()])):
                stamps = Stamps(_placed(grid, replace(stamps, absolute=~rows), zone, series), stamps.absolute | rows)
    if stamps.absolute[grid.kept].all():
        return stamps.times
    stated = stated_zone(grid, grid.used["time"])
    grid.local = stated is None
    return _placed(grid, stamps, stated or grid.options.zone, series)


def stated_zone(grid: Grid, columns: list[int]) -> tzinfo | None:
    stated = next(filter(None, (zone_in(grid.described(column)) for column in columns)), grid.facts.zone)
    zone = None if grid.options.override_zone else _known_zone(grid, stated, grid.header.line)
    grid.stated_zone = stated if zone else ""
    return zone


def _known_zone(grid: Grid, text: str, line: int) -> tzinfo | None:
    """None where the zone is left to the user."""
    zone = zone_named(text)
    if zone is None and grid.options.timezone == "UTC" and not LOCAL.fullmatch(text):
        raise SheetError(unsettled(text), line)
    return zone


def _placed(grid: Grid, stamps: Stamps, zone: tzinfo, series: np.ndarray) -> np.ndarray:
    times, others = placed(stamps, zone, series)
    if others is not None:
        grid.other_times = others if grid.other_times is None else np.fmax(others, grid.other_times)
    grid.set_aside(np.isnat(times), f"no such time in {zone}: the clocks went forward")
    return times


def _with_milliseconds(grid: Grid, stamps: Stamps, cells: Cells) -> Stamps:
    for column in grid.find("millisecond")[:1]:
        sample = grid.sample(column)
        if (
            all(re.fullmatch(r"\d{1,3}", cell) for cell in sample)
            and not matches(cells[:200], r":\d\d[.,]\d*[1-9]").any()
        ):
            each = 100 if grid.headings[column].startswith("100") else 1  # early Leveloggers count tenths
            milliseconds = (each * np.nan_to_num(grid.numbers(column).values)).astype("timedelta64[ms]")
            grid.use("milliseconds", [column])
            return replace(stamps, times=stamps.times + milliseconds)
    return stamps


def _in_sequence(grid: Grid, stamps: Stamps, series: np.ndarray) -> Stamps:
    times, lines = stamps.times, grid.body.lines
    if not (times[1:] < times[:-1]).any():
        return stamps
    if len(midnights := midnights_on_old_date(times)):
        times = times.copy()
        times[midnights] += DAY
        grid.notes.append(
            f"Midnight is written on the day that it ends, first on line {lines[midnights[0]]}, and is read as 24:00."
        )
    if rows := strays(times if grid.kept.all() else np.where(grid.kept, times, NOT_A_TIME), series):
        grid.set_aside(np.isin(np.arange(len(grid)), rows), "its time is far out of the file's sequence")
        grid.notes.append(f"The date on line {lines[rows[0]]} is far out of sequence. Mend it to have the row read.")
    return replace(stamps, times=times)


def _refuse_unknown_form(grid: Grid, cells: Cells, unreadable: np.ndarray) -> None:
    """Month names in another language leave April readable and May not: that must not pass for a few bad rows."""
    datelike = np.flatnonzero(unreadable)[matches(cells.filter(unreadable), r"\d.*\D.*\d\d|^\d{5}")]
    if len(datelike) > max(2, 0.2 * len(grid)):
        row = int(datelike[0])
        problem = f"{cells[row].as_py()!r} and {len(datelike) - 1:,} more cannot be read as times"
        raise SheetError(f"{problem}. Write them like 2020-04-03 14:30.", grid.body.lines[row])


def _check_repeated_headings(grid: Grid, column: int, times: np.ndarray) -> None:
    """Files joined end to end repeat their headings. Other headings begin another table, which would be misread."""
    heading = grid.header.parts[column][-1:]
    if not heading:
        return
    suspects = grid.body.where(np.isnat(times))
    same = (pc.is_in(pc.utf8_lower(cells), pa.array([heading[0].lower()])) for cells in suspects.columns)
    again = np.logical_or.reduce([rows.to_numpy() for rows in same])
    repeats = suspects.where(again)
    for line, row in zip(repeats.lines, repeats.rows(), strict=True):
        cells = [headings.squeezed(cell) for cell in row]
        known = [{"", *map(headings.squeezed, parts)} for parts in grid.header.parts]
        is_heading = sum(map(bool, row)) > 1 and not any(map(looks_like_date, row))
        if is_heading and any(cell not in parts for cell, parts in zip(cells, known, strict=True)):
            raise SheetError("another table starts here, with other headings. Give it its own file or sheet.", line)
    grid.set_aside(np.isin(grid.body.lines, repeats.lines), "the headings again")
    if len(repeats) and not (grid.find("name") or grid.mapped("point") or grid.mapped("buoy")):
        start = int(np.searchsorted(grid.body.lines, repeats.lines[0]))
        before, after = (part[~np.isnat(part)] for part in np.split(times, [start]))
        if len(before) and np.isnat(times[start - 1]) and np.isin(before, after).mean() > 0.5:
            problem = "another table starts here, with its own title and the same times"
            raise SheetError(f"{problem}. Give each point or buoy its own file or sheet.", repeats.lines[0])
