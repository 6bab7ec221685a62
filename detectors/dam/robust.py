"""Statistics that a few wild readings cannot move."""

import numpy as np
from scipy.linalg.lapack import dgesv

from truegauge.detectors.kernel import kernel, summing_kernel

NORMAL_SPREAD = 1.4826  # standard deviation over median absolute deviation, for normal scatter
LANES = 32  # stretches of a series whose windows move side by side, in vector instructions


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


@kernel
def rolling_median(values: np.ndarray, window: int) -> np.ndarray:
    """As SciPy's median filter with the ends reflected, which is several times slower and holds the GIL."""
    count, half = len(values), min(window, max(len(values) - 1, 0)) // 2
    width, length = 2 * half + 1, -(-count // LANES)
    padded, medians = _reflected(values, half), np.empty(count)
    # Each lane keeps its window sorted. It starts full of infinities, which leave as the first values enter.
    ordered = np.full((width + 1, LANES), np.inf)
    leaving, entering, lower = np.empty(LANES), np.empty(LANES), np.empty(LANES)
    for step in range(length + width - 1):
        for lane in range(LANES):
            newest = min(lane * length + step, len(padded) - 1)
            entering[lane], lower[lane] = padded[newest], -np.inf
            leaving[lane] = padded[newest - width] if step >= width else np.inf
        for place in range(width):
            for lane in range(LANES):
                here, higher = ordered[place, lane], ordered[place + 1, lane]
                stays = here if here < leaving[lane] else higher
                ordered[place, lane], lower[lane] = max(lower[lane], min(stays, entering[lane])), stays
        if step >= width - 1:
            for lane, at in enumerate(range(step - width + 1, count, length)):
                medians[at] = ordered[half, lane]
    return medians


@kernel
def mean_around(values: np.ndarray, window: int) -> np.ndarray:
    """The mean over a centred window, less the three in the middle, which an error there disturbs."""
    half = window // 2
    padded, means = _reflected(values, half), np.zeros(len(values))
    for place in range(window):
        weight, shifted = (abs(place - half) > 1) / (window - 3), padded[place:]
        for at in range(len(values)):
            means[at] += weight * shifted[at]
    return means


@kernel
def _reflected(values: np.ndarray, half: int) -> np.ndarray:
    """With `half` more values at each end, as in a mirror."""
    count, padded = len(values), np.empty(len(values) + 2 * half)
    for at in range(count):
        padded[half + at] = values[at]
    for at in range(half):
        padded[half - 1 - at], padded[half + count + at] = padded[half + at], padded[half + count - 1 - at]
    return padded


def usual_step(value: np.ndarray) -> tuple[float, float]:
    """The median change between readings that differ, and the gauge's resolution; zeros if none differ."""
    steps = np.abs(value[1:] - value[:-1])
    steps = steps[steps > 1e-12 * np.abs(value[1:])]  # less is the rounding of arithmetic
    return quantile(steps, 0.5), quantile(steps, 0.02)


@summing_kernel
def slow_gains(level: np.ndarray, others: np.ndarray, ends: np.ndarray, span: int) -> np.ndarray:
    """Fit the changes of `level`, over the `span` readings up to each of `ends`, to those of each row of `others`.

    Gives three rows: each one's gain, the share of the changes that it leaves unexplained, and the share of its own
    that are NaN and so explain nothing. The fit is by least absolute deviations, which a movement of the point
    itself does not bend.
    """
    own, other, found = np.empty(len(ends)), np.empty(len(ends)), np.empty((3, len(others)))
    for at, end in enumerate(ends):
        own[at] = level[end] - level[end - span]
        other[at] = abs(own[at])
    typical = quantile(other, 0.5) + 1e-3
    for row in range(len(others)):
        gain, unread = 0.0, 0
        for at, end in enumerate(ends):
            change = others[row, end] - others[row, end - span]
            other[at] = 0 if np.isnan(change) else change
            unread += np.isnan(change)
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
        # Rounded, so that ties fall the same way in any unit.
        found[0, row], found[1, row], found[2, row] = gain, np.rint(1e6 * misfit / size) / 1e6, unread / len(ends)
    return found


def fit(predictors: np.ndarray, target: np.ndarray, ridge: float) -> np.ndarray:
    """Coefficients of the rows of `predictors`, by least squares that discounts what fits badly (Cauchy weights).

    Both are in usual steps. A single huge move counts no more than a large one.
    """
    coefficients = np.zeros(len(predictors))
    for turn in range(3):
        coefficients = dgesv(*_normal_equations(predictors, target, coefficients, ridge, turn == 0))[2]
    return coefficients


@summing_kernel
def _normal_equations(
    predictors: np.ndarray, target: np.ndarray, coefficients: np.ndarray, ridge: float, first: bool
) -> tuple[np.ndarray, np.ndarray]:
    rows, count = predictors.shape
    misfit, size, weights = np.empty(count), np.empty(count), np.empty(count)
    for at in range(count):
        misfit[at], size[at] = target[at], 0
    for row in range(rows):
        for at in range(count):
            misfit[at] -= coefficients[row] * predictors[row, at]
            size[at] += predictors[row, at] ** 2
    for at in range(count):
        misfit[at] = abs(misfit[at])
    spread = 4 / 3 if first else NORMAL_SPREAD * quantile(misfit, 0.5) + 0.05
    for at in range(count):
        weights[at] = 1 / ((1 + size[at] / (rows * 6**2)) * (1 + (misfit[at] / (3 * spread)) ** 2))
    products, towards = np.empty((rows, rows)), np.empty(rows)
    for row in range(rows):
        towards[row] = _weighted_product(predictors[row], target, weights)
        for other in range(row + 1):
            products[row, other] = products[other, row] = _weighted_product(predictors[row], predictors[other], weights)
        products[row, row] += ridge * products[row, row] + 1
    return products, towards


@summing_kernel
def _weighted_product(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> float:
    total = 0.0
    for at in range(len(weights)):
        total += first[at] * second[at] * weights[at]
    return total
