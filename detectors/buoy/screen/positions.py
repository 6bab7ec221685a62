"""Latitudes and longitudes that are no position."""

import numpy as np

from truegauge.detectors.buoy.projection import SAME_WATERS
from truegauge.detectors.buoy.track import Track
from truegauge.detectors.flags import GROSS_ERROR, MISSING, NO_DATA_CODES
from truegauge.detectors.verdicts import Verdict

NO_LATITUDE = 91  # AIS sends 91 and 181 for "not available".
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
