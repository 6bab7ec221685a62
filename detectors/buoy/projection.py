"""Positions as metres east and north of an origin, right across the date line and at the poles.

A place on the plane is a complex number, east + north·j, so `abs(a - b)` is a distance in metres.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

EARTH_RADIUS = 6_371_008.8
METRES_PER_DEGREE = EARTH_RADIUS * np.pi / 180
# Metres within which two positions are in the same waters, whatever their error.
SAME_WATERS = 100_000
# Shares of the way along a track. The golden ratio spreads them evenly without falling in step with the tide.
SPREAD = np.arange(2000) * 0.6180339887498949 % 1


@dataclass(frozen=True)
class Plane:
    """The azimuthal equidistant projection: distances and bearings from the origin are true on the sphere."""

    lat: Any
    lon: Any

    @classmethod
    def around(cls, lat: np.ndarray, lon: np.ndarray) -> "Plane":
        """Put the origin amid the positions, whatever wild ones they hold."""
        phi, lam = np.radians(thinned(lat, 200)), np.radians(thinned(lon, 200))
        x, y, z = quantile(np.array([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)]), 0.5)
        return cls(np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x)))

    def project(self, lat: ArrayLike, lon: ArrayLike) -> Any:
        origin, phi, turn = np.radians(self.lat), np.radians(lat), np.radians(np.subtract(lon, self.lon))
        sin, cos, origin_sin, origin_cos = np.sin(phi), np.cos(phi), np.sin(origin), np.cos(origin)
        forward = cos * np.cos(turn)
        east, north = cos * np.sin(turn), origin_cos * sin - origin_sin * forward
        chord = np.sqrt(east * east + north * north)
        arc = np.arctan2(chord, origin_sin * sin + origin_cos * forward)
        return (east + 1j * north) * (EARTH_RADIUS * arc / np.maximum(chord, 1e-300))

    def unproject(self, place: Any) -> tuple[Any, Any]:
        origin, arc = np.radians(self.lat), np.abs(place) / EARTH_RADIUS
        level = place * np.sinc(arc / np.pi) / EARTH_RADIUS
        up = np.sin(origin) * np.cos(arc) + np.cos(origin) * level.imag
        forward = np.cos(origin) * np.cos(arc) - np.sin(origin) * level.imag
        lat = np.degrees(np.arctan2(up, np.hypot(forward, level.real)))
        return lat, wrapped(self.lon + np.degrees(np.arctan2(level.real, forward)))


def course(from_lat: ArrayLike, from_lon: ArrayLike, lat: ArrayLike, lon: ArrayLike) -> tuple[Any, Any]:
    """Great-circle distance in metres, and bearing in degrees clockwise from north."""
    place = Plane(from_lat, from_lon).project(lat, lon)
    return np.abs(place), np.degrees(np.arctan2(place.real, place.imag)) % 360


def wrapped(lon: Any) -> Any:
    """Bring longitudes within ±180°, and leave those that are untouched."""
    return lon - 360 * np.round(lon / 360)


def thinned(values: np.ndarray, most: int = len(SPREAD)) -> np.ndarray:
    """A sample for a quantile."""
    if len(values) <= most:
        return values
    return values[(SPREAD[:most] * len(values)).astype(np.intp)]


def quantile(values: np.ndarray, share: float | tuple[float, ...]) -> Any:
    """The value of that rank along the last axis. On a few hundred values `np.quantile` takes ten times as long."""
    last = values.shape[-1] - 1
    rank = [round(each * last) for each in share] if isinstance(share, tuple) else round(share * last)
    return np.sort(values)[..., rank][()]
