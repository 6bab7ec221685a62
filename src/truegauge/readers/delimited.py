"""Delimited text (CSV, TSV, TOA5, NDBC), plain or gzipped, to a sheet of text cells."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from truegauge.readers import sheet as limits
from truegauge.readers.options import ReadOptions
from truegauge.readers.sheet import Book, Cells, Sheet, SheetError, check_size
from truegauge.readers.times import looks_like_date

# Each encoding added here is also mistaken for the others, so the rest need --encoding.
ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "gb2312", "cp1252"]
# A comma is also a decimal mark and a space is also padding, so these come last.
DELIMITERS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
SAMPLE_LINES = 300
BLOCK = 2**22


@dataclass
class Survey:
    """What one pass over the bytes shows."""

    start: bytes = b""
    beyond_ascii: bytes = b""  # the first block that is not plain ASCII
    last: bytes = b""
    size: int = 0
    newlines: int = 0
    quoted: bool = False


def read_delimited(content: bytes, options: ReadOptions, *, packed: bool, preview: bool) -> Book:
    def opened() -> pa.NativeFile:
        return pa.input_stream(pa.BufferReader(content), compression="gzip" if packed else None)

    if len(content) > limits.MOST_BYTES:
        raise _too_large()
    with opened() as stream:
        survey = _survey(stream, preview)
    encoding = options.encoding or _encoding(survey.beyond_ascii or survey.start)
    sample = _sample_lines(survey.start, encoding)
    delimiter = DELIMITERS[options.delimiter] if options.delimiter else _delimiter(sample)
    counts = [len(_split(line, delimiter)) for line in sample if line.strip()]
    width = max(sorted(set(counts), reverse=True), key=counts.count, default=1)
    check_size(survey.newlines, max(counts, default=1))
    partial = preview and survey.size == limits.PREVIEW_BYTES
    # Threads only pay on a large file; a title or a footer would have it parsed twice.
    regular = survey.size > BLOCK and len(set(counts)) == 1 and _ends_with_row(survey.last, delimiter, width)
    source = (lambda: pa.BufferReader(_whole_characters(survey.start))) if partial else opened
    try:
        columns, widths = _parse(source, encoding, delimiter, width, regular=regular)
    except (UnicodeError, pa.ArrowInvalid) as error:
        if "straddl" in str(error):
            raise SheetError("a line is too long, or a quotation mark is never closed. Mend the file.") from None
        raise _undecodable(f"it is not all {encoding} text") from None
    lines = _line_numbers(columns, delimiter, width) if survey.quoted else np.arange(1, len(widths) + 1)
    ends_mid_line = survey.last.rstrip(b"\0")[-1:] not in b"\r\n"
    sheet = Sheet.of("", _handed_over(columns), lines, widths=widths, delimiter=delimiter, unfinished=ends_mid_line)
    pa.default_memory_pool().release_unused()  # the parser's blocks, half as much again as the cells
    if partial:
        sheet = replace(sheet.part(slice(-1)), partial=True, unfinished=False)
    separator = next(name for name, mark in DELIMITERS.items() if mark == delimiter)
    doubt = "" if options.encoding or encoding.startswith("utf") else " (a guess: if names look wrong, give --encoding)"
    return Book(f"{'gzipped ' * packed}text, {encoding.replace('_', '-')}{doubt}, {separator}-separated", [sheet])


def _survey(stream: pa.NativeFile, preview: bool) -> Survey:
    survey = Survey()
    while block := stream.read(limits.PREVIEW_BYTES):
        survey.start, survey.last = survey.start or block, block
        survey.size += len(block)
        survey.newlines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        survey.quoted = survey.quoted or b'"' in block
        if not survey.beyond_ascii and not block.isascii():
            survey.beyond_ascii = block
        if survey.size > limits.MOST_BYTES:
            raise _too_large()
        check_size(survey.newlines, 1)
        if len(block) == limits.PREVIEW_BYTES and b"\n" not in block and b"\r" not in block:
            raise SheetError(f"a line is longer than the limit of {limits.PREVIEW_BYTES:,} bytes. Is this a table?")
        if preview:
            break
    return survey


def _ends_with_row(block: bytes, delimiter: str, width: int) -> bool:
    return block.rstrip(b"\r\n").rpartition(b"\n")[2].count(delimiter.encode()) >= width - 1


def _whole_characters(block: bytes) -> bytes:
    """A block may end inside a character. In all our encodings, a byte below '@' is no part of a longer one."""
    end = len(block)
    if end == limits.PREVIEW_BYTES:
        while end and block[end - 1] >= ord("@"):
            end -= 4
    return block[:end]


def _encoding(block: bytes) -> str:
    sample = _whole_characters(block)
    # Left to rank them, the library takes some short UTF-8 texts for Chinese or cp1252.
    if b"\0" not in sample[:100] and sample.decode(errors="ignore").encode() == sample:
        return "utf_8"
    best = charset_normalizer.from_bytes(sample, cp_isolation=ENCODINGS).best()
    if best is None:
        raise _undecodable("it is not a workbook, Parquet, or text in a usual encoding")
    return {"gb2312": "gb18030"}.get(best.encoding, best.encoding)  # the rest of the file may need the superset


def _sample_lines(start: bytes, encoding: str) -> list[str]:
    text = start.decode(encoding, "replace").lstrip("\ufeff")
    if text.strip("\0").count("\0") > len(text) / 10:
        raise _undecodable("it is binary, or text in an unusual encoding")
    if re.match(r"\s*(<(!doctype|html|\?xml|table|meta)|\[?\s*\{\s*\"|%PDF)", text, re.IGNORECASE):
        raise SheetError("it is HTML, XML, JSON or PDF, whatever its name. Save it as .xlsx or CSV.")
    return re.split(r"\r\n|\r|\n", text, maxsplit=SAMPLE_LINES)[:SAMPLE_LINES]


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    return next(csv.reader([line.replace("\r", "\n")], delimiter=delimiter), [])


def _delimiter(sample: list[str]) -> str:
    """The first that sets a date apart in most lines; failing that, the first that splits most lines."""
    starts = [line[:1000] for line in sample]
    rows = {mark: [row for line in starts if len(row := _split(line, mark)) > 1] for mark in DELIMITERS.values()}
    spaced = len(rows.pop(" "))
    split = {mark: len(rows[mark]) for mark in rows}
    most = max(split.values())
    if spaced > most and most < max(2, spaced / 10):
        return " "
    dated = {mark: sum(any(looks_like_date(cell.strip(' "')) for cell in row) for row in rows[mark]) for mark in rows}
    counts = dated if max(dated.values()) > most / 4 else split
    return next((mark for mark in counts if counts[mark] > max(counts.values()) / 2), ",")


def _parse(
    source: Callable[[], pa.NativeFile], encoding: str, delimiter: str, width: int, *, regular: bool
) -> tuple[list[Cells], np.ndarray]:
    """Every line's cells, and how many it had. Arrow takes lines of the usual width and hands back the others."""
    ragged: dict[int, list[str]] = {}

    def keep(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = _split(row.text, delimiter)
        return "skip"

    spaced = delimiter == " "
    names = [str(column) for column in range(1 if spaced else width)]

    def table_of(*, threads: bool) -> pa.Table:
        with source() as stream:
            return pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(column_names=names, encoding=encoding, use_threads=threads, block_size=BLOCK),
                pyarrow.csv.ParseOptions(
                    delimiter="\x1f" if spaced else delimiter,
                    quote_char=False if spaced else '"',
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=None if threads else keep,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )

    table = None
    if regular:  # with threads, Arrow cannot number the lines that it hands back
        with suppress(pa.ArrowInvalid):
            table = table_of(threads=True)
    if table is None:
        table = table_of(threads=False)
    if spaced:
        return _columns_of(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(table[0])))
    widths = np.full(len(table) + len(ragged), width, np.int16)
    if not ragged:
        return table.columns, widths
    others, widths[list(ragged)] = _columns_of(pa.chunked_array([list(ragged.values())], pa.list_(pa.string())))
    check_size(len(widths), len(others))
    order = np.zeros(len(widths), np.int64)
    order[list(ragged)] = 1
    order = np.where(order, len(table) + np.cumsum(order), np.cumsum(1 - order)) - 1
    usual = table.columns
    del table
    columns = []
    for column in range(max(width, len(others))):
        whole = usual.pop(0).chunks if usual else [pa.nulls(len(widths) - len(ragged), pa.string())]
        other = others[column].chunks if column < len(others) else [pa.nulls(len(ragged), pa.string())]
        columns.append(_in_order(pa.chunked_array([*whole, *other], pa.string()), order))
    return columns, widths


