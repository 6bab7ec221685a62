"""The local outlier factor (Breunig, Kriegel, Ng and Sander, 2000).

LOF is the density round a point's neighbours over its own: about 1 inside a cluster, and larger outside.
"""

import numpy as np

from truegauge.detectors.dam.score.nearest import nearest

LEAST_DISTANCE = 1e-10  # scikit-learn adds this to each mean distance, which keeps the density of duplicates finite


def local_outlier_factor(
    reference: np.ndarray, queries: np.ndarray | None = None, *, k: int, floor: float = 0.0
) -> np.ndarray:
    """Score each query against the reference alone; or, without queries, each reference point against the others.

    No distance counts as less than `floor`. `k` is cut to one less than the size of the reference,
    and with fewer than two reference points the factor is 1.

    >>> local_outlier_factor(np.array([[0.0, 0], [1, 0], [2, 0]]), np.array([[1.0, 0], [7, 0]]), k=1).round(3)
    array([1., 5.])
    """
    if (k := min(k, len(reference) - 1)) < 1:
        return np.ones(len(reference if queries is None else queries))
    among = [found[:, 1:] for found in nearest(reference, reference, k + 1)]  # the nearest is the point itself
    k_distances = np.maximum(among[0][:, -1], floor)

    def mean_reach(distances: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
        return np.maximum(distances, k_distances[neighbours]).sum(axis=1) / k + LEAST_DISTANCE

    distances, neighbours = among if queries is None else nearest(reference, queries, k)
    return (1 / mean_reach(*among))[neighbours].sum(axis=1) / k * mean_reach(distances, neighbours)
