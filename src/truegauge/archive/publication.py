"""Making a check's results current."""

import hashlib
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version

import numpy as np
import pandas as pd

from truegauge.archive.inputs import Names, among, register_file
from truegauge.archive.series import KINDS, Kind
from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError
from truegauge.detectors.flags import GROSS_ERROR, MISSING
from truegauge.detectors.stages import Findings
from truegauge.readers.site import Site

# A score or a distance in metres means nothing beyond these, and short numbers store and print far smaller.
DECIMALS = {"reachability": 3, "lof": 3, "own": 3, "corrected": 3, "distance": 2, "jump": 2, "epsilon": 2}
# These are in the point's own unit, which may be of any size.
DIGITS = {"expected": 9, "deviation": 4, "size": 6}
ROWS_AT_ONCE = 8 * 122_880  # whole row groups of DuckDB's


@dataclass(frozen=True)
class Scope:
    """The readings whose flags a run replaces. `end` is not included."""

    names: Names = None
    start: datetime | None = None
    end: datetime | None = None

    @property
    def all_time(self) -> bool:
        return self.start is None and self.end is None

    def holds(self, name: str, first: str = "time", last: str = "time") -> str:
        """An SQL condition on a reading, or on anything that lasts from `first` to `last`."""
        conditions = [among(name, self.names)]
        if self.start:
            conditions.append(f"{last} >= TIMESTAMPTZ '{self.start.isoformat()}'")
        if self.end:
            conditions.append(f"{first} < TIMESTAMPTZ '{self.end.isoformat()}'")
        return " AND ".join(conditions)


@dataclass(frozen=True)
class Check:
    """A finished check: what went in, what came out, and how much of it is to be published."""

    kind: Kind
    site: Site
    scope: Scope
    readings: pd.DataFrame
    found: Findings


def publish(archive: Archive, run_id: int, check: Check) -> None:
    """Within the caller's transaction, replace flags and events in the check's scope and add its stage tables."""
    kind, scope = check.kind, check.scope
    with recording_changes(archive, run_id, kind, scope):
        archive.execute(f"DELETE FROM {kind.kind}_results WHERE {scope.holds(kind.name)}")
        for part in _results(check):
            with archive.holding("found", part):
                archive.execute(f"INSERT INTO {kind.kind}_results BY NAME FROM found WHERE {scope.holds(kind.name)}")
    overlaps = scope.holds(kind.name, "start", '"end"')
    archive.execute(f"DELETE FROM {kind.kind}_events WHERE {overlaps}")
    with archive.holding("found", _rounded(check.found.events)):
        archive.execute(f"INSERT INTO {kind.kind}_events BY NAME FROM found WHERE {overlaps}")
    _record_check(archive, run_id, check)
    _replace_stage_tables(archive, run_id, check)


def latest(kind: Kind, stage: str) -> str:
    """A query for a stage's table as the latest check left it: for buoys, each buoy's own latest check."""
    same_name = f"AND s.name = t.{kind.name}" if kind.independent else ""
    return f"""SELECT * EXCLUDE run_id FROM {kind.kind}_{stage} t
        WHERE EXISTS (FROM subjects s WHERE s.kind = '{kind.kind}' AND s.checked_in = t.run_id {same_name})"""


def preview(archive: Archive, check: Check) -> pd.DataFrame:
    """The flags that publishing would change, as `history.changes` lists them. Writes nothing."""
    kind = check.kind
    found = check.found.flags[["flag", "reason", "explanation"]].assign(reading_id=check.readings["reading_id"])
    with archive.holding("found", found):
        return archive.frame(f"""
            SELECT '{kind.kind}' AS kind, c.{kind.name} AS name, c.time, c.flag AS before, f.flag AS after,
                   f.reason, f.explanation
            FROM {kind.kind}_current c JOIN found f USING (reading_id) ANTI JOIN overrides USING (reading_id)
            WHERE c.flag <> f.flag AND {check.scope.holds(f"c.{kind.name}", "c.time", "c.time")} ORDER BY name, c.time
        """)


@contextmanager
def recording_changes(archive: Archive, run_id: int, kind: Kind, scope: Scope) -> Iterator[None]:
    """Add to the history each flag or reason in the scope that the block changes."""
    current = f"FROM {kind.kind}_current WHERE {scope.holds(kind.name)}"
    archive.execute(f"CREATE OR REPLACE TEMP TABLE before AS SELECT reading_id, flag, reason {current}")
    yield
    archive.execute(
        f"""INSERT INTO flag_history
        SELECT $run_id, $kind, reading_id, before.flag, after.flag, after.reason, after.explanation
        FROM (SELECT reading_id, flag, reason, explanation {current}) after FULL JOIN before USING (reading_id)
        WHERE before.flag IS DISTINCT FROM after.flag OR before.reason IS DISTINCT FROM after.reason""",
        run_id=run_id,
        kind=kind.kind,
    )
    archive.execute("DROP TABLE before")


