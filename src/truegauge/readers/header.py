"""Finds the headings among title rows, units and notes, or says that it cannot."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from truegauge.readers.headings import is_a, is_unit, squeezed
from truegauge.readers.numbers import looks_like_number
from truegauge.readers.options import ReadOptions
from truegauge.readers.preamble import facts_in
from truegauge.readers.sheet import Facts, NoTableError, Sheet, SheetError
from truegauge.readers.times import looks_like_clock, looks_like_date

SEARCHED_ROWS = 200
FEWEST_WITHOUT_HEADINGS = 5  # rows of a worksheet: a page of notes may hold a date and a number too
SEARCHED_CELLS = 100_000
# The columns by which a register is known.
REGISTERS = {
    "register": ("range_min", "range_max", "least_error", "action_min", "action_max", "reset"),
    "moorings": ("chain_length", "radius", "assigned_lat"),
    "service": ("end",),
}
UNIT_OR_FORMAT = re.compile(
    r"(?s)[(\[（].*[)\]）]|(m|cm|mm|ft) ?(AOD|AHD|OD|NAP|NAVD|NGVD|ü|above|below).*|%[\d.]*[a-zA-Z].*"
)
Rows = list[list[str]]


@dataclass(frozen=True)
class Header:
    parts: list[tuple[str, ...]]  # each column's heading, a part from each header row
    units: list[str]
    lines: tuple[int, ...]
    size: int  # rows of the sheet above its body
    facts: Facts

    @property
    def line(self) -> int:
        return self.lines[-1] if self.lines else 0


def find_header(sheet: Sheet, options: ReadOptions, roles: Sequence[str]) -> Header:
    """`roles` are those of the table wanted. With `time` among them, it is a series, and its dates show its start."""
    if (facts := sheet.facts).headings:
        names, units = (
            [*given, *[""] * len(sheet.columns)][: len(sheet.columns)] for given in (facts.headings, facts.units)
        )
        return Header(
            [(name,) * bool(name) for name in names], units, (facts.heading_line,) * bool(facts.heading_line), 0, facts
        )
    if not len(sheet):
        raise NoTableError("it is hidden. Name it with --sheet to read it." if sheet.hidden else "it is empty.")
    given = int(np.searchsorted(sheet.lines, max(options.header_row, default=0)))
    searched = given + max(20, min(SEARCHED_ROWS, SEARCHED_CELLS // len(sheet.columns)))
    top = sheet.part(slice(searched))
    rows = _with_merges(top)
    if options.header_row:
        chosen = _given_rows(top, options.header_row)
    elif (start := _start_without_headings(rows, options, roles)) is not None:
        if not (sheet.delimiter or options.map or options.sheet) and len(sheet) - start < FEWEST_WITHOUT_HEADINGS:
            raise NoTableError("it has no headings and too few rows to be readings. Name it with --sheet to read it.")
        facts = replace(_stated(top, rows[:start]), numbered=True)
        return Header([()] * len(sheet.columns), [""] * len(sheet.columns), (), start, facts)
    else:
        chosen = _heading_rows(top, rows, options, roles)
    size = chosen[-1] + 1
    _refuse_entries(top, rows, chosen)
    units = [""] * len(sheet.columns)
    # Where rows have no dates, `P1, mm` is an entry.
    if size < len(rows) and _is_units_row(rows[size]) and ("time" in roles or is_unit(rows[size][0])):
        units, size = rows[size], size + 1
    parts = _joined(rows, chosen, spread=not sheet.merges)
    return Header(parts, units, tuple(int(top.lines[row]) for row in chosen), size, _stated(top, rows[: chosen[0]]))


def _stated(top: Sheet, rows: Rows) -> Facts:
    return replace(facts_in(rows, top.lines), days_from_1904=top.facts.days_from_1904)


def _start_without_headings(rows: Rows, options: ReadOptions, roles: Sequence[str]) -> int | None:
    """The first row of readings, if nothing above it heads a column of them."""
    by_place = bool(options.map) and all(re.fullmatch(r"(#\d+\+?)+", columns) for columns in options.map.values())
    if not (by_place or "time" in roles):
        return None
    for start, row in enumerate(rows):
        numbered = [column for column, cell in enumerate(row) if looks_like_number(cell) and not looks_like_date(cell)]
        if _roles_in(row, options, roles) - {"name", "point", "buoy"}:
            return None
        later = rows[start + 1 : start + 4]
        contents = list(map(_content, row))
        alike = all(
            sum(a != b for a, b in zip(contents, map(_content, other), strict=True) if a and b) <= len(row) / 4
            for other in later
        )
        if numbered and alike and ("date" in contents or (by_place and all(contents[: numbered[-1]]))):
            heads = [above for above in rows[max(start - 3, 0) : start] if _heads(above, row, numbered)]
            return None if heads else start
    return None


def _heads(row: list[str], entries: list[str], columns: list[int]) -> bool:
    """A title may reach over the columns too, split by its commas or spaces, but it does not end where they do."""
    last = max((column for column, cell in enumerate(row) if cell), default=-1)
    ends_alike = columns[-1] - any(map(looks_like_clock, entries)) <= last <= len(list(filter(None, entries))) + 1
    return any(row[column] for column in columns) and (ends_alike or len(columns) > 2)


def _with_merges(top: Sheet) -> Rows:
    rows = top.rows()
    row_of = {int(line): row for row, line in enumerate(top.lines)}
    for merge in top.merges:
        if merge.lines.start in row_of and merge.columns.start < len(top.columns):
            text = rows[row_of[merge.lines.start]][merge.columns.start]
            for row in (row for line, row in row_of.items() if line in merge.lines):
                for column in merge.columns[: len(top.columns) - merge.columns.start]:
                    rows[row][column] = text
    return rows


def _given_rows(top: Sheet, lines: Sequence[int]) -> list[int]:
    for line in lines:
        if line not in top.lines:
            raise NoTableError("this row is empty, so it holds no headings. Check --header-row.", line)
    return [int(np.searchsorted(top.lines, line)) for line in sorted(set(lines))]


def _refuse_entries(top: Sheet, rows: Rows, chosen: list[int]) -> None:
    """A row that is like those under it is one of them. Taken for headings, it and all above it would be lost."""
    below = (Counter(map(_content, filter(None, cells))) for cells in zip(*rows[chosen[-1] + 1 :][:20], strict=True))
    usual = {column: counts.most_common(1)[0][0] for column, counts in enumerate(below) if counts}
    for row in chosen:
        alike = [content for column, content in usual.items() if _content(rows[row][column]) == content]
        if "number" in alike and ("date" in alike or len(alike) == len(usual)):
            problem = "this row holds entries like those below it, not headings"
            raise NoTableError(f"{problem}. Add a row of headings, or check --header-row.", top.lines[row])


def _content(cell: str) -> str:
    return cell and ("date" if looks_like_date(cell) else "number" if looks_like_number(cell) else "text")


def _is_text(cell: str) -> bool:
    return bool(cell) and not (looks_like_number(cell) or looks_like_date(cell) or looks_like_clock(cell))


def _is_units_row(row: list[str]) -> bool:
    """Text alone, and mostly units, brackets or dashes. The time column may give its format."""
    cells = [cell for cell in row if cell]
    units = sum(is_unit(cell) or bool(UNIT_OR_FORMAT.fullmatch(cell)) for cell in cells)
    return units > 0 and all(map(_is_text, cells)) and units >= 0.6 * (len(cells) - 1)


def _roles_in(row: list[str], options: ReadOptions, roles: Sequence[str]) -> set[str]:
    if any(map(looks_like_date, row)):
        return set()
    texts = [cell for cell in row if _is_text(cell)]
    spelt = set(map(squeezed, texts)) if options.map else set()
    found = {role for role, column in options.map.items() if {squeezed(column), squeezed(column.split("+")[0])} & spelt}
    found |= {role for role in roles if any(is_a(cell, role) for cell in texts)}
    for parts in (("year", "month", "day"), ("year", "day_of_year")) if "time" in roles else ():
        if all(any(is_a(cell, part) for cell in texts) for part in parts):
            found.add("time")
    return found


def _heading_rows(top: Sheet, rows: Rows, options: ReadOptions, roles: Sequence[str]) -> list[int]:
    known = [_roles_in(row, options, roles) for row in rows]
    timed = "time" in roles
    able = [row for row in range(len(rows)) if ("time" in known[row] if timed else known[row])]
    if not timed:
        return [max(able, key=lambda row: min(len(known[row]), 2), default=0)]
    # Headings further down, however apt, must not push the readings above them into the title.
    last = next((row for row, end in pairwise(able) if _dated(rows[row:end], least=1)), len(rows))
    able = [row for row in able if row <= last]
    main = max(able, key=lambda row: (len(known[row]), len(set(rows[row]) - {""})), default=None)
    start, time_column = _first_dated_row(rows)
    if start is not None and (
        main is None or (main > start and len(known[main]) == 1 and _dated(rows[start:main], least=3))
    ):
        main = start - 1
        while main > 0 and (_is_units_row(rows[main]) or _is_measurements(rows[main])):
            main -= 1
        if main < 0:
            raise NoTableError("no headings stand above the first reading. Add a row of them.", top.lines[0])
    if main is None:
        raise NoTableError(_no_dates(rows), top.lines[0])
    if start is None or start <= main:
        start = next((row for row in range(main + 1, len(rows)) if any(map(looks_like_number, rows[row]))), main + 1)
        time_column = next((column for column, cell in enumerate(rows[main]) if is_a(cell, "time")), 0)
    columns = [column for column in range(len(rows[0])) if any(row[column] for row in rows[start:])]
    if len(known[main]) > 1:
        return _completed(rows, main, start, columns)
    return _naming_rows(top, rows, main, start, time_column, [column for column in columns if column != time_column])


def _dated(rows: Rows, *, least: int) -> bool:
    """Whether these are readings, as opposed to a few notes such as the date of export."""
    return sum(any(map(looks_like_date, row)) and any(map(looks_like_number, row)) for row in rows) >= least


def _first_dated_row(rows: Rows) -> tuple[int | None, int]:
    dated = [{column for column, cell in enumerate(row) if looks_like_date(cell)} for row in rows]
    counts = Counter(column for columns in dated for column in sorted(columns))
    if not counts:
        return None, 0
    column = counts.most_common(1)[0][0]
    with_numbers = (row for row in range(len(rows)) if column in dated[row] and any(map(looks_like_number, rows[row])))
    start = next(with_numbers, None)
    while start and column in dated[start - 1]:
        start -= 1
    return start, column


def _no_dates(rows: Rows) -> str:
    if any(sum(map(looks_like_date, row)) > 2 for row in rows):
        return "the dates run across, but not over rows of numbers. Put them in the row above the first point."
    return no_time_column(rows[0])


def no_time_column(headings: list[str]) -> str:
    problem = f"found no time column among: {', '.join(filter(None, headings))[:300]}"
    for option, roles in REGISTERS.items():
        if any(is_a(heading, *roles) for heading in headings):
            return (
                f"{problem}. If this is the {option} file, give it with --{option}, or inspect it with --kind {option}."
            )
    return f"{problem}. Name it with --map time=COLUMN, or give --header-row."


def _is_measurements(row: list[str]) -> bool:
    """A row of readings whose date is lost, or of heights above the headings."""
    cells = [cell for cell in row if cell]
    return sum(looks_like_number(cell) and not cell.isdigit() for cell in cells) >= len(cells) / 2


def _completed(rows: Rows, main: int, start: int, columns: list[int]) -> list[int]:
    """A row that names the roles stands alone, unless the next row heads a column that it leaves blank."""
    below = main + 1
    if below >= min(start, len(rows)) or _is_units_row(rows[below]):
        return [main]
    shared = Counter(rows[main])
    lacking = any(
        rows[below][column] and (not rows[main][column] or shared[rows[main][column]] > 1) for column in columns
    )
    return [main, below] if lacking and all(_is_text(cell) for cell in rows[below] if cell) else [main]


def _naming_rows(top: Sheet, rows: Rows, main: int, start: int, time_column: int, columns: list[int]) -> list[int]:
    """In a wide table any text can name a point, so the rows that might do so must leave no doubt."""

    def names(row: int) -> list[str]:
        return [rows[row][column] for column in columns]

    def names_all(cells: Sequence[object]) -> bool:
        return all(cells) and len(set(cells)) == len(cells)

    spanned = [row for row in range(start) if rows[row][time_column] == rows[main][time_column]]
    if top.merges and len(spanned) > 1 and rows[main][time_column]:  # the time heading is merged over the header
        return [row for row in spanned if row == spanned[0] or not _is_units_row(rows[row])]
    first = main
    while first and top.lines[first] - top.lines[first - 1] == 1:
        first -= 1
    rivals = [
        row
        for row in range(first, start)
        if row != main
        and len({cell for cell in names(row) if _is_text(cell)}) > 1
        and not (_is_units_row(rows[row]) or rows[row][0].startswith("#") or _is_measurements(rows[row]))
    ]
    if names_all(names(main)) and not _is_units_row(rows[main]):
        rivals = [row for row in rivals if names_all(names(row))]
    elif len(rivals) == 1:
        both = sorted([main, *rivals])
        joined = _joined(rows, both, spread=not top.merges)
        if names_all([joined[column] for column in columns]):
            return both
    if not rivals:
        return [main]
    shown = "; ".join(
        f"{top.lines[row]}: {', '.join([*filter(None, names(row))][:3])}" for row in sorted([main, *rivals])
    )
    problem = f"the points could be named by any of several rows ({shown})"
    raise SheetError(f"{problem}. Give --header-row N, repeated to join rows.", top.lines[min(main, *rivals)])


def _joined(rows: Rows, chosen: list[int], *, spread: bool) -> list[tuple[str, ...]]:
    """With `spread`, an upper heading also covers the blanks to its right, as a merged cell saved to CSV does."""
    levels = [[" ".join(cell.split()) for cell in rows[row]] for row in chosen]
    for upper in levels[:-1] if spread else []:
        for column in range(1, len(upper)):
            if not upper[column] and levels[-1][column] and levels[-1][column - 1] and column > 1:
                upper[column] = upper[column - 1]
    parts = [tuple(dict.fromkeys(filter(None, cells))) for cells in zip(*levels, strict=True)]
    # Staff sometimes put a name one row too high.
    above = rows[chosen[0] - 1] if chosen[0] and len(set(rows[chosen[0] - 1])) > 3 else [""] * len(parts)
    return [own or ((other,) if _is_text(other) else ()) for own, other in zip(parts, above, strict=True)]
