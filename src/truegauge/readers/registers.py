"""The registers of points and moorings, and the service log. They are short and typed, so any bad row stops them."""

from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from truegauge.readers import headings
from truegauge.readers.coordinates import LIMITS, read_positions
from truegauge.readers.grid import Grid
from truegauge.readers.options import ReadOptions
from truegauge.readers.reading import read_table
from truegauge.readers.strict import mmsis_in, names_in, numbers_in, refuse, texts_in, times_in
from truegauge.readers.table import Table
from truegauge.readers.units import CHAINS_AND_DEPTHS, factor_of

REGISTER_TEXT = ("line", "kind", "unit", "other_names", "replaces", "same_as")
REGISTER_NUMBERS = ("range_min", "range_max", "least_error", "action_min", "action_max", "dry_level")
REGISTER_TIMES = ("reset", "retired")
REGISTER = (*REGISTER_TEXT, *REGISTER_NUMBERS, *REGISTER_TIMES)
MOORING_SIZES = ("chain_length", "depth", "radius")
MOORINGS = (*MOORING_SIZES, "laid", "retired", "mmsi", "assigned_lat", "assigned_lon")


def read_register(path: Path, options: ReadOptions, content: bytes | None = None) -> Table:
    """A row for each point, or for each of its resets. `line` is the survey line, so the file's is `file_line`."""
    table = read_table(path, options, ("point", *REGISTER), _tidy_register, content=content)
    return replace(table, rows=table.rows.rename(columns={"line": "file_line", "survey_line": "line"}))


def read_moorings(path: Path, options: ReadOptions, content: bytes | None = None) -> Table:
    """Columns buoy, lat and lon, and those in `MOORINGS`."""
    return read_table(path, options, ("buoy", *LIMITS, *MOORINGS), _tidy_moorings, content=content)


def read_service(path: Path, options: ReadOptions, content: bytes | None = None) -> Table:
    """Columns buoy, start, end (NaT while the work lasts) and state."""
    return read_table(path, options, ("buoy", "start", "end", "state"), _tidy_service, content=content)


def _tidy_register(grid: Grid) -> pd.DataFrame:
    names = names_in(grid, "point")
    texts = {role: texts_in(grid, role) for role in REGISTER_TEXT}
    numbers = {role: numbers_in(grid, role) for role in REGISTER_NUMBERS}
    times = {role: times_in(grid, role) for role in REGISTER_TIMES}
    _account_for_other_columns(grid, REGISTER)
    if len(grid.used) == 1:
        raise grid.lacks(" or ".join(REGISTER))
    for limit in ("range", "action"):
        refuse(grid, numbers[f"{limit}_min"] > numbers[f"{limit}_max"], f"{limit}_min is above {limit}_max. Swap them")
    refuse(grid, numbers["least_error"] < 0, "least_error is negative. Give its size")
    for role in ("replaces", "same_as"):
        itself = pd.Series(texts[role]) == pd.Series(names).astype("str")
        refuse(grid, itself.to_numpy(), f"{role} names the point itself. Name the other point")
    instruments = [names.codes, times["reset"].view(np.int64)]  # a replacement may differ
    for role, column in (texts | numbers | {"retired": times["retired"]}).items():
        given = pd.Series(column).where(grid.kept)
        first = given.groupby(instruments).transform("first")
        refuse(grid, (given.notna() & (given != first)).to_numpy(), f"an earlier row gives another {role}. Keep one")
    return grid.frame({"point": names, "survey_line": texts.pop("line"), **texts, **numbers, **times})


