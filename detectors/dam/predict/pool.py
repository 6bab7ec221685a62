"""A point's pool of possible witnesses, brought to the times at which that point was read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.screen.scaled import Scaled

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
    level, slow = np.empty((len(members), len(point))), np.empty((len(members), len(ends)))
    for row, member in enumerate(members):
        if len(member) == len(point) and (member.time == point.time).all():
            level[row], smooth = member.level, member.smooth
        else:
            level[row] = in_same_round(point.time, member.time, member.level)
            smooth = np.interp(point.time, member.time, member.smooth)
        slow[row] = smooth[ends] - smooth[ends - span]
    kinship, proportion = likeness(point.smooth[ends] - point.smooth[ends - span], slow)
    line = point.point.line if point.point.line_is_given else None
    same_line = np.array([member.point.line_is_given and member.point.line == line for member in members], bool)
    is_cause = np.array([member.point.load not in ("", point.point.load) for member in members], bool)
    return Pool(members, level, is_cause, same_line, proportion, np.abs(kinship))


def around(start: np.ndarray, stop: np.ndarray, peak: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    """For each run: the reading before it, its peak, and the reading after. At an end, the one side stands for both."""
    return np.where(start > 0, start - 1, stop), peak, np.where(stop < count, stop, start - 1)


def in_same_round(time: np.ndarray, theirs: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Two readings are of one round if they are nearer in time than half the way to this point's next or last."""
    later = np.searchsorted(theirs, time).clip(1, len(theirs) - 1)
    nearest = later - (time - theirs[later - 1] <= theirs[later] - time)
    gaps = np.diff(time)
    reach = np.minimum(np.append(gaps, gaps[-1]), np.append(gaps[0], gaps))
    return np.where(2 * np.abs(theirs[nearest] - time) <= reach, values[nearest], np.nan)


def likeness(own: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's correlation with `own`, and the factor that brings it to that size and sign.

    A move counts as no more than twice the mean, so that an error or a step decides nothing.
    """
    read = others == others
    others = np.where(read, others, 0)
    most = 2 * np.abs(others).sum(axis=1, keepdims=True) / np.maximum(read.sum(axis=1, keepdims=True), 1)
    others = np.minimum(np.maximum(others, -most), most)
    own = own.clip(-2 * np.abs(own).mean(), 2 * np.abs(own).mean())
    mine, theirs = np.sqrt(read @ own**2) + 1e-9, np.sqrt(np.einsum("ij,ij->i", others, others)) + 1e-9
    correlation = (others @ own / mine / theirs).round(6)  # so that ties fall the same way in any unit
    return correlation, np.sign(correlation) * mine / theirs
