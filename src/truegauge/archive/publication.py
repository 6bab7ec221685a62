"""Storing what a check found: flags, their history, events and stage tables."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from typing import Protocol, TypeVar

import numpy as np
import pandas as pd

from truegauge.archive import flag_counts
from truegauge.archive.inputs import Names, among
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.blocks import ALL_DAYS
from truegauge.detectors.flags import GROSS_ERROR, MISSING
from truegauge.detectors.times import DAY
from truegauge.readers.site import Site

# A score or a distance in metres means nothing beyond these, and short numbers store and print far smaller.
DECIMALS = {"reachability": 3, "lof": 3, "own": 3, "corrected": 3, "distance": 2, "jump": 2, "epsilon": 2}
DECIMALS |= {"heading": 1, "knots": 2, "speed": 3} | dict.fromkeys(("lat", "lon", "from_lat", "from_lon"), 7)
# These are in the point's own unit, which may be of any size.
DIGITS = {"expected": 9, "deviation": 4, "size": 6, "rate": 6}
POWERS = np.append(10.0 ** np.arange(309), np.inf)  # looking one up is far quicker than raising ten to it
NUMBERS_A_DAY = 2**24
ROWS_AT_ONCE = 2**21  # rounding and storing make copies

Days = TypeVar("Days", int, np.ndarray)


@dataclass(frozen=True)
class Scope:
    """The readings whose flags a run replaces. `end` is not included."""

    names: Names = None
    start: datetime | None = None
    end: datetime | None = None

    @property
    def all_time(self) -> bool:
        return self.start is None and self.end is None

    def touches(self, start: int, stop: int) -> bool:
        """Whether its period has a part in the days from `start` to before `stop`."""
        first, last = (None if end is None else end.timestamp() * 1e6 / DAY for end in (self.start, self.end))
        return (first is None or first < stop) and (last is None or last > start)

    def holds(self, name: str, first: str = "time", last: str = "time") -> str:
        """An SQL condition on a reading, or on anything that lasts from `first` to `last`."""
        conditions = [among(name, self.names)]
        if self.start:
            conditions.append(f"{last} >= TIMESTAMPTZ '{self.start.isoformat()}'")
        if self.end:
            conditions.append(f"{first} < TIMESTAMPTZ '{self.end.isoformat()}'")
        return " AND ".join(conditions)


class Auditor(Protocol):
    """Sees each part of a check as it is stored, so that the whole can be validated before it is committed."""

    def see_flags(self, readings: pd.DataFrame, flags: pd.DataFrame) -> None: ...

    def see_stages(self, tables: Mapping[str, pd.DataFrame]) -> None: ...


@dataclass(frozen=True)
class Publication:
    """One check's writes, all within the caller's transaction."""

    archive: Archive
    run_id: int
    kind: Kind
    site: Site
    auditor: Auditor | None

    def fingerprint(self, *parts: object) -> str:
        """Stands for this release and these settings, and for any tables or plain values besides."""
        return digest(version("truegauge"), self.site.section(self.kind.kind).settings.model_dump(mode="json"), *parts)

    def add_flags(
        self, readings: pd.DataFrame, flags: pd.DataFrame, where: str, first_number: int | np.ndarray = 0
    ) -> None:
        """Store the flags that meet a condition. `readings` is in order of name and time, and has their keys."""
        if self.auditor:
            self.auditor.see_flags(readings, flags)
        # Rejected and missing readings are not counted, as they say nothing of whether an episode has ended.
        counted = pd.Series(~np.isin(flags["flag"], (GROSS_ERROR, MISSING)), readings.index)
        sequence = counted.groupby(readings[self.kind.name]).cumsum() + first_number
        keys = readings[["reading_id", self.kind.name, "time"]].assign(sequence=sequence)
        self.add("results", pd.concat([keys, flags.set_axis(keys.index)], axis=1), where)

    def add(self, table: str, rows: pd.DataFrame, where: str = "true") -> None:
        for start in range(0, len(rows), ROWS_AT_ONCE):
            self.archive.insert(f"{self.kind.kind}_{table}", rounded(rows.iloc[start : start + ROWS_AT_ONCE]), where)

    def drop(self, table: str, where: str = "true") -> None:
        self.archive.execute(f"DELETE FROM {self.kind.kind}_{table} WHERE {where}")

    def add_stages(self, tables: Mapping[str, pd.DataFrame], readings: pd.DataFrame | None = None) -> None:
        """A stage table's `row` is a position in `readings`."""
        if self.auditor:
            self.auditor.see_stages(tables)
        keys = ["reading_id", self.kind.name] if self.kind.independent else ["reading_id"]
        for stage, table in tables.items():
            if readings is not None and "row" in table:
                named = readings[keys].take(table["row"].to_numpy(np.int64)).set_axis(table.index)
                table = pd.concat([named, table.drop(columns="row")], axis=1)
            self.add(stage, table.assign(run_id=self.run_id))

    def drop_old_stages(self) -> None:
        """Keep the stage tables of the last `keep_runs` checks, and those of each buoy's own latest check."""
        kind = self.kind
        recent = self.archive.column(
            "SELECT run_id FROM checks WHERE kind = $kind ORDER BY run_id DESC", kind=kind.kind
        )
        stale = f"run_id < {recent[: self.site.keep_runs][-1]} AND NOT {_of_latest_check(kind)}"
        for table in self.archive.column(
            """SELECT table_name FROM duckdb_columns() JOIN duckdb_tables() USING (table_oid, table_name)
            WHERE starts_with(table_name, $kind || '_') AND column_name = 'run_id' AND column_index = 1""",
            kind=kind.kind,
        ):
            self.archive.execute(f"DELETE FROM {table} t WHERE {stale}")

    def note_checked(self, fingerprints: Mapping[str, str | None], instead_of: Names) -> None:
        self.archive.execute(
            f"DELETE FROM checked WHERE kind = $kind AND {among('name', instead_of)}", kind=self.kind.kind
        )
        rows = pd.DataFrame({"name": list(fingerprints), "fingerprint": list(fingerprints.values())}, dtype="str")
        self.archive.insert("checked", rows, kind=self.kind.kind, run_id=self.run_id)
        self.archive.execute(
            "UPDATE subjects s SET checked_in = c.run_id FROM checked c WHERE (c.kind, c.name) = (s.kind, s.name)"
        )


