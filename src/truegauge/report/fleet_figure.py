"""A plan of the whole fleet: each buoy at its latest position, by status."""

from collections.abc import Sequence

import numpy as np

from truegauge.detectors.buoy.projection import Plane, wrapped
from truegauge.report.style import GREEN, GREY, Figure, Trace, axis, plain
from truegauge.report.subjects import Subject

MOST_NAMED = 30  # in a larger fleet, only the buoys that are not healthy have their names beside them
LEAST_SPAN = 0.004  # degrees
LOOKS = {
    "excused": ("Planned work or retired", "square-open", GREY, 9),
    "passed": ("Nothing open", "circle", GREEN, 9),
    "review": ("To review", "diamond", "#c77700", 10),
    "rejected": ("Mostly rejected", "x", "#b3261e", 9),
    "unknown": ("No data, or not evaluated", "circle-open", GREY, 9),
    "known": ("Acknowledged, and lasts", "triangle-up-open", "#b3261e", 13),
    "now": ("Needs a person", "triangle-up", "#b3261e", 14),
}


def fleet_figure(buoys: Sequence[Subject], stations: dict[str, tuple[float, float]]) -> Figure | None:
    """A dotted line leads to a casualty from the place in `stations` where it should be."""
    placed = [buoy for buoy in buoys if buoy.last is not None and np.isfinite(buoy.latest["lat"][-1])]
    if not placed:
        return None
    lat, lon = (np.array([buoy.latest[part][-1] for buoy in placed]) for part in ("lat", "lon"))
    middle = Plane.around(lat, lon)

    def east(longitude: np.ndarray) -> np.ndarray:
        """Unbroken across the date line."""
        return np.round(middle.lon + wrapped(longitude - middle.lon), 6)

    traces: list[Trace] = []
    for style, (label, symbol, colour, size) in LOOKS.items():
        rows = [row for row, buoy in enumerate(placed) if buoy.status.style == style]
        names = [placed[row].name for row in rows]
        if homes := [
            (row, stations[name])
            for row, name in zip(rows, names, strict=True)
            if name in stations and style in ("now", "known")
        ]:
            ways = np.array([place for row, home in homes for place in (home, (lat[row], lon[row]), (np.nan, np.nan))])
            dotted = {"mode": "lines", "line": {"color": colour, "width": 1, "dash": "dot"}, "hoverinfo": "skip"}
            traces.append({"x": east(ways[:, 1]), "y": ways[:, 0], "showlegend": False, **dotted})
        if rows:
            named = len(placed) <= MOST_NAMED or style in ("now", "known")
            traces.append({
                "x": east(lon[rows]),
                "y": lat[rows].round(6),
                "name": label,
                "mode": "markers+text" if named else "markers",
                "marker": {"symbol": symbol, "color": colour, "size": size},
                "text": list(map(plain, names)),
                "textposition": "top center",
                "hovertext": [plain(f"{placed[row].name}: {placed[row].status.words}") for row in rows],
                "hoverinfo": "text",
                "customdata": names,
                "meta": "subjects",
                "cliponaxis": False,
            })  # fmt: skip
    x, y = (np.concatenate([trace[part] for trace in traces]) for part in "xy")
    frame = {"ticksuffix": "°", "showline": True, "mirror": True}
    stretch = 1 / max(float(np.cos(np.radians(middle.lat))), 0.05)
    layout = {
        "xaxis": axis("Longitude", range=_span(x), **frame),
        "yaxis": axis("Latitude", range=_span(y), scaleanchor="x", scaleratio=stretch, **frame),
        "showlegend": True,
        "legend": {"traceorder": "reversed"},
    }
    return {"data": traces, "layout": layout}


def _span(degrees: np.ndarray) -> list[float]:
    low, high = float(np.nanmin(degrees)), float(np.nanmax(degrees))
    room = max(0.1 * (high - low), LEAST_SPAN)
    return [low - room, high + room]
