"""A dam's readings and loads, long or wide."""

import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from truegauge.readers import headings
from truegauge.readers.grid import Grid, as_text, categories_of, tidy_name
from truegauge.readers.numbers import PLACEHOLDER, Numbers
from truegauge.readers.options import ReadOptions
from truegauge.readers.reading import read_table
from truegauge.readers.series import refuse_hidden_names, refuse_mixed_channels, unread_labels
from truegauge.readers.sheet import Cells, NoTableError, filled, matches
from truegauge.readers.table import Table
from truegauge.readers.times import Stamps, looks_like_date
from truegauge.readers.timing import instants, read_time_columns

ROLES = ("time", "point", "value")
LOAD_ROLES = (*ROLES, "load")
DRY = r"(?i)^(dry|sec[oa]?|s[eè]che|trocken|干|干孔|孔干|干涸|无水)\.?$|^dry\b|\b(is|was|found|read|hole|well) dry\b"


def read_dam(path: Path, options: ReadOptions, content: bytes | None = None) -> Table:
    """Columns point, time, value and dry."""
    return read_table(path, options, ROLES, tidy_readings, content=content)


def read_loads(path: Path, options: ReadOptions, content: bytes | None = None) -> Table:
    """Columns load, time and value."""
    return read_table(path, options, LOAD_ROLES, tidy_loads, content=content)


def tidy_loads(grid: Grid) -> pd.DataFrame:
    return tidy_readings(grid, loads=True).drop(columns="dry").rename(columns={"point": "load"})


def tidy_readings(grid: Grid, *, loads: bool = False) -> pd.DataFrame:
    if grid.find("lat") and grid.find("lon") and not (grid.mapped("value") or grid.find("value")):
        raise grid.no_table("it holds positions. Use `truegauge buoy`, or give --map value=COLUMN.")
    stamps = read_time_columns(grid)
    wide = grid.options.layout == "wide"
    name_columns = grid.name_columns("point") or (grid.name_columns("load") if loads else [])
    names = grid.names(name_columns)
    _refuse_hidden_points(grid, names, stamps)
    value = None if wide or not (name_columns or _is_one_point(grid, loads)) else grid.take("value")
    if value is not None:
        return _long(grid, names, stamps, value, grid.numbers(value))
    measured = _measured_columns(grid)
    if len(measured) == 1 and not wide and (name_columns or not _names_a_point(grid, *measured, loads=loads)):
        ((value, numbers),) = measured.items()
        return _long(grid, names, stamps, grid.use("value", [value])[0], numbers)
    if not measured or grid.options.layout == "long":
        raise grid.lacks("value")
    if name_columns and not wide and len(names.categories) > 1 and not all(_is_quantity(grid, c) for c in measured):
        choice = ", ".join(map(grid.label, measured))[:300]
        raise grid.error(f"the readings could be any of: {choice}. Give --map value=COLUMN, or --layout wide for all.")
    return _wide(grid, names, stamps, measured, _point_names(grid, names, list(measured), loads=loads))


def _is_one_point(grid: Grid, loads: bool) -> bool:
    """`value` beside `P1` and `P2` is just another column of a wide table."""
    tags = [column for column in grid.free() if _is_tag(grid.headings[column])]
    return bool(grid.mapped("value")) or (len(grid.find("value")) == 1 and not tags and not loads)


def _is_tag(heading: str) -> bool:
    """Instruments are numbered; quantities are not."""
    return bool(re.search(r"\d", re.sub(r"(?i)[(\[（].*|m3|h2o", "", heading)))


def _is_quantity(grid: Grid, column: int) -> bool:
    return headings.is_a(grid.headings[column], "quantity", "value")


def _names_a_point(grid: Grid, column: int, *, loads: bool) -> bool:
    """With one column of readings, `PZ-4` is the point, but `level` may head the file of every piezometer."""
    heading = grid.headings[column]
    site_wide = re.search(r"reservoir|库水位|[上下]游水位|气温", headings.folded(heading))
    return not grid.options.name and bool(
        _is_tag(heading) or grid.header.logger or site_wide or (loads and not _is_quantity(grid, column))
    )


