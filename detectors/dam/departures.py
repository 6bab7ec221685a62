"""Abrupt departures that last for more than one reading: bursts, offsets and steps."""

from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.robust import rolling_median
from truegauge.detectors.dam.settings import MovementSettings
from truegauge.detectors.dam.tracks import Track

TREND_WINDOW = 15  # changes over which the point's own trend is taken
SUDDEN_WINDOW = 5
STEP_READINGS = 3  # readings on each side that show a step to have lasted


class Departure(NamedTuple):
    """The readings from `start` to before `stop` are off by about `size` usual steps."""

    start: int
    stop: int
    size: float
    returns: bool  # the point came back to where it was
    brief: bool  # so soon and so abruptly that it cannot have moved
    offsets: np.ndarray  # of each of those readings


def find_departures(
    track: Track, unexplained: np.ndarray, limit: np.ndarray, settings: MovementSettings
) -> list[Departure]:
    """Follow each jump that the witnesses do not explain, to see whether and when the point comes back."""
    days, interval = track.days, track.interval
    gaps, changes = np.diff(days), np.diff(unexplained)
    # A jump must stand out from a gap before it, and from any sudden move that the witnesses predicted.
    predicted = np.diff(track.level) - changes
    sudden = predicted - rolling_median(predicted, SUDDEN_WINDOW)
    bar = np.sqrt((limit[1:] * np.maximum(gaps / interval[1:], 1)) ** 2 + sudden**2 / 2 + (predicted / 5) ** 2)
    if not (np.abs(changes) > settings.burst_limits * bar).any():
        return []
    trend = rolling_median(changes / gaps, TREND_WINDOW)
    jumps = changes - trend * np.minimum(gaps, 3 * interval[1:])
    steady = np.concatenate([[0.0], np.cumsum(jumps)])
    departures: list[Departure] = []
    resume = 0
    for start in np.flatnonzero(np.minimum(np.abs(jumps), np.abs(changes)) > settings.burst_limits * bar) + 1:
        if start > resume and (departure := _follow(days, steady, int(start), bar[start - 1], settings)):
            resume = departure.stop if departure.returns else start
            single = departure.returns and departure.stop - start == 1
            theirs = departure.returns and abs(sudden[departure.stop - 1]) > abs(departure.offsets[-1]) / 2
            if not (single or theirs):
                departures.append(departure)
    return departures


def _follow(
    days: np.ndarray, steady: np.ndarray, start: int, bar: float, settings: MovementSettings
) -> Departure | None:
    offsets = steady[start : start + settings.offset_readings + 1] - steady[start - 1]
    size = np.abs(offsets)
    least = np.minimum.accumulate(size)[:-1]
    back = np.flatnonzero(size[1:] < np.maximum(settings.return_share * least, bar / 2))
    if len(back):
        count = int(back[0]) + 1
        if count == 1 or least[count - 1] > max(settings.burst_limits * bar, size[count] / settings.return_share / 2):
            around = steady[np.clip([start - 2, start - 1, start + count, start + count + 1], 0, len(steady) - 1)]
            shoulder = max(abs(around[1] - around[0]), abs(around[3] - around[2]))
            abrupt = shoulder < max(settings.return_share * least[count - 1], 0.7 * bar)
            brief = abrupt and _is_brief(days[start : start + count], offsets[:count], settings)
            if brief or count == 1 or least[count - 1] > settings.step_limits * bar:
                return Departure(start, start + count, float(np.median(offsets[:count])), True, brief, offsets[:count])
    after = offsets[:STEP_READINGS]
    before = steady[max(0, start - STEP_READINGS) : start] - steady[start - 1]
    lasting = (np.sign(after[0]) * (after[:, None] - before)).min()
    if lasting > settings.step_limits * bar and start > 1 and len(after) > 1:
        return Departure(start, start + len(after), float(np.median(after)), False, False, after)
    return None


def _is_brief(days: np.ndarray, offsets: np.ndarray, settings: MovementSettings) -> bool:
    """A few readings within a week, that neither grow nor die away."""
    if len(days) > settings.burst_readings or days[-1] - days[0] >= settings.burst_days:
        return False
    if len(days) <= 2 or offsets.min() < 0 < offsets.max():
        return True
    size = np.abs(offsets)
    graded = abs(np.sign(np.diff(size)).sum()) == len(size) - 1 and size.max() > 1.5 * size.min()
    return not graded and size.max() <= 1.5 * max(size[0], size[-1])
