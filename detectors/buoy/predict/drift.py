"""Whether a stretch of track is a drift: a buoy that keeps going, no faster than wind and current carry it."""

import numpy as np

from truegauge.detectors.buoy.projection import quantile
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import Track

LEAST_STEPS = 3  # One or two show no course.


def drifted(track: Track, start: int, stop: int, moving: np.ndarray, settings: BuoySettings) -> float:
    """How much water the buoy covered by drifting at the fixes from `start` to `stop` that are `moving`, in metres."""
    steps = track.steps[start:stop]
    reach = settings.drift_speeds[1] * track.seconds[start:stop] + 2 * settings.least_jump
    loose = moving[start:stop] & (np.abs(steps) <= reach)
    if len(steps) < LEAST_STEPS:
        return 0.0
    in_a_row = np.convolve(np.convolve(loose, np.ones(LEAST_STEPS), "valid") == LEAST_STEPS, np.ones(LEAST_STEPS)) > 0
    steps = steps * in_a_row
    # One long step is a buoy laid elsewhere, or a gap in its reports.
    steps[np.argmax(np.abs(steps))] = 0
    way = np.append(0, np.cumsum(steps))
    return float(np.hypot(np.ptp(way.real), np.ptp(way.imag)))


def broke_away(track: Track, start: int, stop: int, noise: np.ndarray, span: float, settings: BuoySettings) -> bool:
    """Whether the buoy drifted, through water in which it never rested, farther than a sinker is dragged."""
    return drifted(track, start, stop, noise, settings) > max(2 * settings.drift_distance, 5 * span)


def speed(track: Track, start: int, stop: int) -> float:
    """The median speed, in m/s, at which the buoy came to the fixes from `start` to `stop`."""
    seconds = track.seconds[start:stop]
    speeds = np.abs(track.steps[start:stop][seconds > 0]) / seconds[seconds > 0]
    return float(quantile(speeds, 0.5)) if len(speeds) else 0.0
