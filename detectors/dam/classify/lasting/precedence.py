"""One cause can show in several checks. This keeps the change that tells it best."""

import itertools
from collections.abc import Sequence

import numpy as np

from truegauge.detectors.dam.classify.lasting.change import Change
from truegauge.detectors.dam.classify.lasting.spells import LEARNED
from truegauge.detectors.dam.predict.behaviour_residuals import Residuals

ONSET_DAYS = 90  # two checks may date one change this far apart
EXPLAINED = 0.5  # the share of the residual that a new gain must explain, to be preferred to a movement
FIRST_YEARS, HINDSIGHT = 4, 5
SCATTERS = 6  # a move of more than this many times the new scatter is not due to it


def best_told(residuals: Residuals, changes: Sequence[Change]) -> list[Change]:
    """Of one point's changes, those that no other accounts for."""
    changes = [change for change in changes if not _ordinary_in_hindsight(residuals, change)]
    noises, responses = ([each for each in changes if each.kind == kind] for kind in ("noise", "response-change"))
    moves = [each for each in changes if each.kind not in ("noise", "response-change")]

    def within(change: Change, cause: Change) -> bool:
        """Whether it begins while the cause is new. Later, the limits have learned the cause, and it is news."""
        day = residuals.models[cause.point].day
        since = day[change.first] - day[cause.first]
        return bool(
            since > -ONSET_DAYS and since < 7 * LEARNED and change.first < cause.stop and change.stop > cause.first
        )

    def height(move: Change) -> float:
        return float(np.abs(np.median(move.departure)))

    for noise in noises:
        responses = [each for each in responses if not within(each, noise)]
        moves = [each for each in moves if not within(each, noise) or height(each) > SCATTERS * noise.size]
    kept = []
    for response in responses:
        week = residuals.weeks.of[response.point][response.first]
        reach = residuals.range[week, response.point] * abs(response.size - 1)
        due = [each for each in moves if within(each, response) and height(each) < reach]
        rivals = [each for each in moves if within(each, response) or within(response, each)]
        if response.quiet or not rivals or _explained(residuals, response) > EXPLAINED:
            moves = [each for each in moves if not any(each is other for other in due)]
            kept.append(response)
    for spells in (noises, kept):
        spells.sort(key=lambda each: each.first)
        for old, new in itertools.pairwise(spells):
            old.departure = old.departure[: max(new.first - old.first, 1)]
    return sorted([*noises, *kept, *moves], key=lambda each: (each.first, each.kind))


def _ordinary_in_hindsight(residuals: Residuals, change: Change) -> bool:
    """A point's first years are judged on little. What ended then is no news if the next years bring as much."""
    week, day = residuals.weeks.of[change.point], residuals.models[change.point].day
    age = residuals.age[week[[change.first, change.stop - 1, -1]], change.point]
    if age[0] > FIRST_YEARS or age[2] < age[1] + 2:
        return False
    if change.kind in ("noise", "response-change"):
        return True
    days = 30 if change.kind == "step" else min(max(day[change.stop - 1] - day[change.first], 30), 365)
    later = slice(change.stop, int(np.searchsorted(residuals.age[week, change.point], age[1] + FIRST_YEARS)))
    since, own = day[later], residuals.own[change.point][later]
    moves = np.abs(own - np.interp(since + days, since, own))
    return bool(np.abs(change.departure).max() < HINDSIGHT * np.quantile(moves, 0.9))


def _explained(residuals: Residuals, response: Change) -> float:
    """The share of the residual, in the response's first year, that is in proportion to the prediction."""
    model = residuals.models[response.point]
    stop = min(response.stop, int(np.searchsorted(model.day, model.day[response.first] + 365)))
    predicted = model.predicted[response.first : stop]
    return float(np.nan_to_num(np.corrcoef(predicted, model.value[response.first : stop] - predicted)[0, 1]) ** 2)
