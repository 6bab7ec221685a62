"""A fleet's position fixes."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from truegauge.readers import headings
from truegauge.readers.coordinates import LIMITS, read_positions
from truegauge.readers.grid import Grid
from truegauge.readers.numbers import PLACEHOLDER
from truegauge.readers.options import ReadOptions
from truegauge.readers.reading import read_table
from truegauge.readers.series import refuse_hidden_names, renamed_apart, unread_labels
from truegauge.readers.sheet import NoTableError, filled, matches
from truegauge.readers.table import NOT_TELEMETRY, Table
from truegauge.readers.texts import categories_of, tidy_mmsi, tidy_name
from truegauge.readers.times import looks_like_clock, looks_like_date
from truegauge.readers.timing import instants, read_time_columns
from truegauge.readers.weather import TO_METRIC, weather_columns

ROLES = ("time", "buoy", "lat", "lon")
# Columns that we add, which are no telemetry when our own output is read back.
OWN_COLUMNS = ("flag", "reason", "explanation", "ahead")
EVIDENCE = ("station", "distance", "jump", "epsilon", "wind_used", "wave_used")
OFF_POSITION, ON_POSITION = r"1(\.0)?|true|t|yes|y|off( position)?|是", r"0(\.0)?|false|f|no|n|on( position)?|否"
MOST_STATES = 50  # more different texts than this are remarks or messages, not states
APART = 0.002  # degrees, about 200 m: groups of fixes further apart than this are not of one moored buoy


def read_fixes(path: Path, options: ReadOptions, content: bytes | None = None) -> Table:
    """Columns buoy, time, lat, lon, wind_speed and wave_height.

    Then source, mmsi and off_position where the file has them, and any other numbers or states under their headings.
    """
    return read_table(path, options, ROLES, tidy_fixes, content=content)


def tidy_fixes(grid: Grid) -> pd.DataFrame:
    stamps = read_time_columns(grid)
    if pairs := position_pairs(grid):
        return _wide(grid, instants(grid, stamps), pairs)
    columns = {axis: grid.require(axis) for axis in LIMITS}
    name_columns = grid.name_columns("buoy")
    names = grid.names(name_columns)
    senders = _senders(grid)
    if "mmsi" in senders and name_columns != grid.used["mmsi"]:
        names = renamed_apart(grid, names, senders["mmsi"], "{} ({})")
    lat, lon, text = read_positions(grid, columns, names)
    if grid.kept.any() and np.isnan(lat + lon)[grid.kept].all():
        problem = f"no position can be read under {grid.label(grid.used['lat'][0])!r} and the longitude beside it"
        raise NoTableError(f"{problem}. Write degrees, as -24.3075 or 24°18.45'S.", grid.body.lines[0])
    fixes = {"buoy": names, "time": stamps.times, "lat": lat, "lon": lon, **weather_columns(grid), **senders}
    if (column := grid.take("off_position")) is not None:
        yes, no = (matches(grid.cells(column), f"(?i)^({words})$") for words in (OFF_POSITION, ON_POSITION))
        fixes["off_position"] = np.where(yes | no, yes, np.nan)
    if not (grid.mapped("buoy") or grid.options.layout):
        feeds = senders["source"].codes.astype(np.int64) if "source" in senders else 0
        refuse_hidden_names(grid, "buoy", names.codes.astype(np.int64) + (feeds << 32), stamps.times)
    if not name_columns and not grid.options.name:
        _refuse_unnamed_fleet(grid, lat[grid.kept], lon[grid.kept])
    grid.select(names)
    fixes["time"] = instants(grid, stamps, names)
    return grid.frame(fixes | _telemetry(grid, taken=[*NOT_TELEMETRY, *OWN_COLUMNS]), text)


def _senders(grid: Grid) -> dict[str, pd.Categorical]:
    """The feed and the transponder that each fix came through."""
    senders = {}
    if (column := grid.take("source")) is not None:
        senders["source"] = categories_of(grid.labels(column))
    if numbered := grid.mapped("mmsi") or grid.columns_headed("mmsi"):
        senders["mmsi"] = categories_of(grid.labels(grid.use("mmsi", numbered[:1])[0]), tidy_mmsi)
    return senders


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


def _telemetry(grid: Grid, taken: list[str]) -> dict[str, np.ndarray | pd.Categorical]:
    if {"flag", "reason"} <= set(grid.headings):
        taken = [*taken, *EVIDENCE]
    seen = set(taken)
    telemetry: dict[str, np.ndarray | pd.Categorical] = {}
    for column in grid.free():
        heading = tidy_name(grid.headings[column])
        if not heading or heading.casefold() in seen or headings.is_a(heading, "buoy", "counter"):
            continue
        if grid.is_numeric(column):
            telemetry[heading] = grid.numbers(column).values
        elif _holds_states(grid, column):
            telemetry[heading] = categories_of(grid.cells(column))
        else:
            continue
        seen.add(heading.casefold())
        grid.use("points", [*grid.used.get("points", []), column])
    return telemetry


def _holds_states(grid: Grid, column: int) -> bool:
    """As `lamp` holds OK or FAIL."""
    words = {cell for cell in grid.sample(column) if not re.match(PLACEHOLDER, cell)}
    return 0 < len(words) <= MOST_STATES and not any(looks_like_date(cell) or looks_like_clock(cell) for cell in words)
