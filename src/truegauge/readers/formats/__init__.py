"""Any file to sheets of text cells, with what the file says of itself. Its content tells its format, not its name.

Each format has a module here. None of them knows what a point or a fix is: that is left to the one shared path.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from truegauge.readers import sheet as limits
from truegauge.readers.formats import ais, campbell, diver, ndbc, netcdf, parquet, rdb, workbook, xle, zrxp
from truegauge.readers.formats.delimited import read_delimited
from truegauge.readers.formats.text import decoded, too_large
from truegauge.readers.options import ReadOptions
from truegauge.readers.sheet import Book, Sheet, SheetError

BINARY = {
    b"PK\x03\x04": ("workbook", workbook.read),
    b"\xd0\xcf\x11\xe0": ("workbook", workbook.read),
    b"PAR1": ("Parquet file", parquet.read),
    **dict.fromkeys((b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF"), ("netCDF file", netcdf.read)),
}
# Text that is no plain table. Each gives None for text that is not its own.
TEXTS = (xle.read, zrxp.read, diver.read, ais.read)
# Tables with headings of their own kind, which keep them when a spreadsheet saves them again.
TABLES = (campbell.toa5, campbell.arrays, ndbc.table, rdb.tables)


def read_bytes(path: Path, *, preview: bool = False) -> bytes:
    """For a preview, only the start of a text file."""
    try:
        with _library_errors("file"):
            if not path.is_file():
                raise SheetError("this is a folder, not a file." if path.is_dir() else "no such file. Check the path.")
            if path.stat().st_size > limits.MOST_BYTES:
                raise too_large()
            with path.open("rb", buffering=0) as file:
                enough = preview and file.read(4) not in BINARY
                file.seek(0)
                return file.read(2 * limits.PREVIEW_BYTES) if enough else file.readall()
    except SheetError as error:
        raise error.placed(path) from None


def open_book(content: bytes, options: ReadOptions, *, preview: bool = False) -> Book:
    if not content:
        raise SheetError("the file is empty. Export it again.")
    if content[:4] in BINARY:
        what, read = BINARY[content[:4]]
        with _library_errors(what):
            book = read(content, options, preview=preview)
    else:
        with _library_errors(what := "gzip file" if content.startswith(b"\x1f\x8b") else "text file"):
            text = decoded(content, options.encoding, preview=preview)
            book = next(filter(None, (read(text, options) for read in TEXTS)), None) or read_delimited(text, options)
        sheets = [replace(sheet, partial=text.partial) for sheet in book.sheets]
        book = replace(book, format=f"{book.format}, {text.described}", sheets=sheets, guessed=text.guessed)
    return replace(book, sheets=_recognised(book.sheets, what, options))


def _recognised(sheets: Iterable[Sheet], what: str, options: ReadOptions) -> Iterator[Sheet]:
    with _library_errors(what):  # a workbook's sheets are read one at a time
        for sheet in sheets:
            plain = len(sheet) and not (sheet.facts.headings or options.header_row)
            tables = next(filter(None, (split(sheet) for split in TABLES if plain)), [sheet])
            if len(names := list(dict.fromkeys(table.name for table in tables))) > 1:
                tables = [table for table in tables if table.name in limits.chosen_sheets(names, options.sheet)]
            yield from tables


@contextmanager
def _library_errors(what: str) -> Iterator[None]:
    try:
        yield
    except (SheetError, KeyboardInterrupt, SystemExit, MemoryError, GeneratorExit):
        raise
    except PermissionError:
        raise SheetError("no permission to read it. Close it in other programs, or change its rights.") from None
    except BaseException as error:  # a panic in calamine's Rust is no Exception
        cause = str(error).partition("\n")[0][:200]
        raise SheetError(f"cannot be read as a {what} ({cause}). Save or copy it again.") from None
