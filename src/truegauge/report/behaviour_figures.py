"""The behaviour model's evidence: its band, its parts, and the readings against the reservoir level."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from truegauge.detectors.flags import PASSED, REVIEW
from truegauge.detectors.times import DAY, duration
from truegauge.report.columns import Columns, calm_range, extremes, rounded, take
from truegauge.report.completeness import paces
from truegauge.report.style import BLUE, GREEN, GREY, INK, Figure, Trace, axis, line, marks, padded

PARTS = {
    "level": ("Level", BLUE),
    "temperature": ("Temp.", "#b3261e"),
    "season": ("Season", "#c77700"),
    "rain": ("Rain", "#3aa0c9"),
    "trend": ("Time", INK),
    "witnesses": ("Witnesses", GREEN),
}
BAND = "rgba(26, 122, 94, 0.16)"
AGES = [[0, "#cfd6de"], [1, BLUE]]


def with_band(figure: Figure, model: Columns, most: int) -> Figure:
    """Add to a point's series the band in which the model expects its readings."""
    if len(model["time"]) < 2:
        return figure
    low, high = figure["layout"]["meta"]["widest"]
    model = take(model, extremes(model["expected"], most))
    # One outline for each unbroken stretch, since a fill would bridge the gaps.
    cuts, count = _after_gaps(model["time"]), len(model["time"])
    rows = np.concatenate([np.r_[part, part[::-1], part[0]] for part in np.split(np.arange(count), cuts)])
    sides = np.concatenate([np.r_[[1.0] * size, [-1.0] * size, np.nan] for size in np.diff([0, *cuts, count])])
    edge = rounded(model["expected"][rows] + sides * model["band"][rows], (high - low) / 2000)
    look = {"fill": "toself", "fillcolor": BAND, "hoverinfo": "skip", "meta": "model", "zorder": -2}
    figure["data"].insert(1, line(model["wall"][rows], edge, "Model's band", GREEN, 0, **look))
    return figure


def _after_gaps(time: np.ndarray) -> np.ndarray:
    gaps = np.diff(time)
    return np.flatnonzero(gaps > np.maximum(4 * paces(time)[:-1], gaps.sum() / 50)) + 1


def parts_figure(model: Columns, readings: Columns, most: int) -> Figure | None:
    """A row for each part, about its own mean, and one for what is left of the readings. All have one scale."""
    kept = take(readings, (readings["flag"] <= REVIEW) & np.isfinite(readings["value"]))
    if len(model["time"]) < 2 or not len(kept["time"]):
        return None
    left = np.interp(model["time"], kept["time"], kept["value"]) - model["expected"]
    used = [part for part in reversed(PARTS) if np.isfinite(model[part]).any()]  # from the bottom up
    parts = {("The rest", GREY): left} | {PARTS[part]: model[part] - np.nanmean(model[part]) for part in used}
    ranges = np.array([calm_range(part) for part in parts.values()])
    height = float(np.ptp(ranges, axis=1).max()) or 1.0
    traces, rows_up = [], {}
    for row, (((name, colour), part), middle) in enumerate(zip(parts.items(), ranges.mean(axis=1), strict=True)):
        drawn, number = extremes(part, most), row + 1 if row else ""
        x, y, cuts = model["wall"][drawn], rounded(part[drawn], height / 300), _after_gaps(model["time"][drawn])
        traces.append(line(np.insert(x, cuts, x[cuts]), np.insert(y, cuts, np.nan), name, colour, yaxis=f"y{number}"))
        domain = [row / len(parts), (row + 0.92) / len(parts)]
        scale = padded(middle - height / 2, middle + height / 2)
        title = {"text": name, "font": {"size": 10}}
        rows_up[f"yaxis{number}"] = {"title": title, "range": scale, "domain": domain, "nticks": 4, "anchor": "x"}
    return {"data": traces, "layout": {"xaxis": {"type": "date"}, "showlegend": False} | rows_up}


def level_figure(readings: Columns, level: Columns, titles: tuple[str, str], most: int) -> Figure | None:
    """The kept readings against the reservoir level at their times. Later readings are darker."""
    level = take(level, np.isfinite(level["value"]))
    readings = take(readings, (readings["flag"] <= REVIEW) & np.isfinite(readings["value"]))
    if len(level["time"]) < 2:
        return None
    after = np.searchsorted(level["time"], readings["time"]).clip(1, len(level["time"]) - 1)
    nearest = np.minimum(*(np.abs(level["time"][at] - readings["time"]) for at in (after - 1, after)))
    readings = take(readings, nearest <= 2 * np.median(np.diff(level["time"])))
    if len(readings["time"]) < 2:
        return None
    x, y = np.interp(readings["time"], level["time"], level["value"]), readings["value"]
    across, up = padded(*calm_range(x)), padded(*calm_range(y))
    x, y = rounded(x, (across[1] - across[0]) / 5000), rounded(y, (up[1] - up[0]) / 5000)
    age = np.round((readings["time"] - readings["time"][0]) / max(np.ptp(readings["time"]), 1), 2)
    traces: list[Trace] = []
    for flag, rows in ((PASSED, readings["flag"] < REVIEW), (REVIEW, readings["flag"] == REVIEW)):
        if len(chosen := np.flatnonzero(rows)[extremes(y[rows], most)]):
            hover = {
                "customdata": readings["wall"][chosen],
                "hovertemplate": "%{customdata}<br>%{x}, %{y}<extra></extra>",
            }
            dots = {
                "name": "Kept",
                "marker": {"color": age[chosen], "colorscale": AGES, "cmin": 0, "cmax": 1, "size": 4},
            }
            traces.append(marks(flag, x[chosen], y[chosen], **hover) | (dots if flag == PASSED else {}))
    layout = {"xaxis": axis(titles[0], range=across), "yaxis": axis(titles[1], range=up), "showlegend": True}
    return {"data": traces, "layout": layout}


def model_in_words(model: Mapping[str, Any], unit: str) -> str:
    delays = [
        f"{load} by {duration(days * DAY)}"
        for load in ("level", "temperature", "rain")
        if (days := model[f"{load}_delay"] or 0) >= 1
    ]
    said = [
        f"The model's parts{f', in {unit}' if unit else ''}. They explain {model['explained']:.0%} of the variation."
    ]
    said += [f"The point lags {', '.join(delays)}."] if delays else []
    said += [f"Its steady trend is {model['trend']:.3g} {unit} a year.".replace("  ", " ")] if model["trend"] else []
    return " ".join(said)
