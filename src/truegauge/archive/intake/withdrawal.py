"""Taking back what a file gave. A withdrawal is logged, deletes nothing, and can be undone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from truegauge.archive.inputs import matching
from truegauge.archive.intake.files import Files, Version
from truegauge.archive.intake.rows import hashes
from truegauge.archive.intake.sightings import drop_working_tables, settle
from truegauge.archive.publication import Scope
from truegauge.archive.series import SERIES, Series
from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError

_NO_COUNTS = pd.DataFrame({"withdrawal_id": [], "readings": [], "names": []}).astype({"withdrawal_id": int})


@dataclass(frozen=True)
class Choice:
    """Which of a file's readings. The default is all of them."""

    names: Sequence[str] = ()
    """Names, or patterns such as 'PZ*'."""
    start: datetime | None = None
    end: datetime | None = None
    """Not included."""
    lines: Sequence[int] = ()
    since_run: int | None = None
    """Only what the file first gave in this run or later."""

    @property
    def whole_versions(self) -> bool:
        return not (self.names or self.start or self.end or self.lines)


@dataclass
class Effect:
    """What a withdrawal, or its undoing, did."""

    roles: list[str]
    files: int
    rows: int
    ceased: int = 0
    """Readings that are no longer current."""
    returned: int = 0
    """Readings that are current again."""
    given_elsewhere: int = 0
    """Withdrawn rows whose readings stay current."""


def withdraw(archive: Archive, run_id: int, paths: Sequence[Path], choice: Choice, who: str, why: str) -> Effect:
    """Withdraw from files or folders. Of a file that is set aside, only that version is withdrawn."""
    known = Files(archive)
    waiting = {key: last for key, last in known.tried.items() if last.problem and not last.withdrawal_id}
    versions = _under(archive, paths, known.taken | waiting if choice == Choice() else known.taken)
    with archive.transaction():
        log = _gather_targets(archive, versions, choice)
        counts = [_withdraw_rows(archive, series, choice) for series in _series_of(log)]
        log = log.merge(pd.concat([_NO_COUNTS, *counts]), how="left")
        marked = archive.column(f"""
            UPDATE files f SET withdrawal_id = t.withdrawal_id FROM targets t
            WHERE f.file_id = t.file_id AND f.withdrawal_id IS NULL AND {choice.whole_versions}
            RETURNING withdrawal_id""")
        log = log[log["readings"].notna() | log["withdrawal_id"].isin(marked)]
        if log.empty:
            done = (
                "has been withdrawn already" if choice == Choice() else "gave no current reading that fits the options"
            )
            raise InputError(f"{_named(paths)} {done}.")
        chosen = {"start": choice.start, "end": choice.end, "lines": list(choice.lines) or None}
        effect = _conclude(
            archive, run_id, log, "withdrawal_id", who=who, why=why, since_run=choice.since_run, **chosen
        )
    return replace(effect, given_elsewhere=effect.rows - effect.ceased)


def undo(archive: Archive, run_id: int, paths: Sequence[Path], who: str, why: str) -> Effect:
    """Undo the latest withdrawal from files or folders."""
    known = Files(archive)
    versions = _under(archive, paths, known.tried | known.taken) + _under(archive, paths, known.tried)
    log = archive.frame(
        """SELECT w.withdrawal_id AS undoes, w.first_file_id, w.path, role, w.readings
        FROM standing_withdrawals w JOIN files f ON f.file_id = w.first_file_id
        WHERE w.first_file_id IN (SELECT unnest($files)) QUALIFY w.run_id = max(w.run_id) OVER () ORDER BY 1""",
        files=[_file_of(version) for version in versions],
    )
    if log.empty:
        raise InputError(f"{_named(paths)} has no withdrawal to undo.")
    undone = f"withdrawal_id IN ({', '.join(map(str, log['undoes']))})"
    with archive.transaction():
        archive.execute(f"""
            CREATE OR REPLACE TEMP TABLE chosen AS SELECT reading_id, withdrawal_id FROM sightings WHERE {undone};
            UPDATE sightings SET withdrawal_id = NULL WHERE {undone};
            UPDATE files SET withdrawal_id = NULL WHERE {undone};
            UPDATE sightings s SET withdrawn_by = r.withdrawn_by FROM restored_sightings r
            WHERE r.{undone} AND s.reading_id = r.reading_id AND s.file_id = r.file_id""")
        return _conclude(archive, run_id, _numbered(archive, log), "undoes", who=who, why=why)


def _under(archive: Archive, paths: Sequence[Path], versions: dict[tuple[Path, str], Version]) -> list[Version]:
    reached = {place for known, _ in versions for place in (known, *known.parents)}
    for path in paths:
        if path not in reached:
            namesakes = [known for known, _ in versions if known.name == path.name]
            hint = f"Did you mean {namesakes[0]}?" if namesakes else "Give the path that it had when it was last read."
            raise InputError(f"{archive.path} holds nothing from {path}. {hint}")
    asked = set(paths)
    return [version for (known, _), version in versions.items() if asked.intersection((known, *known.parents))]


