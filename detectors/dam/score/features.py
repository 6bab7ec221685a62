"""What the learned score is told about each candidate.

Every number is free of unit, datum and sign: it is a share of the reading's own residual, in the same direction.
"""

import numpy as np

from truegauge.detectors.dam.predict.neighbours import Prediction
from truegauge.detectors.dam.predict.pool import around
from truegauge.detectors.dam.predict.predictions import Predictions
from truegauge.detectors.dam.robust import quantile
from truegauge.detectors.dam.score.candidates import Isolation

BESIDE = np.arange(-3, 4)[:, None]  # the reading, and three on each side
NEARBY = np.array([*range(-8, -1), *range(2, 9)])[:, None]  # not the nearest two, which an error disturbs
SIMILAR = 0.7  # a residual of this share is of like size


def features_of(predictions: Predictions, readings: np.ndarray, isolation: Isolation) -> np.ndarray:
    """A row for each of `readings`."""
    point, own, best = predictions.point, predictions.own, predictions.best
    off = np.copysign(np.maximum(np.abs(own.residual[readings]), 1e-6), own.residual[readings])
    size, beside = np.abs(off), (readings + BESIDE).clip(0, len(point) - 1)
    own_changes, changes = np.diff(point.level[beside], axis=0) / off, np.diff(best.unexplained[beside], axis=0) / off
    left = best.residual[readings] / off
    shares = [
        *own_changes,
        *changes,
        left,
        predictions.with_loads.residual[readings] / off,
        *_pool(predictions, readings, off),
    ]
    sizes = [
        left,
        np.abs(1 - left),
        point.step[readings] / size,
        1 / size,
        point.resolution / size,
        *_shape(own_changes),
        *_shape(changes),
        *_scatter(own, readings, off),
        *_scatter(best, readings, off),
        np.full(len(off), _tails(best.residual[predictions.kept])),
        *point.gaps[beside[2:4].clip(max=len(point) - 2)],
        isolation.lof / 10,
        isolation.apart,
        isolation.mirror_apart,
        np.full(len(off), 30 / len(point)),
    ]
    rain = _rain(predictions, readings, off)
    return np.vstack([np.arcsinh(2 * np.clip(shares, -4, 4)), np.log(np.clip(sizes, 0, 10) + 0.02), rain]).T


def share_as_far(prediction: Prediction, readings: np.ndarray, way: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shares of all residuals that go nearly as far as those of `readings`: with the sign of `way`, and against."""
    ordered, similar = prediction.ordered, SIMILAR * np.abs(prediction.residual[readings])
    below, above = ordered.searchsorted(-similar), len(ordered) - ordered.searchsorted(similar)
    same = np.where(way > 0, above, below)
    return same / len(ordered), (above + below - same) / len(ordered)


def _shape(changes: np.ndarray) -> list[np.ndarray]:
    """The smaller of the jumps in and out, the change across them, and how rough the series is without the reading."""
    across = changes[2] + changes[3]
    rough = np.abs(changes[1] - across / 2) + np.abs(changes[4] - across / 2)
    return [np.minimum(changes[2], -changes[3]), np.abs(across), rough / 2]


def _scatter(prediction: Prediction, readings: np.ndarray, off: np.ndarray) -> list[np.ndarray]:
    """How large the residuals are nearby and in the whole record, and how often they go as far either way."""
    size, ordered, count = np.abs(off), prediction.ordered, len(prediction.residual)
    nearby = np.sort(np.abs(prediction.residual.take(readings + NEARBY, mode="wrap")), axis=0)
    low, high = ordered[count // 20], ordered[-1 - count // 20]
    same, opposite = share_as_far(prediction, readings, off)
    return [
        prediction.scale[readings] / size,
        nearby[:-2].mean(axis=0) / size,
        nearby[-2] / size,
        np.where(off > 0, high, low) / off,
        np.where(off > 0, low, high) / -off,
        np.minimum(np.abs(ordered), 5).mean() / size,
        20 * same,
        20 * opposite,
    ]


def _tails(residual: np.ndarray) -> float:
    """About 1 for normal scatter, and more where a few residuals are far larger than most."""
    return quantile(np.abs(residual), 0.97) / (3.2 * quantile(np.abs(residual), 0.5) + 0.01)


def _pool(predictions: Predictions, readings: np.ndarray, off: np.ndarray) -> list[np.ndarray]:
    """How far the other points moved in that round, how many were read, and what their proportions call for."""
    pool = predictions.pool
    bends = pool.offsets(*around(readings, readings + 1, readings, len(predictions.point)))
    read = (bends == bends) & ~pool.same_line[:, None]
    bends, weights = np.where(read, bends, 0), pool.kinship**4
    votes = np.clip(bends * pool.proportion[:, None] / off, -1.5, 1.5)
    count, weight = read.sum(axis=0), weights @ read
    unrest = np.minimum(np.abs(bends), 5)
    return [
        unrest.sum(axis=0) / (2 * count + 1),
        weights @ unrest / (2 * weight + 0.1),
        count / (count + 2),
        weight / (weight + 1),
        weights @ votes / (weight + 0.1),
        (votes * weights[:, None]).max(axis=0, initial=0),
    ]


def _rain(predictions: Predictions, readings: np.ndarray, off: np.ndarray) -> np.ndarray:
    """Whether rain moves the point the way that this reading went, and how much of a storm there was."""
    rains = [cause for cause in predictions.rains if cause.matters]
    if not rains:
        return np.zeros((3, len(off)))
    rain = max(rains, key=lambda cause: abs(cause.correlation))
    way, wet = np.sign(rain.correlation * off), np.sqrt(np.minimum(rain.amount[readings] / rain.storm, 2))
    return np.array([way * abs(rain.correlation) * 2, wet * (way > 0), wet * (way < 0)])
