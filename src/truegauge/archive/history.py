"""Flags as they were after any past run. The history holds changes only."""

from truegauge.archive.matters import corrected_as_of
from truegauge.archive.runs import require_run
from truegauge.archive.series import DAM, KINDS, Kind
from truegauge.archive.store import Archive
from truegauge.detectors.flags import MISSING


def flags_as_of(archive: Archive, kind: Kind, run_id: int) -> str:
    """A query for the readings that were current after a run, with the flags that they had."""
    require_run(archive, run_id)
    columns, joins = "", ""
    if kind is DAM:
        columns = f"CASE WHEN h.flag <> {MISSING} THEN coalesce(k.corrected, value) END AS corrected, unit, dry,"
        joins = f"""LEFT JOIN ({corrected_as_of(run_id)}) k USING (reading_id) LEFT JOIN (
            SELECT read_as, any_value(unit) AS unit FROM dam_flags GROUP BY ALL) ON read_as = r.point"""
    # Names and units are today's, so that the rows can be laid beside a current export.
    return f"""
        SELECT coalesce(c.{kind.name}, r.{kind.name}) AS {kind.name}, r.time,
               {", ".join(f"r.{v}" for v in kind.values)},
               h.flag, h.reason, h.explanation, {columns} r.{kind.name} AS read_as
        FROM ({_state(kind, run_id)}) h JOIN {kind.readings.table} r USING (reading_id)
        LEFT JOIN {kind.kind}_results c USING (reading_id) {joins} WHERE h.flag IS NOT NULL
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
    rows = f"SELECT *, rowid AS written FROM flag_history WHERE kind = '{kind.kind}' AND run_id <= {run_id} AND {among}"
    return f"""
        WITH changed AS (SELECT reading_id FROM ({rows}) WHERE previous IS NOT NULL)
        SELECT reading_id, flag, reason, explanation FROM ({rows}) ANTI JOIN changed USING (reading_id)
        UNION ALL
        SELECT reading_id, flag, reason, explanation FROM ({rows}) SEMI JOIN changed USING (reading_id)
        QUALIFY row_number() OVER (PARTITION BY reading_id ORDER BY run_id DESC, written DESC) = 1
    """
