"""What the learned score is told about each candidate.

Every number is free of unit, datum and sign: it is a share of the reading's own residual, in the same direction.
"""

from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.predict.pool import around
from truegauge.detectors.dam.predict.predictions import Predictions
from truegauge.detectors.dam.robust import quantile
from truegauge.detectors.kernel import kernel

NEARBY = 8  # readings on each side; the nearest is left out, as an error disturbs it
SIMILAR = 0.7  # a residual of this share is of like size


class Features(NamedTuple):
    """For each candidate."""

    table: np.ndarray  # a row of numbers for the network, with the LOF last
    alike: np.ndarray  # the share of the point's residuals that go nearly as far, the same way


def features_of(predictions: Predictions, readings: np.ndarray, lof: np.ndarray) -> Features:
    point, own, best, pool = predictions.point, predictions.own, predictions.best, predictions.pool
    off = np.copysign(np.maximum(np.abs(own.residual[readings]), 1e-6), own.residual[readings])
    size, left, same = np.abs(off), best.residual[readings] / off, np.ones(len(off))
    shares, sizes, others = np.empty((2, 6, len(off))), np.empty((2, 11, len(off))), np.empty((6, len(off)))
    for row, one in enumerate((own, best)):
        _describe(one.unexplained, one.residual, one.scale, one.ordered, readings, off, shares[row], sizes[row])
    bends = pool.offsets(*around(readings, readings + 1, readings, len(point)))
    _describe_pool(np.ascontiguousarray(bends), pool.same_line, pool.proportion, pool.kinship**4, off, others)
    more_shares = [left, predictions.with_loads.residual[readings] / off]
    more_sizes = [
        *(left, np.abs(1 - left), point.step[readings] / size, 1 / size, point.resolution / size),
        *point.gaps.take([readings - 1, readings], mode="clip"),
        *(same * _tails(best.residual[predictions.kept]), same * 30 / len(point), lof / 10),
    ]
    signed = np.arcsinh(2 * np.concatenate([*shares, more_shares, others]).clip(-4, 4))
    positive = np.log(np.concatenate([*sizes, more_sizes]).clip(0, 10) + 0.02)
    return Features(np.concatenate([_rain(predictions, readings, off), signed, positive]).T, sizes[0, -2] / 20)


@kernel
def _describe(
    level: np.ndarray,
    residual: np.ndarray,
    scale: np.ndarray,
    ordered: np.ndarray,
    readings: np.ndarray,
    offs: np.ndarray,
    changes: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """For one prediction: three changes on each side of a reading, its shape, and how large other residuals are."""
    count, mean = len(level), 0.0
    for each in ordered:
        mean += min(abs(each), 5) / count
    for column in range(len(readings)):
        at, off, size = readings[column], offs[column], abs(offs[column])
        for lag in range(-3, 3):
            change = level[at + lag + 1] - level[at + lag] if 0 <= at + lag < count - 1 else 0.0
            changes[lag + 3, column] = change / off
        into, out = changes[2, column], changes[3, column]
        rough = abs(changes[1, column] - (into + out) / 2) + abs(changes[4, column] - (into + out) / 2)
        total = largest = second = 0.0
        for lag in range(-NEARBY, NEARBY + 1):
            nearby = abs(residual[(at + lag) % count]) if abs(lag) > 1 else 0.0
            total, largest, second = total + nearby, max(largest, nearby), max(second, min(largest, nearby))
        similar, below, above = SIMILAR * abs(residual[at]), 0, 0
        while below < count // 2 and ordered[below] < -similar:
            below += 1
        while above < count // 2 and ordered[-1 - above] >= similar:
            above += 1
        high, low = (ordered[-1 - count // 20], above), (-ordered[count // 20], below)
        (reach, alike), (mirror_reach, mirrored) = (high, low) if off > 0 else (low, high)
        for row, number in enumerate((
            min(into, -out), abs(into + out), rough / 2,
            scale[at] / size, (total - largest - second) / (2 * NEARBY - 4) / size, second / size, mean / size,
            reach / size, mirror_reach / size, 20 * alike / count, 20 * mirrored / count,
        )):  # fmt: skip
            sizes[row, column] = number


@kernel
def _describe_pool(
    bends: np.ndarray,
    same_line: np.ndarray,
    proportion: np.ndarray,
    weights: np.ndarray,
    offs: np.ndarray,
    shares: np.ndarray,
) -> None:
    """How far the other points moved in that round, how many were read, and what their proportions call for."""
    for column in range(len(offs)):
        count = weight = moved = weighted = votes = best = 0.0
        for member in range(len(bends)):
            bend, own = bends[member, column], weights[member]
            if bend == bend and not same_line[member]:
                vote, size = own * min(max(bend * proportion[member] / offs[column], -1.5), 1.5), min(abs(bend), 5)
                count, weight, moved, weighted = count + 1, weight + own, moved + size, weighted + own * size
                votes, best = votes + vote, max(best, vote)
        for row, number in enumerate((
            moved / (2 * count + 1), weighted / (2 * weight + 0.1), count / (count + 2), weight / (weight + 1),
            votes / (weight + 0.1), best,
        )):  # fmt: skip
            shares[row, column] = number


def _tails(residual: np.ndarray) -> float:
    """About 1 for normal scatter, and more where a few residuals are far larger than most."""
    size = np.abs(residual)
    return quantile(size, 0.97) / (3.2 * quantile(size, 0.5) + 0.01)


def _rain(predictions: Predictions, readings: np.ndarray, off: np.ndarray) -> np.ndarray:
    """Whether rain moves the point the way that this reading went, and how much of a storm there was."""
    rains = [cause for cause in predictions.rains if cause.matters]
    if not rains:
        return np.zeros((3, len(off)))
    rain = max(rains, key=lambda cause: abs(cause.correlation))
    way, wet = np.sign(rain.correlation * off), np.sqrt(np.minimum(rain.amount[readings] / rain.storm, 2))
    return np.array([way * abs(rain.correlation) * 2, wet * (way > 0), wet * (way < 0)])
