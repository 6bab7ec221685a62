"""Flags as they were after any past run. The history holds changes only."""

from truegauge.archive.runs import require_run
from truegauge.archive.series import KINDS, Kind
from truegauge.archive.store import Archive


def flags_as_of(archive: Archive, kind: Kind, run_id: int) -> str:
    """A query for the readings that were current after a run, with the flags that they had."""
    require_run(archive, run_id)
    return f"""
        SELECT {kind.name}, time, {", ".join(kind.values)}, flag, reason, explanation
        FROM ({_state(kind, run_id)}) JOIN {kind.readings.table} USING (reading_id) WHERE flag IS NOT NULL
    """


def changes(earlier: int, later: int, *, new: bool = False) -> str:
    """A query for the readings whose flag differs between two runs. `new` adds those that only one run had."""
    first, last = sorted((earlier, later))
    touched = f"reading_id IN (SELECT reading_id FROM flag_history WHERE run_id > {first} AND run_id <= {last}"
    touched += ")" if new else " AND previous IS NOT NULL)"
    differ = "IS DISTINCT FROM" if new else "<>"
    queries = [
        f"""SELECT '{kind.kind}' AS kind, {kind.name} AS name, time, b.flag AS before, a.flag AS after,
                   a.reason, a.explanation
        FROM ({_state(kind, earlier, touched)}) b FULL JOIN ({_state(kind, later, touched)}) a USING (reading_id)
        JOIN {kind.readings.table} USING (reading_id) WHERE b.flag {differ} a.flag"""
        for kind in KINDS.values()
    ]
    return f"{' UNION ALL '.join(queries)} ORDER BY kind, name, time, before"


def _state(kind: Kind, run_id: int, among: str = "true") -> str:
    # Most readings are written once, so only the few that ever changed need sorting out.
    rows = f"FROM flag_history WHERE kind = '{kind.kind}' AND run_id <= {run_id} AND {among}"
    return f"""
        WITH changed AS ({rows} AND previous IS NOT NULL)
        SELECT reading_id, flag, reason, explanation FROM ({rows}) ANTI JOIN changed USING (reading_id)
        UNION ALL
        SELECT reading_id, flag, reason, explanation FROM changed
        QUALIFY row_number() OVER (PARTITION BY reading_id ORDER BY run_id DESC) = 1
    """
