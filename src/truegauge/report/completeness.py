"""How many of the readings that were due have arrived, at the pace that each point or buoy kept at the time."""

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

    time: list[int]
    has_value: list[bool]
    pace: list[float]
    received: int
    """Readings with a value in the period."""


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
        return Rhythm([], [], [], 0)
    firsts = np.flatnonzero(np.r_[True, np.diff(time) > 0])
    time, has_value = time[firsts], np.logical_or.reduceat(has_value, firsts)
    pace = paces(time)
    breaks = ~has_value | np.r_[np.diff(time) > LATE * pace[:-1], True]
    kept = breaks | np.r_[True, breaks[:-1]]
    received = int(np.count_nonzero(has_value & (time >= start) & (time <= end)))
    return Rhythm(
        time[kept].tolist(), has_value[kept].tolist(), np.where(breaks, pace, np.nan)[kept].tolist(), received
    )


def coverage(rhythm: Rhythm, start: int, end: int) -> Coverage:
    """From `start` to `end`, both included. Nothing is due before the first reading; a blank one counts as missed."""
    if not rhythm.time or end < start:
        return Coverage(0, 0, np.full(STRETCHES, NOT_DUE))
    time, has_value, pace = np.array(rhythm.time), np.array(rhythm.has_value), np.array(rhythm.pace, float)
    gap = np.r_[np.diff(time), max(end - time[-1], 0)]
    skipped = np.where(gap > LATE * pace, np.round(gap / pace) - 1, 0)
    skipped[-1] = np.floor(gap[-1] / pace[-1]) if gap[-1] > LATE * pace[-1] else 0

    def due_by(moment: int) -> float:
        """The skipped readings that were due up to a moment."""
        last = int(np.searchsorted(time, moment, side="right")) - 1
        return 0 if last < 0 else skipped[:last].sum() + min(skipped[last], (moment - time[last]) // pace[last])

    inside = (time >= start) & (time <= end)
    missed = due_by(end) - due_by(start - 1) + np.count_nonzero(inside & ~has_value)
    covers = np.where(has_value, np.where(skipped > 0, pace, gap), 0)
    return Coverage(rhythm.received, int(missed), _stretches(time, has_value, covers, start, end))


def _stretches(time: np.ndarray, has_value: np.ndarray, covers: np.ndarray, start: int, end: int) -> np.ndarray:
    """Each reading covers the time until the next was due."""
    edges = start + np.linspace(0, end - start, STRETCHES + 1).astype(np.int64)
    last = np.maximum(np.searchsorted(time, edges, side="right") - 1, 0)
    covered = np.diff(np.r_[0, np.cumsum(covers)][last] + np.clip(edges - time[last], 0, covers[last]))
    due = np.diff(np.maximum(edges, time[0]))
    held = np.searchsorted(time[has_value], edges[1:], side="right") > np.searchsorted(time[has_value], edges[:-1])
    states = [(due == 0) & ~held, covered >= 0.95 * due, (covered > 0) | held]
    return np.select(states, [NOT_DUE, COVERED, PARTLY], NO_DATA)
