"""The files that a site's sources stand for today."""

from contextlib import suppress
from pathlib import Path

from truegauge.archive.series import Kind
from truegauge.detectors.errors import InputError
from truegauge.readers.folders import OWN_OUTPUTS, files_in
from truegauge.readers.options import ReadOptions
from truegauge.readers.site import Site


def sources_of(site: Site, kind: Kind, *, only: str = "") -> tuple[list[tuple[str, Path, ReadOptions]], list[str]]:
    """Each file, or `only` those of one role, with its role and reading options; and each source that has no file."""
    files, problems = [], []
    for role, sources in site.section(kind.kind).by_role.items():
        for source in sources if only in ("", role) else ():
            paths = _files(source.matches(site.file.parent if site.file else Path()))
            files += [(role, path, source.options(site.timezone)) for path in paths]
            if role == kind.register and len(paths) != 1:
                found = f"names {len(paths)} files. Name one" if paths else "is not there. Paths start at the site file"
                raise InputError(f"{site.file}: the {role} file {source.files!r} {found}.")
            if not paths:
                problems.append(f"No file matches {source.files!r}.")
    return files, problems


def _files(matches: list[Path]) -> list[Path]:
    files = []
    for match in matches:
        if match.is_dir():
            with suppress(InputError):  # a folder may be empty until the first file arrives
                files += files_in([match])
        elif not match.name.startswith("~$") and match.name not in OWN_OUTPUTS:  # ~$ marks an open workbook's lock
            files.append(match)
    return list(dict.fromkeys(files))
