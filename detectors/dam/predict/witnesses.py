"""A point's witnesses, and the movement that they say it should have made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.predict.pool import PoolReadings
from truegauge.detectors.dam.predict.proportions import weigh_joint_jumps
from truegauge.detectors.dam.robust import NORMAL_SPREAD, fit
from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.dam.settings import WitnessSettings
from truegauge.detectors.kernel import kernel, summing_kernel

LARGE_MOVE = 2.5  # usual steps: larger moves count as this much in correlations and means
LINE_MOVE = 6.0  # the same for the unrest of a line, which must not hide a logger's fault
# A spike leaves less than this share of its two ways. A coarse gauge often leaves just half: rounding must not decide.
SPIKE = 0.5 - 1e-9
GOOD_WITNESS = 0.6  # of the best correlation
MANY_VOTERS = 4  # good witnesses
OTHER_LINES = 3  # witnesses sought off the point's own line


class Witness(NamedTuple):
    name: str
    gain: float  # the point's unit for each unit of the witness
    correlation: float


@dataclass(frozen=True)
class WitnessPrediction:
    """What the other points say of each reading of one point, in its usual steps."""

    witnesses: list[Witness]
    present: np.ndarray  # witnesses by readings: who was read in that round, and was believed
    carried: np.ndarray  # the level that the point would have if it only followed its witnesses
    doubtful: np.ndarray  # many points jumped out and back, but not in their usual proportions
    seconded: np.ndarray  # the nearest points jumped out and back with it, though its zone did not
    unrest: np.ndarray  # the mean move of the whole pool in that round
    line_unrest: np.ndarray  # and of those on the point's own line


def hear(track: Scaled, company: PoolReadings, pool: Sequence[Scaled], settings: WitnessSettings) -> WitnessPrediction:
    """Ask the pool how far the point should have moved between each reading and the next."""
    own = track.level[1:] - track.level[:-1]
    witnesses, believed, predicted = _predict(track, own, company, pool, settings)
    joint = weigh_joint_jumps(track, own, company, predicted, settings)
    return WitnessPrediction(
        witnesses,
        present=np.concatenate([believed[:, :1], believed], axis=1),
        carried=np.concatenate([[0.0], joint.predicted.cumsum()]),
        doubtful=_out_and_back(joint.doubtful),
        seconded=_out_and_back(joint.seconded),
        unrest=_mean_move(company.changes, LARGE_MOVE),
        line_unrest=_mean_move(company.changes[company.same_line], LINE_MOVE),
    )


def _predict(
    track: Scaled, own: np.ndarray, company: PoolReadings, pool: Sequence[Scaled], settings: WitnessSettings
) -> tuple[list[Witness], np.ndarray, np.ndarray]:
    """Choose the witnesses, leave out what each did alone, and weigh the rest."""
    likeness = _likeness(own, company.changes)
    chosen = _choose(likeness[0], company.same_line, settings)
    if not len(chosen):
        return [], np.zeros((0, len(own)), bool), np.zeros(len(own))
    others, step = [pool[one] for one in chosen], track.step[1:].astype(np.float64)
    _, correlation, ratio, apart = likeness.take(chosen, axis=1)

    # Each witness is first brought to the point's own size and sign, so that they can be compared.
    moves = company.changes[chosen] * ratio[:, None]
    lines = [voter.series.point.line for voter in (*others, track)]
    believed = _believed(own, moves, settings.lone_move * apart, settings.line_move * step, lines, np.abs(correlation))
    _fill(moves, believed, correlation**2)
    gains = fit(_quick(moves, step), _quick(own[None], step)[0], settings.ridge)

    to_units = track.scale / np.array([other.scale for other in others])
    names = [other.series.point.name for other in others]
    witnesses = map(Witness, names, (gains * ratio * to_units).tolist(), (correlation * np.sign(to_units)).tolist())
    return list(witnesses), believed, gains @ moves


def _out_and_back(changes: np.ndarray) -> np.ndarray:
    """The readings for which something holds of both the change before and the change after."""
    both = np.zeros(len(changes) + 1, bool)
    both[1:-1] = changes[:-1] & changes[1:]
    return both


def _choose(evidence: np.ndarray, same_line: np.ndarray, settings: WitnessSettings) -> np.ndarray:
    """The best correlated, with places kept for other lines: a line may fail as a whole."""
    ranked = (-evidence.round(6)).argsort(kind="stable")
    ranked = ranked[evidence[ranked] > settings.least_evidence]
    kept_place = ~same_line[ranked] & ((~same_line[ranked]).cumsum() <= OTHER_LINES)
    return ranked[np.sort((~kept_place).argsort(kind="stable")[: settings.most])]


def _believed(
    own: np.ndarray, moves: np.ndarray, lone: np.ndarray, line: np.ndarray, lines: list[str], correlation: np.ndarray
) -> np.ndarray:
    """Which of each witness's changes count. The point itself votes too, after its witnesses."""
    good = np.append(correlation >= GOOD_WITNESS * correlation.max(), True)
    believed = np.zeros(moves.shape, bool)
    _believe(own, moves, lone, line, np.array([lines.index(name) for name in lines]), good, believed)
    return believed


