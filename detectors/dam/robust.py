"""Statistics that a few wild readings cannot move."""

import numpy as np
from scipy.ndimage import median_filter

from truegauge.detectors.kernel import kernel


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
    return median_filter(values, min(window, max(len(values) - 1, 0)) | 1, mode="reflect")


def usual_step(value: np.ndarray) -> tuple[float, float]:
    """The median change between readings that differ, and the gauge's resolution; zeros if none differ."""
    steps = np.abs(value[1:] - value[:-1])
    steps = steps[steps > 1e-12 * np.abs(value[1:])]  # less is the rounding of arithmetic
    return quantile(steps, 0.5), quantile(steps, 0.02)


def fit(predictors: np.ndarray, target: np.ndarray, ridge: float) -> np.ndarray:
    """Coefficients of the rows of `predictors`, by least squares that discounts what fits badly (Cauchy weights).

    Both are in usual steps. A single huge move counts no more than a large one.
    """
    leverage = 1 + np.einsum("ij,ij->j", predictors, predictors) / (36 * len(predictors))
    misfit, spread = np.abs(target), 4.0
    for _ in range(3):
        weighted = predictors / (leverage * (1 + (misfit / spread) ** 2))
        products = weighted @ predictors.T
        products.flat[:: len(products) + 1] = products.diagonal() * (1 + ridge) + 1
        coefficients = np.linalg.solve(products, weighted @ target)
        misfit = np.abs(target - coefficients @ predictors)
        spread = 4.5 * quantile(misfit, 0.5) + 0.15
    return coefficients
