"""The local outlier factor (Breunig, Kriegel, Ng and Sander, 2000) of a few chosen points.

LOF is the density round a point's neighbours over its own: about 1 inside a cluster, and larger outside.
Only the chosen points, their neighbours and their neighbours' neighbours are looked up.
"""

import numpy as np

from truegauge.detectors.dam.score.kdtree import Tree, as_points, build_tree, nearest

# scikit-learn adds this to each mean distance, which keeps the density of duplicates finite.
LEAST_DISTANCE = 1e-10


def local_outlier_factor(queries: np.ndarray, reference: np.ndarray, *, k: int, floor: float = 0.0) -> np.ndarray:
    """Score each query against the reference alone, so that similar outliers cannot hide each other.

    No distance counts as less than `floor`. `k` is cut to one less than the size of the reference,
    and with fewer than two reference points the factor is NaN.

    >>> local_outlier_factor(np.array([[1.0], [7.0]]), np.array([[0.0], [1.0], [2.0]]), k=1).round(3)
    array([1., 5.])
    """
    tree, points = build_tree(reference), as_points(queries)
    if points.shape[1] != tree.points.shape[1]:
        raise ValueError("The queries and the reference must have the same features.")
    k = min(k, len(reference) - 1)
    if k < 1:
        return np.full(len(points), np.nan)
    return _factor(tree, *nearest(tree, points, k), floor)


def member_outlier_factor(features: np.ndarray, members: np.ndarray, *, k: int, floor: float = 0.0) -> np.ndarray:
    """Score the rows numbered in `members` against all the other rows: plain LOF, for those rows only."""
    tree = build_tree(features)
    k = min(k, len(features) - 1)
    if k < 1:
        return np.full(len(members), np.nan)
    positions = np.empty_like(tree.rows)
    positions[tree.rows] = np.arange(len(features))
    return _factor(tree, *_nearest_others(tree, positions[members], k), floor)


def _factor(tree: Tree, squares: np.ndarray, neighbours: np.ndarray, floor: float) -> np.ndarray:
    count, k = len(tree.rows), squares.shape[1]
    first_ring = _distinct(neighbours, count)
    first_squares, first_neighbours = _nearest_others(tree, first_ring, k)
    k_squares = np.full(count, np.nan)
    k_squares[first_ring] = first_squares[:, -1]
    second_ring = _distinct(first_neighbours[np.isnan(k_squares[first_neighbours])], count)
    k_squares[second_ring] = nearest(tree, tree.points[second_ring], k + 1)[0][:, -1]

    def mean_reach(squares: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
        # The cap keeps the factor a number where a distance is too large to square.
        reach = np.sqrt(np.minimum(np.maximum(squares, k_squares[neighbours]), np.finfo(float).max))
        return np.maximum(reach, floor).mean(axis=1) + LEAST_DISTANCE

    densities = np.empty(count)
    densities[first_ring] = 1 / mean_reach(first_squares, first_neighbours)
    return densities[neighbours].mean(axis=1) * mean_reach(squares, neighbours)


def _nearest_others(tree: Tree, positions: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    # The nearest is the point itself or its duplicate, and either stands for the other.
    squares, neighbours = nearest(tree, tree.points[positions], k + 1)
    return squares[:, 1:], neighbours[:, 1:]


def _distinct(positions: np.ndarray, count: int) -> np.ndarray:
    return np.flatnonzero(np.bincount(positions.ravel(), minlength=count))
