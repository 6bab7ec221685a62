"""Statistics that a few wild readings cannot move."""

import numpy as np
from scipy.linalg.lapack import dposv

from truegauge.detectors.kernel import kernel, summing_kernel


@kernel
def quantile(values: np.ndarray, share: float) -> float:
    """The value with `share` of the others below it, leaving out NaN; 0 if there are none.

    NumPy's is slow on short arrays, and numba's is slow to compile.
    """
    left, count = np.empty(len(values)), 0
    for value in values:
        left[count] = value
        count += value == value
    rank = int(share * (count - 1))
    while count:
        # The pivot's place is scrambled, since readings in time order are seldom in random order.
        pivot, below, above = left[(count * 40503 + 12345) % 65537 * count // 65537], 0, 0
        for at in range(count):
            below += left[at] < pivot
            above += left[at] > pivot
        if below <= rank < count - above:
            return pivot
        side, rank = (-1.0, rank) if rank < below else (1.0, rank - (count - above))
        held, count = count, 0
        for at in range(held):
            value = left[count] = left[at]
            count += side * value > side * pivot
    return 0.0


def rolling_median(values: np.ndarray, window: int) -> np.ndarray:
    """The median of a centred window, which is mirrored at the ends and no longer than the series."""
    half = min(window, max(len(values) - 1, 0)) // 2
    mirrored = np.concatenate([values[:half][::-1], values, values[::-1][:half]], dtype=float)
    _slide_median(mirrored, *np.full((2, 2 * half + 2), np.inf))
    return mirrored[: len(values)]


@kernel
def _slide_median(values: np.ndarray, ordered: np.ndarray, rest: np.ndarray) -> None:
    """Write each window's median over its first value. SciPy's heaps take several times as long on short windows.

    `ordered` holds the sorted window, and `rest` the same without the value that leaves. Neither loop has to branch.
    """
    window, leaving = len(ordered) - 1, np.inf
    rest[0] = -np.inf
    for at in range(len(values)):
        entering = values[at]
        for place in range(window):
            here, above = ordered[place], ordered[place + 1]
            rest[place + 1] = here if here < leaving else above
        for place in range(window):
            below, here = rest[place], rest[place + 1]
            raised = entering if entering > below else below
            ordered[place] = raised if raised < here else here
        first = at + 1 - window
        if first >= 0:
            leaving, values[first] = values[first], ordered[window // 2]


def usual_step(value: np.ndarray) -> tuple[float, float]:
    """The median change between readings that differ, and the gauge's resolution; zeros if none differ."""
    steps = np.abs(value[1:] - value[:-1])
    steps = steps[steps > 1e-12 * np.abs(value[1:])]  # less is the rounding of arithmetic
    return quantile(steps, 0.5), quantile(steps, 0.02)


def fit(predictors: np.ndarray, target: np.ndarray, ridge: float) -> np.ndarray:
    """Coefficients of the rows of `predictors`, by least squares that discounts what fits badly (Cauchy weights).

    Both are in usual steps. A single huge move counts no more than a large one.
    """
    count = len(predictors)
    coefficients, equations = np.zeros(count), np.empty((count, count + 1))
    for scale in (4.0, 0.0, 0.0):
        _normal_equations(predictors, target, coefficients, scale, ridge, equations)
        # The ridge makes the matrix positive definite. NumPy's solver spends far longer on its checks than on this.
        coefficients = dposv(equations[:, :-1], equations[:, -1])[1]
    return coefficients


@summing_kernel
def _normal_equations(
    rows: np.ndarray, target: np.ndarray, start: np.ndarray, scale: float, ridge: float, equations: np.ndarray
) -> None:
    """The upper triangle and the right side, weighted by the misfit of `start`. A `scale` of 0 is taken from that."""
    count, length = rows.shape
    misfit, weights, weighted = target.copy(), np.ones(length), np.empty(length)
    for row in range(count):
        for at in range(length):
            misfit[at] -= start[row] * rows[row, at]
            weights[at] += rows[row, at] ** 2 / (36 * count)
    scale = scale or 4.5 * quantile(np.abs(misfit), 0.5) + 0.15
    for at in range(length):
        weights[at] = 1 / (weights[at] * (1 + (misfit[at] / scale) ** 2))
    for row in range(count):
        for at in range(length):
            weighted[at] = weights[at] * rows[row, at]
        for column in range(row, count + 1):
            other, total = rows[column] if column < count else target, 0.0
            for at in range(length):
                total += weighted[at] * other[at]
            equations[row, column] = total * (1 + ridge) + 1 if column == row else total
