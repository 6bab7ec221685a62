"""How many of the readings that were due have arrived, at the pace that each point or buoy kept at the time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

PACE_READINGS = 21  # whose median interval is the pace there; a site may go from weekly rounds to a logger
LATE = 1.75  # intervals; a manual round may slip by less without one having been missed
STRETCHES = 60
NOT_DUE, COVERED, PARTLY, NO_DATA = range(4)


class Rhythm(NamedTuple):
    """A series' distinct times, with each run of readings that came on time cut to its first, whose pace is NaN."""

    time: np.ndarray
    has_value: np.ndarray
    pace: np.ndarray
    received: int
    """Readings with a value in the period."""


NO_READINGS = Rhythm(np.empty(0, np.int64), np.empty(0, bool), np.empty(0), 0)


@dataclass(frozen=True)
class Coverage:
    received: int
    missed: int
    stretches: np.ndarray
    """The state of each equal part of the period."""

    @property
    def share(self) -> float | None:
        """None where nothing was due."""
        due = self.received + self.missed
        return self.received / due if due else None


def paces(time: np.ndarray) -> np.ndarray:
    """The usual interval after each of some distinct, rising times."""
    if len(time) < 2:
        return np.full(len(time), np.inf)
    gaps = np.diff(time)
    if gaps.min() == gaps.max():
        return np.full(len(time), float(gaps[0]))
    width = min(PACE_READINGS, len(gaps))

    def median_from(firsts: np.ndarray) -> np.ndarray:
        return np.median(sliding_window_view(gaps, width)[firsts.clip(0, len(gaps) - width)], axis=1)

    # Block by block is quick. Only a gap that looks late needs the window centred on it, in case the pace changed.
    pace = np.repeat(median_from(np.arange(0, len(time), width)), width)[: len(time)]
    late = np.flatnonzero(gaps > LATE * pace[:-1])
    pace[late] = median_from(late - width // 2)
    return pace


def rhythm_of(time: np.ndarray, has_value: np.ndarray, start: int, end: int) -> Rhythm:
    if not len(time):
        return NO_READINGS
    firsts = np.flatnonzero(np.r_[True, np.diff(time) > 0])
    time, has_value = time[firsts], np.logical_or.reduceat(has_value, firsts)
    pace = paces(time)
    breaks = ~has_value | np.r_[np.diff(time) > LATE * pace[:-1], True]
    kept = breaks | np.r_[True, breaks[:-1]]
    received = int(np.count_nonzero(has_value & (time >= start) & (time <= end)))
    return Rhythm(time[kept], has_value[kept], np.where(breaks, pace, np.nan)[kept], received)


def coverage(rhythm: Rhythm, start: int, end: int, excused: Sequence[tuple[int, int]] = ()) -> Coverage:
    """From `start` to `end`, both included. A blank reading counts as missed.

    Nothing is due before the first reading, nor in the `excused` spans: planned work, or the time since retirement.
    """
    time, has_value, pace, received = rhythm
    if not len(time) or end < start:
        return Coverage(0, 0, np.full(STRETCHES, NOT_DUE))
    gap = np.r_[np.diff(time), max(end - time[-1], 0)]
    skipped = np.where(gap > LATE * pace, np.round(gap / pace) - 1, 0)
    skipped[-1] = np.floor(gap[-1] / pace[-1]) if gap[-1] > LATE * pace[-1] else 0

    def due_by(moment: int) -> float:
        """The skipped readings that were due up to a moment."""
        last = int(np.searchsorted(time, moment, side="right")) - 1
        return 0 if last < 0 else skipped[:last].sum() + min(skipped[last], (moment - time[last]) // pace[last])

    blanks, spans = time[~has_value], _due_spans(max(start, int(time[0])), end, excused)
    missed = sum(
        due_by(last) - due_by(first - 1) + np.count_nonzero((blanks >= first) & (blanks <= last))
        for first, last in spans
    )
    covers = np.where(has_value, np.where(skipped > 0, pace, gap), 0)
    edges = start + np.linspace(0, end - start, STRETCHES + 1).astype(np.int64)
    due = sum((np.diff(edges.clip(first, last)) for first, last in spans), np.zeros(STRETCHES))
    return Coverage(received, int(missed), _stretches(time, has_value, covers, edges, due))


def _due_spans(start: int, end: int, excused: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    spans = []
    for first, last in [*sorted(excused), (end + 1, end + 1)]:
        if start <= min(first - 1, end):
            spans.append((start, min(first - 1, end)))
        start = max(start, last + 1)
    return spans


def _stretches(
    time: np.ndarray, has_value: np.ndarray, covers: np.ndarray, edges: np.ndarray, due: np.ndarray
) -> np.ndarray:
    """Each reading covers the time until the next was due."""
    last = np.maximum(np.searchsorted(time, edges, side="right") - 1, 0)
    covered = np.diff(np.r_[0, np.cumsum(covers)][last] + np.clip(edges - time[last], 0, covers[last]))
    held = np.searchsorted(time[has_value], edges[1:], side="right") > np.searchsorted(time[has_value], edges[:-1])
    states = [(due == 0) & ~held, covered >= 0.95 * due, (covered > 0) | held]
    return np.select(states, [NOT_DUE, COVERED, PARTLY], NO_DATA)
