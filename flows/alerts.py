"""Matters about what did not arrive: files that were set aside, sources that are gone, feeds that have stopped."""

import os
import shlex
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import median

from truegauge.archive import matters
from truegauge.archive.intake.files import Version, set_aside
from truegauge.archive.intake.origins import Origin, as_text, path_of
from truegauge.archive.series import KIND_OF_ROLE, Kind
from truegauge.archive.store import Archive
from truegauge.readers.options import zone_of
from truegauge.readers.site import Site

Alerts = dict[str, tuple[datetime, str]]
"""By name: since when, and the explanation."""

# Until files have come on two days, their rhythm is unknown. A dam may be read by hand once a month.
FIRST_LIMIT_DAYS = {"dam": 45, "buoy": 3}
MISSED_DELIVERIES = 3
DELIVERIES_COMPARED = 8


def raise_alerts(site: Site, archive: Archive, run_id: int, kind: Kind) -> None:
    for reason, alerts in _due(site, archive, kind).items():
        matters.set_alerts(archive, run_id, kind, reason, alerts)


def alerts_are_current(site: Site, archive: Archive, kind: Kind) -> bool:
    return all(alerts == _raised(archive, kind, reason) for reason, alerts in _due(site, archive, kind).items())


def problems_of(archive: Archive, origins: list[Origin]) -> list[str]:
    """Why those of these files that are set aside or held were not taken in."""
    waiting = set_aside(archive)
    listed = {(origin.path, origin.part) for origin in origins} if waiting else set()
    return [_explained(archive, version) for key, version in waiting.items() if key in listed]


def _due(site: Site, archive: Archive, kind: Kind) -> dict[str, Alerts]:
    raised = _raised(archive, kind, "held-file")
    held = {
        version.path: (raised.get(version.path, (version.recorded,))[0], _explained(archive, version))
        for version in set_aside(archive).values()
        if KIND_OF_ROLE[version.role] is kind
    }
    # Without the site file, nothing is known of its sources.
    feeds = {"dead-feed": _sources_gone(site, archive, kind) | _overdue(site, archive, kind)} if site.file else {}
    return {"held-file": held, **feeds}


def _raised(archive: Archive, kind: Kind, reason: str) -> Alerts:
    query = "SELECT name, start, explanation FROM alerts WHERE kind = $kind AND reason = $reason"
    return {
        name: (start, explanation) for name, start, explanation in archive.rows(query, kind=kind.kind, reason=reason)
    }


def _explained(archive: Archive, version: Version) -> str:
    if not version.held:
        return str(version.problem)
    path = as_text(str(path_of(archive, version.path)))
    quoted = f'"{path}"' if os.name == "nt" else shlex.quote(path)
    return (
        f"{path} is held: {version.problem}. If it is right, run `truegauge confirm {quoted} --why TEXT`. "
        "If not, remove or replace it."
    )


def _sources_gone(site: Site, archive: Archive, kind: Kind) -> Alerts:
    raised, now, gone = _raised(archive, kind, "dead-feed"), datetime.now(UTC), {}
    for sources in site.section(kind.kind).by_role.values():
        for source in sources:
            if site.folder and not source.is_there(site.folder):
                explanation = f"The source {source.files!r} is not there, so nothing can arrive from it. "
                explanation += "Check the drive and the path, or remove the source from the site file."
                gone[source.files] = raised.get(source.files, (now,))[0], explanation
    return gone


def _overdue(site: Site, archive: Archive, kind: Kind) -> Alerts:
    """One point or buoy that stops is found by the others that go on. If all stop, only the clock can tell."""
    section = site.section(kind.kind)
    deliveries = archive.rows(
        """SELECT started::DATE AS day, max(least(last_time, started)) FROM files JOIN runs USING (run_id)
        WHERE role = $role AND problem IS NULL AND withdrawal_id IS NULL AND added > 0 GROUP BY day ORDER BY day""",
        role=kind.readings.role,
    )
    if not (section.sources and deliveries) or section.overdue_days == 0:
        return {}
    gaps = [(later - earlier).days for (earlier, _), (later, _) in pairwise(deliveries[-DELIVERIES_COMPARED:])]
    days = section.overdue_days or (MISSED_DELIVERIES * median(gaps) if gaps else FIRST_LIMIT_DAYS[kind.kind])
    newest = max(time for _, time in deliveries)
    if datetime.now(UTC) - newest <= timedelta(days=days):
        return {}
    explanation = (
        f"The newest of all {kind.noun} is from {newest.astimezone(zone_of(site.timezone)):%Y-%m-%d %H:%M}, more than "
        f"{days:g} days ago. Check that files still arrive, or set `overdue_days` under [{kind.kind}] in the site file."
    )
    return {f"all {kind.name}s": (newest, explanation)}
