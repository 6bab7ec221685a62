"""Movements and drifts: where a shift of the residual began, and whether it came back, stopped or goes on."""

from collections.abc import Sequence

import numpy as np

from truegauge.detectors.dam.classify.lasting.change import Change
from truegauge.detectors.dam.classify.lasting.steps import BACK, BRIEF_DAYS, NEWEST, RETURN_DAYS, step
from truegauge.detectors.dam.lasting_weeks import WEEK_DAYS, YEAR_WEEKS, earlier, held, mean_over
from truegauge.detectors.dam.predict.behaviour_residuals import Residuals
from truegauge.detectors.dam.robust import rolling_median
from truegauge.detectors.dam.score.lasting_shifts import SPANS, Shifts, Span, shifts

SLOWED = 0.25  # a movement has stopped when it keeps less than this share of its first speed
FAINT, HOLDS = 1.6, 0.8  # times the limit, and the share of its peak
SUDDEN = 0.6  # a move of which one reading makes this share is a step
DRIFT_DAYS = 120  # a movement that takes longer is a drift


def movements(residuals: Residuals, known: Sequence[Change]) -> list[Change]:
    """Look over ever longer times, each in what the shorter ones have left. `known` are movements already found."""
    left = [own.copy() for own in residuals.own]
    # One stray reading is no movement, even where it is the only one of its week.
    whole = residuals.weeks.table(rolling_median(own, 3) for own in left)
    weekly = whole.copy()
    changes: list[Change] = []

    def take(change: Change) -> None:
        left[change.point] -= change.effect(len(left[change.point]))
        weekly[:, change.point] = residuals.weeks.column(change.point, rolling_median(left[change.point], 3))
        changes.append(change)

    for change in known:
        take(change)
    for span in SPANS:
        found = shifts(residuals, whole, weekly, span)
        free = np.zeros(len(left), int)
        for point, week in np.argwhere(np.abs(found.score.T) > 1).tolist():
            if week >= free[point]:
                move, free[point] = _follow(residuals, left[point], point, week, span, found)
                if move:
                    take(move)
                    free[point] += span.apart + span.base // 2
    return _joined(changes, residuals)


