"""Excel and OpenDocument workbooks."""

import datetime
import io
import zipfile
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import python_calamine as calamine

from truegauge.readers import sheet as limits
from truegauge.readers.formats import ods, xlsx
from truegauge.readers.options import ReadOptions
from truegauge.readers.sheet import UNSAVED, Book, Facts, Merge, Sheet, SheetError
from truegauge.readers.times import clock_text

XLS_DATES_FROM_1904 = b"\x22\x00\x02\x00\x01\x00"  # the record DateMode: its number, its length, and 1


def read(content: bytes, options: ReadOptions, *, preview: bool) -> Book:
    package = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
    parts = {part.filename: part.file_size for part in package.infolist()} if package else {}
    if (sum(parts.values()) or len(content)) > limits.MOST_WORKBOOK_BYTES:
        raise SheetError(f"it unpacks to more than the limit of {limits.MOST_WORKBOOK_BYTES:,} bytes. Use CSV.")
    if package and ods.CONTENT in parts:
        ods.refuse_stray_cells(package.read(ods.CONTENT))
    workbook = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    xml = xlsx.Package(package) if package and xlsx.WORKBOOK in parts else None
    facts = Facts(days_from_1904=xml.days_from_1904 if xml else not package and XLS_DATES_FROM_1904 in content[:4096])
    tabs = {tab.name: tab for tab in workbook.sheets_metadata if tab.typ == calamine.SheetTypeEnum.WorkSheet}
    chosen = limits.chosen_sheets(list(tabs), options.sheet)
    with_merges = ods.CONTENT not in parts  # calamine reads none from OpenDocument

    def sheets() -> Iterator[Sheet]:
        for name in chosen:
            if not options.sheet and tabs[name].visible != calamine.SheetVisibleEnum.Visible:
                yield Sheet(name, [], np.zeros(0, int), hidden=True)
                continue
            unsaved = xml.examine(name) if xml else []
            tab = workbook.get_sheet_by_name(name, load_merged_cells=with_merges)
            yield replace(_worksheet(tab, unsaved, preview=preview, with_merges=with_merges), facts=facts)

    return Book("workbook", sheets(), len(tabs))


def _worksheet(
    tab: calamine.CalamineSheet, unsaved: list[tuple[int, int]], *, preview: bool, with_merges: bool
) -> Sheet:
    most = limits.PREVIEW_CELLS // max(tab.width, 1) if preview else None
    rows: list[list] = tab.to_python(skip_empty_area=False, nrows=most, preserve_errors=True)
    if unsaved := [(row, column) for row, column in unsaved if row < len(rows)]:
        width = max(len(rows[0]), 1 + max(column for _, column in unsaved))
        rows = [row + [""] * (width - len(row)) for row in rows]
        for row, column in unsaved:
            rows[row][column] = UNSAVED
    held = [at for at, row in enumerate(rows) if row.count("") < len(row)]
    written = zip(*(rows[at] for at in held), strict=True)
    columns = (pa.chunked_array([list(map(_as_text, column))], pa.string()) for column in written)
    merges = tuple(
        Merge(range(top + 1, bottom + 2), range(left, right + 1))
        for (top, left), (bottom, right) in (tab.merged_cell_ranges or () if with_merges else ())
    )
    partial = tab.end is not None and len(rows) <= tab.end[0]
    return Sheet.of(tab.name, columns, np.array(held, int) + 1, merges=merges, partial=partial)


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.timedelta):  # a time of day formatted as a duration
        return clock_text(cell.total_seconds())
    if isinstance(cell, datetime.date) and str(cell)[:10] in ("1900-01-01", "1904-01-02"):  # day 1 is 24:00
        return clock_text(86_400) if str(cell)[10:] in ("", " 00:00:00") else str(cell)
    return cell.value if isinstance(cell, calamine.CellError) else str(cell)
