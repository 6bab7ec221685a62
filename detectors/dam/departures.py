"""Abrupt departures that last for more than one reading: bursts, offsets and steps."""

from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.robust import rolling_median
from truegauge.detectors.dam.settings import MovementSettings

TREND_WINDOW = 15  # changes over which the point's own trend is taken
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
    days: np.ndarray,
    level: np.ndarray,
    unexplained: np.ndarray,
    interval: np.ndarray,
    limit: np.ndarray,
    settings: MovementSettings,
) -> list[Departure]:
    """Follow each jump that the witnesses do not explain, to see whether and when the point comes back."""
    gaps, changes = np.diff(days), np.diff(unexplained)
    # A jump must be the point's own, and stand out from what its witnesses did and from a gap before it.
    bar = np.hypot(limit[1:] * np.maximum(gaps / interval[1:], 1), np.diff(level) - changes)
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
            if departure.stop - start > 1 or not departure.returns:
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
            brief = _is_brief(days[start : start + count], size[:count], settings)
            if brief or count == 1 or least[count - 1] > settings.step_limits * bar:
                return Departure(start, start + count, float(np.median(offsets[:count])), True, brief, offsets[:count])
    after = offsets[:STEP_READINGS]
    before = steady[max(0, start - STEP_READINGS) : start] - steady[start - 1]
    lasting = (np.sign(after[0]) * (after[:, None] - before)).min()
    if lasting > settings.step_limits * bar and start > 1 and len(after) > 1:
        return Departure(start, start + len(after), float(np.median(after)), False, False, after)
    return None


def _is_brief(days: np.ndarray, size: np.ndarray, settings: MovementSettings) -> bool:
    """A few readings within a week, that neither grow nor die away."""
    turns = np.sign(np.diff(size))
    graded = len(size) > 2 and abs(turns.sum()) == len(turns) and size.max() > 1.5 * size.min()
    peaked = len(size) > 2 and size.max() > 2 * max(size[0], size[-1])
    return len(size) <= settings.burst_readings and days[-1] - days[0] < settings.burst_days and not (graded or peaked)