def _follow(
    residuals: Residuals, left: np.ndarray, point: int, week: int, span: Span, found: Shifts
) -> tuple[Change | None, int]:
    """The movement that shows in `week`, if it matters, and the first week after it."""
    weeks = residuals.weeks
    base = slice(*(weeks.reading(point, week - span.apart + 1 - back) for back in (span.base, 0)))
    sign, shared = np.sign(found.score[week, point]), bool(found.shared[week, point])
    day, row = residuals.models[point].day[base.start :], weeks.of[point][base.start :]
    # From here on, the readings start with the base, and the movement is upward.
    away = sign * (left[base.start :] - (0 if shared else residuals.shared(point, base)))
    away -= max(sign * found.trend[week, point], 0) * (day - day[0]) / WEEK_DAYS
    smooth, seen = rolling_median(away, 3), int(np.searchsorted(row, week + span.recent // 2, "right")) + NEWEST
    first, sudden = _onset(day[:seen], smooth[:seen])
    level = np.median(away[:first])
    away, smooth = away - level, smooth - level

    weekly = weeks.column(point, np.r_[np.full(base.start, np.nan), smooth])
    course = held(mean_over(weekly, span.recent))[week : row[-1] + 1]
    peak, taken = np.maximum.accumulate(course), max(week - row[first] + 1, 1)
    # Beside a gap, a point's weekly means and its witnesses' cover different days. The readings must confirm the move.
    if not peak[0] > abs(found.move[week, point]) / 4 or base.start + first < 2:
        return None, week + 1
    patience = int(min(max(taken, span.apart, 3 * np.median(np.diff(row[:seen]))), YEAR_WEEKS))
    stopped = _first(peak - earlier(peak, patience) < SLOWED * peak[0] / taken * patience)
    returned = _first(course < BACK * peak)
    # A faint drift must hold what it has gained, or it was wandering.
    slipped = _first(course < HOLDS * peak)
    if (
        not span.fast
        and slipped < min(stopped, returned)
        and np.abs(found.score[week : week + slipped + 1, point]).max() < FAINT
    ):
        return None, week + slipped + 1
    stop, offset = len(away), 0.0
    if came_back := returned < min(len(course), stopped + RETURN_DAYS // WEEK_DAYS):
        if np.abs(found.score[week : week + returned + 1, point]).max() < span.returned:
            return None, week + returned + 1
        until = int(np.searchsorted(row, week + returned, "right"))
        stop = until - _first(smooth[:until][::-1] >= BACK * peak[returned])
    elif stopped < len(course):
        reached = week + _first(course >= 0.9 * peak[stopped])
        stop = min(max(int(np.searchsorted(row, reached + 1, "right")), first + NEWEST), stop)
        offset = float(np.median(away[stop - 1 : stop + 4]))

    ended = stop < len(away)
    if stop - first <= (1 if ended else NEWEST) or (came_back and day[stop - 1] - day[first] < BRIEF_DAYS):
        return None, week + 1
    free, size = max(week, int(row[stop - 1])) + 1, float(np.median(away[first : first + 5]))
    if sudden and not came_back and size > SUDDEN * peak[stopped - 1]:
        return step(residuals, point, base.start + first, sign * size, shared=shared), free
    departure = sign * away[first:stop]
    return Change(point, "local-movement", base.start + first, departure, sign * offset, shared=shared), free


def _onset(day: np.ndarray, away: np.ndarray) -> tuple[int, bool]:
    """The first reading of the ramp or the jump that fits best by least squares, and whether it is a jump."""

    def after(values: np.ndarray) -> np.ndarray:
        return np.cumsum(values[::-1])[::-1][1:]

    time, away, count = (day - day[-1]).astype(float), away - away.mean(), after(np.ones(len(day)))
    start = time[:-1]
    ramp_sum = after(time) - start * count
    ramp_squares = after(time**2) - 2 * start * after(time) + start**2 * count
    ramp = (after(time * away) - start * after(away)) / np.sqrt(ramp_squares - ramp_sum**2 / len(day))
    jump = after(away) / np.sqrt(count - count**2 / len(day))
    first = int(jump.argmax()) + 1
    height = away[first:].mean() - away[:first].mean()
    if jump.max() > ramp.max() and away[first] - away[first - 1] > SUDDEN * height:
        return first, True
    # A movement that speeds up began before the straight ramp does.
    first = int(ramp.argmax()) + 1
    before = away[:first] - np.median(away[:first])
    return first - _first(before[::-1] <= 3 * np.median(np.abs(before))), False


def _first(holds: np.ndarray) -> int:
    """The first place where it holds, or the length if there is none."""
    return int(holds.argmax()) if holds.any() else len(holds)


def _joined(changes: list[Change], residuals: Residuals) -> list[Change]:
    """Movements of one point that overlap are one. One that took months and did not come back is a drift."""
    moves: list[Change] = []
    for change in sorted((each for each in changes if each.kind != "step"), key=lambda each: (each.point, each.first)):
        if moves and (last := moves[-1]).point == change.point and change.first <= last.stop:
            stop = max(last.stop, change.stop)
            last.departure = (last.effect(stop) + change.effect(stop))[last.first :]
            last.offset += change.offset
        else:
            moves.append(change)
    for move in moves:
        day, away = residuals.models[move.point].day[move.first : move.stop], np.abs(move.departure)
        taken = day[_first(away >= 0.8 * np.quantile(away, 0.95))] - day[0]
        if taken > DRIFT_DAYS and np.median(away[-5:]) > 0.8 * np.median(away):
            move.kind = "drift"
    return [*(change for change in changes if change.kind == "step"), *moves]
