"""Survey sheets with a row for each point and a column for each date."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from truegauge.readers.headings import is_a
from truegauge.readers.numbers import looks_like_number
from truegauge.readers.preamble import facts_in
from truegauge.readers.sheet import Sheet, SheetError, filled, matches
from truegauge.readers.times import looks_like_date
from truegauge.readers.units import unit_in

SEARCHED_ROWS = 30
# Columns at the right that sum up a row, and are no round of readings.
MOST_SUMMARIES = 4


def as_long(sheet: Sheet) -> Sheet:
    """With a row for each reading, which keeps the line of its point. Any other sheet is given back as it is."""
    rows = sheet.part(slice(SEARCHED_ROWS)).rows()
    top, dated = _row_of_dates(rows)
    if not dated:
        return sheet
    body = sheet.part(slice(top + 1, None))
    if dated[-1] - dated[0] >= len(dated) and any(
        rows[top + 1][column] and not looks_like_number(rows[top + 1][column]) for column in dated
    ):
        problem = "the dates run across, with several columns for each"
        raise SheetError(f"{problem}. Give each direction its own sheet, or each date its own row.", sheet.lines[top])
    for line, cell in zip(body.lines, body.columns[dated[0]].to_pylist(), strict=True):
        if looks_like_date(cell or ""):
            raise SheetError("another row of dates starts here. Give each table its own sheet.", line)
    names = [rows[top][column] or (rows[top - 1][column] if top else "") for column in range(dated[0])]
    if not any(is_a(name, "point") for name in names):
        lettered = [column for column in range(dated[0]) if matches(body.columns[column], r"\pL").mean() > 0.5]
        names[max(lettered, key=lambda column: pc.count_distinct(body.columns[column]).as_py(), default=0)] = "point"
    values = pa.chunked_array([chunk for column in dated for chunk in body.columns[column].chunks], pa.string())
    row, date = np.nonzero(filled(values).reshape(len(dated), len(body)).T)
    columns = [
        *(body.labels(column).take(row) for column in range(dated[0])),
        pa.chunked_array([pa.array([rows[top][column] for column in dated]).take(date)]),
        values.take(date * len(body) + row),
    ]
    titles = [cell for above in rows[:top] for cell in above if cell]
    facts = facts_in(rows[:top], sheet.lines)
    unit = facts.unit or next(filter(None, map(unit_in, [*titles, *names])), "")
    long = replace(body, columns=columns, lines=body.lines[row], widths=None, merges=(), unfinished=False)
    return long.headed([*names, "time", "value"], [*[""] * len(names), "", unit], sheet.lines[top], zone=facts.zone)


def _row_of_dates(rows: list[list[str]]) -> tuple[int, list[int]]:
    """The first row that ends in different dates, if numbers and no dates stand under them."""
    for top, row in enumerate(rows[:-1]):
        dated = [column for column, cell in enumerate(row) if looks_like_date(cell)]
        if dated and any(looks_like_number(cell) and not looks_like_date(cell) for cell in row):
            break
        if len(dated) < (3 if top > 1 else 2) or not dated[0] or len({row[column] for column in dated}) < len(dated):
            continue
        below = rows[top + 1 :]
        between = [cell for cell in row[dated[0] : dated[-1]] if cell and not looks_like_date(cell)]
        if len(between) > len(dated) / 4 or sum(map(bool, row[dated[-1] + 1 :])) > MOST_SUMMARIES:
            continue
        if sum(any(map(looks_like_date, other)) for other in below) > len(below) / 2:
            break
        numbered = [any(looks_like_number(other[column]) for column in dated) for other in below]
        timed = any(is_a(cell, "time", "year") for other in below[:6] for cell in other)
        return (top, dated) if any(numbered[:3]) and not timed else (0, [])
    return 0, []
