"""The behaviour model of one point: a robust ridge regression on loads and season, fitted anew each half-year.

It is fitted on changes between readings, not on the readings themselves. A step or a drift then spoils a few
changes, which get little weight, and cannot bend the rest. Each half-year is predicted from the years before it,
so a fault cannot teach the model that judges it, and later readings do not change the judgement.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg.lapack import dposv

from truegauge.detectors.dam.predict.load_terms import DAYS_A_YEAR, PARTS, Terms
from truegauge.detectors.dam.robust import quantile, usual_step
from truegauge.detectors.dam.series import Series
from truegauge.detectors.kernel import kernel, summing_kernel
from truegauge.detectors.times import DAY

BLOCK_DAYS = 182
FIRST_BLOCKS = 6  # a record's first blocks have too little before them, so they are fitted together
# The days over which changes are taken, and the weight of each. Short changes are so many that they would
# decide the slow terms too, of which they show little.
LAGS = ((1, 0.25), (20, 1.0), (365, 6.0))
SLOW = 5  # half-lives that a record under a year must span, for that delay to be used
RIDGE = 12.0
HALF_WEIGHT = 4.0  # a change this many typical ones from the model counts half


@dataclass(frozen=True)
class Model:
    """One point's readings and what loads and season make of them, all in units of `step` from its first reading.

    `parts` has a row for each of PARTS, and `predicted` is their sum. Time is no part: a trend stays in the
    residual. `doubt` is how far off the prediction may be because a load was not recorded.
    `resets` has the first reading after each registered reset.
    """

    series: Series
    step: float
    resolution: float
    day: np.ndarray
    value: np.ndarray
    parts: np.ndarray
    predicted: np.ndarray
    doubt: np.ndarray
    resets: np.ndarray
    block: np.ndarray
    coefficients: np.ndarray

    def as_fitted_at(self, reading: int, terms: Terms) -> np.ndarray:
        """What the model that held at one reading predicts for all of them."""
        return np.asarray(terms.values[self.day - terms.first_day, 1:] @ self.coefficients[self.block[reading], 1:])


def fit(series: Series, terms: Terms, odd: np.ndarray, memory_years: float) -> Model:
    """Fit a point whose readings are not all the same. No long change is taken across `odd` readings."""
    step, resolution = usual_step(series.value)
    day, value = series.time // DAY, (series.value - series.value[0]) / step
    block = day // BLOCK_DAYS - day[0] // BLOCK_DAYS
    resets = np.array(sorted(set(np.searchsorted(series.time, series.point.resets)) - {0, len(day)}), int)
    odd = odd.copy()
    odd[resets] = True
    row = day - terms.first_day
    # Until a season has come round again, it cannot be told from a movement. Nor can a slow response to a load.
    length = day[-1] - day[0]
    seen = min(max(4 * (length / DAYS_A_YEAR - 1), 0.004), 1)
    prior = terms.prior * np.where((terms.part == "season") | (SLOW * terms.half_life > length), seen, 1)
    pairs = _pairs(terms.values, row, value, block, odd, quantile(np.diff(day).astype(float), 0.5))
    coefficients = _regress(*pairs, np.bincount(block) > 0, prior, memory_years)
    parts = _parts(terms.values, terms.place, row, block, coefficients)
    doubt = _doubt(terms, row, block, coefficients)
    return Model(
        series, step, resolution / step, day, value, parts, parts.sum(axis=0), doubt, resets, block, coefficients
    )


def _regress(
    changes: np.ndarray, share: np.ndarray, cell: np.ndarray, read: np.ndarray, prior: np.ndarray, memory: float
) -> np.ndarray:
    """Coefficients for each block. `read` says which blocks have readings."""
    count, weights = len(read), _block_weights(read, memory)
    edges = list(pairwise(np.searchsorted(cell // len(LAGS), np.arange(count + 1)).tolist()))
    known = weights + np.eye(count)
    number = np.maximum(known @ np.bincount(cell, minlength=count * len(LAGS)).reshape(count, -1), 1e-9)

    def misfits(coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each, and the typical one by block and lag. A mean of roots is robust, and adds up over blocks."""
        misfit, roots = _misfits(changes, cell, coefficients)
        return misfit, 1.5 * (known @ roots / number) ** 2 + 0.1

    def fitted(misfit: np.ndarray, scale: np.ndarray, penalty: np.ndarray) -> np.ndarray:
        weighted = changes * np.sqrt(share / (scale.ravel()[cell] ** 2 + (misfit / HALF_WEIGHT) ** 2))[:, None]
        grams = np.array([weighted[start:stop].T @ weighted[start:stop] for start, stop in edges])
        return _solve((weights @ grams.reshape(count, -1)).reshape(grams.shape), penalty)

    misfit, scale = misfits(np.zeros((count, len(prior))))
    variance = (scale.max(axis=1)[:, None] * prior) ** 2 / RIDGE
    # The first fit takes all movement for misfit, so a full penalty would leave too little of the model.
    rough = fitted(misfit, scale, 0.1 / variance)
    # In the second, a term that has proved strong is held back less.
    return fitted(*misfits(rough), 1 / (variance + rough**2))


