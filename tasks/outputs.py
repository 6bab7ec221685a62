"""Writing outputs from the archive. The flows run these as tasks; `truegauge report` needs no server for them."""

from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryFile

from truegauge.archive.editions import recall, remember
from truegauge.archive.export import replacing, write_table
from truegauge.archive.flags_file import write_flags
from truegauge.archive.inputs import among, names_held
from truegauge.archive.publication import Scope, as_last_checked, kinds_checked, latest
from truegauge.archive.series import BUOY, DAM, Kind
from truegauge.archive.store import Archive, open_archive
from truegauge.detectors.errors import InputError
from truegauge.readers.options import zone_of
from truegauge.readers.period import period_of
from truegauge.readers.site import Site
from truegauge.report.page import write_report

FLAGS, EVENTS, REPORT = OUTPUTS = ("flags.csv", "events.csv", "report.html")


def require_writable(folder: Path) -> None:
    """Make the folder, and find out now if it cannot be written to."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{folder}: cannot write here ({error.strerror}). Choose another folder.") from None


def are_stale(archive: Archive, kind: Kind, folder: Path) -> bool:
    """Whether a check or a decision is newer than the outputs, as after a run that was killed while writing them."""
    changed = archive.value(
        """SELECT epoch(max(moment)) FROM (
        SELECT published AS moment FROM checks WHERE kind = $kind
        UNION ALL SELECT decided FROM decisions WHERE kind = $kind)""",
        kind=kind.kind,
    )
    outputs = [folder / name for name in (FLAGS, EVENTS, REPORT)]
    return changed is not None and any(not path.exists() or path.stat().st_mtime < changed for path in outputs)


def write_tables(archive: Archive, kind: Kind, folder: Path, timezone: str) -> None:
    write_flags(archive, kind, folder / FLAGS, timezone)
    write_table(archive, f"FROM {kind.kind}_events ORDER BY {kind.name}, start, kind", folder / EVENTS, timezone)


def write_tracks(archive: Archive, query: str, scope: Scope, path: Path) -> int:
    """Write the fixes that a query gives as GeoJSON, with their buoys' envelopes. Return how many."""
    from truegauge.report.geojson import write_geojson

    fixes = archive.frame(f"SELECT buoy, time, lat, lon, flag, reason, station FROM ({query})")
    offsets, envelopes = (
        archive.frame(f"{latest(BUOY, stage)} AND {among('buoy', scope.names)} ORDER BY ALL")
        for stage in ("offsets", "envelopes")
    )
    with replacing(archive, path) as draft:
        write_geojson(draft, fixes, offsets, envelopes)
    return len(fixes)


def write_page(archive: Archive, kind: Kind, path: Path, timezone: str, scope: Scope) -> None:
    with replacing(archive, path) as draft:
        drawings = write_report(archive, kind, draft, timezone, scope, recall(path))
    remember(path, drawings if scope.all_time else {})


def write_reports(site: Site, first: str | None, last: str | None, *, last_month: bool = False) -> list[Path]:
    """Report on a period for the dam, the fleet or both. A period's report is named after it."""
    written = []
    with open_archive(site.archive, wait=site.wait) as archive:
        for kind in kinds_checked(archive):
            timezone = as_last_checked(site, archive, kind).timezone
            if last_month:
                first = last = f"{datetime.now(zone_of(timezone)).replace(day=1) - timedelta(days=1):%Y-%m}"
            scope = Scope(None, *period_of(first, last, timezone))
            period = first if first == last else f"{first or 'start'}-to-{last or 'end'}"
            name = f"report-{period}.html".replace(":", "") if period else REPORT
            folder = folder_of(site, archive, kind)
            require_writable(folder)
            write_page(archive, kind, folder / name, timezone, scope)
            written.append(folder / name)
    return written


def folder_of(site: Site, archive: Archive, kind: Kind) -> Path:
    """Where a site's outputs go. A fleet that shares an archive with a dam has a folder of its own."""
    return site.out / "buoys" if kind is BUOY and names_held(archive, DAM) else site.out