def _refuse_hidden_points(grid: Grid, names: pd.Categorical, stamps: Stamps) -> None:
    if grid.mapped("point") or grid.options.layout:
        return
    refuse_hidden_names(grid, "point", names, stamps.times)
    if "point" in grid.used:
        refuse_mixed_channels(grid, names)
    if "point" in grid.used or "load" in grid.used or grid.options.name:
        return
    if sum(_is_tag(grid.headings[column]) for column in grid.free()) < 2:
        for column in unread_labels(grid):
            problem = f"{grid.label(column)!r} may name the points"
            raise grid.error(f"{problem}. If so, give --map point={grid.label(column)}; if not, --layout long or wide.")


def _measured_columns(grid: Grid) -> dict[int, Numbers]:
    """The free columns that hold readings. The others are noted as ignored, with why."""
    measured = {}
    kept = grid.kept
    for column in [*grid.mapped("value"), *grid.free()]:
        cells, heading = grid.cells(column), grid.headings[column]
        why = headings.why_no_point(heading) if heading else "no heading"
        if why is None:
            numbers = grid.numbers(column)
            words = kept & numbers.unusual & np.isnan(numbers.values)
            if words.any():
                words &= ~matches(cells, f"{PLACEHOLDER}|{DRY}")
            readings = np.count_nonzero(kept & filled(cells) & ~words)
            if readings > 0.1 * words.sum() and (_is_tag(heading) or not np.isnan(numbers.values[kept]).all()):
                measured[column] = numbers
                continue
            why = "dates" if any(map(looks_like_date, grid.sample(column))) else "no numbers"
        if not headings.is_a(heading, "status"):
            grid.ignored[column] = why
    return measured


def _long(grid: Grid, names: pd.Categorical, stamps: Stamps, value: int, numbers: Numbers) -> pd.DataFrame:
    grid.select(names)
    times = instants(grid, stamps, names)
    dry = _says_dry(grid, value, numbers)
    statuses = grid.mapped("status") or grid.find("status")
    for column in grid.use("status", statuses) if statuses else []:
        says_yes = "dry" in headings.keys(grid.headings[column])
        dry |= np.isnan(numbers.values) & matches(grid.cells(column), DRY + r"|^(true|yes|y|1)$" * says_yes)
    if grid.kept.any() and np.isnan(numbers.values[grid.kept]).all() and not dry.any():
        raise NoTableError(f"{grid.label(value)!r} holds no number. Give --map value=COLUMN.", grid.body.lines[0])
    columns = {"point": names, "time": times, "value": numbers.values, "dry": dry, "unit": _units(grid, value)}
    return grid.frame(columns, grid.unusual_text(value, numbers.unusual))


def _units(grid: Grid, value: int) -> pd.Categorical:
    """Each row's unit, from a column of units or else from the heading."""
    column = next(iter(grid.mapped("unit") or grid.columns_headed("unit")), None)
    if column is None or grid.is_numeric(column):
        unit = grid.unit(value)
        return pd.Categorical.from_codes(np.full(len(grid), 0 if unit else -1, np.int8), pd.Index([unit], dtype="str"))
    return categories_of(grid.labels(grid.use("unit", [column])[0]))


def _says_dry(grid: Grid, column: int, numbers: Numbers) -> np.ndarray:
    return matches(grid.cells(column), DRY) if numbers.unusual.any() else np.zeros(len(grid), bool)


