"""The screen: blanks, no-data codes, ranges, conflicts and false zeros, from one point's readings.

These are the only rules that look at what a value is, and not only at how it changes. Codes, ranges and zeros are
what the instrument gave, so a correction does not hide them.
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


class Screen:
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


def screen_values(series: Series, settings: DamSettings) -> Screen:
    """Apply each rule to what the rules before it have left."""
    screen = Screen(series, settings)
    for rule in (_blanks, _codes, _range, _conflicts, _zeros):
        if len(screen.series):
            rule(screen)
            screen.sift()
    return screen


def set_aside_if_short(screen: Screen) -> None:
    count, needed = len(screen.series), screen.settings.screen.least_readings
    if count < needed:
        sentence = f"The point has only {count} of the {needed} usable readings that it takes to judge one."
        screen.take(np.arange(count), NOT_EVALUATED, "too-few-readings", sentence)
        screen.sift()


def _blanks(screen: Screen) -> None:
    time, value, dry = screen.series.time, screen.series.value, screen.series.dry
    screen.take(np.isnan(value) & ~dry, MISSING, "blank", "No value was recorded.")
    screen.take(
        (np.abs(value) >= OVERFLOW) & ~dry, MISSING, "overflow", "The value is a logger's overflow, no reading."
    )
    if dry.any():
        disputed = np.isin(time, time[~dry & np.isfinite(value)])
        screen.take(dry & ~disputed, PASSED, "dry", "The piezometer was read and was dry.")
        screen.take(dry & disputed, REVIEW, "conflict", "The piezometer is given as dry, and has a value at that time.")


def _codes(screen: Screen) -> None:
    """A code is a reading where the point's other readings come near it."""
    time, value = screen.series.time, screen.series.raw
    if np.abs(value).max() < np.abs(CODES).min():
        return
    coded = np.isin(value.astype(np.float32), CODES.astype(np.float32))  # some loggers keep single precision
    others = np.flatnonzero(~coded)
    if not coded.any():
        return
    if len(others):
        place = np.searchsorted(time[others], time[coded])[:, None] + np.arange(-2, 2)
        around = value[others[place.clip(0, len(others) - 1)]]
        reach = screen.settings.screen.jump_steps * usual_step(value[others])[0]
        reach = reach or 1e-3 * abs(value[others[0]])  # the others never change
        coded[coded] = (value[coded] < around.min(axis=1) - reach) | (value[coded] > around.max(axis=1) + reach)
    for code in np.unique(value[coded]):
        sentence = f"{code:g} is a logger's code for no data, and no reading of the point comes near it."
        screen.take(coded & (value == code), MISSING, "no-data-code", sentence)


def _range(screen: Screen) -> None:
    point, value = screen.point, screen.series.raw
    for outside, side, end in (
        (value < point.range_min, "below", point.range_min),
        (value > point.range_max, "above", point.range_max),
    ):
        if outside.any():
            sentence = f"The value is {side} the instrument's range, which ends at {point.reading(end)}"
            lasting = np.logical_and.accumulate(outside[::-1])[::-1]
            screen.take(outside & ~lasting, GROSS_ERROR, "out-of-range", f"{sentence}.")
            screen.take(lasting, REVIEW, "out-of-range", f"{sentence}, and no later reading is back within it.")


def _conflicts(screen: Screen) -> None:
    """Of several values at one time, the one nearest to the readings around goes on to be judged."""
    time, value, point = screen.series.time, screen.series.value, screen.point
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
    reach = max(screen.settings.screen.jump_steps * usual_step(middles[guide])[0], point.least_error) or np.inf
    others = np.flatnonzero(nearest != np.arange(len(time)))
    for other in others:
        wrong = off[other] - off[nearest[other]] > reach and time[other] < time[-1]
        sentence = f"The point also reads {point.reading(value[nearest[other]])} at this time"
        sentence += ", which fits the readings around; this does not." if wrong else ", and only one can be right."
        screen.take(np.array([other]), GROSS_ERROR if wrong else REVIEW, "conflict", sentence)
    screen.outcome.evidence.append(("expected", screen.series.rows[others], expected[others]))


def _zeros(screen: Screen) -> None:
    """A zero that jumps away from both sides was never read. A first round or a re-zeroing is rightly zero."""
    time, value, settings = screen.series.time, screen.series.raw, screen.settings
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
            sides = f"{screen.point.reading(before)} and {screen.point.reading(after)}"
            screen.take(
                np.arange(start, stop), GROSS_ERROR, "false-zero", f"Exactly zero, between readings of {sides}."
            )
            screen.outcome.evidence.append(
                (
                    "expected",
                    screen.series.rows[start:stop],
                    np.full(stop - start, screen.series.value[[start - 1, stop]].mean()),
                )
            )