def _named(paths: Sequence[Path]) -> str:
    return str(paths[0]) if len(paths) == 1 else "Each of these files"


def _file_of(version: Version) -> int:
    """A version that was set aside stands for itself."""
    return version.file_id if version.problem else version.first_file_id


def _series_of(log: pd.DataFrame) -> list[Series]:
    return [SERIES[role] for role in log["role"].unique() if role in SERIES]


def _numbered(archive: Archive, log: pd.DataFrame) -> pd.DataFrame:
    first = archive.value("SELECT coalesce(max(withdrawal_id), 0) + 1 FROM withdrawals")
    return log.assign(withdrawal_id=range(first, first + len(log)))


def _gather_targets(archive: Archive, versions: Sequence[Version], choice: Choice) -> pd.DataFrame:
    """Give each file a withdrawal's number, and fill `targets` with its chosen versions."""
    rows = [(_file_of(version), version.path, version.role, bool(version.problem)) for version in versions]
    log = _numbered(archive, pd.DataFrame(rows, columns=["first_file_id", "path", "role", "alone"]))
    with archive.holding("asked", log):
        archive.execute(f"""
            CREATE OR REPLACE TEMP TABLE targets AS
            SELECT file_id, a.withdrawal_id FROM files f JOIN asked a
            ON a.first_file_id = if(problem IS NULL, f.first_file_id, file_id) AND alone = (problem IS NOT NULL)
            WHERE run_id >= {choice.since_run or 0};
            CREATE OR REPLACE TEMP TABLE chosen (reading_id BIGINT, file_id INT, withdrawal_id INT)""")
    return log.drop(columns="alone")


def _withdraw_rows(archive: Archive, series: Series, choice: Choice) -> pd.DataFrame:
    """Add to `chosen` the sightings of one series that are withdrawn. Return their count and names, by withdrawal."""
    given = f"""FROM sightings s JOIN targets t USING (file_id) JOIN {series.table} r USING (reading_id)
        WHERE s.withdrawal_id IS NULL AND withdrawn_by IS NULL"""
    names = matching(archive.column(f"SELECT DISTINCT {series.name} {given}"), choice.names) if choice.names else None
    given += f""" AND {Scope(names, choice.start, choice.end).holds(series.name)}
        AND {f"last_line IN ({', '.join(map(str, choice.lines))})" if choice.lines else "true"}"""
    counts = archive.rows(f"""
        SELECT t.withdrawal_id, count(*), {f"list(DISTINCT {series.name})" if names else "NULL"} {given} GROUP BY 1""")
    archive.execute(f"""
        INSERT INTO chosen SELECT reading_id, s.file_id, t.withdrawal_id {given};
        UPDATE sightings s SET withdrawal_id = c.withdrawal_id FROM chosen c
        WHERE s.reading_id = c.reading_id AND s.file_id = c.file_id AND s.withdrawn_by IS NULL""")
    if choice.whole_versions:
        _restore(archive, series)
    return pd.DataFrame(counts, columns=_NO_COUNTS.columns)


def _restore(archive: Archive, series: Series) -> None:
    """Let stand again what the chosen versions had corrected, unless the same reading has been stored anew since."""
    readings = f"(SELECT reading_id, {series.name} AS name, time, {hashes(series)} FROM {series.table})"
    others = "(FROM sightings ANTI JOIN targets USING (file_id))"
    archive.execute(f"""
        INSERT INTO restored_sightings
        SELECT t.withdrawal_id, reading_id, s.file_id, withdrawn_by
        FROM {others} s JOIN targets t ON t.file_id = withdrawn_by JOIN {readings} old USING (reading_id)
        WHERE NOT EXISTS (
            FROM {readings} new JOIN {others} USING (reading_id)
            WHERE new.name = old.name AND new.time = old.time AND new.measure = old.measure AND new.sender = old.sender
              AND new.reading_id <> old.reading_id AND withdrawn_by IS NULL);

        UPDATE sightings s SET withdrawn_by = NULL, last_line = NULL
        FROM (FROM restored_sightings SEMI JOIN targets USING (withdrawal_id)) r
        WHERE s.reading_id = r.reading_id AND s.file_id = r.file_id""")


def _conclude(archive: Archive, run_id: int, log: pd.DataFrame, number: str, **facts: object) -> Effect:
    """Write the log, and make current or superseded the readings of the withdrawals whose numbers are in a column."""
    archive.insert("withdrawals", log.drop(columns="role"), run_id=run_id, decided=datetime.now(UTC), **facts)
    effect = Effect(list(log["role"].unique()), len(log), int(log["readings"].sum()))
    for series in _series_of(log):
        among = f"withdrawal_id IN ({', '.join(map(str, log[number][log['role'] == series.role]))})"
        touched = " UNION ALL ".join(
            f"SELECT reading_id FROM {table} WHERE {among}" for table in ("chosen", "restored_sightings")
        )
        ceased, returned = settle(archive, run_id, series, touched)
        effect.ceased += ceased
        effect.returned += returned
    drop_working_tables(archive)
    return effect
