"""What a file's earlier readings are called now: after a new time zone, name, heading or release.

This fills the table `earlier` with the standing sightings of the files in `versions`. Its `name` and `time` start as
stored, and end as the new version of the file would give them.
"""

import pandas as pd

from truegauge.archive.intake.files import HAS_LOCAL_TIMES
from truegauge.archive.intake.rows import hashes
from truegauge.archive.series import Series
from truegauge.archive.store import Archive
from truegauge.readers.options import zone_of

# Two series are the same one if this share of their rows agree. The rest may have been corrected meanwhile.
MOST = 0.8
ROWS_COMPARED = 50


def gather_earlier(archive: Archive, series: Series) -> None:
    first, last, reread = archive.rows(
        """SELECT min(least(first_time, earlier_first_time)), max(greatest(last_time, earlier_last_time)),
               bool_or(reread)
        FROM versions WHERE previous_id IS NOT NULL"""
    )[0]
    # A routine version bears only on its own period and that of the version before, however long the file has run.
    period = "true" if reread or not first else f"time BETWEEN TIMESTAMPTZ '{first}' AND TIMESTAMPTZ '{last}'"
    archive.execute(f"CREATE OR REPLACE TEMP TABLE earlier AS {_sightings(series, period)}")
    archive.execute("CREATE OR REPLACE TEMP TABLE renames (file_id INT, name VARCHAR, new_name VARCHAR, later BIGINT)")
    if reread:
        _change_zones(archive)
        _follow_lines(archive)
    _find_renames(archive)
    if archive.value("FROM renames"):
        archive.execute(
            f"INSERT INTO earlier {_sightings(series, f'NOT ({period})')} SEMI JOIN renames USING (file_id, name)"
        )
        archive.execute("""
            UPDATE earlier e SET name = new_name, time = time + to_microseconds(later) FROM renames r
            WHERE e.file_id = r.file_id AND e.name = r.name AND NOT e.placed""")
    if reread:  # a path may have held other instruments, in zones of their own
        archive.execute("""
            UPDATE earlier e SET time = stored_time
            WHERE time <> stored_time
            AND NOT EXISTS (FROM incoming i WHERE i.file_id = e.file_id AND i.name = e.name)""")


def _sightings(series: Series, period: str) -> str:
    return f"""FROM (
        SELECT v.file_id, reading_id, s.file_id AS sighted_in, s.sheet, s.last_line AS line, s.withdrawal_id,
               r.{series.name} AS name, r.time, r.{series.name} AS stored_name, r.time AS stored_time,
               {hashes(series)}, false AS placed
        FROM sightings s JOIN (SELECT file_id, first_file_id FROM files) f USING (file_id)
        JOIN versions v USING (first_file_id) JOIN {series.table} r USING (reading_id)
        WHERE s.withdrawn_by IS NULL AND {period} AND NOT (v.grown AND r.time < v.first_time))"""


def _change_zones(archive: Archive) -> None:
    """Keep each local time as it was written, in the file's new zone."""
    changes = archive.rows(f"""
        SELECT coalesce(options ->> 'timezone', 'UTC') AS zone, v.timezone, list(f.file_id)
        FROM files f JOIN versions v USING (first_file_id)
        WHERE v.local AND {HAS_LOCAL_TIMES} AND zone <> v.timezone GROUP BY ALL""")
    for old, new, file_ids in changes:
        among = "sighted_in IN (SELECT unnest($file_ids))"
        times = archive.frame(f"SELECT DISTINCT time FROM earlier WHERE {among}", file_ids=file_ids)["time"]
        before, after = (
            times.dt.tz_localize("UTC").dt.tz_convert(zone_of(zone)).dt.tz_localize(None) for zone in (old, new)
        )
        moved = before.dt.tz_localize(zone_of(new), ambiguous=True, nonexistent="shift_forward").dt.tz_convert(None)
        with archive.holding("moves", pd.DataFrame({"old": times, "new": moved})[before != after]):
            archive.execute(f"UPDATE earlier SET time = new FROM moves WHERE time = old AND {among}", file_ids=file_ids)


