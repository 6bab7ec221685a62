"""The steps that every flow shares: open a run, check, validate, publish, write the outputs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pandas as pd
from prefect.runtime import flow_run

from truegauge.archive import matters
from truegauge.archive.intake.batches import Outcome
from truegauge.archive.publication import Scope
from truegauge.archive.runs import logged_run, mark_killed
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive, open_archive
from truegauge.detectors.wording import counted
from truegauge.flows.summary import Summary
from truegauge.readers.site import Site
from truegauge.tasks import notices, outputs, weather
from truegauge.tasks.checks import check
from truegauge.tasks.correction_check import check_corrected
from truegauge.tasks.retrying import retryable
from truegauge.tasks.stages import stage_tasks
from truegauge.tasks.validation import findings_of, validate


@dataclass(frozen=True)
class Run:
    site: Site
    archive: Archive
    run_id: int
    summary: Summary


@contextmanager
def site_run(site: Site, command: str, *, create: bool = False) -> Iterator[Run]:
    """Hold the archive for one logged run, and leave its summary in Prefect."""
    with open_archive(site.archive, write=True, create=create, wait=site.wait) as archive:
        notices.mark_crashed(mark_killed(archive))
        summary = Summary([receipt.message for receipt in matters.apply_queued(archive)], timezone=site.timezone)
        with (
            logged_run(archive, command, site.as_logged(), flow_run.get_id()) as run_id,
            notices.delivering(archive, run_id, summary.problems),
        ):
            yield Run(site, archive, run_id, summary)
        # What people decided in the browser while this run held the archive.
        if receipts := matters.apply_queued(archive):
            summary.lines += [*(receipt.message for receipt in receipts), *check_corrected(site, archive)]
            summary.problems += outputs.refresh_stale(site, archive)
    notices.end_run(command, summary.lines, summary.problems)


def check_and_publish(run: Run, kind: Kind, scope: Scope) -> None:
    """Check what has changed, or all of a narrower scope. The results become current only if they are valid."""
    archive, summary = run.archive, run.summary
    results = _check(run, kind, scope)
    summary.tell_of_flags(archive, kind)
    summary.tell_of_unused(archive, kind)
    summary.lines += [f"Finding: {finding}." for finding in findings_of(results)]
    changed = archive.value(
        "SELECT count(*) FROM flag_history WHERE run_id = $run_id AND kind = $kind AND previous <> flag",
        run_id=run.run_id,
        kind=kind.kind,
    )
    if changed:
        listing = f"`truegauge diff {run.run_id - 1} {run.run_id}` lists them"
        summary.lines.append(f"Changed {counted(changed, 'earlier flag')}; {listing}.")


def fetch_weather(run: Run) -> list[Outcome]:
    """Fetch what the fixes lack, if asked to. A buoy adrift must be reported even if the service is down."""
    if (options := run.site.buoy.open_meteo) is None:
        return []
    outcomes, problems = weather.fetch_lacking(run.archive, run.run_id, options)
    run.summary.problems += problems
    return outcomes


def write_outputs(run: Run, kind: Kind) -> None:
    folder = outputs.folder_of(run.site, run.archive, kind)
    run.summary.problems += retryable("report")(outputs.refresh)(run.site, run.archive, kind)
    run.summary.lines.append(
        f"Outputs: {folder / outputs.REPORT}, with {outputs.FLAGS} and {outputs.EVENTS} beside it."
    )


@retryable("check")
def _check(run: Run, kind: Kind, scope: Scope) -> pd.DataFrame:
    with stage_tasks(run.site.dask_scheduler) as stages:
        return check(run.archive, run.run_id, kind, run.site, scope, stages, retryable("validation")(validate))
