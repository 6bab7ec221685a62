"""The register of points and the register of moorings. They are short and typed by hand, so any bad row stops them."""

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
from truegauge.readers.strict import names_in, numbers_in, refuse, texts_in, times_in
from truegauge.readers.table import Table
from truegauge.readers.units import CHAINS_AND_DEPTHS, factor_of

REGISTER_TEXT = ("line", "kind", "unit")
REGISTER_NUMBERS = ("range_min", "range_max", "least_error", "action_min", "action_max")
MOORING_SIZES = ("chain_length", "depth")


def read_register(path: Path, options: ReadOptions) -> Table:
    """A row for each point, or for each of its resets. `line` is the survey line, so the file's is `file_line`."""
    table = read_table(path, options, ("point", *REGISTER_TEXT, *REGISTER_NUMBERS, "reset"), _tidy_register)
    return replace(table, rows=table.rows.rename(columns={"line": "file_line", "survey_line": "line"}))


def read_moorings(path: Path, options: ReadOptions) -> Table:
    """Columns buoy, lat, lon, chain_length, depth and laid."""
    return read_table(path, options, ("buoy", *LIMITS, *MOORING_SIZES, "laid"), _tidy_moorings)


def _tidy_register(grid: Grid) -> pd.DataFrame:
    names = names_in(grid, "point")
    texts = {role: texts_in(grid, role) for role in REGISTER_TEXT}
    numbers = {role: numbers_in(grid, role) for role in REGISTER_NUMBERS}
    resets = times_in(grid, "reset")
    if len(grid.used) == 1:
        raise grid.lacks(" or ".join((*REGISTER_TEXT, *REGISTER_NUMBERS, "reset")))
    _refuse_misspelt(grid, (*REGISTER_NUMBERS, "reset"))
    for limit in ("range", "action"):
        refuse(grid, numbers[f"{limit}_min"] > numbers[f"{limit}_max"], f"{limit}_min is above {limit}_max. Swap them")
    refuse(grid, numbers["least_error"] < 0, "least_error is negative. Give its size")
    for role, column in (texts | numbers).items():
        given = pd.Series(column).where(grid.kept)
        first = given.groupby([names.codes, resets.view(np.int64)]).transform("first")  # a replacement may differ
        refuse(grid, (given.notna() & (given != first)).to_numpy(), f"an earlier row gives another {role}. Keep one")
    return grid.frame({"point": names, "survey_line": texts.pop("line"), **texts, **numbers, "reset": resets})


def _tidy_moorings(grid: Grid) -> pd.DataFrame:
    columns = {axis: grid.require(axis) for axis in LIMITS}
    names = names_in(grid, "buoy", optional=bool(grid.options.name))
    lat, lon, _ = read_positions(grid, columns, names)
    on_earth = (np.abs(lat) <= LIMITS["lat"]) & (np.abs(lon) <= LIMITS["lon"]) & ((lat != 0) | (lon != 0))
    refuse(grid, ~on_earth, "there is no valid position. Give the sinker's latitude and longitude, or drop the row")
    sizes = {role: _metres(grid, role) for role in MOORING_SIZES}
    moorings = {"buoy": names, "lat": lat, "lon": lon, **sizes, "laid": times_in(grid, "laid")}
    _refuse_misspelt(grid, MOORING_SIZES)
    different = pd.DataFrame(moorings)[grid.kept].drop_duplicates()
    rivals = different.index[different.duplicated(["buoy", "laid"])]
    refuse(grid, np.isin(np.arange(len(grid)), rivals), "an earlier row moors this buoy too. Date each under `laid`")
    return grid.frame(moorings)


def _metres(grid: Grid, role: str) -> np.ndarray:
    sizes = numbers_in(grid, role)
    refuse(grid, sizes < 0, f"{role} is negative. Give it in metres, or leave it blank")
    units = grid.unit_words(grid.used[role][0]) if role in grid.used else set()
    return sizes * factor_of(units, CHAINS_AND_DEPTHS)


def _refuse_misspelt(grid: Grid, roles: tuple[str, ...]) -> None:
    """A limit under a mistyped heading would never be checked."""
    missing = {headings.squeezed(role): role for role in roles if role not in grid.used}
    for column in grid.free():
        for close in get_close_matches(headings.squeezed(grid.headings[column]), missing, 1, 0.85):
            raise grid.error(f"{grid.label(column)!r} is no heading that we know. Write {missing[close]}.")
