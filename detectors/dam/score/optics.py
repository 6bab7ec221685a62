"""OPTICS (Ankerst, Breunig, Kriegel and Sander, 1999) in a plane, with no limit on the radius.

OPTICS always takes next the point that is easiest to reach from those already taken. The work grows with the square
of the number of points, which a block of time limits.
"""

import numpy as np

from truegauge.detectors.dam.score.nearest import nearest
from truegauge.detectors.kernel import kernel

ROUNDING = 1e15  # scikit-learn rounds reachability to 15 decimals, which decides its ties


def optics(points: np.ndarray, min_samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Give scikit-learn's `ordering_` and `reachability_`: the rows in the order taken, and each row's reachability.

    Row 0 is taken first, so its reachability is infinite. `min_samples` counts the point itself, and is cut to the
    number of points.

    >>> optics(np.array([[0.0, 0], [9, 0], [1, 0], [3, 0]]), 2)
    (array([0, 2, 3, 1]), array([inf,  6.,  1.,  2.]))
    """
    count = len(points)
    cores = nearest(points, points, min(min_samples, count))[0][:, -1] ** 2
    ordering, reachability = np.empty(count, np.int64), np.empty(count)
    x, y = points.T.copy()
    _walk(x, y, np.arange(count), np.full(count, np.inf), cores, ordering, reachability)
    return ordering, reachability


@kernel
def _walk(
    x: np.ndarray,  # with `y`, `rows` and `best`, holds the points not yet taken at its front
    y: np.ndarray,
    rows: np.ndarray,
    best: np.ndarray,  # squared, as `cores` are
    cores: np.ndarray,
    ordering: np.ndarray,
    reachability: np.ndarray,
) -> None:
    chosen, reach = 0, np.inf
    for taken in range(len(rows)):
        row, from_x, from_y, left = rows[chosen], x[chosen], y[chosen], len(rows) - taken - 1
        ordering[taken], reachability[row] = row, reach
        rows[chosen], x[chosen], y[chosen], best[chosen] = rows[left], x[left], y[left], best[left]
        # Positive floats sort as their bits do, and only a minimum of integers compiles to vector instructions.
        core, least = cores[row], np.float64(np.inf).view(np.int64)
        for other in range(left):
            best[other] = square = min(max((x[other] - from_x) ** 2 + (y[other] - from_y) ** 2, core), best[other])
            least = min(least, np.float64(square).view(np.int64))
        reach, lowest_row = _rounded(np.int64(least).view(np.float64)), len(rows)
        may_tie = (reach + (1 + reach) / ROUNDING) ** 2
        for other in range(left):
            if best[other] <= may_tie and rows[other] < lowest_row and _rounded(best[other]) == reach:
                chosen, lowest_row = other, rows[other]


@kernel
def _rounded(square: float) -> float:
    return np.rint(np.sqrt(square) * ROUNDING) / ROUNDING
