"""The backfill flow: check the archive again, and replace the flags of one period."""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, get_args

import pandas as pd
from prefect import flow

from truegauge.archive import recheck
from truegauge.archive.checks import as_last_checked
from truegauge.archive.history import changes
from truegauge.archive.inputs import matching, names_checked, names_held
from truegauge.archive.intake.batches import FileQueue
from truegauge.archive.intake.files import Files
from truegauge.archive.intake.origins import Hashes
from truegauge.archive.publication import Scope
from truegauge.archive.series import KINDS, Kind
from truegauge.archive.store import Archive, open_archive
from truegauge.detectors.errors import InputError
from truegauge.detectors.wording import counted
from truegauge.flows.checking import check_and_publish, site_run, write_outputs
from truegauge.flows.sources import origins_of
from truegauge.flows.summary import Summary
from truegauge.readers.period import period_of
from truegauge.readers.site import Site, locate
from truegauge.tasks import ingest, notices
from truegauge.tasks.stages import stage_tasks


@flow(name="truegauge-backfill", persist_result=False)
def backfill(
    site: Path | None = None,
    start: str | None = None,
    end: str | None = None,
    only: list[str] | None = None,
    dry_run: bool = False,
    settings: dict[str, Any] | None = None,
    archive: Path | None = None,
    out: Path | None = None,
) -> Summary:
    """Replace a period's flags with those that the present settings and register give.

    Args:
        site: The site's truegauge.toml.
        start: The first day, as 2024-03-01; else from the first reading.
        end: The last day, included; else to the last reading.
        only: Names or patterns of the points or buoys; else all.
        dry_run: Whether only to list the flags that would change.
        settings: Detection settings, over the site's.
        archive: The DuckDB file, if not the site's.
        out: The folder for the outputs, if not the site's.
    """
    located = locate(site, archive, out)
    with open_archive(located.archive, write=dry_run, wait=located.wait) as held:
        plans = _plans(located, held, start, end, only, settings or {})
        if dry_run:
            return _dry_run(held, plans)
    with site_run(located, "backfill") as run:
        for kind, site_of_kind, scope in plans:
            part = replace(run, site=site_of_kind)
            ingest.take_in(_new_registers(site_of_kind, run.archive, kind), run.archive, run.run_id)
            run.summary.tell_of_settings(run.archive, kind, site_of_kind)
            check_and_publish(part, kind, scope)
            if located.refresh_outputs:
                write_outputs(part, kind)
            run.summary.timezone = site_of_kind.timezone
        if settings:
            run.summary.lines.append(
                "These settings were for this backfill only. The next `reprocess` goes back to the site's."
            )
        run.summary.changes = run.archive.frame(changes(run.run_id - 1, run.run_id))
    return run.summary


def _plans(
    site: Site, archive: Archive, start: str | None, end: str | None, only: list[str] | None, settings: dict[str, Any]
) -> list[tuple[Kind, Site, Scope]]:
    held = {kind: sorted({*names_held(archive, kind), *names_checked(archive, kind)}) for kind in KINDS.values()}
    patterns = only or ["*"]
    chosen = {kind: found for kind, names in held.items() if (found := matching(names, patterns))}
    for pattern in patterns:
        if not matching(list(chain(*chosen.values())), [pattern]):
            raise InputError(f"{archive.path} holds no point or buoy that matches {pattern!r}.")
    plans = []
    for kind, names in chosen.items():
        # A setting that only the other kind knows is meant for that one. One that neither knows is refused.
        own = {
            key: value
            for key, value in settings.items()
            if _knows(site, kind, key, value) or not any(_knows(site, other, key, value) for other in chosen)
        }
        site_of_kind = as_last_checked(site, archive, kind).with_settings(kind.kind, own)
        scope = Scope(names if only else None, *period_of(start, end, site_of_kind.timezone))
        plans.append((kind, site_of_kind, scope))
    return plans


def _knows(site: Site, kind: Kind, key: str, value: Any) -> bool:
    field = type(site.section(kind.kind).settings).model_fields.get(key)
    return field is not None and (key != "method" or value in get_args(field.annotation))


def _dry_run(archive: Archive, plans: list[tuple[Kind, Site, Scope]]) -> Summary:
    listed = []
    for kind, site, scope in plans:
        with stage_tasks(site.dask_scheduler) as stages, recheck.rolled_back(archive):
            _new_registers(site, archive, kind).take_in(archive, run_id=0)
            listed.append(recheck.preview(archive, kind, site, scope, stages))
    found = pd.concat(listed, ignore_index=True)
    lines = [f"{counted(len(found), 'flag')} would change. Nothing was written."]
    notices.leave_summary("backfill", lines)
    return Summary(lines, changes=found, timezone=plans[0][1].timezone)


def _new_registers(site: Site, archive: Archive, kind: Kind) -> FileQueue:
    return FileQueue(Files(archive).unread(origins_of(site, kind, Hashes(), kind.registers)))
