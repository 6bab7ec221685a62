"""Each point's or buoy's row in the table."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from truegauge.detectors.flags import GROSS_ERROR, MISSING, NOT_EVALUATED, PASSED, REVIEW
from truegauge.report.agenda import CLOSED, KNOWN, LASTING, Item
from truegauge.report.columns import Columns, decimals_of
from truegauge.report.completeness import NO_READINGS, Coverage, coverage
from truegauge.report.tallies import Tally, Timeline

STYLES = ("now", "known", "unknown", "rejected", "review", "passed", "excused")
"""The styles of a status, most pressing first."""


class Status(NamedTuple):
    style: str
    words: str


class Absence(NamedTuple):
    """A time in which nothing is due: planned work, or the time since retirement."""

    start: int
    end: int
    words: str


@dataclass(frozen=True)
class Subject:
    name: str
    status: Status
    counts: dict[int, int]
    coverage: Coverage
    latest: Columns

    @property
    def readings(self) -> int:
        return sum(self.counts.values())

    @property
    def name_order(self) -> str:
        """A key by which P2 comes before P10."""
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), self.name.casefold())

    @property
    def decimals(self) -> int:
        return decimals_of(self.latest["value"])

    @property
    def last(self) -> int | None:
        return int(self.latest["time"][-1]) if len(self.latest["time"]) else None


def subjects_of(
    tallies: dict[str, Tally], timeline: Timeline, items: list[Item], absences: dict[str, list[Absence]]
) -> list[Subject]:
    """By status and, within one, in the order of their matters."""
    period, own = timeline.period, defaultdict(list)
    place: dict[str, int] = {}
    for number, item in enumerate(items):
        for name in {part.name for part in item.parts} if item.group != CLOSED else ():
            own[name].append(item)
            place.setdefault(name, number)
    subjects = []
    for name, (counts, latest) in tallies.items():
        away = absences.get(name, [])
        excused = next((each.words for each in away if each.start <= period.last <= each.end), None)
        covered = coverage(
            timeline.rhythms.get(name, NO_READINGS), period.first, period.last, [each[:2] for each in away]
        )
        subjects.append(Subject(name, _status(name, counts, own[name], excused), counts, covered, latest))
    subjects.sort(key=lambda each: each.name_order)
    return sorted(subjects, key=lambda each: (STYLES.index(each.status.style), place.get(each.name, len(items))))


def _status(name: str, counts: dict[int, int], items: list[Item], excused: str | None) -> Status:
    """Only a series that was evaluated and mostly passed, and of which nothing lasts, is shown as healthy."""
    for item in items:
        if item.group in (LASTING, KNOWN):
            lasting = [part.reason for part in item.parts if part.name == name and part.lasts]
            reason = (
                (item.reason if item.reason in lasting or not lasting else lasting[0]).replace("-", " ").capitalize()
            )
            return Status("now", reason) if item.group == LASTING else Status("known", f"{reason}, acknowledged")
    if items or counts[REVIEW]:
        return Status("review", "To review")
    if excused:
        return Status("excused", excused)
    if sum(counts.values()) == counts[MISSING]:
        return Status("unknown", "No data")
    if counts[NOT_EVALUATED] >= max(counts[PASSED], 1):
        return Status("unknown", "Not evaluated")
    if counts[GROSS_ERROR] >= counts[PASSED]:
        return Status("rejected", "Mostly rejected")
    return Status("passed", "Nothing open")
