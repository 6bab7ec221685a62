"""Which columns of a table tell the time, and their cells joined into one."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from truegauge.readers import headings
from truegauge.readers.grid import Grid
from truegauge.readers.sheet import Cells, distinct, matches
from truegauge.readers.times import EXCEL_EPOCH, clock_text, looks_like_clock, looks_like_date
from truegauge.readers.zones import zone_in, zone_named

# Dates that are about the instrument or the file, not the reading.
NOT_THE_READING = re.compile(r"install|calibrat|creat|updat|modif|export|laid|reset|埋设|安装|率定|出现|创建|更新")
SURE_OF_EPOCH = re.compile(r"\d{9,}([.,]\d*)?$")
WITH_CLOCK = re.compile(r"[ T](?!0?0:00(:00(\.0*)?)?$)\d\d?:|^\d{9}|^\d{5}[.,]\d*[1-9]")
DAYS_TO_1904 = 1462
CALENDAR = ["year", "month", "day", "hour", "minute", "second"]
WITH_OFFSET = re.compile(r":\d\d(\.\d+)? ?(Z|UTC|GMT|[+-]\d\d(:?\d\d)?)$", re.IGNORECASE)


def _share(sample: list[str], test: Callable[[str], object]) -> float:
    some = sample[:: max(1, len(sample) // 25) | 1]  # an odd step, as two kinds of row may take turns
    return sum(bool(test(cell)) for cell in some) / max(len(some), 1)


def dated_columns(grid: Grid) -> list[int]:
    """The best column of dates, and the column of clock times that goes with it."""
    named = grid.find("time")
    others = [column for column in grid.free() if column not in named and _may_be_dated(grid, column)]
    samples = {column: grid.sample(column) for column in (*named, *others)}
    clocks = [column for column in samples if _share(samples[column], looks_like_clock) > 0.5]
    dated = [column for column in samples if column not in clocks and _share(samples[column], looks_like_date) > 0.3]
    counted = [column for column in named if column not in clocks + dated and _are_counts(samples[column])]
    candidates = [column for column in named if column in dated + counted] or dated
    if not candidates:
        date = max(_present(grid, CALENDAR[:3]), _present(grid, ["year", "day_of_year"]), key=len)
        if len(date) < 3 and not (date[1:] and _is_day_of_year(grid, date)):
            return named[:1]
        parts = _present(grid, CALENDAR[3:], after=date)
        return date + (parts or (clocks or [column for column in named if column not in date])[:1])
    _refuse_rival_times(grid, candidates, by_name=candidates[0] in named)

    def precedence(column: int) -> tuple[bool, ...]:
        sample = samples[column]
        absolute = _share(sample, SURE_OF_EPOCH.match) > 0.5 or _share(sample, WITH_OFFSET.search) > 0.5
        complete = grid.cells(column).null_count <= fewest_blanks + len(grid) / 2
        return (
            complete,
            absolute,
            any(map(WITH_CLOCK.search, sample)),
            bool(zone_named(zone_in(grid.described(column)))),
        )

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


def _present(grid: Grid, parts: list[str], after: Sequence[int] = ()) -> list[int]:
    """The columns of these parts, up to the first that is missing. NDBC heads both month and minute `MM`."""
    taken: list[int] = []
    for part in parts:
        if not (columns := set(grid.find(part)) - {*taken, *after}):
            break
        taken.append(min(columns))
    return taken


def joined_times(grid: Grid, columns: list[int]) -> Cells:
    parts = [grid.labels(column) for column in columns]
    if len(parts) == 1:
        return _respelt(parts[0], _from_1904) if grid.facts.days_from_1904 else parts[0]
    if _is_day_of_year(grid, columns):
        date, clock = _respelt(pc.binary_join_element_wise(*parts[:2], " "), _ordinal_date), parts[2:]
    elif len(parts) >= 3 and _share(grid.sample(columns[0]), re.compile(r"\d{1,4}(\.0)?$").match) > 0.5:
        year, month, day = (pc.replace_substring_regex(part, r"\.0$", "") for part in parts[:3])
        for short, full in ((r"^([5-9]\d)$", r"19\1"), (r"^(\d\d)$", r"20\1")):
            year = pc.replace_substring_regex(year, short, full)
        date, clock = pc.binary_join_element_wise(year, month, day, "-"), parts[3:]
    else:
        date = _respelt(parts[0], _from_1904) if grid.facts.days_from_1904 else parts[0]
        date, clock = _respelt(date, _date_text), parts[1:]
    if not clock:
        return date
    if len(clock) == 1:
        in_hhmm = _is_day_of_year(grid, columns) and not headings.is_a(grid.headings[columns[-1]], "hour")
        in_hhmm = in_hhmm or headings.squeezed(grid.headings[columns[-1]]) == "hhmm"
        time = _respelt(clock[0], _clock_spelling(clock[0], least_digits=4 * in_hhmm))
    else:
        if _is_day_of_year(grid, columns) and not headings.is_a(grid.headings[columns[2]], "hour"):
            clock[0] = pc.replace_substring_regex(pc.utf8_lpad(clock[0], 4, "0"), r"^(\d\d)", r"\1:")
        time = pc.binary_join_element_wise(*(pc.utf8_lpad(part, 2, "0") for part in clock), ":")
    return pc.coalesce(pc.binary_join_element_wise(date, time, " "), date)


def _is_day_of_year(grid: Grid, columns: list[int]) -> bool:
    """Whether the second column counts the days of the year in the first. With no headings, a month would be small."""
    if headings.is_a(grid.headings[columns[1]], "day_of_year", "month"):
        return headings.is_a(grid.headings[columns[1]], "day_of_year")
    year, day, *rest = ([int(cell) for cell in grid.sample(column) if cell.isdecimal()] for column in columns)
    if not (year and day and 1900 < np.median(year) < 2200 and max(day) <= 366):
        return False
    return not rest or bool(np.median(day) > 12) or max(rest[0], default=0) > 31


def _ordinal_date(text: str) -> str:
    found = re.fullmatch(r"(\d{4}) (\d{1,3})", text)
    date = str(np.datetime64(found[1], "D") + int(found[2]) - 1) if found else ""
    return date if found and date.startswith(found[1]) else f"day {text}"


def _from_1904(text: str) -> str:
    """A count of days as a workbook that starts from 1900 would have it."""
    return re.sub(r"^\d{5}(?=$|\.\d+$)", lambda days: str(int(days[0]) + DAYS_TO_1904), text)


def _respelt(cells: Cells, spell: Callable[[str], str]) -> Cells:
    codes, texts = distinct(cells)
    spelt = pa.array(list(map(spell, texts.to_pylist())), pa.string())
    return pa.chunked_array([spelt.take(pa.array(codes, mask=codes < 0))])


def _date_text(text: str) -> str:
    """A date that a clock time can follow."""
    if re.fullmatch(r"\d{5}", text):
        return str(EXCEL_EPOCH.astype("datetime64[D]") + int(text))
    return re.sub(r"[ T]0?0:00(:00(\.0*)?)?$", "", text)


def _clock_spelling(cells: Cells, least_digits: int) -> Callable[[str], str]:
    """Spells out clock times kept as a fraction of a day, as hours, or as hhmm or hhmmss without leading zeros."""
    digits = pc.max(pc.utf8_length(cells.filter(matches(cells, r"^\d+$")))).as_py() or 0
    digits = max(digits, least_digits)
    fractions = matches(cells, r"^0[.,]\d").any()

    def spell(text: str) -> str:
        if fractions and re.fullmatch(r"0([.,]\d+)?|1", text):
            return clock_text(float(text.replace(",", ".")) * 86_400)
        return text.zfill(digits + digits % 2) if text.isdigit() else re.sub(r"^(1899|190[04])-\S+ ", "", text)

    return spell
