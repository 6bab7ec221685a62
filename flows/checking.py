"""The steps that every flow shares: open a run, check, validate, publish, write the outputs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from prefect.runtime import flow_run

from truegauge.archive import attention, publication
from truegauge.archive.inputs import Inputs, load_inputs, names_held
from truegauge.archive.publication import Check, Scope
from truegauge.archive.runs import logged_run, mark_killed
from truegauge.archive.series import BUOY, Kind
from truegauge.archive.store import Archive, open_archive
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.silence import fallen_silent
from truegauge.detectors.buoy.tables import events_table
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.errors import InputError
from truegauge.detectors.stages import Findings
from truegauge.flows.summary import Summary, counted
from truegauge.readers.open_meteo import WeatherUnavailable
from truegauge.readers.site import Site
from truegauge.tasks import expectations, notices, outputs, weather
from truegauge.tasks.ingest import Outcome
from truegauge.tasks.retrying import Call, meanwhile, retryable
from truegauge.tasks.stages import stage_tasks
from truegauge.tasks.validation import validate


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
        settings = site.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        with logged_run(archive, command, settings, flow_run.get_id()) as run_id:
            run = Run(site, archive, run_id, Summary(timezone=site.timezone))
            yield run
    notices.leave_summary(command, [*run.summary.lines, *run.summary.problems])


def run_check(
    site: Site, archive: Archive, run_id: int | None, kind: Kind, scope: Scope, register: pd.DataFrame | None = None
) -> tuple[Check, list[str]]:
    """Check and validate. Whatever the scope, each reading is judged among all that bear on it.

    Args:
        run_id: None for a dry run, which stores nothing.
        register: Stands in for the archive's.
    """
    settings = site.section(kind.kind).settings
    channels = list(settings.limits) if isinstance(settings, BuoySettings) else []
    inputs = load_inputs(archive, kind, scope.names if kind.independent else None, channels)
    if register is not None:
        inputs = Inputs(inputs.readings, inputs.context, register)
    validate(archive, run_id, kind, expectations.input_suites(kind, inputs.readings))
    found = _detect(inputs, settings, site.dask_scheduler)
    suites = [*expectations.stage_suites(found, settings), *expectations.output_suites(kind, inputs.readings, found)]
    findings = validate(archive, run_id, kind, suites)
    return Check(kind, site, scope, inputs.readings, found), findings


def check_and_publish(run: Run, kind: Kind, scope: Scope) -> None:
    archive, summary = run.archive, run.summary
    before = attention.awaiting(archive, kind)
    with archive.sparing_memory():
        check, findings = run_check(run.site, archive, run.run_id, kind, scope)
        _publish(run, check)
    after = attention.awaiting(archive, kind)
    notices.announce_for_review(archive, run.run_id, attention.newly_awaiting(before, after))
    summary.tell_of_flags(archive, kind, after)
    summary.tell_of_unused(archive, kind)
    summary.lines += [f"Finding: {finding}." for finding in findings]
    changed = archive.value(
        "SELECT count(*) FROM flag_history WHERE run_id = $run_id AND kind = $kind AND previous <> flag",
        run_id=run.run_id,
        kind=kind.kind,
    )
    if changed:
        listing = f"`truegauge diff {run.run_id - 1} {run.run_id}` lists them"
        summary.lines.append(f"Changed {counted(changed, 'earlier flag')}; {listing}.")


def fetch_weather(run: Run) -> list[Outcome]:
    """Fetch what new fixes lack, if asked to. A buoy adrift must be reported even if the service is down."""
    options, outcomes = run.site.buoy.open_meteo, []
    if options is not None:
        for period in weather.periods_lacking(run.archive, names_held(run.archive, BUOY, pending=True)):
            try:
                outcomes.append(weather.fetch_and_keep(run.archive, run.run_id, options, *period))
            except (InputError, WeatherUnavailable) as error:
                run.summary.problems.append(f"Weather was not fetched for {period[0]} and any later buoy: {error}")
                break
    return outcomes


def write_outputs(run: Run, kind: Kind, folder: Path) -> None:
    outputs.require_writable(folder)
    archive, timezone = run.archive, run.site.timezone
    # DuckDB writes the tables without the interpreter, which the report needs.
    with (
        archive.for_another_thread() as own,
        meanwhile("export", Call(outputs.write_tables, own, kind, folder, timezone)),
    ):
        retryable("report")(outputs.write_page)(archive, kind, folder / outputs.REPORT, timezone, Scope())
    run.summary.lines.append(
        f"Outputs: {folder / outputs.REPORT}, with {outputs.FLAGS} and {outputs.EVENTS} beside it."
    )


def _detect(inputs: Inputs, settings: DamSettings | BuoySettings, dask_scheduler: str | None) -> Findings:
    # Each pipeline is imported when it is needed: loading its kernels takes a second.
    with stage_tasks(dask_scheduler) as run:
        if isinstance(settings, DamSettings):
            from truegauge.detectors.dam.pipeline import check as check_dam

            return check_dam(
                inputs.readings, register=inputs.register, loads=inputs.context, settings=settings, run=run
            )
        from truegauge.detectors.buoy.pipeline import check as check_fleet

        return check_fleet(
            inputs.readings, moorings=inputs.register, weather=inputs.context, settings=settings, run=run
        )


@retryable("publish")
def _publish(run: Run, check: Check) -> None:
    with run.archive.transaction():
        publication.publish(run.archive, run.run_id, check)
        if check.kind is BUOY:
            # One buoy's new fixes can show that another, which was not checked, has fallen silent.
            cadences = run.archive.frame(publication.latest(BUOY, "cadences"))
            run.archive.execute("DELETE FROM buoy_events WHERE kind = 'silent' AND ongoing")
            run.archive.insert("buoy_events", events_table(fallen_silent(cadences, run.site.buoy.settings)))
