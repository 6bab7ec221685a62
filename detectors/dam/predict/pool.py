"""A point's pool of possible witnesses, brought to the times at which that point was read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.kernel import kernel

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
    spans = np.array([ends - span, ends])
    time, span_times = point.time.copy(), point.time[spans].astype(float)
    level, smooth = np.empty((len(members), len(point))), np.empty((len(members), *spans.shape))
    for row, member in enumerate(members):
        if len(member) == len(point) and (member.time == time).all():
            level[row], smooth[row] = member.level, member.smooth[spans]
        else:
            _in_same_round(time, member.time.copy(), member.level, level[row])
            smooth[row] = np.interp(span_times, member.time, member.smooth)
    kinship, proportion = likeness(point.smooth[ends] - point.smooth[ends - span], smooth[:, 1] - smooth[:, 0])
    line = point.point.line if point.point.line_is_given else None
    same_line = np.array([member.point.line_is_given and member.point.line == line for member in members], bool)
    is_cause = np.array([member.point.load not in ("", point.point.load) for member in members], bool)
    return Pool(members, level, is_cause, same_line, proportion, np.abs(kinship))


def around(start: np.ndarray, stop: np.ndarray, peak: np.ndarray, count: int) -> tuple[np.ndarray, ...]:
    """For each run: the reading before it, its peak, and the reading after. At an end, the one side stands for both."""
    return np.where(start > 0, start - 1, stop), peak, np.where(stop < count, stop, start - 1)


@kernel
def _in_same_round(time: np.ndarray, theirs: np.ndarray, values: np.ndarray, found: np.ndarray) -> None:
    """Two readings are of one round if they are nearer in time than half the way to this point's next or last."""
    nearest, last = 0, len(time) - 1
    for at in range(len(time)):
        now = time[at]
        while nearest + 1 < len(theirs) and theirs[nearest + 1] - now < now - theirs[nearest]:
            nearest += 1
        before, after = time[at - 1 if at else 1], time[at + 1 if at < last else at - 1]
        reach = min(abs(now - before), abs(after - now))
        found[at] = values[nearest] if 2 * abs(theirs[nearest] - now) <= reach else np.nan


def likeness(own: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's correlation with `own`, and the factor that brings it to that size and sign.

    A move counts as no more than twice the mean, so that an error or a step decides nothing.
    """
    unread, others = np.isnan(others), others.copy()
    others[unread] = 0
    read = 1.0 - unread
    most = (2 * np.abs(others).sum(axis=1) / np.maximum(read.sum(axis=1), 1))[:, None]
    others.clip(-most, most, out=others)
    own_most = 2 * np.abs(own).sum() / len(own)
    own = own.clip(-own_most, own_most)
    mine, theirs = np.sqrt(read @ own**2) + 1e-9, np.sqrt(np.vecdot(others, others)) + 1e-9
    correlation = (others @ own / mine / theirs).round(6)  # so that ties fall the same way in any unit
    return correlation, np.sign(correlation) * mine / theirs
