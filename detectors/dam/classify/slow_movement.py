"""Slow movement of one point: no reading stands out, but over weeks it leaves like points behind."""

from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.robust import quantile, rolling_median, slow_gains
from truegauge.detectors.dam.score.limit import Calm
from truegauge.detectors.dam.screen.scaled import SMOOTHING, Scaled
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.kernel import kernel
from truegauge.detectors.runs import runs_of

SHORTEST_SPAN = 4  # readings; each further span is four times the last
LEAST_SPANS = 6  # that the record must hold, to show what is usual over one
COMPANIONS = 5  # points whose median says how far this one should have moved
ONSET = 0.1  # share of the movement at which it is taken to have begun


class Drift(NamedTuple):
    """The readings from `start` to before `stop` move by `size` usual steps, where `usual` would be ordinary."""

    start: int
    stop: int
    size: float
    usual: float


def find_drifts(track: Scaled, level: np.ndarray, others: np.ndarray, calm: Calm, settings: DamSettings) -> list[Drift]:
    """Compare each change of `level` over a span of readings with its other changes over the same span.

    `others` holds the smooth level of each point of the pool.
    """
    rule, days = settings.movement, track.days
    level = rolling_median(level, SMOOTHING)  # as the others are, or a flood would show at this point alone
    spreads = np.interp(calm.tails, [0, 1], rule.drift_spreads) / settings.sensitivity
    found: list[Drift] = []
    span, interval = SHORTEST_SPAN, quantile(days[1:] - days[:-1], 0.5)
    least = rule.step_limits * calm.limit
    while span * LEAST_SPANS <= len(days) and (span == SHORTEST_SPAN or span * interval <= rule.drift_days):
        stride = max(span // 8, 2)
        ends = np.minimum(np.arange(span, len(days) - 1 + stride, stride), len(days) - 1)
        companions, gains = _companions(level, others, ends, span)
        followed = _followed(others, companions, gains, ends - span, ends)
        trend, usual, excess = _excess(level, days / interval, least, followed, ends, span, spreads, rule.drift_share)
        for sign in (1, -1):
            for first, stop in runs_of(sign * excess > 1).tolist():
                within = np.arange(ends[first] - span, ends[stop - 1] + 1)
                moved = _followed(others, companions, gains, np.full_like(within, within[0]), within)
                path = level[within] - np.nan_to_num(moved) - trend * within / span
                start, end, size = _extent(sign * path, ongoing=stop == len(ends))
                if end - start > 2:  # anything quicker is a step or a spike
                    found.append(Drift(int(within[start]), int(within[end - 1]) + 1, sign * size, usual))
        span *= 4
    return _merged(found)


def _companions(level: np.ndarray, others: np.ndarray, ends: np.ndarray, span: int) -> tuple[np.ndarray, np.ndarray]:
    """The points whose changes foretell this one's best, and the gain of each."""
    gains, left, unread = slow_gains(level, others, ends, span)
    ranked = left.argsort(kind="stable")[:COMPANIONS]
    ranked = ranked[(left[ranked] <= 3 * left[ranked[:1]]) & (unread[ranked] < 1 / 2)]
    return ranked, gains[ranked]


@kernel
def _followed(
    others: np.ndarray, companions: np.ndarray, gains: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """The median of what the companions foretell from each start to its end: NaN if none was read, 0 if none exists."""
    followed, ordered = np.zeros(len(ends)), np.empty(len(companions))
    for at in range(len(ends) if len(companions) else 0):
        count = 0
        for number, row in enumerate(companions):
            move = gains[number] * (others[row, ends[at]] - others[row, starts[at]])
            if not np.isnan(move):
                for place in range(count):
                    ordered[place], move = min(ordered[place], move), max(ordered[place], move)
                ordered[count] = move
                count += 1
        followed[at] = (ordered[(count - 1) // 2] + ordered[count // 2]) / 2 if count else np.nan
    return followed


@kernel
def _excess(
    level: np.ndarray,
    intervals: np.ndarray,  # each reading's time, in usual intervals
    least: np.ndarray,
    followed: np.ndarray,
    ends: np.ndarray,
    span: int,
    spreads: float,
    share: float,
) -> tuple[float, float, np.ndarray]:
    """Of the changes that the companions leave: their median, their usual distance from it, and each over its bar."""
    left = np.empty(len(ends))
    for at, end in enumerate(ends):
        left[at] = level[end] - level[end - span] - followed[at]
    trend = quantile(left, 0.5)
    for at in range(len(ends)):
        left[at] -= trend
    usual = quantile(np.abs(left), 0.75)
    for at, end in enumerate(ends):
        stretch = max((intervals[end] - intervals[end - span]) / span, 1)
        left[at] /= np.sqrt((spreads * usual * stretch) ** 2 + (share * followed[at]) ** 2 + least[end] ** 2)
    return trend, usual, left


def _extent(path: np.ndarray, *, ongoing: bool) -> tuple[int, int, float]:
    """Where a rising path starts and stops rising, and by how much it rises."""
    rise = path - np.minimum.accumulate(path)
    peak = int(rise.argmax())
    start = min(int(np.flatnonzero(rise[: peak + 1] <= ONSET * rise[peak])[-1]) + 1, peak)
    end = start + int(np.argmax(rise[start:] >= (1 - ONSET / 2) * rise[peak]))
    return start, len(path) if ongoing else end + 1, float(rise[peak])


def _merged(drifts: list[Drift]) -> list[Drift]:
    """One drift where those seen over different spans overlap."""
    merged: list[Drift] = []
    for drift in sorted(drifts):
        if merged and drift.start <= merged[-1].stop:
            last = merged.pop()
            larger = max(last, drift, key=lambda one: abs(one.size))
            drift = larger._replace(start=last.start, stop=max(last.stop, drift.stop))
        merged.append(drift)
    return merged
