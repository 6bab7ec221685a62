"""Users' data frames to the tidy tables that the detectors take, and findings back to the users' types."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from truegauge.detectors.errors import InputError, explain
from truegauge.detectors.stages import Findings

Model = TypeVar("Model", bound=BaseModel)

WEATHER = ("wind_speed", "wave_height")
FEED = ("source", "mmsi")
YES_OR_NO = {"true": True, "yes": True, "y": True, "1": True, "1.0": True, "dry": True} | dict.fromkeys(
    ("false", "no", "n", "0", "0.0", "wet", ""), False
)


class Clock:
    """Turns times to UTC and back. A time without a zone is in the zone of the main table."""

    def __init__(self, frame: pd.DataFrame, what: str) -> None:
        _require(frame, what, ["time"])
        self.times = _as_times(frame["time"], what)
        self.zone = self.times.dt.tz

    def to_utc(self, column: pd.Series, what: str) -> np.ndarray:
        times = _as_times(column, what)
        if times.dt.tz is None and self.zone is not None:
            times = times.dt.tz_localize(self.zone, ambiguous=True, nonexistent="shift_forward")
        return (times if times.dt.tz is None else times.dt.tz_convert(None)).to_numpy("datetime64[us]")

    @property
    def zone_name(self) -> str:
        """As `--timezone` takes it."""
        if self.zone is None:
            return "UTC"
        return getattr(self.zone, "key", None) or pd.Timestamp("2000", tz=self.zone).strftime("%z")

    def from_utc(self, times: pd.Series) -> pd.Series:
        if self.zone is not None:
            times = times.dt.tz_localize("UTC").dt.tz_convert(self.zone)
        return times.astype(self.times.dtype)


def with_time_column(frame: pd.DataFrame) -> pd.DataFrame:
    """Times may be the index, as they often are in pandas."""
    if isinstance(frame, pd.DataFrame) and "time" not in frame and isinstance(frame.index, pd.DatetimeIndex):
        return frame.assign(time=frame.index)
    return frame


def in_long_form(frame: pd.DataFrame, what: str, name: str) -> pd.DataFrame:
    """A wide table has a column for each point or load. Its empty cells are no readings."""
    frame = with_time_column(frame)
    _require(frame, what, ["time"])
    if "value" in frame or "point" in frame:
        return frame
    wide = frame.drop(columns="time")
    numbers = [_as_numbers(column, f"{what}, as it has no column 'value', is wide") for _, column in wide.items()]
    values = np.reshape(numbers, wide.shape[::-1])
    columns, rows = np.nonzero(~np.isnan(values))
    return pd.DataFrame(
        {name: wide.columns[columns], "time": frame["time"].array[rows], "value": values[columns, rows]}
    )


def tidy_readings(readings: pd.DataFrame, clock: Clock) -> pd.DataFrame:
    tidy = _tidy(readings, "readings", clock, name="point", numbers=["value"])
    tidy["dry"] = _yes_or_no(readings["dry"], "readings") if "dry" in readings else False
    return tidy


def tidy_loads(loads: pd.DataFrame, clock: Clock) -> pd.DataFrame:
    return _tidy(loads.rename(columns={"point": "load"}), "loads", clock, name="load", numbers=["value"])


def units_of(*tables: pd.DataFrame | None) -> dict[str, str]:
    """The units in long tables of readings or loads, as `truegauge.read` gives them."""
    pairs = [
        table[["point" if "point" in table else "load", "unit"]].dropna().drop_duplicates(keep="last").to_numpy()
        for table in tables
        if table is not None and "unit" in table
    ]
    return {str(name): str(unit) for table in pairs for name, unit in table}


def tidy_register(role: str, register: pd.DataFrame | None, clock: Clock) -> pd.DataFrame | None:
    """A register or a service log goes through the reader of its files, so both are held to the same rules."""
    if register is None:
        return None
    _require(register, role, [])
    if register.empty:
        return None
    from truegauge.readers.options import ReadOptions
    from truegauge.readers.roles import READERS

    options = ReadOptions(encoding="utf-8", timezone=clock.zone_name)
    table = READERS[role](Path(role), options, register.to_csv(index=False).encode())
    for note in table.layout.notes:
        warnings.warn(f"{role}: {note}", stacklevel=3)
    return table.rows


def warn_of_unmatched(register: pd.DataFrame | None, names: Iterable[object]) -> None:
    """A mistyped name would otherwise skip that point's limits without a word."""
    if register is not None:
        known = set(map(str, names))
        others = register["other_names"].fillna("").str.split(";")
        rows = zip(register["point"], others, strict=True)
        if unmatched := sorted({name for name, more in rows if not known & {name, *map(str.strip, more)}}):
            warnings.warn(
                f"The register has no readings for: {', '.join(unmatched)}. Check the spelling.", stacklevel=3
            )


