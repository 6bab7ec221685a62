"""The report's figure of one point or buoy, for a notebook."""

from collections.abc import Mapping
from datetime import UTC
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from truegauge.detectors.errors import InputError
from truegauge.report.columns import Columns, columns_of
from truegauge.report.plan_figure import plans, stations_by_buoy
from truegauge.report.style import TEMPLATE, Figure, plain
from truegauge.report.time_figure import distance_figure, time_figure

MOST_DRAWN = 20_000


def rows_of(flags: pd.DataFrame, column: str, name: object) -> np.ndarray:
    """A mask of one point's or buoy's rows. The name 7 may be given as '7'."""
    labels = {str(label): label for label in flags[column].unique()}
    if str(name) not in labels:
        some = get_close_matches(str(name), labels) or sorted(labels)[:5]
        raise InputError(f"There is no {column} {name!r}. Try one of: {', '.join(some)}.")
    return (flags[column] == labels[str(name)]).to_numpy(bool)


def plot_point(name: object, readings: pd.DataFrame, zones: pd.DataFrame) -> go.Figure:
    units = zones["unit"][zones["point"].astype(str) == str(name)].dropna()
    title = f"Value ({units.iloc[0]})" if len(units) else "Value"
    return _shown(time_figure(_columns(readings), title, MOST_DRAWN), name, 420)


def plot_buoy(name: object, fixes: pd.DataFrame, tables: Mapping[str, pd.DataFrame]) -> go.Figure:
    """The plans side by side, above the distance from station."""
    columns = _columns(fixes)
    own = {
        stage: tables[stage][tables[stage]["buoy"].astype(str) == str(name)]
        for stage in tables
        if stage != "neighbourhoods"
    }
    figure = distance_figure(columns, MOST_DRAWN)
    views = plans(columns, stations_by_buoy(own).get(str(name), []))
    for place, plan in enumerate(views):
        _add_plan(figure, plan, 3 + place, [place * 0.56, place * 0.56 + 0.44] if len(views) > 1 else [0, 1])
    return _shown(figure, name, 800 if views else 420)


def _add_plan(figure: Figure, plan: Figure, number: int, across: list[float]) -> None:
    x, y, layout = f"x{number}", f"y{number}", figure["layout"]
    named = {trace.get("name") for trace in figure["data"]}
    for trace in plan["data"]:
        once = {"showlegend": False} if trace.get("name") in named else {}
        figure["data"].append({"legendgroup": trace.get("name")} | trace | once | {"xaxis": x, "yaxis": y})
    layout["yaxis"]["domain"] = [0, 0.3]
    layout[f"xaxis{number}"] = plan["layout"]["xaxis"] | {"domain": across, "anchor": y}
    layout[f"yaxis{number}"] = plan["layout"]["yaxis"] | {"domain": [0.42, 1], "anchor": x, "scaleanchor": x}
    layout["coloraxis"] = plan["layout"]["coloraxis"] | {"showscale": False}


def _columns(readings: pd.DataFrame) -> Columns:
    """Times are drawn as the user gave them."""
    dated = readings[readings["time"].notna()].sort_values("time", kind="stable")
    zone = dated["time"].dt.tz
    utc = dated["time"] if zone is None else dated["time"].dt.tz_convert(None)
    return columns_of(dated.assign(time=utc, reason=dated["reason"].astype("category")), zone or UTC)


def _shown(figure: Figure, name: object, height: int) -> go.Figure:
    heading = {"text": plain(name), "x": 0.01, "y": 1, "yanchor": "top", "pad": {"t": 10}}
    frame: dict[str, Any] = {"template": TEMPLATE, "title": heading, "height": height, "margin": {"t": 90}}
    traces = [{key: _listed(value) for key, value in trace.items()} for trace in figure["data"]]
    return go.Figure(traces, figure["layout"] | frame)


def _listed(value: Any) -> Any:
    """Plotly would show a time in a tooltip to the microsecond."""
    is_time = isinstance(value, np.ndarray) and value.dtype.kind == "M"
    return pd.DatetimeIndex(value).astype(str).to_numpy(object) if is_time else value
