"""When planned work really began. A buoy can break away while it waits for the tender."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter

from truegauge.detectors.buoy.drift import drifted
from truegauge.detectors.buoy.service import PlannedWork
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import Track
from truegauge.detectors.times import HOUR, SECOND

SLOWEST_TOW = 0.8  # m/s
LEAST_DRIFT = 6 * HOUR


def after_any_drift(work: PlannedWork, reports: Track, placed: np.ndarray, settings: BuoySettings) -> PlannedWork:
    """The period of work, less a drift with which it begins: hours of steady movement, slower than any tow."""
    track = reports[placed & (reports.time >= work.start) & (reports.time <= work.end)]
    if not len(track):
        return work
    # Wrong fixes have not been found yet.
    east, north = (median_filter(axis, 5, mode="nearest") for axis in (track.places.real, track.places.imag))
    track = replace(track, places=east + 1j * north)
    speed = np.abs(track.steps) / np.maximum(track.seconds, 1)
    carried = np.argmax(np.append(speed, np.inf) > settings.drift_speeds[1])
    moving = np.flatnonzero(speed[:carried] >= settings.drift_speeds[0])
    slow = track.seconds[moving[speed[moving] < SLOWEST_TOW]]
    if np.minimum(slow * SECOND, track.cadence).sum() < LEAST_DRIFT or len(slow) < len(moving) / 2:
        return work
    far = drifted(track[:carried], True, settings) > 4 * settings.drift_distance
    return work._replace(start=min(int(track.time[moving[-1]]) + SECOND, work.end)) if far else work
