"""The nightly flow: take in new and changed files, and check again what they touch."""

from dataclasses import replace
from pathlib import Path

from prefect import flow

from truegauge.archive.checks import as_last_checked, is_current
from truegauge.archive.inputs import names_held
from truegauge.archive.publication import Scope
from truegauge.archive.series import KINDS, Kind
from truegauge.detectors.errors import InputError
from truegauge.flows.alerts import problems_of, raise_alerts
from truegauge.flows.checking import Run, check_and_publish, fetch_weather, site_run, write_outputs
from truegauge.flows.sources import files_to_read
from truegauge.flows.summary import Summary
from truegauge.readers.site import locate
from truegauge.tasks import ingest, outputs


@flow(name="truegauge-reprocess", persist_result=False)
def reprocess(site: Path | None = None, archive: Path | None = None, out: Path | None = None) -> Summary:
    """Take in a site's new and changed files, and check again what they touch.

    Args:
        site: The site's truegauge.toml.
        archive: The DuckDB file, if not the site's.
        out: The folder for the outputs, if not the site's.
    """
    located = locate(site, archive, out)
    if site and not any(located.section(kind).sources for kind in KINDS) and not located.archive.exists():
        raise InputError(f"{located.file} lists no sources. Add a [[dam.sources]] or a [[buoy.sources]] table.")
    outputs.require_writable(located.archive.parent)
    with site_run(located, "reprocess", create=site is not None) as run:
        for kind in KINDS.values():
            _take_in(run, kind)
        for kind in KINDS.values():
            _bring_up_to_date(replace(run, site=as_last_checked(located, run.archive, kind)), kind)
        run.summary.tell_of_archive(run.archive, run.run_id)
    return run.summary


def _take_in(run: Run, kind: Kind) -> None:
    queues, listed = files_to_read(run.site, run.archive, kind)
    for queue in queues:
        ingest.take_in(queue, run.archive, run.run_id)
    outcomes = [outcome for queue in queues for outcome in queue.outcomes]
    run.summary.tell_of_files(outcomes + (fetch_weather(run) if kind.independent else []))
    run.summary.problems += problems_of(run.archive, listed)
    raise_alerts(run.site, run.archive, run.run_id, kind)


def _bring_up_to_date(run: Run, kind: Kind) -> None:
    archive, site = run.archive, run.site
    if names_held(archive, kind, pending=True) or (names_held(archive, kind) and not is_current(archive, kind, site)):
        run.summary.tell_of_settings(archive, kind, site)
        check_and_publish(run, kind, Scope())
    else:
        run.summary.tell_of_nothing_new(archive, kind)
    if site.refresh_outputs and outputs.are_stale(archive, kind, outputs.folder_of(site, archive, kind)):
        write_outputs(run, kind)
