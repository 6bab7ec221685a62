"""Tables with a row for each week and a column for each point, and what is usual in them. NaN is a week not read."""

from collections.abc import Iterable, Sequence

import numpy as np

from truegauge.detectors.dam.robust import quantile
from truegauge.detectors.kernel import kernel

WEEK_DAYS, YEAR_WEEKS = 7, 52
BLOCK_WEEKS = 13
SAMPLE = 64
LEAST_HISTORY = 8  # values from which to tell what is usual


class Weeks:
    """The calendar of a site. `of[point]` has the row of each of that point's readings."""

    def __init__(self, days: Sequence[np.ndarray]) -> None:
        # Rows start with a block of the calendar, so that blocks do not depend on which points are present.
        self.first = min(day[0] for day in days) // (WEEK_DAYS * YEAR_WEEKS) * YEAR_WEEKS
        self.of = [day // WEEK_DAYS - self.first for day in days]
        self.count = max(week[-1] for week in self.of) + 1
        self.readings = [np.bincount(week, minlength=self.count) for week in self.of]

    def column(self, point: int, values: np.ndarray) -> np.ndarray:
        """The mean in each week of a number for each reading."""
        return np.asarray(np.bincount(self.of[point], values, self.count) / self.readings[point])

    def table(self, values: Iterable[np.ndarray]) -> np.ndarray:
        return np.column_stack([self.column(point, each) for point, each in enumerate(values)])

    def reading(self, point: int, week: int) -> int:
        """The number of the point's first reading in or after this week."""
        return int(np.searchsorted(self.of[point], week))


def earlier(table: np.ndarray, weeks: int) -> np.ndarray:
    """Each row as it was so many weeks before."""
    moved = np.full_like(table, np.nan)
    moved[weeks:] = table[: max(len(table) - weeks, 0)]
    return moved


def mean_over(table: np.ndarray, weeks: int, least: int = 1) -> np.ndarray:
    """The mean of the last so many weeks, where at least `least` of them were read."""
    columns = np.ascontiguousarray(table).reshape(len(table), -1)
    return _mean_over(columns, weeks, least).reshape(table.shape)


@kernel
def _mean_over(table: np.ndarray, weeks: int, least: int) -> np.ndarray:
    means, total, count = np.empty_like(table), np.zeros(table.shape[1]), np.zeros(table.shape[1])
    for row in range(len(table)):
        for point in range(table.shape[1]):
            if np.isfinite(table[row, point]):
                total[point] += table[row, point]
                count[point] += 1
            if row >= weeks and np.isfinite(table[row - weeks, point]):
                total[point] -= table[row - weeks, point]
                count[point] -= 1
            means[row, point] = total[point] / count[point] if count[point] >= least else np.nan
    return means


def held(table: np.ndarray) -> np.ndarray:
    """With the latest value in each week that has none."""
    rows = np.arange(len(table)).reshape(-1, *[1] * (table.ndim - 1))
    return np.take_along_axis(table, np.maximum.accumulate(np.where(np.isnan(table), 0, rows), axis=0), axis=0)


def usual(table: np.ndarray, share: float, *, years: float, before: int, first: int = 0) -> np.ndarray:
    """For each week, a quantile of the `years` that ended `before` weeks earlier, so that a change is no part of it.

    A column's `first` weeks have too little before them, and take the quantile of all those weeks.
    """
    blocks = _usual(np.ascontiguousarray(table.T), share, round(years * YEAR_WEEKS), before, first)
    return np.repeat(blocks, BLOCK_WEEKS, axis=0)[: len(table)]


@kernel
def _usual(columns: np.ndarray, share: float, span: int, before: int, first: int) -> np.ndarray:
    points, weeks = columns.shape
    found, values = np.full((-(-weeks // BLOCK_WEEKS), points), np.nan), np.empty(span)
    # A low quantile is taken as a high one of the negatives, so that a point's sign does not matter.
    sample, sign = np.empty(SAMPLE), -1.0 if share < 0.5 else 1.0
    for point in range(points):
        start, latest, done = 0, np.nan, -1
        while start < weeks and np.isnan(columns[point, start]):
            start += 1
        for block in range(len(found)):
            stop, count = min(max(block * BLOCK_WEEKS - before, start + first), weeks), 0
            if stop != done:
                for week in range(max(stop - span, 0), stop):
                    values[count] = columns[point, week]
                    count += np.isfinite(values[count])
                if count >= LEAST_HISTORY:
                    # Neighbouring weeks say much the same, so a sample will do. An odd one has a true middle.
                    stride = count // SAMPLE + 1
                    size = (count // stride - 1) // 2 * 2 + 1
                    for place in range(size):
                        sample[place] = sign * values[count - 1 - place * stride]
                    latest = sign * quantile(sample[:size], max(share, 1 - share))
            found[block, point], done = latest, stop
    return found
