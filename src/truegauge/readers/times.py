"""Text cells to UTC instants. Nothing is guessed: a date that reads two ways stops the file."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from truegauge.readers.options import ReadOptions
from truegauge.readers.sheet import Cells, SheetError, distinct, filled, matches
from truegauge.readers.zones import LOCAL, unsettled, zone_named

NOT_A_TIME = np.datetime64("NaT", "us")
EARLIEST, LATEST = np.datetime64("1800", "us"), np.datetime64("2200", "us")  # beyond these, a date is a placeholder
EXCEL_EPOCH = np.datetime64("1899-12-30", "us")
UNIX_EPOCH = np.datetime64(0, "us")
MANY_TIMES = 30_000
EXCEL_DAYS = (10_000, 80_000)  # 1927 to 2119
EPOCH_SECONDS = (1e8, 5e9)  # 1973 to 2128

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    rf"\d{{1,4}} ?[-/.年] ?\d\d? ?[-/.月] ?\d{{1,4}} ?[日号.]?|{_DAY}[-/. ]*{_MONTH}[-/, ]*\d\d(?:\d\d)?"
    rf"|{_MONTH}[-/ ]*{_DAY}[-/, ]+\d\d(?:\d\d)?|\d{{4}}[-/. ]{_MONTH}[-/ ]\d\d?|(?:19|20)\d\d[01]\d[0-3]\d"
)
_WHOLE_MONTH = rf"\d{{4}}[-/年]\d\d?月?|\d\d?[-/]\d{{4}}|{_MONTH}[-/ ]\d{{4}}"
_HALF = r"[ap]\.? ?m\.?|上午|下午"
_CLOCK = (
    rf"(?P<before>上午|下午)? ?(?P<hour>\d\d?)(?:[:h时点.]?(?P<minute>\d\d)(?:[:分.]?(?P<second>\d\d(?:[.,]\d+)?))?)?"
    rf"[时点分秒h]? ?(?P<after>{_HALF})?"
)
_STAMP = (
    rf"^'?(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[,. ]+)?(?P<date>{_DATE})"
    rf"(?:(?:[ ,t_]+|[-:日]| at ){_CLOCK} ?(?P<zone>[a-z]{{1,4}})? ?(?P<offset>[+-]\d\d?(?::?\d\d)?)?)?$"
)
_LOOKS_LIKE_DATE = re.compile(rf"{_STAMP}|^(?:{_WHOLE_MONTH})$", re.IGNORECASE)
_FORMATS = {"dmy": "%d %m %Y", "mdy": "%m %d %Y", "ymd": "%Y %m %d"}


class DateOrderError(SheetError):
    """The dates could be read in more than one order."""


@dataclass(frozen=True)
class Stamps:
    """Times as written."""

    times: np.ndarray  # NaT where the cell is none
    absolute: np.ndarray  # true where the cell gave an offset or an epoch, so that the time is UTC already
    date_order: str | None = None  # where the dates showed it


def looks_like_date(text: str) -> bool:
    return len(text) > 5 and _LOOKS_LIKE_DATE.match(text) is not None


def looks_like_clock(text: str) -> bool:
    return re.match(r"(1899-12-3\d |1900-01-0[01] |[上下]午 ?)?\d\d?[:h时点](\d|$)", text) is not None


def clock_text(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def read_stamps(cells: Cells, lines: np.ndarray, options: ReadOptions) -> Stamps:
    times, absolute = np.full(len(cells), NOT_A_TIME), np.zeros(len(cells), bool)
    start = 0
    for chunk in cells.chunks:  # ISO 8601 needs no more than a cast
        rows = slice(start, start := start + len(chunk))
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                chunk[:10].cast(pa.timestamp("us", zone))  # a cast that fails is slow, so fail on a few
                times[rows] = chunk.cast(pa.timestamp("us", zone)).to_numpy(zero_copy_only=False)
                absolute[rows] = zone is not None
                break
    others = np.isnat(times) & filled(cells)
    found = None
    if others.any():
        parsed = _read_others(cells if others.all() else cells.filter(others), lines[others], options)
        times[others], absolute[others], found = parsed.times, parsed.absolute, parsed.date_order
    times[(times < EARLIEST) | (times > LATEST)] = NOT_A_TIME
    return Stamps(times, absolute, found)


def _read_others(cells: Cells, lines: np.ndarray, options: ReadOptions) -> Stamps:
    """Numbers, then text. Millions of different times share few dates and clock times, so those are read apart."""
    colons = pc.find_substring(cells, ":").to_numpy()
    numeric = colons < 0  # far quicker than the pattern
    numeric[numeric] = matches(cells.filter(numeric), r"^(\d{1,7}|\d{9,})([.,]\d*)?$")
    if not numeric.any():
        varied = pc.count_distinct(cells[: 2 * MANY_TIMES]).as_py() > MANY_TIMES
        return _read_apart(cells, colons, lines, options) if varied else _read_distinct(cells, lines, options)
    times, absolute, found = np.full(len(cells), NOT_A_TIME), np.zeros(len(cells), bool), None
    numbers = pc.replace_substring(cells.filter(numeric), ",", ".").cast(pa.float64()).to_numpy()
    times[numeric], absolute[numeric] = _read_counts(numbers)
    if not numeric.all():
        stamps = _read_others(cells.filter(~numeric), lines[~numeric], options)
        times[~numeric], absolute[~numeric], found = stamps.times, stamps.absolute, stamps.date_order
    return Stamps(times, absolute, found)


def _read_apart(cells: Cells, colons: np.ndarray, lines: np.ndarray, options: ReadOptions) -> Stamps:
    spaces = pc.find_substring(cells, " ").to_numpy()
    paired = (spaces > 0) & (colons > spaces + 1) & (colons <= spaces + 3)  # an hour follows the first space
    halves = pc.split_pattern(cells if paired.all() else pc.if_else(paired, cells, "_ 0:00"), " ", max_splits=1)
    dates = pc.list_element(halves, 0)
    days = _read_distinct(dates if paired.all() else pc.if_else(paired, dates, cells), lines, options)
    clocks = _read_distinct(pc.list_element(halves, 1), lines, options, prefix="1970-01-01 ")
    return Stamps(days.times + (clocks.times - UNIX_EPOCH), days.absolute | clocks.absolute, days.date_order)


def _read_distinct(cells: Cells, lines: np.ndarray, options: ReadOptions, prefix: str = "") -> Stamps:
    codes, texts = distinct(cells)
    # Codes are given out in the order in which the texts first appear.
    first_lines = lines[np.searchsorted(np.maximum.accumulate(codes), np.arange(len(texts), dtype=codes.dtype))]
    stamps = _read_written(pc.binary_join_element_wise(prefix, texts, ""), first_lines, options)
    return Stamps(stamps.times[codes], stamps.absolute[codes], stamps.date_order)


def _read_written(written: pa.Array, lines: np.ndarray, options: ReadOptions) -> Stamps:
    texts = pc.utf8_lower(pc.utf8_normalize(written, "NFKC"))
    texts = pc.replace_substring_regex(pc.replace_substring(texts, "日", "日 "), r"\s+", " ")
    texts = pc.utf8_trim(pc.replace_substring_regex(texts, "[‐‑–−]", "-"), ' ",_-')
    parts = pc.extract_regex(texts, _STAMP)
    if parts.null_count == len(parts):
        return Stamps(_read_months(texts), np.zeros(len(texts), bool))
    days, found = _read_dates(pc.struct_field(parts, "date"), lines, options.date_order)
    offsets = _read_offsets(parts, lines, local=options.timezone != "UTC")
    return Stamps(days + _microseconds(_read_clocks(parts) - np.nan_to_num(offsets)), ~np.isnan(offsets), found)


def _read_months(texts: pa.Array) -> np.ndarray:
    """A month alone is a date only where no cell gives a day, since it may also head a summary."""
    months = pd.Series(texts.to_pandas(), dtype="str").where(matches(texts, f"^({_WHOLE_MONTH})$"))
    first, *others = (_parse(_words(months), form) for form in ("%Y %m", "%m %Y", "%b %Y"))
    return reduce(pd.Series.fillna, others, first).to_numpy()


def _read_counts(numbers: np.ndarray) -> tuple[np.ndarray, bool]:
    """Times written as one number, and whether they are UTC.

    Nearly all must be of one kind, or they are something else, such as seconds elapsed.
    """
    enough = max(0.8 * np.count_nonzero(numbers), 1)
    for digits, form in ((14, "%Y%m%d%H%M%S"), (12, "%Y%m%d%H%M"), (10, "%Y%m%d%H")):
        fits = (numbers >= 1.9 * 10 ** (digits - 1)) & (numbers < 2.1 * 10 ** (digits - 1))
        if fits.sum() >= enough:
            texts = pa.array(np.where(fits, numbers, 0).astype(np.int64)).cast(pa.string()).to_pandas()
            times = pd.to_datetime(texts, format=form, errors="coerce").to_numpy("datetime64[us]")
            if np.count_nonzero(~np.isnat(times)) >= enough:
                return times, False
    for per_second in (1, 1e3, 1e6, 1e9):
        fits = (numbers >= EPOCH_SECONDS[0] * per_second) & (numbers < EPOCH_SECONDS[1] * per_second)
        if fits.sum() >= enough:
            return UNIX_EPOCH + _microseconds(np.where(fits, numbers / per_second, np.nan)), True
    fits = (numbers >= EXCEL_DAYS[0]) & (numbers < EXCEL_DAYS[1])
    seconds = np.round(np.where(fits & (fits.sum() >= enough), numbers, np.nan) * 86_400)
    return EXCEL_EPOCH + _microseconds(seconds), False


def _microseconds(seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds * 1e6).astype("timedelta64[us]")


def _read_clocks(parts: pa.StructArray) -> np.ndarray:
    """Seconds since midnight; NaN for 25:61."""

    def number(name: str) -> np.ndarray:
        text = pc.replace_substring(pc.fill_null(pc.struct_field(parts, name), ""), ",", ".")
        return pc.utf8_lpad(text, 1, "0").cast(pa.float64()).to_numpy()

    hour, minute, second = number("hour"), number("minute"), number("second")
    half = pc.binary_join_element_wise(pc.struct_field(parts, "before"), pc.struct_field(parts, "after"), "")
    codes, halves = distinct(pa.chunked_array([pc.fill_null(half, "")]))
    start = np.array([{"a": 0, "上": 0, "p": 12, "下": 12}.get(text[:1], -1) for text in halves.to_pylist()])[codes]
    hour = np.where((start >= 0) & (hour <= 12), hour % 12 + start, hour)
    seconds = 3600 * hour + 60 * minute + second
    return np.where((minute < 60) & (second < 61) & (seconds <= 86_400), seconds, np.nan)


def _read_offsets(parts: pa.StructArray, lines: np.ndarray, *, local: bool) -> np.ndarray:
    """Seconds ahead of UTC; NaN where no zone is given. With `local`, an unknown one is the user's."""
    zones = pc.binary_join_element_wise(pc.struct_field(parts, "zone"), pc.struct_field(parts, "offset"), " ")
    codes, names = distinct(pa.chunked_array([pc.fill_null(zones, " ")]))
    seconds = np.full(len(names), np.nan)
    for code, text in enumerate(names.to_pylist()):
        name, offset = text.split(" ")
        zone = zone_named(offset or name) if offset or name else None
        if zone:
            seconds[code] = (zone.utcoffset(None) or pd.Timedelta(0)).total_seconds()
        elif offset or not (local or LOCAL.fullmatch(name)):
            raise SheetError(unsettled(offset or name.upper()), lines[int(np.argmax(codes == code))])
    return seconds[codes]


