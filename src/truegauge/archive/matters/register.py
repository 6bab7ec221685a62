"""What the register and the zoning say that bears on matters and corrections."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from truegauge.archive.inputs import names_held
from truegauge.archive.publication import latest
from truegauge.archive.series import DAM, Kind
from truegauge.archive.store import Archive


class Relations(NamedTuple):
    lines: Mapping[str, str]
    """Each point's line."""
    twins: Sequence[tuple[str, str]]
    """Pairs of points that are one gauge."""
    swaps: Sequence[tuple[str, str, str]]
    """A buoy, the other buoy that its event names, and the kind of that event."""


def relations_of(archive: Archive, kind: Kind) -> Relations:
    if kind is not DAM:
        return Relations({}, [], archive.rows("SELECT DISTINCT buoy, other, kind FROM buoy_events WHERE other <> ''"))
    lines = dict(archive.rows(f"SELECT point, line FROM ({latest(DAM, 'zones')})"))
    return Relations(lines, archive.rows(f"SELECT point, same_as {_register(DAM)} WHERE same_as <> ''"), [])


def retired_names(archive: Archive, kind: Kind) -> set[str]:
    """A buoy that is laid again after it was retired is in service."""
    laid = "" if kind is DAM else "AND coalesce(max(laid) <= max(retired), true)"
    return set(archive.column(f"SELECT {kind.name} {_register(kind)} GROUP BY ALL HAVING max(retired) <= now() {laid}"))


def names_checked(archive: Archive, kind: Kind) -> list[str]:
    return names_held(archive, kind)


def checked_names(archive: Archive, kind: Kind) -> dict[str, str]:
    return {}


def read_as(archive: Archive) -> Callable[[str], list[str]]:
    return lambda name: [name]


def next_reset(archive: Archive, point: str, after: datetime) -> datetime | None:
    reset: datetime | None = archive.value(
        f"SELECT min(reset) {_register(DAM)} WHERE point = $point AND reset > $after", point=point, after=after
    )
    return reset


def _register(kind: Kind) -> str:
    return f"FROM {kind.kind}_{kind.register} SEMI JOIN registers USING (file_id)"
