"""A buoy from above, in metres: where it lay, its envelope, its sinker, and the fixes that are flagged."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.projection import Plane, thinned
from truegauge.detectors.flags import GROSS_ERROR, MISSING, NOT_EVALUATED, PASSED, REVIEW
from truegauge.report.columns import Columns, calm_range, take
from truegauge.report.style import GREEN, GREY, INK, MARKS, SHADES, Figure, Trace, axis, line, marks

MOST_DOTS = 600
MOST_CELLS = 40  # each way from the busiest
HOVER = "%{customdata}<br>%{x:,.0f} m east, %{y:,.0f} m north<extra>%{fullData.name}</extra>"


@dataclass(frozen=True)
class Station:
    offsets: Mapping[str, Any]
    envelope: pd.DataFrame
    frequency: pd.DataFrame


def stations_by_buoy(tables: Mapping[str, pd.DataFrame]) -> dict[str, list[Station]]:
    """Each buoy's stations, in order, from the stage tables."""
    keys = ["buoy", "station"]
    envelopes = dict(list(tables["envelopes"].sort_values("vertex").groupby(keys, observed=True)))
    cells = dict(list(tables["frequency"].groupby(keys, observed=True)))
    stations: dict[str, list[Station]] = {}
    for offsets in tables["offsets"].sort_values("station").to_dict("records"):
        key = offsets["buoy"], offsets["station"]
        stations.setdefault(str(key[0]), []).append(Station(offsets, envelopes[key], cells[key]))
    return stations


def plans(fixes: Columns, stations: Sequence[Station]) -> list[Figure]:
    """The latest station and, if the buoy has been well outside that view, the whole track. None without a position."""
    fixes = take(fixes, (np.abs(fixes["lat"]) <= 90) & (np.abs(fixes["lon"]) <= 360) & (fixes["flag"] != MISSING))
    kept = fixes["flag"] != GROSS_ERROR
    if not len(kept):
        return []
    plane, origin = _origin(take(fixes, kept) if kept.any() else fixes, stations)
    places = plane.project(fixes["lat"], fixes["lon"])
    away = _is_away(fixes)
    track = _robust_corners(places[kept] if kept.any() else places)
    everything = _box(np.r_[track, places[1:][away[1:] & away[:-1]], _outline(plane, stations)])
    near = _box(_outline(plane, stations[-1:])) if stations else everything
    views = {"Where it lay": everything}
    if everything[1] > 2.5 * near[1]:
        views = {"Its latest station" if len(stations) > 1 else "Its station": near, "Whole track": everything}
    return [
        _plan(fixes, places, plane, stations, box, {"title": title if stations else "Positions", "origin": origin})
        for title, box in views.items()
    ]


def _is_away(fixes: Columns) -> np.ndarray:
    """The fixes of an incident, which are as far away after a person has accepted them as before."""
    return (fixes["flag"] == REVIEW) | ((fixes["flag"] == PASSED) & fixes["reason"].astype(bool))


def _origin(fixes: Columns, stations: Sequence[Station]) -> tuple[Plane, str]:
    plane, name = Plane.around(fixes["lat"], fixes["lon"]), "the middle of the fixes"
    if stations:
        last = stations[-1].offsets
        part, name = ("sinker", "the sinker") if pd.notna(last["sinker_lat"]) else ("centre", "the envelope's centre")
        plane = Plane(last[f"{part}_lat"], last[f"{part}_lon"])
    return plane, f"{name}, {plane.lat:.5f}°, {plane.lon:.5f}°"


def _robust_corners(places: np.ndarray) -> np.ndarray:
    return np.array(calm_range(places.real)) + 1j * np.array(calm_range(places.imag))


def _outline(plane: Plane, stations: Sequence[Station]) -> np.ndarray:
    """Places that a view of these stations must hold."""
    parts = [np.empty(0, complex)]
    for station in stations:
        at = station.offsets
        parts.append(_robust_corners(_places(plane, station.frequency)))
        parts.append(_places(plane, station.envelope))
        if pd.notna(at["sinker_lat"]):
            sinker = plane.project(at["sinker_lat"], at["sinker_lon"])
            # A buoy that lies far from its sinker would shrink to a dot beside it.
            if at["offset_distance"] < 4 * max(at["span_north_south"], at["span_east_west"]) or len(stations) > 1:
                parts.append(sinker + np.nan_to_num(at["watch_radius"]) * np.array([1 + 1j, -1 - 1j]))
    return np.concatenate(parts)


