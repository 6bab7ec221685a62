"""Points and buoys that stopped reporting."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from truegauge.detectors.times import RECENT, duration, usual_interval
from truegauge.detectors.verdicts import Event


class Cadence(NamedTuple):
    """When a point or buoy was last heard, and its usual interval then."""

    name: str
    last: int
    interval: float


class Patience(NamedTuple):
    """A silence lasts over this many usual `intervals`, and over the time `least`. Its size is counted in `unit`."""

    intervals: float
    least: float
    unit: int

    def runs_out(self, quiet: float, interval: float) -> bool:
        return bool(quiet > np.maximum(self.least, self.intervals * interval))


def cadence_of(name: str, time: np.ndarray) -> Cadence:
    """`time` is in order and not empty."""
    return Cadence(name, int(time[-1]), usual_interval(time))


def fallen_silent(cadences: Iterable[Cadence], now: int, patience: Patience) -> list[Event]:
    """An ongoing event for each point or buoy that is overdue at the time `now`."""
    return [
        _silence(name, last, last, now - last, interval, patience)
        for name, last, interval in cadences
        if patience.runs_out(now - last, interval)
    ]


def past_silences(name: str, time: np.ndarray, patience: Patience) -> list[Event]:
    """The silences that have ended. The interval can be changed, so the slower of those before and after counts."""
    events, gaps = [], np.diff(time)
    for at in np.flatnonzero(gaps > patience.least).tolist():
        interval = np.fmax(usual_interval(time[: at + 1]), usual_interval(time[at + 1 : at + 2 + RECENT]))
        if patience.runs_out(gaps[at], interval):
            events.append(_silence(name, int(time[at]), int(time[at + 1]), gaps[at], interval, patience))
    return events


def _silence(name: str, start: int, end: int, quiet: float, interval: float, patience: Patience) -> Event:
    came = "has come" if start == end else "came"
    every = duration(interval).removeprefix("1 ")
    sentence = f"No reading {came} for {duration(quiet)}, though one usually came every {every}."
    return Event(name, "silent", start, end, quiet / patience.unit, start == end, sentence)
