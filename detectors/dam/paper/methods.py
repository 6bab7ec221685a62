"""The paper's method, FCM-OPTICS-LOF, and its two baselines. docs/dam-paper.md lists each departure from its text.

Each method finds the outliers of every point's series alone. An outlier is then kept as real if a point of the
same zone has one at about the same time, and is a gross error otherwise.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from truegauge.detectors.dam.paper.consensus import Outliers, compare_times, partners_of
from truegauge.detectors.dam.paper.settings import PaperSettings
from truegauge.detectors.dam.score.lof import local_outlier_factor
from truegauge.detectors.dam.score.nearest import nearest
from truegauge.detectors.dam.score.optics import optics
from truegauge.detectors.dam.series import Series
from truegauge.detectors.dam.zoning.distance import Distances, comprehensive_distance
from truegauge.detectors.dam.zoning.fcm import Zoning, fuzzy_zones
from truegauge.detectors.dam.zoning.pools import zones_table
from truegauge.detectors.dam.zoning.rounds import common_rounds, on_rounds
from truegauge.detectors.stages import Batched, Runner
from truegauge.detectors.verdicts import Outcome

# Larger values are cut to this, so that no sum of them overflows.
LARGEST_VALUE = 1e290


def check(series: Sequence[Series], method: str, settings: PaperSettings, run: Runner) -> Outcome:
    """Judge screened series by `paper`, `fcm-lof` or `fcm-dbscan`."""
    if not series:
        return Outcome()
    points, sizes = [one.point for one in series], [len(one) for one in series]
    names, values = [point.name for point in points], [one.value.clip(-LARGEST_VALUE, LARGEST_VALUE) for one in series]
    partners = partners_of(names, settings.pairs)

    stage = partial(Batched(run, sizes), settings=settings)

    rounds = common_rounds([one.time for one in series])
    matrix = np.array([on_rounds(rounds, one.time, value) for one, value in zip(series, values, strict=True)])
    (distances,) = run("distance", measure_distances, [(matrix, settings)])
    (zoning,) = run("zoning", find_zones, [(distances, settings)])
    tables = distances.tables(names) | zoning.tables(names) | {"zones": zones_table(points, zoning)}

    rows = np.concatenate([one.rows for one in series])
    confirmed: Sequence[np.ndarray]
    if method == "fcm-dbscan":
        confirmed = stage("confirmation", find_noise, values)
    elif method == "fcm-lof":
        lofs, confirmed = zip(*stage("confirmation", confirm_all, values), strict=True)
        tables["lof"] = _table(rows, lof=lofs, confirmed=confirmed)
    else:
        positions, reaches, candidates = zip(*stage("candidates", find_candidates, values), strict=True)
        lofs, confirmed = zip(*stage("confirmation", confirm_highest, values, candidates), strict=True)
        reachability = _table(rows, position=positions, reachability=reaches, candidate=candidates)
        # The paper works on values, and has no residuals.
        reachability.insert(2, "own", np.nan)
        reachability.insert(3, "corrected", np.nan)
        lof = _table(rows, lof=lofs, confirmed=confirmed)[reachability["candidate"]].reset_index(drop=True)
        tables |= {"reachability": reachability, "lof": lof}

    outliers = [Outliers.of(*parts) for parts in zip(series, values, confirmed, strict=True)]
    (outcome,) = run("consensus", compare_times, [(outliers, zoning.zone, partners, settings)])
    return outcome.add(Outcome(tables=tables))


def measure_distances(matrix: np.ndarray, settings: PaperSettings) -> Distances:
    """Equations 1 to 4 on the values as read, with the growth rate's divisor kept away from zero."""
    before = matrix[:, :-1]
    floor = np.maximum(settings.least_divisor * np.abs(matrix).mean(axis=1, keepdims=True), np.finfo(float).tiny)
    return comprehensive_distance(matrix, divisor=np.copysign(np.maximum(np.abs(before), floor), before))


def find_zones(distances: Distances, settings: PaperSettings) -> Zoning:
    return fuzzy_zones(distances, fewest=settings.fewest_zones, most=settings.most_zones, fuzziness=settings.fuzziness)


def features_of(value: np.ndarray) -> np.ndarray:
    """The plane in which density is measured: the reading's number, and its value in mean absolute steps."""
    return np.column_stack([np.arange(len(value)), (value - value[0]) / (np.abs(np.diff(value)).mean() or 1.0)])


def find_candidates(value: np.ndarray, settings: PaperSettings) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each reading's place in the OPTICS order, its reachability, and whether that is among the highest."""
    ordering, reachability = optics(features_of(value), settings.min_samples)
    # Nothing reaches the first reading. Its core distance, which reaches the second, stands in.
    reachability[ordering[0]] = reachability[ordering[1]]
    return np.argsort(ordering), reachability, _highest(reachability, math.ceil(settings.candidate_share * len(value)))


def confirm_highest(value: np.ndarray, candidate: np.ndarray, settings: PaperSettings) -> tuple[np.ndarray, np.ndarray]:
    """The candidates' LOF, NaN for other readings, and whether each is among the highest."""
    lof = np.where(candidate, confirm_all(value, settings)[0], np.nan)
    return lof, _highest(lof, settings.outliers) & candidate


def confirm_all(value: np.ndarray, settings: PaperSettings) -> tuple[np.ndarray, np.ndarray]:
    """Every reading's LOF, and whether it is over the threshold."""
    lof = local_outlier_factor(features_of(value), k=settings.lof_neighbours)
    return lof, lof > settings.lof_threshold


def find_noise(value: np.ndarray, settings: PaperSettings) -> np.ndarray:
    """DBSCAN's noise: the readings with no core point within the radius."""
    points = features_of(value)
    distances, neighbours = nearest(points, points, settings.min_samples)
    within = distances <= settings.dbscan_radius
    # A reading that is no core has fewer than `min_samples` within the radius, so these are all of them.
    return ~(within & within[:, -1][neighbours]).any(axis=1)


def _highest(scores: np.ndarray, count: int) -> np.ndarray:
    chosen = np.zeros(len(scores), bool)
    chosen[np.argsort(-scores, kind="stable")[:count]] = True
    return chosen


def _table(rows: np.ndarray, **columns: Sequence[np.ndarray]) -> pd.DataFrame:
    return pd.DataFrame({"row": rows, **{name: np.concatenate(parts) for name, parts in columns.items()}}, copy=False)
