"""Reading files, and taking them into the archive."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from truegauge.archive import intake
from truegauge.archive.intake import Origin, Receipt
from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError
from truegauge.readers.buoy import read_fixes
from truegauge.readers.dam import read_dam, read_loads
from truegauge.readers.options import ReadOptions
from truegauge.readers.registers import read_moorings, read_register
from truegauge.readers.table import Table
from truegauge.readers.weather import read_weather
from truegauge.tasks.retrying import retryable

READERS: dict[str, Callable[[Path, ReadOptions], Table]] = {
    "dam": read_dam,
    "loads": read_loads,
    "register": read_register,
    "buoy": read_fixes,
    "weather": read_weather,
    "moorings": read_moorings,
}


@dataclass(frozen=True)
class Outcome:
    origin: Origin
    receipt: Receipt | None = None
    problem: str | None = None
    news: bool = True
    """False for a problem that an earlier run has recorded."""
    not_read: tuple[str, ...] = ()
    """Sheets and columns that gave no reading."""


@retryable("read")
def read_all(origins: list[Origin]) -> list[Table]:
    return [_read(origin) for origin in origins]


@retryable("ingest")
def take_in_all(archive: Archive, run_id: int, files: list[tuple[Origin, Table]], outcomes: list[Outcome]) -> None:
    """Move each file from `files` to `outcomes` once it is in, so that a retry goes on from there."""
    while files:
        origin, table = files[0]
        if intake.unread(archive, [origin]):
            receipt = intake.take_in(archive, run_id, origin, table)
        else:
            receipt = Receipt(origin.role, len(table.rows), repeated=len(table.rows), set_aside=len(table.set_aside))
        outcomes.append(Outcome(origin, receipt, not_read=tuple(table.layout.ignored)))
        del files[0]


@retryable("ingest")
def take_in_or_set_aside(archive: Archive, run_id: int, origins: list[Origin], outcomes: list[Outcome]) -> None:
    """Take in a site's files one by one, after those that already have an outcome. A bad one stops no other."""
    for origin in origins[len(outcomes) :]:
        try:
            table = _read(origin)
            if origin.role in ("dam", "buoy") and not table.layout.named:
                raise InputError(
                    f"{origin.path} has no column of names. Give its source a `name`, "
                    "or each month's file would count as another point or buoy."
                )
        except InputError as error:
            news = intake.set_aside(archive, run_id, origin, str(error))
            outcomes.append(Outcome(origin, problem=str(error), news=news))
        else:
            receipt = intake.take_in(archive, run_id, origin, table)
            outcomes.append(Outcome(origin, receipt, not_read=tuple(table.layout.ignored)))


def _read(origin: Origin) -> Table:
    return READERS[origin.role](Path(origin.path), origin.options)
