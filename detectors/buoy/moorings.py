"""The register of moorings: where a buoy's sinker lies at each time, and how far its chain lets it go."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.projection import distances_from
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import HOUR, Track
from truegauge.detectors.errors import InputError

ALWAYS = np.datetime64("0001-01-01", "us")


@dataclass(frozen=True)
class Moorings:
    """One buoy's moorings, oldest first. `radius` is NaN where the length of chain is not known."""

    laid: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    radius: np.ndarray

    def at(self, time: np.ndarray) -> np.ndarray:
        """The mooring in force at each time; -1 before the first was laid."""
        return np.searchsorted(self.laid, time, "right") - 1


@dataclass(frozen=True)
class Watch:
    """At each fix: its mooring, its distance from that sinker, and the most that the mooring allows; else -1, NaN."""

    mooring: np.ndarray
    distance: np.ndarray
    allowed: np.ndarray
    chained: np.ndarray
    moorings: Moorings | None

    def sinker(self, fix: int) -> tuple[float, float]:
        if self.moorings is None or self.mooring[fix] < 0:
            return np.nan, np.nan
        return self.moorings.lat[self.mooring[fix]], self.moorings.lon[self.mooring[fix]]

    @property
    def outside(self) -> np.ndarray:
        return self.distance > self.allowed

    @property
    def inside(self) -> np.ndarray:
        return self.chained & (self.distance <= self.allowed)


def by_buoy(register: pd.DataFrame | None, settings: BuoySettings) -> dict[str, Moorings]:
    if register is None:
        return {}
    rows = register[["buoy", "laid", "lat", "lon", "chain_length", "depth"]].dropna(subset=["lat", "lon"])
    rows = rows.assign(laid=rows["laid"].astype("datetime64[us]").fillna(ALWAYS)).drop_duplicates().sort_values("laid")
    faults = {
        "has two moorings with the same date or none. Give each the date on which it was laid": rows.duplicated(
            ["buoy", "laid"]
        ),
        "has a position that is not in decimal degrees": (rows["lat"].abs() > 90) | (rows["lon"].abs() > 360),
        "has a chain shorter than the water is deep. Give both in metres": rows["chain_length"]
        < rows["depth"].abs().fillna(0),
    }
    for fault, found in faults.items():
        if found.any():
            raise InputError(f"moorings: buoy {rows['buoy'][found].iloc[0]!r} {fault}.")
    rows["radius"] = np.sqrt(rows["chain_length"] ** 2 - rows["depth"].fillna(0) ** 2) + settings.watch_margin
    return {
        str(buoy): Moorings(*(own[column].to_numpy() for column in ("laid", "lat", "lon", "radius")))
        for buoy, own in rows.groupby("buoy", observed=True)
    }


def watch(track: Track, moorings: Moorings | None, span: np.ndarray, grain: float, settings: BuoySettings) -> Watch:
    count = len(track)
    mooring, distance, allowed = np.full(count, -1), np.full(count, np.nan), np.full(count, np.nan)
    if moorings is None:
        return Watch(mooring, distance, allowed, np.zeros(count, bool), None)
    # A register gives the day of laying and seldom the hour, so around that day the nearer sinker counts.
    slack = np.timedelta64(int(settings.laid_hours * HOUR), "s")
    earlier, later = moorings.at(track.time - slack), moorings.at(track.time + slack)
    for candidate in (earlier, later) if (earlier != later).any() else (earlier,):
        apart = distances_from(moorings.lat, moorings.lon, candidate, track.lat, track.lon)
        nearer = (candidate >= 0) & ~(apart >= distance)
        mooring[nearer], distance[nearer] = candidate[nearer], apart[nearer]
    radius = moorings.radius[mooring]
    allowed = np.where(np.isnan(radius), np.fmax(settings.ordinary_swing, 2 * span), radius) + grain / 2
    unlaid = (earlier < 0) & ~(distance <= allowed)
    mooring[unlaid], distance[unlaid] = -1, np.nan
    return Watch(mooring, distance, allowed, ~np.isnan(radius), moorings)
