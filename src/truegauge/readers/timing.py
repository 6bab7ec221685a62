"""Which columns of a table tell the time, and each row's instant."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from truegauge.readers import headings
from truegauge.readers.grid import Grid
from truegauge.readers.header import no_time_column
from truegauge.readers.options import zone_of
from truegauge.readers.sheet import Cells, NoTableError, SheetError, distinct, filled, matches
from truegauge.readers.times import (
    EXCEL_EPOCH,
    Stamps,
    clock_text,
    looks_like_clock,
    looks_like_date,
    read_stamps,
    to_utc,
)

# Dates that are about the instrument or the file, not the reading.
NOT_THE_READING = re.compile(r"install|calibrat|creat|updat|modif|export|laid|reset|埋设|安装|率定|出现|创建|更新")
SURE_OF_EPOCH = re.compile(r"\d{9,}([.,]\d*)?$")
WITH_CLOCK = re.compile(r"[ T](?!0?0:00(:00(\.0*)?)?$)\d\d?:|^\d{9}|^\d{5}[.,]\d*[1-9]")
CALENDAR = ["year", "month", "day", "hour", "minute", "second"]
WITH_OFFSET = re.compile(r":\d\d(\.\d+)? ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)$", re.IGNORECASE)


def read_time_columns(grid: Grid) -> Stamps:
    """Choose the time columns and read them. Rows with no time are set aside."""
    columns = grid.use("time", grid.mapped("time") or _dated_columns(grid))
    if not columns:
        raise grid.no_table(no_time_column(grid.headings))
    cells = _joined(grid, columns)
    stamps = read_stamps(cells, grid.body.lines, grid.options)
    if stamps.date_order and not grid.options.date_order:
        grid.found["date_order"] = stamps.date_order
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
    return _in_stated_zone(grid, stamps, columns)


def instants(grid: Grid, stamps: Stamps, names: pd.Categorical | None = None) -> np.ndarray:
    grid.local = not stamps.absolute[grid.kept].all()
    times = to_utc(stamps, grid.options.zone, None if names is None else names.codes)
    grid.set_aside(np.isnat(times), f"no such time in {grid.options.timezone}: the clocks went forward")
    return times


def _share(sample: list[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(cell)) for cell in sample) / max(len(sample), 1)


def _dated_columns(grid: Grid) -> list[int]:
    """The best column of dates, and the column of clock times that goes with it."""
    named = grid.find("time")
    others = [column for column in grid.free() if column not in named and _may_be_dated(grid, column)]
    samples = {column: grid.sample(column) for column in (*named, *others)}
    clocks = [column for column in samples if _share(samples[column], looks_like_clock) > 0.5]
    dated = [column for column in samples if column not in clocks and _share(samples[column], looks_like_date) > 0.3]
    counted = [column for column in named if column not in clocks + dated and _are_counts(samples[column])]
    candidates = [column for column in named if column in dated + counted] or dated
    if not candidates:
        calendar = _present(grid, CALENDAR)
        return named[:1] if len(calendar) < 3 else calendar + clocks[: len(calendar) == 3]
    _refuse_rival_times(grid, candidates, by_name=candidates[0] in named)

    def precedence(column: int) -> tuple[bool, ...]:
        sample = samples[column]
        absolute = _share(sample, SURE_OF_EPOCH.match) > 0.5 or _share(sample, WITH_OFFSET.search) > 0.5
        complete = grid.cells(column).null_count <= fewest_blanks + len(grid) / 2
        return complete, absolute, any(map(WITH_CLOCK.search, sample)), bool(headings.zone_in(grid.described(column)))

    fewest_blanks = min(grid.cells(column).null_count for column in candidates)
    best = max(candidates, key=precedence)
    for column in candidates:
        if column != best:
            grid.ignored[column] = f"the time is taken from {grid.label(best)!r}"
    if any(map(WITH_CLOCK.search, samples[best])):
        return [best]
    clocks = clocks or [column for column in named if column not in candidates and grid.is_numeric(column)]
    clocks = [column for column in clocks if not headings.keys(grid.headings[column]) & {"day", "data", "dt", "ts"}]
    if clocks:
        return [best, min(clocks, key=lambda column: abs(column - best - 0.1))]
    return [best, *_present(grid, CALENDAR[3:])]


def _may_be_dated(grid: Grid, column: int) -> bool:
    start = grid.cells(column)[:50].drop_null().to_pylist()
    written = any(looks_like_date(cell) or looks_like_clock(cell) for cell in start)
    return written and not NOT_THE_READING.search(headings.folded(grid.headings[column]))


def _are_counts(sample: list[str]) -> bool:
    return _share(sample, re.compile(r"(\d{5}|\d{9,19})([.,]\d*)?$").match) > 0.5


def _refuse_rival_times(grid: Grid, candidates: list[int], *, by_name: bool) -> None:
    """Tables side by side each have their own times, and unknown headings do not say which is the reading's."""
    first = candidates[0]
    for other in candidates[1:]:
        if (not by_name or grid.headings[other] == grid.headings[first]) and grid.cells(other) != grid.cells(first):
            problem = f"columns #{first + 1} and #{other + 1} ({grid.label(other)!r}) both hold times, and they differ"
            raise grid.error(f"{problem}. Choose with --map time=#{first + 1}, or give each table its own sheet.")


