"""Latitudes and longitudes, however written, to signed decimal degrees."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from truegauge.detectors.flags import NO_DATA_CODES
from truegauge.readers import headings
from truegauge.readers.grid import Grid
from truegauge.readers.sheet import Cells, SheetError, distinct, matches

LIMITS = {"lat": 90, "lon": 180}
HEMISPHERES = {"lat": {"N": 1, "S": -1, "北": 1, "南": -1}, "lon": {"E": 1, "W": -1, "东": 1, "西": -1}}
ZERO_PADDED = r"^\D{0,2}0\d{3}"  # as ddmm.mmm is near the equator or the prime meridian
_FIGURE = r"\d+(?:[.,]\d+)?"
_ANGLE = re.compile(
    rf"(?P<before>[NSEW北南东西]?)[纬经]? *(?P<sign>[-+]?)(?P<degrees>{_FIGURE})"
    rf"(?:[°ºOD度 :-]+(?P<minutes>{_FIGURE})(?:['′’M分 :-]+(?P<seconds>{_FIGURE}))?)?"
    r"[°ºO度'′’分\"”秒 ]*(?P<after>[NSEW北南东西]?)"
)


def read_positions(
    grid: Grid, columns: dict[str, int], names: pd.Categorical
) -> tuple[np.ndarray, np.ndarray, Cells | None]:
    """Latitudes, longitudes, and the text of those that were not plain numbers. No-data codes stay as they are."""
    grid.used |= {axis: [column] for axis, column in columns.items()}
    (lat, lat_text), (lon, lon_text) = (_read_axis(grid, axis, column) for axis, column in columns.items())
    if (lon > 181).any():  # a buoy that reports 0 to 360 degrees, as opposed to one bad fix
        real = np.where(_is_code(lon, "lon"), np.nan, lon)
        usual = pd.Series(real).groupby(names.codes).transform("median").to_numpy()
        beyond = (usual > 179) & (real > 180) & (real <= 360)
        lon = np.where(beyond, np.round(lon - 360, 10), lon)
    unusual = lat_text | lon_text
    if not unusual.any():
        return lat, lon, None
    written = pc.binary_join_element_wise(*map(grid.cells, columns.values()), " ", null_handling="replace")
    return lat, lon, pc.if_else(unusual, written, None)


def _is_code(values: np.ndarray, axis: str) -> np.ndarray:
    """AIS writes 91 and 181 for no position."""
    return np.isin(values, (0, LIMITS[axis] + 1, *NO_DATA_CODES))


def _read_axis(grid: Grid, axis: str, column: int) -> tuple[np.ndarray, np.ndarray]:
    cells = grid.cells(column)
    numbers = grid.numbers(column, thousands=False)
    values, unusual = numbers.values, numbers.unusual
    signs, sexagesimal = _stated_signs(grid, axis, column), np.zeros(len(grid), bool)
    if unusual.any():
        codes, texts = distinct(cells.filter(unusual))
        angles = np.array([_angle(text, axis) for text in texts.to_pylist()])[codes]
        values = values.copy()
        values[unusual] = np.where(np.isinf(angles[:, 0]), values[unusual], angles[:, 0])
        sexagesimal[unusual] = angles[:, 2]
        signs[unusual] = np.where(angles[:, 1], angles[:, 1], signs[unusual])
    for part, per_degree in _parts_beside(grid, axis).items():
        fraction = grid.numbers(part, thousands=False).values / per_degree
        values = np.where(np.signbit(values) | (fraction < 0), -1, 1) * (np.abs(values) + np.abs(fraction))
        sexagesimal[:] = True
    in_doubt = (
        grid.options.coordinates == "ddmm" or "coordinates" in grid.found or (np.abs(values) > LIMITS[axis]).any()
    )
    padded = any(re.match(ZERO_PADDED, cell) for cell in grid.sample(column))
    if (in_doubt or padded) and _is_ddmm(grid, axis, column, values, grid.kept & ~sexagesimal, signs):
        converted = np.where(sexagesimal, values, _from_ddmm(values, LIMITS[axis]))
        unusual = unusual | (np.isnan(converted) & ~np.isnan(values))
        values = converted
    if grid.options.west if axis == "lon" else grid.options.south:
        signs[signs == 0] = -1
    flipped = (signs < 0) & (values > 0) & (values <= LIMITS[axis])
    return np.where(flipped & ~_is_code(values, axis), -values, values) if flipped.any() else values, unusual


def _parts_beside(grid: Grid, axis: str) -> dict[int, int]:
    """Columns such as `lat min`, `lat sec` and `lat (min*1e5)`, with how many of each make a degree."""
    parts = {}
    for column in grid.free():
        found = re.fullmatch(
            r"(.+?)(min(?:utes?)?|分|sec(?:onds?)?|秒)(?:1e(\d))?", headings.squeezed(grid.headings[column])
        )
        if found and headings.is_a(found[1], axis):
            grid.use(f"{axis} {found[2]}", [column])
            parts[column] = (60 if found[2][0] in "m分" else 3600) * 10 ** int(found[3] or 0)
    return parts


def _stated_signs(grid: Grid, axis: str, column: int) -> np.ndarray:
    """-1 or 1 where the heading or a neighbouring column of letters gives the hemisphere, else 0."""
    words = headings.unit_words(grid.described(column))
    negative = words & ({"s", "south", "南纬", "degs"} if axis == "lat" else {"w", "west", "西经", "degw"})
    positive = words & {"n", "north", "e", "east"} or {"d", "m"} <= words
    signed = any(cell.startswith("-") for cell in grid.sample(column))  # as under `Longitude (W negative)`
    signs = np.full(len(grid), -1 if negative and not (positive or signed) else 0, np.int8)
    letters = HEMISPHERES[axis]
    for other in sorted(grid.free(), key=lambda other: abs(other - column - 0.1))[:4]:
        sample = [cell.upper() for cell in grid.sample(other)]
        words_in_full = ("NORTH", "SOUTH") if axis == "lat" else ("EAST", "WEST")
        if sample and sum(cell in letters or cell in words_in_full for cell in sample) > 0.9 * len(sample):
            if re.search("wind|wave|风|浪", headings.folded(grid.headings[other])):
                continue
            grid.use(f"{axis} hemisphere", [other])
            for letter, sign in letters.items():
                signs[matches(grid.cells(other), f"(?i)^{letter}")] = sign
            break
    return signs


def _angle(text: str, axis: str) -> tuple[float, int, bool]:
    """The angle, the sign of its hemisphere (0 if it has none), and whether it was written with minutes.

    The angle is infinite for text that is not written as one, and NaN for an impossible one.
    """
    found = _ANGLE.fullmatch(unicodedata.normalize("NFKC", text).upper().replace("−", "-").lstrip("'"))
    if not found:
        return np.inf, 0, False
    letter = found["before"] + found["after"]
    if letter and letter not in HEMISPHERES[axis]:
        return np.nan, 0, False
    degrees, minutes, seconds = (
        float((found[part] or "0").replace(",", ".")) for part in ("degrees", "minutes", "seconds")
    )
    if minutes >= 60 or seconds > 60 or (found["minutes"] and degrees % 1):
        return np.nan, 0, False
    angle = degrees + minutes / 60 + seconds / 3600
    return -angle if found["sign"] == "-" else angle, HEMISPHERES[axis].get(letter, 0), bool(found["minutes"])


def _is_ddmm(grid: Grid, axis: str, column: int, values: np.ndarray, decimal: np.ndarray, signs: np.ndarray) -> bool:
    decimal = decimal & ~np.isnan(values) & ~_is_code(values, axis)
    if not decimal.any():
        return grid.options.coordinates == "ddmm"
    sizes = np.abs(values[decimal])
    too_large = (sizes > (90 if axis == "lat" else 360)) | matches(grid.cells(column).filter(decimal), ZERO_PADDED)
    row = int(np.flatnonzero(decimal)[too_large.argmax()])
    cell, line = f"{grid.label(column)} {grid.cells(column)[row].as_py()!r}", grid.body.lines[row]
    if grid.options.coordinates == "ddmm":
        if axis == "lat" and not too_large.any() and _within_degrees(grid):
            raise SheetError(f"{cell} and all the rest look like degrees. Leave out --coordinates ddmm.", line)
        return True
    if grid.found.get("coordinates") == "ddmm":
        return True
    if grid.options.coordinates == "degrees" or too_large.mean() <= 0.5:
        return False
    if 90 < np.median(sizes) <= 180 and not re.match(ZERO_PADDED, grid.cells(column)[row].as_py()):
        fix = "If the columns are swapped, give --map lat=COLUMN --map lon=COLUMN; else --coordinates ddmm"
    elif np.isnan(_from_ddmm(sizes, LIMITS[axis], keep_invalid=False)).mean() > 0.2:
        fix = "Convert projected or scaled coordinates to degrees (WGS 84)"
    elif axis == "lat" and signs[decimal].all():
        grid.found["coordinates"] = "ddmm"
        return True
    else:
        fix = "If it is degrees and minutes, give --coordinates ddmm, and --west or --south where they apply"
    raise SheetError(f"{cell} is no angle in degrees, nor are most others. {fix}.", line)


def _within_degrees(grid: Grid) -> bool:
    return not (np.abs(grid.numbers(grid.used["lon"][0], thousands=False).values) > 360).any()


def _from_ddmm(values: np.ndarray, limit: int, *, keep_invalid: bool = True) -> np.ndarray:
    """A number that is not ddmm.mmm stays as it is, for the screen to flag, unless it would pass for degrees."""
    degrees, minutes = np.divmod(np.abs(values), 100)
    angles = np.copysign(degrees + minutes / 60, values)
    invalid = np.where(keep_invalid & ((np.abs(values) > 2 * limit) | np.isin(values, (91, 181))), values, np.nan)
    return np.where((minutes < 60) & (np.abs(angles) <= limit), angles, invalid)
