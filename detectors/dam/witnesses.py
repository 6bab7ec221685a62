"""A point's witnesses, and the movement that they say it should have made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from truegauge.detectors.dam.proportions import Company, weigh_joint_jumps
from truegauge.detectors.dam.robust import NORMAL_SPREAD, fit
from truegauge.detectors.dam.settings import WitnessSettings
from truegauge.detectors.dam.tracks import Pool, Track
from truegauge.detectors.kernel import kernel

LARGE_MOVE = 2.5  # usual steps: larger moves count as this much in correlations and means
LINE_MOVE = 6.0  # the same for the unrest of a line, which must not hide a logger's fault
TREND_WINDOW = 5  # changes: gains are fitted to what departs from their mean, since any two points share seasons
GOOD_WITNESS = 0.6  # of the best correlation
MANY_VOTERS = 4  # good witnesses
OTHER_LINES = 3  # witnesses sought off the point's own line


class Witness(NamedTuple):
    name: str
    gain: float  # the point's unit for each unit of the witness
    correlation: float


@dataclass(frozen=True)
class Testimony:
    """What the other points say of each reading of one point, in its usual steps."""

    witnesses: list[Witness]
    present: np.ndarray  # witnesses by readings: who was read in that round, and was believed
    carried: np.ndarray  # the level that the point would have if it only followed its witnesses
    doubtful: np.ndarray  # many points jumped out and back, but not in their usual proportions
    seconded: np.ndarray  # the nearest points jumped out and back with it, though its zone did not
    unrest: np.ndarray  # the mean move of the whole pool in that round
    line_unrest: np.ndarray  # and of those on the point's own line


def hear(track: Track, pool: Pool, smooth: np.ndarray, settings: WitnessSettings) -> Testimony:
    """Ask the pool how far the point should have moved between each reading and the next."""
    changes = np.diff(_in_rounds(track, pool.tracks), axis=1)
    bends = (changes[:, :-1] - changes[:, 1:]) / 2  # how far each reading stands out from the two beside it
    read = ~np.isnan(bends)
    bends[~read] = 0
    same_line = np.array([other.series.point.line == track.series.point.line for other in pool.tracks], bool)
    line_unrest = _mean_move(bends[same_line].clip(-LINE_MOVE, LINE_MOVE), read[same_line])
    bends = bends.clip(-LARGE_MOVE, LARGE_MOVE)

    witnesses, believed, predicted = _predict(track, pool.tracks, changes, bends, read, same_line, settings)
    company = Company(changes, smooth, same_line, np.arange(len(changes)) < pool.in_zone)
    joint = weigh_joint_jumps(track, company, predicted, settings)
    return Testimony(
        witnesses,
        present=np.concatenate([believed[:, :1], believed], axis=1),
        carried=np.concatenate([[0.0], np.cumsum(joint.predicted)]),
        doubtful=_out_and_back(joint.doubtful),
        seconded=_out_and_back(joint.seconded),
        unrest=_mean_move(bends, read),
        line_unrest=line_unrest,
    )


def _predict(
    track: Track,
    pool: Sequence[Track],
    changes: np.ndarray,
    bends: np.ndarray,
    read: np.ndarray,
    same_line: np.ndarray,
    settings: WitnessSettings,
) -> tuple[list[Witness], np.ndarray, np.ndarray]:
    """Choose the witnesses, leave out what each did alone, and weigh the rest."""
    own, step = np.diff(track.level), track.step[1:].astype(np.float64)
    own_bends = ((own[:-1] - own[1:]) / 2).clip(-LARGE_MOVE, LARGE_MOVE)
    correlation = bends @ own_bends / np.sqrt((read @ own_bends**2) * (bends**2).sum(axis=1) + 1e-9)
    chosen = _choose(correlation, read.sum(axis=1), same_line, settings)
    if not len(chosen):
        return [], np.zeros((0, len(own)), bool), np.zeros(len(own))
    others, correlation, read, bends = [pool[one] for one in chosen], correlation[chosen], read[chosen], bends[chosen]

    # Each witness is first brought to the point's own size and sign, so that they can be compared.
    ratio = np.sign(correlation) * (read @ np.abs(own_bends)) / np.abs(bends).sum(axis=1)
    moves = changes[chosen] * ratio[:, None]
    apart = NORMAL_SPREAD * np.abs(bends * ratio[:, None] - own_bends * read).sum(axis=1) / read.sum(axis=1)
    lines = [voter.series.point.line for voter in (*others, track)]
    believed = _believed(own, moves, settings.lone_move * apart, settings.line_move * step, lines, np.abs(correlation))
    moves = _fill(moves, believed, correlation**2)
    gains = fit(_quick(moves) / step, _quick(own) / step, settings.ridge)

    to_units = track.scale / np.array([other.scale for other in others])
    names = [other.series.point.name for other in others]
    witnesses = map(Witness, names, (gains * ratio * to_units).tolist(), (correlation * np.sign(to_units)).tolist())
    return list(witnesses), believed, gains @ moves


def _in_rounds(track: Track, pool: Sequence[Track]) -> np.ndarray:
    """Each other point's level in the rounds of this one; NaN where it was not read."""
    levels = np.full((len(pool), len(track.level)), np.nan)
    time = np.array(track.series.time)
    for other, level in zip(pool, levels, strict=True):
        _match(time, np.array(other.series.time), np.array(other.level), level)
    return levels


