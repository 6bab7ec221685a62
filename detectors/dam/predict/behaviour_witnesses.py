"""What a point's witnesses say about the part of its movement that loads and season leave unexplained."""

from dataclasses import dataclass

import numpy as np

from truegauge.detectors.dam.lasting_weeks import YEAR_WEEKS, earlier, held, usual
from truegauge.detectors.kernel import kernel, summing_kernel

WITNESSES = 7
CHANGE_WEEKS = 3  # residuals are compared by their changes over this time
YEARS, FIRST_YEARS = 4, 2
# Among many points some agree by chance, so one that zoning did not name must agree better.
NAMED_CORRELATION, OTHER_CORRELATION = 0.35, 0.45
TWIN_CORRELATION = 1 - 1e-9  # only the same numbers in other units agree so well
LEAST_PAIRS = 8
WITNESS_ERROR = 0.25  # the witnesses may be wrong by this share of the move that they predict
CLIP = 3.0  # typical changes. A larger one counts as this much in a correlation
HALF_WEIGHT = 4.0  # a week this many typical misfits from a witness's slope counts half
# Witnesses of this weight together are close, and a point this many times its usual distance from them moves alone.
CLOSE_WEIGHT, ALONE = 15.0, 5.0
NO_MOVE_WEIGHT = 1.5  # "nothing is shared" has a vote too, as strong as a middling witness
MIDDLE = 0.3  # the share of the votes, around their median, that is averaged


@dataclass(frozen=True)
class Witnesses:
    """For each year, point and witness: the witness's column, the gain from it to the point, and its weight."""

    column: np.ndarray
    gain: np.ndarray
    weight: np.ndarray

    def shared(self, table: np.ndarray, week: np.ndarray | None = None) -> np.ndarray:
        """For a table of moves, the move that each point's witnesses lead one to expect. `week` is that of each row."""
        year = (np.arange(len(table)) if week is None else week) // YEAR_WEEKS
        return _vote(np.ascontiguousarray(table), year, self.column, self.gain, self.weight)

    def absent(self, table: np.ndarray) -> np.ndarray:
        """The weeks in which most of a point's witnesses, by weight, have no value."""
        absent = np.zeros(table.shape, bool)
        for year, (column, weight) in enumerate(zip(self.column, self.weight, strict=True)):
            weeks = slice(year * YEAR_WEEKS, (year + 1) * YEAR_WEEKS)
            absent[weeks] = np.einsum("wpk,pk->wp", np.isnan(table[weeks])[:, column], weight) > 0.8 * weight.sum(
                axis=1
            )
        return absent

    def of(self, point: int, week: int) -> np.ndarray:
        """The columns of one point's witnesses at that time."""
        year = week // YEAR_WEEKS
        return np.asarray(self.column[year, point][self.weight[year, point] > 0])

    def shared_by(self, point: int, week: int, moves: np.ndarray) -> np.ndarray:
        """The same for one point at any times. `moves` has a column for each of `of(point, week)`."""
        year = week // YEAR_WEEKS
        trusted = self.weight[year, point] > 0
        gain, weight = (each[year, point, trusted].reshape(1, 1, -1) for each in (self.gain, self.weight))
        column = np.arange(moves.shape[1]).reshape(1, 1, -1)
        return _vote(np.ascontiguousarray(moves), np.zeros(len(moves), np.int64), column, gain, weight)[:, 0]


