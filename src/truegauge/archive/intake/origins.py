"""Where rows come from, and how the archive writes that down."""

import hashlib
import json
import os
import re
import time
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import pandas as pd

from truegauge.archive.series import SERIES
from truegauge.archive.store import Archive
from truegauge.readers.options import ReadOptions

# FAT keeps times to two seconds, so a file that is younger could change again and show the same time.
SETTLED_NANOSECONDS = 2_000_000_000


@dataclass(frozen=True)
class Origin:
    """A file as it was when read, or a service."""

    role: str
    path: Path | str
    sha256: str
    options: ReadOptions
    site_folder: Path | None = None

    def stored_path(self, archive: Archive) -> str:
        """Relative to the archive for a file of the site, so that a site can be moved or copied whole."""
        if not isinstance(self.path, Path):
            return self.path
        folder, site = archive.folder, self.site_folder
        together = site and self.path.is_relative_to(site) and folder.is_relative_to(site)
        near = together or self.path.is_relative_to(folder)
        return as_text(Path(os.path.relpath(self.path, folder) if near else self.path).as_posix())

    @cached_property
    def stored_options(self) -> str:
        return json.dumps(self.options.model_dump(mode="json", exclude_defaults=True), sort_keys=True)

    @property
    def part(self) -> str:
        return part_of(self.role, self.stored_options)


@cache
def part_of(role: str, stored_options: str) -> str:
    """The options that choose a part of a file. A change in any other corrects how the file was understood."""
    chosen = json.loads(stored_options) if role in SERIES else {}
    return json.dumps([role, chosen.get("sheet"), chosen.get("only"), chosen.get("map", {}).get("value")])


def as_text(text: str) -> str:
    """A file's name may hold bytes that are not UTF-8. They are written as \\xe9."""
    return text.encode(errors="surrogateescape").decode(errors="backslashreplace")


def path_of(archive: Archive, stored: str) -> Path:
    """Where a path of the table `files` lies today."""
    name = re.sub(r"\\x([89a-f][0-9a-f])", lambda byte: chr(0xDC00 + int(byte[1], 16)), stored)
    return Path(os.path.normpath(os.path.join(archive.folder, name)))


class Hashes:
    """The hashes of files. One whose size and times are as they were is not read again."""

    def __init__(self, archive: Archive | None = None) -> None:
        rows = archive.rows("SELECT path, stamp, sha256 FROM file_stamps") if archive else []
        self._known = {path: (stamp, sha256) for path, stamp, sha256 in rows}
        self._new: dict[str, tuple[str, str]] = {}

    def of(self, path: Path) -> str:
        """Empty for a file that cannot be opened. Its reader will say why."""
        try:
            return self._of(path)
        except OSError:
            return ""

    def _of(self, path: Path) -> str:
        status = path.stat()
        name, stamp = as_text(str(path)), f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        known, sha256 = self._known.get(name, ("", ""))
        if known != stamp:
            settled = time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) > SETTLED_NANOSECONDS
            with path.open("rb") as content:
                sha256 = hashlib.file_digest(content, "sha256").hexdigest()
            if settled:
                self._known[name] = self._new[name] = stamp, sha256
        return sha256

    def save(self, archive: Archive) -> None:
        if self._new:
            rows = [(path, *known) for path, known in self._new.items()]
            with archive.transaction():
                archive.execute("DELETE FROM file_stamps WHERE path IN (SELECT unnest($paths))", paths=list(self._new))
                archive.insert("file_stamps", pd.DataFrame(rows, columns=["path", "stamp", "sha256"]))
            self._new = {}


def origin_of(
    role: str, path: Path, options: ReadOptions, hashes: Hashes | None = None, site_folder: Path | None = None
) -> Origin:
    path = path.resolve()
    return Origin(role, path, (hashes or Hashes()).of(path), options, site_folder)