def tidy_fixes(fixes: pd.DataFrame, clock: Clock, telemetry: Sequence[str] = ()) -> pd.DataFrame:
    tidy = _tidy(fixes, "fixes", clock, name="buoy", numbers=["lat", "lon"], optional=WEATHER)
    for column in fixes.columns.intersection(FEED):
        # pandas reads an MMSI with blanks beside it as a float.
        tidy[column] = fixes[column].convert_dtypes().astype("str").astype("category").array
    if "off_position" in fixes:
        known = fixes["off_position"].notna()
        tidy["off_position"] = np.where(known, _yes_or_no(fixes["off_position"], "fixes"), np.nan)
    for column in fixes.columns.intersection(list(telemetry)).difference(tidy.columns):
        numeric = pd.api.types.is_numeric_dtype(fixes[column])
        tidy[column] = _as_numbers(fixes[column], "fixes") if numeric else pd.Categorical(fixes[column].astype("str"))
    return tidy


def tidy_weather(weather: pd.DataFrame, clock: Clock) -> pd.DataFrame:
    _require(weather := with_time_column(weather), "weather", ["time"])
    if not set(WEATHER) & set(weather.columns):
        raise InputError("weather has neither a column 'wind_speed' nor a column 'wave_height'.")
    return _tidy(weather.assign(buoy=weather.get("buoy", "")), "weather", clock, name="buoy", optional=WEATHER)


def settings_of(model: type[Model], given: Mapping[str, Any]) -> Model:
    try:
        return model(**given)
    except ValidationError as error:
        raise InputError(explain(error)) from None


def as_given(
    found: Findings, given: pd.DataFrame, name: str, clock: Clock
) -> tuple[pd.DataFrame, pd.DataFrame, dict[str, pd.DataFrame]]:
    """Join the flags to the input, and give names and times elsewhere the input's types.

    The tables of `found` are changed in place. An input column with the name of one of ours is kept,
    with `input_` before its name.
    """
    labels = given[name].drop_duplicates().array
    positions = {str(label): position for position, label in enumerate(labels)}

    def restore(table: pd.DataFrame) -> pd.DataFrame:
        for column, dtype in table.dtypes.items():
            if dtype.kind == "M" and dtype != clock.times.dtype:
                table[column] = clock.from_utc(table[column])
        if name in table:
            codes, names = table[name].array.factorize()
            if all(each in positions for each in names.tolist()):  # The register can bring names of its own.
                table[name] = labels.take(np.array([positions[each] for each in names.tolist()], int)[codes])
        return table

    def free_name(column: str) -> str:
        return free_name(f"input_{column}") if column in given else column

    kept = given.rename(columns={column: free_name(column) for column in found.flags if column in given})
    flags = pd.concat([kept, found.flags.set_axis(given.index)], axis=1)
    return flags, restore(found.events), {stage: restore(table) for stage, table in found.tables.items()}


def _tidy(
    frame: pd.DataFrame,
    what: str,
    clock: Clock,
    *,
    name: str,
    numbers: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> pd.DataFrame:
    _require(frame, what, [name, "time", *numbers])
    codes, labels = pd.factorize(frame[name])
    if (codes < 0).any():
        raise InputError(f"{what}: the row at {frame.index[codes.argmin()]!r} has no {name}. Name it or drop it.")
    names, ranks = np.unique(np.array([str(label) for label in labels], object), return_inverse=True)
    tidy: dict[str, Any] = {name: pd.Categorical.from_codes(ranks[codes], pd.Index(names, dtype="str"))}
    tidy["time"] = clock.to_utc(frame["time"], what)
    for column in (*numbers, *optional):
        tidy[column] = _as_numbers(frame[column], what) if column in frame else np.full(len(frame), np.nan)
    return pd.DataFrame(tidy, copy=False)


def _require(frame: pd.DataFrame, what: str, columns: Sequence[str]) -> None:
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"{what} must be a pandas DataFrame, not {type(frame).__name__}.")
    for column in columns:
        if (count := list(frame.columns).count(column)) != 1:
            found = ", ".join(map(str, frame.columns)) or "none"
            raise InputError(f"{what} needs one column {column!r} and has {count}. Its columns are: {found}.")


def _yes_or_no(column: pd.Series, what: str) -> np.ndarray:
    codes, labels = pd.factorize(column)
    words = [str(label).strip().lower() for label in labels]
    if unknown := [word for word in words if word not in YES_OR_NO]:
        raise InputError(f"{what}: {column.name!r} must hold true or false, and has {unknown[0]!r}.")
    return np.array([*(YES_OR_NO[word] for word in words), False])[codes]


def _as_times(column: pd.Series, what: str) -> pd.Series:
    if pd.api.types.is_datetime64_any_dtype(column):
        return column
    problem = f"{what}: {column.name!r} must hold datetimes or ISO 8601 text. Convert it with pandas.to_datetime."
    if pd.api.types.is_numeric_dtype(column) and len(column):
        raise InputError(problem)
    try:
        return pd.to_datetime(column, format="ISO8601")
    except (ValueError, TypeError) as error:
        raise InputError(f"{problem} ({str(error).splitlines()[0]})") from None


def _as_numbers(column: pd.Series, what: str) -> np.ndarray:
    try:
        return pd.to_numeric(column).to_numpy(np.float64, na_value=np.nan)
    except (ValueError, TypeError) as error:
        raise InputError(f"{what}: {column.name!r} must hold numbers: {error}.") from None
