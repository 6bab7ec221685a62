"""A reprocessing that has nothing to do. It needs neither Prefect nor a server, which take most of a short run."""

from truegauge.archive import matters
from truegauge.archive.checks import as_last_checked, is_current
from truegauge.archive.inputs import names_held
from truegauge.archive.notices import undelivered
from truegauge.archive.runs import logged_run
from truegauge.archive.series import KINDS, Kind
from truegauge.archive.store import Archive, open_archive
from truegauge.archive.weather_days import is_lacking
from truegauge.flows.alerts import alerts_are_current, problems_of
from truegauge.flows.sources import files_to_read
from truegauge.flows.summary import Summary
from truegauge.readers.site import Site
from truegauge.tasks import outputs


def reprocess_if_idle(site: Site) -> Summary | None:
    """Log the run and say how the site stands; or give None if there is work for the flow."""
    if not site.archive.is_file():
        return None
    summary = Summary(timezone=site.timezone)
    with open_archive(site.archive, write=True, wait=site.wait) as archive:
        if _has_unfinished_work(site, archive):
            return None
        for kind in KINDS.values():
            queues, listed = files_to_read(site, archive, kind)
            if queues or not _is_settled(as_last_checked(site, archive, kind), archive, kind):
                return None
            summary.problems += problems_of(archive, listed)
            summary.tell_of_nothing_new(archive, kind)
        with logged_run(archive, "reprocess", site.as_logged()) as run_id:
            summary.tell_of_archive(archive, run_id)
    return summary


def _has_unfinished_work(site: Site, archive: Archive) -> bool:
    return bool(
        archive.value("FROM runs WHERE status = 'running'")  # Prefect must be told that it was killed
        or matters.queued(archive.path)
        or undelivered(archive)
        or (site.buoy.open_meteo and is_lacking(archive))
    )


def _is_settled(site: Site, archive: Archive, kind: Kind) -> bool:
    if names_held(archive, kind):
        if names_held(archive, kind, pending=True) or not is_current(archive, kind, site):
            return False
        if site.refresh_outputs and outputs.are_stale(archive, kind, outputs.folder_of(site, archive, kind)):
            return False
    return alerts_are_current(site, archive, kind)
