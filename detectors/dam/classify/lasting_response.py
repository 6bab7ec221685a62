"""Changes in how a point moves: more or less than its model predicts, or with more scatter."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from truegauge.detectors.dam.classify.lasting_change import Change, Residuals
from truegauge.detectors.dam.score.lasting_weeks import earlier, held, mean_over, usual

WINDOW, LEAST_WEEKS = 30, 7
GAIN_LAGS = (1, 4, 12)
GAIN_TIMES, GAIN_UP, GAIN_DOWN, GAIN_ERRORS = 2.0, 0.45, 0.6, 2.5
QUIET_TIMES, QUIET = 1.3, 0.75
ZIGZAG = 0.82
RETURNED_TIMES = 1.5
SHARED = 0.5


def noise(residuals: Residuals) -> Iterator[Change]:
    """Readings that zigzag far more than they used to change."""
    weeks, models = residuals.weeks, residuals.models
    # Roots are averaged, so that a storm or a stray error counts for little.
    scatters = [
        np.sqrt(np.minimum(_scatter(model.value), _scatter(own)))
        for model, own in zip(models, residuals.own, strict=True)
    ]
    scatter = weeks.table(scatters)
    step = mean_over(weeks.table(np.sqrt(np.abs(np.diff(m.value, prepend=0))) for m in models), WINDOW, LEAST_WEEKS)
    apart = mean_over(weeks.table(np.log(np.diff(m.day, prepend=m.day[0] - 1)) for m in models), WINDOW, LEAST_WEEKS)
    # A point that is read less often than before changes more between readings.
    sparser = np.exp(np.fmax(apart - usual(apart, 0.5, years=3, before=WINDOW), 0) / 4)
    normal = np.maximum(usual(step, 0.6, years=3, before=WINDOW), np.sqrt(residuals.resolution) / 2) * sparser
    recent = mean_over(scatter, WINDOW, LEAST_WEEKS)
    score = (recent / normal) ** 2 * residuals.sensitivity / residuals.settings.noise_ratio
    score = np.where(recent > ZIGZAG * step, score, 0)

    def evidence(point: int, week: int) -> np.ndarray:
        old, new = normal[week, point], recent[week : week + WINDOW, point]
        return np.asarray(np.minimum(scatter[:, point], 2 * np.nanmax(new)) - (old + recent[week, point]) / 2)

    for point, first, stop in _spells(residuals, score, evidence):
        new, old = (float(np.median(part**2)) for part in (scatters[point][first:stop], scatters[point][:first][-200:]))
        yield Change(point, "noise", first, np.zeros(stop - first), size=new * SCATTER, usual=old * SCATTER)


SCATTER = 1.4826 / np.sqrt(1.5)


def _scatter(values: np.ndarray) -> np.ndarray:
    """Each reading's distance from the middle of its neighbours."""
    return np.pad(np.abs(np.diff(values, 2)) / 2, 1, "edge")


def _changes(table: np.ndarray, lag: int) -> np.ndarray:
    return np.asarray(table - earlier(np.where(np.isnan(mean_over(table, 13)), np.nan, held(table)), lag))


