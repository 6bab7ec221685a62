"""Slow movement of one point: no reading stands out, but over weeks it leaves its witnesses behind."""

from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.residuals import Residuals
from truegauge.detectors.dam.robust import quantile
from truegauge.detectors.dam.series import runs_of
from truegauge.detectors.dam.settings import MovementSettings
from truegauge.detectors.dam.tracks import Track

SHORTEST_SPAN = 4  # readings; each further span is four times the last
LEAST_SPANS = 8  # that the record must hold, to show what is usual over one
ONSET = 0.1  # share of the movement at which it is taken to have begun


class Drift(NamedTuple):
    """The readings from `start` to before `stop` move by `size` usual steps, where `usual` would be ordinary."""

    start: int
    stop: int
    size: float
    usual: float


def find_drifts(track: Track, residuals: Residuals, settings: MovementSettings, sensitivity: float) -> list[Drift]:
    """Compare each change over a span of readings with the point's other changes over the same span."""
    days = track.days
    carried = track.level - residuals.unexplained
    level = carried + _without_jumps(days, residuals)
    found: list[Drift] = []
    span, interval = SHORTEST_SPAN, quantile(np.diff(days))
    while span * LEAST_SPANS <= len(days) and (span == SHORTEST_SPAN or span * interval <= settings.drift_days):
        ends = np.arange(len(days) - 1, span - 1, -max(1, span // 64))[::-1]
        own, followed = level[ends] - level[ends - span], carried[ends] - carried[ends - span]
        gain = _slow_gain(own, followed)
        left = own - gain * followed
        trend = quantile(left)
        usual = quantile(np.abs(left - trend), 0.75)
        stretch = np.maximum((days[ends] - days[ends - span]) / (span * interval), 1)
        bar = np.hypot(settings.drift_spreads * usual * stretch, settings.drift_share * gain * followed) / sensitivity
        excess = (left - trend) / np.hypot(bar, settings.step_limits * residuals.calm_limit[ends])
        for first, stop in runs_of(np.abs(excess) > 1):
            within = np.arange(ends[first] - span, ends[stop - 1] + 1)
            path = level[within] - gain * carried[within] - trend * within / span
            start, end, size = _extent(path * np.sign(excess[first]), ongoing=stop == len(ends))
            if end - start > 2:  # anything quicker is a step or a spike
                found.append(Drift(within[start], within[end - 1] + 1, size * np.sign(excess[first]), usual))
        span *= 4
    return _merged(found)


def _without_jumps(days: np.ndarray, residuals: Residuals) -> np.ndarray:
    """The unexplained level without the spikes, bursts and steps that are reported for themselves."""
    plain = np.abs(residuals.corrected) < residuals.limit
    plain |= residuals.kept
    changes = np.diff(np.interp(days, days[plain], residuals.unexplained[plain]), prepend=0)
    for departure in residuals.departures:
        if not departure.brief:
            changes[departure.start] = 0
            if departure.returns:
                changes[departure.stop] = 0
    return np.cumsum(changes)


def _slow_gain(own: np.ndarray, followed: np.ndarray) -> float:
    """A point may follow its witnesses more or less fully over weeks than from one reading to the next."""
    large = np.abs(followed) > quantile(np.abs(followed))
    return quantile(own[large] / followed[large])


def _extent(path: np.ndarray, *, ongoing: bool) -> tuple[int, int, float]:
    """Where a rising path starts and stops rising, and by how much it rises."""
    rise = path - np.minimum.accumulate(path)
    peak = int(rise.argmax())
    start = int(np.flatnonzero(rise[: peak + 1] <= ONSET * rise[peak])[-1]) + 1
    return min(start, peak), len(path) if ongoing else peak + 1, float(rise[peak])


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
