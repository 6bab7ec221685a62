"""One buoy's fixes in order of time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from truegauge.detectors.buoy.projection import Plane, quantile
from truegauge.detectors.times import HOUR, SECOND


@dataclass(frozen=True)
class Track:
    """Distinct fixes, oldest first. `rows` are their positions in the input, and `places` their metres on `plane`."""

    plane: Plane
    rows: np.ndarray
    time: np.ndarray
    feed: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    places: np.ndarray
    off_position: np.ndarray
    wind: np.ndarray
    wave: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Any) -> "Track":
        if isinstance(which, np.ndarray) and which.dtype == bool:
            if which.all():
                return self
            which = which.nonzero()[0]
        return Track(self.plane, *(getattr(self, name)[which] for name in self.__match_args__[1:]))

    @cached_property
    def seconds(self) -> np.ndarray:
        """The time from the fix before to each fix."""
        return differences(self.time) / SECOND

    @cached_property
    def steps(self) -> np.ndarray:
        """The way from the fix before to each fix."""
        return differences(self.places)

    @cached_property
    def cadence(self) -> float:
        """The usual time between fixes."""
        gaps = self.seconds[self.seconds > 0]
        return float(quantile(gaps, 0.5) * SECOND) if len(gaps) else HOUR

    @cached_property
    def feeds(self) -> list[np.ndarray]:
        """A mask for each feed."""
        return [self.feed == feed for feed in np.flatnonzero(np.bincount(self.feed))]


def differences(values: np.ndarray) -> np.ndarray:
    """Each value less the one before it, and 0 for the first."""
    return values - np.concatenate((values[:1], values[:-1]))


def changes(values: np.ndarray) -> np.ndarray:
    """Whether each value is the first, or differs from the one before it."""
    return np.concatenate(([True], values[1:] != values[:-1]))[: len(values)]


def nearest(times: np.ndarray, time: np.ndarray) -> np.ndarray:
    """For each `time`, which of `times` is nearest. They are in order, and there is at least one."""
    return np.searchsorted(times[:-1] + np.diff(times) // 2, time)


def episodes(mask: np.ndarray, time: np.ndarray, longest_pause: float) -> list[np.ndarray]:
    """The positions where `mask` holds, split wherever it fails for longer than `longest_pause`."""
    where = np.flatnonzero(mask)
    if not len(where):
        return []
    return np.split(where, np.flatnonzero((np.diff(time[where]) > longest_pause) & (np.diff(where) > 1)) + 1)
