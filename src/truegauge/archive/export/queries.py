"""The tables that outputs and exports hold."""

from truegauge.archive.history import flags_as_of
from truegauge.archive.publication import Scope, latest
from truegauge.archive.series import DAM, Kind
from truegauge.archive.store import Archive, quoted
from truegauge.detectors.catalogue import CATALOGUE, OWN_UNIT
from truegauge.detectors.flags import GROSS_ERROR, MISSING


def flags_query(archive: Archive, kind: Kind, scope: Scope, *, kept: bool = False, as_of: int | None = None) -> str:
    """A query for readings with their flags, in no order."""
    flags = f"FROM {kind.kind}_flags" if as_of is None else flags_as_of(archive, kind, as_of)
    only_kept = f"AND flag NOT IN ({GROSS_ERROR}, {MISSING})" if kept else ""
    return f"FROM ({flags}) WHERE {scope.holds(kind.name)} {only_kept}"


def in_order(kind: Kind, flags: str) -> str:
    return f"FROM ({flags}) ORDER BY {kind.name}, time, {', '.join(kind.values)}"


def events_query(kind: Kind, scope: Scope) -> str:
    """A query for events, each with the unit of its size, and the number and state of its matter if it has one."""
    own = f"(SELECT max(unit) FROM ({latest(DAM, 'zones')}) z WHERE z.point = e.point)" if kind is DAM else "NULL"
    units = " ".join(
        f"WHEN {quoted(entry.name)} THEN {own if entry.unit == OWN_UNIT else quoted(entry.unit)}"
        for entry in CATALOGUE[kind.kind].values()
        if entry.unit
    )
    overlaps = scope.holds(kind.name, "start", '"end"')
    return f"""
        SELECT e.*, CASE e.kind {units} END::VARCHAR AS unit, m.matter, m.state
        FROM (FROM {kind.kind}_events WHERE {overlaps}) e LEFT JOIN (
            SELECT p.name, p.reason, p.start, min(matter) AS matter, arg_min(state, matter) AS state
            FROM matter_parts p JOIN matters USING (matter) WHERE p.kind = '{kind.kind}' AND event GROUP BY ALL
        ) m ON m.name = e.{kind.name} AND m.reason = e.kind AND m.start = e.start
        ORDER BY e.{kind.name}, e.start, e.kind"""
