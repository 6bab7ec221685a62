"""A table of text cells, which every format becomes, and the limits on its size."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from truegauge.detectors.errors import InputError

MOST_BYTES = 4 * 10**9  # of a text file, unpacked
MOST_WORKBOOK_BYTES = 10**9  # unpacked
MOST_COLUMNS = 16_384  # as in Excel
MOST_ROWS = 100_000_000
MOST_CELLS = 500_000_000
PREVIEW_BYTES = 2**21
PREVIEW_CELLS = 200_000

PADDING = " \t\r\n\0\x1a\xa0\u2007\u200b\u202f\u3000\ufeff"

Cells: TypeAlias = pa.ChunkedArray  # of trimmed text; null where blank


class SheetError(Exception):
    """What is wrong with a sheet. It becomes an InputError once the file's name is put before it."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line

    def placed(self, file: object, sheet: str = "") -> InputError:
        line = f"{'row' if sheet else 'line'} {self.line}" if self.line else ""
        return InputError(f"{', '.join(filter(None, [str(file), sheet and f'sheet {sheet!r}', line]))}: {self}")


class NoTableError(SheetError):
    """The sheet holds no table of the kind wanted, so a workbook can do without it."""


@dataclass(frozen=True)
class Merge:
    """Cells that a workbook shows as one."""

    lines: range
    columns: range


@dataclass(frozen=True)
class Sheet:
    """The rows that are not empty, by column, with the line that each starts on."""

    name: str
    columns: list[Cells]
    lines: np.ndarray
    widths: np.ndarray | None = None  # how many cells each line of a text file had, blank ones included
    delimiter: str = ""  # "" where cells have types, so that a number's decimal mark is known
    merges: tuple[Merge, ...] = ()
    hidden: bool = False
    unfinished: bool = False  # the last line has no line end, so it may be cut short
    partial: bool = False  # only the start was read, for a preview

    @classmethod
    def of(cls, name: str, columns: Iterable[Cells], lines: np.ndarray, **known: Any) -> "Sheet":
        sheet = cls(name, [_tidied(column) for column in columns], lines, **known)
        if any(column.null_count == 0 for column in sheet.columns):
            return sheet
        return sheet.where(reduce(np.logical_or, map(filled, sheet.columns), np.zeros(len(lines), bool)))

    def __len__(self) -> int:
        return len(self.lines)

    def where(self, kept: np.ndarray) -> "Sheet":
        if kept.all():
            return self
        mask = pa.array(kept)
        columns = [column.filter(mask) for column in self.columns]
        widths = None if self.widths is None else self.widths[kept]
        return replace(self, columns=columns, lines=self.lines[kept], widths=widths)

    def part(self, rows: slice) -> "Sheet":
        columns = [column[rows] for column in self.columns]
        widths = None if self.widths is None else self.widths[rows]
        return replace(self, columns=columns, lines=self.lines[rows], widths=widths)

    def rows(self) -> list[list[str]]:
        columns = [[cell or "" for cell in column.to_pylist()] for column in self.columns]
        return [list(row) for row in zip(*columns, strict=True)]

    def row_texts(self) -> Cells:
        delimiter = self.delimiter or "|"
        joined = pc.binary_join_element_wise(*self.columns, delimiter, null_handling="replace")
        return pc.utf8_slice_codeunits(pc.utf8_rtrim(joined, delimiter), 0, 500)


@dataclass(frozen=True)
class Book:
    """A file's sheets; a text file has one, with no name."""

    format: str
    sheets: Iterable[Sheet]
    size: int = 1  # sheets in the file, read or not


def filled(cells: Cells) -> np.ndarray:
    return pc.is_valid(cells).to_numpy(zero_copy_only=False)


def matches(cells: Cells, pattern: str) -> np.ndarray:
    return pc.fill_null(pc.match_substring_regex(cells, pattern), False).to_numpy(zero_copy_only=False)


def blanked(cells: Cells, rows: np.ndarray) -> Cells:
    """With these rows blank. Chunks that have none of them are not copied."""
    masks = np.split(rows, np.cumsum([len(chunk) for chunk in cells.chunks])[:-1]) if cells.chunks else []
    chunks = (
        pc.if_else(mask, None, chunk) if mask.any() else chunk for mask, chunk in zip(masks, cells.chunks, strict=True)
    )
    return pa.chunked_array(chunks, pa.string())


def distinct(cells: Cells) -> tuple[np.ndarray, pa.Array]:
    """Each cell's code, -1 for a blank, and the different texts: work on these is done once for each."""
    encoded = pc.dictionary_encode(cells).combine_chunks()
    return pc.fill_null(encoded.indices, -1).to_numpy(), encoded.dictionary


def check_size(rows: int, columns: int) -> None:
    for count, most, what in (
        (columns, MOST_COLUMNS, "columns"),
        (rows, MOST_ROWS, "rows"),
        (rows * columns, MOST_CELLS, "cells"),
    ):
        if count > most:
            raise SheetError(f"it has more than the limit of {most:,} {what}. Split it into several files.")


def _tidied(column: Cells) -> Cells:
    return pa.chunked_array(map(_trimmed, column.chunks), pa.string())


def _trimmed(cells: pa.StringArray) -> pa.StringArray:
    """Trimming copies the text, so a look at its bytes first saves time and memory."""
    content = np.frombuffer(cells.buffers()[2] or b"", np.uint8)
    lowest, highest = content.min(initial=255), content.max(initial=0)
    if lowest < ord(" ") or highest > 127:
        cells = pc.utf8_trim(cells, PADDING)
    elif lowest == ord(" "):
        cells = pc.ascii_trim_whitespace(cells)
    blank = pc.equal(pc.binary_length(cells), 0)
    return pc.if_else(blank, None, cells) if blank.true_count else cells
