"""Adding the files that a user names, and checking all that the archive then holds of their kind."""

from collections.abc import Sequence
from datetime import UTC
from pathlib import Path

from truegauge.archive.intake import Origin, last_local_zone, origin_of
from truegauge.archive.publication import Scope
from truegauge.archive.series import Kind
from truegauge.archive.store import open_archive
from truegauge.detectors.errors import InputError
from truegauge.flows.checking import check_and_publish, fetch_weather, site_run, write_outputs
from truegauge.flows.sources import sources_of
from truegauge.flows.summary import Summary
from truegauge.readers.folders import files_in
from truegauge.readers.options import ReadOptions, zone_of
from truegauge.readers.site import Site
from truegauge.readers.table import Table
from truegauge.tasks import ingest, outputs

# Files that come with the readings are written by the same people, but have columns of their own.
SHARED_OPTIONS = {"timezone", "date_order"}


def add_and_check(
    site: Site,
    kind: Kind,
    files: Sequence[Path],
    context: Sequence[Path],
    register: Path | None,
    given: dict[str, object],
) -> Summary:
    """Read every file before anything is written, so that a bad one leaves no trace."""
    site = site.changed(timezone=given.get("timezone"))
    origins = _origins(site, kind, files, context, register, given)
    tables = ingest.read_all(origins)
    if not (site.file or given.get("timezone")):
        _refuse_a_forgotten_zone(site, kind, origins, tables)
    for folder in (site.out, site.archive.parent):
        outputs.require_writable(folder)
    with site_run(site, kind.kind, create=True) as run:
        unstored, outcomes = list(zip(origins, tables, strict=True)), list[ingest.Outcome]()
        del tables  # each is freed once it is stored
        ingest.take_in_all(run.archive, run.run_id, unstored, outcomes)
        run.summary.tell_of_files(outcomes + (fetch_weather(run) if kind.independent else []))
        check_and_publish(run, kind, Scope())
        write_outputs(run, kind, site.out)
        run.summary.lines.append(f"Archive: {site.archive}, run {run.run_id}.")
    return run.summary


def _refuse_a_forgotten_zone(site: Site, kind: Kind, origins: list[Origin], tables: list[Table]) -> None:
    """Read as UTC, this month's local times would lie hours away from last month's."""
    read = zip(origins, tables, strict=True)
    local = [origin.path for origin, table in read if any(sheet.local for sheet in table.layout.sheets)]
    if local and site.archive.is_file():
        with open_archive(site.archive, wait=site.wait) as archive:
            zone = last_local_zone(archive, kind)
        if zone_of(zone) != UTC:
            raise InputError(
                f"{local[0]} has times without a zone, and {site.archive} last took such times as {zone}. "
                f"Give --timezone {zone}, or --timezone UTC if that is meant."
            )


def _origins(
    site: Site,
    kind: Kind,
    files: Sequence[Path],
    context: Sequence[Path],
    register: Path | None,
    given: dict[str, object],
) -> list[Origin]:
    listed = {(role, path.resolve()): options for role, path, options in sources_of(site, kind)[0]}
    shared = {key: value for key, value in given.items() if key in SHARED_OPTIONS}
    registers = [register] if register else [path for role, path in listed if role == kind.register]
    own_outputs = {(site.out / name).resolve() for name in outputs.OUTPUTS}
    origins = []
    for role, paths, options in (
        (kind.readings.role, files, given),
        (kind.context.role, context, shared),
        (kind.register, registers, shared),
    ):
        for path in files_in(paths) if paths else ():
            if path.resolve() in own_outputs:
                raise InputError(f"{path} would be overwritten by this run's outputs. Choose another --out.")
            usual = listed.get((role, path.resolve()), ReadOptions(timezone=site.timezone))
            origins.append(origin_of(role, path, ReadOptions.model_validate(usual.model_dump() | options)))
    return origins
