"""One buoy's fixes in order of time, and what the stages say about them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np

HOUR = 3600.0
DAY = 24 * HOUR


@dataclass(frozen=True)
class Track:
    """Distinct fixes, oldest first. `number` counts the buoy's fixes, and stays with a fix when others are left out."""

    number: np.ndarray
    time: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    wind: np.ndarray
    wave: np.ndarray

    def __len__(self) -> int:
        return len(self.number)

    def __getitem__(self, which: np.ndarray) -> "Track":
        if which.dtype == bool and which.all():
            return self
        return Track(*(getattr(self, field.name)[which] for field in fields(self)))

    @cached_property
    def seconds(self) -> np.ndarray:
        return (self.time - self.time[:1]) / np.timedelta64(1, "s")

    @cached_property
    def cadence(self) -> float:
        """The usual seconds between fixes."""
        gaps = np.diff(self.seconds)
        return float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else HOUR


class Verdict(NamedTuple):
    """A flag for the fixes with these numbers, and one sentence for them all or one for each."""

    fixes: np.ndarray
    flag: int
    reason: str
    explanation: str | Sequence[str]


class Event(NamedTuple):
    """A row of the events table, less the buoy's name."""

    kind: str
    start: np.datetime64
    end: np.datetime64
    size: float
    ongoing: bool
    explanation: str
    speed: float = np.nan
    heading: float = np.nan
    lat: float = np.nan
    lon: float = np.nan
    from_lat: float = np.nan
    from_lon: float = np.nan
    wind_speed: float = np.nan
    wave_height: float = np.nan


def episodes(mask: np.ndarray, seconds: np.ndarray, hours: float) -> list[np.ndarray]:
    """The positions where `mask` holds, split wherever it fails for longer than `hours`."""
    where = np.flatnonzero(mask)
    breaks = (np.diff(seconds[where]) > hours * HOUR) & (np.diff(where) > 1)
    return np.split(where, np.flatnonzero(breaks) + 1) if len(where) else []