def choose_witnesses(residual: np.ndarray, named: np.ndarray) -> Witnesses:
    """Each year, the points whose weekly residuals changed most alike in the years before.

    `named[point, other]` says whether zoning gave `other` as a witness of `point`.
    """
    weeks, points = residual.shape
    change = residual - earlier(held(residual), CHANGE_WEEKS)
    scale = np.fmax(usual(np.abs(change), 0.5, years=YEARS, before=0, first=FIRST_YEARS * YEAR_WEEKS), 0.05)
    shape = (-(-weeks // YEAR_WEEKS), points, min(WITNESSES, points))
    column, gain, weight = np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape)
    least = np.where(named, NAMED_CORRELATION, OTHER_CORRELATION)
    for year in range(shape[0]):
        stop, unit = max(year, FIRST_YEARS + 1) * YEAR_WEEKS, scale[year * YEAR_WEEKS]
        seen = change[max(stop - YEARS * YEAR_WEEKS, 0) : stop]
        read, moves = np.isfinite(seen).astype(float), np.nan_to_num(np.clip(seen / unit, -CLIP, CLIP))
        products, squares = moves.T @ moves, np.square(moves).T @ read + 1e-9
        correlation = np.abs(products) / np.sqrt(squares * squares.T)
        correlation *= (correlation >= least) & (correlation < TWIN_CORRELATION) & (read.T @ read >= LEAST_PAIRS)
        np.fill_diagonal(correlation, 0)
        column[year] = np.argsort(-correlation, axis=1, kind="stable")[:, :WITNESSES]
        slope, explained = _robust_slopes(np.ascontiguousarray(seen.T / unit[:, None]), column[year])
        gain[year] = slope * unit[:, None] / unit[column[year]]
        weight[year] = (np.take_along_axis(correlation, column[year], axis=1) > 0) / (1.02 - explained)
    return Witnesses(column, gain, weight)


def moves_alone(value: np.ndarray, named: np.ndarray) -> np.ndarray:
    """The weeks in which a point's readings move far from those of close witnesses. It needs no model."""
    witnesses, change = choose_witnesses(value, named), value - earlier(held(value), CHANGE_WEEKS)
    alone = np.abs(change - witnesses.shared(change))
    # In a record of under a year, the very movement that is sought makes the witnesses look less close.
    least = np.where(np.isfinite(value).sum(axis=0) < YEAR_WEEKS, CLOSE_WEIGHT / 4, CLOSE_WEIGHT)
    close = witnesses.weight[np.arange(len(value)) // YEAR_WEEKS].sum(axis=2) > least
    return np.asarray(close & (alone > ALONE * usual(alone, 0.6, years=YEARS, before=0, first=3 * YEAR_WEEKS)))


@summing_kernel
def _robust_slopes(moves: np.ndarray, column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope of each point's moves on each witness's, and the share that it explains. Odd weeks count less."""
    slope, explained = np.zeros(column.shape), np.zeros(column.shape)
    own, other = np.empty(moves.shape[1]), np.empty(moves.shape[1])
    for point in range(column.shape[0]):
        for each in range(column.shape[1]):
            count, gain = 0, 0.0
            for week in range(moves.shape[1]):
                own[count], other[count] = moves[point, week], moves[column[point, each], week]
                count += np.isfinite(own[count] + other[count])
            for _ in range(4):
                roots, xx, xy, yy = 1e-9, 1e-12, 0.0, 1e-12
                for at in range(count):
                    roots += np.sqrt(abs(own[at] - gain * other[at]))
                far = HALF_WEIGHT * (roots / max(count, 1)) ** 2
                for at in range(count):
                    # A witness's own wild move must not set the slope either.
                    weight = 1 / (1 + ((own[at] - gain * other[at]) / far) ** 2) / (1 + (other[at] / CLIP) ** 2)
                    xx += weight * other[at] ** 2
                    xy += weight * other[at] * own[at]
                    yy += weight * own[at] ** 2
                gain = xy / xx
            slope[point, each], explained[point, each] = gain, gain * xy / yy
    return slope, explained


@kernel
def _vote(table: np.ndarray, years: np.ndarray, column: np.ndarray, gain: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """A weighted mean of the middle votes: a few witnesses with faults of their own do not move it."""
    _, points, most = column.shape
    found, votes, weights = np.zeros((len(table), points)), np.empty(most + 1), np.empty(most + 1)
    for row, year in enumerate(years):
        for point in range(points):
            votes[0], weights[0], count, total = 0.0, NO_MOVE_WEIGHT, 1, NO_MOVE_WEIGHT
            for each in range(most):
                vote = gain[year, point, each] * table[row, column[year, point, each]]
                if weight[year, point, each] > 0 and np.isfinite(vote):
                    place = count
                    while place and votes[place - 1] > vote:
                        votes[place], weights[place] = votes[place - 1], weights[place - 1]
                        place -= 1
                    votes[place], weights[place] = vote, weight[year, point, each]
                    count, total = count + 1, total + weight[year, point, each]
            below, low, high = 0.0, total * (1 - MIDDLE) / 2, total * (1 + MIDDLE) / 2
            for place in range(count):
                inside = min(below + weights[place], high) - max(below, low)
                found[row, point] += votes[place] * max(inside, 0.0) / (high - low)
                below += weights[place]
    return found
