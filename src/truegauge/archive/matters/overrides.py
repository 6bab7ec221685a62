"""The flags that follow from people's decisions."""

from truegauge.archive.inputs import Names, among
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.flags import GROSS_ERROR, PASSED, REVIEW


def apply_decisions(archive: Archive, run_id: int, kind: Kind, names: Names = None) -> bool:
    """Bring `overrides` up to date, and add what changes to the history.

    Return whether a reading was sent back to review, or released from that.
    """
    held = f"FROM overrides WHERE kind = '{kind.kind}' AND {among('name', names)}"
    if not archive.row(f"SELECT 1 {held} UNION ALL SELECT 1 FROM decided_readings LIMIT 1"):
        return False
    archive.execute(f"CREATE OR REPLACE TEMP TABLE wanted AS {_overrides(kind, names)}")
    archive.execute(f"""
        CREATE OR REPLACE TEMP TABLE differing AS
        SELECT reading_id, o.flag AS before, w.flag, w.reason, w.explanation
        FROM ({held}) o FULL JOIN wanted w USING (reading_id) WHERE o IS DISTINCT FROM w
    """)
    reopened = archive.row(f"FROM differing WHERE {REVIEW} IN (before, flag) LIMIT 1") is not None
    if archive.row("FROM differing LIMIT 1"):
        archive.execute("DELETE FROM overrides WHERE reading_id IN (SELECT reading_id FROM differing)")
        archive.execute("INSERT INTO overrides BY NAME FROM wanted SEMI JOIN differing USING (reading_id)")
        _record(archive, run_id, kind)
    archive.execute("DROP TABLE wanted; DROP TABLE differing")
    return reopened


def same_feed(kind: Kind) -> list[str]:
    """Besides name and time, the columns in which two readings must agree before their values can conflict."""
    return [column for column in kind.readings.identity if column in ("source", "mmsi")]


def _overrides(kind: Kind, names: Names) -> str:
    """A decision follows its reading through corrected files and options, for as long as the value is the same.

    Another value in its place goes back to review. So does a second value that would pass beside an accepted one.
    Nobody saw the readings that only extended a decided matter, so the checks may still reject those.
    """
    table, name, feed = kind.readings.table, kind.name, same_feed(kind)
    values = ", ".join(f"{{0}}.{column}" for column in kind.values)
    beside = f"(SELECT r.*, {', '.join(feed)} FROM rivals r JOIN {table} USING (reading_id))"
    return f"""
        WITH decided AS MATERIALIZED (
            SELECT reading_id, if(superseded, successor_id, reading_id) AS heir, decision_id, decision, who, why,
                   covered_in IS NOT NULL AS unseen
            FROM standing_decisions LEFT JOIN successors USING (reading_id) WHERE kind = '{kind.kind}'
        ), raw AS MATERIALIZED (
            SELECT reading_id, {", ".join([*kind.values, *feed])} FROM {table}
            WHERE reading_id IN (SELECT reading_id FROM decided UNION SELECT heir FROM decided)
        ), direct AS MATERIALIZED (
            SELECT heir AS reading_id, r.{name} AS name, r.time, new.* EXCLUDE reading_id, decision_id, decision, who,
                   why, row({values.format("new")}) IS NOT DISTINCT FROM row({values.format("old")}) AS same
            FROM decided d JOIN raw old USING (reading_id) JOIN raw new ON new.reading_id = heir
            JOIN {kind.kind}_results r ON r.reading_id = heir
            WHERE {among(f"r.{name}", names)} AND NOT (unseen AND (r.flag = {GROSS_ERROR} OR NOT same))
            QUALIFY row_number() OVER (PARTITION BY heir ORDER BY same DESC, decision_id DESC) = 1
        ), rivals AS MATERIALIZED (
            SELECT reading_id, {name}, time, flag FROM {kind.kind}_results r
            SEMI JOIN direct d ON d.name = r.{name} AND d.time = r.time WHERE {among(f"r.{name}", names)}
        )
        SELECT reading_id, if(same, decision_id, NULL) AS decision_id,
               if(same, if(decision = 'accept', {PASSED}, {GROSS_ERROR}), {REVIEW})::TINYINT AS flag,
               if(same, decision || 'ed-on-review', 'decision-reopened') AS reason,
               if(same, upper(decision[1]) || decision[2:] || 'ed by ' || who || ': ' || why,
                  'The value has changed since ' || who || ' ' || decision || 'ed it.') AS explanation,
               '{kind.kind}' AS kind, name
        FROM direct
        UNION ALL
        SELECT r.reading_id, NULL, {REVIEW}::TINYINT, 'conflicts-with-decision',
               'Another value at the same time was accepted by ' || arg_max(who, decision_id) || '.',
               '{kind.kind}', name
        FROM {beside if feed else "rivals"} r JOIN direct d ON d.name = r.{name} AND d.time = r.time
             {"".join(f" AND d.{column} IS NOT DISTINCT FROM r.{column}" for column in feed)}
        WHERE same AND decision = 'accept' AND r.flag = {PASSED} AND r.reading_id NOT IN (SELECT reading_id FROM direct)
        GROUP BY r.reading_id, name
    """


def _record(archive: Archive, run_id: int, kind: Kind) -> None:
    """The history has one row for a reading in a run, so a row that the run's check has just written is amended."""
    archive.execute(
        f"""MERGE INTO flag_history h USING (
            SELECT reading_id, coalesce(d.before, r.flag) AS previous, coalesce(d.flag, r.flag) AS flag,
                   coalesce(d.reason, r.reason) AS reason, coalesce(d.explanation, r.explanation) AS explanation
            FROM differing d JOIN {kind.kind}_results r USING (reading_id)
        ) n ON h.run_id = $run_id AND h.reading_id = n.reading_id
        WHEN MATCHED THEN UPDATE SET flag = n.flag, reason = n.reason, explanation = n.explanation
        WHEN NOT MATCHED THEN INSERT (run_id, kind, reading_id, previous, flag, reason, explanation)
            VALUES ($run_id, $kind, n.reading_id, n.previous, n.flag, n.reason, n.explanation)""",
        run_id=run_id,
        kind=kind.kind,
    )
