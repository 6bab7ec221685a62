"""The behaviour model of one point: a robust ridge regression on loads and season, fitted anew each half-year.

It is fitted on changes between readings, not on the readings themselves. A step or a drift then spoils a few
changes, which get little weight, and cannot bend the rest. Each half-year is predicted from the years before it,
so a fault cannot teach the model that judges it, and later readings do not change the judgement.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from truegauge.detectors.dam.predict.load_terms import DAYS_A_YEAR, PARTS, Terms
from truegauge.detectors.dam.robust import quantile, usual_step
from truegauge.detectors.dam.series import Series
from truegauge.detectors.times import DAY

BLOCK_DAYS = 182
FIRST_BLOCKS = 6  # a record's first blocks have too little before them, so they are fitted together
# The days over which changes are taken, and the weight of each. Short changes are so many that they would
# decide the slow terms too, of which they show little.
LAGS = {1: 0.4, 20: 1.0, 365: 8.0}
SLOW = 5  # half-lives that a record under a year must span, for that delay to be used
RIDGE = 7.0
MOST_PASSES, SETTLED = 3, 0.95  # the fit is repeated with new weights until the misfit falls less than this
HALF_WEIGHT = 4.0  # a change this many typical ones from the model counts half


@dataclass(frozen=True)
class Model:
    """One point's readings and what loads and season make of them, all in units of `step` from its first reading.

    `parts` has a column for each of PARTS, and `predicted` is their sum. Time is no part: a trend stays in the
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
    columns = terms.values[day - terms.first_day]
    # Until a season has come round again, it cannot be told from a movement. Nor can a slow response to a load.
    length = day[-1] - day[0]
    seen = np.clip(4 * (length / DAYS_A_YEAR - 1), 0.004, 1)
    prior = terms.prior * np.where((terms.part == "season") | (SLOW * terms.half_life > length), seen, 1)
    coefficients = _regress(day, np.column_stack([columns, value]), block, odd, prior, memory_years)

    # Adding up predicted changes joins the blocks without a jump.
    current = coefficients[block]
    changes = np.diff(columns, axis=0, prepend=columns[:1]) * current
    parts = np.cumsum(changes @ np.equal.outer(terms.part, PARTS).astype(float), axis=0)
    unknown = terms.unknown[day - terms.first_day] * current
    # While a load is missing, all its terms err the same way. Afterwards, each forgets at its own pace.
    missing = terms.unknown[:, terms.half_life == 0].max(axis=1)[day - terms.first_day]
    doubt = np.sqrt(np.einsum("ij,ij->i", unknown, unknown)) + 2 * missing * np.abs(unknown.sum(axis=1))
    return Model(
        series, step, resolution / step, day, value, parts, parts.sum(axis=1), doubt, resets, block, coefficients
    )


def _regress(
    day: np.ndarray, table: np.ndarray, block: np.ndarray, odd: np.ndarray, prior: np.ndarray, memory: float
) -> np.ndarray:
    """Coefficients for each block. The last column of `table` is the value."""
    later, earlier, lag, share = _pairs(day, odd)
    changes, block, count = table[later] - table[earlier], block[later], block[-1] + 1
    edges = list(pairwise(np.searchsorted(block, np.arange(count + 1))))
    weights = _block_weights(np.bincount(block, minlength=count) > 0, memory)

    def typical(misfit: np.ndarray) -> np.ndarray:
        """By block and lag. A mean of roots is nearly as robust as a median, and adds up over blocks."""
        cell, known = block * len(LAGS) + lag, weights + np.eye(count)
        total, number = (
            known @ np.bincount(cell, each, count * len(LAGS)).reshape(count, -1)
            for each in (np.sqrt(np.abs(misfit)), None)
        )
        return np.asarray(1.5 * (total / np.maximum(number, 1e-9)) ** 2 + 0.1)

    misfit = changes[:, -1]
    scale = typical(misfit)
    variance = np.outer(scale.max(axis=1), prior) ** 2 / RIDGE
    # The first pass takes all movement for misfit, so a full penalty would leave too little of the model.
    penalty = 0.1 / variance
    for number in range(MOST_PASSES):
        weighted = changes * np.sqrt(share / (scale[block, lag] ** 2 + (misfit / HALF_WEIGHT) ** 2))[:, None]
        grams = np.array([weighted[start:stop].T @ weighted[start:stop] for start, stop in edges])
        grams = (weights @ grams.reshape(count, -1)).reshape(grams.shape)
        normal = grams[:, :-1, :-1]
        diagonal = np.einsum("ijj->ij", normal)
        diagonal += penalty + 1e-9 * diagonal  # a penalty far below the sums would be lost in rounding
        coefficients = np.linalg.solve(normal, grams[:, :-1, -1:])[..., 0]
        misfit = changes[:, -1] - np.einsum("ij,ij->i", changes[:, :-1], coefficients[block])
        penalty = 1 / (variance + coefficients**2)  # a term that proves strong is held back less
        scale, before = typical(misfit), scale
        if number and (scale[0] > SETTLED * before[0]).all():
            break
    return coefficients


def _pairs(day: np.ndarray, odd: np.ndarray) -> tuple[np.ndarray, ...]:
    """Pairs of readings at each lag, in order of time: later, earlier, which lag, and the share that is news.

    Pairs that overlap say much the same, so few of them are taken and each counts for a share.
    """
    found, odd_so_far, interval = [], np.cumsum(odd), quantile(np.diff(day).astype(float), 0.5)
    for number, (lag, weight) in enumerate(LAGS.items()):
        spacing = max(lag // 6, 1)
        later = np.flatnonzero(np.diff(day // spacing)) + 1
        earlier = np.searchsorted(day, day[later] - lag, "right") - 1
        usable = (earlier >= 0) & (earlier < later - bool(number))
        if number:
            usable &= odd_so_far[later] == odd_so_far[earlier]
        later, earlier = later[usable], earlier[usable]
        apart = day[later] - day[earlier]
        share = weight * np.minimum(np.maximum(day[later] - day[later - 1], spacing) / apart, 1)
        # A change across a gap is larger than its fellows, and the datum may have changed.
        share *= np.minimum((2 * lag + 4 * interval) / apart, 1) ** 2
        share[odd[later] & (day[later] - day[0] < FIRST_BLOCKS * BLOCK_DAYS)] /= 100
        found.append((later, earlier, np.full(len(later), number), share))
    order = np.argsort(np.concatenate([each[0] for each in found]), kind="stable")
    return tuple(np.concatenate(column)[order] for column in zip(*found, strict=True))


def _block_weights(read: np.ndarray, memory_years: float) -> np.ndarray:
    """How much each block (a column) counts in the model of each block (a row). An empty block adds no age."""
    number = np.cumsum(read)
    age = number[:, None] - number
    weights = 0.5 ** (np.abs(age) * BLOCK_DAYS / DAYS_A_YEAR / memory_years)
    first = np.maximum(number[:, None], number) <= FIRST_BLOCKS
    return np.asarray(weights * ((age > 0) | first))
