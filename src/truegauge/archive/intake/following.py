"""Leading from each reading that a new version has ended to its successor, with any withdrawal that covers it."""

import numpy as np
import pandas as pd

from truegauge.archive.intake import sightings
from truegauge.archive.intake.receipt import Receipt
from truegauge.archive.intake.rows import Rows, stored_columns
from truegauge.archive.series import Series
from truegauge.archive.store import Archive

# The withdrawals that have no end, and whether each new version still gives most of the rows that they withdrew.
_OPEN_ENDED = """
    SELECT file_id, withdrawal_id, names || list(DISTINCT name) AS names, names IS NULL AS every_name, start,
           count(*) FILTER (fate <> 'corrected' AND NOT blank) > count(*) FILTER (fate = 'corrected') AS lasts
    FROM fates JOIN standing_withdrawals USING (withdrawal_id)
    WHERE position IS NOT NULL AND "end" IS NULL AND lines IS NULL AND since_run IS NULL
    GROUP BY file_id, withdrawal_id, names, start"""


def follow(archive: Archive, run_id: int, series: Series, ids: np.ndarray, receipts: dict[int, Receipt]) -> pd.Series:
    """Given the incoming rows' `reading_id`, settle what is current. Return the withdrawal of each whole file."""
    followed = archive.frame(
        "SELECT file_id, reading_id, withdrawal_id, fate, position FROM ended WHERE position IS NOT NULL"
    )
    followed["successor_id"] = ids[followed.pop("position").to_numpy(np.int64)]
    with archive.holding("paired", pd.concat([followed, *_carry(archive, series)])):
        archive.execute("""
            CREATE OR REPLACE TEMP TABLE followed AS
            SELECT file_id, reading_id, successor_id, withdrawal_id::INT AS withdrawal_id, fate::VARCHAR AS fate
            FROM paired""")
    touched, whole = "SELECT reading_id FROM ended UNION ALL SELECT successor_id FROM followed", {}
    if archive.value("FROM fates WHERE withdrawal_id IS NOT NULL LIMIT 1"):
        whole = _keep_withdrawn(archive, series, receipts)
        touched += """ UNION ALL SELECT reading_id FROM fates
            UNION ALL SELECT reading_id FROM sightings SEMI JOIN versions USING (file_id)"""
    sightings.settle(archive, run_id, series, touched)
    for file_id, superseded, moved in archive.rows("""
        SELECT file_id, count(*), count(*) FILTER (fate IN ('moved', 'carried'))
        FROM (SELECT DISTINCT ON (reading_id) * FROM ended SEMI JOIN changed USING (reading_id)) GROUP BY ALL"""):
        receipts[file_id].superseded, receipts[file_id].moved = superseded, moved
    renames = archive.frame("SELECT file_id, name, new_name FROM renames WHERE name <> new_name")
    for file_id, name, new_name in renames.itertuples(index=False):
        receipts[file_id].renamed[name] = new_name
    if len(renames):
        archive.insert("renamed", renames[["name", "new_name"]].drop_duplicates(), run_id=run_id, role=series.role)
    _record_successors(archive, run_id)
    return pd.Series(whole, dtype="Int64")


def _carry(archive: Archive, series: Series) -> list[pd.DataFrame]:
    """Store again, under the file's new name or time zone, the readings that have dropped out of it."""
    columns = ", ".join(
        f"r.{column}::VARCHAR AS {column}" if column == "telemetry" else f"r.{column}"
        for column in stored_columns(series)
    )
    carried = archive.frame(f"""
        SELECT e.file_id, e.name, e.time, r.sheet, r.line, {columns}, reading_id, withdrawal_id, fate
        FROM ended e JOIN {series.table} r USING (reading_id) WHERE fate = 'carried'""")
    if carried.empty:
        return []
    rows = Rows(series, carried)
    wanted = np.ones(len(rows.frame), bool)
    with rows.held(archive):
        sightings.gather_known(archive, rows, wanted)
    ids, _ = sightings.add_sightings(archive, rows, wanted, in_file=False)
    return [rows.frame[["file_id", "reading_id", "withdrawal_id", "fate"]].assign(successor_id=ids)]


def _keep_withdrawn(archive: Archive, series: Series, receipts: dict[int, Receipt]) -> dict[int, int]:
    """A withdrawn row stays so under a new name or time. A withdrawal with no end covers new rows too, until other
    content takes the file's place."""
    archive.execute(f"""
        CREATE OR REPLACE TEMP TABLE chosen AS {_OPEN_ENDED};

        UPDATE sightings s SET withdrawal_id = f.withdrawal_id
        FROM (FROM followed ANTI JOIN (FROM chosen WHERE NOT lasts) USING (file_id, withdrawal_id)) f
        WHERE s.reading_id = f.successor_id AND s.file_id = f.file_id
          AND f.withdrawal_id IS NOT NULL AND fate <> 'corrected';

        UPDATE sightings s SET withdrawal_id = NULL
        FROM (FROM fates SEMI JOIN (FROM chosen WHERE NOT lasts) USING (file_id, withdrawal_id)) f
        WHERE s.reading_id = f.reading_id AND s.file_id = f.sighted_in AND fate = 'kept';

        UPDATE sightings s SET withdrawal_id = w.withdrawal_id FROM chosen w, {series.table} r
        WHERE lasts AND s.file_id = w.file_id AND s.reading_id = r.reading_id AND s.withdrawal_id IS NULL
          AND (every_name OR list_contains(names, r.{series.name})) AND (start IS NULL OR r.time >= start)""")
    for file_id, count in archive.rows("""
        SELECT v.file_id, count(*) FROM sightings s JOIN files USING (file_id) JOIN versions v USING (first_file_id)
        WHERE s.withdrawal_id IS NOT NULL AND withdrawn_by IS NULL AND last_line IS NOT NULL GROUP BY ALL
        UNION ALL
        SELECT file_id, count(*) FROM sightings SEMI JOIN versions USING (file_id)
        WHERE withdrawal_id IS NOT NULL AND last_line IS NOT NULL GROUP BY ALL"""):
        receipts[file_id].withdrawn += count
    return dict(archive.rows("SELECT file_id, withdrawal_id FROM chosen WHERE lasts AND every_name AND start IS NULL"))


def _record_successors(archive: Archive, run_id: int) -> None:
    """Let each superseded reading in `followed`, and those that it had replaced, lead straight to its successor."""
    archive.execute("""
        DELETE FROM followed WHERE reading_id = successor_id OR reading_id NOT IN (SELECT reading_id FROM superseded);
        DELETE FROM successors WHERE reading_id IN (SELECT reading_id FROM followed)""")
    archive.execute(
        """UPDATE successors s SET successor_id = f.successor_id, run_id = $run_id
        FROM followed f WHERE s.successor_id = f.reading_id""",
        run_id=run_id,
    )
    archive.execute("DELETE FROM successors WHERE reading_id = successor_id")
    archive.execute(
        "INSERT INTO successors SELECT reading_id, max(successor_id), $run_id FROM followed GROUP BY reading_id",
        run_id=run_id,
    )