def _tidy_moorings(grid: Grid) -> pd.DataFrame:
    has_assigned = any(grid.take(f"assigned_{axis}") is not None for axis in LIMITS)
    has_sinker = not has_assigned or any(grid.take(axis) is not None for axis in LIMITS)
    sinker = {axis: grid.require(axis) for axis in LIMITS if has_sinker}
    assigned = {axis: grid.require(f"assigned_{axis}") for axis in LIMITS if has_assigned}
    if grid.find("buoy") != grid.find("mmsi"):
        grid.take("mmsi")  # so that it does not name the buoy
    names = names_in(grid, "buoy", optional=bool(grid.options.name))
    if "mmsi" not in grid.used and (numbered := grid.columns_headed("mmsi")):
        grid.use("mmsi", numbered)
    assigned_lat, assigned_lon = _position(grid, assigned, names)
    lat, lon = _position(grid, sinker, names)
    lat, lon = np.where(np.isnan(lat), assigned_lat, lat), np.where(np.isnan(lon), assigned_lon, lon)
    refuse(grid, np.isnan(lat), "there is no valid position. Give the sinker's latitude and longitude, or drop the row")
    moorings = {
        "buoy": names,
        "lat": lat,
        "lon": lon,
        **{role: _metres(grid, role) for role in MOORING_SIZES},
        **{role: times_in(grid, role) for role in ("laid", "retired")},
        "mmsi": mmsis_in(grid),
        "assigned_lat": assigned_lat,
        "assigned_lon": assigned_lon,
    }
    _account_for_other_columns(grid, MOORINGS)
    refuse(grid, moorings["radius"] == 0, "radius is 0. Give it in metres, or leave it blank")
    refuse(grid, moorings["retired"] < moorings["laid"], "it is retired before it is laid. Mend one of the dates")
    # Rows that differ only in their MMSI are one mooring, as an aid may have two.
    facts = zip(*(map(str, column) for role, column in moorings.items() if role != "mmsi"), strict=True)
    first: dict[tuple[str, str], tuple[str, ...]] = {}
    rows = zip(grid.kept, map(str, moorings["laid"]), facts, strict=True)
    rivals = [kept and first.setdefault((row[0], laid), row) != row for kept, laid, row in rows]
    fix = "Date each under `laid`, or give two aids two names"
    refuse(grid, np.array(rivals, bool), f"an earlier row moors this buoy too. {fix}")
    return grid.frame(moorings)


def _tidy_service(grid: Grid) -> pd.DataFrame:
    names = names_in(grid, "buoy", optional=bool(grid.options.name))
    grid.require("start")
    start, end = times_in(grid, "start"), times_in(grid, "end", day_ends=True)
    state = pd.Series(texts_in(grid, "state")).str.lower().array
    _account_for_other_columns(grid, ("end", "state"))
    grid.require("end")  # without it, all work would last for ever and excuse every later incident
    refuse(grid, np.isnat(start), "there is no start. Give the date on which the work began")
    refuse(grid, end < start, "the end is before the start. Swap them")
    return grid.frame({"buoy": names, "start": start, "end": end, "state": state})


def _position(grid: Grid, columns: dict[str, int], names: pd.Categorical) -> tuple[np.ndarray, np.ndarray]:
    """NaN where both cells are blank."""
    if not columns:
        return np.full(len(grid), np.nan), np.full(len(grid), np.nan)
    lat, lon, text = read_positions(grid, columns, names)
    on_earth = (np.abs(lat) <= LIMITS["lat"]) & (np.abs(lon) <= LIMITS["lon"]) & ((lat != 0) | (lon != 0))
    blank = np.isnan(lat) & np.isnan(lon) & (True if text is None else text.is_null().to_numpy())
    refuse(grid, ~on_earth & ~blank, "there is no valid position. Give a latitude and a longitude, or drop the row")
    return lat, lon


def _metres(grid: Grid, role: str) -> np.ndarray:
    sizes = numbers_in(grid, role)
    refuse(grid, sizes < 0, f"{role} is negative. Give it in metres, or leave it blank")
    units = grid.unit_words(grid.used[role][0]) if role in grid.used else set()
    return sizes * factor_of(units, CHAINS_AND_DEPTHS)


def _account_for_other_columns(grid: Grid, roles: tuple[str, ...]) -> None:
    """A limit under a mistyped heading would never be checked, so a near miss is refused and the rest are named."""
    missing = {headings.squeezed(role): role for role in roles if role not in grid.used}
    others = [column for column in grid.free() if grid.sample(column)]
    for column in others:
        for key in headings.keys(grid.headings[column]):
            for close in get_close_matches(key, missing, 1, 0.8):
                problem = f"{grid.label(column)!r} is no heading that we know"
                raise grid.error(f"{problem}. Write {missing[close]}, or if it is something else, rename it.")
    if unknown := [
        grid.label(column) for column in others if not headings.is_a(grid.headings[column], "note", "status")
    ]:
        grid.notes.append(f"These columns have no effect: {', '.join(unknown)}. The known ones are {', '.join(roles)}.")
