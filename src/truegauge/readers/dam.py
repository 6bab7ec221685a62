"""A dam's readings and loads, long or wide."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from truegauge.readers import headings
from truegauge.readers.channels import (
    DRY,
    holds_tracks,
    holds_whole_numbers,
    is_tag,
    measured_columns,
    says_what_it_measures,
)
from truegauge.readers.grid import Grid
from truegauge.readers.naming import column_names, names_a_point, row_names
from truegauge.readers.numbers import Numbers
from truegauge.readers.options import ReadOptions
from truegauge.readers.reading import read_table
from truegauge.readers.series import refuse_hidden_names, refuse_mixed_channels, unread_labels
from truegauge.readers.sheet import Cells, NoTableError, filled, matches
from truegauge.readers.table import Table
from truegauge.readers.texts import as_text, categories_of, from_codes
from truegauge.readers.times import Stamps
from truegauge.readers.timing import instants, read_time_columns
from truegauge.readers.units import tidy_unit

ROLES = ("time", "point", "value")
LOAD_ROLES = (*ROLES, "load")


def read_dam(path: Path, options: ReadOptions, content: bytes | None = None) -> Table:
    """Columns point, time, value, dry and unit."""
    return read_table(path, options, ROLES, tidy_readings, content=content)


def read_loads(path: Path, options: ReadOptions, content: bytes | None = None) -> Table:
    """Columns load, time, value and unit."""
    return read_table(path, options, LOAD_ROLES, tidy_loads, content=content)


def tidy_loads(grid: Grid) -> pd.DataFrame:
    return tidy_readings(grid, loads=True).drop(columns="dry").rename(columns={"point": "load"})


def tidy_readings(grid: Grid, *, loads: bool = False) -> pd.DataFrame:
    if not loads and holds_tracks(grid):
        raise grid.no_table("it holds positions. Use `truegauge buoy`, or give --map value=COLUMN.")
    stamps = read_time_columns(grid)
    names = row_names(grid, stamps.times, loads=loads)
    named_rows, layout = bool(grid.used.keys() & {"point", "load"}), grid.options.layout
    _refuse_hidden_points(grid, names, stamps)
    value = None if layout == "wide" or not (named_rows or _is_one_point(grid, loads)) else grid.take("value")
    if value is not None:
        return _long(grid, names, stamps, value, grid.numbers(value))
    measured = measured_columns(grid, names)
    if len(measured) == 1 and layout != "wide":
        ((value, numbers),) = measured.items()
        if (named_rows and not grid.facts.channels) or not names_a_point(grid, value, loads=loads):
            return _long(grid, names, stamps, grid.use("value", [value])[0], numbers)
    if not measured or layout == "long":
        raise grid.lacks("value")
    if (
        len(names.categories) > 1
        and not (layout or grid.facts.channels)
        and any(_may_be_code(grid, c) for c in measured)
    ):
        choice = ", ".join(map(grid.label, measured))[:300]
        raise grid.error(f"the readings could be any of: {choice}. Give --map value=COLUMN, or --layout wide for all.")
    return _wide(grid, names, stamps, measured, column_names(grid, names, list(measured), loads=loads))


def _is_one_point(grid: Grid, loads: bool) -> bool:
    """`value` beside `P1` and `P2` is just another column of a wide table."""
    tags = [column for column in grid.free() if is_tag(grid.headings[column])]
    alone = len(grid.find("value")) == 1 and not tags and not (grid.facts.channels or grid.facts.serial)
    return bool(grid.mapped("value")) or (alone and not loads)


def _may_be_code(grid: Grid, column: int) -> bool:
    """Whole numbers with no unit, under a heading that we do not know, may as well number a work order."""
    return holds_whole_numbers(grid, column) and not (says_what_it_measures(grid, column) or is_tag(grid.label(column)))


def _refuse_hidden_points(grid: Grid, names: pd.Categorical, stamps: Stamps) -> None:
    if grid.mapped("point") or grid.options.layout:
        return
    refuse_hidden_names(grid, "point", names.codes, stamps.times)
    if "point" in grid.used:
        refuse_mixed_channels(grid, names)
    if "point" in grid.used or "load" in grid.used or grid.options.name or grid.facts.channels:
        return
    if sum(is_tag(grid.headings[column]) for column in grid.free()) < 2:
        for column in unread_labels(grid):
            problem = f"{grid.label(column)!r} may name the points"
            raise grid.error(f"{problem}. If so, give --map point={grid.label(column)}; if not, --layout long or wide.")


def _long(grid: Grid, names: pd.Categorical, stamps: Stamps, value: int, numbers: Numbers) -> pd.DataFrame:
    grid.select(names)
    times = instants(grid, stamps, names)
    dry = _says_dry(grid, value, numbers) | _said_dry_beside(grid, np.isnan(numbers.values))
    if grid.kept.any() and np.isnan(numbers.values[grid.kept]).all() and not dry.any():
        raise NoTableError(f"{grid.label(value)!r} holds no number. Give --map value=COLUMN.", grid.body.lines[0])
    columns = {"point": names, "time": times, "value": numbers.values, "dry": dry, "unit": _units(grid, value)}
    return grid.frame(columns, grid.unusual_text(value, numbers.unusual))


def _said_dry_beside(grid: Grid, blank: np.ndarray) -> np.ndarray:
    """Any column of words may say so, whatever its heading."""
    dry, known = np.zeros(len(grid), bool), grid.mapped("status") or grid.find("status")
    worded = [column for column, why in grid.ignored.items() if why in ("no numbers", "a note or a quality mark")]
    for column in dict.fromkeys([*known, *([] if grid.mapped("status") else [*grid.free(), *worded])]):
        says_yes = "dry" in headings.keys(grid.headings[column])
        said = (
            matches(grid.cells(column).filter(blank), DRY + r"|^(true|yes|y|1)$" * says_yes) if blank.any() else dry[:0]
        )
        dry[blank] |= said
        if said.any() or column in known:
            grid.ignored.pop(column, None)
            grid.use("status", sorted({*grid.used.get("status", []), column}))
    return dry


def _units(grid: Grid, value: int) -> pd.Categorical:
    """Each row's unit, from a column of units or else from the heading."""
    column = next(iter(grid.mapped("unit") or grid.columns_headed("unit")), None)
    if column is None or grid.is_numeric(column):
        return _one_each([grid.unit(value)], [len(grid)])
    grid.ignored.pop(column, None)
    return categories_of(grid.labels(grid.use("unit", [column])[0]), tidy_unit)


