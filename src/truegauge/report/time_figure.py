"""A series over time with its flags, on a scale that one wild value does not flatten."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from truegauge.detectors.flags import GROSS_ERROR, MISSING, PASSED, REVIEW
from truegauge.detectors.times import YEAR
from truegauge.report.columns import (
    FEWEST_AROUND,
    MOST_AROUND,
    Columns,
    around,
    calm_range,
    decimals_of,
    extremes,
    rounded,
)
from truegauge.report.completeness import paces
from truegauge.report.style import BLUE, GREY, MARKS, PALE, Figure, Trace, axis, line, marks, padded, plain, titled

MOST_DOTS = 300  # a series this short shows each reading as a dot
LONGEST_MARKED_RUN = 60  # a longer run of one flag is a line through every reading, with marks along it
REVIEW_STEP = 3  # an error or two among readings for review does not end their run
FINEST = 1e-5  # of the scale
HOVER = "%{x}<br>%{y}<extra></extra>"


def time_figure(
    readings: Columns,
    quantity: str,
    unit: str,
    most: int,
    *,
    moments: np.ndarray | None = None,
    limits: Sequence[float] = (),
) -> Figure:
    """Draw about `most` readings, and besides them every flagged one.

    Args:
        readings: `value`, `flag` and `reason`; optionally `expected`, `read_as`, and `raw` if `value` is corrected.
        moments: Other series' flags, around which this one is evidence and so is not thinned.
        limits: Action limits.
    """
    time, value, flag = readings["time"], readings["value"], readings["flag"]
    noted = (flag != PASSED) | readings["reason"].astype(bool)
    kept = (flag <= REVIEW) & np.isfinite(value)
    low, high = _scale(readings, kept, limits)
    step, decimals = (high - low) * FINEST, decimals_of(value[kept] if kept.any() else value)

    drawn, detailed, reach = np.ones(len(time), bool), np.ones(len(time), bool), MOST_AROUND
    if len(time) > most:
        # Within a long run of flags, a line of their own draws every reading.
        own = noted & (flag != MISSING)
        own[own] = _runs(np.flatnonzero(own))[1]
        anchors = own.copy()
        if moments is not None:
            anchors[np.searchsorted(time, moments).clip(max=len(time) - 1)] = True
        near, reach = around(anchors, most // 2)
        drawn = near | extremes(np.where(kept, value, np.nan), most // 2)
        detailed = around(own, most // 2)[0]

    traces = _lines(readings, np.flatnonzero(kept), drawn, step)
    if "raw" in readings and (readings["raw"] != value)[kept].any():
        traces[0]["name"] = "Corrected"
        raw = np.where(readings["raw"] != value, readings["raw"], np.nan)[drawn & kept]
        traces.append(line(readings["wall"][drawn & kept], raw, "Raw", PALE, zorder=-1, hovertemplate=HOVER))
    if "expected" in readings and np.isfinite(readings["expected"]).any():
        expected = rounded(np.where(detailed, readings["expected"], np.nan)[drawn], step * (10 if drawn.all() else 100))
        dashed = {"line": {"color": GREY, "width": 1.2, "dash": "dot"}, "visible": "legendonly", "meta": "expected"}
        traces.append(line(readings["wall"][drawn], expected, "Expected") | dashed)
    for each in MARKS:
        traces += _flagged(readings, np.flatnonzero(noted & (flag == each)), each)
    traces += _off_scale(readings, low, high)
    suffix = plain(f" {unit}" if unit else "")
    for trace in traces:
        if "hovertemplate" in trace:
            trace["hovertemplate"] = trace["hovertemplate"].replace("%{y}", f"%{{y}}{suffix}")
    meta = {"thinned": not drawn.all(), "reach": reach, "widest": [low, high], "decimals": decimals, "unit": unit}
    shapes = [*map(_limit, limits), *_joins(readings)]
    return {"data": traces, "layout": _layout(quantity, time_span(readings), meta) | {"shapes": shapes}}


def context_figure(
    readings: Columns, column: str, quantity: str, unit: str, most: int, moments: np.ndarray | None = None
) -> Figure:
    """A load or the weather: a series with no flags."""
    count = len(readings["time"])
    unflagged = {"value": readings[column], "flag": np.full(count, PASSED), "reason": np.full(count, None)}
    series = {name: readings[name] for name in ("time", "wall")} | unflagged
    return time_figure(series, quantity, unit, most, moments=moments)


def outline_figure(outline: Columns, quantity: str, unit: str) -> Figure:
    """A line through the extremes of a series. A report may hold a thousand, so it is kept cheap."""
    wall, value = outline["wall"], outline["value"]
    scale = padded(float(value.min()), float(value.max())) if len(value) else [0.0, 1.0]
    meta = {"thinned": True, "reach": FEWEST_AROUND, "widest": scale, "decimals": decimals_of(value), "unit": unit}
    span = [str(end).replace("T", " ") for end in wall[[0, -1]]] if len(wall) else None
    return {"data": [line(wall, value, "Outline", hovertemplate=HOVER)], "layout": _layout(quantity, span, meta)}


def _layout(quantity: str, span: list[str] | None, meta: dict[str, Any]) -> dict[str, Any]:
    return {
        "xaxis": {"type": "date", "range": span},
        "yaxis": axis(titled(quantity, meta["unit"]), range=meta["widest"], hoverformat=f".{meta['decimals']}f"),
        # Marks with no place on the scale sit at its edges, wherever the user zooms.
        "yaxis2": {"overlaying": "y", "range": [0, 1], "visible": False, "fixedrange": True},
        "shapes": [],
        "margin": {"l": 80},  # the same for all, so that stacked series line up
        "showlegend": True,
        "meta": meta,
    }


def _scale(readings: Columns, kept: np.ndarray, limits: Sequence[float]) -> list[float]:
    value, flag = readings["value"], readings["flag"]
    low, high = calm_range(value[kept] if kept.any() else value[flag != MISSING])
    # Movement is what the reader came for. However far out, the scale holds two kept readings in a row,
    # and one that passed for a reason.
    sound = kept & (np.abs(value) < 1e300)
    moving, explained = value[sound], value[sound & (flag == PASSED) & readings["reason"].astype(bool)]
    low = float(np.r_[low, np.maximum(moving[1:], moving[:-1]), explained].min())
    high = float(np.r_[high, np.minimum(moving[1:], moving[:-1]), explained].max())
    room = (high - low) / 2
    others = np.r_[value[flag != MISSING], limits]
    raw = readings.get("raw", value)
    near = np.r_[others[(others >= low - room) & (others <= high + room)], raw[sound & (raw != value)]]
    return padded(float(near.min(initial=low)), float(near.max(initial=high)))


def time_span(readings: Columns) -> list[str] | None:
    """A few readings dated decades away by a bad clock do not squeeze the others into a corner."""
    time = readings["time"]
    if not len(time):
        return None
    few = len(time) // 10
    sound = np.r_[time[readings["flag"] == PASSED], time[[few, -1 - few]]]
    room = max(np.ptp(sound), YEAR)
    wall = readings["wall"][(time >= sound.min() - room) & (time <= sound.max() + room)]
    margin = (wall[-1] - wall[0]) // 80 or np.timedelta64(1, "D")
    return [str(end).replace("T", " ") for end in (wall[0] - margin, wall[-1] + margin)]


def _lines(readings: Columns, kept: np.ndarray, drawn: np.ndarray, step: float) -> list[Trace]:
    """The line through the kept readings, broken at long gaps, and dots where no line would show them."""
    time = readings["time"][kept]
    gaps = np.diff(time)
    long = gaps > np.maximum(4 * paces(time)[:-1], gaps.sum() / 200)
    opens, closes = np.r_[True, long][: len(kept)], np.r_[long, True][: len(kept)]
    chosen = drawn[kept] | opens | closes
    x, y = readings["wall"][kept[chosen]], rounded(readings["value"][kept[chosen]], step)
    breaks = np.flatnonzero(opens[chosen])[1:]
    traces = [line(np.insert(x, breaks, x[breaks]), np.insert(y, breaks, np.nan), "Readings", hovertemplate=HOVER)]
    dots = {"marker": {"color": BLUE, "size": 4}}
    if len(kept) <= MOST_DOTS:
        traces[0] |= dots | {"mode": "lines+markers"}
    elif (alone := (opens & closes)[chosen]).any():
        traces.append({"x": x[alone], "y": y[alone], "mode": "markers", "showlegend": False, "name": ""} | dots)
    return traces


def _flagged(readings: Columns, rows: np.ndarray, flag: int) -> list[Trace]:
    if not len(rows):
        return []
    x, y, reasons = readings["wall"][rows], readings["value"][rows], readings["reason"][rows]
    blank = np.isnan(y) | (flag == MISSING)
    step = REVIEW_STEP if flag == REVIEW else 1
    long, marked = _runs(rows, step)

    traces: list[Trace] = []
    at_foot = {"yaxis": "y2", "hovertemplate": "%{x}<br>no value: %{text}<extra></extra>"}
    in_place = {"hovertemplate": "%{x}<br>%{y}: %{text}<extra></extra>"}
    for part, heights, placing in ((~blank, y, in_place), (blank, np.full(len(y), 0.025), at_foot)):
        if (run := part & long).any():
            breaks = np.flatnonzero(np.diff(rows[run]) > step) + 1
            through = np.insert(x[run], breaks, x[run][breaks]), np.insert(heights[run], breaks, np.nan)
            group: Trace = {"showlegend": False, "legendgroup": MARKS[flag].label, "yaxis": placing.get("yaxis", "y")}
            traces.append(line(*through, MARKS[flag].label, MARKS[flag].colour, 1.6, meta=flag, **group))
        if (shown := part & marked).any():
            first = not any(trace["mode"] == "markers" for trace in traces)
            text = reasons[shown].tolist()
            traces.append(marks(flag, x[shown], heights[shown], text=text, meta=flag, showlegend=first, **placing))
    return traces


def _runs(rows: np.ndarray, step: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """Which rows lie in a long run, and which get a mark: all in a short run, and some twenty along a long one."""
    opens = np.flatnonzero(np.diff(rows, prepend=-1 - step) > step)
    lengths = np.diff(np.r_[opens, len(rows)])
    length, place = np.repeat(lengths, lengths), np.arange(len(rows)) - np.repeat(opens, lengths)
    long = length > LONGEST_MARKED_RUN
    return long, ~long | (place % np.maximum(length // 20, 1) == 0) | (place == length - 1)


def _off_scale(readings: Columns, low: float, high: float) -> list[Trace]:
    """Arrowheads at the edge, for values beyond the scale."""
    value, flag = readings["value"], readings["flag"]
    rows = np.flatnonzero(((value < low) | (value > high)) & (flag != MISSING))
    if not len(rows):
        return []
    rows = rows[_runs(rows)[1]]
    above = value[rows] > high
    marker = {
        "symbol": np.where(above, "triangle-up", "triangle-down").tolist(),
        "color": [BLUE if each == PASSED else MARKS[each].colour for each in flag[rows].tolist()],
        "size": 9,
    }
    text = [f"{value[row]:.10g}: {plain(readings['reason'][row] or 'passed')}" for row in rows]
    place = {"x": readings["wall"][rows], "y": np.where(above, 0.98, 0.02), "yaxis": "y2", "mode": "markers"}
    hover = {"text": text, "customdata": value[rows], "hovertemplate": "%{x}<br>%{text}<extra></extra>"}
    return [place | hover | {"name": "Off the scale", "cliponaxis": False, "marker": marker, "meta": "off-scale"}]


def _limit(limit: float) -> dict[str, object]:
    stroke = {"color": MARKS[GROSS_ERROR].colour, "width": 1, "dash": "dash"}
    across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": limit, "y1": limit}
    return across | {"line": stroke, "name": f"Action limit {limit:g}", "showlegend": True}


def _joins(readings: Columns) -> Iterator[dict[str, object]]:
    """An upright line where the readings begin to come under another name, as from a gauge that replaced another."""
    names = readings.get("read_as", np.empty(0))
    changes = np.flatnonzero(names[1:] != names[:-1]) + 1
    for name, row in dict(zip(names[changes[::-1]], changes[::-1], strict=True)).items():
        if name != names[0]:
            at = str(readings["wall"][row]).replace("T", " ")
            upright = {"type": "line", "yref": "paper", "y0": 0, "y1": 1, "x0": at, "x1": at}
            stroke = {"color": GREY, "width": 1.3, "dash": "dashdot"}
            yield upright | {"line": stroke, "name": plain(f"{name} follows {names[row - 1]}"), "showlegend": True}
