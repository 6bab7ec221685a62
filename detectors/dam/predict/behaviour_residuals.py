"""What the models leave unexplained at a site's points, and how large a change in it must be to count."""

from collections.abc import Sequence

import numpy as np

from truegauge.detectors.dam.behaviour_settings import BehaviourSettings
from truegauge.detectors.dam.lasting_weeks import YEAR_WEEKS, Weeks, mean_over, usual
from truegauge.detectors.dam.predict.behaviour import Model
from truegauge.detectors.dam.predict.behaviour_witnesses import choose_witnesses
from truegauge.detectors.dam.predict.load_terms import Terms

YOUNG_YEARS = 2.3  # the age of a record at which the limits of slow changes are twice their later size
RANGE_YEARS = 3
LEAST_STEPS = 3.0  # usual steps. No limit is lower
BEYOND_DOUBT = 14  # times a point's wandering. No limit needs to be higher


class Residuals:
    """`own[point]` has the residual of each reading, in that point's usual steps. `weekly` has their weekly means.

    Steps are taken out as they are found, since the new level is then the normal one.
    """

    def __init__(
        self, models: Sequence[Model], terms: Terms, named: np.ndarray, settings: BehaviourSettings, sensitivity: float
    ) -> None:
        self.models, self.terms, self.settings, self.sensitivity = models, terms, settings, sensitivity
        self.weeks = Weeks([model.day for model in models])
        self.own = [model.value - model.predicted for model in models]
        self.weekly = self.weeks.table(self.own)
        self.predicted = self.weeks.table(model.predicted for model in models)
        self.doubt = self.weeks.table(model.doubt for model in models)
        self.witnesses = choose_witnesses(self.weekly, named)
        self.age = np.cumsum(np.isfinite(mean_over(self.weekly, 9)), axis=0) / YEAR_WEEKS
        """For each week and point, the years in which it has been read."""
        self.caution = 1 + (YOUNG_YEARS / self.age) ** 4
        """A factor on limits. A point's first years show too little of what is usual for it."""
        self.range = self._range()
        """For each week and point, the range that held nine in ten readings of the years before."""

    def remove_steps(self, steps: Sequence[tuple[int, int, float]]) -> None:
        """Each is a point, its first reading at the new level, and the size."""
        for point, first, size in steps:
            self.own[point][first:] -= size
            self.weekly[:, point] = self.weeks.column(point, self.own[point])
        if steps:
            self.range = self._range()

    def limit(self, wander: np.ndarray, range_: np.ndarray, times: float, share: float) -> np.ndarray:
        """How far a point may move, from how far it has wandered in the same time before, and from its range.

        A few years show only part of a point's wandering. So the smaller it is beside the range, the more is added.
        """
        limit = np.minimum(np.sqrt((times * wander) ** 2 + share**2 * wander * range_), BEYOND_DOUBT * wander)
        least = np.maximum(self.settings.least_change * range_, LEAST_STEPS)
        return np.asarray(np.maximum(limit, least) / self.sensitivity)

    def shared(self, point: int, base: slice, stop: int | None = None) -> np.ndarray:
        """The move since the `base` readings that the witnesses expect, at each reading from the first of those."""
        day, week = self.models[point].day[base.start : stop], self.weeks.of[point][base.stop]
        moves = [
            np.interp(day, self.models[other].day, self.own[other], left=np.nan, right=np.nan)
            for other in self.witnesses.of(point, week)
        ]
        if not moves:
            return np.zeros(len(day))
        table = np.column_stack(moves)
        return self.witnesses.shared_by(point, week, table - table[: base.stop - base.start].mean(axis=0))

    def witness_names(self, point: int, reading: int) -> list[str]:
        others = self.witnesses.of(point, self.weeks.of[point][reading])
        return [self.models[other].series.point.name for other in others]

    def _range(self) -> np.ndarray:
        value = self.weekly + self.predicted
        low, high = (usual(value, share, years=RANGE_YEARS, before=39, first=YEAR_WEEKS) for share in (0.05, 0.95))
        return np.asarray(np.fmax(high - low, LEAST_STEPS))
