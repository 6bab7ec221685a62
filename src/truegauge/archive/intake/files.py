"""What the archive knows of files: the latest version of each, and those that it set aside."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

from truegauge.archive.intake.origins import Hashes, Origin, as_text, origin_of, part_of, path_of
from truegauge.archive.series import KIND_OF_ROLE, SERIES, Kind
from truegauge.archive.store import Archive
from truegauge.readers.options import ReadOptions
from truegauge.readers.table import READERS_VERSION


@dataclass(frozen=True)
class Version:
    """A row of the table `files`."""

    file_id: int
    first_file_id: int
    role: str
    path: str
    sha256: str
    options: str
    readers_version: int
    readings: int
    first_time: datetime | None
    last_time: datetime | None
    checksum: str | None
    problem: str | None
    held: bool
    withdrawal_id: int | None
    recorded: datetime
    worth_retrying: bool
    """Whether a new release, or a withdrawal since, may have removed its problem."""

    def as_it_is_now(self, archive: Archive, hashes: Hashes, site_folder: Path | None) -> Origin:
        """Its file, to be read again with the same options."""
        options = ReadOptions(**json.loads(self.options))
        return origin_of(self.role, path_of(archive, self.path), options, hashes, site_folder)

    def is_read_as(self, origin: Origin) -> bool:
        """Whether the same bytes would give the same rows."""
        return (self.options, self.readers_version) == (origin.stored_options, READERS_VERSION)


class Files:
    """The table `files` as it stood when this was made, or the part of it that meets an SQL condition."""

    def __init__(self, archive: Archive, where: str = "true") -> None:
        self.archive = archive
        rows = archive.rows(
            f"""SELECT file_id, first_file_id, role, path, sha256, options, readers_version, readings, first_time,
                      last_time, checksum, problem, held, withdrawal_id, started,
                      coalesce(version <> $release OR run_id < (SELECT max(run_id) FROM withdrawals), false)
            FROM files LEFT JOIN runs USING (run_id)
            QUALIFY {where} AND file_id = max(file_id) OVER (
                PARTITION BY CASE WHEN problem IS NULL THEN first_file_id::VARCHAR ELSE role || path || options END)
            ORDER BY file_id""",
            release=version("truegauge"),
        )
        versions = [((path_of(archive, row[3]), part_of(row[2], row[5])), Version(*row)) for row in rows]
        self.taken = {key: known for key, known in versions if not known.problem}
        """The latest version that was taken in, by path and part."""
        self.tried = dict(versions)
        """The same, or a later one that was set aside."""
        self._registers = {known.role: known for _, known in versions if not known.problem}

    def key(self, origin: Origin) -> tuple[Path, str]:
        return origin.path if isinstance(origin.path, Path) else path_of(self.archive, origin.path), origin.part

    def unread(self, origins: Iterable[Origin]) -> list[Origin]:
        """Those that differ, in content or in how they are read, from the last time that they were tried."""
        # Where two sources match one file, the later holds: else each run would undo the other's reading of it.
        by_key = {self.key(origin): origin for origin in origins}
        return [origin for key, origin in by_key.items() if not self._is_known(origin, self.tried.get(key))]

    def outdated(self, kind: Kind, besides: Iterable[Origin], hashes: Hashes, site_folder: Path | None) -> list[Origin]:
        """The unchanged files that an earlier release read. Their points must get the names that new files give."""
        old = {
            key: known
            for key, known in self.taken.items()
            if known.readers_version != READERS_VERSION and known.role in SERIES and KIND_OF_ROLE[known.role] is kind
        }
        for origin in besides if old else ():
            old.pop(self.key(origin), None)
        now = ((known, known.as_it_is_now(self.archive, hashes, site_folder)) for known in old.values())
        return self.unread(origin for known, origin in now if origin.sha256 == known.sha256)

    def gone(self, versions: Iterable[Version]) -> list[Version]:
        return [known for known in versions if not path_of(self.archive, known.path).exists()]

    def before(self, origins: Sequence[Origin]) -> list[Version | None]:
        """The version that each file follows: the one at its path, or the same bytes at a path that is gone."""
        by_content: dict[tuple[str, str], list[Version]] = {}
        for (_, part), known in self.taken.items():
            by_content.setdefault((known.sha256, part), []).append(known)
        found = []
        for origin in origins:
            previous = self.taken.get(self.key(origin))
            copies = by_content.get((origin.sha256, origin.part), [])
            if not previous and (previous := next(iter(self.gone(copies)), None)):
                copies.remove(previous)
            found.append(previous)
        return found

    def _is_known(self, origin: Origin, last: Version | None) -> bool:
        if not (last and last.sha256 == origin.sha256 and last.is_read_as(origin)):
            return False
        if last.withdrawal_id is not None:
            return True
        if last.problem:
            return not last.worth_retrying
        latest = self._registers.get(origin.role, last)
        return origin.role in SERIES or latest is last or latest.withdrawal_id is not None


def set_aside(archive: Archive) -> dict[tuple[Path, str], Version]:
    """The files that could not be read, or are held, and are still there; by path and part."""
    tried = Files(archive, "path IN (SELECT path FROM files WHERE problem IS NOT NULL)").tried
    return {
        key: last for key, last in tried.items() if last.problem and not last.withdrawal_id and os.path.lexists(key[0])
    }


def described(archive: Archive, run_id: int, origin: Origin) -> dict[str, object]:
    """The columns of `files` that do not depend on what the file holds."""
    return {
        "run_id": run_id,
        "role": origin.role,
        "path": origin.stored_path(archive),
        "sha256": origin.sha256,
        "options": origin.stored_options,
        "readers_version": READERS_VERSION,
    }


def next_file_id(archive: Archive) -> int:
    file_id: int = archive.value("SELECT coalesce(max(file_id), 0) + 1 FROM files")
    return file_id


def record_problem(archive: Archive, run_id: int, origin: Origin, problem: str) -> None:
    """Record why a file could not be read."""
    facts = described(archive, run_id, origin)
    archive.record("files", file_id=next_file_id(archive), problem=as_text(problem), held=False, **facts)


def last_local_zone(archive: Archive, kind: Kind) -> str:
    """The zone in which times without one were last read."""
    options = archive.value(
        f"""SELECT options FROM files WHERE role = $role AND problem IS NULL AND withdrawal_id IS NULL
        AND {HAS_LOCAL_TIMES} ORDER BY file_id DESC LIMIT 1""",
        role=kind.readings.role,
    )
    return str(json.loads(options or "{}").get("timezone", "UTC"))


# A file whose layout does not say may have had some.
HAS_LOCAL_TIMES = "coalesce(list_bool_or((layout ->> '$.sheets[*].local')::BOOLEAN[]), true)"
