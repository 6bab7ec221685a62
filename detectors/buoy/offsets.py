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


def describe(
    track: Track, station: np.ndarray, moorings: Moorings | None, settings: BuoySettings
) -> dict[str, list[Part]]:
    """Each table's part for each station."""
    tables: dict[str, list[Part]] = {"offsets": [], "envelopes": [], "frequency": []}
    on_station = np.flatnonzero(station)
    for fixes in np.split(on_station, np.flatnonzero(np.diff(station[on_station])) + 1) if len(on_station) else []:
        for name, part in _station(track[fixes], moorings, settings).items():
            tables[name].append({"station": station[fixes[0]], **part})
    return tables


def distances(reports: Track, offsets: list[Part]) -> tuple[str, np.ndarray, np.ndarray]:
    """Metres from the centre of each fix's station; off station, from the one that the buoy was last on."""
    lat, lon, start = (np.array([part[name] for part in offsets]) for name in ("centre_lat", "centre_lon", "start"))
    centres = reports.plane.project(lat, lon) if offsets else np.array([np.nan])
    return "distance", reports.rows, np.abs(reports.places - centres[np.searchsorted(start[1:], reports.time, "right")])


def _station(track: Track, moorings: Moorings | None, settings: BuoySettings) -> dict[str, Part]:
    plane = Plane.around(track.lat, track.lon)
    places = plane.project(track.lat, track.lon)
    side, cells, cell_of_fix, counts = _frequency(places)

    # The busiest cells that hold the share between them; among equals, those nearest the middle.
    ranked = np.lexsort((np.abs(cells), -counts))
    busiest = ranked[: np.searchsorted(np.cumsum(counts[ranked]), settings.envelope_share * len(track)) + 1]
    busy = (np.bincount(busiest, minlength=len(cells)) > 0)[cell_of_fix]
    corners = _hull(places[busy])
    area, centre = _area_and_centroid(corners)
    centre_lat, centre_lon = plane.unproject(centre)

    eastward = wrapped(track.lon - plane.lon)
    offsets = {
        "start": track.time[0],
        "end": track.time[-1],
        "fixes": len(track),
        "south": track.lat.min(),
        "north": track.lat.max(),
        "west": wrapped(track.lon[eastward.argmin()]),
        "east": wrapped(track.lon[eastward.argmax()]),
        "span_north_south": np.ptp(places.imag),
        "span_east_west": np.ptp(places.real),
        "centre_lat": centre_lat,
        "centre_lon": centre_lon,
        "envelope_share": (busy.sum() + _count_inside(places[~busy], corners)) / len(track),
        "envelope_area": area,
    }
    return {
        "offsets": offsets | _from_sinker(track, moorings, centre_lat, centre_lon),
        "envelopes": {"vertex": np.arange(len(corners)), **_positions(plane, corners)},
        "frequency": {"cell": side, "fixes": counts, **_positions(plane, cells)},
    }


def _positions(plane: Plane, places: np.ndarray) -> dict[str, np.ndarray]:
    return dict(zip(("lat", "lon"), plane.unproject(places), strict=True))


def _frequency(places: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """The side of a square grid, the middle of each cell that has fixes, each fix's cell, and each cell's count."""
    sample = thinned(places)
    width = np.diff(quantile(np.array([sample.real, sample.imag]), (0.01, 0.99))).max()
    # With few fixes a fine grid would hold one in each cell, and show no frequency.
    side = CELL_SIDES[np.searchsorted(CELL_SIDES, width / min(MOST_CELLS_ACROSS, np.sqrt(len(places))))]
    rounded = np.rint((places / side).view(float)).view(complex)
    cell_of_fix, distinct = pd.factorize(rounded.imag * 2**26 + rounded.real, sort=True)
    counts = np.bincount(cell_of_fix)
    cells = np.empty(len(distinct), complex)
    cells[cell_of_fix] = rounded * side
    return side, cells, cell_of_fix, counts


def _hull(places: np.ndarray) -> np.ndarray:
    """The corners, anticlockwise, of the convex polygon around the places."""

    def corners(points: np.ndarray) -> np.ndarray:
        return points[ConvexHull(points.view(float).reshape(-1, 2)).vertices]

    # Fixes on one spot or one line have no hull of their own.
    return corners(np.ravel(corners(np.append(places, places[0] + CLEARANCE))[:, None] + CLEARANCE))


def _area_and_centroid(corners: np.ndarray) -> tuple[float, complex]:
    following = np.roll(corners, -1)
    doubled = (corners.conj() * following).imag
    return doubled.sum() / 2, ((corners + following) * doubled).sum() / (3 * doubled.sum())


def _count_inside(places: np.ndarray, corners: np.ndarray) -> int:
    """Each place is tested against the one edge that lies in its direction from the middle."""
    middle = corners.mean()
    corners = np.roll(corners, -int(np.argmin(np.angle(corners - middle))))
    edge = np.searchsorted(np.angle(corners - middle), np.angle(places - middle)) - 1
    sides = np.roll(corners, -1) - corners
    return int(np.count_nonzero((sides[edge].conj() * (places - corners[edge])).imag >= 0))


def _from_sinker(track: Track, moorings: Moorings | None, lat: float, lon: float) -> dict[str, float]:
    """The offset from the mooring that was in force for most of the stay."""
    sinker_lat = sinker_lon = radius = np.nan
    if moorings is not None and (at := moorings.at(track.time[len(track) // 2])) >= 0:
        sinker_lat, sinker_lon, radius = moorings.lat[at], moorings.lon[at], moorings.radius[at]
    distance, bearing = course(sinker_lat, sinker_lon, lat, lon)
    return {
        "sinker_lat": sinker_lat,
        "sinker_lon": sinker_lon,
        "watch_radius": radius,
        "offset_distance": distance,
        "offset_bearing": bearing,
    }
