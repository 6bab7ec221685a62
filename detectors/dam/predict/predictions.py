"""The predictions for one point: from its neighbours in time, then with its loads, then with its witnesses too.

A predictor only has to supply rows of changes that the point may follow. One robust regression weighs them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truegauge.detectors.dam.predict.causes import STORM_DAYS, Cause, Rain, causes_of
from truegauge.detectors.dam.predict.neighbours import Neighbours, Prediction
from truegauge.detectors.dam.predict.pool import Pool, pool_of
from truegauge.detectors.dam.predict.witnesses import witnesses_of
from truegauge.detectors.dam.robust import fit, quantile
from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.dam.settings import DamSettings

RIDGE = 0.02  # spreads the gain over like witnesses, so that none rules


@dataclass(frozen=True)
class Predictions:
    point: Scaled
    own: Prediction
    with_loads: Prediction
    best: Prediction
    steady: np.ndarray  # what the witnesses leave unexplained, less its local trend
    change_scale: np.ndarray  # the usual size of the changes in that
    kept: np.ndarray  # the reading served as a neighbour to others
    pool: Pool
    witnesses: dict[int, tuple[float, float]]  # for some rows of the pool: the gain, and the correlation
    causes: list[Cause]

    @property
    def rains(self) -> list[Cause]:
        return [cause for cause in self.causes if cause.load.load == "rain"]

    @cached_property
    def in_and_out(self) -> np.ndarray:
        """Two rows: each reading's unexplained change from the reading before, and its change to the next."""
        changes = np.zeros((2, len(self.steady)))
        changes[0, 1:] = changes[1, :-1] = self.steady[1:] - self.steady[:-1]
        return changes

    @cached_property
    def wet(self) -> np.ndarray:
        """The readings that follow half a storm or more. None if a storm or a thaw can pass between two readings."""
        rains = self.rains if quantile(np.diff(self.point.days), 0.5) <= STORM_DAYS + 1 else []
        return np.any([np.zeros(len(self.point)), *(rain.amount >= rain.storm / 2 for rain in rains)], axis=0)


def predict(point: Scaled, members: Sequence[Scaled], rains: Sequence[Rain], settings: DamSettings) -> Predictions:
    pool = pool_of(point, members)
    causes, witnesses = causes_of(point, pool, rains), witnesses_of(point, pool, settings.witnesses.most)
    of_loads = [cause.changes for cause in causes if cause.matters]
    unexplained, gains = _follow(point, [witnesses.changes, *of_loads])

    # A load acts with a delay that varies, so only witnesses are exact enough to take out of a reading's shape.
    neighbours = Neighbours(point, unexplained if len(witnesses.chosen) else point.level)
    own = with_loads = best = neighbours.predict(point.level)
    if of_loads:
        with_loads = best = neighbours.predict(_follow(point, of_loads)[0] if len(witnesses.chosen) else unexplained)
    if len(witnesses.chosen):
        best = neighbours.predict(unexplained)
    weights = zip((gains[: len(witnesses.ratio)] * witnesses.ratio).tolist(), witnesses.correlation, strict=True)
    by_row = dict(zip(witnesses.chosen.tolist(), weights, strict=True))
    return Predictions(
        point, own, with_loads, best, neighbours.steady, neighbours.change_scale, neighbours.kept, pool, by_row, causes
    )


def _follow(point: Scaled, predictors: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The point's level less all that these changes account for, and the gain of each."""
    changes = np.vstack([*predictors, np.diff(point.level)])
    if len(changes) == 1:
        return point.level, np.empty(0)
    # Any two points share the seasons, so each change is taken less the mean of the five around it.
    pairs = changes[:, :-1] + changes[:, 1:]
    quick = (4 * changes[:, 2:-2] - pairs[:, :-3] - pairs[:, 3:]) / (5 * point.step[3:-2])
    gains = fit(quick[:-1], quick[-1], RIDGE)
    return point.level - np.append(0, (gains @ changes[:-1]).cumsum()), gains