def _in_order(cells: Cells, order: np.ndarray) -> Cells:
    """Take by slices where the order has few breaks, as under a title: that copies nothing."""
    starts = np.flatnonzero(np.diff(order, prepend=-2) != 1)
    if len(starts) > 20:
        return cells.take(order)
    runs = zip(order[starts], np.diff(starts, append=len(order)), strict=True)
    return pa.chunked_array([chunk for start, size in runs for chunk in cells.slice(start, size).chunks], pa.string())


def _columns_of(rows: pa.ChunkedArray) -> tuple[list[Cells], np.ndarray]:
    widths = pc.list_value_length(rows).to_numpy()
    check_size(len(rows), int(widths.max()))
    cells, starts = pc.list_flatten(rows), np.cumsum(widths) - widths
    return [cells.take(pa.array(starts + column, mask=column >= widths)) for column in range(widths.max())], widths


def _line_numbers(columns: list[Cells], delimiter: str, width: int) -> np.ndarray:
    """A quoted cell may span lines. One that has swallowed whole rows was opened by a stray quotation mark."""
    spans = np.ones(len(columns[0]), np.int64)
    swallowing = []
    for cells in columns:
        breaks = pc.fill_null(pc.count_substring(cells, "\n"), 0).to_numpy()
        spans += breaks
        for row in np.flatnonzero(breaks):
            later_lines = cells[row].as_py().split("\n", 3)[1:]
            if any(line.count(delimiter) >= max(width - 1, 1) and re.search(r"\d", line) for line in later_lines):
                swallowing.append(row)
    lines = np.cumsum(spans) - spans + 1
    if swallowing:
        raise SheetError("a quotation mark opens here and is not closed. Remove or close it.", lines[min(swallowing)])
    return lines


def _handed_over(columns: list[Cells]) -> Iterator[Cells]:
    """Let go of each column as it is taken, so that the file is never in memory twice."""
    while columns:
        yield columns.pop(0)


def _too_large() -> SheetError:
    return SheetError(f"it holds more than the limit of {limits.MOST_BYTES:,} bytes. Split it into several files.")


def _undecodable(cause: str) -> SheetError:
    return SheetError(f"{cause}. If it is a table, save it as UTF-8 or give --encoding (gbk, cp1251, utf-16-le, ...).")
