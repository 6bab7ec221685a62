"""One departure with all that is known about it, and the words for it in the point's own unit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truegauge.detectors.dam.classify import shapes
from truegauge.detectors.dam.classify.departures import BORDERLINE, Departure
from truegauge.detectors.dam.classify.evidence import Evidence
from truegauge.detectors.dam.classify.support import Support
from truegauge.detectors.dam.predict.causes import Cause
from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.flags import GROSS_ERROR, PASSED, REVIEW
from truegauge.detectors.times import duration


@dataclass
class Case:
    departure: Departure
    support: Support
    evidence: Evidence
    settings: DamSettings

    @property
    def point(self) -> Scaled:
        return self.evidence.predictions.point

    @property
    def count(self) -> int:
        return self.departure.stop - self.departure.start

    @property
    def is_newest(self) -> bool:
        return self.departure.stop == len(self.point)

    @property
    def flag(self) -> int:
        """A load's own moves have nothing to explain them, so they pass unless they look like errors."""
        departure = self.departure
        if self.support.load or self.support.left is not None:
            return PASSED
        if self._is_error():
            return GROSS_ERROR
        if self.point.point.load and not (self.is_newest or departure.odds > 0):
            return PASSED
        return REVIEW if departure.odds > -BORDERLINE or departure.rare or self.support.record else PASSED

    def _is_error(self) -> bool:
        """It is off, it comes straight back, and nothing speaks for it. This is the one way to be rejected."""
        if self.support.storm or self.support.others or self.is_newest:
            return False
        if self.count == 1:
            return self.departure.odds > 0 and not (self.lingers or self.recurs)
        moved_itself = self.support.size / self.departure.size > 1 / 2  # and not just its witnesses
        return moved_itself and shapes.is_burst(self.departure, self.evidence.predictions, self.settings.movement)

    @property
    def is_single(self) -> bool:
        """One reading, with others on both sides."""
        return self.count == 1 and self.departure.start > 0 and not self.is_newest

    @cached_property
    def lingers(self) -> bool:
        peak = self.departure, self.evidence.predictions
        return self.is_single and (shapes.recedes(*peak) or shapes.builds_up(*peak))

    @cached_property
    def recurs(self) -> bool:
        return self.is_single and shapes.recurs(self.departure, self.evidence)

    def fits_times(self, *factors: float) -> bool:
        if self.count > 1 or abs(self.departure.size) < 20 * self.departure.usual:  # any factor might fit by chance
            return False
        value, off = self.point.series.value[self.departure.start], self.departure.size * self.point.unit
        near = min(8 * self.departure.usual * abs(self.point.unit), abs(off) / 20)
        return any(abs(value * factor - (value - off)) < min(near, abs(value * factor) / 5) for factor in factors)

    @cached_property
    def witnesses(self) -> str:
        """Those that were read in that round, and the load that explains it."""
        predictions, load = self.evidence.predictions, self.support.load
        members, level = predictions.pool.members, predictions.pool.level[:, self.departure.peak].tolist()
        names = [members[row].point.name for row in predictions.witnesses if level[row] == level[row]]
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
