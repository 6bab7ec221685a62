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


class Company(NamedTuple):
    """The pool in the rounds of one point, a row for each member."""

    changes: np.ndarray  # NaN where it was not read
    smooth: np.ndarray
    same_line: np.ndarray
    same_zone: np.ndarray


def weigh_joint_jumps(
    track: Track, company: Company, predicted: np.ndarray, settings: WitnessSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Revise the witnesses' `predicted` changes where this point and others jump at once.

    Also mark the changes that are doubtful: not in the usual proportions, nor so far from them as to be a fault.
    """
    own, predicted, doubtful = np.diff(track.level), predicted.copy(), np.zeros(len(predicted), bool)
    reach = settings.record_ranges * np.ptp(track.smooth)
    for jump, votes in _votes(track, company, own, settings):
        size, votes = abs(own[jump]), votes * np.sign(own[jump])
        middle = quantile(votes)
        if abs(middle - size) < abs(predicted[jump] - own[jump]):
            predicted[jump] = middle * np.sign(own[jump])
        if quantile(np.abs(votes)) < size / ALONE or size < 2 * settings.joint_jump * track.step[jump + 1]:
            continue
        # With enough others, the point has no say: it may have an error of its own on the day of a flood.
        voices = votes if len(votes) > 2 else np.append(votes, size)
        misfit = np.abs(voices - quantile(voices)).mean() / np.abs(voices).mean()
        unusual = misfit > settings.usual_misfit
        if misfit > settings.faulty_misfit or (unusual and size > reach):
            predicted[jump] = 0  # no witness counts, so it is judged by its length like any other jump
        else:
            doubtful[jump] = unusual or size > reach
    return predicted, doubtful


def _votes(track: Track, company: Company, own: np.ndarray, settings: WitnessSettings) -> list[tuple[int, np.ndarray]]:
    """For each joint jump, how large each voter says it should have been.

    The voters are the points that this one follows closely and, if most of its zone jumped, the rest of the zone.
    """
    jumps = np.flatnonzero(np.abs(own) > settings.joint_jump * track.step[1:])
    theirs = company.changes[:, jumps]
    read, jumped = ~np.isnan(theirs), np.abs(theirs) > settings.joint_jump / 2
    zone_jumped = jumped[company.same_zone].sum(axis=0) > read[company.same_zone].sum(axis=0) / 2
    joint = np.flatnonzero(zone_jumped | (jumped.sum(axis=0) >= 2))
    if not len(joint):
        return []

    span = min(max(len(own) // 8, 2), LONGEST_SPAN)
    ends = np.arange(span, len(track.smooth), max(1, len(own) // MOST_CHANGES))
    gains, left = slow_gains(*(level[..., ends] - level[..., ends - span] for level in (track.smooth, company.smooth)))
    close, loose = left < settings.usual_misfit, company.same_zone & (left < settings.zone_misfit)
    found = []
    for jump in joint:
        voters = read[:, jump] & close
        if zone_jumped[jump] and not voters.any():
            voters = read[:, jump] & loose
        if (voters & ~company.same_line).any():  # its own line speaks only if no other does
            voters &= ~company.same_line
        if voters.any():
            found.append((int(jumps[jump]), gains[voters] * theirs[voters, jump]))
    return found
