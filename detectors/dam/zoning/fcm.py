"""Zones of points that move alike: fuzzy c-means on the comprehensive distance, the paper's equations 5 to 8.

Each point belongs to every zone in part, the more the nearer it is to the zone's centre. The number of zones, c,
is the one with the best silhouette. All values of c are fitted side by side, as blocks of columns of one matrix.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from truegauge.detectors.dam.zoning.blas import one_blas_thread
from truegauge.detectors.dam.zoning.distance import Distances

# Centres and silhouettes come from at most this many points, which is plenty for ten zones.
MOST_FITTED = 200
# The iteration ends when no membership changes by more than this.
CONVERGED = 1e-3
MOST_ITERATIONS = 100
# Centres that coincide share their points, so neither holds more than half of any. Each must hold this much of one.
DISTINCT = 2 / 3
MOST_SHARPENINGS = 4
# Scores that agree to this many decimals are tied, so that rounding error decides nothing.
DECIMALS = 9


@dataclass(frozen=True)
class Zoning:
    """`memberships` has a row for each point and a column for each zone, the largest zone first."""

    memberships: np.ndarray
    silhouettes: dict[int, float]

    @property
    def zone(self) -> np.ndarray:
        """The zone, from 0, to which each point belongs most."""
        return self.memberships.argmax(axis=1)

    def tables(self, names: Sequence[str] | np.ndarray | pd.Index) -> dict[str, pd.DataFrame]:
        """The `silhouettes` and `memberships` tables, with zones numbered from 1."""
        tried = np.array(list(self.silhouettes))
        chosen = tried == self.memberships.shape[1]
        point, zone = np.indices(self.memberships.shape).reshape(2, -1)
        silhouettes = {"c": tried, "silhouette": list(self.silhouettes.values()), "chosen": chosen}
        memberships = {
            "point": pd.Categorical.from_codes(point, pd.Index(names, dtype="str")),
            "zone": zone + 1,
            "membership": self.memberships.ravel(),
        }
        return {"silhouettes": pd.DataFrame(silhouettes), "memberships": pd.DataFrame(memberships)}


@one_blas_thread()
def fuzzy_zones(
    distances: Distances, *, fewest: int, most: int, fuzziness: float, least_silhouette: float = 0.0
) -> Zoning:
    """Try from `fewest` to `most` zones, or as many as the points allow, and keep the best.

    All points form one zone, with silhouette 0, if they are under three, all alike, or if no silhouette exceeds
    `least_silhouette`.
    """
    scale = distances.comprehensive.max(initial=0) or 1.0
    # The landmarks go from central to remote, so that no tie is settled by the order in which points were given.
    order = np.argsort((distances.comprehensive / scale).sum(axis=0).round(DECIMALS), kind="stable")
    order = order[np.linspace(0, len(order) - 1, min(len(order), MOST_FITTED)).round().astype(int)]
    landmarks = distances.landmarks[order]
    squares = np.square(distances.parts[:, :, order] * (distances.weights / scale)[:, None, None])
    among = distances.comprehensive[landmarks][:, order] / scale

    seeds = _seeds(among, min(most, len(landmarks) - 1))
    counts = range(max(min(fewest, len(seeds)), 2), len(seeds) + 1)
    starts = [np.eye(c)[among[:, seeds[:c]].round(DECIMALS).argmin(axis=1)] for c in counts]
    fits = _fit_distinct(squares, landmarks, starts, fuzziness)
    silhouettes = {c: silhouette(among, fits[c][landmarks].argmax(axis=1)) for c in sorted(fits)}
    best = max(silhouettes, key=lambda c: round(silhouettes[c], DECIMALS), default=None)
    if best is None or silhouettes[best] <= least_silhouette:
        return Zoning(np.ones((len(distances.comprehensive), 1)), {1: 0.0, **silhouettes})
    sizes = np.bincount(fits[best].argmax(axis=1), minlength=best)
    return Zoning(fits[best][:, np.argsort(-sizes, kind="stable")], silhouettes)


def silhouette(distances: np.ndarray, zone: np.ndarray) -> float:
    """Rousseeuw's mean silhouette: near 1 when zones are tight and far apart. A point alone in its zone scores 0."""
    members = zone[:, None] == np.unique(zone)
    sizes, totals = members.sum(axis=0), distances @ members
    fellows = members @ sizes - 1
    within = totals[members] / np.maximum(fellows, 1)
    between = np.where(members, np.inf, totals / sizes).min(axis=1)
    larger = np.maximum(within, between)
    return float(
        np.divide(between - within, larger, out=np.zeros(len(zone)), where=(fellows > 0) & (larger > 0)).mean()
    )


def _seeds(distances: np.ndarray, most: int) -> list[int]:
    """Pick points one by one, each the one that brings the others nearest to a pick, until none helps."""
    seeds: list[int] = []
    nearest = np.full(len(distances), 2.0)  # farther than any, since the distances are scaled to at most 1
    while len(seeds) < most:
        gains = np.maximum(nearest - distances, 0).sum(axis=1).round(DECIMALS)
        if not gains.any():
            break
        seeds.append(int(gains.argmax()))
        nearest = np.minimum(nearest, distances[seeds[-1]])
    return seeds


def _fit_distinct(
    squares: np.ndarray, landmarks: np.ndarray, starts: list[np.ndarray], fuzziness: float
) -> dict[int, np.ndarray]:
    """Fit each start, and again with less fuzziness where centres ran together.

    Long noisy series are all nearly as far from each other, and at the usual fuzziness of 2 every centre
    then drifts to the mean of all points.
    """
    fits, among = {}, squares[:, landmarks]
    for _ in range(MOST_SHARPENINGS + 1):
        if not starts:
            break
        counts = np.array([start.shape[1] for start in starts])
        fitted = np.hstack(starts)
        for _ in range(MOST_ITERATIONS):
            fitted, before = _step(among, slice(None), fitted, counts, fuzziness), fitted
            if np.abs(fitted - before).max() < CONVERGED:
                break
        for memberships in np.hsplit(_step(squares, landmarks, fitted, counts, fuzziness), counts.cumsum()[:-1]):
            if memberships[landmarks].max(axis=0).min() > DISTINCT:
                fits[memberships.shape[1]] = memberships
        starts = [start for start in starts if start.shape[1] not in fits]
        fuzziness = (1 + fuzziness) / 2
    return fits


def _step(
    squares: np.ndarray, landmarks: np.ndarray | slice, memberships: np.ndarray, counts: np.ndarray, fuzziness: float
) -> np.ndarray:
    """Move the centres to the landmarks' weighted means (equation 6) and give the new memberships (equation 7)."""
    shares = memberships**fuzziness + np.finfo(float).eps
    shares /= shares.sum(axis=0)
    # The squared distance to a mean is the mean squared distance to its members, less their variance.
    to_members = squares @ shares
    variances = (to_members[:, landmarks] * shares).sum(axis=1, keepdims=True) / 2
    to_centres = np.sqrt(np.maximum(to_members - variances, 0)).sum(axis=0) + 10.0**-DECIMALS
    firsts = counts.cumsum() - counts
    nearest = np.minimum.reduceat(to_centres, firsts, axis=1).repeat(counts, axis=1)
    pulls = (nearest / to_centres) ** (2 / (fuzziness - 1))
    return pulls / np.add.reduceat(pulls, firsts, axis=1).repeat(counts, axis=1)