def _one_each(units: list[str], counts: list[int]) -> pd.Categorical:
    stated = list(dict.fromkeys(filter(None, units)))
    codes = np.array([stated.index(unit) if unit else -1 for unit in units], np.int16)
    return from_codes(codes.repeat(counts), tuple(stated))


def _says_dry(grid: Grid, column: int, numbers: Numbers) -> np.ndarray:
    return matches(grid.cells(column), DRY) if numbers.unusual.any() else np.zeros(len(grid), bool)


def _wide(
    grid: Grid, names: pd.Categorical, stamps: Stamps, measured: dict[int, Numbers], by_column: dict[int, list[str]]
) -> pd.DataFrame:
    """A reading for each cell that is not blank."""
    grid.shape = "wide"
    grid.use("points", list(measured))
    times = instants(grid, stamps, names)
    points = categories_of(pa.chunked_array([[point for owned in by_column.values() for point in owned]]), str)
    wanted = np.array([grid.wants(point) for point in points.categories])
    if not wanted.any():
        shown = ", ".join(points.categories[:10])
        raise grid.no_table(f"--only matches none of its points, such as {shown}.")
    kept, holds, gives = grid.kept, np.zeros(len(grid), bool), np.zeros(len(grid), bool)
    pieces: dict[str, list] = {"row": [], "point": [], "value": [], "dry": [], "text": []}
    for column, codes in zip(by_column, points.codes.reshape(len(by_column), -1), strict=True):
        numbers, cells, point = measured.pop(column), filled(grid.cells(column)), codes[names.codes]
        dry = _says_dry(grid, column, numbers)
        if len(by_column) == 1 or grid.mapped("status"):  # else nothing shows which point the word is about
            dry |= _said_dry_beside(grid, np.isnan(numbers.values))
            cells = cells | dry
        rows = np.flatnonzero(kept & cells & wanted[point]).astype(np.int32)
        holds |= cells
        gives[rows] = True
        if not wanted[codes].any():
            grid.ignored[column] = "left out by --only"
        text: Cells | None = grid.unusual_text(column, numbers.unusual)
        pieces["text"] += [pa.nulls(len(rows), pa.string())] if text is None else pc.take(text, rows).chunks
        for key, piece in (("point", point), ("value", numbers.values), ("dry", dry)):
            pieces[key].append(piece[rows])
        pieces["row"].append(rows)
    grid.set_aside(~holds, "no value")
    grid.set_aside(~gives, "left out by --only")
    units = _one_each([grid.unit(column) for column in by_column], [len(rows) for rows in pieces["row"]])
    rows = np.concatenate(pieces.pop("row"))
    readings = {
        "point": pd.Categorical.from_codes(np.concatenate(pieces.pop("point")), dtype=points.dtype),
        "time": times[rows],
        "value": np.concatenate(pieces.pop("value")),
        "dry": np.concatenate(pieces.pop("dry")),
        "unit": units,
        **grid.places(grid.body.lines[rows]),
        "text": as_text(pa.chunked_array(pieces.pop("text"), pa.string())),
        **grid.doubts(rows),
    }
    return pd.DataFrame(readings, copy=False)
