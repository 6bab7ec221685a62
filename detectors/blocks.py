"""Cutting a long record into blocks of time, each judged with a margin of readings around it.

A block's flags depend on its window alone. So old flags hold still, a night's readings touch only the last block,
and a check never holds more than one window in memory. Days are counted from 1970, in UTC.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from truegauge.detectors.times import DAY

# Readings of one point.
WHOLE = 8192  # a record with no more is one block: over 22 years of daily rounds
MOST = 4096  # in a block of a longer record
LEAST = 2048  # in a window, so that a block that has just begun still knows what is usual
MARGIN = 512  # before a block; and after it, if they come within DAYS_AFTER
FEWEST_AFTER, DAYS_AFTER = 8, 10
ALL_DAYS = 2**28  # either side of 1970: beyond any time, a missing one included


@dataclass(frozen=True)
class Block:
    """The days from `start` to before `stop`.

    `windows` has a row for each point that is needed to judge them: its `name`, the days from `since` to before
    `until`, the number of `readings` on them, and their rows of the calendar from `first` to before `last`.
    """

    start: int
    stop: int
    windows: pd.DataFrame

    @property
    def is_last(self) -> bool:
        return self.stop == ALL_DAYS

    @property
    def is_whole(self) -> bool:
        return self.start == -ALL_DAYS and self.is_last

    def holds(self, time: np.ndarray) -> np.ndarray:
        day = day_of(time)
        return (day >= self.start) & (day < self.stop)

    @property
    def busiest(self) -> tuple[int, int]:
        """The window of the point that is read most often. That of a monthly point can be decades longer."""
        days = self.windows["until"] - self.windows["since"]
        at = (self.windows["readings"] ** 2 / days).argmax()
        return int(self.windows["since"].iloc[at]), int(self.windows["until"].iloc[at])


def day_of(time: np.ndarray | pd.Series) -> np.ndarray:
    return np.asarray(time).view(np.int64) // DAY


def plan(calendar: pd.DataFrame) -> list[Block]:
    """Blocks that cover all time, from the number of `readings` of each `name` on each `day`, in that order."""
    counts = _Counts(calendar)
    whole = counts.most(-ALL_DAYS, ALL_DAYS) <= WHOLE
    cuts = [] if whole else list(_halved(counts, -ALL_DAYS, ALL_DAYS))[1:]
    return [counts.block(*ends) for ends in zip([-ALL_DAYS, *cuts], [*cuts, ALL_DAYS], strict=True)]


def _halved(counts: "_Counts", start: int, stop: int) -> Iterator[int]:
    """The first days of the blocks in a period. Halving fixed periods keeps every other cut when readings are added."""
    most = counts.most(start, stop)
    if most > MOST and stop - start > 1:
        yield from _halved(counts, start, (start + stop) // 2)
        yield from _halved(counts, (start + stop) // 2, stop)
    elif most:
        yield start


class _Counts:
    def __init__(self, calendar: pd.DataFrame) -> None:
        codes, self.names = pd.factorize(calendar["name"])
        self.day = calendar["day"].to_numpy(np.int64)
        self.keys = codes * 4 * ALL_DAYS + self.day
        self.before = np.r_[0, np.cumsum(calendar["readings"].to_numpy(np.int64))]

    def row_at(self, day: int) -> np.ndarray:
        """For each name, its first row of the calendar on or after a day."""
        return np.searchsorted(self.keys, np.arange(len(self.names)) * 4 * ALL_DAYS + day)

    def most(self, start: int, stop: int) -> int:
        return int((self.before[self.row_at(stop)] - self.before[self.row_at(start)]).max(initial=0))

    def block(self, start: int, stop: int) -> Block:
        before, own_first, own_last = self.before, self.row_at(start), self.row_at(stop)
        after = (before[self.row_at(stop + DAYS_AFTER)] - before[own_last]).clip(FEWEST_AFTER, MARGIN)
        last = np.minimum(np.searchsorted(before, before[own_last] + after), self.row_at(ALL_DAYS))
        earliest = np.minimum(before[own_first] - MARGIN, before[last] - LEAST)
        first = np.maximum(np.searchsorted(before, earliest, "right") - 1, self.row_at(-ALL_DAYS))
        windows = {
            "name": np.asarray(self.names, object),
            "since": self.day[first],
            "until": self.day[last - 1] + 1,
            "readings": before[last] - before[first],
            "first": first,
            "last": last,
        }
        # The last block holds the end of every point's record, so that each has a zone and its silence is seen.
        return Block(start, stop, pd.DataFrame(windows)[(own_last > own_first) | (stop == ALL_DAYS)])
