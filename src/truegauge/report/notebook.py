"""The report's figure of one point or buoy, for a notebook."""

from collections.abc import Collection, Mapping
from datetime import UTC
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from truegauge.detectors.errors import InputError
from truegauge.report.columns import Columns, columns_of
from truegauge.report.distance_figure import distance_figure, distance_from_home
from truegauge.report.plan_figure import plans, stations_by_buoy
from truegauge.report.style import TEMPLATE, Figure, plain
from truegauge.report.time_figure import time_figure

if TYPE_CHECKING:
    from truegauge.archive.store import Archive

MOST_DRAWN = 20_000
STATION_TABLES = "offsets", "envelopes", "frequency"


def rows_of(flags: pd.DataFrame, column: str, name: object) -> np.ndarray:
    """A mask of one point's or buoy's rows. The name 7 may be given as '7'."""
    labels = {str(label): label for label in flags[column].unique()}
    _require_known(name, labels, column)
    return (flags[column] == labels[str(name)]).to_numpy(bool)


def plot_point(name: object, readings: pd.DataFrame, zones: pd.DataFrame) -> go.Figure:
    units = zones["unit"][zones["point"].astype(str) == str(name)].dropna()
    return _shown(time_figure(_columns(readings), "Value", next(iter(units), ""), MOST_DRAWN), name, 420)


def plot_buoy(name: object, fixes: pd.DataFrame, tables: Mapping[str, pd.DataFrame]) -> go.Figure:
    own = {stage: tables[stage][tables[stage]["buoy"].astype(str) == str(name)] for stage in STATION_TABLES}
    columns, stations = _columns(fixes), stations_by_buoy(own).get(str(name), [])
    stays = [station.offsets for station in stations]
    distance = distance_figure(columns | {"value": distance_from_home(columns, stays)}, stays, MOST_DRAWN)
    return _with_plans(distance, plans(columns, stations), name)


def plot_archived(archive: "Archive", name: object, timezone: str) -> go.Figure:
    """A point or buoy of an open archive, as the report draws it."""
    # Imported here, as the plots of a check in memory need no database.
    from truegauge.archive.inputs import names_checked
    from truegauge.archive.publication import Scope
    from truegauge.archive.series import DAM, KINDS
    from truegauge.readers.options import zone_of
    from truegauge.report.buoy import BuoyDetails
    from truegauge.report.dam import DamDetails

    kinds = {checked: kind for kind in KINDS.values() for checked in names_checked(archive, kind)}
    _require_known(name, kinds, "point or buoy")
    if kinds[str(name)] is DAM:
        return _shown(
            DamDetails(archive, Scope(), zone_of(timezone)).series("point", str(name), Scope(), MOST_DRAWN), name, 420
        )
    [(_, drawn)] = BuoyDetails(archive, Scope(), zone_of(timezone)).drawings([str(name)], MOST_DRAWN)
    return _with_plans(drawn["series"], drawn["plans"], name)


def _require_known(name: object, known: Collection[str], noun: str) -> None:
    if str(name) not in known:
        some = get_close_matches(str(name), known) or sorted(known)[:5]
        raise InputError(f"There is no {noun} {name!r}. Try one of: {', '.join(some)}.")


def _with_plans(distance: Figure, views: list[Figure], name: object) -> go.Figure:
    """The plans side by side, above the distance."""
    for place, plan in enumerate(views):
        _add_plan(distance, plan, 3 + place, [place * 0.56, place * 0.56 + 0.44] if len(views) > 1 else [0, 1])
    return _shown(distance, name, 800 if views else 420)


def _add_plan(figure: Figure, plan: Figure, number: int, across: list[float]) -> None:
    x, y, layout = f"x{number}", f"y{number}", figure["layout"]
    named = {trace.get("name") for trace in figure["data"]}
    for trace in plan["data"]:
        once = {"showlegend": False} if trace.get("name") in named else {}
        figure["data"].append({"legendgroup": trace.get("name")} | trace | once | {"xaxis": x, "yaxis": y})
    layout["yaxis"]["domain"] = [0, 0.3]
    layout[f"xaxis{number}"] = plan["layout"]["xaxis"] | {"domain": across, "anchor": y}
    layout[f"yaxis{number}"] = plan["layout"]["yaxis"] | {"domain": [0.42, 1], "anchor": x, "scaleanchor": x}
    layout["coloraxis"] = plan["layout"]["coloraxis"]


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
