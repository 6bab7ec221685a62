"""Running a site's schedule on one machine."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from uuid import UUID
from zoneinfo import ZoneInfo

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import DeploymentFilter, FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.sorting import FlowRunSort
from prefect.deployments.runner import EntrypointType
from prefect.runner import Runner
from prefect.schedules import Cron, Schedule
from prefect.server.schemas.schedules import CronSchedule
from prefect.states import Crashed, Scheduled

from truegauge.detectors.errors import InputError, RunError
from truegauge.flows.backfill import backfill
from truegauge.flows.report import report
from truegauge.flows.reprocess import reprocess
from truegauge.readers.options import zone_of
from truegauge.readers.site import Site
from truegauge.tasks.outputs import month_before


def serve_site(site: Site, tell: Callable[[str], None]) -> None:
    """Run reprocessing and reports on the site's schedule, and backfills on request, until interrupted."""
    runner = Runner(limit=1)
    make_up_missed_runs(site, deploy(site, runner), datetime.now(UTC))
    schedule = site.schedule
    tell(f"Serving {site.file}: reprocess at '{schedule.reprocess}', report at '{schedule.report}'. Ctrl-C stops.")
    try:
        with suppress(KeyboardInterrupt):
            asyncio.run(runner.start())
    except Exception as error:
        raise RunError(f"The schedule has stopped, as Prefect's server no longer answers: {error}") from None


def deploy(site: Site, runner: Runner) -> dict[str, UUID]:
    """Give the runner the site's three deployments, and return their ids by command."""
    # Named after the whole path, so that two sites on one server never take each other's runs.
    name = re.sub(r"\W+", "-", str(site.file).removesuffix(".toml").removesuffix("truegauge")).strip("-")
    deployments = {
        command: flow.to_deployment(
            name,
            schedules=_schedules(site, cron),
            parameters={"site": str(site.file), **parameters},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for command, flow, cron, parameters in (
            ("reprocess", reprocess, site.schedule.reprocess, {}),
            ("report", report, site.schedule.report, {"last_month": True}),
            ("backfill", backfill, "", {}),
        )
    }
    return {command: runner.add_deployment(each) for command, each in deployments.items()}  # type: ignore[arg-type,misc]


def make_up_missed_runs(site: Site, deployments: dict[str, UUID], now: datetime) -> None:
    """Close the runs that the last `serve` left, then queue one reprocessing and each month's report that is owed."""
    with get_client(sync_client=True) as client:
        for deployment in deployments.values():
            for run in _runs(client, deployment, "PENDING", "RUNNING", "CANCELLING"):
                client.set_flow_run_state(run.id, Crashed(message="`truegauge serve` was stopped."), force=True)
        for command in ("reprocess", "report"):
            for run in _runs(client, deployments[command], "SCHEDULED"):
                if run.expected_start_time and run.expected_start_time <= now:  # made up below, once
                    client.delete_flow_run(run.id)
        reports = _reports_owed(client, site, deployments["report"], now)
        # Runs start in the order in which they were due, and the reports need the new readings.
        first = [min([now, *reports]) - timedelta(seconds=1)] if site.schedule.reprocess else []
        for command, times in (("reprocess", first), ("report", reports)):
            for due in times:
                client.create_flow_run_from_deployment(deployments[command], state=Scheduled(scheduled_time=due))


def _reports_owed(client: SyncPrefectClient, site: Site, deployment: UUID, now: datetime) -> list[datetime]:
    """When reports were due since the last one that was written; one for each month."""
    if not site.schedule.report:
        return []
    written = _runs(client, deployment, "COMPLETED")
    since = (written[0].expected_start_time if written else client.read_deployment(deployment).created) or now
    schedule = CronSchedule(cron=site.schedule.report, timezone=schedule_zone(site.timezone))
    times = asyncio.run(schedule.get_dates(start=since + timedelta(seconds=1), end=now))
    return list({month_before(due, site.timezone): due for due in times}.values())


def _runs(client: SyncPrefectClient, deployment: UUID, *states: str) -> list[FlowRun]:
    """A deployment's runs in these states, the latest first."""
    return client.read_flow_runs(
        deployment_filter=DeploymentFilter.model_validate({"id": {"any_": [deployment]}}),
        flow_run_filter=FlowRunFilter.model_validate({"state": {"type": {"any_": states}}}),
        sort=FlowRunSort.EXPECTED_START_TIME_DESC,
    )


def schedule_zone(timezone: str) -> str:
    """Prefect takes only a zone's name. A fixed offset gets the nearest whole hour that starts no run early."""
    zone = zone_of(timezone)
    if isinstance(zone, ZoneInfo):
        return zone.key
    hours = (zone.utcoffset(None) or timedelta()) // timedelta(hours=1)
    return f"Etc/GMT{-hours:+d}" if hours else "UTC"  # these names have their signs reversed


def _schedules(site: Site, cron: str) -> list[Schedule]:
    try:
        return [Cron(cron, timezone=schedule_zone(site.timezone))] if cron else []
    except ValueError:
        raise InputError(f"{site.file}: schedule: {cron!r} is not a cron expression such as '0 2 * * *'.") from None
