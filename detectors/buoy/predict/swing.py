"""How far a buoy usually swings, measured so that no wild fix, move or drift inflates it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from truegauge.detectors.buoy.projection import METRES_PER_DEGREE, thinned
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import HOUR, Track

# A short record is cut into at least 8 stretches, so that one incident spoils few of them.
LEAST_STRETCHES = 8
LEAST_FIXES = 12
# The swing is the upper quartile of a month of stretches: spring tides count, and a new mooring has its own.
NEIGHBOURS = 31
DART_FIXES = 300
# Loggers round to decimals of a degree or of a minute, or to seconds. Degrees, coarsest first.
ROUNDINGS = (1 / 60, 0.01, 1 / 600, 0.001, 1 / 3600, 1 / 6000, 0.0001)
# Degrees by which a rounded position can change when it is stored with five decimals or in 32 bits.
STORAGE_ERROR = 8e-6


@dataclass(frozen=True)
class Swing:
    """In metres at each fix: the diagonal of the swing, and how far one fix in twenty darts off and back."""

    span: np.ndarray
    dart: np.ndarray

    def __getitem__(self, which: Any) -> "Swing":
        return Swing(self.span[which], self.dart[which])


def measure(places: np.ndarray, cadence: float, grain: float, settings: BuoySettings) -> Swing:
    tame = np.flatnonzero(_near_running_median(places, max(settings.least_jump, 1.5 * grain)))
    size = min(settings.stretch_hours * HOUR / cadence, len(tame) / LEAST_STRETCHES)
    size = min(max(int(size), LEAST_FIXES), len(tame))
    members = tame[: len(tame) // size * size].reshape(-1, size)
    stretches = places[members]
    low, high = np.quantile(stretches.real, [0.03, 0.97], axis=1) + 1j * np.quantile(
        stretches.imag, [0.03, 0.97], axis=1
    )
    spans = np.abs(high - low)
    moored = _moored(spans, (low + high) / 2, settings)
    if not moored.any():
        return Swing(np.full(len(places), settings.least_swing), _darts(places))
    around = pd.Series(spans[moored]).rolling(NEIGHBOURS, center=True, min_periods=1).quantile(0.75, "lower")
    span = np.interp(np.arange(len(places)), members[moored, size // 2], around)
    return Swing(np.maximum(span, grain), _darts(places))


def detours(left: np.ndarray, places: np.ndarray, back: np.ndarray) -> np.ndarray:
    """How far each place lies from the straight way between the fixes on either side."""
    out, across = places - left, back - left
    along = ((out * across.conj()).real / np.maximum(np.abs(across) ** 2, 1e-9)).clip(0, 1)
    return np.abs(out - along * across)


def _darts(places: np.ndarray) -> np.ndarray:
    darts = np.pad(detours(places[:-2], places[1:-1], places[2:]), 1)
    blocks = max(len(darts) // DART_FIXES, 1)
    size = len(darts) // blocks
    usual = np.quantile(darts[: blocks * size].reshape(blocks, size), 0.95, axis=1)
    return np.interp(np.arange(len(places)), (np.arange(blocks) + 0.5) * size, usual)


def grain_of(track: Track) -> float:
    """The diagonal, in metres, of the grid to which the logger rounds positions; 0 if it is finer than GPS."""
    lat, lon = thinned(track.lat), thinned(track.lon)
    north, east = _rounding(lat), _rounding(lon)
    # Longitude may lose one digit more than latitude. A greater difference is a coordinate that does not change.
    north, east = np.minimum([north, east], 10 * max(min(north, east), ROUNDINGS[-1] / 6))
    return METRES_PER_DEGREE * float(np.hypot(north, east * np.cos(np.radians(np.median(lat)))))


def _rounding(degrees: np.ndarray) -> float:
    for unit in ROUNDINGS:
        units = degrees / unit
        on_grid = np.mean(np.abs(units - np.round(units)) < min(0.04, STORAGE_ERROR / unit)) > 0.9
        # A buoy that always reports 24.4° shows no grid of a kilometre: it has to be seen stepping along it.
        if on_grid and (unit <= 0.001 or np.sum(np.abs(np.diff(np.round(units))) == 1) > 4):
            return unit
    return 0.0


def _near_running_median(places: np.ndarray, least: float) -> np.ndarray:
    middle = median_filter(places.real, 7, mode="mirror") + 1j * median_filter(places.imag, 7, mode="mirror")
    apart = np.abs(places - middle)
    return apart <= max(least, 4 * np.quantile(thinned(apart), 0.7))


def _moored(spans: np.ndarray, centres: np.ndarray, settings: BuoySettings) -> np.ndarray:
    """Stretches of ordinary width, and wider ones whose water the buoy is also in two stretches earlier or later."""
    apart = np.pad(np.abs(centres[2:] - centres[:-2]), 2, constant_values=np.inf)
    returns = np.minimum(apart[:-2], apart[2:])[: len(spans)] < spans / 2
    # The tide carries a loose buoy to and fro as well, but over far more water than its mooring did.
    modest = spans < max(4 * settings.ordinary_swing, 10 * np.quantile(spans, 0.05))
    return (spans <= settings.ordinary_swing) | (returns & modest)
