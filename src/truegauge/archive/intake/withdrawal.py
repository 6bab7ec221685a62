"""Taking back what a file gave. A withdrawal is logged, deletes nothing, and can be undone."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from truegauge.archive.inputs import matching
from truegauge.archive.intake.files import Files, Version
from truegauge.archive.intake.rows import hashes
from truegauge.archive.intake.sightings import drop_working_tables, settle
from truegauge.archive.series import SERIES, Series
from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError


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
    """What a withdrawal, or its undoing, did to one part of a file."""

    withdrawal_id: int
    role: str
    rows: int = 0
    ceased: int = 0
    """Readings that are no longer current."""
    returned: int = 0
    """Readings that are current again."""
    given_elsewhere: int = 0


def withdraw(archive: Archive, run_id: int, path: Path, choice: Choice, who: str, why: str) -> list[Effect]:
    """Withdraw from a file or folder, within a transaction. Of a file that is set aside, only that version."""
    known = _files_with(archive, path)
    waiting = {key: last for key, last in known.tried.items() if last.problem and last.withdrawal_id is None}
    versions = _at(known.taken | waiting if choice == Choice() else known.taken, path)
    effects = [_withdraw(archive, run_id, version, choice, who, why) for version in versions]
    drop_working_tables(archive)
    if not any(effects):
        done = "has been withdrawn already" if choice == Choice() else "gave no current reading that fits these options"
        raise InputError(f"{path} {done}.")
    return list(filter(None, effects))


def undo(archive: Archive, run_id: int, path: Path, who: str, why: str) -> list[Effect]:
    """Within the caller's transaction, undo the latest withdrawal from a file."""
    known = _files_with(archive, path)
    versions = [*_at(known.tried, path), *_at(known.taken, path)]
    standing = archive.rows(
        """SELECT w.withdrawal_id, w.first_file_id, w.path, role, w.readings
        FROM standing_withdrawals w JOIN files f ON f.file_id = w.first_file_id
        WHERE w.first_file_id IN (SELECT unnest($files)) QUALIFY w.run_id = max(w.run_id) OVER ()""",
        files=[version.file_id if version.problem else version.first_file_id for version in versions],
    )
    if not standing:
        raise InputError(f"{path} has no withdrawal to undo.")
    effects = []
    for undone, first_file_id, stored_path, role, rows in standing:
        touched = f"""SELECT reading_id FROM sightings WHERE withdrawal_id = {undone}
            UNION ALL SELECT reading_id FROM restored_sightings WHERE withdrawal_id = {undone}"""
        archive.execute(f"""
            CREATE OR REPLACE TEMP TABLE chosen AS {touched};
            UPDATE sightings SET withdrawal_id = NULL WHERE withdrawal_id = {undone};
            UPDATE files SET withdrawal_id = NULL WHERE withdrawal_id = {undone};
            UPDATE sightings s SET withdrawn_by = r.withdrawn_by FROM restored_sightings r
            WHERE r.withdrawal_id = {undone} AND s.reading_id = r.reading_id AND s.file_id = r.file_id""")
        facts = {"first_file_id": first_file_id, "path": stored_path, "readings": rows, "undoes": undone}
        _log(archive, run_id, who, why, **facts)
        counts = settle(archive, run_id, SERIES[role], "FROM chosen") if role in SERIES else (0, 0)
        effects.append(Effect(undone, role, rows, *counts))
    drop_working_tables(archive)
    return effects


def keep_withdrawn(archive: Archive, series: Series) -> tuple[dict[int, int], dict[int, int]]:
    """Apply the standing withdrawals to what the new `versions` of their files gave.

    A withdrawn row stays so under a new name or time. A withdrawal with no end also covers new rows, as long as the
    file still gives most of the withdrawn ones. Return, by file, how many rows were covered, and which withdrawal
    covers the whole of it.
    """
    if not archive.value("FROM fates WHERE withdrawal_id IS NOT NULL LIMIT 1"):
        return {}, {}
    archive.execute("""
        UPDATE sightings s SET withdrawal_id = f.withdrawal_id FROM followed f
        WHERE s.reading_id = f.successor_id AND s.file_id = f.file_id
        AND f.withdrawal_id IS NOT NULL AND fate <> 'corrected'""")
    lasting = """(
        FROM standing_withdrawals JOIN (
            SELECT file_id, withdrawal_id, list(DISTINCT name) AS names_now FROM fates WHERE position IS NOT NULL
            GROUP BY ALL
            HAVING count(*) FILTER (fate <> 'corrected' AND NOT blank) > count(*) FILTER (fate = 'corrected')
        ) USING (withdrawal_id) WHERE "end" IS NULL AND lines IS NULL AND since_run IS NULL)"""
    archive.execute(f"""
        UPDATE sightings s SET withdrawal_id = w.withdrawal_id FROM {lasting} w, {series.table} r
        WHERE s.file_id = w.file_id AND s.reading_id = r.reading_id AND s.withdrawal_id IS NULL
          AND (names IS NULL OR list_contains(names || names_now, r.{series.name}))
          AND (start IS NULL OR r.time >= start)""")
    covered = archive.rows(
        """SELECT file_id, count(*) FROM sightings SEMI JOIN versions USING (file_id)
        WHERE withdrawal_id IS NOT NULL GROUP BY ALL"""
    )
    whole = archive.rows(f"SELECT file_id, withdrawal_id FROM {lasting} WHERE names IS NULL AND start IS NULL")
    return dict(covered), dict(whole)


