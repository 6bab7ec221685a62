"""Rounds in which most points jump: a flood moves them in their usual proportions, and a faulty round does not.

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


class JointJumps(NamedTuple):
    """For each change from one reading to the next."""

    predicted: np.ndarray
    doubtful: np.ndarray  # not in the usual proportions, nor so far from them that it must be a fault


def weigh_joint_jumps(
    track: Track,
    changes: np.ndarray,
    smooth: np.ndarray,
    same_line: np.ndarray,
    in_zone: int,
    predicted: np.ndarray,
    settings: WitnessSettings,
) -> JointJumps:
    """Revise the witnesses' `predicted` changes where this point and most of its zone, or of its pool, jump at once."""
    own = np.diff(track.level)
    found = JointJumps(predicted.copy(), np.zeros(len(own), bool))
    jumps = np.flatnonzero(np.abs(own) > settings.joint_jump * track.step[1:])
    theirs = changes[:, jumps]
    joint = _most_jump(theirs, settings) | _most_jump(theirs[:in_zone], settings)
    if not joint.any():
        return found
    gains = _proportions(track.smooth, smooth, settings.usual_misfit)
    if np.isfinite(gains[~same_line]).any():
        gains[same_line] = np.nan
    reach = settings.record_ranges * np.ptp(track.smooth)
    for jump, votes in zip(jumps[joint], (theirs[:, joint] * gains[:, None]).T, strict=True):
        if not len(votes := votes[~np.isnan(votes)]):
            continue
        middle = quantile(votes * np.sign(own[jump])) * np.sign(own[jump])
        if abs(middle - own[jump]) < abs(predicted[jump] - own[jump]):
            found.predicted[jump] = middle
        if (
            abs(own[jump]) < 2 * settings.joint_jump * track.step[jump + 1]
            or quantile(np.abs(votes)) < abs(own[jump]) / 5
        ):
            continue
        # With enough others, the point has no say: it may have an error of its own on the day of a flood.
        voices = votes if len(votes) > 2 else np.append(votes, own[jump])
        misfit = np.abs(voices - quantile(voices)).mean() / np.abs(voices).mean()
        unusual, beyond = misfit > settings.usual_misfit, abs(own[jump]) > reach
        if misfit > settings.faulty_misfit or (unusual and beyond):
            found.predicted[jump] = 0  # no witness counts, so it is judged by its length like any other jump
        else:
            found.doubtful[jump] = unusual or beyond
    return found


def _most_jump(changes: np.ndarray, settings: WitnessSettings) -> np.ndarray:
    return (np.abs(changes) > settings.joint_jump / 2).sum(axis=0) > (~np.isnan(changes)).sum(axis=0) / 2


def _proportions(level: np.ndarray, levels: np.ndarray, misfit: float) -> np.ndarray:
    """This point's slow change for a unit change of each other; NaN for those that it does not follow closely."""
    span = min(max(len(level) // 8, 2), LONGEST_SPAN)
    ends = np.arange(span, len(level), max(1, len(level) // MOST_CHANGES))
    gains, left = slow_gains(level[ends] - level[ends - span], levels[:, ends] - levels[:, ends - span])
    return np.where(left < misfit, gains, np.nan)
