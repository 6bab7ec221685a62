"""The nightly flow: take in new and changed files, and check again what they touch."""

from dataclasses import replace
from pathlib import Path

from prefect import flow

from truegauge.archive import attention, intake
from truegauge.archive.inputs import names_held
from truegauge.archive.publication import Scope, as_last_checked, is_current
from truegauge.archive.series import KINDS, Kind
from truegauge.detectors.errors import InputError
from truegauge.flows.checking import Run, check_and_publish, fetch_weather, site_run, write_outputs
from truegauge.flows.sources import sources_of
from truegauge.flows.summary import Summary, counted
from truegauge.readers.site import locate
from truegauge.tasks import ingest, notices, outputs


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
            if names_held(run.archive, kind):
                _bring_up_to_date(replace(run, site=as_last_checked(located, run.archive, kind)), kind)
        run.summary.lines.append(f"Archive: {located.archive}, run {run.run_id}.")
    return run.summary


def _take_in(run: Run, kind: Kind) -> None:
    files, empty_sources = sources_of(run.site, kind)
    run.summary.lines += empty_sources
    origins, outcomes = [], list[ingest.Outcome]()
    for role, path, options in files:
        try:
            origins.append(intake.origin_of(role, path, options))
        except InputError as error:
            run.summary.problems.append(str(error))
    if fresh := intake.unread(run.archive, origins):
        ingest.take_in_or_set_aside(run.archive, run.run_id, fresh, outcomes)
    for outcome in outcomes:
        if outcome.problem and outcome.news:
            notices.announce_problem(outcome.problem)
    run.summary.tell_of_files(outcomes + (fetch_weather(run) if kind.independent else []))


def _bring_up_to_date(run: Run, kind: Kind) -> None:
    archive, site = run.archive, run.site
    pending = names_held(archive, kind, pending=True)
    if not is_current(archive, kind, site):
        check_and_publish(run, kind, Scope())
    elif pending:
        check_and_publish(run, kind, Scope(pending) if len(pending) < len(names_held(archive, kind)) else Scope())
    else:
        awaiting = len(attention.awaiting(archive, kind))
        run.summary.awaiting += awaiting
        run.summary.lines.append(f"No new {kind.noun}; {counted(awaiting, 'item')} awaiting review.")
    folder = outputs.folder_of(site, archive, kind)
    if site.refresh_outputs and outputs.are_stale(archive, kind, folder):
        write_outputs(run, kind, folder)
