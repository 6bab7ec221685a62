"""Statistics that a few wild readings cannot move."""

import numpy as np
from scipy import ndimage

NORMAL_SPREAD = 1.4826  # standard deviation over median absolute deviation, for normal scatter


def quantile(values: np.ndarray, share: float = 0.5) -> float:
    """The value with `share` of the others below it, or 0 if there are none. NumPy's is slow on short arrays."""
    if not len(values):
        return 0.0
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


def rolling_median(values: np.ndarray, window: int) -> np.ndarray:
    return ndimage.median_filter(values, min(window, (len(values) - 1) | 1), mode="reflect")


def mean_around(values: np.ndarray, window: int) -> np.ndarray:
    """The mean over a centred window, less the three in the middle, which an error there disturbs."""
    weights = np.ones(window)
    weights[window // 2 - 1 : window // 2 + 2] = 0
    return ndimage.correlate1d(values, weights / (window - 3), mode="reflect")


def usual_step(value: np.ndarray) -> tuple[float, float]:
    """The median change between readings that differ, and the gauge's resolution; zeros if none differ."""
    steps = np.abs(np.diff(value))
    steps = steps[steps > 1e-12 * np.abs(value[1:])]  # less is the rounding of arithmetic
    return quantile(steps), quantile(steps, 0.02)


def slow_gains(own: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gain from each row of changes to `own`, and the share of `own` that it leaves unexplained.

    The fit is by least absolute deviations, which a movement of the point itself does not bend. NaN explains nothing.
    """
    theirs = np.where(np.isnan(theirs), 0.0, theirs).astype(np.float64)
    misfit = size = np.abs(own)
    typical = quantile(size) + 1e-3
    for _ in range(3):
        weighted = theirs / (misfit + typical / 10)
        gains = weighted @ own / (np.einsum("ij,ij->i", weighted, theirs) + 1e-9)
        misfit = np.abs(own - gains[:, None] * theirs)
    left = np.minimum(misfit, 2 * typical).sum(axis=1) / (np.minimum(size, 2 * typical).sum() + 1e-9)
    return gains, left.round(6)


def fit(predictors: np.ndarray, target: np.ndarray, ridge: float) -> np.ndarray:
    """Coefficients of the rows of `predictors`, by least squares that discounts what fits badly (Cauchy weights).

    Both are in usual steps. A single huge move counts no more than a large one.
    """
    modest = 1 / (1 + (predictors**2).mean(axis=0) / 6**2)
    misfit, spread = target, 4 / 3
    for _ in range(3):
        weighted = predictors * (modest / (1 + (misfit / (3 * spread)) ** 2))
        products = weighted @ predictors.T
        coefficients = np.linalg.solve(products + np.diag(ridge * products.diagonal() + 1), weighted @ target)
        misfit = target - coefficients @ predictors
        spread = NORMAL_SPREAD * quantile(np.abs(misfit)) + 0.05
    return coefficients
