"""One cause can show in several checks. This keeps the change that tells it best."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from truegauge.detectors.dam.classify.lasting.change import Change
from truegauge.detectors.dam.classify.lasting.steps import BACK, RETURN_DAYS
from truegauge.detectors.dam.predict.behaviour_residuals import Residuals

ONSET_DAYS = 90  # two checks may date one change this far apart
EXPLAINED = 0.5  # the share of the residual that a new gain must explain, to be preferred to a movement
LEARNING_DAYS = 4 * 365
FIRST_YEARS = 4
HINDSIGHT = 5  # times the later moves of the residual, which a move of the first years must reach
PAUSE_DAYS = 550  # a point that moves on the same way within this time has only paused
SCATTERS = 6  # a move of more than this many times the new scatter is not due to it


def best_told(residuals: Residuals, changes: Sequence[Change]) -> list[Change]:
    """Of one point's changes, those that no other accounts for."""
    changes = [change for change in changes if not _ordinary_in_hindsight(residuals, change, changes)]
    noises, responses = ([each for each in changes if each.kind == kind] for kind in ("noise", "response-change"))
    moves = [each for each in changes if each.kind not in ("noise", "response-change")]

    def within(change: Change, cause: Change) -> bool:
        """Whether it begins while the cause is new. Later, the model has learned the cause, and it is news."""
        day = residuals.models[cause.point].day
        overlap = change.first < cause.stop and change.stop > cause.first
        return bool(overlap and -ONSET_DAYS < day[change.first] - day[cause.first] < LEARNING_DAYS)

    def height(move: Change) -> float:
        return float(np.abs(np.median(move.departure)))

    for noise in noises:
        responses = [each for each in responses if not within(each, noise)]
        moves = [each for each in moves if not within(each, noise) or height(each) > SCATTERS * noise.size]
    kept: list[Change] = []
    for response in sorted(responses, key=lambda each: each.first):
        rivals = any(within(each, response) or within(response, each) for each in moves)
        relearning = any(within(response, each) and not each.quiet for each in kept)
        if not relearning and (response.quiet or not rivals or _in_proportion(residuals, response)):
            week = residuals.weeks.of[response.point][response.first]
            reach = residuals.range[week, response.point] * abs(response.size - 1)
            moves = [each for each in moves if not within(each, response) or height(each) > reach]
            kept.append(response)
    for spells in (noises, kept):
        spells.sort(key=lambda each: each.first)
        for old, new in pairwise(spells):
            old.departure = old.departure[: max(new.first - old.first, 1)]
    return sorted([*noises, *kept, *_resumed(residuals, moves)], key=lambda each: (each.first, each.kind))


def _resumed(residuals: Residuals, moves: Sequence[Change]) -> list[Change]:
    """Moves that go on the same way after a pause are one movement, or over months one drift."""
    joined: list[Change] = []
    for move in sorted(moves, key=lambda each: each.first):
        day, last = residuals.models[move.point].day, joined[-1] if joined else move
        pause = max(day[move.first] - day[last.stop - 1], 0)
        stays = move.offset or move.stop == len(day)
        if last is move or not (last.offset and stays and pause < PAUSE_DAYS and move.height / last.offset > BACK):
            joined.append(move)
            continue
        for step in (each for each in (last, move) if each.kind == "step"):
            residuals.own[step.point][step.first :] += step.offset  # its new level is not the normal one after all
        # It has come to rest only when it has been still for longer than it paused.
        stop = max(last.stop, int(np.searchsorted(day, day[move.stop - 1] + pause, "right")))
        last.departure, last.offset = (last.effect(stop) + move.effect(stop))[last.first :], last.offset + move.offset
        last.kind = "drift" if day[move.stop - 1] - day[last.first] > RETURN_DAYS else "local-movement"
    return joined


def _ordinary_in_hindsight(residuals: Residuals, change: Change, changes: Sequence[Change]) -> bool:
    """A point's first years are judged on little. What ended then is no news if the next years bring as much."""
    week, day = residuals.weeks.of[change.point], residuals.models[change.point].day
    age = residuals.age[week[[change.first, change.stop - 1, -1]], change.point]
    if age[0] > FIRST_YEARS or age[2] < age[1] + 2:
        return False
    if change.kind in ("noise", "response-change"):
        return True
    days = 30 if change.kind == "step" else min(max(day[change.stop - 1] - day[change.first], 30), 365)
    later = slice(change.stop, int(np.searchsorted(residuals.age[week, change.point], age[1] + FIRST_YEARS)))
    drifts = sum(each.effect(len(day)) for each in changes if each.kind == "drift" and each is not change)
    since, own = day[later], (residuals.own[change.point] - drifts)[later]
    if not change.shared:
        own = own - residuals.shared(change.point, slice(later.start - 1, later.start), later.stop)[1:]
    moves = np.abs(own - np.interp(since + days, since, own))
    return bool(np.abs(change.departure).max() < HINDSIGHT * np.quantile(moves, 0.9))


def _in_proportion(residuals: Residuals, response: Change) -> bool:
    """Whether the residual of the response's first year follows the prediction, and does so better than time."""
    model = residuals.models[response.point]
    stop = min(response.stop, int(np.searchsorted(model.day, model.day[response.first] + 365)))
    value, predicted, day = (each[response.first : stop] for each in (model.value, model.predicted, model.day))
    time = (day - day[0]).astype(float)
    by_gain, *by_time = np.corrcoef([value - predicted, predicted, time, time**2])[0, 1:] ** 2
    return bool(by_gain > max(EXPLAINED, *by_time))