def _wide(
    grid: Grid, names: pd.Categorical, stamps: Stamps, measured: dict[int, Numbers], by_column: dict[int, list[str]]
) -> pd.DataFrame:
    """A reading for each cell that is not blank."""
    grid.shape = "wide"
    grid.use("points", list(measured))
    times = instants(grid, stamps, names)
    points = pd.Categorical([point for owned in by_column.values() for point in owned])
    wanted = np.array([grid.wants(point) for point in points.categories])
    if not wanted.any():
        shown = ", ".join(points.categories[:10])
        raise grid.no_table(f"--only matches none of its points, such as {shown}.")
    kept, holds, gives = grid.kept, np.zeros(len(grid), bool), np.zeros(len(grid), bool)
    pieces: dict[str, list] = {"row": [], "point": [], "value": [], "dry": [], "text": []}
    for column, codes in zip(by_column, points.codes.reshape(len(by_column), -1), strict=True):
        numbers, cells, point = measured.pop(column), filled(grid.cells(column)), codes[names.codes]
        rows = np.flatnonzero(kept & cells & wanted[point]).astype(np.int32)
        holds |= cells
        gives[rows] = True
        if not wanted[codes].any():
            grid.ignored[column] = "left out by --only"
        text: Cells | None = grid.unusual_text(column, numbers.unusual)
        pieces["text"] += [pa.nulls(len(rows), pa.string())] if text is None else pc.take(text, rows).chunks
        for key, piece in (("point", point), ("value", numbers.values), ("dry", _says_dry(grid, column, numbers))):
            pieces[key].append(piece[rows])
        pieces["row"].append(rows)
    grid.set_aside(~holds, "no value")
    grid.set_aside(~gives, "left out by --only")
    units = pd.Categorical(pd.array([grid.unit(column) or None for column in by_column], dtype="str"))
    units = units.repeat([len(rows) for rows in pieces["row"]])
    rows = np.concatenate(pieces.pop("row"))
    readings = {
        "point": pd.Categorical.from_codes(np.concatenate(pieces.pop("point")), points.categories),
        "time": times[rows],
        "value": np.concatenate(pieces.pop("value")),
        "dry": np.concatenate(pieces.pop("dry")),
        "unit": units,
        **grid.places(grid.body.lines[rows]),
        "text": as_text(pa.chunked_array(pieces.pop("text"), pa.string())),
    }
    return pd.DataFrame(readings, copy=False)


def _point_names(grid: Grid, owners: pd.Categorical, columns: list[int], *, loads: bool) -> dict[int, list[str]]:
    """Each column's point, for each owner of rows. Headings such as `X` and `Y` need the owner's name before them."""
    labels = _without_units(grid, columns)
    for label, count in Counter(labels.values()).items():
        if count > 1:
            same = " and ".join(f"#{column + 1}" for column in columns if labels[column] == label)
            fix = "Rename one, or join the row that tells them apart with --header-row, given twice"
            raise grid.error(f"columns {same[:100]} are both headed {label!r}. {fix}.")
    tagged = any(map(_is_tag, labels.values()))
    if grid.options.name or len(owners.categories) > 1 or ("point" in grid.used and not tagged):
        owned = set(columns)
    else:
        # In PZ-4.csv, `level` and `temperature` are that piezometer's; in loads.csv they are the site's.
        of_instrument = _is_tag(re.sub(r"(19|20)\d\d.*", "", grid.owner)) and not loads
        general = ["value"] if tagged else ["value", "quantity", *["condition"] * of_instrument]
        owned = {column for column in columns if headings.is_a(grid.headings[column], *general)}
    grid.uses_owner = grid.uses_owner and bool(owned)
    return {
        column: [f"{owner} {label}" if column in owned else label for owner in owners.categories]
        for column, label in labels.items()
    }


def _without_units(grid: Grid, columns: list[int]) -> dict[int, str]:
    """Headings less their units, except where only the unit tells two apart."""
    bare = {}
    for column in columns:
        first, *others = grid.header.parts[column] or (grid.label(column),)
        bare[column] = headings.without_unit(
            " ".join([first, *(part for part in others if not headings.is_unit(part))])
        )
    counts = Counter(bare.values())
    return {column: tidy_name(grid.described(column) if counts[bare[column]] > 1 else bare[column]) for column in bare}
