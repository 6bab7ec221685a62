"""The last stage: the paper's offset statistics, for each station of a buoy."""

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull

from truegauge.detectors.buoy.moorings import Moorings
from truegauge.detectors.buoy.projection import Plane, course, quantile, thinned, wrapped
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.tables import Part
from truegauge.detectors.buoy.track import Track

CELL_SIDES = np.outer(10.0 ** np.arange(8), [1, 2, 5]).ravel()  # m
MOST_CELLS_ACROSS = 25
# The envelope stands this far (m) outside its fixes, so that it has an area and holds them after rounding.
CLEARANCE = 0.05 * np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j])

SAMPLE = np.dtype([("station", "<i4"), ("fixes", "<i4"), ("time", "<i8"), ("lat", "<f8"), ("lon", "<f8")])
SAMPLE_SIZE = 256  # fixes of one station in one block


def sample_of(track: Track, station: np.ndarray, *, every_fix: bool) -> np.ndarray:
    """Fixes that stand for those on station, each for so many `fixes`. The first, last and outermost are among them."""
    parts = [np.zeros(0, SAMPLE)]
    for number in np.flatnonzero(np.bincount(station)[1:]) + 1:
        chosen, weights = np.flatnonzero(station == number), np.ones(1)
        if not every_fix and len(chosen) > 2 * SAMPLE_SIZE:
            lat, lon = track.lat[chosen], wrapped(track.lon[chosen] - track.plane.lon)
            ends = np.array([0, lat.argmin(), lat.argmax(), lon.argmin(), lon.argmax(), -1])
            shares = np.diff(np.arange(SAMPLE_SIZE + 1) * (len(chosen) - len(ends)) // SAMPLE_SIZE)
            chosen, weights = np.r_[chosen[ends], thinned(chosen, SAMPLE_SIZE)], np.r_[np.ones(len(ends)), shares]
        parts.append(part := np.empty(len(chosen), SAMPLE))
        part["station"], part["fixes"], part["time"] = number, weights, track.time[chosen]
        part["lat"], part["lon"] = track.lat[chosen], track.lon[chosen]
    return np.concatenate(parts)


def describe(samples: list[np.ndarray], moorings: Moorings | None, settings: BuoySettings) -> dict[str, list[Part]]:
    """Each table's part for each station, from the samples of all of a buoy's blocks."""
    tables: dict[str, list[Part]] = {"offsets": [], "envelopes": [], "frequency": []}
    sample = np.concatenate(samples)
    for own in np.split(sample, np.flatnonzero(np.diff(sample["station"])) + 1) if len(sample) else []:
        for name, part in _station(own["time"], own["lat"], own["lon"], own["fixes"], moorings, settings).items():
            tables[name].append({"station": own["station"][0], **part})
    return tables


def _station(
    time: np.ndarray,
    lat: np.ndarray,
    lon: np.ndarray,
    fixes: np.ndarray,
    moorings: Moorings | None,
    settings: BuoySettings,
) -> dict[str, Part]:
    plane, total = Plane.around(lat, lon), fixes.sum()
    places = plane.project(lat, lon)
    side, cells, cell_of_fix = _grid(places)
    counts = np.bincount(cell_of_fix, fixes)

    # The busiest cells that hold the share between them; among equals, those nearest the middle.
    ranked = np.lexsort((np.abs(cells), -counts))
    busiest = ranked[: np.searchsorted(np.cumsum(counts[ranked]), settings.envelope_share * total) + 1]
    within = (np.bincount(busiest, minlength=len(cells)) > 0)[cell_of_fix]
    hull = _hull(places[within])
    corners, edges = hull.points[hull.vertices] @ [1, 1j], hull.equations
    within[~within] = (_points(places[~within]) @ edges[:, :2].T + edges[:, 2] <= 0).all(axis=1)
    centre_lat, centre_lon = plane.unproject(_centroid(corners))

    eastward = wrapped(lon - plane.lon)
    offsets = {
        "start": time.min(),
        "end": time.max(),
        "fixes": total,
        "south": lat.min(),
        "north": lat.max(),
        "west": wrapped(lon[eastward.argmin()]),
        "east": wrapped(lon[eastward.argmax()]),
        "span_north_south": np.ptp(places.imag),
        "span_east_west": np.ptp(places.real),
        "centre_lat": centre_lat,
        "centre_lon": centre_lon,
        "envelope_share": fixes[within].sum() / total,
        "envelope_area": hull.volume,
    }
    return {
        "offsets": offsets | _from_sinker(time[len(time) // 2], moorings, centre_lat, centre_lon),
        "envelopes": {"vertex": np.arange(len(corners)), **_positions(plane, corners)},
        "frequency": {"cell": side, "fixes": counts, **_positions(plane, cells)},
    }


def _positions(plane: Plane, places: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(("lat", "lon"), plane.unproject(places), strict=True))


def _grid(places: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The side of a square grid, the middle of each cell that has fixes, and each fix's cell."""
    sample = thinned(places)
    width = np.diff(quantile(np.array([sample.real, sample.imag]), (0.01, 0.99))).max()
    # With few fixes a fine grid would hold one in each cell, and show no frequency.
    side = CELL_SIDES[np.searchsorted(CELL_SIDES, width / min(MOST_CELLS_ACROSS, np.sqrt(len(places))))]
    rounded = np.rint((places / side).view(float)).view(complex)
    cell_of_fix, distinct = pd.factorize(rounded.imag * 2**26 + rounded.real, sort=True)
    cells = np.empty(len(distinct), complex)
    cells[cell_of_fix] = rounded * side
    return side, cells, cell_of_fix


def _points(places: np.ndarray) -> np.ndarray:
    return places.view(float).reshape(-1, 2)


def _hull(places: np.ndarray) -> ConvexHull:
    # Fixes on one spot or one line have no hull of their own.
    tight = ConvexHull(_points(np.append(places, places[0] + CLEARANCE)))
    return ConvexHull(_points(np.ravel((tight.points[tight.vertices] @ [1, 1j])[:, None] + CLEARANCE)))


def _centroid(corners: np.ndarray) -> complex:
    following = np.roll(corners, -1)
    doubled = (corners.conj() * following).imag
    return complex(((corners + following) * doubled).sum() / (3 * doubled.sum()))


def _from_sinker(midway: int, moorings: Moorings | None, lat: float, lon: float) -> dict[str, float]:
    """The offset from the mooring that was in force for most of the stay."""
    sinker_lat = sinker_lon = radius = np.nan
    if moorings is not None and (at := moorings.at(midway)) >= 0:
        sinker_lat, sinker_lon, radius = moorings.lat[at], moorings.lon[at], moorings.radius[at]
    distance, bearing = course(sinker_lat, sinker_lon, lat, lon)
    return {
        "sinker_lat": sinker_lat,
        "sinker_lon": sinker_lon,
        "watch_radius": radius,
        "offset_distance": distance,
        "offset_bearing": bearing,
    }
