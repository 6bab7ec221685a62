"""OPTICS picks the readings that lie apart in the plane of own and corrected residual, and LOF confirms them.

A flood lies far out on the first axis only, and an error on both.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.dam.robust import quantile
from truegauge.detectors.dam.score.lof import local_outlier_factor
from truegauge.detectors.dam.score.optics import optics
from truegauge.detectors.dam.settings import CandidateSettings
from truegauge.detectors.kernel import kernel

FARTHEST_CELL = 2**20


class Candidates(NamedTuple):
    """For each reading of one point."""

    position: np.ndarray  # in the OPTICS order
    reachability: np.ndarray
    chosen: np.ndarray
    sampled: np.ndarray  # it stood for its cell


def find_candidates(plane: np.ndarray, settings: CandidateSettings) -> Candidates:
    """Walk outwards from the most ordinary reading; all that lie beyond a wide enough gap are candidates.

    Similar errors are near each other, but the gap that cuts them off as a group still counts for each.
    """
    stand_in = _thin(plane, settings)
    sampled = stand_in == np.arange(len(plane))
    sample = np.flatnonzero(sampled)
    centre = (plane[sample] ** 2).sum(axis=1).argmin()
    sample[[0, centre]] = sample[[centre, 0]]
    ordering, reach = optics(plane[sample], settings.min_samples)
    reach[0] = reach[ordering[1]]  # the walk starts there, so OPTICS gives it none

    reachability, gap = np.empty(len(plane)), np.empty(len(plane))
    turn = np.empty(len(plane), np.min_scalar_type(len(sample)))  # short integers sort in linear time
    reachability[sample] = reach
    gap[sample[ordering]] = np.maximum.accumulate(reach[ordering])
    turn[sample[ordering]] = np.arange(len(sample))
    reachability, gap = reachability[stand_in], gap[stand_in]
    position = np.empty(len(plane), np.int32)
    position[np.argsort(turn[stand_in], kind="stable")] = np.arange(len(plane))

    cut = max(min(quantile(gap, 1 - settings.share), settings.widest_reach), quantile(gap, 2 / 3))
    return Candidates(position, reachability.astype(np.float32), gap > cut, sampled)


def confirm(plane: np.ndarray, chosen: np.ndarray, sampled: np.ndarray, settings: CandidateSettings) -> np.ndarray:
    """Each candidate's LOF against the other readings alone, so that errors cannot vouch for each other."""
    if not chosen.any():
        return np.empty(0)
    lof = local_outlier_factor(plane[chosen], plane[sampled & ~chosen], k=settings.min_samples, floor=settings.cell)
    return np.nan_to_num(lof, nan=settings.clear_lof)


def _thin(plane: np.ndarray, settings: CandidateSettings) -> np.ndarray:
    """For each reading, itself or one that stands for it.

    Most readings crowd into a few cells. Once a cell holds a full neighbourhood it is dense, and more change nothing.
    """
    cells = np.floor(plane / settings.cell).clip(-FARTHEST_CELL, FARTHEST_CELL).astype(np.int64)
    return _stand_ins(pd.factorize(cells[:, 0] * 4 * FARTHEST_CELL + cells[:, 1])[0], settings.min_samples)


@kernel
def _stand_ins(cells: np.ndarray, full: int) -> np.ndarray:
    """The reading that fills a cell stands for all that come to it later."""
    stand_in, held, latest = np.empty_like(cells), np.zeros_like(cells), np.empty_like(cells)
    for reading, cell in enumerate(cells):
        if held[cell] < full:
            held[cell], latest[cell] = held[cell] + 1, reading
        stand_in[reading] = latest[cell]
    return stand_in