def _read_dates(dates: pa.Array, lines: np.ndarray, date_order: str | None) -> tuple[np.ndarray, str | None]:
    codes, texts = distinct(pa.chunked_array([dates]))
    written = pd.Series(texts.to_pandas(), dtype="str")
    words = _words(written)
    days = pd.Series(np.full(len(words), NOT_A_TIME))
    for chosen, forms in (
        (words.str.fullmatch(r"\d{8}"), ("%Y%m%d",)),
        (words.str.match(r"\d{4} "), ("%Y %m %d", "%Y %b %d")),
        (words.str.contains("[a-z]"), ("%d %b %Y", "%b %d %Y")),
    ):
        for form in forms:
            if (unread := chosen & days.isna()).any():
                days = days.fillna(_parse(words[unread], form))
    undecided = words[words.str.fullmatch(r"\d\d? \d\d? \d\d(\d\d)?|\d\d \d\d? \d")]
    found = None
    if len(undecided):
        first_lines = pd.Series(lines).groupby(codes).min()
        year_first = written.str.contains("年").any()
        readings = {order: _parse(undecided, form) for order, form in _FORMATS.items()}
        found = "ymd" if year_first else _date_order(readings, written[undecided.index], first_lines, date_order)
        _refuse_half_converted(days.dropna(), readings[found].dropna(), written, first_lines)
        days = days.fillna(readings[found])
    return np.append(days.to_numpy("datetime64[us]"), NOT_A_TIME)[codes], found


