"""A fleet's position fixes."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from truegauge.readers import headings
from truegauge.readers.coordinates import LIMITS, read_positions
from truegauge.readers.grid import Grid, tidy_name
from truegauge.readers.options import ReadOptions
from truegauge.readers.reading import read_table
from truegauge.readers.series import refuse_hidden_names, unread_labels
from truegauge.readers.sheet import NoTableError, filled
from truegauge.readers.table import Table
from truegauge.readers.timing import instants, read_time_columns
from truegauge.readers.weather import TO_METRIC, weather_columns

ROLES = ("time", "buoy", "lat", "lon")
# Columns that we add, which are no telemetry when our own output is read back.
OWN_COLUMNS = ("sheet", "line", "text", "flag", "reason", "explanation")
EVIDENCE = ("station", "distance", "jump", "epsilon", "wind_used", "wave_used")
APART = 0.002  # degrees, about 200 m: groups of fixes further apart than this are not of one moored buoy


def read_fixes(path: Path, options: ReadOptions, content: bytes | None = None) -> Table:
    """Columns buoy, time, lat, lon, wind_speed and wave_height, then any other numbers under their own headings."""
    return read_table(path, options, ROLES, tidy_fixes, content=content)


def tidy_fixes(grid: Grid) -> pd.DataFrame:
    stamps = read_time_columns(grid)
    if pairs := position_pairs(grid):
        return _wide(grid, instants(grid, stamps), pairs)
    columns = {axis: grid.require(axis) for axis in LIMITS}
    name_columns = grid.name_columns("buoy")
    names = grid.names(name_columns)
    lat, lon, text = read_positions(grid, columns, names)
    if grid.kept.any() and np.isnan(lat + lon)[grid.kept].all():
        problem = f"no position can be read under {grid.label(grid.used['lat'][0])!r} and the longitude beside it"
        raise NoTableError(f"{problem}. Write degrees, as -24.3075 or 24°18.45'S.", grid.body.lines[0])
    fixes = {"buoy": names, "time": stamps.times, "lat": lat, "lon": lon, **weather_columns(grid)}
    if not (grid.mapped("buoy") or grid.options.layout):
        refuse_hidden_names(grid, "buoy", names, stamps.times)
    if not name_columns and not grid.options.name:
        _refuse_unnamed_fleet(grid, lat[grid.kept], lon[grid.kept])
    grid.select(names)
    fixes["time"] = instants(grid, stamps, names)
    return grid.frame(fixes | _telemetry(grid, taken=[*fixes, *OWN_COLUMNS]), text)


def position_pairs(grid: Grid) -> dict[str, dict[str, int]]:
    """Each buoy's columns, where a table has `No.1 lat`, `No.1 lon`, `No.2 lat` and so on."""
    if grid.mapped("lat") or any(headings.is_a(heading, "lat") for heading in grid.headings):
        return {}
    pairs: dict[str, dict[str, int]] = {}
    for column in grid.free():
        found = re.fullmatch(r"(.+)[ _]([^ _]+)", headings.without_unit(grid.headings[column]))
        for axis in LIMITS:
            if found and headings.is_a(found[2], axis):
                pairs.setdefault(tidy_name(found[1]), {})[axis] = column
    pairs = {name: pair for name, pair in pairs.items() if len(pair) == 2}
    return pairs if not grid.find("buoy") and (len(pairs) > 1 or len(grid.headings) == 3) else {}


def _wide(grid: Grid, times: np.ndarray, pairs: dict[str, dict[str, int]]) -> pd.DataFrame:
    """A fix for each pair of cells that is not blank."""
    grid.shape = "wide"
    tracks, gives = [], np.zeros(len(grid), bool)
    no_weather = dict.fromkeys(TO_METRIC, np.full(len(grid), np.nan))
    for code, (name, columns) in enumerate(pairs.items()):
        names = pd.Categorical.from_codes(np.full(len(grid), code), list(pairs))
        lat, lon, text = read_positions(grid, columns, names)
        holds = (filled(grid.cells(columns["lat"])) | filled(grid.cells(columns["lon"]))) & grid.wants(name)
        track = {"buoy": names, "time": times, "lat": lat, "lon": lon, **no_weather}
        tracks.append(grid.frame(track, text)[holds[grid.kept]])
        gives |= holds
    del grid.used["lat"], grid.used["lon"]
    grid.use("points", [column for columns in pairs.values() for column in columns.values()])
    grid.set_aside(~gives, "no position")
    return pd.concat(tracks, ignore_index=True)


def _refuse_unnamed_fleet(grid: Grid, lat: np.ndarray, lon: np.ndarray) -> None:
    positions = pd.DataFrame({"lat": lat, "lon": lon}).where(lambda position: position != 0)
    for column, codes in unread_labels(grid).items():
        centres = positions.groupby(codes).median()
        if (centres.max() - centres.min()).max() > APART:
            problem = f"{grid.label(column)!r} may name the buoys"
            raise grid.error(f"{problem}. If so, give --map buoy={grid.label(column)}; if not, --name.")


def _telemetry(grid: Grid, taken: list[str]) -> dict[str, np.ndarray]:
    if {"flag", "reason"} <= set(grid.headings):
        taken = [*taken, *EVIDENCE]
    seen, telemetry = set(taken), {}
    for column in grid.free():
        heading = tidy_name(grid.headings[column])
        if not heading or heading.casefold() in seen or headings.is_a(heading, "buoy", "counter"):
            continue
        if grid.is_numeric(column):
            seen.add(heading.casefold())
            telemetry[heading] = grid.numbers(column).values
            grid.use("points", [*grid.used.get("points", []), column])
    return telemetry
