"""Rounds in which several points jump: a flood moves them in their usual proportions, and a faulty round does not.

A record flood is far larger than the moves that the gains were fitted to, so the proportions are taken from how
the points move together over weeks.
"""

from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.robust import quantile, slow_gains
from truegauge.detectors.dam.settings import WitnessSettings
from truegauge.detectors.dam.tracks import Track

LONGEST_SPAN = 30  # readings over which proportions are taken
MOST_CHANGES = 200  # about so many over that span are enough
ALONE = 5  # a jump this many times what the others did is no joint one
NEAREST = 4  # points that cannot vouch for a jump without their zone, but can save it from rejection


class Company(NamedTuple):
    """The pool in the rounds of one point, a row for each member, the nearest of its zone first."""

    changes: np.ndarray  # NaN where it was not read
    smooth: np.ndarray
    same_line: np.ndarray
    same_zone: np.ndarray


class JointJumps(NamedTuple):
    """For each change from one reading to the next."""

    predicted: np.ndarray
    doubtful: np.ndarray  # not in the usual proportions, nor so far from them as to be a fault
    seconded: np.ndarray  # the nearest points on other lines jumped the same way, though the zone did not


def weigh_joint_jumps(track: Track, company: Company, predicted: np.ndarray, settings: WitnessSettings) -> JointJumps:
    """Revise the witnesses' `predicted` changes where this point and others jump at once.

    The points that it follows closely say how large the jump should have been. If there are none, and most of its
    zone jumped, those that did say so.
    """
    own = np.diff(track.level)
    found = JointJumps(predicted.copy(), np.zeros(len(own), bool), np.zeros(len(own), bool))
    jumps = np.flatnonzero(np.abs(own) > settings.joint_jump * track.step[1:])
    theirs = company.changes[:, jumps]
    read, jumped = ~np.isnan(theirs), np.abs(theirs) > settings.joint_jump / 2
    zone_jumped = jumped[company.same_zone].sum(axis=0) > read[company.same_zone].sum(axis=0) / 2
    joint = np.flatnonzero(zone_jumped | (jumped.sum(axis=0) >= 2))
    if not len(joint):
        return found

    gains, left = _proportions(track, company)
    close, loose = left < settings.usual_misfit, left < settings.zone_misfit
    reach = settings.record_ranges * np.ptp(track.smooth)
    for column, jump in zip(joint, jumps[joint], strict=True):
        votes = gains * theirs[:, column] / own[jump]  # 1 is just what this point did
        voters = read[:, column] & close
        if zone_jumped[column] and not voters.any():
            voters = jumped[:, column] & loose & company.same_zone
        if (voters & ~company.same_line).any():  # its own line speaks only if no other does
            voters &= ~company.same_line
        if voters.any():
            large = abs(own[jump]) > 2 * settings.joint_jump * track.step[jump + 1]
            share, found.doubtful[jump] = _explained(
                votes[voters], predicted[jump] / own[jump], large, abs(own[jump]) > reach, settings
            )
            found.predicted[jump] = share * own[jump]
        else:
            along = loose & ~company.same_line & jumped[:, column] & (votes > 1 / ALONE)
            found.seconded[jump] = along[:NEAREST].sum() > NEAREST / 2
    return found


def _proportions(track: Track, company: Company) -> tuple[np.ndarray, np.ndarray]:
    count = len(track.smooth)
    span = min(max(count // 8, 2), LONGEST_SPAN)
    ends = np.arange(span, count, max(1, count // MOST_CHANGES))
    return slow_gains(*(level[..., ends] - level[..., ends - span] for level in (track.smooth, company.smooth)))


def _explained(
    votes: np.ndarray, predicted: float, large: bool, record: bool, settings: WitnessSettings
) -> tuple[float, bool]:
    """The share of a jump that the others explain, and whether it stays doubtful."""
    share = min(predicted, quantile(votes), key=lambda share: abs(share - 1))
    if not large or quantile(np.abs(votes)) < 1 / ALONE:
        return share, False
    # With enough others, the point has no say: it may have an error of its own on the day of a flood.
    voices = votes if len(votes) > 2 else np.append(votes, 1)
    misfit = np.abs(voices - quantile(voices)).mean() / np.abs(voices).mean()
    unusual = misfit > settings.usual_misfit
    if misfit > settings.faulty_misfit or (unusual and record):
        return 0, False  # no witness counts, so it is judged by its length like any other jump
    return share, unusual or record
