"""Abrupt departures that last for more than one reading: bursts, offsets and steps."""

from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.robust import rolling_median
from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.dam.settings import MovementSettings

TREND_WINDOW = 15  # changes over which the point's own trend is taken
SUDDEN_WINDOW = 5  # changes against whose median a predicted one is sudden
SHOULDER = 0.7  # limits by which the changes beside a burst may scatter
UNEVEN = 1.5  # a departure that grows or dies away by this factor is no burst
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
    track: Scaled, unexplained: np.ndarray, limit: np.ndarray, settings: MovementSettings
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
    large = np.minimum(np.abs(jumps), np.abs(changes)) > settings.burst_limits * bar
    for start in (np.flatnonzero(large) + 1).tolist():
        if start <= resume:
            continue
        if departure := _returning(days, steady, start, bar[start - 1], settings):
            resume = departure.stop
            witnesses_ended_it = abs(sudden[departure.stop - 1]) > abs(departure.offsets[-1]) / 2
            if departure.stop - start > 1 and not witnesses_ended_it:  # a single reading is judged by its residual
                departures.append(departure)
        elif departure := _step(steady, start, bar[start - 1], settings):
            departures.append(departure)
    return departures


def _returning(
    days: np.ndarray, steady: np.ndarray, start: int, bar: float, settings: MovementSettings
) -> Departure | None:
    """The departure that begins at `start`, if the point stays well away until it comes back."""
    offsets = steady[start : start + settings.offset_readings + 1] - steady[start - 1]
    size = np.abs(offsets)
    nearest_yet = np.minimum.accumulate(size)[:-1]
    back = np.flatnonzero(size[1:] < np.maximum(settings.return_share * nearest_yet, bar / 2))
    if not len(back):
        return None
    count = int(back[0]) + 1
    stop, nearest, offsets = start + count, nearest_yet[count - 1], offsets[:count]
    if count == 1:
        return Departure(start, stop, float(offsets[0]), True, True, offsets)
    if nearest <= max(settings.burst_limits * bar, size[count] / settings.return_share / 2):
        return None
    # Real movement leads in or tails off, which shows in the change before the jump or after the return.
    around = steady[np.clip([start - 2, start - 1, stop, stop + 1], 0, len(steady) - 1)]
    shoulder = max(abs(around[1] - around[0]), abs(around[3] - around[2]))
    brief = shoulder < max(settings.return_share * nearest, SHOULDER * bar) and _is_brief(
        days[start:stop], offsets, settings
    )
    # The way out of one spike and the way into another are no offset.
    between_spikes = np.abs(around[[0, 3]] - around[1] - offsets[[0, -1]]).min() < nearest / 2
    if brief or (nearest > settings.step_limits * bar and not between_spikes):
        return Departure(start, stop, float(np.median(offsets)), True, bool(brief), offsets)
    return None


def _step(steady: np.ndarray, start: int, bar: float, settings: MovementSettings) -> Departure | None:
    """The step at `start`, if each of the readings after it is well beyond each of those before."""
    after = steady[start : start + STEP_READINGS] - steady[start - 1]
    before = steady[max(0, start - STEP_READINGS) : start] - steady[start - 1]
    if (
        min(len(before), len(after)) > 1
        and (np.sign(after[0]) * (after[:, None] - before)).min() > settings.step_limits * bar
    ):
        return Departure(start, start + len(after), float(np.median(after)), False, False, after)
    return None


def _is_brief(days: np.ndarray, offsets: np.ndarray, settings: MovementSettings) -> bool:
    """A few readings within a week, that neither grow nor die away."""
    if len(days) > settings.burst_readings or days[-1] - days[0] >= settings.burst_days:
        return False
    if len(days) <= 2 or offsets.min() < 0 < offsets.max():
        return True
    size = np.abs(offsets)
    graded = abs(np.sign(np.diff(size)).sum()) == len(size) - 1 and size.max() > UNEVEN * size.min()
    return not graded and size.max() <= UNEVEN * max(size[0], size[-1])
