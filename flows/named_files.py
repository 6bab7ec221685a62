"""Adding the files that a user names, and checking all that the archive then holds of their kind."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from datetime import UTC
from functools import partial
from pathlib import Path
from typing import Any

from prefect import Flow

from truegauge.archive.checks import as_last_checked
from truegauge.archive.intake.batches import FileQueue, Outcome
from truegauge.archive.intake.files import Files, last_local_zone
from truegauge.archive.intake.origins import Hashes, Origin, as_text, origin_of
from truegauge.archive.intake.receipt import Receipt
from truegauge.archive.publication import Scope
from truegauge.archive.series import KINDS, Kind
from truegauge.archive.store import Archive, open_archive
from truegauge.detectors.errors import InputError
from truegauge.flows.alerts import problems_of, raise_alerts
from truegauge.flows.checking import check_and_publish, fetch_weather, site_run, write_outputs
from truegauge.flows.sources import listed_files
from truegauge.flows.summary import Summary
from truegauge.readers.folders import files_in
from truegauge.readers.options import ReadOptions, zone_of
from truegauge.readers.site import Site
from truegauge.readers.table import Table
from truegauge.tasks import ingest, outputs

# Files that come with the readings are written by the same people, but have columns of their own.
SHARED_OPTIONS = {"timezone", "date_order"}
PATHS_RECORDED = 100


class FlowOfFiles(Flow[..., Summary]):
    """Prefect refuses to record parameters that are very long, or not UTF-8. The flow itself gets them whole."""

    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        return super().serialize_parameters({name: _recordable(value) for name, value in parameters.items()})


def _recordable(value: Any) -> Any:
    if isinstance(value, list):
        return [_recordable(path) for path in value[:PATHS_RECORDED]]
    return as_text(str(value)) if isinstance(value, Path) else value


def add_and_check(
    site: Site, kind: Kind, named: Mapping[str, Sequence[Path]], given: dict[str, Any], settings: dict[str, Any]
) -> Summary:
    """Take in the named files of each role with the given reading options, and check with the given settings."""
    zone = given.get("timezone")
    with open_archive(site.archive, wait=site.wait) if site.archive.is_file() else nullcontext() as archive:
        hashes = Hashes(archive)
        origins = _origins(site.changed(timezone=zone), kind, named, given, hashes)
        unread, unchanged = _parted(archive, origins) if archive else (origins, [])
        forgotten = last_local_zone(archive, kind) if archive and not (site.file or zone) else "UTC"
        site = as_last_checked(site, archive, kind) if archive else site
    site = site.changed(timezone=zone).with_settings(kind.kind, settings)
    queue = FileQueue(unread, partial(_refuse_a_forgotten_zone, forgotten, site.archive))
    ingest.read_ahead(queue)
    for folder in (site.out, site.archive.parent):
        outputs.require_writable(folder)
    with site_run(site, kind.kind, create=True) as run:
        archive, summary = run.archive, run.summary
        outdated = FileQueue(Files(archive).outdated(kind, origins, hashes, site.folder), strict=False)
        if not outdated.is_empty:
            ingest.take_in(outdated, archive, run.run_id)
        ingest.take_in(queue, archive, run.run_id)
        hashes.save(archive)
        fetched = fetch_weather(run) if kind.independent else []
        summary.tell_of_files([*outdated.outcomes, *queue.outcomes, *unchanged, *fetched])
        summary.problems += problems_of(archive, origins)
        raise_alerts(site, archive, run.run_id, kind)
        summary.tell_of_settings(archive, kind, site)
        check_and_publish(run, kind, Scope())
        write_outputs(run, kind)
        _move_the_fleet_aside(site, archive, kind, summary)
        summary.tell_of_archive(archive, run.run_id)
    return summary


def _move_the_fleet_aside(site: Site, archive: Archive, kind: Kind, summary: Summary) -> None:
    """A dam that joins a fleet takes over its folder, so the fleet's outputs are written in their new place."""
    for other in KINDS.values():
        if other is not kind and outputs.are_stale(archive, other, outputs.folder_of(site, archive, other)):
            summary.problems += outputs.refresh_stale(site, archive)


def _parted(archive: Archive, origins: list[Origin]) -> tuple[list[Origin], list[Outcome]]:
    """The files to read, and what the others gave. One that was set aside is tried again, as the user asks for it."""
    known = Files(archive)
    changed = {known.key(origin) for origin in known.unread(origins)}
    unread, unchanged = [], []
    for origin in origins:
        last = known.tried.get(known.key(origin))
        if not last or last.problem or known.key(origin) in changed:
            unread.append(origin)
        else:
            withdrawn = 0 if last.withdrawal_id is None else last.readings
            unchanged.append(
                Outcome(origin, Receipt(origin.role, last.readings, repeated=last.readings, withdrawn=withdrawn))
            )
    return unread, unchanged


def _refuse_a_forgotten_zone(zone: str, archive: Path, origin: Origin, table: Table) -> None:
    """Read as UTC, this month's local times would lie hours away from last month's."""
    if zone_of(zone) != UTC and any(sheet.local for sheet in table.layout.sheets):
        raise InputError(
            f"{origin.path} has times without a zone, and {archive} last took such times as {zone}. "
            f"Give --timezone {zone}, or --timezone UTC if that is meant."
        )


def _origins(
    site: Site, kind: Kind, named: Mapping[str, Sequence[Path]], given: dict[str, Any], hashes: Hashes
) -> list[Origin]:
    listed = {(role, path.resolve()): options for role, path, options in listed_files(site, kind)}
    own_outputs = {(folder / name).resolve() for name in outputs.OUTPUTS for folder in (site.out, site.out / "buoys")}
    origins, folder = [], site.folder
    for role, paths in named.items():
        chosen = {key: value for key, value in given.items() if role == kind.readings.role or key in SHARED_OPTIONS}
        of_the_site = [path for of, path in listed if of == role and role in kind.registers]
        for path in map(Path.resolve, files_in(paths or of_the_site)):
            if path in own_outputs:
                raise InputError(f"{path} would be overwritten by this run's outputs. Choose another --out.")
            usual = listed.get((role, path)) or ReadOptions(timezone=site.timezone)
            options = ReadOptions.model_validate(usual.model_dump() | chosen)
            origins.append(origin_of(role, path, options, hashes, folder))
    return origins
