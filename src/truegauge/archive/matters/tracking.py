"""Bringing the stored matters up to date with what the checks have found."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

import pandas as pd

from truegauge.archive import flag_counts
from truegauge.archive.matters.grouping import grouped
from truegauge.archive.matters.numbering import Known, Numbered, numbered
from truegauge.archive.matters.overrides import apply_decisions
from truegauge.archive.matters.parts import COLUMNS, Part, surveyed
from truegauge.archive.matters.register import checked_names, relations_of
from truegauge.archive.matters.states import CLOSED, restate
from truegauge.archive.series import KINDS, Kind
from truegauge.archive.store import Archive


def refresh(archive: Archive, run_id: int, kind: Kind) -> None:
    """Within the caller's transaction, apply the decisions to the present results, and find and number the matters."""
    apply_decisions(archive, run_id, kind)
    names = checked_names(archive, kind)
    with surveyed(archive, kind) as survey:
        groups = grouped(survey, relations_of(archive, kind))
        unused = archive.value("SELECT coalesce(max(matter), 0) + 1 FROM matters")
        matters = numbered(groups, _known(archive, kind, names), survey.intervals, unused)
        _store_parts(archive, run_id, kind, matters)
    _pass_on_decisions(archive, matters)
    _close_the_rest(archive, kind, matters)
    restate(archive, run_id, kind, [matter.matter for matter in matters], names)
    archive.execute("DELETE FROM matters_changed WHERE kind = $kind", kind=kind.kind)
    archive.record("matters_changed", kind=kind.kind, moment=datetime.now(UTC))


def rebuild(archive: Archive) -> None:
    """Find the matters of an archive that was made before there were any."""
    for kind, run_id in archive.rows("SELECT kind, max(run_id) FROM checks GROUP BY ALL ORDER BY kind DESC"):
        flag_counts.recount(archive, KINDS[kind], everything=True)
        refresh(archive, run_id, KINDS[kind])


def set_alerts(
    archive: Archive, run_id: int, kind: Kind, reason: str, alerts: Mapping[str, tuple[datetime, str]]
) -> None:
    """Replace the matters of one reason that a run raises itself. Each name has its start and its explanation."""
    held = "FROM alerts WHERE kind = $kind AND reason = $reason"
    rows = archive.rows(f"SELECT name, start, explanation {held}", kind=kind.kind, reason=reason)
    if {name: (start, explanation) for name, start, explanation in rows} == alerts:
        return
    archive.execute(f"DELETE {held}", kind=kind.kind, reason=reason)
    for name, (start, explanation) in alerts.items():
        archive.record("alerts", kind=kind.kind, name=name, reason=reason, start=start, explanation=explanation)
    refresh(archive, run_id, kind)


def _known(archive: Archive, kind: Kind, names: Mapping[str, str]) -> list[Known]:
    rows = archive.rows(
        f"""SELECT matter, found, {COLUMNS}
        FROM matter_parts JOIN (SELECT matter, found FROM matters WHERE merged_into IS NULL) USING (matter)
        WHERE kind = $kind""",
        kind=kind.kind,
    )
    known = ((matter, found, Part(*part)) for matter, found, *part in rows)
    return [Known(matter, found, part._replace(name=names.get(part.name, part.name))) for matter, found, part in known]


def _store_parts(archive: Archive, run_id: int, kind: Kind, matters: Sequence[Numbered]) -> None:
    """A matter that is no longer found keeps its last parts, so that it has its number again if it comes back."""
    rows = [(matter.matter, *part) for matter in matters for part in matter.parts]
    types = {"matter": "int64", "start": "datetime64[us]", "end": "datetime64[us]", "size": "float64", "event": "bool"}
    types |= dict.fromkeys(("name", "reason", "channel"), "str")
    table = pd.DataFrame(rows, columns=["matter", *Part._fields]).astype(types)
    with archive.holding("parts", table):
        archive.execute("DELETE FROM matter_parts WHERE matter IN (SELECT matter FROM parts)")
        archive.execute("INSERT INTO matter_parts BY NAME SELECT *, 0 AS waiting FROM parts")
        archive.execute(
            """MERGE INTO matter_readings old USING (
                SELECT matter, kind, d.name, d.reason, reading_id, time, $run_id AS run_id
                FROM doubted d ASOF JOIN (FROM parts WHERE NOT event) p
                ON p.name = d.name AND p.reason = d.reason AND d.time >= p.start
            ) new USING (reading_id)
            WHEN MATCHED AND (old.matter, old.name, old.reason) <> (new.matter, new.name, new.reason)
                THEN UPDATE SET matter = new.matter, name = new.name, reason = new.reason,
                    run_id = if(old.matter = new.matter OR old.matter IN $decided::INT[], old.run_id, new.run_id)
            WHEN NOT MATCHED THEN INSERT BY NAME
            WHEN NOT MATCHED BY SOURCE AND old.kind = $kind THEN DELETE""",
            # A reading that joins a matter is new to it, unless someone has dealt with it in another one.
            decided=archive.column("SELECT matter FROM matters WHERE decision_id IS NOT NULL"),
            run_id=run_id,
            kind=kind.kind,
        )


def _pass_on_decisions(archive: Archive, matters: Sequence[Numbered]) -> None:
    """When matters merge or split, what was decided of each goes with it."""
    pairs = [(old, matter.matter) for matter in matters for old in matter.continues if old != matter.matter]
    if pairs:
        with archive.holding("pairs", pd.DataFrame(pairs, columns=["matter", "heir"])):
            archive.execute("""
                INSERT INTO decided_matters
                SELECT decision_id, heir, outline FROM decided_matters JOIN pairs USING (matter)
                EXCEPT FROM decided_matters
            """)


def _close_the_rest(archive: Archive, kind: Kind, matters: Sequence[Numbered]) -> None:
    heirs = {old: matter.matter for matter in matters for old in matter.continues}
    found = archive.column("SELECT matter FROM matters WHERE kind = $kind AND found", kind=kind.kind)
    gone = sorted(set(found) - {matter.matter for matter in matters})
    if not gone:
        return
    archive.execute(
        f"""UPDATE matters m
        SET state = '{CLOSED}', found = false, lasting = false, waiting = 0, revision = revision + 1,
            merged_into = heir,
            note = coalesce('It is now part of matter ' || heir || '.', 'It is over, or the checks no longer find it.')
        FROM (SELECT unnest($gone) AS matter, unnest($heirs::INT[]) AS heir) g WHERE g.matter = m.matter""",
        gone=gone,
        heirs=[heirs.get(matter) for matter in gone],
    )
    # A correction, or a decision on a reopened reading, ends a matter by taking away its cause.
    archive.execute(
        """UPDATE matters m SET decision_id = d.decision_id, decision = d.decision, who = d.who, why = d.why,
            decided = d.decided, note = NULL
        FROM (
            SELECT m.matter, max(d.decision_id) AS decision_id FROM matters m JOIN standing d
            ON d.matter = m.matter
               OR (d.decision = 'correct' AND d.name IN m.names AND d.start BETWEEN m.start AND m."end")
            WHERE m.matter IN (SELECT unnest($gone)) AND merged_into IS NULL GROUP BY ALL
        ) ended JOIN decisions d USING (decision_id)
        WHERE ended.matter = m.matter AND d.decision_id > coalesce(m.decision_id, 0)""",
        gone=gone,
    )
    archive.execute(
        "UPDATE matter_parts SET lasting = false, waiting = 0 WHERE matter IN (SELECT unnest($gone))", gone=gone
    )
