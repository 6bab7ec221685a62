"""The columns and types of what the buoy check returns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from truegauge.detectors.tables import TIME, typed_table


def _numbers(names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), "float64")


EVIDENCE = ("station", "distance", "jump", "epsilon", "wind_used", "wave_used")
DETAILS = _numbers("speed heading lat lon from_lat from_lon wind_speed wave_height knots") | {
    "position": "str",
    "position_time": TIME,
    "other": "str",
    "channel": "str",
}
STATION = {"buoy": "str", "station": "int64"}
COLUMNS = {
    "neighbourhoods": {"row": "int64", "epsilon": "float64", "core": "bool", "noise": "bool", "cluster": "int32"},
    "cadences": {"buoy": "str", "last": TIME, "cadence": "float64", "first": TIME, "position_time": TIME}
    | _numbers("lat lon watch_lat watch_lon watch_radius"),
    "feeds": {"buoy": "str", "source": "str", "fixes": "int64", "accuracy": "float64"},
    "planned": {"buoy": "str", "start": TIME, "end": TIME, "state": "str"},
    "offsets": STATION
    | {"start": TIME, "end": TIME, "fixes": "int64"}
    | _numbers("south north west east span_north_south span_east_west centre_lat centre_lon")
    | _numbers("envelope_share envelope_area sinker_lat sinker_lon watch_radius offset_distance offset_bearing"),
    "envelopes": STATION | {"vertex": "int64"} | _numbers("lat lon"),
    "frequency": STATION | _numbers("lat lon cell") | {"fixes": "int64"},
}
Part = dict[str, Any]
"""Some rows of a table. Its values are columns, or single values that hold for all of these rows."""


def table(name: str, parts: Sequence[Mapping[str, Any]]) -> pd.DataFrame:
    columns = COLUMNS[name]
    sizes = [max((len(value) for value in part.values() if isinstance(value, np.ndarray)), default=1) for part in parts]

    def stacked(column: str) -> np.ndarray:
        values = [part[column] for part in parts]
        if isinstance(values[0], np.ndarray):
            return np.concatenate(values)
        return np.repeat(np.array(values, object if columns[column] == "str" else None), sizes)

    return typed_table(columns, map(stacked, columns if parts else ()))


def microseconds(times: pd.Series) -> np.ndarray:
    return times.to_numpy("datetime64[us]").view(np.int64)
