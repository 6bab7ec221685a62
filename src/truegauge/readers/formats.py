"""Any file to sheets of text cells. A file's first bytes tell its format, since its name often lies."""

import datetime
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import python_calamine as calamine

from truegauge.readers import sheet as limits
from truegauge.readers.delimited import read_delimited
from truegauge.readers.options import ReadOptions
from truegauge.readers.sheet import Book, Cells, Merge, Sheet, SheetError, check_size
from truegauge.readers.times import clock_text

ZIP, COMPOUND_FILE, PARQUET, GZIP = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1", b"\x1f\x8b"


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise SheetError("this is a folder, not a file." if path.is_dir() else "no such file. Check the path.")
        with _library_errors("file"):
            if path.stat().st_size > limits.MOST_BYTES:
                raise SheetError(f"it holds more than the limit of {limits.MOST_BYTES:,} bytes. Split it.")
            return path.read_bytes()
    except SheetError as error:
        raise error.placed(path) from None


def open_book(path: Path, options: ReadOptions, *, content: bytes | None = None, preview: bool = False) -> Book:
    content = read_bytes(path) if content is None else content
    start = content[:4]
    if not start:
        raise SheetError("the file is empty. Export it again.")
    if start in (ZIP, COMPOUND_FILE):
        return _read_workbook(content, options, zipped=start == ZIP, preview=preview)
    if start == PARQUET:
        with _library_errors("Parquet file"):
            return _read_parquet(content, preview)
    packed = start.startswith(GZIP)
    with _library_errors("gzip file" if packed else "text file"):
        return read_delimited(content, options, packed=packed, preview=preview)


@contextmanager
def _library_errors(what: str) -> Iterator[None]:
    try:
        yield
    except (SheetError, KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except PermissionError:
        raise SheetError("no permission to read it. Close it in other programs, or change its rights.") from None
    except BaseException as error:  # a panic in calamine's Rust is no Exception
        cause = str(error).partition("\n")[0][:200]
        raise SheetError(f"cannot be read as a {what} ({cause}). Save or copy it again.") from None


def _read_workbook(content: bytes, options: ReadOptions, *, zipped: bool, preview: bool) -> Book:
    with _library_errors("workbook"), io.BytesIO(content) as file:
        parts = {part.filename: part.file_size for part in zipfile.ZipFile(file).infolist()} if zipped else {}
        size = sum(parts.values()) or len(content)
        if size > limits.MOST_WORKBOOK_BYTES:
            raise SheetError(f"it unpacks to more than the limit of {limits.MOST_WORKBOOK_BYTES:,} bytes. Use CSV.")
        file.seek(0)
        workbook = calamine.CalamineWorkbook.from_filelike(file)
    tabs = {tab.name: tab for tab in workbook.sheets_metadata if tab.typ == calamine.SheetTypeEnum.WorkSheet}
    by_spelling = {name.strip().casefold(): name for name in tabs} | {name: name for name in tabs}
    chosen = [by_spelling.get(name) or by_spelling.get(name.strip().casefold(), "") for name in options.sheet]
    if "" in chosen:
        missing = options.sheet[chosen.index("")]
        raise SheetError(f"it has no sheet {missing!r}. Give --sheet one of: {', '.join(tabs)}.")

    with_merges = "content.xml" not in parts  # calamine reads none from OpenDocument

    def sheets() -> Iterator[Sheet]:
        for name in dict.fromkeys(chosen or tabs):
            if not chosen and tabs[name].visible != calamine.SheetVisibleEnum.Visible:
                yield Sheet(name, [], np.zeros(0, int), hidden=True)
                continue
            with _library_errors("workbook"):
                tab = workbook.get_sheet_by_name(name, load_merged_cells=with_merges)
                sheet = _worksheet(tab, preview, with_merges=with_merges)
            yield sheet

    return Book("workbook", sheets(), len(tabs))


def _worksheet(tab: calamine.CalamineSheet, preview: bool, *, with_merges: bool) -> Sheet:
    most = limits.PREVIEW_CELLS // max(tab.width, 1) if preview else None
    rows = tab.to_python(skip_empty_area=False, nrows=most, preserve_errors=True)
    columns = (pa.chunked_array([list(map(_as_text, column))], pa.string()) for column in zip(*rows, strict=True))
    merges = tuple(
        Merge(range(top + 1, bottom + 2), range(left, right + 1))
        for (top, left), (bottom, right) in (tab.merged_cell_ranges or () if with_merges else ())
    )
    partial = tab.end is not None and len(rows) <= tab.end[0]
    return Sheet.of(tab.name, columns, np.arange(1, len(rows) + 1), merges=merges, partial=partial)


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.timedelta):  # a time of day formatted as a duration
        return clock_text(cell.total_seconds())
    return cell.value if isinstance(cell, calamine.CellError) else str(cell)


def _read_parquet(content: bytes, preview: bool) -> Book:
    import pyarrow.parquet as pq

    with io.BytesIO(content) as file:
        stored = pq.ParquetFile(file)
        names, count = stored.schema_arrow.names, stored.metadata.num_rows
        check_size(count, len(names))
        partial = preview and count * len(names) > limits.PREVIEW_CELLS
        table = pa.table(next(stored.iter_batches(limits.PREVIEW_CELLS // len(names)))) if partial else stored.read()
    columns = (_parquet_cells(name, column) for name, column in zip(names, table.columns, strict=True))
    return Book("Parquet", [Sheet.of("", columns, np.arange(1, len(table) + 2), partial=partial)])


def _parquet_cells(name: str, column: pa.ChunkedArray) -> Cells:
    if pa.types.is_nested(column.type):
        column = pa.chunked_array([pa.nulls(len(column))])
    elif pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    heading = "" if name.startswith("__index_level_") else name
    return pa.chunked_array([pa.array([heading]), *column.cast(pa.string()).chunks])