def _solve(grams: np.ndarray, penalty: np.ndarray) -> np.ndarray:
    normal = grams[:, :-1, :-1]
    diagonal = np.einsum("ijj->ij", normal)
    diagonal += penalty + 1e-9 * diagonal  # a penalty far below the sums would be lost in rounding
    return np.array([dposv(left, right)[1] for left, right in zip(normal, grams[:, -1, :-1], strict=True)])


@kernel
def _pairs(
    terms: np.ndarray, row: np.ndarray, value: np.ndarray, block: np.ndarray, odd: np.ndarray, interval: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The changes of the terms and then the value at each lag, the share that each counts for, and its block and lag.

    Pairs of readings that overlap say much the same, so few of them are taken and each counts for a share.
    """
    most, width = len(row) * len(LAGS), terms.shape[1]
    changes, shares, cell = np.empty((most, width + 1)), np.empty(most), np.empty(most, np.int64)
    first, count, last_odd = np.zeros(len(LAGS), np.int64), 0, -1
    for later in range(1, len(row)):
        last_odd = later if odd[later] else last_odd
        for number, (lag, weight) in enumerate(LAGS):
            while row[first[number]] <= row[later] - lag:
                first[number] += 1
            earlier, spacing = first[number] - 1, max(lag // 6, 1)
            too_soon = (row[later] - row[0]) // spacing == (row[later - 1] - row[0]) // spacing
            if too_soon or earlier < 0 or (number > 0 and (earlier == later - 1 or earlier < last_odd)):
                continue
            apart = row[later] - row[earlier]
            share = weight * min(max(row[later] - row[later - 1], spacing) / apart, 1.0)
            # A change across a gap is larger than its fellows, and the datum may have changed.
            share *= min((2 * lag + 4 * interval) / apart, 1.0) ** 2
            shares[count] = share / 100 if odd[later] and block[later] < FIRST_BLOCKS else share
            cell[count], changes[count, width] = block[later] * len(LAGS) + number, value[later] - value[earlier]
            for term in range(width):
                changes[count, term] = terms[row[later], term] - terms[row[earlier], term]
            count += 1
    return changes[:count], shares[:count], cell[:count]


@summing_kernel
def _misfits(changes: np.ndarray, cell: np.ndarray, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    misfit, roots = np.empty(len(cell)), np.zeros((len(coefficients), len(LAGS)))
    for pair in range(len(cell)):
        block, left = cell[pair] // len(LAGS), changes[pair, -1]
        for term in range(coefficients.shape[1]):
            left -= changes[pair, term] * coefficients[block, term]
        misfit[pair] = left
        roots[block, cell[pair] % len(LAGS)] += np.sqrt(abs(left))
    return misfit, roots


def _doubt(terms: Terms, row: np.ndarray, block: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """While a load is missing, all its terms err the same way. Afterwards, each forgets at its own pace."""
    if not terms.unknown.any():
        return np.zeros(len(row))
    unknown = terms.unknown[row] * coefficients[block]
    apart, alike = np.sqrt(np.einsum("ij,ij->i", unknown, unknown)), np.abs(np.einsum("ij->i", unknown))
    return np.asarray(apart + 2 * terms.missing[row] * alike)


@kernel
def _parts(
    terms: np.ndarray, part: np.ndarray, row: np.ndarray, block: np.ndarray, coefficients: np.ndarray
) -> np.ndarray:
    """Adding up predicted changes joins the blocks without a jump. The first term is time, which is no part."""
    parts, total = np.zeros((len(PARTS), len(row))), np.zeros(terms.shape[1])
    for at in range(1, len(row)):
        for term in range(1, len(total)):
            total[term] += (terms[row[at], term] - terms[row[at - 1], term]) * coefficients[block[at], term]
            parts[part[term], at] += total[term]
    return parts


def _block_weights(read: np.ndarray, memory_years: float) -> np.ndarray:
    """How much each block (a column) counts in the model of each block (a row). An empty block adds no age."""
    number = np.cumsum(read)
    age = number[:, None] - number
    weights = 0.5 ** (np.abs(age) * BLOCK_DAYS / DAYS_A_YEAR / memory_years)
    first = np.maximum(number[:, None], number) <= FIRST_BLOCKS
    return np.asarray(weights * ((age > 0) | first))
