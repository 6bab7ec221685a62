"""A lasting change at one point, and the site's residuals in which the checks look for one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truegauge.detectors.dam.behaviour_settings import BehaviourSettings
from truegauge.detectors.dam.predict.behaviour import Model
from truegauge.detectors.dam.predict.behaviour_witnesses import choose_witnesses
from truegauge.detectors.dam.predict.load_terms import Terms
from truegauge.detectors.dam.score.lasting_weeks import YEAR_WEEKS, Weeks, mean_over, usual

YOUNG_YEARS = 2.3
RANGE_YEARS = 3


@dataclass
class Change:
    """It covers a point's readings from `first` on, and `departure` says how far each is from what was expected.

    `offset` is what remains of it in all later readings. `size` is set where it does not follow from the departure.
    """

    point: int
    kind: str
    first: int
    departure: np.ndarray
    offset: float = 0.0
    size: float = np.nan
    usual: float = np.nan
    shared: bool = False
    quiet: bool = False

    @property
    def stop(self) -> int:
        return self.first + len(self.departure)

    def effect(self, readings: int) -> np.ndarray:
        """What it adds to each of the point's readings."""
        return np.r_[np.zeros(self.first), self.departure, np.full(readings - self.stop, self.offset)]


class Residuals:
    """What the models leave unexplained at all points, in each point's usual steps.

    `own[point]` has a number for each reading. Steps are taken out of it, since the new level is the normal one.
    """

    def __init__(
        self,
        models: Sequence[Model],
        terms: Terms,
        named: np.ndarray,
        settings: BehaviourSettings,
        sensitivity: float,
    ) -> None:
        self.models, self.terms, self.settings, self.sensitivity = models, terms, settings, sensitivity
        self.weeks = Weeks([model.day for model in models])
        self.own = [model.value - model.predicted for model in models]
        self.predicted = self.weeks.table(model.predicted for model in models)
        self.doubt = self.weeks.table(model.doubt for model in models)
        self.weekly = self.weeks.table(self.own)
        self.resolution = np.array([model.resolution for model in models])
        self.witnesses = choose_witnesses(self.weekly, named)

    @cached_property
    def range(self) -> np.ndarray:
        """For each week and point, the range that held nine in ten readings of the years before."""
        value = self.weeks.table(model.value for model in self.models)
        low, high = (usual(value, share, years=RANGE_YEARS, before=39, first=YEAR_WEEKS) for share in (0.05, 0.95))
        return np.asarray(np.fmax(high - low, 2.0))

    @cached_property
    def caution(self) -> np.ndarray:
        """A factor on the limits of slow changes. A point's first years show too little of what is usual for it."""
        years = np.cumsum(np.isfinite(mean_over(self.weekly, 9)), axis=0) / YEAR_WEEKS
        return np.asarray(1 + (YOUNG_YEARS / years) ** 4)

    def witness_names(self, point: int, week: int) -> list[str]:
        return [self.models[other].series.point.name for other in self.witnesses.of(point, week)]

    def remove_step(self, point: int, first: int, size: float) -> None:
        self.own[point][first:] -= size
        self.weekly[:, point] = self.weeks.column(point, self.own[point])

    def shared(self, point: int, base: slice, stop: int | None = None) -> np.ndarray:
        """The move that the witnesses make at each of the point's readings, from the `base` readings on."""
        day, week = self.models[point].day[base.start : stop], self.weeks.of[point][base.stop]
        moves = [
            np.interp(day, self.models[other].day, self.own[other], left=np.nan, right=np.nan)
            for other in self.witnesses.of(point, week)
        ]
        if not moves:
            return np.zeros(len(day))
        table = np.column_stack(moves)
        return self.witnesses.shared_by(point, week, table - table[: base.stop - base.start].mean(axis=0))
