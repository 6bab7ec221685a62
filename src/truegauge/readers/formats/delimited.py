"""Delimited text to a sheet of text cells."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from truegauge.readers import sheet as limits
from truegauge.readers.formats.text import Text, undecodable
from truegauge.readers.options import ReadOptions
from truegauge.readers.sheet import Book, Cells, Sheet, SheetError, check_size
from truegauge.readers.times import looks_like_date

# A comma is also a decimal mark and a space is also padding, so these come last.
DELIMITERS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
SAMPLE_LINES = 300
BLOCK = 2**22
SINGLE_QUOTED = re.compile(r"""(^|[,;\t|])[ "]*'[^']*'[ "]*([,;\t|]|$)""")


def read_delimited(text: Text, options: ReadOptions) -> Book:
    sample = _sample_lines(text.start)
    quote = "'" if sum("'" in line and bool(SINGLE_QUOTED.search(line)) for line in sample) > len(sample) / 3 else '"'
    delimiter = DELIMITERS[options.delimiter] if options.delimiter else _delimiter(sample, quote)
    if delimiter == " ":
        lines = text.lines()
        sheet = spaced_sheet(lines, np.arange(1, len(lines) + 1), unfinished=text.unfinished)
    else:
        sheet = _separated_sheet(text, sample, delimiter, quote)
    if quote == "'":  # what spaces or another pair of quotes hid from the parser
        bare = (pc.replace_substring_regex(cells, r"""^"?'(.*)'"?$|^"(.*)"$""", r"\1\2") for cells in sheet.columns)
        sheet = replace(sheet, columns=list(bare))
    separator = next(name for name, mark in DELIMITERS.items() if mark == delimiter)
    return Book(f"{separator}-separated text", [sheet])


def spaced_sheet(lines: Cells, numbers: np.ndarray, *, unfinished: bool) -> Sheet:
    columns, widths = _columns_of(pc.utf8_split_whitespace(pc.utf8_trim_whitespace(lines)))
    return Sheet.of("", columns, numbers, widths=widths, delimiter=" ", unfinished=unfinished)


def _separated_sheet(text: Text, sample: list[str], delimiter: str, quote: str) -> Sheet:
    content = text.content
    counts = [len(_split(line, delimiter, quote)) for line in sample]
    width = max(sorted(set(counts), reverse=True), key=counts.count, default=1)
    widest = max(counts, default=1)
    might_pass_a_limit = len(content) > min(limits.MOST_ROWS, limits.MOST_CELLS / widest)
    check_size(content.count(b"\n") if might_pass_a_limit else 1, widest)
    # Threads only pay on a large file; a title or a footer would have it parsed twice.
    last_line = content[-BLOCK:].rstrip(b"\r\n").rpartition(b"\n")[2]
    regular = len(content) > BLOCK and len(set(counts)) == 1 and last_line.count(delimiter.encode()) >= width - 1
    try:
        columns, widths = _parse(content, delimiter, quote, width, regular=regular)
    except pa.ArrowInvalid:
        raise SheetError("a line is too long, or a quotation mark is never closed. Mend the file.") from None
    lines = _line_numbers(columns, delimiter, width) if quote.encode() in content else np.arange(1, len(widths) + 1)
    sheet = Sheet.of("", _handed_over(columns), lines, widths=widths, delimiter=delimiter, unfinished=text.unfinished)
    if len(content) > BLOCK:
        pa.default_memory_pool().release_unused()  # the parser's blocks, half as much again as the cells
    return sheet


def _sample_lines(text: str) -> list[str]:
    """Comments, which may fill pages, say nothing of how the rows are written."""
    if text.strip("\0").count("\0") > len(text) / 10 or len(re.findall("[\1-\6]", text[:2000])) > 10:
        raise undecodable("it is binary, or text in an unusual encoding")
    if re.match(r"\s*(<(!doctype|html|\?xml|table|meta)|\[?\s*\{\s*\"|%PDF)", text, re.IGNORECASE):
        raise SheetError("it is HTML, XML, JSON or PDF, whatever its name. Save it as .xlsx or CSV.")
    lines = (found[0] for found in re.finditer(r"[^\r\n]+", text) if not found[0].isspace())
    return list(islice((line for line in lines if line[:2] not in ("# ", "#")), SAMPLE_LINES))


def _split(line: str, delimiter: str, quote: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    if quote not in line:
        return line.split(delimiter)
    return next(csv.reader([line.replace("\r", "\n")], delimiter=delimiter, quotechar=quote), [])


def _delimiter(sample: list[str], quote: str) -> str:
    """The first that sets a date apart in most lines; failing that, the first that splits most lines."""
    starts = [line[:1000] for line in sample[:: max(1, len(sample) // 40)]]
    rows = {
        mark: [row for line in starts if mark in line and len(row := _split(line, mark, quote)) > 1]
        for mark in DELIMITERS.values()
    }
    spaced = len(rows.pop(" "))
    split = {mark: len(rows[mark]) for mark in rows}
    most = max(split.values())
    if spaced > most and most < max(2, spaced / 10):
        return " "
    dated = {mark: sum(any(looks_like_date(cell.strip(' "')) for cell in row) for row in rows[mark]) for mark in rows}
    counts = dated if max(dated.values()) > most / 4 else split
    return next((mark for mark in counts if counts[mark] > max(counts.values()) / 2), ",")


def _parse(content: bytes, delimiter: str, quote: str, width: int, *, regular: bool) -> tuple[list[Cells], np.ndarray]:
    """Every line's cells, and how many it had. Arrow takes lines of the usual width and hands back the others."""
    ragged: dict[int, list[str]] = {}

    def keep(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = _split(row.text, delimiter, quote)
        return "skip"

    names = [str(column) for column in range(width)]

    def table_of(*, threads: bool) -> pa.Table:
        return pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=threads, block_size=min(BLOCK, len(content) + 1)),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                quote_char=quote,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=None if threads else keep,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )

    table = None
    if regular:  # with threads, Arrow cannot number the lines that it hands back
        with suppress(pa.ArrowInvalid):
            table = table_of(threads=True)
    if table is None:
        table = table_of(threads=False)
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