def _mean_move(bends: np.ndarray, read: np.ndarray) -> np.ndarray:
    return np.concatenate([[0.0], np.abs(bends).sum(axis=0) / (read.sum(axis=0) + 0.5), [0.0]])


def _out_and_back(changes: np.ndarray) -> np.ndarray:
    """The readings for which something holds of both the change before and the change after."""
    return np.concatenate([[False], changes[:-1] & changes[1:], [False]])


def _quick(changes: np.ndarray) -> np.ndarray:
    return changes - ndimage.uniform_filter1d(changes, TREND_WINDOW, mode="nearest")


def _choose(
    correlation: np.ndarray, rounds: np.ndarray, same_line: np.ndarray, settings: WitnessSettings
) -> np.ndarray:
    """The best correlated, with places kept for other lines: a line may fail as a whole."""
    evidence = np.abs(correlation) * np.sqrt(rounds)
    ranked = np.argsort(-evidence.round(6), kind="stable")
    ranked = ranked[evidence[ranked] > settings.least_evidence]
    kept_place = ~same_line[ranked] & (np.cumsum(~same_line[ranked]) <= OTHER_LINES)
    return ranked[np.sort(np.argsort(~kept_place, kind="stable")[: settings.most])]


def _believed(
    own: np.ndarray, moves: np.ndarray, lone: np.ndarray, line: np.ndarray, lines: list[str], correlation: np.ndarray
) -> np.ndarray:
    """Which of each witness's changes count. The point itself votes too, after its witnesses."""
    good = np.append(correlation >= GOOD_WITNESS * correlation.max(), True)
    believed = np.zeros(moves.shape, bool)
    _believe(own, moves, lone, line, np.array([lines.index(name) for name in lines]), good, believed)
    # The way into a spike and the way out of it go together, or half of it would stay as a step.
    spike = np.abs(moves[:, 1:] + moves[:, :-1]) < np.abs(moves[:, 1:] - moves[:, :-1]) / 2
    doubted = spike & ~(believed[:, 1:] & believed[:, :-1])
    believed[:, 1:] &= ~doubted
    believed[:, :-1] &= ~doubted
    return believed


def _fill(moves: np.ndarray, believed: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Where a witness was not read or not believed, the mean of the others stands in for it."""
    mean = weights @ np.where(believed, moves, 0.0) / (weights @ believed + weights.min() / 10)
    return np.where(believed, moves, mean)


@kernel
def _match(time: np.ndarray, other_time: np.ndarray, other_level: np.ndarray, matched: np.ndarray) -> None:
    """Two readings are of one round if they are nearer in time than half the way to this point's next or last."""
    nearest, last = 0, len(time) - 1
    for reading in range(len(time)):
        now = time[reading]
        while nearest + 1 < len(other_time) and other_time[nearest + 1] - now < now - other_time[nearest]:
            nearest += 1
        before = now - time[reading - 1] if reading > 0 else time[1] - now
        after = time[reading + 1] - now if reading < last else before
        if 2 * abs(other_time[nearest] - now) <= min(before, after):
            matched[reading] = other_level[nearest]


@kernel
def _believe(
    own: np.ndarray,
    moves: np.ndarray,
    lone: np.ndarray,
    line: np.ndarray,
    lines: np.ndarray,
    good: np.ndarray,
    believed: np.ndarray,
) -> None:
    """Believe a move if another point goes nearly as far: two others where there are many, as errors may coincide.

    A large move must also show on another line.
    """
    count = len(moves)
    for change in range(len(own)):
        for witness in range(count):
            move = moves[witness, change]
            if not abs(move) > min(lone[witness], line[change]):
                believed[witness, change] = not np.isnan(move)
                continue
            farthest, next_farthest, elsewhere, heard_elsewhere, heard = 0.0, 0.0, 0.0, 0, 0
            for voter in range(count + 1):
                vote = own[change] if voter == count else moves[voter, change]
                if voter != witness and not np.isnan(vote):
                    vote = vote if move > 0 else -vote
                    farthest, next_farthest = max(farthest, vote), max(next_farthest, min(farthest, vote))
                    heard += good[voter]
                    if lines[voter] != lines[witness]:
                        elsewhere = max(elsewhere, vote)
                        heard_elsewhere += good[voter]
            seconded = abs(move) <= 1.5 * (next_farthest if heard >= MANY_VOTERS else farthest) + lone[witness]
            beyond_line = heard_elsewhere == 0 or abs(move) <= 2 * elsewhere + line[change]
            believed[witness, change] = seconded and beyond_line
