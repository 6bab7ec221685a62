"""One departure with all that is known about it, and the words for it in the point's own unit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truegauge.detectors.dam.classify.departures import BORDERLINE, LEFT, Departure
from truegauge.detectors.dam.classify.support import STORM_RANGES, Support
from truegauge.detectors.dam.predict.causes import Cause
from truegauge.detectors.dam.predict.predictions import Predictions
from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.times import duration

SPARSE_DAYS = 3  # between readings
FLASHY = 0.2  # correlation of a point's changes with two days' rain
OFTEN = 6  # peaks, beyond twice as many as its troughs
LEADS_IN = 0.35  # share of a peak that the reading before may hold
UNEVEN = 1.5  # a run that grows or dies away by this factor is no burst
LINGERS = 5  # usual unexplained changes: less across a reading may be scatter


@dataclass
class Case:
    departure: Departure
    support: Support
    predictions: Predictions
    settings: DamSettings

    @property
    def point(self) -> Scaled:
        return self.predictions.point

    @property
    def count(self) -> int:
        return self.departure.stop - self.departure.start

    @property
    def is_newest(self) -> bool:
        return self.departure.stop == len(self.point)

    @cached_property
    def is_error(self) -> bool:
        """It is off, it comes straight back, and nothing speaks for it. This is the one way to be rejected."""
        if self.support.any or self.is_newest:
            return False
        return self.departure.odds > 0 and not (self.lingers or self.recurs) if self.count == 1 else self._is_burst()

    @cached_property
    def in_doubt(self) -> bool:
        """Neither an error nor explained. A load's own moves have nothing to explain them, so they pass."""
        if self.is_error or self.support.load or self.support.left is not None:
            return False
        if self.point.point.load and not (self.is_newest or self.departure.odds > 0):
            return False
        return self.departure.odds > -BORDERLINE or self.departure.rare or self.support.record

    @cached_property
    def lingers(self) -> bool:
        """Whether a part of the move stays in the next reading, as when a peak recedes, or shows in the one before."""
        at, predictions = self.departure.start, self.predictions
        if not 0 < at < len(self.point) - 1:
            return False
        clear = max(LINGERS * predictions.change_scale[at], 2.5 * self.point.resolution)
        before = at - 1 if predictions.kept[at - 1] or at == 1 else at - 2
        (rise, stays), (own_rise, own_stays) = (
            level[at : at + 2] - level[before] for level in (predictions.steady, self.point.level)
        )
        if stays * rise > LEFT * rise**2 and abs(stays) > clear and own_stays * own_rise > 0.6 * LEFT * own_rise**2:
            return True
        changes = (
            np.diff(level.take(range(at - 2, at + 2), mode="clip")) for level in (predictions.steady, self.point.level)
        )
        if all(
            abs(first) > clear and -first * out > LEADS_IN * out**2 and abs(first + into + out) < abs(first)
            for first, into, out in changes
        ):
            return True  # it rose over two readings
        recedes = own_stays * own_rise >= LEFT * own_rise**2
        return bool(recedes and not self._rains and self._often(1 / 2, np.inf, receding=True))

    @cached_property
    def recurs(self) -> bool:
        """Whether the point often peaks this way, and no rain gauge can rule out the usual cause.

        Between weekly readings, a storm or a thaw can come and go.
        """
        if self.count > 1:
            return False
        if not self._rains:
            return self._often(1 / 5, 3 / 5, receding=False)
        at = self.departure.start
        sparse = np.diff(self.point.days[max(at - 1, 0) : at + 2]).max() > SPARSE_DAYS
        flashy = any(rain.matters and rain.correlation * np.sign(self.departure.size) > FLASHY for rain in self._rains)
        return bool(sparse and flashy and abs(self.departure.size) < np.ptp(self.point.smooth) * STORM_RANGES / 2)

    @property
    def _rains(self) -> list[Cause]:
        return [cause for cause in self.predictions.causes if cause.load.load == "rain"]

    def _often(self, least: float, most: float, *, receding: bool) -> bool:
        """Whether peaks of these shares of its size are far more common this way up than the other."""
        changes = np.diff(self.predictions.steady) / (self.departure.size or np.inf)
        into, out = changes[:-1], changes[1:]
        peak = (into * out < 0) & ((np.abs(out) < (1 - LEFT) * np.abs(into)) == receding)
        size = np.abs(into) if receding else np.minimum(np.abs(into), np.abs(out))
        signs = np.sign(into[peak & (size > least) & (size < most)])
        return bool((signs > 0).sum() > OFTEN + 2 * (signs < 0).sum())

    def fits_times(self, *factors: float) -> bool:
        if not self.is_error or self.count > 1:
            return False
        value, off = self.point.series.value[self.departure.start], self.departure.size * self.point.unit
        near = min(8 * self.departure.usual * abs(self.point.unit), abs(off) / 20)
        if abs(self.departure.size) < 20 * self.departure.usual:  # any factor might fit by chance
            return False
        return any(abs(value * factor - (value - off)) < min(near, abs(value * factor) / 5) for factor in factors)

    def _is_burst(self) -> bool:
        """A few readings within days that jump out and back between quiet ones, and neither grow nor die away."""
        (start, stop, offsets, *_), rule = self.departure, self.settings.movement
        if self.count > rule.burst_readings or self.point.days[stop - 1] - self.point.days[start] >= rule.burst_days:
            return False
        size = np.abs(offsets)
        beside = self.predictions.steady.take([start - 2, start - 1, stop, stop + 1], mode="clip")
        own = self.support.size / self.departure.size
        if np.ptp(beside) > max(LEFT * size.min(), 0) or own < 0.5 or size.min() < 2.5 * self.departure.usual:
            return False
        return bool(offsets.min() < 0 < offsets.max() or size.max() <= UNEVEN * size.min())

    @cached_property
    def witnesses(self) -> str:
        """Those that were read in that round, and the load that explains it."""
        pool, load = self.predictions.pool, self.support.load
        level = pool.level[:, self.departure.peak].tolist()
        names = [pool.members[row].point.name for row in self.predictions.witnesses if level[row] == level[row]]
        return ", ".join([load.load.name, *names] if load else names)

    @cached_property
    def off(self) -> str:
        basis = "the readings " + ("before it" if self.is_newest else "around it")
        basis += " and its witnesses" * bool(self.witnesses)
        off = self._side(self.departure.size) if self.count == 1 else f"Up to {self._side(self.departure.size)}"
        return f"{off} what {basis} predict, where {self.amount(self.departure.usual)} is usual"

    @property
    def stands_out(self) -> str:
        return f"{self._side(self.support.size)} the readings around it"

    @property
    def run(self) -> str:
        time = self.point.time
        return f"{self.count} readings within {duration(time[self.departure.stop - 1] - time[self.departure.start])}"

    def cause(self, cause: Cause) -> str:
        amounts = cause.amount[self.departure.start : self.departure.stop]
        amount, load = amounts[np.abs(amounts).argmax()], cause.load
        if load.load == "rain":
            rain = f"{load.amount(amount)} of rain" if load.unit else f"a rainfall of {load.amount(amount)}"
            return f"{rain} in two days" if amount else "rain on the days before"
        return (
            f"{load.name} {'rose' if amount > 0 else 'fell'} by {load.amount(amount)}"
            if amount
            else f"{load.name} changed"
        )

    def amount(self, steps: float) -> str:
        return self.point.point.amount(float(steps) * self.point.unit)

    def _side(self, steps: float) -> str:
        return f"{self.amount(steps)} {'above' if steps * self.point.unit > 0 else 'below'}"
