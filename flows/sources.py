"""The files that a site's sources stand for today, and which of them an archive has yet to read."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from truegauge.archive.inputs import among
from truegauge.archive.intake.batches import FileQueue
from truegauge.archive.intake.files import Files
from truegauge.archive.intake.origins import Hashes, Origin, origin_of
from truegauge.archive.series import KINDS, Kind
from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError
from truegauge.readers.folders import files_in, is_raw
from truegauge.readers.options import ReadOptions
from truegauge.readers.site import Site, Source
from truegauge.readers.table import Table


def listed_files(site: Site, kind: Kind, roles: tuple[str, ...] = ()) -> Iterator[tuple[str, Path, ReadOptions]]:
    """Each file, or those of some roles, with its role and reading options."""
    for role, sources in site.section(kind.kind).by_role.items():
        for source in sources if role in roles or not roles else ():
            paths, options = _files(source, site), source.options(site.timezone)
            if role in kind.registers and len(paths) != 1:
                found = f"names {len(paths)} files. Name one" if paths else "is not there. Paths start at the site file"
                raise InputError(f"{site.file}: the {role} file {source.files!r} {found}.")
            yield from ((role, path, options) for path in paths)


def origins_of(site: Site, kind: Kind, hashes: Hashes, roles: tuple[str, ...] = ()) -> list[Origin]:
    folder = site.folder
    return [origin_of(*listed, hashes, folder) for listed in listed_files(site, kind, roles)]


def files_to_read(site: Site, archive: Archive, kind: Kind) -> tuple[list[FileQueue], list[Origin]]:
    """What a reprocessing has to take in, and all the site's files. They come unattended: a bad one stops no other."""
    hashes, known = Hashes(archive), Files(archive, among("role", kind.roles))
    listed = origins_of(site, kind, hashes)
    queues = [
        FileQueue(known.outdated(kind, listed, hashes, site.folder), strict=False),
        FileQueue(known.unread(listed), _require_names, strict=False),
    ]
    hashes.save(archive)
    return [queue for queue in queues if not queue.is_empty], listed


def _require_names(origin: Origin, table: Table) -> None:
    if origin.role in KINDS and not table.layout.named:
        raise InputError(
            f"{origin.path} has no column of names. Give its source a `name`, "
            "or each month's file would count as another point or buoy."
        )


def _files(source: Source, site: Site) -> list[Path]:
    files = []
    for match in source.matches(site.folder or Path()):
        if match.is_dir():
            with suppress(InputError):  # a folder may be empty until the first file arrives
                files += files_in([match])
        elif is_raw(match):
            files.append(match)
    return list(dict.fromkeys(files))
