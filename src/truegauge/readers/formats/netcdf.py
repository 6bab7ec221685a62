"""Tracks in netCDF that follows the CF conventions: one track, a track to a row, or ragged arrays of several."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from truegauge.readers.options import ReadOptions
from truegauge.readers.sheet import Book, Cells, Sheet, SheetError, check_size

AXES = {"lat": ("latitude", r"degrees?_?n(orth)?"), "lon": ("longitude", r"degrees?_?e(ast)?")}
WEATHER = {"wind_speed": "wind_speed", "sea_surface_wave_significant_height": "wave_height"}
NAMING_ATTRIBUTES = ("platform_name", "platform_code", "platform_id", "wmo_platform_code", "wmo_id", "station_name")
Variable = Any  # netCDF4 is an extra, so its types cannot be imported here


def read(content: bytes, options: ReadOptions, *, preview: bool) -> Book:
    """A fix's `line` is its place in the arrays, from 1."""
    try:
        import netCDF4
    except ImportError:
        raise SheetError("reading netCDF needs an extra. Install it with: pip install 'truegauge[netcdf]'") from None

    with netCDF4.Dataset("in memory", memory=content) as dataset:
        variables = list(dataset.variables.values())
        lat, lon = (_coordinate(variables, axis) for axis in AXES)
        time = _time(variables, lat)
        sizes = {dimension.name: dimension.size for variable in (lat, time) for dimension in variable.get_dims()}
        check_size(int(np.prod(list(sizes.values()), dtype=float)), 4)
        columns = {"time": _instants(_spread(time, sizes, variables), time)}
        units = {"time": "UTC"}
        for variable in variables:
            values = None if variable is time else _spread(variable, sizes, variables)
            if values is not None and (heading := _heading(variable, lat, lon, time, taken=list(columns))):
                columns[heading], units[heading] = _cells(values), str(getattr(variable, "units", ""))
        name = next((str(dataset.getncattr(key)) for key in NAMING_ATTRIBUTES if key in dataset.ncattrs()), "")
    sheet = Sheet.of("", columns.values(), np.arange(1, len(columns["time"]) + 1))
    padding = np.logical_and.reduce([sheet.columns[list(columns).index(key)].is_null() for key in ("time", "lat")])
    sheet = sheet.where(~padding).headed(list(columns), list(units.values()), location=name.strip())
    return Book("netCDF", [sheet])


def _coordinate(variables: list[Variable], axis: str) -> Variable:
    """The longest: a file may also give the position of deployment."""
    name, unit = AXES[axis]
    found = [
        variable
        for variable in variables
        if getattr(variable, "standard_name", variable.name.lower()) in (name, axis)
        or re.fullmatch(unit, str(getattr(variable, "units", "")).lower())
    ]
    if not found:
        raise SheetError(f"no variable has the standard_name {name}, so it holds no track. Export it as CSV.")
    return max(found, key=lambda variable: variable.size)


def _time(variables: list[Variable], lat: Variable) -> Variable:
    def fit(variable: Variable) -> tuple[bool, ...]:
        named = getattr(variable, "standard_name", variable.name.lower()) == "time"
        return variable.dimensions == lat.dimensions, bool({*variable.dimensions} & {*lat.dimensions}), named

    times = [variable for variable in variables if " since " in str(getattr(variable, "units", ""))]
    if not times:
        raise SheetError("no variable has units like 'seconds since 1970-01-01', so it holds no times.")
    return max(times, key=lambda variable: (variable.size > 1, *fit(variable)))


def _heading(variable: Variable, lat: Variable, lon: Variable, time: Variable, taken: list[str]) -> str:
    """Empty for what does not vary from fix to fix."""
    if variable is lat or variable is lon:
        return "lat" if variable is lat else "lon"
    if getattr(variable, "cf_role", "") in ("trajectory_id", "timeseries_id"):
        return "buoy"
    if not {*variable.dimensions} & {*time.dimensions[-1:]} or "instance_dimension" in variable.ncattrs():
        return ""
    heading = WEATHER.get(getattr(variable, "standard_name", ""), variable.name)
    return "" if heading in (*taken, *AXES) or variable.name in variable.dimensions else str(heading)


def _spread(variable: Variable, sizes: dict[str, int], variables: list[Variable]) -> Any:
    """A value for each fix, or None if the variable runs along something else."""
    letters = variable.dtype == "S1"
    dimensions = variable.dimensions[: -1 if letters else None]
    owners = _owners(dimensions, sizes, variables)
    if owners is None and not {*dimensions} <= {*sizes}:
        return None
    variable.set_auto_chartostring(False)
    values = np.ma.asarray(variable[...])
    if letters:
        words = np.ascontiguousarray(np.atleast_1d(values.filled(b"")))
        values = np.ma.asarray(np.char.decode(words.view(f"S{words.shape[-1]}")[..., 0], errors="replace"))
    places = np.arange(values.size).reshape(values.shape)
    if owners is None:
        in_order = places.transpose([dimensions.index(name) for name in sizes if name in dimensions])
        shape = [size if name in dimensions else 1 for name, size in sizes.items()]
        owners = np.broadcast_to(in_order.reshape(shape), list(sizes.values())).ravel()
    return values.ravel()[owners]


def _owners(dimensions: tuple[str, ...], sizes: dict[str, int], variables: list[Variable]) -> np.ndarray | None:
    """In ragged arrays, the track that each fix belongs to."""
    for variable in variables if len(dimensions) == 1 and len(sizes) == 1 else ():
        if variable.dimensions == dimensions and getattr(variable, "sample_dimension", "") in sizes:
            return np.repeat(np.arange(variable.size), np.ma.filled(variable[:], 0))
        if getattr(variable, "instance_dimension", "") == dimensions[0]:
            return np.ma.filled(variable[:], 0)
    return None


def _instants(counts: Any, time: Variable) -> Cells:
    import netCDF4

    calendar = getattr(time, "calendar", "standard")
    zero, one = np.asarray(
        netCDF4.num2date([0, 1], time.units, calendar, only_use_cftime_datetimes=False, only_use_python_datetimes=True)
    )
    seconds = np.ma.filled(counts.astype(float), np.nan) * (one - zero).total_seconds()
    milliseconds = np.where(np.abs(seconds) < 1e11, np.round(seconds * 1e3), np.nan).astype("timedelta64[ms]")
    return pa.chunked_array([pa.array(pd.Series(np.datetime64(zero, "ms") + milliseconds)).cast(pa.string())])


def _cells(values: Any) -> Cells:
    return pa.chunked_array([pa.array(values.data, mask=np.ma.getmaskarray(values)).cast(pa.string())])
