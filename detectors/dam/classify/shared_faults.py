"""Faults that strike a whole line or a whole round at once, as when a logger or a reference mark fails."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.series import Series
from truegauge.detectors.flags import GROSS_ERROR
from truegauge.detectors.times import DAY
from truegauge.detectors.verdicts import Event, Outcome, Verdict

ABRUPT = {"spike", "burst", "sign-slip", "decimal-slip", "false-zero"}
SHARED_SHARE = 0.4  # of a line or of the dam


class _Fault(NamedTuple):
    start: int
    end: int
    reach: int  # a fault at another point this near in time is of the same round
    point: int
    verdict: Verdict
    size: float


def find_shared_faults(points: Sequence[Series], outcome: Outcome, twins: Collection[str]) -> Outcome:
    """Name the faults that coincide. Each was rejected for itself, and keeps its flag. `twins` repeat other points."""
    faults = _faults(points, outcome)
    line_sizes: dict[str, int] = defaultdict(int)
    for series in points:
        line_sizes[series.point.line] += series.point.line_is_given and series.point.name not in twins
    by_line = defaultdict(list)
    for fault in faults:
        if (point := points[fault.point].point).line_is_given:
            by_line[point.line].append(fault)

    shared: dict[tuple[int, int], tuple[_Fault, str]] = {}
    groups = [(f"line {line}", line_sizes[line], found) for line, found in by_line.items()]
    for group, size, found in [*groups, ("the dam", len(points) - len(twins), faults)]:
        for together in _by_round(found):
            count = len({points[fault.point].point.name for fault in together}.difference(twins))
            if count >= max(min(3, size), 2, SHARED_SHARE * size):
                clause = f"{count} of the {size} points of {group} jump in this round, so the fault may be shared"
                shared |= {(fault.point, fault.start): (fault, clause) for fault in together}

    named = Outcome()
    for fault, clause in shared.values():
        sentence = f"{fault.verdict.explanation[:-1]}; {clause}."
        named.verdicts.append(fault.verdict._replace(reason="shared-fault", explanation=sentence))
        if (name := points[fault.point].point.name) not in twins:
            named.events.append(Event(name, "shared-fault", fault.start, fault.end, fault.size, False, sentence))
    return named


def _faults(points: Sequence[Series], outcome: Outcome) -> list[_Fault]:
    abrupt = [verdict for verdict in outcome.verdicts if verdict.reason in ABRUPT and verdict.flag == GROSS_ERROR]
    count = max((int(series.rows.max()) + 1 for series in points), default=0)
    owner, place, expected = np.empty(count, np.int32), np.empty(count, np.int32), outcome.column("expected", count)
    for number, series in enumerate(points):
        owner[series.rows], place[series.rows] = number, np.arange(len(series))
    faults = []
    for verdict in abrupt:
        row = verdict.rows[0]
        series, first = points[owner[row]], place[row]
        start, end = int(series.time[first]), int(series.time[place[verdict.rows[-1]]])
        reach = min(start - int(series.time[max(first - 1, 0)]), 2 * DAY) // 2
        faults.append(_Fault(start, end, reach, int(owner[row]), verdict, series.value[first] - expected[row]))
    return sorted(faults, key=lambda fault: (fault.start, fault.reach))


def _by_round(faults: Sequence[_Fault]) -> Iterator[list[_Fault]]:
    together: list[_Fault] = []
    for fault in faults:
        if together and fault.start - together[0].start > min(fault.reach, together[0].reach):
            yield together
            together = []
        together.append(fault)
    yield together
