"""A plan of the whole fleet: each buoy at its latest position, by status."""

from collections.abc import Mapping, Sequence

import numpy as np

from truegauge.detectors.buoy.projection import Plane, course, wrapped
from truegauge.report.style import GREEN, GREY, Figure, Trace, axis, plain
from truegauge.report.subjects import Subject

LEAST_ROOM = 0.004  # degrees around the outermost buoys
WIDTH, HEIGHT, LETTER_WIDTH, LINE_HEIGHT = 520, 370, 7, 13  # pixels
CASUALTIES = "now", "known"
# In the order of drawing, so that a casualty lies on top.
LOOKS = {
    "excused": ("Planned work or retired", "square-open", GREY, 9),
    "passed": ("Nothing open", "circle", GREEN, 9),
    "review": ("To review", "diamond", "#c77700", 10),
    "rejected": ("Mostly rejected", "x", "#b3261e", 9),
    "unknown": ("No data, or not evaluated", "circle-open", GREY, 9),
    "known": ("Acknowledged, and going on", "triangle-up-open", "#b3261e", 13),
    "now": ("Going on now", "triangle-up", "#b3261e", 14),
}


def fleet_figures(buoys: Sequence[Subject], homes: Mapping[str, np.ndarray]) -> dict[str, Figure]:
    """The whole fleet and, if a buoy that is far away would shrink the others to a speck, those others.

    Args:
        buoys: The most pressing first.
        homes: The latitude and longitude at which each should be.
    """
    buoys = [buoy for buoy in buoys if buoy.last is not None and np.isfinite(_place(buoy)).all()]
    if not buoys:
        return {}
    places = np.array([_place(buoy) for buoy in buoys])
    due = np.array([homes.get(buoy.name, place) for buoy, place in zip(buoys, places, strict=True)])
    width, away = course(*due[0], *due.T)[0].max(), course(*due.T, *places.T)[0]
    near = [buoy for buoy, distance in zip(buoys, away, strict=True) if distance <= 2 * width]
    return {"fleet": _plan(buoys, homes)} | ({"fleet-near": _plan(near, homes)} if 1 < len(near) < len(buoys) else {})


def _place(buoy: Subject) -> tuple[float, float]:
    return buoy.latest["lat"][-1], buoy.latest["lon"][-1]


def _plan(buoys: Sequence[Subject], homes: Mapping[str, np.ndarray]) -> Figure:
    places = np.array([_place(buoy) for buoy in buoys])
    away = [row for row, buoy in enumerate(buoys) if buoy.status.style in CASUALTIES and buoy.name in homes]
    ways = np.array([(homes[buoys[row].name], places[row], (np.nan, np.nan)) for row in away]).reshape(-1, 2)
    middle = Plane.around(*places.T)
    for degrees in (places, ways):  # unbroken across the date line
        degrees[:, 1] = middle.lon + wrapped(degrees[:, 1] - middle.lon)
    up, across = map(_span, np.r_[places, ways].T)
    stretch = 1 / max(float(np.cos(np.radians(middle.lat))), 0.05)
    pixel = max(np.ptp(up) / HEIGHT, np.ptp(across) / stretch / WIDTH)
    sides = _sides(buoys, places / [pixel, pixel * stretch])

    dotted = {"mode": "lines", "line": {"color": LOOKS["now"][2], "width": 1, "dash": "dot"}, "hoverinfo": "skip"}
    traces: list[Trace] = [{"x": ways[:, 1], "y": ways[:, 0], "showlegend": False, **dotted}]
    for style, (label, symbol, colour, size) in LOOKS.items():
        if rows := [row for row, buoy in enumerate(buoys) if buoy.status.style == style]:
            marker = {"symbol": symbol, "color": colour, "size": size}
            about = _named([buoys[row] for row in rows], [sides[row] for row in rows])
            traces.append({"x": places[rows, 1], "y": places[rows, 0], "name": label, "marker": marker, **about})
    frame = {"ticksuffix": "°", "showline": True, "mirror": True}
    layout = {
        "xaxis": axis("Longitude", range=across, **frame),
        "yaxis": axis("Latitude", range=up, scaleanchor="x", scaleratio=stretch, **frame),
        "showlegend": True,
        "legend": {"traceorder": "reversed"},
    }
    return {"data": traces, "layout": layout}


def _named(buoys: Sequence[Subject], sides: Sequence[str | None]) -> Trace:
    return {
        "mode": "markers+text",
        "text": [plain(buoy.name) if side else "" for buoy, side in zip(buoys, sides, strict=True)],
        "textposition": [f"middle {side or 'right'}" for side in sides],
        "hovertext": [plain(f"{buoy.name}: {buoy.status.words}") for buoy in buoys],
        "hoverinfo": "text",
        "customdata": [buoy.name for buoy in buoys],
        "meta": "subjects",
        "cliponaxis": False,
    }


def _sides(buoys: Sequence[Subject], pixels: np.ndarray) -> list[str | None]:
    """The side on which each name covers no earlier one. If there is none, the name is only in the tooltip."""
    taken, sides = np.empty((0, 3)), []
    for buoy, (y, x) in zip(buoys, pixels, strict=True):
        length = LETTER_WIDTH * (len(buoy.name) + 1)
        level = taken[np.abs(taken[:, 0] - y) < LINE_HEIGHT]
        choices = {"right": (x, x + length), "left": (x - length, x)}
        free = (
            side for side, (left, right) in choices.items() if not ((level[:, 1] < right) & (level[:, 2] > left)).any()
        )
        sides.append(side := next(free, None))
        if side:
            taken = np.r_[taken, [(y, *choices[side])]]
    return sides


def _span(degrees: np.ndarray) -> list[float]:
    low, high = float(np.nanmin(degrees)), float(np.nanmax(degrees))
    room = max(0.1 * (high - low), LEAST_ROOM)
    return [low - room, high + room]
