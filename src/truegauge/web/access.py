"""The server's use of the archive: one request at a time, for no longer than it takes, and never ahead of a run."""

import getpass
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import Lock, Thread
from typing import Any

from truegauge.archive import matters
from truegauge.archive.checks import as_last_checked, kinds_checked
from truegauge.archive.publication import Scope
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive, is_being_written, open_archive
from truegauge.detectors.errors import InputError, RunError
from truegauge.readers.site import Site
from truegauge.report.contents import Report
from truegauge.report.page import Serving, served_page
from truegauge.report.tallies import Timeline
from truegauge.tasks.correction_check import check_corrected

CHECKED_AT_ONCE = 1_000_000  # readings, whose check takes a few seconds


class ArchiveBusy(Exception):
    """A run holds the archive, or is waiting for it."""


class SiteAccess:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.decided = False
        self._turn = Lock()
        self._kinds: list[Kind] = []
        self._timelines: dict[Kind, tuple[object, Timeline]] = {}
        self._pages: dict[Kind, tuple[str, str]] = {}

    def kinds(self) -> list[Kind]:
        if not self._kinds:
            with self._opened() as archive:
                self._kinds = kinds_checked(archive)
        return self._kinds

    @contextmanager
    def report(self, kind: Kind) -> Iterator[Report]:
        with self._opened() as archive:
            self._kinds = kinds_checked(archive)
            if kind not in self._kinds:
                raise InputError(f"{archive.path} holds no checked {kind.name}s.")
            check = archive.value("SELECT max(published) FROM checks WHERE kind = $kind", kind=kind.kind)
            known_for, timeline = self._timelines.get(kind, (None, None))
            site = as_last_checked(self.site, archive, kind)
            report = Report(archive, kind, site, Scope(), timeline if known_for == check else None)
            yield report
            if report.known_timeline:
                self._timelines[kind] = check, report.known_timeline

    def page(self, kind: Kind) -> str:
        """During a run, the page as it was before: its matters can still be decided."""
        try:
            if self._pages.get(kind, ("", ""))[0] != self._edition():
                with self.report(kind) as report:
                    serving = Serving(
                        getpass.getuser(), self._edition(), [other for other in self._kinds if other is not kind]
                    )
                    self._pages[kind] = serving.edition, served_page(report, serving)
        except ArchiveBusy:
            if kind not in self._pages:
                raise
        return self._pages[kind][1]

    def submit(self, request: matters.Request) -> matters.Receipt:
        with self._turn:
            self.decided = True
            receipt = matters.submit(self.site.archive, request)
        if receipt.state == "logged" and request.action in ("correct", "undo"):
            Thread(target=self._check_corrected).start()
        return receipt

    def dismiss(self, refusal: str) -> None:
        matters.dismiss(self.site.archive, refusal)

    def state(self) -> dict[str, Any]:
        """What an open page asks every few seconds. It opens the archive only to store what waited for a run."""
        path = self.site.archive
        with self._turn:
            if not (busy := is_being_written(path)) and matters.queued(path):
                matters.deliver(path)
            return {
                "edition": self._edition(),
                "busy": busy,
                "queued": [request.model_dump(mode="json") for request in matters.queued(path)],
                "refused": [
                    {"id": request.id, "who": request.who, "why": why} for request, why in matters.refused(path)
                ],
            }

    def _check_corrected(self) -> None:
        """Let the flags follow a correction. On a large dam a run could be held up, so there the next run does it."""
        with suppress(RunError), ExitStack() as stack:
            with self._turn:
                archive = stack.enter_context(open_archive(self.site.archive, write=True, wait=0))
            if archive.value("SELECT count(*) FROM dam_results") <= CHECKED_AT_ONCE:
                check_corrected(self.site, archive)

    @contextmanager
    def _opened(self) -> Iterator[Archive]:
        with self._turn:
            if is_being_written(self.site.archive):
                raise ArchiveBusy
            try:
                with open_archive(self.site.archive, wait=0) as archive:
                    yield archive
            except RunError:
                raise ArchiveBusy from None

    def _edition(self) -> str:
        """Changes whenever the archive does."""
        files = (self.site.archive, Path(f"{self.site.archive}.wal"))
        return str([(status.st_mtime_ns, status.st_size) for status in map(Path.stat, filter(Path.exists, files))])
