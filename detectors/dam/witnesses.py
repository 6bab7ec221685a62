"""A point's witnesses, and the movement that they say it should have made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from truegauge.detectors.dam.robust import NORMAL_SPREAD, fit
from truegauge.detectors.dam.settings import WitnessSettings
from truegauge.detectors.dam.tracks import Track
from truegauge.detectors.kernel import kernel

LARGE_MOVE = 3.0  # usual steps: larger moves count as this much in correlations and means
TREND_WINDOW = 5  # changes: gains are fitted to what departs from their mean, since any two points share seasons
OTHER_LINES = 3  # witnesses sought off the point's own line
CALM = 0.6  # usual steps: the mean move in an ordinary round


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
    unrest: np.ndarray  # the mean move of the whole pool in that round


def hear(track: Track, pool: Sequence[Track], step: np.ndarray, settings: WitnessSettings) -> Testimony:
    """Choose the witnesses from the pool, leave out what each did alone, and weigh the rest."""
    own = np.diff(track.level)
    changes = np.diff(_in_rounds(track, pool), axis=1)
    read = ~np.isnan(changes[:, 1:] + changes[:, :-1])
    bends = np.where(read, _bends(changes), 0.0)
    own_bends = _bends(own)
    unrest = np.full(len(step), CALM)
    unrest[1:-1] = (np.abs(bends).sum(axis=0) + CALM / 2) / (read.sum(axis=0) + 1 / 2)

    own_power = read @ own_bends**2
    correlation = bends @ own_bends / np.sqrt(own_power * (bends**2).sum(axis=1) + 1e-9)
    lines = np.array([other.series.point.line == track.series.point.line for other in pool], bool)
    chosen = _choose(correlation, read.sum(axis=1), lines, settings)
    if not len(chosen):
        return Testimony([], np.zeros((0, len(step)), bool), np.zeros(len(step)), unrest)

    # Each witness is first brought to the point's own size and sign, so that they can be compared.
    correlation, read, bends = correlation[chosen], read[chosen], bends[chosen]
    ratio = np.sign(correlation) * (read @ np.abs(own_bends)) / np.abs(bends).sum(axis=1)
    moves = changes[chosen] * ratio[:, None]
    apart = NORMAL_SPREAD * np.abs(bends * ratio[:, None] - own_bends * read).sum(axis=1) / read.sum(axis=1)
    believed = np.zeros(moves.shape, bool)
    voters = _lines([pool[number] for number in chosen] + [track], np.abs(correlation))
    _believe(own, moves, settings.lone_move * apart, settings.line_move * step, voters, believed)
    moves = _fill(moves, believed, correlation**2)

    gains = fit(_quick(moves) / step[1:], _quick(own) / step[1:], settings.ridge)
    witnesses = [
        Witness(other.series.point.name, float(gain * track.scale / other.scale), float(together * sign))
        for other, gain, together in zip((pool[number] for number in chosen), gains * ratio, correlation, strict=True)
        for sign in [np.sign(track.scale) * np.sign(other.scale)]
    ]
    present = np.concatenate([believed[:, :1], believed], axis=1)
    return Testimony(witnesses, present, np.concatenate([[0.0], np.cumsum(gains @ moves)]), unrest)


def _in_rounds(track: Track, pool: Sequence[Track]) -> np.ndarray:
    """Each other point's level in the rounds of this one; NaN where it was not read."""
    levels = np.full((len(pool), len(track.level)), np.nan)
    time = np.array(track.series.time)
    for other, level in zip(pool, levels, strict=True):
        _match(time, np.array(other.series.time), np.array(other.level), level)
    return levels


def _bends(changes: np.ndarray) -> np.ndarray:
    """How far each reading stands out from the two beside it."""
    return np.clip((changes[..., :-1] - changes[..., 1:]) / 2, -LARGE_MOVE, LARGE_MOVE)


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


def _lines(voters: Sequence[Track], correlation: np.ndarray) -> np.ndarray:
    """A number for each voter's line; all alike if no good witness is on another line, to speak against this one."""
    names = [voter.series.point.line for voter in voters]
    lines = np.array([names.index(name) for name in names])
    good = correlation >= 0.7 * correlation.max()
    return lines if (lines[:-1][good] != lines[-1]).any() else np.zeros_like(lines)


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
    own: np.ndarray, moves: np.ndarray, lone: np.ndarray, line: np.ndarray, lines: np.ndarray, believed: np.ndarray
) -> None:
    """Believe a move if another point goes nearly as far, and, for a large move, a point on another line does."""
    count = len(moves)
    for change in range(len(own)):
        for witness in range(count):
            move = moves[witness, change]
            if not abs(move) > min(lone[witness], line[change]):
                believed[witness, change] = not np.isnan(move)
                continue
            farthest, farthest_elsewhere, elsewhere = 0.0, 0.0, False
            for voter in range(count + 1):
                vote = own[change] if voter == count else moves[voter, change]
                if voter != witness and not np.isnan(vote):
                    vote = vote if move > 0 else -vote
                    farthest = max(farthest, vote)
                    if lines[voter] != lines[witness]:
                        farthest_elsewhere, elsewhere = max(farthest_elsewhere, vote), True
            seconded = abs(move) <= 1.5 * farthest + lone[witness]
            beyond_line = not elsewhere or abs(move) <= 2 * farthest_elsewhere + line[change]
            believed[witness, change] = seconded and beyond_line
