"""What a check reads from the archive: current readings, their loads or weather, and the register."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import pandas as pd

from truegauge.archive.series import Kind, Series
from truegauge.archive.store import Archive, quoted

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


def names_held(archive: Archive, kind: Kind, *, pending: bool = False) -> list[str]:
    """The points or buoys in the archive; or only those with readings that no published check has seen."""
    return archive.column(
        "SELECT name FROM subjects WHERE kind = $kind AND (pending OR NOT $pending) ORDER BY name",
        kind=kind.kind,
        pending=pending,
    )


def matching(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """The names that equal a pattern or match it, as 'PZ*' does."""
    return [name for name in names if any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)]


def register_file(archive: Archive, kind: Kind) -> int | None:
    file_id: int | None = archive.value(
        "SELECT max(file_id) FROM files WHERE role = $role AND problem IS NULL", role=kind.register
    )
    return file_id


def load_inputs(archive: Archive, kind: Kind, names: Names = None, channels: Sequence[str] = ()) -> Inputs:
    """Load the current readings in order of name and time, with the given channels of their telemetry."""
    carried = [column for column in kind.readings.carried if column not in ("telemetry", "text")]
    pointers = ["/" + channel.replace("~", "~0").replace("/", "~1") for channel in channels]
    telemetry = [f"(telemetry ->> {quoted(pointer)})::DOUBLE AS channel_{at}" for at, pointer in enumerate(pointers)]
    readings = _current(archive, kind.readings, names, ["reading_id", *carried, *telemetry])
    readings = readings.rename(columns={f"channel_{at}": channel for at, channel in enumerate(channels)})
    context = _current(archive, kind.context, None if names is None else ["", *names], [])
    register = archive.frame(
        f"SELECT * EXCLUDE file_id FROM {kind.kind}_{kind.register} WHERE file_id = $file_id",
        file_id=register_file(archive, kind),
    )
    return Inputs(readings, context if len(context) else None, register if len(register) else None)


def _current(archive: Archive, series: Series, names: Names, extra: Sequence[str]) -> pd.DataFrame:
    return archive.frame(f"""
        SELECT {", ".join([series.name, "time", *series.identity, *extra])}
        FROM {series.table} ANTI JOIN superseded USING (reading_id)
        WHERE {among(series.name, names)} ORDER BY {series.name}, time
    """)
