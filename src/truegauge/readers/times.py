"""Text cells to times, as they are written."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from truegauge.readers.dates import first_of_month, read_dates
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


@dataclass(frozen=True)
class Stamps:
    """Times as written."""

    times: np.ndarray  # NaT where the cell is none
    absolute: np.ndarray  # true where the cell gave an offset or an epoch, so that the time is UTC already
    date_order: str | None = None  # where the dates showed it


@lru_cache(maxsize=2**12)
def looks_like_date(text: str) -> bool:
    return len(text) > 5 and _LOOKS_LIKE_DATE.match(text) is not None


@lru_cache(maxsize=2**12)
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
    numeric = pc.find_substring(cells, ":").to_numpy() < 0  # far quicker than the pattern
    numeric[numeric] = matches(cells.filter(numeric), r"^(\d{1,7}|\d{9,})([.,]\d*)?$")
    if not numeric.any():
        varied = pc.count_distinct(cells[: 2 * MANY_TIMES]).as_py() > MANY_TIMES
        return _read_apart(cells, lines, options) if varied else _read_distinct(cells, lines, options)
    times, absolute, found = np.full(len(cells), NOT_A_TIME), np.zeros(len(cells), bool), None
    numbers = pc.replace_substring(cells.filter(numeric), ",", ".").cast(pa.float64()).to_numpy()
    times[numeric], absolute[numeric] = _read_counts(numbers)
    if not numeric.all():
        stamps = _read_others(cells.filter(~numeric), lines[~numeric], options)
        times[~numeric], absolute[~numeric], found = stamps.times, stamps.absolute, stamps.date_order
    return Stamps(times, absolute, found)


def _read_apart(cells: Cells, lines: np.ndarray, options: ReadOptions) -> Stamps:
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # Arrow works without the interpreter
        dates, clocks = map(pa.chunked_array, zip(*pool.map(_date_and_clock, cells.chunks), strict=True))
        reading = pool.submit(_read_distinct, clocks, lines, options, prefix="1970-01-01 ")
        days, hours = _read_distinct(dates, lines, options), reading.result()
    return Stamps(days.times + (hours.times - UNIX_EPOCH), days.absolute | hours.absolute, days.date_order)


def _date_and_clock(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """A cell that cannot be parted counts whole as the date."""
    spaces, colons = (pc.find_substring(cells, mark).to_numpy() for mark in " :")
    paired = (spaces > 0) & (colons > spaces + 1) & (colons <= spaces + 3)  # an hour follows the first space
    halves = pc.split_pattern(cells if paired.all() else pc.if_else(paired, cells, "_ 0:00"), " ", max_splits=1)
    dates = pc.list_element(halves, 0)
    return dates if paired.all() else pc.if_else(paired, dates, cells), pc.list_element(halves, 1)


def _read_distinct(cells: Cells, lines: np.ndarray, options: ReadOptions, prefix: str = "") -> Stamps:
    codes, texts = distinct(cells)
    stamps = _read_written(pc.binary_join_element_wise(prefix, texts, ""), _first_lines(codes, lines), options)
    return Stamps(stamps.times[codes], stamps.absolute[codes], stamps.date_order)


def _first_lines(codes: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """Codes are given out in the order in which the texts first appear."""
    highest = np.maximum.accumulate(codes)
    return lines[np.searchsorted(highest, np.arange(highest[-1] + 1, dtype=codes.dtype))]


def _read_written(written: pa.Array, lines: np.ndarray, options: ReadOptions) -> Stamps:
    texts = pc.utf8_lower(pc.utf8_normalize(written, "NFKC"))
    texts = pc.replace_substring_regex(pc.replace_substring(texts, "日", "日 "), r"\s+", " ")
    texts = pc.utf8_trim(pc.replace_substring_regex(texts, "[‐‑–−]", "-"), ' ",_-')
    parts = pc.extract_regex(texts, _STAMP)
    if parts.null_count == len(parts):
        return Stamps(_read_months(texts), np.zeros(len(texts), bool))
    codes, dates = distinct(pa.chunked_array([pc.struct_field(parts, "date")]))
    days, found = read_dates(dates.to_pylist(), _first_lines(codes, lines), options.date_order)
    days = np.append(days, NOT_A_TIME)[codes]
    offsets = _read_offsets(parts, lines, local=options.timezone != "UTC")
    return Stamps(days + _microseconds(_read_clocks(parts) - np.nan_to_num(offsets)), ~np.isnan(offsets), found)


def _read_months(texts: pa.Array) -> np.ndarray:
    """A month alone is a date only where no cell gives a day, since it may also head a summary."""
    whole = matches(texts, f"^({_WHOLE_MONTH})$")
    months = np.full(len(texts), NOT_A_TIME)
    months[whole] = [first_of_month(text) for text in texts.filter(whole).to_pylist()]
    return months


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
