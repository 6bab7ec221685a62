"""The tables that outputs and exports hold."""

from truegauge.archive.history import flags_as_of
from truegauge.archive.publication import Scope
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.flags import GROSS_ERROR, MISSING


def flags_query(archive: Archive, kind: Kind, scope: Scope, *, kept: bool = False, as_of: int | None = None) -> str:
    """A query for readings with their flags, in no order."""
    flags = f"FROM {kind.kind}_flags" if as_of is None else flags_as_of(archive, kind, as_of)
    only_kept = f"AND flag NOT IN ({GROSS_ERROR}, {MISSING})" if kept else ""
    return f"FROM ({flags}) WHERE {scope.holds(kind.name)} {only_kept}"


def in_order(kind: Kind, flags: str) -> str:
    return f"FROM ({flags}) ORDER BY {kind.name}, time, {', '.join(kind.values)}"


def events_query(kind: Kind, scope: Scope) -> str:
    overlaps = scope.holds(kind.name, "start", '"end"')
    return f"FROM {kind.kind}_events WHERE {overlaps} ORDER BY {kind.name}, start, kind"
