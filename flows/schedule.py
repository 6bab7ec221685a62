"""Running a site's schedule on one machine."""

import re
from zoneinfo import ZoneInfo

from prefect import serve
from prefect.deployments.runner import EntrypointType
from prefect.schedules import Cron, Schedule

from truegauge.detectors.errors import InputError
from truegauge.flows.backfill import backfill
from truegauge.flows.report import report
from truegauge.flows.reprocess import reprocess
from truegauge.readers.options import zone_of
from truegauge.readers.site import Site


def serve_site(site: Site) -> None:
    """Run reprocessing and reports on the site's schedule, and backfills on request, until interrupted."""
    # Named after the whole path, so that two sites on one server never take each other's runs.
    name = re.sub(r"\W+", "-", str(site.file).removesuffix(".toml").removesuffix("truegauge")).strip("-")
    deployments = [
        flow.to_deployment(
            name,
            schedules=_schedules(site, cron),
            parameters={"site": str(site.file), **parameters},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for flow, cron, parameters in (
            (reprocess, site.schedule.reprocess, {}),
            (report, site.schedule.report, {"last_month": True}),
            (backfill, "", {}),
        )
    ]
    serve(*deployments, limit=1, print_starting_message=False)  # type: ignore[arg-type]


def _schedules(site: Site, cron: str) -> list[Schedule]:
    zone = zone_of(site.timezone)
    # Prefect takes only a zone's name, and a fixed offset has none.
    try:
        return [Cron(cron, timezone=zone.key if isinstance(zone, ZoneInfo) else "UTC")] if cron else []
    except ValueError:
        raise InputError(f"{site.file}: schedule: {cron!r} is not a cron expression such as '0 2 * * *'.") from None