def is_current(archive: Archive, kind: Kind, site: Site) -> bool:
    """Whether every flag was made by this release, with the site's settings and the present register."""
    return archive.column(
        """SELECT DISTINCT fingerprint FROM checks WHERE kind = $kind
        AND run_id >= (SELECT max(run_id) FROM checks WHERE kind = $kind AND whole)""",
        kind=kind.kind,
    ) == [_fingerprint(archive, kind, site)]


def kinds_checked(archive: Archive) -> list[Kind]:
    checked = archive.column("SELECT DISTINCT kind FROM checks")
    if not checked:
        raise InputError(f"{archive.path} holds no finished check. `truegauge runs` says what happened.")
    return [kind for name, kind in KINDS.items() if name in checked]


def as_last_checked(site: Site, archive: Archive, kind: Kind) -> Site:
    """A site with no truegauge.toml keeps the settings and time zone of its latest check."""
    last = archive.row(
        "SELECT changed_settings, timezone FROM checks WHERE kind = $kind ORDER BY run_id DESC", kind=kind.kind
    )
    if site.file or not last:
        return site
    return site.with_settings(kind.kind, json.loads(last[0])).changed(timezone=last[1])


def _record_check(archive: Archive, run_id: int, check: Check) -> None:
    kind, scope, settings = check.kind, check.scope, check.site.section(check.kind.kind).settings
    archive.record(
        "checks",
        run_id=run_id,
        kind=kind.kind,
        whole=scope == Scope(),
        settings=settings.model_dump_json(),
        changed_settings=settings.model_dump_json(exclude_defaults=True),
        timezone=check.site.timezone,
        fingerprint=_fingerprint(archive, kind, check.site),
        published=datetime.now(UTC),
    )
    archive.execute(
        f"""UPDATE subjects
        SET checked_in = $run_id, pending = pending AND NOT ($all_time AND {among("name", scope.names)})
        WHERE kind = $kind AND {among("name", scope.names if kind.independent else None)}""",
        run_id=run_id,
        all_time=scope.all_time,
        kind=kind.kind,
    )
    # A name that was corrected away has no reading left.
    archive.execute(
        f"""DELETE FROM subjects WHERE kind = $kind AND NOT pending AND {among("name", scope.names)}
        AND NOT {among("name", list(check.readings[kind.name].cat.categories))}""",
        kind=kind.kind,
    )


def _fingerprint(archive: Archive, kind: Kind, site: Site) -> str:
    settings = site.section(kind.kind).settings.model_dump(mode="json")
    parts = [version("truegauge"), settings, site.timezone, register_file(archive, kind)]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _results(check: Check) -> Iterator[pd.DataFrame]:
    readings, name = check.readings, check.kind.name
    # Rejected and missing readings are not counted, as they say nothing of whether an episode has ended.
    sequence = (~check.found.flags["flag"].isin([GROSS_ERROR, MISSING])).groupby(readings[name]).cumsum()
    keys = readings[["reading_id", name, "time"]].assign(sequence=sequence)
    for part in _parts(check.found.flags):
        yield pd.concat([keys.loc[part.index[0] : part.index[-1]], part], axis=1)


def _parts(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """A table rounded a part at a time, so that the copies stay small. The next is rounded while one is stored."""
    with ThreadPoolExecutor(1) as aside:
        starts = range(0, len(table), ROWS_AT_ONCE)
        parts = (aside.submit(_rounded, table.iloc[start : start + ROWS_AT_ONCE]) for start in starts)
        ready = next(parts, None)
        while ready:
            part, ready = ready.result(), next(parts, None)
            yield part


def _replace_stage_tables(archive: Archive, run_id: int, check: Check) -> None:
    kind = check.kind
    recent = archive.column("SELECT run_id FROM checks WHERE kind = $kind ORDER BY run_id DESC", kind=kind.kind)
    stale = f"run_id < {recent[: check.site.keep_runs][-1]}"
    if kind.independent:  # a buoy keeps the tables of its latest check, however old
        stale += f""" AND NOT EXISTS (
            FROM subjects s WHERE s.kind = '{kind.kind}' AND s.name = t.{kind.name} AND s.checked_in = t.run_id)"""
    for stage, table in check.found.tables.items():
        archive.execute(f"DELETE FROM {kind.kind}_{stage} t WHERE {stale}")
        for part in _parts(table):
            if "row" in part:
                keys = check.readings[["reading_id", kind.name] if kind.independent else ["reading_id"]]
                rows = keys.take(part.pop("row").to_numpy(np.int64)).set_index(part.index)
                part = pd.concat([rows, part], axis=1)
            archive.insert(f"{kind.kind}_{stage}", part, run_id=run_id)


def _rounded(table: pd.DataFrame) -> pd.DataFrame:
    with np.errstate(all="ignore"):
        rounded = {column: _to_digits(table[column].to_numpy(), DIGITS[column]) for column in DIGITS if column in table}
        return table.round({column: places for column, places in DECIMALS.items() if column in table}).assign(**rounded)


def _to_digits(values: np.ndarray, digits: int) -> np.ndarray:
    scale = 10 ** np.maximum(digits - np.ceil(np.log10(np.abs(values))), 0)
    return np.where(np.isfinite(scale), np.round(values * scale) / scale, values)