def first_number(day: Days) -> Days:
    """Where a block that begins on a day starts numbering its readings, so that no block depends on another."""
    return (day + ALL_DAYS) * NUMBERS_A_DAY


def latest(kind: Kind, stage: str) -> str:
    """A query for a stage's table as the latest check left it: for buoys, each buoy's own latest check."""
    return f"SELECT * EXCLUDE run_id FROM {kind.kind}_{stage} t WHERE {_of_latest_check(kind)}"


def _of_latest_check(kind: Kind) -> str:
    if kind.independent:
        return (
            f"EXISTS (FROM checked c WHERE c.kind = '{kind.kind}' AND c.run_id = t.run_id AND c.name = t.{kind.name})"
        )
    return f"t.run_id = (SELECT max(run_id) FROM checks WHERE kind = '{kind.kind}')"


@contextmanager
def recording_changes(archive: Archive, run_id: int, kind: Kind, where: Scope | str) -> Iterator[None]:
    """Add to the history each flag, reason or explanation that the block changes among some readings.

    Results must be written only within such a block, so that their counts follow.
    """
    where = where.holds(kind.name) if isinstance(where, Scope) else where
    current = f"SELECT reading_id, flag, reason, explanation FROM {kind.kind}_current WHERE {where}"
    before = f"before_{digest(where)}"
    # A hash of the words is enough to tell a change, and keeps the copy small.
    snapshot = f"SELECT reading_id, flag, hash(reason, explanation) AS words FROM ({current})"
    archive.execute(f"CREATE OR REPLACE TEMP TABLE {before} AS {snapshot}")
    flag_counts.outdate(archive, kind, where)
    yield
    flag_counts.outdate(archive, kind, where)
    archive.execute(
        f"""INSERT INTO flag_history
        SELECT $run_id, $kind, reading_id, before.flag, after.flag, after.reason, after.explanation
        FROM ({current}) after FULL JOIN {before} before USING (reading_id)
        WHERE before.flag IS DISTINCT FROM after.flag OR words <> hash(after.reason, after.explanation)""",
        run_id=run_id,
        kind=kind.kind,
    )
    archive.execute(f"DROP TABLE {before}")


def digest(*parts: object) -> str:
    """A short text that stands for some arrays, tables and plain values."""
    summed = hashlib.blake2b(digest_size=16)
    for part in parts:
        if isinstance(part, pd.DataFrame):
            part = pd.util.hash_pandas_object(part, index=False).to_numpy()
        summed.update(part.tobytes() if isinstance(part, np.ndarray) else json.dumps(part, sort_keys=True).encode())
    return summed.hexdigest()


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    with np.errstate(all="ignore"):
        short = {column: _to_digits(table[column].to_numpy(), DIGITS[column]) for column in DIGITS if column in table}
        return table.round({column: places for column, places in DECIMALS.items() if column in table}).assign(**short)


def _to_digits(values: np.ndarray, digits: int) -> np.ndarray:
    places = np.nan_to_num(digits - np.ceil(np.log10(np.abs(values)))).clip(0, len(POWERS) - 1)
    scale = POWERS[places.astype(np.intp)]
    return np.where(np.isfinite(scale), np.round(values * scale) / scale, values)
