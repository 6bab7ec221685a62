"""What the readings before and after a reading predict for it. Every other predictor builds on this one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from truegauge.detectors.dam.robust import fit, quantile, rolling_median
from truegauge.detectors.dam.screen.scaled import SMOOTHING, WINDOW, Scaled

RINGS = 3  # neighbours on each side
TREND_WINDOW = 15  # changes over which a point's own trend is taken
SET_ASIDE = 4  # median changes: a spike so far from the readings around it is no neighbour to others


@dataclass(frozen=True)
class Prediction:
    """For each reading of a point, in its usual steps."""

    unexplained: np.ndarray  # the level, less the movement that the predictor accounts for
    residual: np.ndarray  # the reading less its expected value
    resolution: float

    @cached_property
    def scale(self) -> np.ndarray:
        """The usual size of the residuals around each reading."""
        size = np.abs(self.residual)
        return np.sqrt(rolling_median(size, WINDOW) ** 2 + (quantile(size, 0.5) ** 2 + self.resolution**2) / 4)

    @cached_property
    def ordered(self) -> np.ndarray:
        return np.sort(self.residual)


class Neighbours:
    """Each reading's nearest neighbours in time. Spikes are left out, or the readings beside them would look wrong."""

    def __init__(self, point: Scaled, unexplained: np.ndarray) -> None:
        self.point, self.steady = point, without_trend(point, unexplained)
        off, changes = self.steady - rolling_median(self.steady, SMOOTHING), self.steady[1:] - self.steady[:-1]
        changes, way = np.concatenate([-changes[:1], changes, -changes[-1:]]), np.sign(off)
        jump = np.minimum(changes[:-1] * way, changes[1:] * -way)
        # The usual size of the unexplained changes around each reading.
        sizes = np.abs(changes[1:])
        self.change_scale = np.maximum(rolling_median(sizes, WINDOW), max(quantile(sizes, 0.5), point.resolution / 2))
        self.kept = np.minimum(np.abs(off), jump) <= SET_ASIDE * self.change_scale
        if self.kept.sum() < 2 * RINGS:
            self.kept[:] = True
        places, passed = self.kept.nonzero()[0], self.kept.cumsum()
        ring = np.arange(RINGS)[:, None]
        before, after = passed - self.kept - 1 - ring, passed + ring
        self.inside = (before >= 0) & (after < len(places))
        self.before, self.after = places.take(before, mode="clip"), places.take(after, mode="clip")
        start = point.days[self.before]
        self.share = self.inside * (point.days - start) / np.maximum(point.days[self.after] - start, 1e-12)

    def predict(self, unexplained: np.ndarray) -> Prediction:
        """The line through the nearest two neighbours, mended by the next four as far as that helps at this point.

        On a noisy gauge they average the noise; on a smooth one they give the curve. At either end of the record,
        a reading is expected where the nearest neighbour stands.
        """
        start, step = unexplained[self.before], self.point.step
        offsets = unexplained - start - self.share * (unexplained[self.after] - start)
        wider = np.clip(self.inside[1:] * (offsets[1:] - offsets[0]) / step, -3, 3)
        residual = offsets[0] - step * (fit(wider, offsets[0] / step, 0.02) @ wider)
        first = slice(self.before[0, 0] + 1)  # up to the first that is kept, none has a neighbour before it
        residual[first] = unexplained[first] - unexplained[self.after[0, first]]
        return Prediction(unexplained, residual, self.point.resolution)


def without_trend(point: Scaled, level: np.ndarray) -> np.ndarray:
    """The level less its local trend, so that only abrupt changes are left."""
    changes = np.diff(level)
    trend = rolling_median(changes / np.maximum(point.gaps, 1e-3), TREND_WINDOW) * np.minimum(point.gaps, 3)
    return level - np.append(0, trend.cumsum())