def responses(residuals: Residuals) -> Iterator[Change]:
    """A point that moves much less than it did, or follows its model with another gain."""
    value = residuals.weekly + residuals.predicted
    moved, predicted, misfit = [], [], []
    for lag in GAIN_LAGS:
        change, modelled = _changes(value, lag), _changes(residuals.predicted, lag)
        modelled = modelled + residuals.witnesses.shared(change - modelled)
        typical = np.maximum(usual(np.abs(change - modelled), 0.6, years=2, before=WINDOW, first=52), 0.05)
        moved.append(np.where(residuals.doubt > BLIND * residuals.range, np.nan, change))
        predicted.append(modelled)
        misfit.append(typical)

    def score_of(
        measure: np.ndarray, times: float, least: float | np.ndarray, error: float | np.ndarray = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        news = measure - (normal := usual(measure, 0.5, years=2.5, before=WINDOW))
        wander = np.nan_to_num(usual(np.abs(news), 0.7, years=5, before=WINDOW), nan=0.25)
        return news * residuals.sensitivity / residuals.caution / np.sqrt(
            (times * wander) ** 2 + least**2 + error**2
        ), normal

    mean = partial(mean_over, weeks=WINDOW, least=LEAST_WEEKS)
    actual, expected = np.sqrt(np.abs(moved[0])), np.sqrt(np.hypot(predicted[0], misfit[0])) + 0 * moved[0]
    activity = 2 * np.log(mean(actual) / mean(expected) + 0.05)
    quiet, normal_activity = score_of(activity, QUIET_TIMES, QUIET)
    # A gauge that only scatters less than it did is no worse for it.
    slower = 2 * np.log(mean(np.sqrt(np.abs(moved[1]))) / mean(np.sqrt(np.hypot(predicted[1], misfit[1]))) + 0.05)
    quiet = np.maximum(quiet, score_of(slower, QUIET_TIMES, QUIET)[0] / SLOW_QUIET)

    weights = [1 / np.hypot(p, 3 * m) / m + 0 * c for c, p, m in zip(moved, predicted, misfit, strict=True)]
    products = sum(np.nan_to_num(w * c * p) for w, c, p in zip(weights, moved, predicted, strict=True)) + 0 * moved[0]
    squares = sum(np.nan_to_num(w * p * p) for w, p in zip(weights, predicted, strict=True)) + 0 * moved[0]
    gain = mean(products) / mean(squares)
    error = GAIN_ERRORS / np.sqrt(mean(squares) * mean(np.isfinite(moved[0]) * 1.0) * WINDOW)
    gained, normal_gain = score_of(gain, GAIN_TIMES, np.where(gain > 1, GAIN_UP, GAIN_DOWN), error)
    # A greater gain must show as more movement, and a smaller one as a model that no longer fits.
    gained = np.where((gained < 0) | (activity - normal_activity > GAIN_ACTIVE), gained, 0)

    def frozen(point: int, week: int) -> np.ndarray:
        """The weekly prediction of the model from before the change, which cannot learn to accept it."""
        reading = residuals.weeks.reading(point, week - WINDOW)
        return residuals.weeks.column(point, residuals.models[point].as_fitted_at(reading, residuals.terms))

    def quieter(point: int, week: int) -> np.ndarray:
        due = np.sqrt(np.hypot(_changes(frozen(point, week), 1), misfit[0][week, point]))
        due *= (mean(expected[:, point]) / mean(due))[week]
        middle = np.exp((activity[week, point] + normal_activity[week, point]) / 4)
        return np.asarray(middle * due - np.minimum(actual[:, point], 2 * due))

    def other_gain(point: int, week: int) -> np.ndarray:
        middle, total, old = (
            (gain[week, point] + normal_gain[week, point]) / 2,
            np.zeros(len(value)),
            frozen(point, week),
        )
        for lag, change, modelled, typical in zip(GAIN_LAGS, moved, predicted, misfit, strict=True):
            due = _changes(old, lag) + modelled[:, point] - _changes(residuals.predicted[:, point], lag)
            scale = typical[week, point]
            total += np.nan_to_num((change[:, point] - middle * due) * due / np.hypot(due, 3 * scale) / scale)
        return np.asarray(np.sign(gained[week, point]) * total + 0 * value[:, point])

    taken = np.zeros(value.shape, bool)
    for score, evidence, terms in (
        (-quiet, quieter, (actual, expected)),
        (np.abs(gained), other_gain, (products, squares)),
    ):
        for point, first, stop in list(_spells(residuals, np.where(taken, 0, score), evidence)):
            start, end = residuals.weeks.of[point][[first, stop - 1]]
            if taken[start : start + WINDOW, point].any():
                continue
            taken[start : min(end + WINDOW, start + LEARNED), point] = True
            during = slice(start, min(end + 1, start + 2 * WINDOW))
            ratio = np.nansum(terms[0][during, point]) / np.nansum(terms[1][during, point])
            size = (
                ratio**2 / np.exp(normal_activity[start, point])
                if evidence is quieter
                else ratio / normal_gain[start, point]
            )
            model = residuals.models[point]
            due = model.as_fitted_at(first, residuals.terms)
            away = residuals.own[point] + model.predicted - due
            departure = away[first:stop] - np.median(away[max(first - 5, 0) : first])
            yield Change(point, "response-change", first, departure, size=size, quiet=evidence is quieter)


GAIN_ACTIVE = 0.2


def _spells(
    residuals: Residuals, score: np.ndarray, evidence: Callable[[int, int], np.ndarray]
) -> Iterator[tuple[int, int, int]]:
    """The point, first reading and stop of each spell in which `score` passes 1.

    `evidence(point, week)` is positive in weeks that are more like that week's new behaviour than like the old.
    Its running sum is lowest at the onset, and highest at the end.
    """
    score = np.where(np.isnan(residuals.weekly), 0, np.nan_to_num(score))
    for point in np.flatnonzero((score > 1).any(axis=0)):
        free, last = 0, residuals.weeks.of[point][-1]
        for week in np.flatnonzero(score[:, point] > 1):
            if week < free:
                continue
            total = np.nancumsum(evidence(point, week)[: last + 1])
            since = max(week - 2 * WINDOW, free - WINDOW, 0)
            start = since + int(total[since : week + 1].argmin()) + 1
            gathered = max(total[week] - total[start - 1], 0)
            lost = np.maximum.accumulate(total[week:]) - total[week:] > LOST * gathered
            end = week + int(total[week : week + lost.argmax() + 1].argmax()) if lost.any() else last
            free = min(end + WINDOW, start + LEARNED)
            clear = score[week : max(free, week + 1), point].max() > RETURNED_TIMES
            lasted = end == last or end >= start + LEARNED
            end = end if clear else min(end, start + LEARNED)
            first, stop = (residuals.weeks.reading(point, each) for each in (start, end + 1))
            if first and stop - first >= LEAST_WEEKS and (clear or lasted):
                yield int(point), first, stop
            else:
                free = end + 4


LOST = 0.7
BLIND = 0.15
LEARNED = 104
SLOW_QUIET = 0.5
