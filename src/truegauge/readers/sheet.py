"""A table of text cells, which every format becomes, and the limits on its size."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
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
MOST_EMPTY_CELLS = 5_000_000  # of a worksheet, beyond ten for each that is filled
PREVIEW_BYTES = 2**21
PREVIEW_CELLS = 200_000

PADDING = " \t\r\n\0\x1a\xa0\u2007\u200b\u202f\u3000\ufeff"

UNSAVED = "#NOT-CALCULATED"  # stands in the cell of a formula that has no saved value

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
class Facts:
    """What a file says of itself, as opposed to its readings."""

    location: str = ""  # where its one instrument is
    serial: str = ""
    logger: str = ""  # tells the files of two loggers apart, where its headings name the points
    zone: str = ""  # as written
    date_format: str = ""
    unit: str = ""  # of all its readings
    channel_units: Mapping[str, str] = field(default_factory=dict)  # by heading
    channels: bool = False  # each column of numbers is a channel, whatever its heading
    numbered: bool = False  # the columns have no headings, only places
    days_from_1904: bool = False  # how a workbook counts its dates
    # Where the format itself settles the headings, the sheet holds only the rows under them.
    headings: tuple[str, ...] = ()
    units: tuple[str, ...] = ()
    heading_line: int = 0

    @property
    def name(self) -> str:
        """Loggers are moved, and two may be given one location, so only both together tell an instrument."""
        if self.location and self.serial and self.serial not in re.split(r"[\W_]+", self.location):
            return f"{self.location} ({self.serial})"
        return self.location or self.serial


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
    facts: Facts = Facts()
    aside: tuple[tuple[int, str, str], ...] = ()  # the line, reason and text of what the format left out

    @classmethod
    def of(cls, name: str, columns: Iterable[Cells], lines: np.ndarray, **known: Any) -> "Sheet":
        sheet = cls(name, [_tidied(column) for column in columns], lines, **known)
        if any(column.null_count == 0 for column in sheet.columns):
            return sheet
        return sheet.where(reduce(np.logical_or, map(filled, sheet.columns), np.zeros(len(lines), bool)))

    def __len__(self) -> int:
        return len(self.lines)

    def headed(self, headings: Sequence[str], units: Sequence[str] = (), line: int = 0, **facts: Any) -> "Sheet":
        """Under these headings, which stand on `line`."""
        blank = pa.chunked_array([pa.nulls(len(self), pa.string())])
        columns = self.columns + [blank] * (len(headings) - len(self.columns))
        known = replace(self.facts, headings=tuple(headings), units=tuple(units), heading_line=int(line), **facts)
        return replace(self, columns=columns, facts=known)

    def labels(self, column: int) -> Cells:
        """The cells of a column of names or dates, where a merged cell holds for each row that it spans."""
        merges = [merge for merge in self.merges if merge.columns.start == column and len(merge.lines) > 1]
        if not merges:
            return self.columns[column]
        rows = np.arange(len(self))
        for merge in merges:
            first, last = np.searchsorted(self.lines, [merge.lines.start, merge.lines.stop])
            rows[first:last] = first
        return self.columns[column].take(rows)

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
    guessed: str = ""  # the encoding, where it was a guess


def chosen_sheets(names: list[str], wanted: Sequence[str]) -> list[str]:
    by_spelling = {name.strip().casefold(): name for name in names} | {name: name for name in names}
    chosen = [by_spelling.get(name) or by_spelling.get(name.strip().casefold(), "") for name in wanted]
    if "" in chosen:
        raise SheetError(f"it has no sheet {wanted[chosen.index('')]!r}. Give --sheet one of: {', '.join(names)}.")
    return list(dict.fromkeys(chosen or names))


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


def is_nearly_empty(rows: int, columns: int, cells: int) -> bool:
    """Calamine sets 32 bytes aside for each cell of the rectangle around a worksheet's content, empty or not."""
    return rows * columns > MOST_EMPTY_CELLS + 10 * cells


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
