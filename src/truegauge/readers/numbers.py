"""Text cells to numbers, whichever decimal mark they use."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from truegauge.readers.headings import UNITS, squeezed
from truegauge.readers.sheet import Cells, Sheet, SheetError, blanked, distinct, filled, matches

PLAIN = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
FIGURES = r"^[+-]?[\d.,]*\d[.,]?([eE][+-]?\d+)?$"
MARKS = {"point": ".", "comma": ","}
# Text that stands for a reading that was not or could not be taken, as opposed to a note.
PLACEHOLDER = (
    r"(?i)^([<>≤≥＜＞].*\d.*|[-/\\—–_.*?]+|[+-]?(nan|inf|infinity)|n/?a|n\.a\.|null|none|mm|#[a-z].*|#{3,}|缺测|无)$"
)
_LOOKS_LIKE_NUMBER = re.compile(FIGURES)
_DECORATED = re.compile(r"(?P<sign>[-+(]?) ?(?P<figures>[\d.,]*\d(?:[eE][+-]?\d+)?)(?P<end>[-)]?) ?(?P<unit>\D.*)?")


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray  # NaN for a blank or for text
    unusual: np.ndarray  # true where the cell held something other than a plain number


def looks_like_number(text: str) -> bool:
    return _LOOKS_LIKE_NUMBER.match(text) is not None


def shown_mark(sheet: Sheet) -> str | None:
    """The decimal mark of the sheet's first rows, if they show one and not the other."""
    if not sheet.delimiter:
        return None
    start = pa.chunked_array([chunk for cells in sheet.columns for chunk in cells[:1000].chunks], pa.string())
    shown = [name for name, mark in MARKS.items() if matches(start, _surely_decimal(mark)).any()]
    return shown[0] if len(shown) == 1 else None


def read_numbers(cells: Cells, sheet: Sheet, *, given: str | None, shown: str | None) -> Numbers:
    """`given` is the user's decimal mark, and `shown` the one that the rest of the sheet uses."""
    mark = given or shown or ("" if sheet.delimiter == ";" else "point")
    with suppress(pa.ArrowInvalid):
        if mark == "point" or not sheet.delimiter:
            return _numbers(_cast(cells), cells)
        if mark == "comma" and not pc.any(pc.match_substring(cells, ".")).as_py():
            return _numbers(_cast(pc.replace_substring(cells, ",", ".")), cells)
    decorated = filled(cells) & ~matches(cells, FIGURES)
    figures = _undecorated(cells, decorated) if decorated.any() else cells
    figures = _with_points(figures, sheet, given, shown)
    numbers = _numbers(blanked(figures, ~matches(figures, PLAIN)).cast(pa.float64()), cells)
    return Numbers(numbers.values, numbers.unusual | decorated)


def _cast(figures: Cells) -> pa.ChunkedArray:
    figures[:1000].cast(pa.float64())  # a cast that fails is slow, so fail on a few
    return figures.cast(pa.float64())


def _numbers(parsed: pa.ChunkedArray, cells: Cells) -> Numbers:
    values = parsed.to_numpy(zero_copy_only=False)
    finite = np.isfinite(values)
    return Numbers(values if finite.all() else np.where(finite, values, np.nan), ~finite & filled(cells))


def _undecorated(cells: Cells, decorated: np.ndarray) -> Cells:
    """Bare figures for `1 234,5`, `−3`, `(3)`, `3-` and `3 mm`. A cell in another unit than the rest is no number."""
    codes, texts = distinct(cells.filter(decorated))
    with_digits = np.flatnonzero(matches(texts, r"\p{Nd}"))
    parts = dict(zip(with_digits, map(_figures_and_unit, texts.take(with_digits).to_pylist()), strict=True))
    counts = np.bincount(codes)
    units: Counter[str] = Counter()
    for code, (figures, unit) in parts.items():
        units[unit] += counts[code] if figures and unit else 0
    usual = max(units, key=units.__getitem__, default="")
    bare = np.full(len(texts), None)
    for code, (figures, unit) in parts.items():
        if not unit or (unit == usual and units[usual] > np.count_nonzero(filled(cells)) / 2):
            bare[code] = figures
    replacements = pa.array(bare, pa.string()).take(codes)
    return pa.chunked_array([pc.replace_with_mask(cells.combine_chunks(), pa.array(decorated), replacements)])


def _figures_and_unit(text: str) -> tuple[str | None, str]:
    text = re.sub("[−–‐‑]", "-", unicodedata.normalize("NFKC", text)).strip("'\"=")
    found = _DECORATED.fullmatch(re.sub(r"(?<=\d)[ '’](?=\d{3}(?!\d))", "", text))
    if not found or found["sign"] + found["end"] not in ("", "+", "-", "()"):
        return None, ""
    unit = found["unit"] or ""
    if unit and unit not in ("%", "°") and squeezed(unit) not in UNITS:
        return None, ""
    return "-" * (found["sign"] + found["end"] in ("-", "()")) + found["figures"], unit


def _other(mark: str) -> str:
    return "," if mark == "." else "."


def _grouped(mark: str) -> str:
    """Thousands set apart by this mark."""
    return rf"^[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{_other(mark)}\d*)?$"


def _either_way(mark: str) -> str:
    return rf"^[+-]?[1-9]\d{{0,2}}\{mark}\d{{3}}$"


def _surely_decimal(mark: str) -> str:
    return rf"^[+-]?([\d{_other(mark)}]*\{mark}(\d\d?|\d{{4,}})|(0?|[\d{_other(mark)}]{{4,}})\{mark}\d+)([eE].*)?$"


def _with_points(figures: Cells, sheet: Sheet, given: str | None, shown: str | None) -> Cells:
    """Drop the marks between thousands, and make each decimal mark a point."""
    thousands = {}
    for name, mark in MARKS.items():
        if not pc.any(pc.match_substring(figures, mark)).as_py():
            continue
        grouped = matches(figures, _grouped(mark))
        doubtful = matches(figures, _either_way(mark)) if grouped.any() else grouped
        typed = mark == "." and not sheet.delimiter  # a workbook's number cells, whatever its text cells use
        if doubtful.any() and not typed:
            decimal = name == given if given else _is_decimal(name, figures, sheet, shown, (grouped & ~doubtful).any())
            if decimal is None:
                text = figures[row := int(doubtful.argmax())].as_py()
                ways = f"{text.replace(',', '.')} or {text.replace(mark, '')}"
                raise SheetError(f"{text!r} could be {ways}. Give --decimal comma or point.", sheet.lines[row])
            doubtful = doubtful & decimal
        thousands[mark] = grouped & ~doubtful
    for mark, grouped in thousands.items():
        if grouped.any():
            figures = pc.if_else(grouped, pc.replace_substring(figures, mark, ""), figures)
    return pc.replace_substring(figures, ",", ".") if "," in thousands else figures


def _is_decimal(name: str, figures: Cells, sheet: Sheet, shown: str | None, groups_elsewhere: bool) -> bool | None:
    """Whether the mark in cells like `1,234` is a decimal one, going by the other cells. None if they do not tell."""
    mark = MARKS[name]
    if matches(figures, _surely_decimal(mark)).any():
        return None if groups_elsewhere else True
    if groups_elsewhere:
        return False
    if pc.any(pc.match_substring(figures, _other(mark))).as_py() or shown:
        return True if shown == name else None
    if sheet.delimiter == ";":  # among whole numbers such as 987, it may be one too
        return None if matches(figures, r"^[+-]?[1-9]\d\d$").any() else True
    return True if mark == "." else None
