"""Writing outputs from the archive. The flows run these as tasks; the commands need no server for them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

from truegauge.archive.checks import as_last_checked, kinds_checked
from truegauge.archive.export import (
    FileInUse,
    events_query,
    note_written,
    replacing,
    require_writable,
    write_flags,
    write_table,
)
from truegauge.archive.inputs import among, names_checked, names_held
from truegauge.archive.publication import Scope, latest
from truegauge.archive.series import BUOY, DAM, KINDS, Kind
from truegauge.archive.store import Archive, open_archive
from truegauge.readers.options import zone_of
from truegauge.readers.period import period_of
from truegauge.readers.site import Site

FLAGS, EVENTS, REPORT = OUTPUTS = ("flags.csv", "events.csv", "report.html")


def refresh(site: Site, archive: Archive, kind: Kind) -> list[str]:
    """Write the three outputs. Return a sentence for each that another program holds; the others are still written."""
    folder, whole = folder_of(site, archive, kind), Scope()
    require_writable(folder)
    # DuckDB writes the tables without the interpreter, which the report needs.
    with archive.for_another_thread() as own, ThreadPoolExecutor(1) as aside:
        events = aside.submit(write_table, own, events_query(kind, whole), folder / EVENTS, site.timezone)
        flags = aside.submit(write_flags, own, kind, folder / FLAGS, site.timezone)
        try:
            problems = [_in_use(lambda: write_page(archive, kind, folder / REPORT, site, whole))]
            problems += [_in_use(events.result), _in_use(lambda: note_written(archive, kind, flags.result()))]
        except KeyboardInterrupt:
            aside.shutdown(wait=False, cancel_futures=True)
            own.connection.interrupt()
            raise
    if kind is DAM and names_checked(archive, BUOY) and not folder_of(site, archive, BUOY).exists():
        # The site's first dam has just taken the folder that its fleet had.
        problems += refresh(as_last_checked(site, archive, BUOY), archive, BUOY)
    return list(filter(None, problems))


def refresh_stale(site: Site, archive: Archive) -> list[str]:
    """Bring the outputs of the dam and the fleet up to date with the archive, as after a decision."""
    return [
        problem
        for kind in KINDS.values()
        if site.refresh_outputs and are_stale(archive, kind, folder_of(site, archive, kind))
        for problem in refresh(as_last_checked(site, archive, kind), archive, kind)
    ]


def _in_use(write: Callable[[], object]) -> str | None:
    try:
        write()
    except FileInUse as error:
        return f"{error} Then run `truegauge reprocess`."
    return None


def are_stale(archive: Archive, kind: Kind, folder: Path) -> bool:
    """Whether a check, a decision or a matter is newer than the outputs."""
    changed = archive.value(
        """SELECT epoch(max(moment)) FROM (
        SELECT published AS moment FROM checks WHERE kind = $kind
        UNION ALL SELECT decided FROM decisions WHERE kind = $kind
        UNION ALL SELECT moment FROM matters_changed WHERE kind = $kind)
        WHERE $kind IN (SELECT kind FROM checks)""",
        kind=kind.kind,
    )
    outputs = [folder / name for name in (FLAGS, EVENTS, REPORT)]
    return changed is not None and any(not path.exists() or path.stat().st_mtime < changed for path in outputs)


def write_tracks(archive: Archive, query: str, scope: Scope, path: Path) -> int:
    """Write the fixes that a query gives as GeoJSON, with their buoys' stations and events. Return how many."""
    from truegauge.report.geojson import write_geojson

    fixes = archive.frame(f"SELECT buoy, time, lat, lon, flag, reason, station FROM ({query})")
    offsets, envelopes, cadences = (
        archive.frame(f"{latest(BUOY, stage)} AND {among('buoy', scope.names)} ORDER BY ALL")
        for stage in ("offsets", "envelopes", "cadences")
    )
    with replacing(archive, path) as draft:
        write_geojson(draft, fixes, offsets, envelopes, archive.frame(events_query(BUOY, scope)), cadences)
    return len(fixes)


def write_page(archive: Archive, kind: Kind, path: Path, site: Site, scope: Scope, *, every: bool = False) -> None:
    from truegauge.report.page import write_report

    with replacing(archive, path) as draft:
        write_report(archive, kind, draft, site, scope, every=every)


def month_before(moment: datetime, timezone: str) -> str:
    local = datetime.fromtimestamp(moment.timestamp(), zone_of(timezone))  # Prefect's times may be Pendulum's
    return f"{local.replace(day=1) - timedelta(days=1):%Y-%m}"


def write_reports(site: Site, first: str | None, last: str | None) -> list[Path]:
    """Report on a period for the dam, the fleet or both. A period's report is named after it."""
    written = []
    with open_archive(site.archive, wait=site.wait) as archive:
        for kind in kinds_checked(archive):
            checked = as_last_checked(site, archive, kind)
            scope = Scope(None, *period_of(first, last, checked.timezone))
            period = first if first == last else f"{first or 'start'}-to-{last or 'end'}"
            name = f"report-{period}.html".replace(":", "") if period else REPORT
            folder = folder_of(site, archive, kind)
            require_writable(folder)
            write_page(archive, kind, folder / name, checked, scope, every=True)
            written.append(folder / name)
    return written


def folder_of(site: Site, archive: Archive, kind: Kind) -> Path:
    """Where a site's outputs go. A fleet that shares an archive with a dam has a folder of its own."""
    return site.out / "buoys" if kind is BUOY and names_held(archive, DAM) else site.out
