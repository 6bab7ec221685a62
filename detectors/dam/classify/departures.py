"""The places at which a point leaves its expected course for one reading or a few."""

from statistics import median
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.classify.evidence import LIMIT, Evidence
from truegauge.detectors.dam.predict.predictions import Predictions
from truegauge.detectors.dam.robust import quantile, rolling_median
from truegauge.detectors.dam.score.features import features_of
from truegauge.detectors.dam.score.network import log_odds
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.runs import runs_of

BAR = -0.5  # log odds from which a candidate is taken for an error
FITTED_SHARE, PRIOR_ERRORS = 0.008, 2
COMMON_SHARE = 0.02  # of a point's readings: a residual that more of them reach is a habit of the gauge
AMID_MOVES = 3  # log odds lost at or beside a larger real move, which witnesses and loads predict only roughly
BAR_SLOPE = 6  # by which the bar falls as the logarithm of the sensitivity rises
BORDERLINE = 0.5  # log odds below the bar
LEAST_STEPS = 3  # usual steps by which a reading must be off to stand out
FLICKER = 2.2  # counts of the gauge: less is never an error
UNUSUAL = 2.0  # times as far as the point ever goes as a rule
LEFT = 0.25  # share of a departure that may be left once it is over
UNSETTLED = 3  # readings at either end of a record: a jump that has lasted longer is a step


class Departure(NamedTuple):
    """The readings from `start` to before `stop`, and how far each is from its expected value, in usual steps."""

    start: int
    stop: int
    offsets: np.ndarray
    usual: float  # the size that is usual there
    odds: float = -np.inf  # log odds above the bar that it is an error; for single readings
    rare: bool = False  # far beyond anything that the point does as a rule

    @property
    def peak(self) -> int:
        return self.start + (int(np.abs(self.offsets).argmax()) if len(self.offsets) > 1 else 0)

    @property
    def size(self) -> float:
        return float(self.offsets[self.peak - self.start])


def find_departures(evidence: Evidence, settings: DamSettings) -> tuple[list[Departure], np.ndarray]:
    """Departures that do not overlap, in order of time; and the readings that the score takes for errors."""
    singles = single_readings(evidence, settings)
    errors, taken = np.zeros((2, len(evidence.predictions.point)), bool)
    errors[[one.start for one in singles if one.odds > 0]] = True
    point = evidence.predictions.point
    found, resets = [], set(np.searchsorted(point.time, point.point.resets).tolist()) - {0, len(point)}
    for one in (*short_runs(evidence.predictions, settings), *at_the_ends(evidence.predictions, settings, errors)):
        if resets & {one.start, one.stop}:  # the change across a reset is unknown
            continue
        wrong = errors[one.start : one.stop]
        if not (taken[one.start : one.stop].any() or _is_single_errors(one.offsets, wrong)):
            found.append(one._replace(rare=one.rare or bool(wrong.any())))
            taken[one.start : one.stop] = True
    found += [one for one in singles if not taken[one.start]]
    return sorted(found, key=lambda one: one.start), errors


def _is_single_errors(offsets: np.ndarray, wrong: np.ndarray) -> bool:
    """Whether a run is only one error beside readings that are a little off, or two errors that go opposite ways."""
    size = np.abs(offsets)
    if len(size) == 2 and wrong.all() and offsets.prod() < 0:
        return True
    return bool(wrong[size.argmax()] and (size > size.max() / 2).sum() == 1)


def single_readings(evidence: Evidence, settings: DamSettings) -> list[Departure]:
    """The readings that the score doubts, and those that stand out from their neighbours, whatever the cause."""
    predictions, chosen = evidence.predictions, np.flatnonzero(evidence.candidates.chosen)
    point, own, best = predictions.point, predictions.own, predictions.best
    odds = np.full(len(point), -np.inf)
    features = features_of(predictions, chosen, evidence.lof)
    odds[chosen] = log_odds(features.table) - 0.7 * np.log((features.alike / COMMON_SHARE).clip(0.4, 5))
    explained = np.abs(own.residual - best.residual).take(chosen + np.arange(-1, 2)[:, None], mode="clip")
    odds[chosen] -= AMID_MOVES * (explained.max(axis=0) > np.abs(best.residual[chosen]))
    odds += _prior(odds[chosen], len(point)) - BAR + BAR_SLOPE * np.log(settings.sensitivity)
    odds[(own.residual * best.residual <= 0) | (np.abs(best.residual) < _least(predictions))] = -np.inf
    # A reading at a bend is no spike, and at either end an error looks like a movement.
    into, out = predictions.in_and_out * best.residual
    odds[np.minimum(into, -out) < LEFT * best.residual**2] = -np.inf
    limit = np.maximum(LIMIT * own.scale, LEAST_STEPS * point.step)
    return [
        Departure(at, at + 1, best.residual[at : at + 1], best.scale[at], odds[at])
        for at in np.flatnonzero((odds > -BORDERLINE) | (np.abs(own.residual) > limit)).tolist()
    ]


