"""OPTICS picks the readings whose shape lies apart from the point's other shapes, and LOF measures how far.

A reading's shape is its unexplained change from the reading before, and its change to the next. Trends lie along one
diagonal of that plane and errors along the other, on both sides. A point's storms form a cluster on one side only.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.dam.predict.predictions import Predictions
from truegauge.detectors.dam.robust import quantile
from truegauge.detectors.dam.score.lof import local_outlier_factor
from truegauge.detectors.dam.score.optics import optics
from truegauge.detectors.dam.settings import CandidateSettings

NEIGHBOURS = 5  # readings that make a neighbourhood, for OPTICS and LOF alike
CELL = 0.4  # shapes nearer than this are alike
FAR = 1.3  # a spike this far out is a candidate, however many like it there are
ALIKE = 48  # candidates that show whether a shape comes one way up only


class Candidates(NamedTuple):
    """For each reading of one point."""

    position: np.ndarray  # in the OPTICS order
    reachability: np.ndarray
    gap: np.ndarray  # the widest that the walk had to cross to get there
    chosen: np.ndarray
    sampled: np.ndarray  # it stood for its cell


def shapes_of(predictions: Predictions) -> np.ndarray:
    """The plane is logarithmic far out, so that large and small storms lie together."""
    return np.arcsinh(predictions.in_and_out / (3 * predictions.change_scale)).T


def find_candidates(shapes: np.ndarray, settings: CandidateSettings) -> Candidates:
    """Walk outwards from the most ordinary shape; all that lie beyond a wide enough gap are candidates.

    Similar errors are near each other, but the gap that cuts them off as a group still counts for each.
    """
    stand_in = _thin(shapes)
    sampled = stand_in == np.arange(len(shapes))
    sample = np.flatnonzero(sampled)
    centre = (shapes[:, 0] ** 2 + shapes[:, 1] ** 2)[sample].argmin()
    sample[[0, centre]] = sample[[centre, 0]]
    ordering, reach = optics(shapes[sample], NEIGHBOURS)
    reach[0] = reach[ordering[1]]  # the walk starts there, so OPTICS gives it none

    reachability, gap = np.empty(len(shapes)), np.empty(len(shapes))
    turn = np.empty(len(shapes), np.min_scalar_type(len(sample)))  # short integers sort in linear time
    reachability[sample] = reach
    gap[sample[ordering]] = np.maximum.accumulate(reach[ordering])
    turn[sample[ordering]] = np.arange(len(sample))
    reachability, gap = reachability[stand_in], gap[stand_in]
    position = np.empty(len(shapes), np.int32)
    position[np.argsort(turn[stand_in], kind="stable")] = np.arange(len(shapes))
    chosen = (gap > quantile(gap, 1 - settings.share)) | (np.abs(shapes[:, 0] - shapes[:, 1]) > FAR)
    return Candidates(position, reachability, gap, chosen, sampled)


def confirm(shapes: np.ndarray, candidates: Candidates, _: CandidateSettings) -> np.ndarray:
    """Each candidate's LOF against the readings that are no candidates, so that errors cannot vouch for each other."""
    ordinary = shapes[candidates.sampled & ~candidates.chosen]
    return local_outlier_factor(ordinary, shapes[candidates.chosen], k=NEIGHBOURS, floor=CELL)


def one_sidedness(shape: np.ndarray, others: np.ndarray) -> float:
    """By how many standard deviations the shapes nearest to this one outnumber those nearest to its mirror image.

    >>> one_sidedness(np.array([3, -3]), np.array([[2, -2]] * 16 + [[-1, 1]] * 30))
    4.0
    """
    products = others @ shape
    # This orders the others by their distance to the shape or to its mirror image, whichever is less.
    nearest = (np.vecdot(others, others) - 2 * np.abs(products)).argsort(kind="stable")[:ALIKE]
    return float((np.sign(products[nearest]).cumsum() / np.sqrt(1 + np.arange(len(nearest)))).max(initial=0))


def _thin(shapes: np.ndarray) -> np.ndarray:
    """For each reading, itself or the one that filled its cell.

    Most readings crowd into a few cells. Once a cell holds a full neighbourhood it is dense, and more change nothing.
    """
    cells = pd.factorize(np.rint(shapes / CELL).astype(np.int64) @ [1, 4096])[0]
    order = np.argsort(cells.astype(np.min_scalar_type(len(cells))), kind="stable")
    counts = np.bincount(cells)
    stand_in = np.empty_like(order)
    stand_in[order] = order[
        np.minimum(np.arange(len(cells)), (counts.cumsum() - counts + NEIGHBOURS - 1).repeat(counts))
    ]
    return stand_in
