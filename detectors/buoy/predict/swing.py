"""How far a buoy usually swings and how accurate its feed is, measured so that no wild fix or drift inflates them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.ndimage import median_filter

from truegauge.detectors.buoy.projection import quantile, thinned
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.times import HOUR

TIDAL_DAY = 25 * HOUR
WIDEST_SWING = 10_000  # m: that of a mooring in the deep ocean
# A short record is cut into at least 8 stretches, so that one incident spoils few of them.
LEAST_STRETCHES, LEAST_FIXES = 8, 12
# The swing is the upper quartile of a month of stretches: spring tides count, and a new mooring has its own.
MONTH = 31
# For a circular normal error, the radius that holds 95% of fixes, over the median distance between two of them.
RADIUS_PER_STEP = 1.47


@dataclass(frozen=True)
class Swing:
    """In metres at each fix.

    `span` is the diagonal of the swing.
    `error` is the feed's accuracy: the radius that holds 95% of its fixes around the buoy's true position.
    """

    span: np.ndarray
    error: np.ndarray

    def __getitem__(self, which: Any) -> "Swing":
        return Swing(self.span[which], self.error[which])


def measure(places: np.ndarray, cadence: float, grid: float, settings: BuoySettings) -> Swing:
    """The swing that the fixes of one feed show."""
    tame = np.flatnonzero(_near_running_median(places, max(settings.least_jump, 1.5 * grid)))
    size = min(max(int(min(TIDAL_DAY / cadence, len(tame) / LEAST_STRETCHES)), LEAST_FIXES), len(tame))
    members = tame[: len(tame) // size * size].reshape(-1, size)
    stretches = places[members]
    low, high = (quantile(stretches.real, (0.03, 0.97)) + 1j * quantile(stretches.imag, (0.03, 0.97))).T
    spans = np.abs(high - low)
    moored = _moored(spans, (low + high) / 2, settings)
    if size < 3 or not moored.any():
        return Swing(*np.full((2, len(places)), [[max(settings.least_swing, grid)], [grid / 2]]))
    stretches, middles = stretches[moored], members[moored, size // 2]

    def usual(values: np.ndarray, share: float) -> np.ndarray:
        return np.interp(np.arange(len(places)), middles, quantile(_windows(values, MONTH), share))

    # Error parts any two fixes. The swing does not: some lag is short enough, or brings the buoy back with the tide.
    lags = {1, 2, min(round(TIDAL_DAY / 2 / cadence) or 1, size // 2)}
    steps = [quantile(np.abs(stretches[:, lag:] - stretches[:, :-lag]), 0.5) for lag in lags]
    error = RADIUS_PER_STEP * usual(np.min(steps, axis=0), 0.5)
    return Swing(np.maximum(usual(spans[moored], 0.75), grid), np.maximum(error, grid / 2))


def _windows(values: np.ndarray, size: int) -> np.ndarray:
    """A row of `size` values around each value. Near an end of the record the row is shifted inwards."""
    size = min(size, len(values))
    return values[(np.arange(len(values)) - size // 2).clip(0, len(values) - size)[:, None] + np.arange(size)]


def _near_running_median(places: np.ndarray, least: float) -> np.ndarray:
    middle = median_filter(places.real, 7, mode="mirror") + 1j * median_filter(places.imag, 7, mode="mirror")
    apart = np.abs(places - middle)
    return apart <= max(least, 4 * quantile(thinned(apart), 0.7))


def _moored(spans: np.ndarray, centres: np.ndarray, settings: BuoySettings) -> np.ndarray:
    """Stretches of ordinary width, and wider ones in whose water the buoy stays for days."""
    stays = quantile(np.abs(_windows(centres, 7) - centres[:, None]), 0.67) < spans / 2
    # The tide carries a loose buoy to and fro as well, but over far more water than its mooring did.
    widest = min(max(4 * settings.ordinary_swing, 10 * np.sort(spans)[: LEAST_STRETCHES // 2][-1]), WIDEST_SWING)
    return (spans <= settings.ordinary_swing) | (stays & (spans < widest))
