"""One buoy's fixes in order of time."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

HOUR = 3600.0
DAY = 24 * HOUR


@dataclass(frozen=True)
class Track:
    """Distinct fixes, oldest first. `rows` are their positions in the input."""

    rows: np.ndarray
    time: np.ndarray
    lat: np.ndarray
    lon: np.ndarray
    wind: np.ndarray
    wave: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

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


def episodes(mask: np.ndarray, seconds: np.ndarray, hours: float) -> list[np.ndarray]:
    """The positions where `mask` holds, split wherever it fails for longer than `hours`."""
    where = np.flatnonzero(mask)
    breaks = (np.diff(seconds[where]) > hours * HOUR) & (np.diff(where) > 1)
    return np.split(where, np.flatnonzero(breaks) + 1) if len(where) else []
