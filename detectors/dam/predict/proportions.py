"""Rounds in which several points jump: a flood moves them in their usual proportions, and a faulty round does not.

A record flood is far larger than the moves that the gains were fitted to, so the proportions are taken from how
the points move together over weeks.
"""

from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.predict.pool import PoolReadings
from truegauge.detectors.dam.robust import quantile, slow_gains
from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.dam.settings import WitnessSettings
from truegauge.detectors.kernel import kernel

LONGEST_SPAN = 30  # readings over which proportions are taken
MOST_CHANGES = 200  # about so many over that span are enough
ALONE = 5  # a jump this many times what the others did is no joint one
NEAREST = 4  # points that cannot vouch for a jump without their zone, but can save it from rejection


class JointJumps(NamedTuple):
    """For each change from one reading to the next."""

    predicted: np.ndarray
    doubtful: np.ndarray  # not in the usual proportions, nor so far from them as to be a fault
    seconded: np.ndarray  # the nearest points on other lines jumped the same way, though the zone did not


class _Rule(NamedTuple):
    """The settings that the kernels need."""

    joint_jump: float
    usual_misfit: float
    zone_misfit: float
    faulty_misfit: float


def weigh_joint_jumps(
    track: Scaled, own: np.ndarray, company: PoolReadings, predicted: np.ndarray, settings: WitnessSettings
) -> JointJumps:
    """Revise the witnesses' `predicted` changes where this point and others jump at once.

    The points that it follows closely say how large the jump should have been. If there are none, and most of its
    zone jumped, those that did say so.
    """
    found = JointJumps(predicted.copy(), np.zeros(len(own), bool), np.zeros(len(own), bool))
    least = settings.joint_jump * track.step[1:]
    jumps = (np.abs(own) > least).nonzero()[0]
    if len(jumps):
        count = len(track.smooth)
        span = min(max(count // 8, 2), LONGEST_SPAN)
        ends = np.arange(span, count, max(1, count // MOST_CHANGES))
        gains, left, _ = slow_gains(track.smooth.astype(np.float64), company.smooth, ends, span)
        size = np.abs(own[jumps])
        large, record = size > 2 * least[jumps], size > settings.record_ranges * np.ptp(track.smooth)
        rule = _Rule(*(float(getattr(settings, name)) for name in _Rule._fields))
        _weigh(own, jumps, large, record, company, gains, left, rule, found)
    return found


@kernel
def _weigh(
    own: np.ndarray,
    jumps: np.ndarray,
    large: np.ndarray,
    record: np.ndarray,
    company: PoolReadings,
    gains: np.ndarray,
    left: np.ndarray,
    rule: _Rule,
    found: JointJumps,
) -> None:
    members = len(gains)
    votes, voters = np.empty(members + 1), np.empty(members, np.bool_)
    for number, jump in enumerate(jumps):
        theirs = company.changes[:, jump]
        all_jumps = zone_jumps = zone_read = close_read = 0
        for member in range(members):
            read, jumped = not np.isnan(theirs[member]), abs(theirs[member]) > rule.joint_jump / 2
            all_jumps, close_read = all_jumps + jumped, close_read + (read and left[member] < rule.usual_misfit)
            if member < company.in_zone:
                zone_jumps, zone_read = zone_jumps + jumped, zone_read + read
        zone_jumped = zone_jumps > zone_read / 2
        if not zone_jumped and all_jumps < 2:
            continue

        other_lines = along = 0
        for member in range(members):
            votes[member] = gains[member] * theirs[member] / own[jump]  # 1 is just what this point did
            joined = abs(theirs[member]) > rule.joint_jump / 2 and left[member] < rule.zone_misfit
            if close_read:
                voters[member] = not np.isnan(theirs[member]) and left[member] < rule.usual_misfit
            else:
                voters[member] = zone_jumped and joined and member < company.in_zone
            if not company.same_line[member]:
                other_lines += voters[member]
                along += member < NEAREST and joined and votes[member] > 1 / ALONE
        count = 0
        for member in range(members):
            if voters[member] and not (other_lines and company.same_line[member]):  # its line only if no other
                votes[count] = votes[member]
                count += 1
        if count:
            share = found.predicted[jump] / own[jump]
            share, found.doubtful[jump] = _explained(votes, count, share, large[number], record[number], rule)
            found.predicted[jump] = share * own[jump]
        else:
            found.seconded[jump] = along > NEAREST / 2


@kernel
def _explained(
    votes: np.ndarray, count: int, predicted: float, large: bool, record: bool, rule: _Rule
) -> tuple[float, bool]:
    """The share of a jump that the first `count` votes explain, and whether it stays doubtful."""
    voted = quantile(votes[:count], 0.5)
    share = voted if abs(voted - 1) < abs(predicted - 1) else predicted
    if not large or quantile(np.abs(votes[:count]), 0.5) < 1 / ALONE:
        return share, False
    # With enough others, the point has no say: it may have an error of its own on the day of a flood.
    votes[count] = 1
    voices = votes[: count + (count <= 2)]
    middle, apart, size = quantile(voices, 0.5), 0.0, 0.0
    for voice in voices:
        apart, size = apart + abs(voice - middle), size + abs(voice)
    unusual = apart / size > rule.usual_misfit
    if apart / size > rule.faulty_misfit or (unusual and record):
        return 0.0, False  # no witness counts, so it is judged by its length like any other jump
    return share, unusual or record
