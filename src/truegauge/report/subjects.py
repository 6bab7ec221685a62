"""Each point's or buoy's row in the table, and its events."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.flags import FLAG_NAMES, GROSS_ERROR, MISSING, NOT_EVALUATED, PASSED, REVIEW
from truegauge.report.agenda import Item
from truegauge.report.columns import wall_clock
from truegauge.report.completeness import Coverage, coverage
from truegauge.report.drawings import Drawing
from truegauge.report.period import Period


@dataclass(frozen=True)
class Subject:
    name: str
    counts: dict[int, int]
    coverage: Coverage
    items: list[Item]
    last: int | None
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


def subjects_of(drawings: dict[str, Drawing], period: Period, items: list[Item]) -> list[Subject]:
    awaited = defaultdict(list)
    for item in items:
        awaited[item.name].append(item)
    return [
        Subject(
            name,
            {flag: drawing.counts[flag] for flag in FLAG_NAMES},
            coverage(drawing.rhythm, period.first, period.last),
            awaited[name],
            drawing.last,
            drawing.last_value,
            drawing.packed,
        )
        for name, drawing in drawings.items()
    ]


def by_urgency(subjects: list[Subject], items: list[Item]) -> list[Subject]:
    """By status and, within one, as on the first screen."""
    place = {item.name: number for number, item in reversed(list(enumerate(items)))}
    return sorted(subjects, key=lambda subject: (subject.status[0], place.get(subject.name, len(items))))


def events_by_name(archive: Archive, kind: Kind, period: Period) -> dict[str, list[dict[str, Any]]]:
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
