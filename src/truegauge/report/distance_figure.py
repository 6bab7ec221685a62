"""A buoy's distance over time from where it should be, so that a move shows as one."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.projection import Plane
from truegauge.report.columns import Columns, microseconds
from truegauge.report.style import Figure, padded
from truegauge.report.time_figure import time_figure

Stays = Sequence[Mapping[str, Any]]
"""A buoy's rows of the table of offsets, in order."""


def homes_of(stays: Stays) -> np.ndarray:
    """Latitude and longitude of where the buoy should be during each stay: at its sinker, or else where it began."""
    first = stays[0]["centre_lat"], stays[0]["centre_lon"]
    return np.array(
        [(stay["sinker_lat"], stay["sinker_lon"]) if pd.notna(stay["sinker_lat"]) else first for stay in stays]
    )


def distance_from_home(fixes: Columns, stays: Stays) -> np.ndarray:
    """In metres, for each fix of which the check measured the distance from its own station."""
    if not stays:
        return fixes["value"]
    stay = np.searchsorted([microseconds(stay["start"]) for stay in stays[1:]], fixes["time"], side="right")
    with np.errstate(invalid="ignore"):
        distance = np.abs(Plane(*homes_of(stays)[stay].T).project(fixes["lat"], fixes["lon"]))
    return np.where(np.isnan(fixes["value"]), np.nan, distance.round(1))


def distance_figure(fixes: Columns, stays: Stays, most: int) -> Figure:
    """`value` is the distance from home."""
    moored = any(pd.notna(stay["sinker_lat"]) for stay in stays)
    home = "the sinker" if moored else "the first station" if len(stays) > 1 else "station"
    figure = time_figure(fixes, f"Distance from {home}", "m", most)
    figure["data"][0]["name"] = "Fixes"
    layout = figure["layout"]  # a buoy that lay far off throughout must not look as if it swung about its sinker
    layout["yaxis"]["range"] = layout["meta"]["widest"] = padded(0, layout["meta"]["widest"][1])
    return figure
