"""What an archive remembers of its checks."""

import hashlib
import json
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from pydantic import BaseModel

from truegauge.archive.series import KINDS, Kind
from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError
from truegauge.readers.site import Site


def fingerprint(archive: Archive, kind: Kind, site: Site) -> str:
    """A hash of all that bears on flags, apart from the readings."""
    settings = site.section(kind.kind).settings.model_dump(mode="json")
    registers = archive.column("SELECT file_id FROM registers WHERE role IN $roles ORDER BY role", roles=kind.registers)
    parts = [version("truegauge"), settings, site.timezone, registers]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def is_current(archive: Archive, kind: Kind, site: Site) -> bool:
    """Whether every flag was made by this release, with the site's settings and the present registers."""
    return archive.column(
        """SELECT DISTINCT fingerprint FROM checks WHERE kind = $kind
        AND run_id >= (SELECT max(run_id) FROM checks WHERE kind = $kind AND whole)""",
        kind=kind.kind,
    ) == [fingerprint(archive, kind, site)]


def kinds_checked(archive: Archive) -> list[Kind]:
    checked = archive.column("SELECT DISTINCT kind FROM checks")
    if not checked:
        raise InputError(f"{archive.path} holds no finished check. `truegauge runs` says what happened.")
    return [kind for name, kind in KINDS.items() if name in checked]


def as_last_checked(site: Site, archive: Archive, kind: Kind) -> Site:
    """Without a truegauge.toml, a site keeps the settings and time zone of its latest check. Backfills do not count."""
    last = archive.row(
        """SELECT changed_settings, timezone FROM checks JOIN runs USING (run_id)
        WHERE kind = $kind AND command <> 'backfill' ORDER BY run_id DESC LIMIT 1""",
        kind=kind.kind,
    )
    if site.file or not last:
        return site
    remembered = _still_known(json.loads(last[0]), site.section(kind.kind).settings)
    return site.with_settings(kind.kind, remembered).changed(timezone=last[1])


def changed_settings(archive: Archive, kind: Kind, site: Site) -> list[str]:
    """How the site's settings differ from those of the latest check, such as 'sensitivity from 1.0 to 2.0'."""
    last = archive.row(
        "SELECT settings, timezone FROM checks WHERE kind = $kind ORDER BY run_id DESC LIMIT 1", kind=kind.kind
    )
    if not last:
        return []
    settings = site.section(kind.kind).settings
    before = dict(_flattened(json.loads(last[0]), settings), timezone=last[1])
    after = dict(_flattened(settings.model_dump(mode="json"), settings), timezone=site.timezone)
    return [f"{key} from {before[key]} to {value}" for key, value in after.items() if before.get(key, value) != value]


def _still_known(stored: dict[str, Any], settings: BaseModel) -> dict[str, Any]:
    """An earlier release may have stored settings that this one no longer has."""
    return {
        key: _still_known(stored[key], group) if isinstance(group, BaseModel) else stored[key]
        for key, group in settings
        if key in stored
    }


def _flattened(stored: dict[str, Any], settings: BaseModel, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, group in settings:
        if isinstance(group, BaseModel):
            yield from _flattened(stored.get(key, {}), group, f"{prefix}{key}.")
        elif key in stored:
            yield prefix + key, stored[key]
