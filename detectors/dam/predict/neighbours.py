"""What the readings before and after a reading predict for it. Every other predictor builds on this one."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.robust import fit, quantile, rolling_median
from truegauge.detectors.dam.screen.scaled import SMOOTHING, WINDOW, Scaled

RINGS = 3  # neighbours on each side
TREND_WINDOW = 15  # changes over which a point's own trend is taken
SET_ASIDE = 4  # median changes: a spike so far from the readings around it is no neighbour to others


class Prediction(NamedTuple):
    """For each reading of a point, in its usual steps."""

    unexplained: np.ndarray  # the level, less the movement that the predictor accounts for
    residual: np.ndarray  # the reading less its expected value
    scale: np.ndarray  # the usual size of the residuals there


class Neighbours:
    """Each reading's nearest neighbours in time. Spikes are left out, or the readings beside them would look wrong."""

    def __init__(self, point: Scaled, unexplained: np.ndarray) -> None:
        self.point, self.steady = point, without_trend(point, unexplained)
        off, changes = self.steady - rolling_median(self.steady, SMOOTHING), np.diff(self.steady)
        into, out = np.append(-changes[0], changes) * np.sign(off), np.append(changes, -changes[-1]) * -np.sign(off)
        self.kept = np.minimum(np.abs(off), np.minimum(into, out)) <= SET_ASIDE * self.change_scale
        if self.kept.sum() < 2 * RINGS:
            self.kept[:] = True
        places, passed = self.kept.nonzero()[0], self.kept.cumsum()
        ring = np.arange(RINGS)[:, None]
        before, after = passed - self.kept - 1 - ring, passed + ring
        self.inside = (before >= 0) & (after < len(places))
        self.before, self.after = places.take(before, mode="clip"), places.take(after, mode="clip")
        start = point.days[self.before]
        self.share = self.inside * (point.days - start) / np.maximum(point.days[self.after] - start, 1e-12)

    @cached_property
    def change_scale(self) -> np.ndarray:
        """The usual size of the unexplained changes around each reading."""
        sizes = np.abs(np.diff(self.steady, append=self.steady[-2]))
        return np.maximum(rolling_median(sizes, WINDOW), max(quantile(sizes, 0.5), self.point.resolution / 2))

    def predict(self, unexplained: np.ndarray) -> Prediction:
        """The line through the nearest two neighbours, mended by the next four as far as that helps at this point.

        On a noisy gauge they average the noise; on a smooth one they give the curve. At either end of the record,
        a reading is expected where the nearest neighbour stands.
        """
        start, step = unexplained[self.before], self.point.step
        offsets = unexplained - start - self.share * (unexplained[self.after] - start)
        wider = np.clip(self.inside[1:] * (offsets[1:] - offsets[0]) / step, -3, 3)
        residual = offsets[0] - step * (fit(wider, offsets[0] / step, 0.02) @ wider)
        first = self.before[0] >= np.arange(len(step))
        residual[first] = (unexplained - unexplained[self.after[0]])[first]
        size = np.abs(residual)
        scale = np.hypot(rolling_median(size, WINDOW), np.hypot(quantile(size, 0.5), self.point.resolution) / 2)
        return Prediction(unexplained, residual, scale)


def without_trend(point: Scaled, level: np.ndarray) -> np.ndarray:
    """The level less its local trend, so that only abrupt changes are left."""
    changes = np.diff(level)
    trend = rolling_median(changes / np.maximum(point.gaps, 1e-3), TREND_WINDOW) * np.minimum(point.gaps, 3)
    return level - np.append(0, trend.cumsum())
