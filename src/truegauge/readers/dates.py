"""Dates in any order of day, month and year. Nothing is guessed: a date that reads two ways stops the file."""

import re
from datetime import date
from functools import lru_cache

import numpy as np

from truegauge.readers.sheet import SheetError

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
ORDERS = ("dmy", "mdy", "ymd")
LAST_SHORT_YEAR = 50  # readings are not from the far future, so 65 is 1965
_WORD = re.compile(rf"\d+|{'|'.join(MONTHS)}")
Days = dict[int, date | None]  # by the place of the text that gives it


class DateOrderError(SheetError):
    """The dates could be read in more than one order."""


def read_dates(written: list[str], lines: np.ndarray, given: str | None) -> tuple[np.ndarray, str | None]:
    """Each text's day, and the order of those that do not show their own. The texts are in lower case."""
    days: Days = {}
    undecided: dict[int, tuple[str, ...]] = {}
    for at, text in enumerate(written):
        words = (text[:4], text[4:6], text[6:]) if text.isdigit() else tuple(_WORD.findall(text))
        if len(words[0]) == 4:
            days[at] = _day(words, "ymd")
        elif not (words[0] + words[1]).isdigit():
            days[at] = _day(words, "dmy" if words[0].isdigit() else "mdy")
        else:
            undecided[at] = words
    found = None
    if undecided:
        readings = {order: {at: _day(words, order) for at, words in undecided.items()} for order in ORDERS}
        if any("年" in text for text in written):
            found = "ymd"
        elif found := given:
            _refuse_contrary(readings, given, written, lines)
        else:
            if len({words[0] for words in undecided.values()}) > len({words[2] for words in undecided.values()}):
                del readings["ymd"]  # years change less often than days
            found = _shown_order(readings, written, lines)
        _refuse_half_converted(days, readings[found], written, lines)
        days |= readings[found]
    return np.array([days[at] for at in range(len(written))], "datetime64[D]").astype("datetime64[us]"), found


def first_of_month(text: str) -> np.datetime64:
    year, month = sorted(_WORD.findall(text), key=len, reverse=True)
    return np.datetime64(_day((year, month, "1"), "ymd"), "us")


@lru_cache(maxsize=2**12)
def _day(words: tuple[str, ...], order: str) -> date | None:
    if len(words) != 3:
        return None
    year, month, day = (words[order.index(part)] for part in "ymd")
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    try:
        century = 0 if len(year) == 4 else 2000 if int(year) <= LAST_SHORT_YEAR else 1900
        return date(century + int(year), MONTHS.index(month) + 1 if month in MONTHS else int(month), int(day))
    except ValueError:
        return None


def _refuse_contrary(readings: dict[str, Days], given: str, written: list[str], lines: np.ndarray) -> None:
    contrary = [at for at, day in readings[given].items() if not day and (readings["dmy"][at] or readings["mdy"][at])]
    if len(contrary) > max(1, 0.1 * len(readings[given])):
        at = contrary[0]
        raise SheetError(f"{written[at]!r} and more are not in the order {given}. Check --date-order.", lines[at])


def _shown_order(readings: dict[str, Days], written: list[str], lines: np.ndarray) -> str:
    readable = [at for at in readings["dmy"] if any(days[at] for days in readings.values())]
    fitting = [order for order, days in readings.items() if all(days[at] for at in readable)]
    if not fitting:
        one, other = (next(at for at in readable if not readings[order][at]) for order in ("dmy", "mdy"))
        problem = f"{written[one]!r} and {written[other]!r} (line {lines[other]}) order day and month differently"
        raise SheetError(f"{problem}. Mend the wrong one, or give --date-order dmy or mdy.", lines[one])
    for at in readable:
        if len({readings[order][at] for order in fitting}) > 1:
            ways = " or ".join(f"{readings[order][at]:%d %B %Y}".lstrip("0") for order in fitting)
            fix = f"Give --date-order {' or '.join(fitting)}"
            raise DateOrderError(f"{written[at]!r} could be {ways}. {fix}.", lines[at])
    return fitting[0]


def _refuse_half_converted(converted: Days, left: Days, written: list[str], lines: np.ndarray) -> None:
    """A spreadsheet set to the other order swaps day and month where it can, and leaves the rest as text."""
    early, late = ([day.day for day in days.values() if day] for days in (converted, left))
    if min(len(early), len(late)) >= 5 and max(early) <= 12 < min(late):
        at = next(iter(converted))
        problem = f"{written[at]!r} and the like seem to have day and month swapped, as only days past 12 are text"
        raise SheetError(f"{problem}. Import the dates into the spreadsheet again, as text.", lines[at])
