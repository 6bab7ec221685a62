"""A point's screened readings, freed of unit, datum and sign, and how each sits between its neighbours in time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.robust import quantile, rolling_median, usual_step
from truegauge.detectors.dam.series import Series
from truegauge.detectors.kernel import kernel
from truegauge.detectors.times import DAY

STEP_WINDOW = 41  # readings over which the usual step is taken locally
SMOOTHING = 5  # readings in the running median that sets spikes aside
FARTHEST = 1e9  # usual steps: any farther is as wrong, and could overflow


@dataclass(frozen=True)
class Scaled:
    """`level` is in usual steps, and `scale` turns it back into the point's unit and sign."""

    series: Series
    level: np.ndarray
    scale: float
    resolution: float
    step: np.ndarray  # the usual step around each reading, and never less than over the whole record
    interval: np.ndarray  # likewise, the usual days between readings
    smooth: np.ndarray  # the level with spikes set aside, for zones and slow movement

    @property
    def days(self) -> np.ndarray:
        """Since the first reading. A hair is added to each, so that rounding makes no two equal."""
        return _days(self.series.time.copy())


class Pool(NamedTuple):
    """The points that may bear witness for one. The first `in_zone` of them share its zone."""

    tracks: list[Scaled]
    in_zone: int


class Offsets(NamedTuple):
    """How each reading sits among the kept readings around it."""

    near: np.ndarray  # from the line through the nearest on each side
    wider: np.ndarray  # two rows: what the lines through the second and third nearest add to that
    across: np.ndarray  # the change from the one before to the one after
    roughness: np.ndarray  # how far those two are off in turn, once this reading is left out
    span: np.ndarray  # days to them: the harmonic mean


def scale(series: Series) -> Scaled:
    step, resolution = usual_step(series.value)
    step = max(step, 1e-100)  # zero if the screen has left only equal readings
    level = np.clip((series.value - np.median(series.value)) / step, -FARTHEST, FARTHEST)
    for first in np.searchsorted(series.time, series.point.resets):
        if 0 < first < len(level):  # a re-zeroed or replaced gauge carries on from where the old one stood
            level[first:] -= np.median(level[first : first + 3]) - np.median(level[max(0, first - 3) : first])
    # Rounding and a fixed sign make every later number the same in any unit, so that ties fall the same way.
    level = np.round(level - level[0], 6)
    sign = -1.0 if level[np.argmax(level != 0)] < 0 else 1.0
    level *= sign
    gaps = np.diff(series.time) / DAY
    local_step, interval = _usual_around(np.abs(np.diff(level)), 1.0), _usual_around(gaps, quantile(gaps, 0.5))
    smooth = rolling_median(level, SMOOTHING).astype(np.float32)
    return Scaled(series, level, sign * step, round(resolution / step, 6), local_step, interval, smooth)


def offsets_of(days: np.ndarray, level: np.ndarray, kept: np.ndarray) -> Offsets:
    found = np.zeros((6, len(level)))
    _offsets(days, level, kept.nonzero()[0], found)
    return Offsets(found[0], found[1:3], found[3], found[4], found[5])


def _usual_around(values: np.ndarray, least: float) -> np.ndarray:
    """From the gaps or steps between readings, their median around each reading."""
    if values.min() == values.max():
        return np.broadcast_to(np.float32(max(values[0], least)), len(values) + 1)
    return np.maximum(rolling_median(np.append(values, values[-1]), STEP_WINDOW), least).astype(np.float32)


@kernel
def _days(time: np.ndarray) -> np.ndarray:
    days = np.empty(len(time))
    for reading in range(len(time)):
        days[reading] = (time[reading] - time[0]) / DAY + 1e-10 * reading
    return days


@kernel
def _off_line(days: np.ndarray, level: np.ndarray, reading: int, first: int, second: int) -> float:
    share = (days[reading] - days[first]) / (days[second] - days[first])
    return level[reading] - level[first] - share * (level[second] - level[first])


@kernel
def _offsets(days: np.ndarray, level: np.ndarray, kept: np.ndarray, found: np.ndarray) -> None:
    count = len(kept)
    passed = 0
    for reading in range(len(level)):
        left = passed - 1
        if passed < count and kept[passed] == reading:
            passed += 1
        right = passed
        if left >= 0 and right < count:
            before, after = kept[left], kept[right]
            found[0, reading] = _off_line(days, level, reading, before, after)
            for ring in range(1, 3):
                if left >= ring and right + ring < count:
                    wide = _off_line(days, level, reading, kept[left - ring], kept[right + ring])
                    found[ring, reading] = wide - found[0, reading]
            found[3, reading] = level[after] - level[before]
            if left > 0:
                found[4, reading] += abs(_off_line(days, level, before, kept[left - 1], after)) / 2
            if right + 1 < count:
                found[4, reading] += abs(_off_line(days, level, after, before, kept[right + 1])) / 2
            found[5, reading] = 2 / (1 / (days[reading] - days[before]) + 1 / (days[after] - days[reading]))
        else:
            # At either end, anything between standing still and carrying on is as expected.
            nearest, third = (kept[left], kept[left - 2]) if left >= 0 else (kept[right], kept[right + 2])
            still, onward = level[reading] - level[nearest], _off_line(days, level, reading, third, nearest)
            if still * onward > 0:
                found[0, reading] = still if abs(still) < abs(onward) else onward
            found[5, reading] = 4 * abs(days[reading] - days[nearest])
