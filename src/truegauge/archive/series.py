"""The kinds of time series that an archive keeps, and the two that it checks."""

from dataclasses import dataclass
from typing import Final


@dataclass(frozen=True)
class Series:
    role: str
    table: str
    name: str
    """The column that names the point, load or buoy."""
    identity: tuple[str, ...]
    """With name and time, the columns that make two rows the same reading."""
    carried: tuple[str, ...]
    kind: str
    """The kind of check that reads this series."""


DAM_READINGS: Final = Series("dam", "dam_readings", "point", ("value", "dry"), ("text",), "dam")
LOADS: Final = Series("loads", "dam_loads", "load", ("value",), ("text",), "dam")
FIXES: Final = Series(
    "buoy", "buoy_readings", "buoy", ("lat", "lon"), ("wind_speed", "wave_height", "telemetry", "text"), "buoy"
)
WEATHER: Final = Series("weather", "buoy_weather", "buoy", ("wind_speed", "wave_height"), ("text",), "buoy")
SERIES: Final = {series.role: series for series in (DAM_READINGS, LOADS, FIXES, WEATHER)}


@dataclass(frozen=True)
class Kind:
    kind: str
    readings: Series
    context: Series
    """The series that explains the readings: loads or weather."""
    register: str
    """The role of its register, kept in the table `{kind}_{register}`."""
    values: tuple[str, ...]
    noun: str
    independent: bool
    """Whether one can be checked without the others: buoys can, points that witness each other cannot."""

    @property
    def name(self) -> str:
        return self.readings.name


DAM: Final = Kind("dam", DAM_READINGS, LOADS, "register", ("value",), "readings", independent=False)
BUOY: Final = Kind("buoy", FIXES, WEATHER, "moorings", ("lat", "lon"), "fixes", independent=True)
KINDS: Final = {kind.kind: kind for kind in (DAM, BUOY)}
