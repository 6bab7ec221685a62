"""Queries as the sheets of an Excel workbook, written row by row."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from rich.cells import cell_len

from truegauge.archive.export.files import replacing
from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError
from truegauge.detectors.flags import FLAG_NAMES, GROSS_ERROR, MISSING, NOT_EVALUATED, REVIEW
from truegauge.readers.options import zone_of

MOST_ROWS, MOST_COLUMNS = 1_048_575, 16_384
CELLS_AT_ONCE = 500_000
WIDEST, ROWS_MEASURED = 100, 500  # a column is as wide as its first cells, up to so many characters
TIME_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss"}
DRY = "dry"
FILLS = {
    FLAG_NAMES[NOT_EVALUATED]: "#EDEDED",
    FLAG_NAMES[REVIEW]: "#FFE699",
    FLAG_NAMES[GROSS_ERROR]: "#F8CBAD",
    FLAG_NAMES[MISSING]: "#D0CECE",
    DRY: "#DDEBF7",
}
TEXT, NUMBER = ({"align": side, "indent": 1, "valign": "top"} for side in ("left", "right"))
LINE_HEIGHT = 15
OPTIONS = {
    "constant_memory": True,
    "nan_inf_to_errors": True,
    "remove_timezone": True,  # Excel has no zones, so times are the site's wall clock
    "use_zip64": True,
}


@dataclass(frozen=True)
class Sheet:
    name: str
    query: str
    headings: Sequence[str] | None = None
    """Else the query's own names."""
    notes: Mapping[int, Sequence[int]] = field(default_factory=dict)
    """For each column of notes such as 'for review: step', the columns that take its colour."""
    is_table: bool = True
    """False for a page of text, which needs no filter."""


def require_fits(path: Path, rows: int, columns: int) -> None:
    if rows > MOST_ROWS or columns > MOST_COLUMNS:
        raise InputError(
            f"{path}: {rows:,} rows by {columns:,} columns do not fit an Excel sheet. "
            "Choose a part with --from, --to or --only, or write .csv or .parquet."
        )


def write_workbook(archive: Archive, sheets: Sequence[Sheet], path: Path, zone: str) -> list[int]:
    """Write the sheets, with times in `zone`. Return how many rows each has."""
    import xlsxwriter

    sizes = [archive.value(f"SELECT count(*) FROM ({sheet.query})") for sheet in sheets]
    names = [sheet.headings or archive.column(f"DESCRIBE {sheet.query}") for sheet in sheets]
    for rows, headings in zip(sizes, names, strict=True):
        require_fits(path, rows, len(headings))
    with replacing(archive, path) as draft, draft.open("wb") as file, xlsxwriter.Workbook(file, OPTIONS) as workbook:
        for sheet, headings in zip(sheets, names, strict=True):
            _add_sheet(workbook, sheet, headings, _rows(archive, sheet.query, len(headings), zone))
    return sizes


def _rows(archive: Archive, query: str, width: int, zone: str) -> Iterator[tuple[Any, ...]]:
    zoned = pa.timestamp("us", zone_of(zone))
    for batch in archive.connection.sql(query).to_arrow_reader(CELLS_AT_ONCE // width):
        columns = [column.cast(zoned) if pa.types.is_timestamp(column.type) else column for column in batch.columns]
        yield from zip(*(column.to_pylist() for column in columns), strict=True)


def _add_sheet(workbook: Any, sheet: Sheet, headings: Sequence[str], rows: Iterator[tuple[Any, ...]]) -> None:
    page = workbook.add_worksheet(sheet.name)
    # The general `write` would take text for a formula or a link.
    page.add_write_handler(str, lambda page, *cell: page.write_string(*cell))
    for moment, form in TIME_FORMATS.items():
        style = workbook.add_format(TEXT | {"num_format": form})
        page.add_write_handler(moment, lambda page, *cell, style=style: page.write_datetime(*cell[:3], style))
    first = list(islice(rows, ROWS_MEASURED))
    wrapped = _start_columns(workbook, page, headings, first)
    fills = {
        (state, style is TEXT): workbook.add_format(style | {"bg_color": colour})
        for state, colour in FILLS.items()
        for style in (NUMBER, TEXT)
    }
    flag = headings.index("flag") if "flag" in headings and not sheet.notes else None
    row = 0
    for row, cells in enumerate(chain(first, rows), 1):
        if wrapped:  # not every spreadsheet makes room for wrapped text by itself
            page.set_row(row, LINE_HEIGHT * max(1 + _width(cells[at]) // WIDEST for at in wrapped))
        page.write_row(row, 0, cells)
        marks = [(cells[note].split(";")[0].split(":")[0], own) for note, own in sheet.notes.items() if cells[note]]
        for state, coloured in marks if flag is None else [(FLAG_NAMES.get(cells[flag], ""), [flag])]:
            for at in coloured if state in FILLS else ():
                page.write(row, at, cells[at], fills[state, isinstance(cells[at], str)])
    page.set_landscape()
    page.repeat_rows(0)
    if len(sheet.notes) > 1:  # on one page, many points' series would be too small to read
        page.repeat_columns(0)
    else:
        page.fit_to_pages(1, 0)
    if sheet.is_table:
        page.freeze_panes(1, 1)
        page.autofilter(0, 0, row, len(headings) - 1)
    else:
        page.hide_gridlines(2)


def _start_columns(workbook: Any, page: Any, headings: Sequence[str], first: list[tuple[Any, ...]]) -> list[int]:
    """Size each column by its first cells, and write its heading. Return the columns whose text must wrap."""
    wrapped = []
    for at, (heading, *cells) in enumerate(zip(headings, *first, strict=True)):
        width = max([_width(heading) + 3, *map(_width, cells)])  # a heading has the filter's button beside it
        numbers = any(isinstance(cell, int | float) for cell in cells)
        style = (NUMBER if numbers else TEXT) | {"text_wrap": width > WIDEST}
        page.set_column(at, at, min(width, WIDEST) + 3, workbook.add_format(style))
        page.write(0, at, heading, workbook.add_format(style | {"bold": True, "bottom": 1, "indent": 1 + numbers}))
        wrapped += [at] * (width > WIDEST)
    return wrapped


def _width(cell: Any) -> int:
    if isinstance(cell, float):
        return len(f"{cell:.10g}")
    return cell_len(TIME_FORMATS.get(type(cell)) or str(cell or ""))
