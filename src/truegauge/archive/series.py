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
    labels: tuple[str, ...] = ()
    """The columns of the identity that say who sent a reading."""

    @property
    def measured(self) -> tuple[str, ...]:
        return tuple(column for column in self.identity if column not in self.labels)


DAM_READINGS: Final = Series("dam", "dam_readings", "point", ("value", "dry"), ("text",), "dam")
LOADS: Final = Series("loads", "dam_loads", "load", ("value",), ("text",), "dam")
FIXES: Final = Series(
    "buoy",
    "buoy_readings",
    "buoy",
    ("lat", "lon", "source", "mmsi"),
    ("wind_speed", "wave_height", "off_position", "telemetry", "text"),
    "buoy",
    labels=("source", "mmsi"),
)
WEATHER: Final = Series("weather", "buoy_weather", "buoy", ("wind_speed", "wave_height"), ("text",), "buoy")
SERIES: Final = {series.role: series for series in (DAM_READINGS, LOADS, FIXES, WEATHER)}


@dataclass(frozen=True)
class Kind:
    kind: str
    readings: Series
    context: Series
    """The series that explains the readings: loads or weather."""
    registers: tuple[str, ...]
    """The roles of the files of which only the latest is in force. Each is kept in the table `{kind}_{role}`."""
    values: tuple[str, ...]
    item: str
    """What one of its readings is called."""
    noun: str
    independent: bool
    """Whether one can be checked without the others: buoys can, points that witness each other cannot."""

    @property
    def name(self) -> str:
        return self.readings.name

    @property
    def roles(self) -> tuple[str, ...]:
        return self.readings.role, self.context.role, *self.registers

    @property
    def register(self) -> str:
        """The role of the register that lists its points or buoys."""
        return self.registers[0]


DAM: Final = Kind("dam", DAM_READINGS, LOADS, ("register",), ("value",), "reading", "readings", independent=False)
BUOY: Final = Kind("buoy", FIXES, WEATHER, ("moorings", "service"), ("lat", "lon"), "fix", "fixes", independent=True)
KINDS: Final = {kind.kind: kind for kind in (DAM, BUOY)}
KIND_OF_ROLE: Final = {role: kind for kind in KINDS.values() for role in kind.roles}