def _present(grid: Grid, parts: list[str]) -> list[int]:
    """The columns of these parts, up to the first that is missing. NDBC heads both month and minute `MM`."""
    taken: list[int] = []
    for part in parts:
        if not (columns := set(grid.find(part)) - set(taken)):
            break
        taken.append(min(columns))
    return taken


def _joined(grid: Grid, columns: list[int]) -> Cells:
    parts = [grid.labels(column) for column in columns]
    if len(parts) == 1:
        return parts[0]
    if len(parts) >= 3 and _share(grid.sample(columns[0]), re.compile(r"\d{1,4}(\.0)?$").match) > 0.5:
        year, month, day = (pc.replace_substring_regex(part, r"\.0$", "") for part in parts[:3])
        for short, full in ((r"^([5-9]\d)$", r"19\1"), (r"^(\d\d)$", r"20\1")):
            year = pc.replace_substring_regex(year, short, full)
        date, clock = pc.binary_join_element_wise(year, month, day, "-"), parts[3:]
    else:
        date, clock = _respelt(parts[0], _date_text), parts[1:]
    if not clock:
        return date
    if len(clock) == 1:
        time = _respelt(clock[0], _clock_spelling(clock[0]))
    else:
        time = pc.binary_join_element_wise(*(pc.utf8_lpad(part, 2, "0") for part in clock), ":")
    return pc.coalesce(pc.binary_join_element_wise(date, time, " "), date)


def _respelt(cells: Cells, spell: Callable[[str], str]) -> Cells:
    codes, texts = distinct(cells)
    spelt = pa.array(list(map(spell, texts.to_pylist())), pa.string())
    return pa.chunked_array([spelt.take(pa.array(codes, mask=codes < 0))])


def _date_text(text: str) -> str:
    """A date that a clock time can follow."""
    if re.fullmatch(r"\d{5}", text):
        return str(EXCEL_EPOCH.astype("datetime64[D]") + int(text))
    return re.sub(r"[ T]0?0:00(:00(\.0*)?)?$", "", text)


def _clock_spelling(cells: Cells) -> Callable[[str], str]:
    """Spells out clock times kept as a fraction of a day, as hours, or as hhmm or hhmmss without leading zeros."""
    digits = pc.max(pc.utf8_length(cells.filter(matches(cells, r"^\d+$")))).as_py() or 0
    fractions = matches(cells, r"^0[.,]\d").any()

    def spell(text: str) -> str:
        if fractions and re.fullmatch(r"0([.,]\d+)?", text):
            return clock_text(float(text.replace(",", ".")) * 86_400)
        return text.zfill(digits + digits % 2) if text.isdigit() else re.sub(r"^(1899|1900)-\S+ ", "", text)

    return spell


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


def _in_stated_zone(grid: Grid, stamps: Stamps, columns: list[int]) -> Stamps:
    """A zone in the heading, or in a column of its own, counts as an offset in each cell would."""
    stated = next(filter(None, (headings.zone_in(grid.described(column)) for column in columns)), None)
    zone_column = None if stamps.absolute[grid.kept].all() else grid.take("zone")
    if zone_column is not None:
        codes, texts = distinct(grid.cells(zone_column))
        zones = {zone: (codes == code) & grid.kept for code, zone in enumerate(texts.to_pylist())}
    else:
        zones = {stated: grid.kept} if stated else {}
    for zone, rows in zones.items():
        if not (rows := rows & ~stamps.absolute).any():
            continue
        try:
            moved = to_utc(replace(stamps, absolute=~rows), zone_of(re.sub(r"^(?=\d)", "+", zone)))
        except ValueError as error:
            raise SheetError(f"{error}.", grid.body.lines[rows.argmax()]) from None
        stamps = replace(stamps, times=moved, absolute=stamps.absolute | rows)
    return stamps