def short_runs(predictions: Predictions, settings: DamSettings) -> list[Departure]:
    """Runs of two readings or more that go much farther than the point's usual short moves, and come back."""
    point, steady, most = predictions.point, predictions.steady, settings.movement.burst_readings
    window = 2 * most + 3
    offsets = steady - rolling_median(steady, window)
    size = np.abs(offsets)
    beside = np.maximum(np.append(size[1:], 0), np.append(0, size[:-1]))
    peaks = np.maximum.reduceat(np.minimum(size, beside / LEFT), np.arange(0, len(size), window))
    common, farthest = quantile(peaks, 0.75), quantile(peaks, min(0.97, 1 - 3 / max(len(peaks), 4)))
    least = np.maximum(UNUSUAL * max(common, 2 * point.resolution), LIMIT * predictions.change_scale)
    least = np.maximum(least / settings.sensitivity, _least(predictions))
    runs, resume = [], 0
    for first, last in runs_of(size > least).tolist():
        start, stop = first, last
        edge = max(LEFT * median(size[first:last].tolist()), least[first] / 3)
        while start > 0 and size[start - 1] > edge:
            start -= 1
        while stop < len(size) and size[stop] > edge:
            stop += 1
        if not (1 < stop - start <= most + 1 and resume < start and stop < len(size)):
            continue
        peak = start + size[start:stop].argmax()
        if ((point.level[peak] - point.level[[start - 1, stop]]) / offsets[peak]).min() > LEFT:  # not a mere bend
            rare = size[peak] > UNUSUAL * farthest / settings.sensitivity
            runs.append(Departure(start, stop, offsets[start:stop], common, rare=rare))
            resume = stop
    return runs


def at_the_ends(predictions: Predictions, settings: DamSettings, errors: np.ndarray) -> list[Departure]:
    """A first reading that the next ones do not follow, and a jump in the newest readings that has not come back."""
    point, steady, usual = predictions.point, predictions.steady, predictions.change_scale
    largest, good, found = _largest_change(predictions, settings), np.flatnonzero(~errors), []
    ends = [(0, 1, good[1])] + [(good[at], len(point), good[at - 1]) for at in range(-UNSETTLED, 0) if len(good) > -at]
    for start, stop, beside in ends:
        offsets, own = steady[start:stop] - steady[beside], point.level[start] - point.level[beside]
        limit = (
            largest[start]
            * (1 if start else UNUSUAL)
            * max(point.gaps[min(start, beside) : max(start, beside)].sum(), 1) ** 0.5
        )
        if abs(offsets[0]) > limit and (offsets / offsets[0]).min() > LEFT and own / offsets[0] > LEFT:
            found.append(Departure(start, stop, offsets, usual[start], rare=True))
            if start:
                break
    return found


def _prior(odds: np.ndarray, readings: int) -> float:
    """The score was fitted to records with many errors. At a point that shows few, it takes more to convince."""
    errors = (1 + np.tanh(odds / 2)).sum() / 2
    return 2 * min(float(np.log((errors + PRIOR_ERRORS) / (FITTED_SHARE * readings + PRIOR_ERRORS))), 0)


def _largest_change(predictions: Predictions, settings: DamSettings) -> np.ndarray:
    """For each reading, an unexplained change that is far beyond those that the point makes as a rule."""
    changes = np.abs(np.diff(predictions.steady[predictions.kept]))
    largest = UNUSUAL * max(quantile(changes, min(0.99, 1 - 3 / len(changes))), 2 * predictions.point.resolution)
    return np.maximum(np.maximum(largest, LIMIT * predictions.change_scale) / settings.sensitivity, _least(predictions))


def _least(predictions: Predictions) -> float:
    point = predictions.point
    return max(point.point.least_error / abs(point.unit), FLICKER * point.resolution)
