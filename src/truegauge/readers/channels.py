"""Which columns of a dam file hold readings, and which only hold numbers."""

import re

import numpy as np
import pandas as pd

from truegauge.detectors.quantities import load_named
from truegauge.readers import headings
from truegauge.readers.grid import Grid
from truegauge.readers.numbers import PLACEHOLDER, Numbers
from truegauge.readers.sheet import filled, matches
from truegauge.readers.times import looks_like_date

DRY = (
    r"(?i)^(dry|sec[oa]?|s[eè]che|trocken|droog|сухо|干|干孔|孔干|干涸|无水)\.?$"
    r"|^dry\b|\b(is|was|found|read|hole|well) dry\b"
)
ABOUT_THE_INSTRUMENT = re.compile(
    r"offset|datum|casing|ground(?! ?water)|land surface|altitude|factor|coef|calib|baseline|initial|zero|interval"
    r"|easting|northing|coord|utm|chainage|\b(tip|toc|top of|bottom of)\b|孔口|管口|埋设|初值|系数|坐标"
)
FEWEST_FOR_CONSTANT = 5
MOST_CODES = 3
GRID_COORDINATE = 10_000  # metres: no displacement or level is this large


def is_tag(heading: str) -> bool:
    """Instruments are numbered; quantities are not."""
    return bool(re.search(r"\d", re.sub(r"(?i)[(\[（](?!\d+[,)]|.*s/n).*|m3|h2o", "", heading)))


def is_quantity(heading: str) -> bool:
    return headings.is_a(heading, "quantity", "value")


def holds_tracks(grid: Grid) -> bool:
    """Whether the positions are the readings. A piezometer's file may also say, once or on each row, where it is."""
    lat, lon = grid.find("lat"), grid.find("lon")
    if not (lat and lon) or grid.mapped("value") or grid.find("value"):
        return False
    if grid.facts.serial and grid.find("condition"):  # the position of the phone that read the logger
        return False
    names = grid.mapped("point") or grid.find("name")
    others = [column for column in grid.free() if column not in (*lat, *lon, *names, *grid.find("time"))]
    if not any(grid.is_numeric(column) and not headings.why_no_point(grid.headings[column]) for column in others):
        return True
    if any(headings.is_a(heading, "wind_speed", "wave_height", "mmsi") for heading in grid.headings):
        return True
    if not grid.find("point") and grid.find("buoy"):
        return True
    places = len(grid.cells(lat[0]).drop_null().unique())
    return places > 2 * (len(grid.cells(names[0]).unique()) if names else 1)


def measured_columns(grid: Grid, names: pd.Categorical) -> dict[int, Numbers]:
    """The free columns that hold readings. The others are noted as ignored, with why."""
    measured = {}
    kept = grid.kept
    # Alone, `Long` or `Lat` is a direction of movement.
    position = [*grid.find("lat"), *grid.find("lon")] if grid.find("lat") and grid.find("lon") else []
    for column in [*grid.mapped("value"), *grid.free()]:
        cells, heading = grid.cells(column), grid.headings[column]
        decimals = any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in grid.sample(column))
        why = headings.why_no_point(heading, decimals=decimals) if heading or grid.facts.numbered else "no heading"
        why = "a position" if column in position else why
        if why is None or column in grid.mapped("value"):
            numbers = grid.numbers(column)
            words = kept & numbers.unusual & np.isnan(numbers.values)
            if words.any():
                words &= ~matches(cells, f"{PLACEHOLDER}|{DRY}")
            readings = np.count_nonzero(kept & filled(cells) & ~words)
            if readings > 0.1 * words.sum() and (is_tag(heading) or not np.isnan(numbers.values[kept]).all()):
                measured[column] = numbers
                continue
            why = "dates" if any(map(looks_like_date, grid.sample(column))) else "no numbers"
        if not headings.is_a(heading, "status"):
            grid.ignored[column] = why or ""
    # Where every column is in whole numbers, a quiet instrument has few of them too.
    coded = not all(holds_whole_numbers(grid, column) for column in measured)
    others = {
        column: "the same on every row" if fixed else "a few whole numbers, as codes are"
        for column, numbers in measured.items()
        if (fixed := _describes(grid, column, numbers.values, names))
        or (coded and _holds_codes(grid, column, numbers.values))
    }
    if len(others) < len(measured):
        grid.ignored |= others
        return {column: numbers for column, numbers in measured.items() if column not in others}
    return measured


def _describes(grid: Grid, column: int, values: np.ndarray, names: pd.Categorical) -> bool:
    """Whether a column never changes because it describes the instrument. One that may be stuck stays a point."""
    heading = grid.headings[column]
    about = ABOUT_THE_INSTRUMENT.search(headings.spaced(heading))
    if not about and _is_a_channel(grid, column):
        return False
    given = grid.kept & ~np.isnan(values)
    values, codes = values[given], names.codes[given]
    usual = np.zeros(len(names.categories))
    usual[codes] = values
    if grid.kept.sum() < FEWEST_FOR_CONSTANT * len(usual) or not len(values) or (values != usual[codes]).any():
        return False
    if about or np.abs(values).min() > GRID_COORDINATE:
        return True
    if headings.keys(heading) & {"elevation", "depth", "height", "z", "高程"}:
        return "point" in grid.used
    return "point" in grid.used and not says_what_it_measures(grid, column)


def _holds_codes(grid: Grid, column: int, values: np.ndarray) -> bool:
    if _is_a_channel(grid, column) or says_what_it_measures(grid, column) or not holds_whole_numbers(grid, column):
        return False
    values = values[grid.kept & ~np.isnan(values)]
    return len(pd.unique(values)) <= min(MOST_CODES, len(values) / FEWEST_FOR_CONSTANT)


def _is_a_channel(grid: Grid, column: int) -> bool:
    heading = grid.headings[column]
    return bool(is_tag(heading) or load_named(heading) or grid.facts.channels or not heading)


def says_what_it_measures(grid: Grid, column: int) -> bool:
    return headings.is_a(grid.headings[column], "quantity", "value", "condition") or bool(grid.unit(column))


def holds_whole_numbers(grid: Grid, column: int) -> bool:
    return all(cell.lstrip("-").isdigit() for cell in grid.sample(column))
