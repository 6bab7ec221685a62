"""The columns and types of what the buoy check returns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from truegauge.detectors.tables import TIME, typed_table

STATION = {"buoy": "str", "station": "int64"}


def _numbers(names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), "float64")


DETAILS = _numbers("speed heading lat lon from_lat from_lon wind_speed wave_height")
EVIDENCE = ("station", "distance", "jump", "epsilon", "wind_used", "wave_used")
COLUMNS = {
    "neighbourhoods": {"row": "int64", "epsilon": "float64", "core": "bool", "noise": "bool"},
    "cadences": {"buoy": "str", "last": TIME, "cadence": "float64"},
    "offsets": STATION
    | {"start": TIME, "end": TIME, "fixes": "int64"}
    | _numbers("south north west east span_north_south span_east_west centre_lat centre_lon")
    | _numbers("envelope_share envelope_area sinker_lat sinker_lon watch_radius offset_distance offset_bearing"),
    "envelopes": STATION | {"vertex": "int64"} | _numbers("lat lon"),
    "frequency": STATION | _numbers("lat lon cell") | {"fixes": "int64"},
}


def table(name: str, parts: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    """Stack parts whose values are columns, or single values that hold for the whole part."""
    columns = COLUMNS[name]
    spread = [np.broadcast_arrays(*(np.atleast_1d(part[column]) for column in columns)) for part in parts]
    return typed_table(columns, map(np.concatenate, zip(*spread, strict=True)))


def events_table(events: pd.DataFrame) -> pd.DataFrame:
    return events