def _follow_lines(archive: Archive) -> None:
    """Give each reading the name and time that its line has now, where the lines still hold the same values."""
    archive.execute(f"""
        CREATE OR REPLACE TEMP TABLE aligned AS
        WITH old AS (
            FROM earlier SEMI JOIN (FROM versions WHERE reread AND (same_bytes OR redated)) USING (file_id)
            WHERE line IS NOT NULL
        ), shifts AS ( -- a rolling file has lost some lines since
            SELECT file_id, sheet, mode(n.line - o.line) AS shift
            FROM ({_once("old", "measure", "line")}) o JOIN ({_once("incoming", "measure", "line")}) n
            USING (file_id, sheet, measure) SEMI JOIN (FROM versions WHERE NOT same_bytes) USING (file_id) GROUP BY ALL
        ), shifted AS (
            SELECT * REPLACE (line + coalesce(shift, 0) AS line) FROM old LEFT JOIN shifts USING (file_id, sheet)
        ), paired AS (
            SELECT file_id, reading_id, name AS new_name,
                   arg_min(n.time, abs(epoch(n.time) - epoch(o.time))) AS new_time
            FROM shifted o JOIN incoming n USING (file_id, sheet, line, measure, name) GROUP BY ALL
            UNION ALL
            SELECT file_id, reading_id, n.name, n.time
            FROM ({_once("shifted", "line, measure", "reading_id", "name")}) o
            JOIN ({_once("incoming", "line, measure", "name", "time")}) n USING (file_id, sheet, line, measure)
            WHERE o.name <> n.name
        ), found AS (
            SELECT file_id, count(*) AS pairs, count(DISTINCT measure) AS measures
            FROM paired JOIN old USING (file_id, reading_id) GROUP BY ALL
        ), possible AS (
            SELECT file_id, sum(least(o.cells, n.cells)) AS cells
            FROM (SELECT file_id, sheet, line, count(*) AS cells FROM shifted GROUP BY ALL) o
            JOIN (SELECT file_id, sheet, line, count(*) AS cells FROM incoming GROUP BY ALL) n
                   USING (file_id, sheet, line)
            GROUP BY ALL
        ), unchanged AS (
            SELECT file_id, count(*) AS rows FROM old
            SEMI JOIN incoming USING (file_id, name, time, measure) GROUP BY ALL
        )
        SELECT paired.* FROM paired JOIN versions USING (file_id) JOIN found USING (file_id)
        JOIN possible USING (file_id)
        LEFT JOIN unchanged USING (file_id)
        WHERE same_bytes OR (pairs >= {MOST} * cells AND measures > 2 AND pairs > 2 * coalesce(rows, 0))""")
    # What holds for most rows of a name holds for the rest, and for those that have dropped out of the file.
    archive.execute(f"""
        INSERT INTO renames FROM (
            SELECT file_id, name, new_name, if(upgraded, epoch_us(new_time) - epoch_us(time), 0) AS later
            FROM aligned JOIN earlier USING (file_id, reading_id) JOIN versions USING (file_id)
            GROUP BY file_id, name, new_name, later
            QUALIFY count(*) >= {MOST} * sum(count(*)) OVER (PARTITION BY file_id, name)
        ) WHERE new_name <> name OR later <> 0""")
    archive.execute("""
        UPDATE earlier e SET name = new_name, time = new_time, placed = true FROM aligned a
        WHERE e.file_id = a.file_id AND e.reading_id = a.reading_id""")


def _once(table: str, key: str, *columns: str) -> str:
    """The rows whose key occurs only once in their sheet."""
    chosen = ", ".join(f"any_value({column}) AS {column}" for column in columns)
    return f"SELECT file_id, sheet, {key}, {chosen} FROM {table} GROUP BY file_id, sheet, {key} HAVING count(*) = 1"


def _find_renames(archive: Archive) -> None:
    """A name that has left the file was changed to the one that now has its values at its times."""
    archive.execute("""
        CREATE OR REPLACE TEMP TABLE unnamed AS FROM earlier
        ANTI JOIN (SELECT DISTINCT file_id, name FROM incoming) USING (file_id, name)
        ANTI JOIN renames USING (file_id, name)
        WHERE NOT blank AND line IS NOT NULL""")
    if not archive.value("FROM unnamed LIMIT 1"):
        return
    archive.execute(f"""
        INSERT INTO renames
        WITH compared AS (
            SELECT *, count(*) OVER (PARTITION BY file_id, name) AS rows FROM (
                FROM unnamed SEMI JOIN incoming USING (file_id, time)
                QUALIFY row_number() OVER (PARTITION BY file_id, name ORDER BY time DESC) <= {ROWS_COMPARED})
        ), agreeing AS (
            SELECT file_id, o.name, n.name AS new_name, count(*) AS agreed, count(DISTINCT measure) AS measures, rows
            FROM compared o JOIN (FROM incoming ANTI JOIN earlier USING (file_id, name)) n
                   USING (file_id, time, measure)
            GROUP BY ALL
        )
        SELECT file_id, name, new_name, 0 FROM agreeing JOIN versions USING (file_id)
        -- One value that two columns share, such as a no-data code, shows nothing unless the name never had another.
        JOIN (SELECT file_id, name, count(DISTINCT measure) AS ever FROM unnamed GROUP BY ALL) USING (file_id, name)
        WHERE agreed >= {MOST} * rows AND (measures > 1 OR (ever = 1 AND agreed > 1))
        QUALIFY row_number() OVER (PARTITION BY file_id, name ORDER BY agreed DESC, new_name) = 1""")