def _words(dates: pd.Series) -> pd.Series:
    """`15-march-2020` and `15th mar, 2020` both become `15 mar 2020`."""
    words = dates.str.replace(r"([a-z]{3})[a-z]*|st|nd|rd|th", r" \1 ", regex=True)
    return words.str.replace("[^0-9a-z]+", " ", regex=True).str.strip()


def _refuse_half_converted(converted: pd.Series, left: pd.Series, written: pd.Series, lines: pd.Series) -> None:
    """A spreadsheet set to the other order swaps day and month where it can, and leaves the rest as text."""
    if min(len(converted), len(left)) >= 5 and converted.dt.day.max() <= 12 < left.dt.day.min():
        row = converted.index[0]
        problem = f"{written[row]!r} and the like seem to have day and month swapped, as only days past 12 are text"
        raise SheetError(f"{problem}. Import the dates into the spreadsheet again, as text.", lines[row])


def _parse(words: pd.Series, form: str) -> pd.Series:
    """With the year in four digits or two. Readings are not from the future, so 65 is 1965."""
    full = pd.to_datetime(words, format=form, errors="coerce").dt.as_unit("us")
    if form.count(" ") < 2 or full.notna().all():
        return full
    short = pd.to_datetime(words[full.isna()], format=form.replace("%Y", "%y"), errors="coerce").dt.as_unit("us")
    return full.fillna(short.where(short.dt.year <= 2050, short - pd.DateOffset(years=100)))


