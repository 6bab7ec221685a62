"""What all figures share. A figure is a plain Plotly dictionary, so that making one imports no Plotly."""

import html
from typing import Any, NamedTuple

import numpy as np

from truegauge.detectors.flags import GROSS_ERROR, MISSING, NOT_EVALUATED, PASSED, REVIEW

Figure = dict[str, Any]
Trace = dict[str, Any]

INK, BLUE, GREY, PALE, GRID, GREEN = "#1d2733", "#2b5d8a", "#66707c", "#aab2bc", "#e6e9ed", "#1a7a5e"


class Mark(NamedTuple):
    label: str
    symbol: str
    colour: str
    size: int


# Told apart by shape as well as colour. A reading that passed is marked only if it has a reason.
MARKS = {
    PASSED: Mark("Kept, with a reason", "circle-open", GREEN, 6),
    NOT_EVALUATED: Mark("Not evaluated", "square-open", GREY, 7),
    REVIEW: Mark("For review", "diamond", "#c77700", 7),
    GROSS_ERROR: Mark("Rejected", "x", "#b3261e", 8),
    MISSING: Mark("Missing", "line-ns-open", GREY, 10),
}
_AXIS = {
    "gridcolor": GRID,
    "zeroline": False,
    "linecolor": "#b8c0c9",
    "ticks": "outside",
    "tickcolor": "#b8c0c9",
    "title": {"standoff": 6},
}
TEMPLATE = {
    "layout": {
        "font": {"family": "system-ui, 'Segoe UI', 'Noto Sans', sans-serif", "size": 12, "color": INK},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 64, "r": 12, "t": 12, "b": 44},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "font": {"color": INK}, "namelength": -1},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "traceorder": "normal"},
        "colorway": [BLUE, "#c77700", GREEN, "#8a4f9e", "#b3261e", "#3aa0c9", "#7a6a2f", GREY],
        "xaxis": _AXIS,
        "yaxis": _AXIS | {"exponentformat": "e", "minexponent": 6, "automargin": True},
    }
}
SHADES = [[0, "#eef4fa"], [1, BLUE]]


def plain(text: object) -> str:
    """Plotly reads tags and, in a notebook, TeX in every label."""
    return html.escape(str(text), quote=False).replace("$", "&#36;")


def marks(flag: int, x: np.ndarray, y: np.ndarray, **more: Any) -> Trace:
    label, symbol, colour, size = MARKS[flag]
    marker = {"symbol": symbol, "color": colour, "size": size}
    return {"x": x, "y": y, "mode": "markers", "name": label, "legendgroup": label, "marker": marker, **more}


def line(x: np.ndarray, y: np.ndarray, name: str, colour: str = BLUE, width: float = 1.2, **more: Any) -> Trace:
    return {"x": x, "y": y, "mode": "lines", "name": name, "line": {"color": colour, "width": width}, **more}


def axis(title: str, **more: Any) -> dict[str, Any]:
    return {"title": {"text": plain(title)}, **more}


def titled(quantity: str, unit: str) -> str:
    return f"{quantity} ({unit})" if unit else quantity


def padded(low: float, high: float) -> list[float]:
    room = 0.08 * (high - low) or max(abs(low) / 100, 1)
    return [low - room, high + room]
