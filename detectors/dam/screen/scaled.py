"""A point's screened readings, freed of unit, datum and sign."""

from dataclasses import dataclass

import numpy as np

from truegauge.detectors.dam.points import Point
from truegauge.detectors.dam.robust import quantile, rolling_median, usual_step
from truegauge.detectors.dam.series import Series
from truegauge.detectors.times import DAY

WINDOW = 41  # readings over which anything "usual" is taken locally
SMOOTHING = 5  # readings in the running median that removes spikes
FARTHEST = 1e9  # usual steps: any farther is as wrong, and could overflow


@dataclass(frozen=True)
class Scaled:
    """`level` and `resolution` are in usual steps, and `unit` turns those back into the point's unit and sign."""

    series: Series
    days: np.ndarray  # since the first reading
    level: np.ndarray
    smooth: np.ndarray  # the level without spikes
    unit: float
    resolution: float
    step: np.ndarray  # the usual step around each reading, and never less than over the whole record
    gaps: np.ndarray  # from each reading to the next, in the intervals that are usual there

    def __len__(self) -> int:
        return len(self.level)

    @property
    def point(self) -> Point:
        return self.series.point

    @property
    def time(self) -> np.ndarray:
        return self.series.time


def scale(series: Series) -> Scaled:
    step, resolution = usual_step(series.value)
    step = max(step, 1e-100)  # zero if the screen has left only equal readings
    level = np.clip((series.value - quantile(series.value, 0.5)) / step, -FARTHEST, FARTHEST)
    for first in np.searchsorted(series.time, series.point.resets):
        if 0 < first < len(level):  # a re-zeroed or replaced gauge carries on from where the old one stood
            before, after = level[max(0, first - 3) : first], level[first : first + 3]
            trend = np.median(np.diff(level[max(0, first - 4) : first + 4])) if len(level) > 3 else 0
            level[first:] -= np.median(after) - np.median(before) - trend * (len(before) + len(after)) / 2
    # Rounding and a fixed sign make every later number the same in any unit, so that ties fall the same way.
    level = np.round(level - level[0], 6)
    sign = -1.0 if level[np.argmax(level != 0)] < 0 else 1.0
    level *= sign
    days = (series.time - series.time[0]) / DAY + 1e-10 * np.arange(len(level))  # rounding must make no two equal
    steps, gaps = np.abs(np.diff(level)), np.diff(days)
    local_step = np.maximum(rolling_median(np.append(steps, steps[-1]), WINDOW), 1)
    gaps /= np.maximum(rolling_median(gaps, WINDOW), quantile(gaps, 0.5))
    smooth = rolling_median(level, SMOOTHING)
    return Scaled(series, days, level, smooth, sign * step, round(resolution / step, 6) or 1.0, local_step, gaps)
