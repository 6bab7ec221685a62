"""A site's results, for a notebook."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import pandas as pd

from truegauge.archive.checks import as_last_checked, kinds_checked
from truegauge.archive.inputs import matching, names_checked
from truegauge.archive.publication import Scope
from truegauge.archive.series import Kind
from truegauge.archive.store import MIGRATIONS, Archive, open_archive
from truegauge.detectors.errors import InputError
from truegauge.readers.period import period_of
from truegauge.readers.site import SITE_FILE, Site, locate

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True)
class OpenSite:
    """Each call reads the archive as it is then and lets go of it, so a notebook never holds up a run.

    `only` is a name or a pattern such as "PZ*". `start` and `end` are dates, both included. `kind` is "dam" or "buoy",
    and is needed only where a site has both and `only` does not tell.
    """

    site: Site
    _copies: dict[object, TemporaryDirectory[str]] = field(default_factory=dict, repr=False, compare=False)

    def flags(
        self, only: str | None = None, *, start: str | None = None, end: str | None = None, kind: str | None = None
    ) -> pd.DataFrame:
        """The rows of flags.csv."""
        return self._table("flags", only, start, end, kind, "time", "time")

    def events(
        self, only: str | None = None, *, start: str | None = None, end: str | None = None, kind: str | None = None
    ) -> pd.DataFrame:
        """The rows of events.csv."""
        return self._table("events", only, start, end, kind, "start", '"end"')

    def plot(self, name: str) -> "Figure":
        """A Plotly figure of one point or buoy, with its flags."""
        from truegauge.report.notebook import plot_archived

        with self._chosen(name, None) as (archive, _, timezone):
            return plot_archived(archive, name, timezone)

    def _table(
        self, table: str, only: str | None, start: str | None, end: str | None, kind: str | None, first: str, last: str
    ) -> pd.DataFrame:
        with self._chosen(only, kind) as (archive, found, timezone):
            names = None if only is None else matching(names_checked(archive, found), [only])
            where = Scope(names, *period_of(start, end, timezone)).holds(found.name, first, last)
            rows = archive.frame(f"FROM {found.kind}_{table} WHERE {where} ORDER BY {found.name}, {first}")
        times = rows.select_dtypes("datetime")
        return rows.assign(**{name: times[name].dt.tz_localize("UTC").dt.tz_convert(timezone) for name in times})

    @contextmanager
    def _chosen(self, only: str | None, kind: str | None) -> Iterator[tuple[Archive, Kind, str]]:
        with self._opened() as archive:
            kinds = [each for each in kinds_checked(archive) if kind in (None, each.kind)]
            kinds = [each for each in kinds if only is None or matching(names_checked(archive, each), [only])]
            if not kinds:
                raise InputError(f"{archive.path} holds nothing that matches {only or kind!r}.")
            if len(kinds) > 1:
                raise InputError(f'{archive.path} holds a dam and a fleet. Give kind="dam" or kind="buoy".')
            yield archive, kinds[0], as_last_checked(self.site, archive, kinds[0]).timezone

    @contextmanager
    def _opened(self) -> Iterator[Archive]:
        """An archive of an earlier format is left as it is. A temporary copy is migrated instead."""
        with open_archive(self.site.archive, migrate=False, wait=self.site.wait) as archive:
            if archive.format_version == len(MIGRATIONS):
                yield archive
                return
            files = list(filter(Path.exists, (archive.path, Path(f"{archive.path}.wal"))))
            stamp = tuple((status.st_size, status.st_mtime_ns) for status in map(Path.stat, files))
            if stamp not in self._copies:
                self._copies.clear()
                folder = TemporaryDirectory(prefix="truegauge-")
                for file in files:
                    shutil.copyfile(file, Path(folder.name, file.name))
                self._copies[stamp] = folder
        with open_archive(Path(self._copies[stamp].name, archive.path.name)) as copy:
            yield copy


def open(path: str | os.PathLike[str] = ".") -> OpenSite:
    """Open a site's folder or truegauge.toml, a folder of results, or an archive, for reading."""
    path = Path(path)
    if path.suffix == ".toml" or (path / SITE_FILE).is_file():
        site = locate(path / SITE_FILE if path.is_dir() else path)
    else:
        site = locate(None, out=path) if path.is_dir() else locate(None, archive=path)
    # A wrong path is refused here, not at the first question.
    with open_archive(site.archive, migrate=False, wait=site.wait):
        return OpenSite(site)
