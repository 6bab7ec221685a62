"""Wind and waves from a table or from NDBC text, in metres per second and metres."""

from pathlib import Path

import numpy as np
import pandas as pd

from truegauge.detectors.flags import NO_DATA_CODES
from truegauge.detectors.quantities import HIGHEST_WAVE, HIGHEST_WIND
from truegauge.readers.grid import Grid
from truegauge.readers.options import ReadOptions
from truegauge.readers.reading import read_table
from truegauge.readers.table import Table
from truegauge.readers.texts import repeated
from truegauge.readers.timing import instants, read_time_columns
from truegauge.readers.units import HEIGHTS, SPEEDS, factor_of

TO_METRIC = {"wind_speed": SPEEDS, "wave_height": HEIGHTS}
GREATEST = {"wind_speed": HIGHEST_WIND, "wave_height": HIGHEST_WAVE}
OTHER_UNITS = {"deg", "degrees", "degt", "dir", "direction", "sec", "period", "bft", "beaufort", "级", "度"}


def read_weather(path: Path, options: ReadOptions, content: bytes | None = None) -> Table:
    """Columns buoy ("" where the weather is for all), time, wind_speed and wave_height."""
    return read_table(path, options, ("time", "buoy", *TO_METRIC), tidy_weather, content=content)


def tidy_weather(grid: Grid) -> pd.DataFrame:
    stamps = read_time_columns(grid)
    weather = weather_columns(grid)
    if not grid.used.keys() & TO_METRIC.keys():
        raise grid.lacks("wind_speed")
    name_columns = grid.name_columns("buoy")
    names = grid.names(name_columns) if name_columns else None
    # A lone `station` is the weather station, not a buoy.
    if names is None or (len(names.categories) == 1 and not _names_buoys(grid, name_columns[0])):
        names = repeated(grid.options.name or "", len(grid))
    times = instants(grid, stamps, names)
    grid.set_aside(np.isnan(weather["wind_speed"]) & np.isnan(weather["wave_height"]), "no wind or wave")
    return grid.frame({"buoy": names, "time": times, **weather})


def _names_buoys(grid: Grid, column: int) -> bool:
    return bool(grid.mapped("buoy")) or any(word in grid.headings[column].casefold() for word in ("buoy", "浮", "标"))


def weather_columns(grid: Grid) -> dict[str, np.ndarray]:
    weather = {}
    for role, factors in TO_METRIC.items():
        for other in grid.find(role):
            if grid.unit_words(other) & OTHER_UNITS:
                grid.ignored[other] = f"not in a unit of {role.replace('_', ' ')}"
        column = grid.take(role)
        if column is None:
            weather[role] = np.full(len(grid), np.nan)
            continue
        written = grid.numbers(column).values
        factor = factor_of(grid.unit_words(column), factors)
        values = written * factor
        coded = np.isin(written, np.abs(NO_DATA_CODES)) & (factor > 0.1)  # 99 cm is a wave like any other
        values[coded | (values < 0) | (values > GREATEST[role])] = np.nan
        weather[role] = values
    return weather
