"""The screen: blanks, no-data codes, ranges, conflicts and false zeros, from one point's readings.

These are the only rules that look at what a value is, and not only at how it changes.
"""

import numpy as np

from truegauge.detectors.dam.robust import quantile, usual_step
from truegauge.detectors.dam.series import Series
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.flags import GROSS_ERROR, MISSING, NO_DATA_CODES, NOT_EVALUATED, PASSED, REVIEW
from truegauge.detectors.runs import runs_of
from truegauge.detectors.times import DAY
from truegauge.detectors.verdicts import Outcome, Verdict

OVERFLOW = 1e30  # loggers write the largest number they can hold, such as 3.4e38
CODES = np.array(NO_DATA_CODES)


class Sieve:
    """A point's readings that are still in play, and the verdicts on those taken out."""

    def __init__(self, series: Series, settings: DamSettings) -> None:
        self.series = series
        self.point = series.point
        self.settings = settings
        self.outcome = Outcome()
        self._out: list[np.ndarray] = []

    def take(self, chosen: np.ndarray, flag: int, reason: str, explanation: str) -> None:
        """Give a verdict on some readings, by mask or by position. They leave at the next `sift`."""
        if len(rows := self.series.rows[chosen]):
            self.outcome.verdicts.append(Verdict(rows, flag, reason, explanation))
            self._out.append(chosen)

    def let_pass(self, chosen: np.ndarray) -> None:
        """These readings need no more judging."""
        self._out.append(chosen)

    def sift(self) -> None:
        if self._out:
            left = np.ones(len(self.series), bool)
            for chosen in self._out:
                left[chosen] = False
            self.series, self._out = self.series.only(left), []


def screen(series: Series, settings: DamSettings) -> Sieve:
    """Apply each rule to what the rules before it have left."""
    sieve = Sieve(series, settings)
    for rule in (_blanks, _codes, _range, _conflicts, _zeros):
        if len(sieve.series):
            rule(sieve)
            sieve.sift()
    return sieve


def set_aside_if_short(sieve: Sieve) -> None:
    count, needed = len(sieve.series), sieve.settings.screen.least_readings
    if count < needed:
        sentence = f"The point has only {count} of the {needed} usable readings that it takes to judge one."
        sieve.take(np.arange(count), NOT_EVALUATED, "too-few-readings", sentence)
        sieve.sift()


def _blanks(sieve: Sieve) -> None:
    time, value, dry = sieve.series.time, sieve.series.value, sieve.series.dry
    sieve.take(np.isnan(value) & ~dry, MISSING, "blank", "No value was recorded.")
    sieve.take((np.abs(value) >= OVERFLOW) & ~dry, MISSING, "overflow", "The value is a logger's overflow, no reading.")
    if dry.any():
        disputed = np.isin(time, time[~dry & np.isfinite(value)])
        sieve.take(dry & ~disputed, PASSED, "dry", "The piezometer was read and was dry.")
        sieve.take(dry & disputed, REVIEW, "conflict", "The piezometer is given as dry, and has a value at that time.")


def _codes(sieve: Sieve) -> None:
    """A code is a reading where the point's other readings come near it."""
    time, value = sieve.series.time, sieve.series.value
    if np.abs(value).max() < np.abs(CODES).min():
        return
    coded = np.isin(value.astype(np.float32), CODES.astype(np.float32))  # some loggers keep single precision
    others = np.flatnonzero(~coded)
    if not coded.any():
        return
    if len(others):
        place = np.searchsorted(time[others], time[coded])[:, None] + np.arange(-2, 2)
        around = value[others[place.clip(0, len(others) - 1)]]
        reach = sieve.settings.screen.jump_steps * usual_step(value[others])[0]
        reach = reach or 1e-3 * abs(value[others[0]])  # the others never change
        coded[coded] = (value[coded] < around.min(axis=1) - reach) | (value[coded] > around.max(axis=1) + reach)
    for code in np.unique(value[coded]):
        sentence = f"{code:g} is a logger's code for no data, and no reading of the point comes near it."
        sieve.take(coded & (value == code), MISSING, "no-data-code", sentence)


def _range(sieve: Sieve) -> None:
    point, value = sieve.point, sieve.series.value
    for outside, side, end in (
        (value < point.range_min, "below", point.range_min),
        (value > point.range_max, "above", point.range_max),
    ):
        if outside.any():
            sentence = f"The value is {side} the instrument's range, which ends at {point.reading(end)}"
            lasting = np.logical_and.accumulate(outside[::-1])[::-1]
            sieve.take(outside & ~lasting, GROSS_ERROR, "out-of-range", f"{sentence}.")
            sieve.take(lasting, REVIEW, "out-of-range", f"{sentence}, and no later reading is back within it.")


def _conflicts(sieve: Sieve) -> None:
    """Of several values at one time, the one nearest to the readings around goes on to be judged."""
    time, value, point = sieve.series.time, sieve.series.value, sieve.point
    same = time[1:] == time[:-1]
    if not same.any():
        return
    starts = np.flatnonzero(np.r_[True, ~same])
    counts = np.diff(starts, append=len(time))
    middles = (value[starts + (counts - 1) // 2] + value[starts + counts // 2]) / 2
    guide = counts == 1 if (counts == 1).sum() >= len(counts) / 2 else counts > 0
    expected = np.interp(time - time[0], time[starts[guide]] - time[0], middles[guide])
    off = np.abs(value - expected)
    nearest = np.repeat(np.lexsort((off, time))[starts], counts)
    reach = max(sieve.settings.screen.jump_steps * usual_step(middles[guide])[0], point.least_error) or np.inf
    others = np.flatnonzero(nearest != np.arange(len(time)))
    for other in others:
        wrong = off[other] - off[nearest[other]] > reach and time[other] < time[-1]
        sentence = f"The point also reads {point.reading(value[nearest[other]])} at this time"
        sentence += ", which fits the readings around; this does not." if wrong else ", and only one can be right."
        sieve.take(np.array([other]), GROSS_ERROR if wrong else REVIEW, "conflict", sentence)
    sieve.outcome.evidence.append(("expected", sieve.series.rows[others], expected[others]))


def _zeros(sieve: Sieve) -> None:
    """A zero that jumps away from both sides was never read. A first round or a re-zeroing is rightly zero."""
    time, value, settings = sieve.series.time, sieve.series.value, sieve.settings
    if value.all() or (value == 0).mean() > 0.5:
        return
    step = usual_step(value[value != 0])[0]
    for start, stop in runs_of(value == 0).tolist():
        if start == 0 or stop == len(value) or time[stop - 1] - time[start] > settings.movement.burst_days * DAY:
            continue
        before, after = value[start - 1], value[stop]
        around = value[max(0, start - 6) : stop + 6]
        local = quantile(np.abs(np.diff(around[around != 0])), 0.75)
        jump = min(abs(before), abs(after))
        if jump > max(settings.screen.jump_steps * max(step, local), 2 * abs(after - before)) and step:
            sides = f"{sieve.point.reading(before)} and {sieve.point.reading(after)}"
            sieve.take(np.arange(start, stop), GROSS_ERROR, "false-zero", f"Exactly zero, between readings of {sides}.")
            sieve.outcome.evidence.append(
                ("expected", sieve.series.rows[start:stop], np.full(stop - start, (before + after) / 2))
            )
