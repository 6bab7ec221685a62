"""Each point's or buoy's row in the table, and the figures and findings behind it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from truegauge.archive.inputs import names_held
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.flags import FLAG_NAMES, GROSS_ERROR, MISSING, NOT_EVALUATED, PASSED, REVIEW
from truegauge.report.agenda import Item, spark
from truegauge.report.columns import Columns, each_subject, wall_clock
from truegauge.report.completeness import Coverage, coverage
from truegauge.report.findings import findings_of
from truegauge.report.packing import pack
from truegauge.report.period import Period

# Readings drawn, besides the flagged ones: in the whole file, and the bounds for one series.
DRAWN, FEWEST_DRAWN, MOST_DRAWN = 1_200_000, 300, 10_000
BATCH_READINGS, MOST_BATCHES = 600_000, 40  # fetched at once; each batch scans the archive


class Details(Protocol):
    """What differs between a dam's points and a fleet's buoys."""

    def query(self, names: Sequence[str]) -> str:
        """For the readings, with `value` as the series to draw."""

    def figures(self, name: str, readings: Columns, most: int) -> dict[str, Any]: ...

    def last_value(self, name: str, readings: Columns, row: int) -> str: ...

    def overview(self, names: Sequence[str]) -> dict[str, Any]:
        """What the template shows of them all, once each has been seen."""


@dataclass(frozen=True)
class Subject:
    name: str
    counts: dict[int, int]
    coverage: Coverage
    items: list[Item]
    last: int | None
    """The time of its last reading that was kept, up to the end of the period."""
    last_value: str
    packed: str

    @property
    def readings(self) -> int:
        return sum(self.counts.values())

    @property
    def status(self) -> tuple[int, str, str]:
        """Its rank, its style and its words. Only a series that was evaluated, and mostly passed, has passed."""
        counts = self.counts
        if self.items and self.items[0].current:
            return 0, "now", self.items[0].reason.replace("-", " ").capitalize()
        if self.readings == counts[MISSING]:
            return 1, "unknown", "No data"
        if self.items or counts[REVIEW]:
            return 4, "review", "Silent" if any(item.reason == "silent" for item in self.items) else "To review"
        if counts[NOT_EVALUATED] >= max(counts[PASSED], 1):
            return 2, "unknown", "Not evaluated"
        if counts[GROSS_ERROR] >= counts[PASSED]:
            return 3, "rejected", "Mostly rejected"
        return 5, "passed", "Nothing open"


def subjects_in(
    archive: Archive, kind: Kind, period: Period, details: Details, items: list[Item], pictured: list[Item]
) -> list[Subject]:
    """In order of name. The `pictured` items get their small pictures on the way."""
    names = names_held(archive, kind)
    most = int(np.clip(DRAWN // max(len(names), 1), FEWEST_DRAWN, MOST_DRAWN))
    events, awaited = _events(archive, kind, period), defaultdict(list)
    for item in items:
        awaited[item.name].append(item)
    subjects = []
    for name, history in _readings(archive, kind, period, details, names):
        readings = period.cut(history)
        for item in pictured:
            if item.name == name:
                item.spark = spark(history, item, period)
        content = {"findings": findings_of(readings, kind.values), "events": events[name]}
        dated = (history["time"] >= period.earliest) & (history["time"] <= period.newest)
        kept = np.flatnonzero((history["flag"] <= REVIEW) & (history["time"] <= period.last))
        counts = np.bincount(readings["flag"], minlength=MISSING + 1)
        subjects.append(
            Subject(
                name,
                {flag: int(counts[flag]) for flag in FLAG_NAMES},
                coverage(history["time"][dated], history["flag"][dated] != MISSING, period.first, period.last),
                awaited[name],
                int(history["time"][kept[-1]]) if len(kept) else None,
                details.last_value(name, history, kept[-1]) if len(kept) else "",
                pack(content | details.figures(name, readings, most)),
            )
        )
    return subjects


def by_urgency(subjects: list[Subject], items: list[Item]) -> list[Subject]:
    """By status and, within one, as on the first screen."""
    place = {item.name: number for number, item in reversed(list(enumerate(items)))}
    return sorted(subjects, key=lambda subject: (subject.status[0], place.get(subject.name, len(items))))


def _readings(
    archive: Archive, kind: Kind, period: Period, details: Details, names: list[str]
) -> Iterator[tuple[str, Columns]]:
    """Each one's whole history, which sets its pace; a batch at a time, to keep memory flat."""
    sizes = dict(archive.rows(f"SELECT {kind.name}, count(*) FROM {kind.kind}_results GROUP BY ALL"))
    before = np.cumsum([0, *(sizes.get(name, 0) for name in names)])
    batches = defaultdict(list)
    for name, number in zip(names, before[:-1] // max(BATCH_READINGS, before[-1] // MOST_BATCHES), strict=True):
        batches[number].append(name)
    episodes = archive.frame("SELECT reading_id, episode FROM episode_readings WHERE kind = $kind", kind=kind.kind)
    episode_of = episodes.set_index("reading_id")["episode"]
    for batch in batches.values():
        frame = archive.frame(details.query(batch))
        episode, review = np.zeros(len(frame), np.int64), frame["flag"].to_numpy() == REVIEW
        episode[review] = episode_of.reindex(frame.pop("reading_id")[review]).to_numpy()
        yield from each_subject(frame.assign(episode=episode), kind.name, period.zone, batch)


def _events(archive: Archive, kind: Kind, period: Period) -> dict[str, list[dict[str, Any]]]:
    """Zone responses are many, and each is among the findings already."""
    within = period.scope.holds(kind.name, "start", "if(ongoing, 'infinity', \"end\")")
    events = archive.frame(f"""
        SELECT {kind.name} AS name, kind AS reason, start, "end", ongoing, explanation FROM {kind.kind}_events
        WHERE kind <> 'zone-response' AND {within} ORDER BY start DESC, kind
    """)
    walls = {end: wall_clock(events[end].to_numpy(), period.zone).view(np.int64) for end in ("start", "end")}
    by_name = defaultdict(list)
    for event in events.assign(**walls).to_dict("records"):
        by_name[event.pop("name")].append(event)
    return by_name
