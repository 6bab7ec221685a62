"""Statistics that a few wild readings cannot move."""

import numpy as np
from scipy import ndimage

from truegauge.detectors.kernel import kernel

NORMAL_SPREAD = 1.4826  # standard deviation over median absolute deviation, for normal scatter


def quantile(values: np.ndarray, share: float = 0.5) -> float:
    """The value with `share` of the others below it, or 0 if there are none. NumPy's is slow on short arrays."""
    if not len(values):
        return 0.0
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


def rolling_median(values: np.ndarray, window: int) -> np.ndarray:
    """As SciPy's median filter with the ends reflected, which is slower on short series and holds the GIL."""
    half = min(window, max(len(values) - 1, 0)) // 2
    padded = np.concatenate([values[:half][::-1], values, values[::-1][:half]], dtype=np.float64)
    medians = np.empty(len(values))
    _slide(padded, np.sort(padded[: 2 * half + 1]), medians)
    return medians.astype(values.dtype, copy=False)


@kernel
def _slide(padded: np.ndarray, window: np.ndarray, medians: np.ndarray) -> None:
    """Keep the window sorted as it moves: the value that enters starts in the place of the one that leaves."""
    last = len(window) - 1
    for at in range(len(medians)):
        if at:
            leaving, entering, place = padded[at - 1], padded[at + last], 0
            for held in range(last):
                place += window[held] < leaving
            while place < last and window[place + 1] < entering:
                window[place] = window[place + 1]
                place += 1
            while place > 0 and window[place - 1] > entering:
                window[place] = window[place - 1]
                place -= 1
            window[place] = entering
        medians[at] = window[last // 2]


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
    gains, left = np.empty(len(theirs)), np.empty(len(theirs))
    typical = quantile(np.abs(own)) + 1e-3
    _fit_rows(np.array(own, np.float64), np.array(theirs, np.float64, order="C"), typical, gains, left)
    return gains, left.round(6)


@kernel
def _fit_rows(own: np.ndarray, theirs: np.ndarray, typical: float, gains: np.ndarray, left: np.ndarray) -> None:
    for row in range(len(theirs)):
        other, gain = theirs[row], 0.0
        for at in range(len(own)):
            if np.isnan(other[at]):
                other[at] = 0
        for _ in range(3):
            joint, alone = 0.0, 1e-9
            for at in range(len(own)):
                weighted = other[at] / (abs(own[at] - gain * other[at]) + typical / 10)
                joint += weighted * own[at]
                alone += weighted * other[at]
            gain = joint / alone
        misfit, size = 0.0, 1e-9
        for at in range(len(own)):
            misfit += min(abs(own[at] - gain * other[at]), 2 * typical)
            size += min(abs(own[at]), 2 * typical)
        gains[row], left[row] = gain, misfit / size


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