def _box(places: np.ndarray) -> tuple[complex, float]:
    """The middle and half the side of a square around the places."""
    low, high = complex(places.real.min(), places.imag.min()), complex(places.real.max(), places.imag.max())
    return (low + high) / 2, max(0.62 * (high - low).real, 0.62 * (high - low).imag, 5)


def _plan(
    fixes: Columns,
    places: np.ndarray,
    plane: Plane,
    stations: Sequence[Station],
    box: tuple[complex, float],
    meta: dict[str, str],
) -> Figure:
    middle, half = box
    flag, wall = fixes["flag"], fixes["wall"]
    inside = _reach(places - middle) <= half
    seen = [each for each in stations if (_reach(_places(plane, each.envelope) - middle) <= half).any()]
    # From afar a station is a speck, and its cells could not be told apart.
    traces = [_frequency(plane, each) for each in seen if each.frequency["cell"].iloc[0] > half / 150]
    dots = _sample(places, np.flatnonzero((flag == PASSED) & inside))
    dot = {"name": "Passed", "mode": "markers", "marker": {"color": INK, "size": 2, "opacity": 0.35}}
    traces.append(_xy(places[dots]) | dot | {"customdata": wall[dots], "hovertemplate": HOVER})
    traces += _track(places, fixes, inside, half)
    for each in (NOT_EVALUATED, REVIEW, GROSS_ERROR):
        rows = np.flatnonzero((flag == each) & inside)
        if len(rows := rows if each == GROSS_ERROR else thinned(rows, MOST_DOTS // 4)):
            traces.append(marks(each, **_xy(places[rows]), customdata=wall[rows], hovertemplate=HOVER, meta=each))
            traces[-1]["marker"]["size"] -= 2
    traces += _beyond(places[beyond := (flag == GROSS_ERROR) & ~inside], wall[beyond], box)
    traces += _moorings(plane, seen, stations)
    if len(last := np.flatnonzero(flag != GROSS_ERROR)[-1:]) and inside[last[0]]:
        star = {"symbol": "star", "size": 12, "color": "white", "line": {"color": INK, "width": 1.3}}
        about = {"name": "Last fix", "mode": "markers", "customdata": wall[last], "hovertemplate": HOVER}
        traces.append(_xy(places[last]) | about | {"marker": star})
    square = {"constrain": "domain", "tickformat": ",~f", "showline": True, "mirror": True}
    layout = {
        "xaxis": axis("East (m)", range=[middle.real - half, middle.real + half], **square),
        "yaxis": axis("North (m)", range=[middle.imag - half, middle.imag + half], scaleanchor="x", **square),
        "coloraxis": {"colorscale": SHADES, "cmin": 0, "showscale": False},
        "showlegend": True,
        "legend": {"orientation": "v", "x": 1.02, "y": 1, "yanchor": "top"},
        "meta": meta,
    }
    return {"data": traces, "layout": layout}


def _sample(places: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Some of the rows, with the farthest in each direction."""
    if len(rows) <= MOST_DOTS:
        return rows
    farthest = [(places[rows] * turn).real.argmax() for turn in np.exp(2j * np.pi * np.arange(16) / 16)]
    return np.union1d(thinned(rows, MOST_DOTS), rows[farthest])


def _track(places: np.ndarray, fixes: Columns, inside: np.ndarray, half: float) -> list[Trace]:
    """A line through every fix of an incident, from the kept fix before it; to the pixel, and so without repeats."""
    kept = fixes["flag"] != GROSS_ERROR
    away, inside = _is_away(fixes)[kept], inside[kept]
    on_line = (away | np.r_[away[1:], False]) & (inside | np.r_[inside[1:], False] | np.r_[False, inside[:-1]])
    if not (rows := np.flatnonzero(on_line)).size:
        return []
    path = np.insert(places[kept][rows], np.flatnonzero(np.diff(rows) > 1) + 1, complex(np.nan, np.nan))
    pixel = 10 ** np.round(np.log10(half / 250))
    path = np.round(path / pixel) * pixel
    path = path[np.r_[True, path[1:] != path[:-1]]]
    mark = MARKS[REVIEW]
    # Months off station would otherwise paint over the frequencies.
    opacity = float(np.clip(150 / len(rows), 0.12, 0.7))
    quiet = {"showlegend": False, "legendgroup": mark.label, "hoverinfo": "skip", "opacity": opacity}
    return [line(**_xy(path), name=mark.label, colour=mark.colour, width=0.8) | quiet]


def _beyond(places: np.ndarray, wall: np.ndarray, box: tuple[complex, float]) -> list[Trace]:
    """Rejected fixes outside the view, as arrowheads at its edge."""
    if not len(places):
        return []
    middle, half = box
    away = places - middle
    marker = {"symbol": "arrow", "angle": np.round(90 - np.angle(away, deg=True)), "size": 9}
    hover = "%{customdata}<br>%{text:,} m from the origin<extra>Rejected</extra>"
    about = {"customdata": wall, "text": np.round(np.abs(places)), "hovertemplate": hover, "meta": GROSS_ERROR}
    look = {"name": "Rejected, far", "mode": "markers", "marker": marker | {"color": MARKS[GROSS_ERROR].colour}}
    return [_xy(middle + away * (0.98 * half / _reach(away))) | about | look]


def _frequency(plane: Plane, station: Station) -> Trace:
    places, counts = _places(plane, station.frequency), station.frequency["fixes"].to_numpy()
    side, busiest = float(station.frequency["cell"].iloc[0]), places[counts.argmax()]
    cells = np.round((places - busiest) / side)
    near = _reach(cells) <= MOST_CELLS
    column, row = cells.real[near].astype(int), cells.imag[near].astype(int)
    grid = np.full((np.ptp(row) + 1, np.ptp(column) + 1), np.nan)
    grid[row - row.min(), column - column.min()] = counts[near]
    corner = {"x0": busiest.real + column.min() * side, "y0": busiest.imag + row.min() * side, "dx": side, "dy": side}
    hover = {"hovertemplate": f"%{{z}} fixes in this {side:g} m square<extra></extra>", "hoverongaps": False}
    return {"type": "heatmap", "z": grid.tolist(), "coloraxis": "coloraxis", **corner, **hover}


def _moorings(plane: Plane, seen: Sequence[Station], stations: Sequence[Station]) -> list[Trace]:
    if not stations:
        return []
    gap = [complex(np.nan, np.nan)]
    offsets = {name: np.array([each.offsets[name] for each in stations]) for name in stations[0].offsets}
    centres = plane.project(offsets["centre_lat"], offsets["centre_lon"])
    outlines = [np.r_[corners, corners[:1], gap] for corners in (_places(plane, each.envelope) for each in seen)]
    numbers = {"text": [f"  {number}" for number in offsets["station"]], "textposition": "top right"}
    centre = {"name": "Centre", "marker": {"symbol": "cross", "size": 10, "color": GREEN}, "mode": "markers"}
    traces = [
        line(**_xy(np.concatenate([gap, *outlines])), name="Envelope", colour=GREEN, width=2),
        _xy(centres) | centre | (numbers | {"mode": "markers+text"} if len(stations) > 1 else {}),
    ]
    if (moored := pd.notna(offsets["sinker_lat"])).any():
        sinkers = plane.project(offsets["sinker_lat"][moored], offsets["sinker_lon"][moored])
        marker = {"symbol": "square", "size": 8, "color": INK, "line": {"color": "white", "width": 1}}
        traces.append(_xy(sinkers) | {"name": "Sinker", "mode": "markers", "marker": marker})
        turn = np.r_[np.exp(2j * np.pi * np.arange(73) / 72), gap]
        circles = (sinkers[:, None] + offsets["watch_radius"][moored].astype(float)[:, None] * turn).ravel()
        if np.isfinite(circles).any():
            dashed = {"line": {"color": GREY, "width": 1.3, "dash": "dash"}}
            traces.append(line(**_xy(circles), name="Watch circle") | dashed)
    return traces


def _places(plane: Plane, table: pd.DataFrame) -> np.ndarray:
    return plane.project(table["lat"].to_numpy(), table["lon"].to_numpy())


def _reach(places: np.ndarray) -> np.ndarray:
    return np.maximum(np.abs(places.real), np.abs(places.imag))


def _xy(places: np.ndarray) -> dict[str, Any]:
    return {"x": np.round(places.real, 1), "y": np.round(places.imag, 1)}
