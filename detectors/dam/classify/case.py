"""One departure with all that is known about it, and the words for it in the point's own unit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truegauge.detectors.dam.classify.departures import BORDERLINE, LEFT, Departure
from truegauge.detectors.dam.classify.support import Support
from truegauge.detectors.dam.predict.causes import Cause
from truegauge.detectors.dam.predict.predictions import Predictions
from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.times import duration

OFTEN = 6  # peaks, beyond twice as many as its troughs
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
        return self.departure.odds > 0 and not self.lingers if self.count == 1 else self._is_burst()

    @cached_property
    def in_doubt(self) -> bool:
        """Neither an error nor explained. A load's own moves have nothing to explain them, so they pass."""
        if self.is_error or self.support.load or self.support.left is not None:
            return False
        if self.point.point.load and not (self.is_newest or self.departure.odds > 0):
            return False
        return self.departure.odds > -BORDERLINE or self.departure.rare

    @cached_property
    def lingers(self) -> bool:
        """Whether a part of the move stays in the next reading, as when a peak recedes or a joint slips."""
        at, predictions = self.departure.start, self.predictions
        if not 0 < at < len(self.point) - 1:
            return False
        before = at - 1 if predictions.kept[at - 1] or at == 1 else at - 2
        (rise, stays), (own_rise, own_stays) = (
            level[at : at + 2] - level[before] for level in (predictions.steady, self.point.level)
        )
        if own_stays * own_rise < LEFT * own_rise**2:
            return False
        clear = max(LINGERS * predictions.change_scale[at], 2.5 * self.point.resolution)
        return bool(stays * rise > LEFT * rise**2 and abs(stays) > clear) or self._often_peaks(rise)

    def _often_peaks(self, rise: float) -> bool:
        """Whether the point often peaks this way and recedes, and no rain gauge can say if there was a storm."""
        if any(cause.load.load == "rain" for cause in self.predictions.causes) or rise * self.departure.size <= 0:
            return False
        changes = np.diff(self.predictions.steady) / rise
        into, out = changes[:-1], changes[1:]
        receding = into[(into * out < 0) & (np.abs(out) < (1 - LEFT) * np.abs(into))]
        return bool((receding > 1 / 2).sum() > OFTEN + 2 * (receding < -1 / 2).sum())

    def fits_times(self, *factors: float) -> bool:
        if not self.is_error or self.count > 1:
            return False
        value, off = self.point.series.value[self.departure.start], self.departure.size * self.point.unit
        near = min(8 * self.departure.usual * abs(self.point.unit), abs(off) / 20)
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
            return f"{load.amount(amount)} of rain in two days" if amount else "rain on the days before"
        return (
            f"{load.name} {'rose' if amount > 0 else 'fell'} by {load.amount(amount)}"
            if amount
            else f"{load.name} changed"
        )

    def amount(self, steps: float) -> str:
        return self.point.point.amount(float(steps) * self.point.unit)

    def _side(self, steps: float) -> str:
        return f"{self.amount(steps)} {'above' if steps * self.point.unit > 0 else 'below'}"