def _date_order(readings: dict[str, pd.Series], written: pd.Series, lines: pd.Series, given: str | None) -> str:
    if given:
        others = [days.notna() for order, days in readings.items() if order not in (given, "ymd")]
        contrary = readings[given].isna() & np.logical_or.reduce(others)
        if contrary.mean() > 0.1 and contrary.sum() > 1:
            row = contrary.idxmax()
            raise SheetError(f"{written[row]!r} and more are not in the order {given}. Check --date-order.", lines[row])
        return given
    fields = written.str.extract(r"(\d+)\D+\d+\D+(\d+)")
    if fields[0].nunique() > fields[1].nunique():  # years change less often than days
        readings = {order: days for order, days in readings.items() if order != "ymd"}
    readable = np.logical_or.reduce([days.notna() for days in readings.values()])
    fitting = [order for order, days in readings.items() if days[readable].notna().all()]
    if not fitting:
        rows = [(readings[order].isna() & readable).idxmax() for order in ("dmy", "mdy")]
        problem = (
            f"{written[rows[0]]!r} and {written[rows[1]]!r} (line {lines[rows[1]]}) order day and month differently"
        )
        raise SheetError(f"{problem}. Mend the wrong one, or give --date-order dmy or mdy.", lines[rows[0]])
    for other in fitting[1:]:
        if (differ := (readings[other] != readings[fitting[0]]) & readable).any():
            row = differ.idxmax()
            ways = " or ".join(f"{readings[order][row]:%d %B %Y}".lstrip("0") for order in fitting)
            fix = f"Give --date-order {' or '.join(fitting)}"
            raise DateOrderError(f"{written[row]!r} could be {ways}. {fix}.", lines[row])
    return fitting[0]
