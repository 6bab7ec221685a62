"""Checks of a reading's time, for dams and buoys alike. A reading with a doubtful time is no evidence for any other.

Within the detectors, a time is a whole number of microseconds since 1970.
"""

from collections.abc import Iterable

import numpy as np

from truegauge.detectors.flags import GROSS_ERROR, MISSING, REVIEW
from truegauge.detectors.verdicts import Verdict
from truegauge.detectors.wording import counted

SECOND = 1_000_000
HOUR = 3600 * SECOND
DAY = 24 * HOUR
YEAR = round(365.25 * DAY)
NO_TIME = np.iinfo(np.int64).min  # NaT

FIRST_YEAR, LAST_YEAR = 1905, 2199  # spreadsheets count from 1900 or 1904
# A time is `ahead` if it is this much later than the run that read it. A forgotten time zone explains less.
CLOCK_SLACK = 14 * HOUR
STRAY_GAP = YEAR
STRAY_SHARE, FEW_STRAYS = 0.05, 3
RECENT = 20  # intervals, which show how often something is being read now


def duration(length: float) -> str:
    """A length of time in words.

    >>> duration(3 * DAY), duration(HOUR)
    ('3 days', '1 hour')
    """
    units = ("year", YEAR, 3), ("day", DAY, 1), ("hour", HOUR, 1), ("minute", 60 * SECOND, 0)
    unit, size, _ = next(each for each in units if length >= each[1] * each[2])
    return counted(max(round(length / size), 1), unit)


def usual_interval(time: np.ndarray) -> float:
    """The upper quartile of the latest intervals between times in order; NaN if there are none."""
    gaps = np.diff(time[-RECENT - 1 :])
    gaps = np.sort(gaps[gaps > 0])
    return float(gaps[3 * len(gaps) // 4]) if len(gaps) else np.nan


def doubtful_times(time: np.ndarray, rows: np.ndarray, ahead: np.ndarray) -> tuple[list[Verdict], np.ndarray]:
    """Judge the times of one point or buoy, which are in order. Return the verdicts, and which times are usable."""
    first, stop = np.array([str(FIRST_YEAR), str(LAST_YEAR + 1)], "datetime64[us]").view(np.int64)
    missing = time == NO_TIME
    impossible = ~missing & ((time < first) | (time >= stop))
    early = ahead & ~missing & ~impossible
    usable = ~(missing | impossible | early)
    stray = np.zeros(len(time), bool)
    stray[usable] = _strays(time[usable])
    found = (
        (missing, MISSING, "no-time", "The reading has no time."),
        (impossible, GROSS_ERROR, "impossible-time", f"Its time lies outside the years {FIRST_YEAR} to {LAST_YEAR}."),
        (early, REVIEW, "future-time", "Its time had not yet come when it was read in, so the date or clock is wrong."),
        (stray, REVIEW, "stray-time", "Its time is over a year from the rest of the record, so it may be wrong."),
    )
    verdicts = [Verdict(rows[chosen], flag, reason, said) for chosen, flag, reason, said in found if chosen.any()]
    return verdicts, usable & ~stray


def settled_until(times: Iterable[np.ndarray]) -> int:
    """The latest time that a later reading of the same point or buoy has followed, among all of these records."""
    return max((int(time[at - 1]) for time in times if len(time) and (at := _last_round(time))), default=NO_TIME)


def far_ahead(time: np.ndarray, rows: np.ndarray, settled: int, intervals: float) -> tuple[list[Verdict], np.ndarray]:
    """Doubt a record's last time if it is `intervals` of its usual ones past `settled`. A second reading clears it."""
    usable = np.ones(len(time), bool)
    last = _last_round(time) if len(time) else 0
    if not last or not (lead := time[-1] - settled) > np.maximum(intervals * usual_interval(time[:last]), CLOCK_SLACK):
        return [], usable
    usable[last:] = False
    sentence = f"Its time is {duration(lead)} ahead of the readings before it, so the date or clock may be wrong."
    return [Verdict(rows[last:], REVIEW, "future-time", sentence)], usable


def _last_round(time: np.ndarray) -> int:
    return int(np.searchsorted(time, time[-1]))


def _strays(time: np.ndarray) -> np.ndarray:
    """A clock that rolls over or a mistyped year puts a few readings farther from the record than it is long."""
    stray, gaps = np.zeros(len(time), bool), np.diff(time)
    if not (long := gaps > STRAY_GAP).any():
        return stray
    cuts = np.r_[0, np.flatnonzero(long) + 1, len(time)]
    body = np.diff(cuts).argmax()
    start, stop = cuts[body], cuts[body + 1]
    few = min(max(FEW_STRAYS, STRAY_SHARE * len(time)), (stop - start) / 2)
    for side, gap in ((stray[:start], start - 1), (stray[stop:], stop - 1)):
        side[:] = 0 < len(side) <= few and gaps[gap] > time[stop - 1] - time[start]
    return stray
