"""The report as one HTML file that opens offline."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from typing import Any

from truegauge.archive.publication import Scope
from truegauge.archive.series import DAM, Kind
from truegauge.archive.store import Archive
from truegauge.detectors.flags import FLAG_NAMES
from truegauge.readers.options import zone_of
from truegauge.report.agenda import agenda, matters
from truegauge.report.buoy import BuoyDetails
from truegauge.report.dam import DamDetails
from truegauge.report.drawings import Details, Drawing, drawings_of
from truegauge.report.packing import digest, pack, plotting_library
from truegauge.report.period import period_in
from truegauge.report.records import records_of
from truegauge.report.style import TEMPLATE
from truegauge.report.subjects import by_urgency, events_by_name, subjects_of
from truegauge.report.templating import template

SHOWN = 6  # matters on the first screen
SCRIPTS = ("data.js", "plots.js", "decisions.js", "evidence.js", "subject.js", "table.js", "page.js")
STYLES = ("page.css", "subject.css", "print.css")


def write_report(
    archive: Archive, kind: Kind, path: Path, timezone: str, scope: Scope, earlier: Mapping[str, Any]
) -> dict[str, Drawing]:
    """Report on the readings of the scope's period. Return the drawings to pass as `earlier` the next time."""
    with ThreadPoolExecutor(1) as aside:
        # Compressing and hashing release the interpreter, so the library is packed while the archive is read.
        library = aside.submit(plotting_library)
        period = period_in(archive, kind, scope, zone_of(timezone))
        details: Details = DamDetails(archive, period) if kind is DAM else BuoyDetails(archive, period)
        items = agenda(archive, kind, period)
        listed = matters(items, period)
        drawings, lasting = drawings_of(archive, kind, period, details, listed[:SHOWN], earlier)
        subjects, events = subjects_of(drawings, period, items), events_by_name(archive, kind, period)
        records = records_of(archive, kind, period)
    names = [subject.name for subject in subjects]
    script = _static(SCRIPTS)
    for_scripts = {"kind": kind.kind, "name": kind.name, "noun": kind.noun, "names": names, "run": records["run"]}
    page = template("report.html").stream(
        kind=kind,
        site=_site_name(archive),
        archive_name=archive.path.name,
        period=period,
        timezone=timezone,
        made=datetime.now(UTC),
        items=listed,
        shown=SHOWN,
        subjects=subjects,
        by_urgency=by_urgency(subjects, items),
        number_of={name: number for number, name in enumerate(names)},
        counts={flag: sum(subject.counts[flag] for subject in subjects) for flag in FLAG_NAMES},
        overview=details.overview(names),
        records=records,
        index=pack(for_scripts | {"template": TEMPLATE}),
        events=pack([events[name] for name in names]),
        library=library.result(),
        script=script,
        script_digest=digest(script.encode()),
        style=_static(STYLES),
    )
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(page)
    return lasting


def _site_name(archive: Archive) -> str:
    """The archive's name or, if that says nothing, its folder's."""
    path = archive.path.resolve()
    return path.parent.name if path.stem == "archive" else path.stem


def _static(names: tuple[str, ...]) -> str:
    return "\n".join(files("truegauge.report").joinpath("static", name).read_text(encoding="utf-8") for name in names)
