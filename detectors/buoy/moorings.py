"""The register of moorings: where a buoy's sinker lies at each time, and how far from it the buoy may go."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.tables import microseconds
from truegauge.detectors.buoy.track import Track
from truegauge.detectors.errors import InputError
from truegauge.detectors.times import HOUR, NO_TIME

ALWAYS = -(2**60)  # The time of laying of an undated mooring.
NUMBERS = ("lat", "lon", "chain_length", "depth", "radius", "assigned_lat", "assigned_lon")


class Moorings(NamedTuple):
    """One buoy's moorings, oldest first: their sinkers, and their watch circles. `radius` is NaN if not known."""

    laid: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    watch_lat: np.ndarray
    watch_lon: np.ndarray
    radius: np.ndarray

    def at(self, time: np.ndarray | int) -> np.ndarray:
        """The mooring in force at each time; -1 before the first was laid."""
        return np.searchsorted(self.laid, time, "right") - 1


@dataclass(frozen=True)
class Watch:
    """At each fix: its mooring (-1 if none), its watch circle's centre and radius, and where it lies against them.

    A circle that is only assumed can show that a buoy is outside, but never that it is inside.
    """

    mooring: np.ndarray
    centre: np.ndarray
    radius: np.ndarray
    assumed: np.ndarray
    outside: np.ndarray
    inside: np.ndarray


def dates(register: pd.DataFrame, column: str, missing: int) -> np.ndarray:
    times = microseconds(register[column]) if column in register else np.full(len(register), NO_TIME)
    return np.where(times == NO_TIME, missing, times)


def by_buoy(register: pd.DataFrame | None, settings: BuoySettings) -> dict[str, Moorings]:
    if register is None:
        return {}
    numbers = register.reindex(columns=list(NUMBERS)).to_numpy(float)
    lat, lon, chain, depth, radius, assigned_lat, assigned_lon = numbers.T
    names, laid = register["buoy"].to_numpy(str), dates(register, "laid", ALWAYS)
    faults = {
        "has a position that is not in decimal degrees": (np.fmax(abs(lat), abs(assigned_lat)) > 90)
        | (np.fmax(abs(lon), abs(assigned_lon)) > 360),
        "has a chain shorter than its depth. Give both in metres": (chain < depth) | (chain <= 0),
        "has a radius that is not above zero": radius <= 0,
    }
    for fault, found in faults.items():
        if found.any():
            raise InputError(f"moorings: buoy {str(names[found][0])!r} {fault}.")
    # A radius is measured from the assigned position, and a chain from the sinker.
    assigned = ~np.isnan(assigned_lat + assigned_lon)
    sinker = np.where(np.isnan(lat + lon), (assigned_lat, assigned_lon), (lat, lon))
    centre = np.where(assigned & ~np.isnan(radius), (assigned_lat, assigned_lon), sinker)
    reach = np.sqrt(chain**2 - np.nan_to_num(depth) ** 2) + settings.watch_margin
    rows = np.c_[sinker.T, centre.T, np.where(np.isnan(radius), reach, radius)]

    chosen: dict[str, list[int]] = {}
    for row in np.argsort(laid, kind="stable"):
        earlier = chosen.setdefault(str(names[row]), [])
        # A row that only gives the aid another transponder is the same mooring.
        if np.isnan(rows[row, :2]).any() or (earlier and np.array_equal(rows[row], rows[earlier[-1]], equal_nan=True)):
            continue
        if earlier and laid[row] == laid[earlier[-1]]:
            raise InputError(
                f"moorings: buoy {str(names[row])!r} has two moorings with the same date or none. "
                "Give each the date on which it was laid."
            )
        earlier.append(row)
    return {buoy: Moorings(laid[own], *rows[own].T) for buoy, own in chosen.items() if own}


def watch(
    track: Track, moorings: Moorings | None, span: np.ndarray, error: np.ndarray, settings: BuoySettings
) -> Watch:
    """`error` is how far each fix may lie from the buoy's true position."""
    if moorings is None:
        unknown, no = np.full(len(track), np.nan), np.zeros(len(track), bool)
        return Watch(np.full(len(track), -1), unknown + 0j, unknown, no, no, no)
    # The last entry stands for the time before the first mooring was laid.
    centres = np.append(track.plane.project(moorings.watch_lat, moorings.watch_lon), np.nan)
    radii, usual = np.append(moorings.radius, np.nan), np.fmax(settings.ordinary_swing, 2 * span)
    mooring, slack = moorings.at(track.time), settings.laid_hours * HOUR
    # A register gives the day of laying and seldom the hour, so around that day the fixes say when it was.
    for new in np.flatnonzero(moorings.laid > ALWAYS):
        start, stop = np.searchsorted(track.time, moorings.laid[new] + np.array([-slack, slack]))
        old, here = (np.abs(track.places[start:stop] - centres[each]) for each in (new - 1, new))
        arrived = here < old if new else here <= np.fmax(radii[new], usual[start:stop])
        change = start + np.argmin(np.r_[0, np.cumsum(np.where(arrived, 1, -1))])
        mooring[start:change], mooring[change:stop] = np.minimum(mooring[start:change], new - 1), new
    assumed = np.isnan(radii)[mooring]
    radius = np.where(assumed, usual, radii[mooring])
    beyond = np.abs(track.places - centres[mooring]) - radius - error
    return Watch(mooring, centres[mooring], radius, assumed, beyond > 0, ~assumed & (beyond <= 0))
