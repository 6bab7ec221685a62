"""Rows of a text file that cannot be trusted, because they have a cell too many or were cut short."""

import re
from collections.abc import Iterator

import numpy as np

from truegauge.readers.sheet import Sheet, SheetError, filled, matches
from truegauge.readers.times import looks_like_date

NUMBER = re.compile(r"([+-]?\d*)(?:[.,](\d*))?")
# A program that drops zeros at the end writes one number in ten with a figure less.
SHORT_BY_CHANCE = 0.1
UNLIKELY = 0.008


def ragged_rows(body: Sheet, widths: np.ndarray, width: int, *, series: bool) -> Iterator[tuple[np.ndarray, str]]:
    """A cell too many shifts the others, as an unquoted decimal comma does."""
    long = np.logical_or.reduce([np.zeros(len(body), bool), *map(filled, body.columns[width:])])
    if body.delimiter == "," and 0 < (longer := widths > width).mean() < 0.5:  # even if the last cell is blank
        long[longer] |= matches(body.where(longer).row_texts(), r"(^|,)-?\d+,\d+(,|$)")
    if long.mean() > 0.5:
        problem = "most rows have more cells than there are headings"
        fix = "Head every column, quote numbers with decimal commas, or give --header-row or --delimiter"
        raise SheetError(f"{problem}. {fix}.", body.lines[long.argmax()])
    yield long, "more cells than headings"
    short = widths < width
    if body.unfinished and len(body) > 1:
        last = [cell or "" for cell in body.columns[widths[-1] - 1][-201:].to_pylist()]
        if (short[-1] and short.sum() == 1) or (series and _is_cut(last[-1], list(filter(None, last[:-1])))):
            yield np.arange(len(body)) == len(body) - 1, "the file ends in the middle of this row"
    if body.delimiter == " ":  # nothing shows which cell is missing
        yield short, "fewer cells than headings"


def _is_cut(cell: str, above: list[str]) -> bool:
    """Whether the file's last cell has lost figures, going by those above it."""
    if len(above) < 3 or not cell:
        return False
    if looks_like_date(above[-1]):
        return len({*map(len, above)}) == 1 and len(cell) < len(above[-1])
    number, numbers = NUMBER.fullmatch(cell), list(filter(None, map(NUMBER.fullmatch, above)))
    if not number or not numbers:
        return False
    if not cell[-1].isdigit():
        return cell != "-" and above[-1][-1].isdigit()
    wholes = [other[1] for other in numbers]
    # A 0 is as likely a logger's failure, which the checks should see.
    if number[2] is None and float(cell) and any(len(whole) > len(cell) and whole.startswith(cell) for whole in wholes):
        return all(len(whole) != len(cell) for whole in wholes) or _lacks_decimals(number, numbers)
    return _lacks_decimals(number, numbers)


def _lacks_decimals(number: re.Match[str], numbers: list[re.Match[str]]) -> bool:
    """Only where those above show that zeros at the end are written out, or make it very unlikely that they are not."""
    decimals = [other[2] or "" for other in numbers]
    lacking = min(map(len, decimals)) - len(number[2] or "")
    if lacking <= 0 or len({*map(len, decimals)}) > 1 or number[1] not in {other[1] for other in numbers}:
        return False
    chance = (1 - SHORT_BY_CHANCE) ** len(numbers) * SHORT_BY_CHANCE**lacking
    return any(figures.endswith("0") for figures in decimals) or chance < UNLIKELY
