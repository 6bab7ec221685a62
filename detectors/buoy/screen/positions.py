"""Latitudes and longitudes that are no position, and how finely the others are written."""

import numpy as np

from truegauge.detectors.buoy.projection import METRES_PER_DEGREE, SAME_WATERS, thinned
from truegauge.detectors.buoy.track import Track
from truegauge.detectors.flags import GROSS_ERROR, MISSING, NO_DATA_CODES
from truegauge.detectors.verdicts import Verdict

NO_LATITUDE = 91  # AIS sends 91 and 181 for "not available".
# Loggers round to decimals of a degree or of a minute, or to seconds. Degrees, coarsest first.
ROUNDINGS = np.array([1 / 60, 0.01, 1 / 600, 0.001, 1 / 3600, 1 / 6000, 0.0001])
# Degrees by which a rounded position can change when it is stored with five decimals or in 32 bits.
STORAGE_ERROR = 8e-6
FAULTS = {
    "blank": (MISSING, "no-position", "The latitude or the longitude is blank or unreadable."),
    "coded": (
        MISSING,
        "no-position",
        "Latitude {:g}° and longitude {:g}° are what a receiver sends when it has no fix.",
    ),
    "swapped": (
        GROSS_ERROR,
        "swapped-coordinates",
        "Latitude {:g}° and longitude {:g}° are a position only when exchanged.",
    ),
    "impossible": (GROSS_ERROR, "impossible-position", "Latitude {:g}° and longitude {:g}° are no place on Earth."),
}


def is_position(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Longitudes may run from 0 to 360."""
    return (np.abs(lat) <= 90) & (lon >= -180) & (lon <= 360) & ((lat != 0) | (lon != 0))


def grid_of(track: Track) -> float:
    """The diagonal, in metres, of the grid to which the logger rounds positions; 0 if it is finer than GPS."""
    units = np.array([thinned(track.lat, 300), thinned(track.lon, 300)])[:, None] / ROUNDINGS[:, None]
    whole = np.rint(units)
    on_grid = (np.abs(units - whole) < np.minimum(0.04, STORAGE_ERROR / ROUNDINGS)[:, None]).mean(axis=2) > 0.9
    # A buoy that always reports 24.4° shows no grid of a kilometre: it has to be seen stepping along it.
    on_grid &= (ROUNDINGS <= 0.001) | ((np.abs(np.diff(whole)) == 1).sum(axis=2) > 4)
    sides = (on_grid * ROUNDINGS).max(axis=1)
    # Longitude may lose one digit more than latitude. A greater difference is a coordinate that does not change.
    north, east = np.minimum(sides, 10 * max(sides.min(), ROUNDINGS[-1] / 6))
    return METRES_PER_DEGREE * float(np.hypot(north, east * np.cos(np.radians(track.plane.lat))))


def without_position(reports: Track) -> list[Verdict]:
    """Why each of these reports has no position."""
    if not len(reports):
        return []
    lat, lon, codes = reports.lat, reports.lon, np.array(NO_DATA_CODES)
    blank = ~(np.isfinite(lat) & np.isfinite(lon))
    # -99.9 is a code only where it cannot be a coordinate.
    coded = ((lat == 0) & (lon == 0)) | (lat == NO_LATITUDE) | (lat[:, None] == codes).any(axis=1)
    coded |= (np.abs(lon) > 180) & (lon[:, None] == codes).any(axis=1)
    swapped = is_position(lon, lat)
    swapped[swapped] = np.abs(reports.plane.project(lon[swapped], lat[swapped])) < SAME_WATERS
    fault = np.argmax([blank, coded, swapped, np.ones_like(blank)], axis=0)
    return [
        Verdict(reports.rows[own], flag, reason, list(map(sentence.format, lat[own].tolist(), lon[own].tolist())))
        for number, (flag, reason, sentence) in enumerate(FAULTS.values())
        if (own := fault == number).any()
    ]