@kernel
def _bend(before: float, after: float, most: float) -> float:
    """How far a reading stands out from the two beside it, from its two changes; 0 if one is NaN."""
    return 0.0 if np.isnan(before - after) else min(max((before - after) / 2, -most), most)


@summing_kernel
def _likeness(own: np.ndarray, changes: np.ndarray) -> np.ndarray:
    """Compare each member's bends with the point's, where both were read.

    Gives four rows: the correlation in standard errors, the correlation, the ratio that brings the member to the
    point's size and sign, and the spread of the difference that is then left.
    """
    found, mine, theirs = np.empty((4, len(changes))), np.empty(len(own) - 1), np.empty(len(own) - 1)
    for row, other in enumerate(changes):
        rounds = joint = my_squares = their_squares = my_size = their_size = apart = 0.0
        for at in range(len(mine)):
            read = 0.0 if np.isnan(other[at] - other[at + 1]) else 1.0
            mine[at] = my_bend = read * _bend(own[at], own[at + 1], LARGE_MOVE)
            theirs[at] = their_bend = _bend(other[at], other[at + 1], LARGE_MOVE)
            rounds, joint = rounds + read, joint + my_bend * their_bend
            my_squares, their_squares = my_squares + my_bend**2, their_squares + their_bend**2
            my_size, their_size = my_size + abs(my_bend), their_size + abs(their_bend)
        correlation = joint / np.sqrt(my_squares * their_squares + 1e-9)
        ratio = np.sign(correlation) * my_size / their_size
        for at in range(len(mine)):
            apart += abs(theirs[at] * ratio - mine[at])
        found[0, row], found[1, row] = abs(correlation) * np.sqrt(rounds), correlation
        found[2, row], found[3, row] = ratio, NORMAL_SPREAD * apart / rounds
    return found


@kernel
def _mean_move(changes: np.ndarray, most: float) -> np.ndarray:
    total, read = np.zeros(changes.shape[1] + 1), np.zeros(changes.shape[1] + 1)
    for other in changes:
        for at in range(len(other) - 1):
            total[at + 1] += abs(_bend(other[at], other[at + 1], most))
            read[at + 1] += not np.isnan(other[at] - other[at + 1])
    for at in range(len(total)):
        total[at] /= read[at] + 0.5
    return total


@kernel
def _quick(changes: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Each change less the mean of the five around it, since any two points share seasons; in local steps."""
    quick, last = np.empty(changes.shape), len(step) - 1
    for row, change in enumerate(changes):
        earliest = earlier = now = change[0]
        later = change[1]
        for at in range(len(step)):
            latest = change[min(at + 2, last)]
            quick[row, at] = (now - (earliest + earlier + now + later + latest) / 5) / step[at]
            earliest, earlier, now, later = earlier, now, later, latest
    return quick


@kernel
def _fill(moves: np.ndarray, believed: np.ndarray, weights: np.ndarray) -> None:
    """Where a witness was not read or not believed, the mean of the others stands in for it."""
    least = min(weights) / 10
    for change in range(moves.shape[1]):
        total, weight = 0.0, least
        for witness in range(len(moves)):
            if believed[witness, change]:
                total, weight = total + weights[witness] * moves[witness, change], weight + weights[witness]
        for witness in range(len(moves)):
            if not believed[witness, change]:
                moves[witness, change] = total / weight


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
    # The way into a spike and the way out of it go together, or half of it would stay as a step.
    for witness in range(count):
        believed_in = believed[witness, 0]
        for change in range(1, len(own)):
            way_in, way_out = moves[witness, change - 1], moves[witness, change]
            believed_out = believed[witness, change]
            if not (believed_in and believed_out) and abs(way_out + way_in) < SPIKE * abs(way_out - way_in):
                believed[witness, change - 1] = believed[witness, change] = False
            believed_in = believed_out
