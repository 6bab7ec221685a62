"""A point's witnesses, and the changes that they say it should have made."""

from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.predict.pool import Pool, likeness
from truegauge.detectors.dam.screen.scaled import Scaled

LEAST_EVIDENCE = 3  # standard errors by which a correlation must exceed zero
GOOD = 0.6  # of the best correlation
MANY = 4  # good witnesses: then a move must show at two others, as errors may coincide
LEEWAY = 0.5  # usual steps by which a witness may outrun the others


class Witnesses(NamedTuple):
    chosen: np.ndarray  # rows of the pool, the best first
    correlation: np.ndarray
    ratio: np.ndarray  # brings each to the point's size and sign
    changes: np.ndarray  # in that size and sign, and never NaN


def witnesses_of(point: Scaled, pool: Pool, most: int) -> Witnesses:
    """The members whose changes go with the point's from reading to reading. A witness's own error is ignored."""
    own, theirs = np.diff(point.level), np.diff(pool.level)
    bends = np.diff(theirs)
    correlation, ratio = likeness(np.diff(own), bends)
    evidence = np.abs(correlation) * np.sqrt((bends == bends).sum(axis=1)) * ~pool.is_cause
    ranked = np.argsort(-evidence, kind="stable")[: (evidence > LEAST_EVIDENCE).sum()]
    chosen = ranked[:most]
    if not len(chosen):
        return Witnesses(chosen, correlation[chosen], ratio[chosen], theirs[chosen])
    changes, weights = theirs[chosen] * ratio[chosen, None], correlation[chosen] ** 2
    read, leeway = changes == changes, LEEWAY * point.step[1:]
    changes[~read] = 0

    rank = 2 if (weights >= GOOD**2 * weights.max()).sum() >= MANY else 1
    votes = np.sort(np.vstack([changes, own]), axis=0)
    changes = _no_farther(changes, votes[rank], votes[-1 - rank], leeway)
    # Points on one line cannot confirm each other's jump.
    if (same := pool.same_line[chosen]).any() and len(apart := ranked[~pool.same_line[ranked]]):
        others = np.nan_to_num(2 * theirs[apart] * ratio[apart, None])
        changes[same] = _no_farther(changes[same], others.min(axis=0), others.max(axis=0), 6 * leeway)
    if not read.all():
        changes = np.where(read, changes, weights @ changes / (weights @ read + weights.min() / 10))
    return Witnesses(chosen, correlation[chosen], ratio[chosen], changes)


def _no_farther(changes: np.ndarray, lowest: np.ndarray, highest: np.ndarray, leeway: np.ndarray) -> np.ndarray:
    return np.clip(changes, 1.25 * np.minimum(lowest, 0) - leeway, 1.25 * np.maximum(highest, 0) + leeway)
