"""The page: as one HTML file that opens offline, or as `truegauge web` serves it."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from truegauge.archive.matters.corrections import shell_word
from truegauge.archive.publication import Scope
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.flags import FLAG_NAMES
from truegauge.detectors.stages import in_batches
from truegauge.readers.site import Site
from truegauge.report.agenda import CLOSED, ENDED, Item, agenda
from truegauge.report.columns import wall_clock
from truegauge.report.contents import MOST_DRAWN, Report
from truegauge.report.events import event_counts, events_in
from truegauge.report.packing import digest, pack, plotting_library
from truegauge.report.records import records_of
from truegauge.report.spark import spark, spark_scope
from truegauge.report.style import TEMPLATE
from truegauge.report.subjects import Subject, subjects_of
from truegauge.report.tallies import tallies_of
from truegauge.report.templating import template

PICTURED = 6  # matters; also how many the first screen holds, unless more than that still last
PRINTED = 12  # series
READ_IN_FULL = 500_000  # readings, for the report of a run
DRAWN, FEWEST_DRAWN = 1_200_000, 300  # readings besides the flagged ones: in the whole file, and of one series
SCRIPTS = "data", "plots", "server", "decisions", "series", "evidence", "subject", "table", "keys", "page", "print"
STYLES = "page", "subject", "print"


@dataclass(frozen=True)
class Serving:
    """What only a served page knows."""

    who: str
    edition: str
    other_kinds: list[Kind]


def write_report(archive: Archive, kind: Kind, path: Path, site: Site, scope: Scope, every: bool = False) -> None:
    """Report on the scope's period.

    A large site's most pressing points or buoys are drawn in full and the rest in outline, unless `every` one is asked
    for.
    """
    with ThreadPoolExecutor(1) as aside:
        # Compressing and hashing release the interpreter, so the library is packed while the archive is read.
        library = aside.submit(plotting_library)
        report, place = Report(archive, kind, site, scope), _place(site, archive, path.parent)
        facts = _facts(report, place, None)
        figures, views = pack(report.figures()), _views(report, facts["subjects"], place, every)
        page = template("report.html").stream(facts, library=library.result(), figures=figures, views=views)
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(page)


def served_page(report: Report, serving: Serving) -> str:
    facts = _facts(report, _place(report.site, report.archive, report.site.out), serving)
    return template("report.html").render(facts, library=plotting_library())


def _facts(report: Report, place: str, serving: Serving | None) -> dict[str, Any]:
    archive, kind, details, timeline = report.archive, report.kind, report.details, report.timeline
    period = timeline.period
    events = events_in(archive, kind, period.scope, period.zone, details.unit, urgent=True)
    items = agenda(archive, kind, period, events)
    listed = [item for item in items if item.group != CLOSED]
    _picture(report, listed[:PICTURED])
    names = sorted({*timeline.rhythms, *(event.name for event in events)})  # an aid may never have been heard
    subjects = subjects_of(tallies_of(archive, kind, timeline, names), timeline, items, details.absences())
    overview, records = details.overview(subjects, period), records_of(archive, kind, period)
    for_scripts = {
        "kind": kind.kind,
        "name": kind.name,
        "noun": kind.noun,
        "timezone": report.site.timezone,
        "run": records["run"],
        "checked": records["check"]["run_id"],
        "last": int(wall_clock(np.array([period.last]), period.zone).view(np.int64)[0]),
        "template": TEMPLATE,
        "names": names,
        "loads": details.loads,
        "context": details.context,
        "figures": overview["figures"],
        "pressing": [subject.name for subject in subjects if subject.readings][:PRINTED],
        "matters": [item.for_scripts() for item in items if item.number is not None],
    }
    script = _static(SCRIPTS, "js")
    return {
        "kind": kind,
        "site": archive.site_name,
        "archive_name": archive.path.name,
        "place": place,
        "serving": serving,
        "period": period,
        "timezone": report.site.timezone,
        "made": datetime.now(UTC),
        "items": items,
        "listed": listed,
        "shown": max(PICTURED, sum(item.group != ENDED for item in listed)),
        "subjects": subjects,
        "details": details,
        "overview": overview,
        "records": records,
        "counts": {flag: sum(subject.counts[flag] for subject in subjects) for flag in FLAG_NAMES},
        "event_counts": event_counts(archive, kind, period.scope),
        "index": pack(for_scripts | ({"who": serving.who, "edition": serving.edition} if serving else {})),
        "script": script,
        "script_digest": digest(script.encode()),
        "style": _static(STYLES, "css"),
    }


def _picture(report: Report, items: list[Item]) -> None:
    period, intervals = report.timeline.period, report.timeline.intervals
    for item in items:
        if item.name in intervals:
            [(_, readings)] = report.details.readings([item.name], spark_scope(item.span, intervals[item.name], period))
            item.spark = spark(readings, item.span, period.last if item.reason == "silent" else None)


def _views(report: Report, subjects: list[Subject], place: str, every: bool) -> Iterator[tuple[int, str]]:
    """Each one's packed view, with its place among the names. They are made a batch at a time, as they are written."""
    number_of = {name: number for number, name in enumerate(sorted(subject.name for subject in subjects))}
    sizes, held = {}, 0
    for subject in subjects:
        if every or held < READ_IN_FULL:
            sizes[subject.name], held = subject.readings, held + subject.readings
    full, rest = sorted(sizes), [name for name in number_of if name not in sizes]
    most = int(np.clip(DRAWN // max(len(full), 1), FEWEST_DRAWN, MOST_DRAWN))
    batches = (report.subjects(full[batch], most, place) for batch in in_batches([sizes[name] for name in full]))
    views = chain(chain.from_iterable(batches), report.outlines(rest) if rest else ())
    return zip([number_of[name] for name in full + rest], map(pack, views), strict=True)


def _place(site: Site, archive: Archive, folder: Path) -> str:
    """The options by which a command that is typed in a folder finds this archive."""
    options = {"site": site.file} if site.file else {"out": site.out}
    if not site.file and archive.path.resolve() != (site.out / Site().archive).resolve():
        options["archive"] = archive.path
    return " ".join(f"--{option} {shell_word(_seen_from(folder, path))}" for option, path in options.items())


def _seen_from(folder: Path, path: Path) -> str:
    same_drive = path.resolve().drive == folder.resolve().drive
    return Path(os.path.relpath(path.resolve(), folder.resolve()) if same_drive else path).as_posix()


def _static(names: tuple[str, ...], suffix: str) -> str:
    folder = files("truegauge.report").joinpath("static")
    return "\n".join(folder.joinpath(f"{name}.{suffix}").read_text(encoding="utf-8") for name in names)
