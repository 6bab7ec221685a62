"""Reading files and taking them in, a batch at a time."""

import hashlib
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from truegauge.archive.intake.files import record_problem
from truegauge.archive.intake.origins import Origin, as_text
from truegauge.archive.intake.receipt import Receipt
from truegauge.archive.intake.rows import telemetry_of
from truegauge.archive.intake.taking import take_in_together
from truegauge.archive.series import DAM, SERIES
from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError
from truegauge.readers.table import Layout, Table

ROWS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Outcome:
    origin: Origin
    receipt: Receipt | None = None
    layout: Layout | None = None


class FileQueue:
    """Files on their way into an archive. A method that fails can be called again, and goes on where it stopped.

    Args:
        approve: Raises InputError for a file that was read but must not be taken in.
        strict: Whether a bad file stops the run. Otherwise it is set aside, and the others go on.
    """

    def __init__(
        self,
        origins: Iterable[Origin],
        approve: Callable[[Origin, Table], None] = lambda origin, table: None,
        *,
        strict: bool = True,
    ) -> None:
        self.outcomes: list[Outcome] = []
        self._unread, self._approve, self._strict = deque(origins), approve, strict
        self._batches: dict[object, list[tuple[Origin, Table]]] = {}
        self._unreadable: list[tuple[Origin, str]] = []

    @property
    def is_empty(self) -> bool:
        return not (self._unread or self._batches or self._unreadable)

    def read_ahead(self) -> None:
        """Read the next batch. Before a run starts, this refuses a bad file while nothing has been written."""
        rows = sum(len(table.rows) for batch in self._batches.values() for _, table in batch)
        while self._unread and rows < ROWS_AT_ONCE:
            try:
                origin, table = read(self._unread[0])
                self._approve(origin, table)
            except InputError as error:
                if self._strict:
                    raise InputError(as_text(str(error))) from None
                self._unreadable.append((self._unread[0], str(error)))
            else:
                telemetry = telemetry_of(SERIES[origin.role], table.rows) if origin.role in SERIES else []
                self._batches.setdefault((origin.role, *telemetry), []).append((origin, table))
                rows += len(table.rows)
            self._unread.popleft()
        self._part_namesakes()

    def take_in(self, archive: Archive, run_id: int, *, confirmed: bool = False) -> None:
        while not self.is_empty:
            self.read_ahead()
            while self._unreadable:
                record_problem(archive, run_id, *self._unreadable[0])
                del self._unreadable[0]
            while self._batches:
                self._take_in_batch(archive, run_id, next(iter(self._batches)), confirmed)

    def _part_namesakes(self) -> None:
        """Two loggers may write the same heading, and must not become one point."""
        from truegauge.readers.namesakes import namesakes, refuse_namesakes

        batch = self._batches.get((DAM.readings.role,), [])
        tables = {Path(origin.path): table for origin, table in batch}
        if self._strict:
            refuse_namesakes(tables)
        for first, second, _ in () if self._strict else namesakes(tables):
            try:
                refuse_namesakes({path: tables[path] for path in (first, second)})
            except InputError as error:
                self._unreadable += [(origin, str(error)) for origin, _ in batch if origin.path == second]
                batch[:] = [(origin, table) for origin, table in batch if origin.path != second]

    def _take_in_batch(self, archive: Archive, run_id: int, key: object, confirmed: bool) -> None:
        receipts = take_in_together(archive, run_id, self._batches[key], confirmed=confirmed)
        for (origin, table), receipt in zip(self._batches.pop(key), receipts, strict=True):
            self.outcomes.append(Outcome(origin, receipt, table.layout))


def read(origin: Origin) -> tuple[Origin, Table]:
    """Hash and read the same bytes: the file may have been rewritten since it was found."""
    from truegauge.readers.formats import read_bytes  # a run with nothing new does without the readers
    from truegauge.readers.roles import READERS

    path = Path(origin.path)
    content = read_bytes(path)
    table = READERS[origin.role](path, origin.options, content)
    return replace(origin, sha256=hashlib.sha256(content).hexdigest()), table
