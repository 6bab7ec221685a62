"""What a check reads from the archive: current readings, their loads or weather, and the registers."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pandas as pd

from truegauge.archive.series import DAM, Kind, Series
from truegauge.archive.store import Archive, quoted
from truegauge.detectors.blocks import ALL_DAYS
from truegauge.detectors.times import CLOCK_SLACK, DAY

DAY_OF_TIME = f"floor(epoch_us(time) / {DAY})::BIGINT"

Names = Sequence[str] | None
"""Some points or buoys, or None for all."""


@dataclass(frozen=True)
class Inputs:
    readings: pd.DataFrame
    context: pd.DataFrame | None
    register: pd.DataFrame | None


def among(column: str, names: Names) -> str:
    """An SQL condition. The names are written out so that DuckDB can skip the blocks that hold none of them."""
    if names is None:
        return "true"
    return f"{column} IN ({', '.join(map(quoted, names))})" if names else "false"


def between(start: int, stop: int) -> str:
    """An SQL condition on `time`: from the day `start` to before the day `stop`."""
    ends = [(">=", start), ("<", stop)]
    return " AND ".join(
        ["true", *(f"time {side} make_timestamptz({day * DAY})" for side, day in ends if abs(day) < ALL_DAYS)]
    )


def names_held(archive: Archive, kind: Kind, *, pending: bool = False) -> list[str]:
    """The points or buoys as their files name them; or only those with readings that no check has seen."""
    return archive.column(
        "SELECT name FROM subjects WHERE kind = $kind AND (pending OR NOT $pending) ORDER BY name",
        kind=kind.kind,
        pending=pending,
    )


def names_checked(archive: Archive, kind: Kind) -> list[str]:
    """The points or buoys that have flags, under the names that the flags, events and outputs use."""
    return archive.column("SELECT name FROM checked WHERE kind = $kind ORDER BY name", kind=kind.kind)


def matching(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """The names that equal a pattern or match it, as 'PZ*' does."""
    return [name for name in names if any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)]


def register_file(archive: Archive, kind: Kind, role: str | None = None) -> int | None:
    file_id: int | None = archive.value("SELECT file_id FROM registers WHERE role = $role", role=role or kind.register)
    return file_id


def load_register(archive: Archive, kind: Kind, role: str | None = None) -> pd.DataFrame | None:
    """The version in force of the kind's register, or of the one with this role."""
    register = archive.frame(
        f"SELECT * EXCLUDE file_id FROM {kind.kind}_{role or kind.register} WHERE file_id = $file_id",
        file_id=register_file(archive, kind, role),
    )
    return register if len(register) else None


def load_units(archive: Archive) -> dict[str, str]:
    """The units that the files state, by raw name."""
    return dict(archive.rows("SELECT name, unit FROM units ORDER BY name, role DESC"))


def load_inputs(archive: Archive, kind: Kind, names: Names = None) -> Inputs:
    """Everything at once, under raw names."""
    readings = load_readings(archive, kind, among(kind.name, names))
    return Inputs(readings, load_context(archive, kind, names), load_register(archive, kind))


def load_context(archive: Archive, kind: Kind, names: Names = None) -> pd.DataFrame | None:
    series = kind.context
    context = archive.frame(f"""
        SELECT {", ".join([series.name, "time", *series.identity])}, {_AHEAD} FROM {current(series)} {_TAKEN_IN}
        WHERE {among(series.name, None if names is None else ["", *names])} ORDER BY ALL
    """)
    return context if len(context) else None


def load_readings(archive: Archive, kind: Kind, where: str, channels: Sequence[str] = ()) -> pd.DataFrame:
    """The current readings that meet a condition, in order of name and time, with some channels of telemetry."""
    series = kind.readings
    carried = [column for column in series.carried if column not in ("telemetry", "text")]
    pointers = [quoted("/" + channel.replace("~", "~0").replace("/", "~1")) for channel in channels]
    columns = [series.name, "time", *series.identity, *carried, "reading_id", _AHEAD]
    columns += [f"telemetry ->> {pointer} AS channel_{at}" for at, pointer in enumerate(pointers)]
    readings = archive.frame(f"""
        SELECT {", ".join(columns)} {", corrected" if kind is DAM else ""} FROM {current(series)} {_TAKEN_IN}
        WHERE {where} ORDER BY {series.name}, time, reading_id
    """)
    return readings.assign(**{channel: _typed(readings.pop(f"channel_{at}")) for at, channel in enumerate(channels)})


def current(series: Series) -> str:
    """SQL for the readings that are current. A dam's have `corrected`, which is NULL where no correction applies."""
    source = f"{series.table} ANTI JOIN superseded USING (reading_id)"
    if series is DAM.readings:
        source += " LEFT JOIN (SELECT reading_id, corrected FROM dam_corrected) USING (reading_id)"
    return source


_TAKEN_IN = "LEFT JOIN (SELECT file_id, started FROM files JOIN runs USING (run_id)) USING (file_id)"
_AHEAD = f"coalesce(epoch_us(time) - epoch_us(started) > {CLOCK_SLACK}, false) AS ahead"


def _typed(texts: pd.Series) -> pd.Series:
    """A channel is numbers, unless some of it is words."""
    labels = texts.cat.categories
    return texts if pd.to_numeric(labels, errors="coerce").isna().any() else texts.astype("float64")
