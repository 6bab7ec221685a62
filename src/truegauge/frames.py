"""Users' data frames to the tidy tables that the detectors take, and findings back to the users' types."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from truegauge.detectors.errors import InputError, explain
from truegauge.detectors.stages import Findings

Model = TypeVar("Model", bound=BaseModel)

REGISTER_TEXT = ("line", "kind", "unit")
REGISTER_NUMBERS = ("range_min", "range_max", "least_error", "action_min", "action_max")
WEATHER = ("wind_speed", "wave_height")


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

    def from_utc(self, times: pd.Series) -> pd.Series:
        if self.zone is not None:
            times = times.dt.tz_localize("UTC").dt.tz_convert(self.zone)
        return times.astype(self.times.dtype)


def tidy_readings(readings: pd.DataFrame, clock: Clock) -> pd.DataFrame:
    tidy = _tidy(readings, "readings", clock, name="point", numbers=["value"])
    tidy["dry"] = readings["dry"].fillna(False).to_numpy(bool) if "dry" in readings else False
    return tidy


def tidy_register(register: pd.DataFrame, clock: Clock) -> pd.DataFrame:
    tidy = _tidy(register, "register", clock, name="point", time=None, optional=REGISTER_NUMBERS)
    for column in REGISTER_TEXT:
        tidy[column] = pd.array(register.get(column, [None] * len(register)), dtype="str")
    tidy["reset"] = _optional_times(register, "register", clock, ["reset"])
    return tidy


def tidy_loads(loads: pd.DataFrame, clock: Clock) -> pd.DataFrame:
    _require(loads, "loads", ["time"])
    if "value" not in loads:
        loads = loads.melt("time", var_name="load")
    return _tidy(loads.rename(columns={"point": "load"}), "loads", clock, name="load", numbers=["value"])


def tidy_fixes(fixes: pd.DataFrame, clock: Clock) -> pd.DataFrame:
    telemetry = [column for column in fixes.select_dtypes("number") if column not in ("buoy", "lat", "lon", *WEATHER)]
    return _tidy(fixes, "fixes", clock, name="buoy", numbers=["lat", "lon"], optional=[*WEATHER, *telemetry])


def tidy_moorings(moorings: pd.DataFrame, clock: Clock) -> pd.DataFrame:
    sizes = ["chain_length", "depth"]
    tidy = _tidy(moorings, "moorings", clock, name="buoy", time=None, numbers=["lat", "lon"], optional=sizes)
    tidy["laid"] = _optional_times(moorings, "moorings", clock, ["laid", "time", "date", "since", "from", "start"])
    return tidy


def tidy_weather(weather: pd.DataFrame, clock: Clock) -> pd.DataFrame:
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
    """Join the flags to the input, and give names and times elsewhere the input's types."""
    labels = given[name].drop_duplicates().array
    positions = {str(label): position for position, label in enumerate(labels)}

    def restore(table: pd.DataFrame) -> pd.DataFrame:
        restored: dict[str, Any] = {
            column: clock.from_utc(table[column]) for column in ("start", "end", "last") if column in table
        }
        if name in table:
            codes, names = table[name].array.factorize()
            restored[name] = labels.take(np.array([positions[each] for each in names], int)[codes])
        return table.assign(**restored) if restored else table

    flags = given.assign(**{column: found.flags[column].array for column in found.flags})
    return flags, restore(found.events), {stage: restore(table) for stage, table in found.tables.items()}


def _tidy(
    frame: pd.DataFrame,
    what: str,
    clock: Clock,
    *,
    name: str,
    time: str | None = "time",
    numbers: Sequence[str] = (),
    optional: Sequence[str] = (),
) -> pd.DataFrame:
    _require(frame, what, [name, *([time] if time else []), *numbers])
    codes, labels = pd.factorize(frame[name])
    if (codes < 0).any():
        raise InputError(f"{what}: the row at {frame.index[codes.argmin()]!r} has no {name}. Name it or drop it.")
    names = pd.Categorical([str(label) for label in labels])
    tidy: dict[str, Any] = {name: pd.Categorical.from_codes(names.codes[codes], names.categories)}
    if time:
        tidy[time] = clock.to_utc(frame[time], what)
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


def _optional_times(frame: pd.DataFrame, what: str, clock: Clock, headings: Sequence[str]) -> np.ndarray:
    for heading in headings:
        if heading in frame and frame[heading].notna().any():
            return clock.to_utc(frame[heading], what)
    return np.full(len(frame), "NaT", "datetime64[us]")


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
