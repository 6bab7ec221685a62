"""Whether a stretch of track is a drift: a buoy that keeps going, no faster than wind and current carry it."""

import numpy as np

from truegauge.detectors.buoy.projection import quantile
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import Track
from truegauge.detectors.times import HOUR

LEAST_STEPS = 3  # One or two show no course.
VOYAGE = 12 * HOUR  # A buoy that has just been carried fast is still on board when the vessel slows down.


def drifted(track: Track, moving: np.ndarray | bool, settings: BuoySettings) -> float:
    """How much water the buoy covered by drifting to the fixes that are `moving`, in metres."""
    if len(track) <= LEAST_STEPS:
        return 0.0
    fast = np.abs(track.steps) > settings.drift_speeds[1] * track.seconds + 2 * settings.least_jump
    loose, row = moving & ~fast, np.ones(LEAST_STEPS)
    loose[0] = False
    if len(carried := track.time[np.convolve(fast, row, "same") == LEAST_STEPS]):
        last = carried[np.maximum(np.searchsorted(carried, track.time, "right") - 1, 0)]
        loose &= (track.time < last) | (track.time > last + VOYAGE)
    steps = track.steps * (np.convolve(np.convolve(loose, row, "valid") == LEAST_STEPS, row) > 0)
    # One long step is a buoy laid elsewhere, or a gap in its reports.
    steps[np.argmax(np.abs(steps))] = 0
    way = np.cumsum(steps)
    return float(np.hypot(np.ptp(way.real), np.ptp(way.imag)))


def broke_away(track: Track, noise: np.ndarray | bool, span: float, settings: BuoySettings) -> bool:
    """Whether the buoy drifted, through water in which it never rested, farther than a sinker is dragged."""
    return drifted(track, noise, settings) > max(2 * settings.drift_distance, 5 * span)


def is_drifting(track: Track, span: float, margin: float, settings: BuoySettings) -> bool:
    """Whether a buoy that has not come to rest is adrift, though it may not have gone far yet."""
    if not (covered := drifted(track, True, settings)) > margin:
        return False
    swift = quantile(np.abs(track.steps[1:]) / np.maximum(track.seconds[1:], 1), 0.5) >= settings.drift_speeds[0]
    return bool(swift or covered > max(settings.drift_distance, 4 * span))
