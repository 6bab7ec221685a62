"""A point's pool of possible witnesses, brought to the times at which that point was read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.kernel import kernel, summing_kernel

LONGEST_SPAN = 30  # readings over which proportions are taken
MOST_SPANS = 200


class Pool(NamedTuple):
    """A row for each member, in its own usual steps."""

    members: Sequence[Scaled]
    level: np.ndarray  # at each of the point's readings; NaN if it was not read in that round
    is_cause: np.ndarray  # it is a load that may move the point
    same_line: np.ndarray  # by the register: a line that is guessed from a name counts for nothing
    proportion: np.ndarray  # how far the point moves over weeks for each step of the member
    kinship: np.ndarray  # how closely it does so, from 0 to 1

    def offsets(self, before: np.ndarray, readings: np.ndarray, after: np.ndarray) -> np.ndarray:
        """How far each member stood, at `readings`, from halfway between two other readings of the point."""
        return self.level[:, readings] - (self.level[:, before] + self.level[:, after]) / 2


def pool_of(point: Scaled, members: Sequence[Scaled]) -> Pool:
    span = min(max(len(point) // 8, 2), LONGEST_SPAN)
    ends = np.arange(span, len(point), max(1, len(point) // MOST_SPANS))
    time, level, smooth = point.time.copy(), *(np.empty((len(members), len(point))) for _ in range(2))
    for row, member in enumerate(members):
        _at_rounds(time, member.time.copy(), member.level, member.smooth, level[row], smooth[row])
    kinship, proportion = likeness(*(one.take(ends, -1) - one.take(ends - span, -1) for one in (point.smooth, smooth)))
    line = point.point.line if point.point.line_is_given else None
    same_line = np.array([member.point.line_is_given and member.point.line == line for member in members], bool)
    is_cause = np.array([member.point.load not in ("", point.point.load) for member in members], bool)
    return Pool(members, level, is_cause, same_line, proportion, np.abs(kinship))


def around(start: np.ndarray, stop: np.ndarray, peak: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    """For each run: the reading before it, its peak, and the reading after. At an end, the one side stands for both."""
    return np.where(start > 0, start - 1, stop), peak, np.where(stop < count, stop, start - 1)


@kernel
def _at_rounds(
    time: np.ndarray, theirs: np.ndarray, level: np.ndarray, smooth: np.ndarray, read: np.ndarray, near: np.ndarray
) -> None:
    """Write a member's nearest `smooth` value to `near`, and its `level` to `read` if that is of the same round.

    Two readings are of one round if they are nearer in time than half the way to this point's next or last.
    """
    nearest, last = 0, len(time) - 1
    for at in range(len(time)):
        now = time[at]
        while nearest + 1 < len(theirs) and theirs[nearest + 1] - now < now - theirs[nearest]:
            nearest += 1
        before, after = time[at - 1 if at else 1], time[at + 1 if at < last else at - 1]
        reach = min(abs(now - before), abs(after - now))
        read[at], near[at] = level[nearest] if 2 * abs(theirs[nearest] - now) <= reach else np.nan, smooth[nearest]


def likeness(own: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's correlation with `own`, and the factor that brings it to that size and sign.

    A move counts as no more than twice the mean, so that an error or a step decides nothing.
    """
    products, mine, theirs = sums = np.empty((3, len(others)))
    _sum_clipped(own, others, sums)
    mine, theirs = np.sqrt(mine) + 1e-9, np.sqrt(theirs) + 1e-9
    correlation = (products / mine / theirs).round(6)  # so that ties fall the same way in any unit
    return correlation, np.sign(correlation) * mine / theirs


@summing_kernel
def _sum_clipped(own: np.ndarray, others: np.ndarray, sums: np.ndarray) -> None:
    """Over each row's places that are not NaN: the products with `own`, the squares of `own`, and the row's squares."""
    own_most = 2 * _mean_size(own)
    for row in range(len(others)):
        most, products, mine, theirs = 2 * _mean_size(others[row]), 0.0, 0.0, 0.0
        for at in range(len(own)):
            read = others[row, at] == others[row, at]
            first = min(max(own[at], -own_most), own_most) if read else 0.0
            second = min(max(others[row, at], -most), most) if read else 0.0
            products, mine, theirs = products + first * second, mine + first * first, theirs + second * second
        sums[0, row], sums[1, row], sums[2, row] = products, mine, theirs


@summing_kernel
def _mean_size(values: np.ndarray) -> float:
    total, count = 0.0, 0
    for at in range(len(values)):
        total += abs(values[at]) if values[at] == values[at] else 0.0
        count += values[at] == values[at]
    return total / max(count, 1)
