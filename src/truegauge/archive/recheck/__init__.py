"""Checking again what has changed in an archive, and making the results current in one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import pandas as pd

from truegauge.archive import flag_counts, matters
from truegauge.archive.checks import fingerprint
from truegauge.archive.inputs import among
from truegauge.archive.publication import Auditor, Publication, Scope
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.stages import Runner, in_turn
from truegauge.readers.site import Site

EVERYTHING = Scope()


def publish(
    archive: Archive,
    run_id: int,
    kind: Kind,
    site: Site,
    scope: Scope,
    run: Runner = in_turn,
    auditor: Auditor | None = None,
) -> None:
    """Within the caller's transaction, make the flags and events in the scope those that a full check would give.

    Whatever the scope, each reading is judged among all that bear on it.
    """
    publication = Publication(archive, run_id, kind, site, auditor)
    _record_check(publication, scope)
    # Each is imported when it is needed: loading a pipeline's kernels takes a second.
    if kind.independent:
        from truegauge.archive.recheck.buoy import publish_fleet

        publish_fleet(publication, scope, run)
    else:
        from truegauge.archive.recheck.dam import publish_dam

        matters.align_corrections(archive, run_id)
        publish_dam(publication, scope, run)
    publication.drop_old_stages()
    flag_counts.recount(archive, kind)
    matters.refresh(archive, run_id, kind)


def preview(archive: Archive, kind: Kind, site: Site, scope: Scope, run: Runner = in_turn) -> pd.DataFrame:
    """The flags that a check would change, as `history.changes` lists them. Call it within `rolled_back`."""
    run_id = archive.value("SELECT max(run_id) + 1 FROM runs")
    publish(archive, run_id, kind, site, scope, run)
    return archive.frame(
        f"""SELECT kind, {kind.name} AS name, time, previous AS before, flag AS after, reason, explanation
        FROM flag_history JOIN {kind.readings.table} USING (reading_id)
        WHERE run_id = $run_id AND kind = $kind AND previous <> flag ORDER BY name, time""",
        run_id=run_id,
        kind=kind.kind,
    )


@contextmanager
def rolled_back(archive: Archive) -> Iterator[None]:
    """A transaction for a dry run: nothing that the block writes is kept."""
    with suppress(_DryRun), archive.transaction():
        yield
        raise _DryRun


class _DryRun(Exception):
    pass


def _record_check(publication: Publication, scope: Scope) -> None:
    archive, kind, site = publication.archive, publication.kind, publication.site
    settings = site.section(kind.kind).settings
    archive.record(
        "checks",
        run_id=publication.run_id,
        kind=kind.kind,
        whole=scope == EVERYTHING,
        settings=settings.model_dump_json(),
        changed_settings=settings.model_dump_json(exclude_defaults=True),
        timezone=site.timezone,
        fingerprint=fingerprint(archive, kind, site),
        published=datetime.now(UTC),
    )
    if scope.all_time:
        seen = f"kind = '{kind.kind}' AND pending AND {among('name', scope.names)}"
        earlier = (
            f"SELECT coalesce(max(run_id), 0) FROM checks WHERE kind = '{kind.kind}' AND whole AND run_id < $run_id"
        )
        # A name that was corrected away has no reading left.
        if archive.row(f"FROM superseded WHERE run_id >= ({earlier}) LIMIT 1", run_id=publication.run_id):
            archive.execute(f"""DELETE FROM subjects WHERE {seen} AND name NOT IN (
                SELECT DISTINCT {kind.name} FROM {kind.readings.table} ANTI JOIN superseded USING (reading_id))""")
        archive.execute(f"UPDATE subjects SET pending = false WHERE {seen}")
