"""Writing down what files give, and which readings are current as a result."""

from collections.abc import Sequence

import numpy as np

from truegauge.archive.intake.comparison import STAYS
from truegauge.archive.intake.origins import path_of
from truegauge.archive.intake.rows import Rows, hashes, stored_columns
from truegauge.archive.series import KINDS, Series
from truegauge.archive.store import Archive

STANDS = "withdrawn_by IS NULL AND withdrawal_id IS NULL"
WORKING = {
    "VIEW": ("incoming", "missing", "found", "fresh", "ended"),
    "TABLE": (
        "versions",
        "earlier",
        "renames",
        "aligned",
        "unnamed",
        "fates",
        "known",
        "followed",
        "changed",
        "targets",
        "chosen",
    ),
}


def gather_known(archive: Archive, rows: Rows, wanted: np.ndarray) -> None:
    """Fill `known` with the stored readings that have the name, time and sender of a wanted row."""
    series, moments = rows.series, rows.frame.loc[wanted, ["name", "time"]]
    period = moments["time"].agg(["min", "max"]).dt.tz_localize("UTC") if len(moments) else (None, None)
    archive.execute(
        f"""CREATE OR REPLACE TEMP TABLE known AS
        SELECT position, i.file_id, reading_id, r.file_id AS first_given_in, r.measure = i.measure AS equal,
               r.blank OR i.blank AS blank, reading_id NOT IN (SELECT reading_id FROM superseded) AS current
        FROM (
            SELECT reading_id, file_id, {series.name} AS name, time, {hashes(series)} FROM {series.table}
            WHERE time BETWEEN $first AND $last AND {series.name} IN (SELECT unnest($names::VARCHAR[]))
        ) r JOIN incoming i USING (name, time, sender)""",
        **dict(zip(("first", "last"), period, strict=True)),
        names=list(moments["name"].unique()),
    )


def end_sightings(archive: Archive, paths: Sequence[str]) -> None:
    """Note where the kept rows stand now, and end the sightings that the new versions at these paths take back."""
    archive.execute(f"""
        UPDATE sightings s SET last_line = new_line, sheet = coalesce(new_sheet, s.sheet) FROM fates f
        WHERE s.reading_id = f.reading_id AND s.file_id = f.sighted_in AND {STAYS}
          AND (f.line IS DISTINCT FROM new_line OR f.sheet <> new_sheet)""")
    archive.execute("""
        UPDATE sightings s SET withdrawn_by = e.file_id FROM ended e
        WHERE s.reading_id = e.reading_id AND s.file_id = e.sighted_in AND s.withdrawn_by IS NULL""")
    # Only another file that still gives the old value can contradict a correction.
    others = archive.rows("""
        SELECT path, file_ids FROM (
            SELECT first_file_id, arg_max(path, file_id) AS path, list(file_id) AS file_ids FROM files
            WHERE problem IS NULL GROUP BY ALL
        ) SEMI JOIN (
            FROM sightings SEMI JOIN ended USING (reading_id) JOIN files USING (file_id) WHERE withdrawn_by IS NULL
        ) USING (first_file_id)""")
    if others:
        gone = [file_ids for path, file_ids in others if path in paths or not path_of(archive, path).exists()]
        archive.execute(
            """UPDATE sightings s SET withdrawn_by = e.file_id FROM ended e
            WHERE s.reading_id = e.reading_id AND s.withdrawn_by IS NULL AND e.withdrawal_id IS NULL
              AND (s.last_line IS NULL OR s.file_id IN (SELECT unnest(flatten($gone::INT[][]))))""",
            gone=gone,
        )


def add_sightings(
    archive: Archive, rows: Rows, wanted: np.ndarray, *, in_file: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Store the wanted rows, after `gather_known`. Return each row's `reading_id`, and whether that is new."""
    series = rows.series
    # A reading that was removed or withdrawn can come back. One that lives on in a successor cannot.
    known = archive.frame("""
        SELECT position, arg_max(reading_id, (current, reading_id)) AS reading_id FROM known
        WHERE equal AND (
            reading_id NOT IN (SELECT reading_id FROM successors
            UNION ALL SELECT reading_id FROM ended WHERE fate <> 'removed')
            OR reading_id IN (SELECT reading_id FROM sightings WHERE withdrawn_by IS NULL))
        GROUP BY position""")
    ids = np.zeros(len(wanted), np.int64)
    ids[known["position"]] = known["reading_id"]
    new = wanted & (ids == 0)
    repeats, firsts = rows.repeats(new)
    new[repeats] = False
    last_id = archive.value("SELECT coalesce(max(reading_id), 0) FROM sightings")
    ids[new] = last_id + 1 + np.arange(new.sum())
    ids[repeats] = ids[firsts]
    with rows.held(archive, reading_id=ids, new=new, wanted=wanted):
        archive.execute(f"""
            INSERT INTO {series.table} BY NAME
            SELECT reading_id, name AS {series.name}, time, {", ".join(stored_columns(series))}, file_id, sheet, line
            FROM incoming WHERE new""")
        archive.execute(f"""
            INSERT INTO sightings BY NAME
            SELECT reading_id, file_id, sheet, line, {"line" if in_file else "NULL"} AS last_line
            FROM incoming WHERE wanted""")
    mark_pending(archive, series, list(rows.frame["name"][new].unique()))
    return ids, new


def settle(archive: Archive, run_id: int, series: Series, readings: str) -> tuple[int, int]:
    """Make the readings that a query gives current if a sighting stands, and else superseded.

    Return how many ceased to be current, and how many became so again.
    """
    archive.execute(f"""
        CREATE OR REPLACE TEMP TABLE changed AS
        WITH touched AS (SELECT DISTINCT reading_id FROM ({readings}))
        FROM (
            SELECT reading_id, bool_or({STANDS}) AS stands
            FROM sightings SEMI JOIN touched USING (reading_id) GROUP BY ALL
        ) WHERE stands = (reading_id IN (SELECT reading_id FROM superseded))""")
    ceased, returned = archive.rows("SELECT count(*) FILTER (NOT stands), count(*) FILTER (stands) FROM changed")[0]
    if ceased or returned:
        archive.execute("DELETE FROM superseded WHERE reading_id IN (SELECT reading_id FROM changed WHERE stands)")
        archive.execute(
            "INSERT INTO superseded SELECT reading_id, $run_id FROM changed WHERE NOT stands", run_id=run_id
        )
        names = archive.column(
            f"SELECT DISTINCT {series.name} FROM {series.table} SEMI JOIN changed USING (reading_id)"
        )
        mark_pending(archive, series, names)
    return ceased, returned


def mark_pending(archive: Archive, series: Series, names: list[str]) -> None:
    """Have the next run check whatever readings of these names bear on."""
    if not names:
        return
    kind = KINDS[series.kind]
    if series is kind.readings:
        archive.execute(
            """INSERT INTO subjects BY NAME SELECT $kind AS kind, name, true AS pending
            FROM (SELECT unnest($names) AS name EXCEPT SELECT name FROM subjects WHERE kind = $kind)""",
            kind=kind.kind,
            names=names,
        )
    archive.execute(
        "UPDATE subjects SET pending = true WHERE kind = $kind AND ($everything OR name IN (SELECT unnest($names)))",
        kind=kind.kind,
        everything=not kind.independent or "" in names,  # weather with no name is the whole fleet's
        names=names,
    )


def drop_working_tables(archive: Archive) -> None:
    archive.execute("; ".join(f"DROP {sort} IF EXISTS temp.{name}" for sort in WORKING for name in WORKING[sort]))
