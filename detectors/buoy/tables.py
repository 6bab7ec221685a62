"""The columns and types of what the buoy check returns."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.track import Event
from truegauge.detectors.tables import TIME, typed_table

STATION = {"buoy": "str", "station": "int64"}


def _numbers(names: str) -> dict[str, str]:
    return dict.fromkeys(names.split(), "float64")


COLUMNS = {
    "events": {"buoy": "str", "kind": "str", "start": TIME, "end": TIME, "size": "float64", "ongoing": "bool"}
    | {"explanation": "str"}
    | _numbers("speed heading lat lon from_lat from_lon wind_speed wave_height"),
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


def events_table(events: Sequence[tuple[str, Event]]) -> pd.DataFrame:
    """In order of buoy, start and kind."""
    ordered = sorted(events, key=lambda named: (named[0], named[1].start, named[1].kind))
    return typed_table(COLUMNS["events"], zip(*((buoy, *event) for buoy, event in ordered), strict=True))
