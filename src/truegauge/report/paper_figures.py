"""The dam paper's figures, from the stage tables: silhouette, memberships, zones, reachability and LOF."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from truegauge.detectors.flags import GROSS_ERROR, REVIEW
from truegauge.report.columns import Columns, calm_range, extremes, take
from truegauge.report.style import GREY, MARKS, SHADES, Figure, Trace, axis, line, marks, plain
from truegauge.report.time_figure import time_span

MOST_NAMED = 45  # points whose names fit along an axis
AGAINST = -0.2  # correlation


def silhouette_figure(silhouettes: pd.DataFrame) -> Figure:
    c, score, chosen = (silhouettes[name].to_numpy() for name in ("c", "silhouette", "chosen"))
    ring = {"symbol": "circle-open", "size": 15, "color": MARKS[REVIEW].colour, "line": {"width": 2}}
    traces = [
        line(c, score, "Silhouette") | {"mode": "lines+markers"},
        {"x": c[chosen], "y": score[chosen], "mode": "markers", "name": "Chosen", "marker": ring},
    ]
    return {"data": traces, "layout": {"xaxis": axis("Number of zones, c", dtick=1), "yaxis": axis("Mean silhouette")}}


def membership_figure(memberships: pd.DataFrame, order: list[str]) -> Figure:
    """A column for each point, in the given order."""
    grid = memberships.astype({"point": str}).pivot(index="zone", columns="point", values="membership")
    grid = grid.reindex(columns=order)
    names = [plain(name) for name in order]
    shading = {"colorscale": SHADES, "zmin": 0, "zmax": 1, "colorbar": {"thickness": 10}, "ygap": 1}
    cells = {"x": names, "y": grid.index.tolist(), "z": grid.round(2).to_numpy().tolist()}
    hover = "%{x}<br>zone %{y}: %{z}<extra></extra>"
    named = len(order) <= MOST_NAMED
    points = {"type": "category", "showticklabels": named, "ticks": "", "showgrid": False, "automargin": True}
    layout = {
        "xaxis": points | {"tickangle": -90, "dtick": 1 if named else None},
        "yaxis": axis("Zone", dtick=1, autorange="reversed", showgrid=False),
    }
    return {"data": [{"type": "heatmap", "hovertemplate": hover, **cells, **shading}], "layout": layout}


def _standardised(outline: Columns) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A point's times and values, freed of unit, datum and any wild value."""
    low, high = calm_range(outline["value"])
    calm = take(outline, (outline["value"] >= low) & (outline["value"] <= high))
    value = (calm["value"] - low) / (high - low or 1)
    return calm["time"], calm["wall"], np.round((value - value.mean()) / (value.std() or 1), 2)


def zone_figure(outlines: Mapping[str, Columns]) -> Figure:
    """A point that moves against the first is turned over: the sign of a gauge is only a convention."""
    drawn = {
        name: _standardised(outline) for name, outline in outlines.items() if (abs(outline["value"]) < 1e300).any()
    }
    traces = []
    for name, (time, x, y) in drawn.items():
        first_time, _, first = next(iter(drawn.values()))
        if np.mean(np.interp(time, first_time, first, 0, 0) * y) < AGAINST:
            name, y = f"{name} (inverted)", -y
        gaps = np.diff(time)
        breaks = np.flatnonzero(gaps > max(gaps.sum() / 40, 6 * np.median(np.r_[gaps, 0]))) + 1
        through = {"x": np.insert(x, breaks, x[breaks]), "y": np.insert(y, breaks, np.nan)}
        traces.append(through | {"name": plain(name), "mode": "lines", "line": {"width": 1}})
    layout = {"xaxis": {"type": "date"}, "yaxis": axis("Standard deviations"), "showlegend": True}
    return {"data": traces, "layout": layout}


def reachability_figure(readings: Columns, most: int) -> Figure | None:
    rows = np.flatnonzero(np.isfinite(readings["position"]) & np.isfinite(readings["reachability"]))
    if not len(rows):
        return None
    rows = rows[np.argsort(readings["position"][rows])]
    x, y = readings["position"][rows].astype(int), readings["reachability"][rows]
    candidate, flag = readings["candidate"][rows].astype(bool), readings["flag"][rows]
    drawn = extremes(y, most)
    shown = candidate & _thinned(np.where(candidate, y, np.nan), flag, most)
    traces = [line(x[drawn], y[drawn], "Reachability", width=1), *_candidates(x[shown], y[shown], flag[shown])]
    return {"data": traces, "layout": {"xaxis": axis("Place in the OPTICS order"), "yaxis": _log("Reachability", y)}}


def lof_figure(readings: Columns, most: int) -> Figure | None:
    rows = np.flatnonzero(np.isfinite(readings["lof"]))
    if not len(rows):
        return None
    rows = rows[_thinned(readings["lof"][rows], readings["flag"][rows], most)]
    lof = readings["lof"][rows]
    traces = _candidates(readings["wall"][rows], lof, readings["flag"][rows])
    return {
        "data": traces,
        "layout": {
            "xaxis": {"type": "date", "range": time_span(readings)},
            "yaxis": _log("LOF", lof),
            "showlegend": True,
        },
    }


def _thinned(scores: np.ndarray, flag: np.ndarray, most: int) -> np.ndarray:
    scored = np.flatnonzero(~np.isnan(scores))
    chosen = np.isin(flag, (REVIEW, GROSS_ERROR))
    chosen[scored[extremes(scores[scored], most)]] = True
    return chosen


def _candidates(x: np.ndarray, y: np.ndarray, flag: np.ndarray) -> list[Trace]:
    kept = ~np.isin(flag, (REVIEW, GROSS_ERROR))
    dots = {"mode": "markers", "name": "Candidate, kept", "marker": {"color": GREY, "size": 4}}
    flagged = [marks(each, x[flag == each], y[flag == each]) for each in (REVIEW, GROSS_ERROR)]
    return [trace for trace in ({"x": x[kept], "y": y[kept], **dots}, *flagged) if len(trace["x"])]


def _log(title: str, values: np.ndarray) -> dict[str, object]:
    """Scores run over several powers of ten."""
    positive = values[values > 0]
    wide = len(positive) and positive.max() > 30 * positive.min()
    return axis(title, type="log", dtick=1, tickformat="~g") if wide else axis(title, rangemode="tozero")
