"""The rows of several files as one table, which SQL can read as `incoming`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from truegauge.archive.series import Series
from truegauge.archive.store import Archive, quoted
from truegauge.readers.table import NOT_TELEMETRY

SQL_TYPES = {"dry": "BOOLEAN", "text": "VARCHAR", "source": "VARCHAR", "mmsi": "VARCHAR", "telemetry": "VARCHAR"}


@dataclass
class Rows:
    """Each file's readings once, in order of name and time: that compresses well, and lets queries skip names."""

    series: Series
    frame: pd.DataFrame
    """`file_id`, `name`, `time`, `sheet`, `line`, the series' own columns, and channels of telemetry by number."""
    channels: Sequence[str] = ()
    """The headings of the channels. They are users' text, and may differ only in case."""
    _shared: np.ndarray = field(init=False)
    """The positions of the rows whose name and time another row has too."""

    def __post_init__(self) -> None:
        names, times = self.frame["name"].cat.codes.to_numpy(), self.frame["time"].to_numpy().view(np.int64)
        order = np.lexsort((times, names))
        same_moment = (np.diff(names[order]) == 0) & (np.diff(times[order]) == 0)
        shared = np.flatnonzero(np.r_[False, same_moment] | np.r_[same_moment, False])
        twice = self.frame.iloc[order[shared]].duplicated([*self._reading, "file_id"]).to_numpy()
        self.frame = self.frame.take(np.delete(order, shared[twice])).reset_index(drop=True)
        self._shared = (shared - np.cumsum(twice))[~twice]

    @property
    def _reading(self) -> list[str]:
        return ["name", "time", *(column for column in self.series.identity if column in self.frame)]

    def repeats(self, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of some rows, the positions of those that an earlier file gives as well, and of that file's row."""
        shared = self._shared[among[self._shared]]
        groups = self.frame.iloc[shared].groupby(self._reading, dropna=False, observed=True).ngroup().to_numpy()
        first = shared[np.unique(groups, return_index=True)[1]][groups]
        return shared[first != shared], first[first != shared]

    @contextmanager
    def held(self, archive: Archive, **more: np.ndarray) -> Iterator[None]:
        """Let SQL read the rows as `incoming`, each with its `position`, its hashes and any more columns."""
        series = self.series
        given = {column: column if column in self.frame else "NULL" for column in stored_columns(series)}
        if self.channels:
            keys = [quoted(json.dumps(channel, ensure_ascii=False) + ":") for channel in self.channels]
            # JSON has no infinity.
            value = "nullif(nullif(to_json(channel_{})::VARCHAR, 'Infinity'), '-Infinity')"
            pairs = ", ".join(f"{key} || {value.format(at)}" for at, key in enumerate(keys))
            given["telemetry"] = f"'{{' || concat_ws(',', {pairs}) || '}}'"
        typed = [f"({sql})::{SQL_TYPES.get(column, 'DOUBLE')} AS {column}" for column, sql in given.items()]
        columns = ", ".join(
            ["position, file_id, name, time, sheet::VARCHAR AS sheet, line::BIGINT AS line", *typed, *more]
        )
        with archive.holding(
            "file_rows", _beside(self.frame, position=np.arange(len(self.frame), dtype=np.int32), **more)
        ):
            archive.execute(f"""
                CREATE OR REPLACE TEMP VIEW incoming AS
                SELECT *, {hashes(series)} FROM (SELECT {columns} FROM file_rows)""")
            yield


def stacked(series: Series, tables: dict[int, pd.DataFrame]) -> Rows:
    """Join the tidy tables of files, given by `file_id`. They must have the same `telemetry_of`."""
    channels = [channel for channel, _ in telemetry_of(series, next(iter(tables.values())))]
    numbered = {channel: f"channel_{at}" for at, channel in enumerate(channels)}
    frame = pd.concat(tables.values(), ignore_index=True).rename(columns={series.name: "name"} | numbered)
    frame = frame.filter(["name", "time", "sheet", "line", "unit", *stored_columns(series), *numbered.values()])
    file_ids = np.repeat(np.array(list(tables), np.int32), [len(table) for table in tables.values()])
    return Rows(series, _beside(frame.astype({"name": "category"}), file_id=file_ids), channels)


def _beside(frame: pd.DataFrame, **columns: np.ndarray) -> pd.DataFrame:
    """As `assign`, which warns if there are hundreds of channels."""
    return pd.concat([frame.drop(columns=list(columns), errors="ignore"), pd.DataFrame(columns, copy=False)], axis=1)


def telemetry_of(series: Series, rows: pd.DataFrame) -> list[tuple[str, bool]]:
    """Each further column of a table of fixes, and whether it holds numbers."""
    columns = rows.dtypes.items() if "telemetry" in series.carried else ()
    return [(str(column), dtype.kind == "f") for column, dtype in columns if column not in NOT_TELEMETRY]


def stored_columns(series: Series) -> tuple[str, ...]:
    return *series.identity, *series.carried


def hashes(series: Series) -> str:
    """Columns by which rows are compared: what was measured, who sent it, and all that the row holds."""
    content = [f"{column}::VARCHAR" if column == "telemetry" else column for column in stored_columns(series)]
    return f"""hash({", ".join(series.measured)}) AS measure, hash({", ".join(series.labels) or 0}) AS sender,
        hash({", ".join(content)}) AS content, {series.measured[0]} IS NULL AS blank"""