def _at(versions: dict[tuple[Path, str], Version], path: Path) -> list[Version]:
    return [version for (known, _), version in versions.items() if known.is_relative_to(path)]


def _files_with(archive: Archive, path: Path) -> Files:
    files = Files(archive)
    if not _at(files.tried, path):
        namesakes = [known for known, _ in files.tried if known.name == path.name]
        hint = f"Did you mean {namesakes[0]}?" if namesakes else "Give the path that it had when it was last read."
        raise InputError(f"{archive.path} has not read {path}. {hint}")
    return files


def _withdraw(archive: Archive, run_id: int, version: Version, choice: Choice, who: str, why: str) -> Effect | None:
    withdrawal_id, series = _next_id(archive), None if version.problem else SERIES.get(version.role)
    first_file_id = version.file_id if version.problem else version.first_file_id
    since = f"run_id >= {choice.since_run or 0}"
    of_versions = (
        f"file_id = {first_file_id}" if version.problem else f"first_file_id = {first_file_id} AND problem IS NULL"
    )
    chosen_files = f"file_id IN (SELECT file_id FROM files WHERE {of_versions} AND {since})"
    names: list[str] = []
    if series:
        given = f"""FROM sightings s JOIN {series.table} r USING (reading_id)
            WHERE s.{chosen_files} AND s.withdrawal_id IS NULL"""
        if choice.names:
            names = matching(archive.column(f"SELECT DISTINCT {series.name} {given}"), choice.names)
        archive.execute(
            f"""CREATE OR REPLACE TEMP TABLE chosen AS SELECT reading_id, s.file_id {given} AND withdrawn_by IS NULL
            AND ({not choice.names} OR {series.name} IN (SELECT unnest($names::VARCHAR[])))
            AND ({not choice.lines} OR last_line IN (SELECT unnest($lines::BIGINT[])))
            AND time >= coalesce($start::TIMESTAMPTZ, '-infinity')
            AND time < coalesce($end::TIMESTAMPTZ, 'infinity')""",
            names=names,
            lines=list(choice.lines),
            start=choice.start,
            end=choice.end,
        )
        rows = archive.value(f"""
            UPDATE sightings s SET withdrawal_id = {withdrawal_id} FROM chosen c
            WHERE s.reading_id = c.reading_id AND s.file_id = c.file_id AND s.withdrawn_by IS NULL""")
    elif not choice.whole_versions:
        raise InputError(f"{version.path} is a register, which is in force as a whole. Edit the file instead.")
    else:
        rows = (version.readings or 0) * (version.withdrawal_id is None)
    marked = restored = 0
    if choice.whole_versions:
        restored = _restore(archive, series, withdrawal_id, chosen_files) if series else 0
        marked = archive.value(
            f"UPDATE files SET withdrawal_id = {withdrawal_id} WHERE {chosen_files} AND withdrawal_id IS NULL"
        )
    if not (rows or marked or restored):
        return None
    facts = {"names": names or None, "start": choice.start, "end": choice.end, "lines": list(choice.lines) or None}
    _log(
        archive,
        run_id,
        who,
        why,
        first_file_id=first_file_id,
        path=version.path,
        since_run=choice.since_run,
        readings=rows,
        **facts,
    )
    touched = f"""SELECT reading_id FROM chosen
        UNION ALL SELECT reading_id FROM restored_sightings WHERE withdrawal_id = {withdrawal_id}"""
    if not series:
        return Effect(withdrawal_id, version.role, rows)
    ceased, returned = settle(archive, run_id, series, touched)
    return Effect(withdrawal_id, version.role, rows, ceased, returned, given_elsewhere=rows - ceased)


def _restore(archive: Archive, series: Series, withdrawal_id: int, chosen_files: str) -> int:
    """Let stand again what the chosen versions had corrected, unless the same reading has been stored anew since."""
    reading = f"SELECT reading_id, {series.name} AS name, time, {hashes(series)} FROM {series.table}"
    restored: int = archive.value(f"""
        INSERT INTO restored_sightings
        WITH corrected AS (
            FROM sightings JOIN ({reading}) USING (reading_id)
            WHERE withdrawn_by IN (SELECT file_id FROM files WHERE {chosen_files}) AND NOT {chosen_files}
        )
        SELECT {withdrawal_id}, reading_id, file_id, withdrawn_by FROM corrected c WHERE NOT EXISTS (
            FROM ({reading}) r JOIN sightings s USING (reading_id)
            WHERE (r.name, r.time, r.measure, r.sender) = (c.name, c.time, c.measure, c.sender)
              AND r.reading_id <> c.reading_id AND s.withdrawn_by IS NULL AND NOT s.{chosen_files})""")
    archive.execute(f"""
        UPDATE sightings s SET withdrawn_by = NULL FROM restored_sightings r
        WHERE r.withdrawal_id = {withdrawal_id} AND s.reading_id = r.reading_id AND s.file_id = r.file_id""")
    return restored


def _next_id(archive: Archive) -> int:
    withdrawal_id: int = archive.value("SELECT coalesce(max(withdrawal_id), 0) + 1 FROM withdrawals")
    return withdrawal_id


def _log(archive: Archive, run_id: int, who: str, why: str, **facts: object) -> None:
    archive.record(
        "withdrawals",
        withdrawal_id=_next_id(archive),
        run_id=run_id,
        who=who,
        why=why,
        decided=datetime.now(UTC),
        **facts,
    )
