"""Changes of response: a point moves much less than it did, or follows its model with another gain."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.classify.lasting.change import Change
from truegauge.detectors.dam.classify.lasting.spells import LEARNED, WINDOW, Ratio, spells
from truegauge.detectors.dam.lasting_weeks import YEAR_WEEKS, earlier, held, mean_over, usual
from truegauge.detectors.dam.predict.behaviour_residuals import Residuals

LAGS = (1, 4, 12)  # weeks over which changes are compared
LONGEST_GAP = 13  # weeks. No change is taken across a longer gap
BLIND = 0.15  # share of the range. With more doubt about the loads than this, the response is not judged
# Each limit is made of a multiple of the measure's own past wandering, a least change, and its sampling error.
ACTIVITY_TIMES, LEAST_ACTIVITY, ACTIVITY_ERROR = 1.5, 0.75, 3.0  # for the logarithm of the ratio
GAIN_TIMES, GAIN_UP, GAIN_DOWN, GAIN_ERROR = 2.0, 0.5, 0.8, 4.0
ESTABLISHED = 0.4  # a point whose usual ratio is lower rests at one value, or does not follow its model


class Moves(NamedTuple):
    """Changes over one lag: as read, as the model and the witnesses predict, and the usual difference between them."""

    read: np.ndarray
    due: np.ndarray
    misfit: np.ndarray


Measure = Callable[[Sequence[Moves]], tuple[np.ndarray, np.ndarray]]


def _activity(moves: Sequence[Moves]) -> tuple[np.ndarray, np.ndarray]:
    """How far the point moved and should have moved. It needs no model. Roots keep a storm from counting for much."""
    read, due, misfit = moves[0]
    return np.sqrt(np.abs(read)), np.sqrt(np.hypot(due, misfit))


def _gain(moves: Sequence[Moves]) -> tuple[np.ndarray, np.ndarray]:
    """The sums of a regression of the changes read on those predicted. The model errs more in large moves."""
    products, squares = 0 * moves[0].read, 0 * moves[0].read
    for read, due, misfit in moves:
        weighted = due / np.hypot(due, 3 * misfit) / misfit
        known = np.isfinite(weighted * read)
        products, squares = products + np.where(known, weighted * read, 0), squares + np.where(known, weighted * due, 0)
    return products, squares


def responses(residuals: Residuals, known: Sequence[Change]) -> Iterator[Change]:
    """`known` are movements already found, whose weeks are left out."""
    weeks, value = residuals.weeks, residuals.weekly + residuals.predicted
    value[residuals.doubt > BLIND * residuals.range] = np.nan
    for move in known:
        value[weeks.of[move.point][move.first : move.stop], move.point] = np.nan
    moves, read = [], _changes(value)
    modelled = _changes(residuals.predicted + 0 * value)
    for change, own in zip(read, modelled, strict=True):
        due = own + residuals.witnesses.shared(change - own)
        misfit = usual(np.abs(change - due), 0.6, years=2, before=WINDOW, first=YEAR_WEEKS)
        moves.append(Moves(change, due, np.maximum(misfit, 0.05)))

    activity, gain = Ratio(*_activity(moves)), Ratio(*_gain(moves))
    quiet, gained = _scores(residuals, activity, Ratio(*_activity(moves[1:])), gain)

    def frozen(measure: Measure, point: int, week: int) -> tuple[np.ndarray, np.ndarray]:
        old = residuals.models[point].as_fitted_at(weeks.reading(point, week - WINDOW), residuals.terms)
        unlearned = _changes(weeks.column(point, old) - residuals.predicted[:, point] + 0 * value[:, point])
        return measure(
            [
                Moves(each.read[:, point], each.due[:, point] + back, each.misfit[week, point])
                for each, back in zip(moves, unlearned, strict=True)
            ]
        )

    taken = np.zeros(value.shape, bool)
    for scores, ratio, measure in ((quiet, activity, _activity), (gained, gain, _gain)):
        for point, first, stop, times in spells(residuals, np.where(taken, 0, scores), ratio, partial(frozen, measure)):
            start, end = weeks.of[point][[first, stop - 1]]
            if taken[start : start + WINDOW, point].any():
                continue
            taken[start : min(end + WINDOW, start + LEARNED), point] = True
            model = residuals.models[point]
            away = residuals.own[point] + model.predicted - model.as_fitted_at(first, residuals.terms)
            departure = away[first:stop] - np.median(away[max(first - 5, 0) : first])
            size = times**2 if measure is _activity else times
            yield Change(point, "response-change", first, departure, size=size, quiet=scores is quiet)


def _scores(residuals: Residuals, weekly: Ratio, monthly: Ratio, gain: Ratio) -> tuple[np.ndarray, ...]:
    """Over their limits: how much less a point moves, and how far its gain has changed."""

    def score(news: np.ndarray, times: float, least: np.ndarray) -> np.ndarray:
        wander = np.nan_to_num(usual(np.abs(news), 0.7, years=5, before=WINDOW), nan=0.25)
        limit = np.hypot(times * wander, least) * residuals.caution / residuals.sensitivity
        return np.where(weekly.usual > ESTABLISHED, news / limit, np.nan)

    least = np.sqrt(LEAST_ACTIVITY**2 + ACTIVITY_ERROR**2 / weekly.weeks)
    more, more_slowly = (
        score(2 * np.log((each.now + 0.05) / (each.usual + 0.05)), ACTIVITY_TIMES, least) for each in (weekly, monthly)
    )
    error = GAIN_ERROR / np.sqrt(mean_over(np.nan_to_num(gain.below), WINDOW) * WINDOW)
    gained = score(gain.now - gain.usual, GAIN_TIMES, np.hypot(np.where(gain.now > 1, GAIN_UP, GAIN_DOWN), error))
    # A greater gain must show as more movement, which then adds to the evidence.
    gained = np.where(gained < 0, -gained, (more > 0.2) * (gained + 0.3 * np.minimum(more, 2 * gained)))
    # Slow moves must agree: a gauge that only scatters less than it did is no worse for it.
    return -np.maximum(more, 2 * more_slowly), gained * (gain.usual > ESTABLISHED)


def _changes(table: np.ndarray) -> list[np.ndarray]:
    latest = np.where(np.isnan(mean_over(table, LONGEST_GAP)), np.nan, held(table))
    return [table - earlier(latest, lag) for lag in LAGS]
