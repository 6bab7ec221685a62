"""Slow movement of one point: no reading stands out, but over weeks it leaves like points behind."""

from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.limit import Calm
from truegauge.detectors.dam.robust import quantile, rolling_median, slow_gains
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.dam.tracks import SMOOTHING, Track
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


def find_drifts(track: Track, level: np.ndarray, others: np.ndarray, calm: Calm, settings: DamSettings) -> list[Drift]:
    """Compare each change of `level` over a span of readings with its other changes over the same span.

    `others` holds the smooth level of each point of the pool.
    """
    rule, days = settings.movement, track.days
    level = rolling_median(level, SMOOTHING)  # as the others are, or a flood would show at this point alone
    spreads = np.interp(calm.tails, [0, 1], rule.drift_spreads) / settings.sensitivity
    found: list[Drift] = []
    span, interval = SHORTEST_SPAN, quantile(np.diff(days))
    while span * LEAST_SPANS <= len(days) and (span == SHORTEST_SPAN or span * interval <= rule.drift_days):
        ends = np.append(np.arange(span, len(days) - 1, max(span // 8, 2)), len(days) - 1)
        own, theirs = level[ends] - level[ends - span], others[:, ends] - others[:, ends - span]
        companions, gains = _companions(own, theirs)
        followed = _median_of(gains[:, None] * theirs[companions])
        left = own - followed
        trend = quantile(left[~np.isnan(left)])
        usual = quantile(np.abs(left[~np.isnan(left)] - trend), 0.75)
        stretch = np.maximum((days[ends] - days[ends - span]) / (span * interval), 1)
        bar = np.hypot(spreads * usual * stretch, rule.drift_share * followed)
        excess = (left - trend) / np.hypot(bar, rule.step_limits * calm.limit[ends])
        for sign in (1, -1):
            for first, stop in runs_of(sign * excess > 1).tolist():
                within = np.arange(ends[first] - span, ends[stop - 1] + 1)
                moved = gains[:, None] * (others[companions[:, None], within] - others[companions, within[0], None])
                path = level[within] - np.nan_to_num(_median_of(moved)) - trend * within / span
                start, end, size = _extent(sign * path, ongoing=stop == len(ends))
                if end - start > 2:  # anything quicker is a step or a spike
                    found.append(Drift(int(within[start]), int(within[end - 1]) + 1, sign * size, usual))
        span *= 4
    return _merged(found)


def _companions(own: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points whose changes foretell this one's best, and the gain of each."""
    gains, left = slow_gains(own, theirs)
    ranked = np.argsort(left, kind="stable")[:COMPANIONS]
    ranked = ranked[(left[ranked] <= 3 * left.min(initial=np.inf)) & (np.isnan(theirs[ranked]).mean(axis=1) < 1 / 2)]
    return ranked, gains[ranked]


def _median_of(rows: np.ndarray) -> np.ndarray:
    """Each column's median, leaving out NaN; 0 if there are no rows."""
    if not len(rows):
        return np.zeros(rows.shape[1])
    rows, columns = np.sort(rows, axis=0), np.arange(rows.shape[1])
    count = (~np.isnan(rows)).sum(axis=0)
    return (rows[(count - 1) // 2, columns] + rows[count // 2, columns]) / 2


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
