"""Movements and drifts: the residual leaves its earlier level by more than it has wandered in the same time before."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.classify.lasting_change import Change, Residuals
from truegauge.detectors.dam.classify.lasting_steps import BACK, BRIEF_DAYS, NEWEST, RETURN_DAYS, limit_of, step
from truegauge.detectors.dam.robust import rolling_median
from truegauge.detectors.dam.score.lasting_weeks import YEAR_WEEKS, earlier, held, mean_over, usual


class Span(NamedTuple):
    """The mean of the `recent` weeks is set against that of `base` weeks which ended `apart` weeks ago."""

    recent: int
    apart: int
    base: int
    times: float
    share: float


SPANS = [Span(1, 4, 5, 5.0, 1.5), Span(4, 13, 9, 2.5, 1.2), Span(10, 39, 52, 1.6, 0.75), Span(26, 104, 52, 1.8, 1.2)]
WANDER_SHARE, WANDER_YEARS = 0.85, 8
FAST_SHARE = 0.7
OWN_MOVE = 0.6
OWN_SHARE = 0.2  # the point itself must have moved this share of its limit: a witness's move accuses nobody
SHARED_TIMES = 2.0  # the limit for a move that the witnesses share
RETURNED_TIMES = 2.5  # and for one that has come back by itself
LOAD_SHARE = 0.2  # the model may be wrong by this share of the move that it predicts
SLOWED = 0.25  # a movement has ended when it keeps less than this share of its first speed
TREND = 1.0
REST = 0.0
TREND_YEARS = 3
DRIFT_DAYS = 120  # a movement that takes longer is a drift


class Scores(NamedTuple):
    """For each week and point: the move over its limit, with its sign; whether it is shared; the trend a week."""

    score: np.ndarray
    shared: np.ndarray
    trend: np.ndarray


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
        scores = _scores(residuals, whole, weekly, span)
        for point in np.flatnonzero((np.abs(scores.score) > 1).any(axis=0)):
            free = 0
            for week in np.flatnonzero(np.abs(scores.score[:, point]) > 1):
                if week < free:
                    continue
                found, end = _follow(residuals, left[point], point, week, span, scores)
                free = end + 1
                if found:
                    take(found)
                    free += span.apart + span.base // 2
    return _joined(changes, residuals)


def _scores(residuals: Residuals, table: np.ndarray, left: np.ndarray, span: Span) -> Scores:
    def shift(table: np.ndarray) -> np.ndarray:
        recent, base = (mean_over(table, weeks, 1 + weeks // 8) for weeks in (span.recent, span.base))
        return np.asarray(recent - earlier(base, span.apart))

    whole = shift(table)
    theirs, moved = residuals.witnesses.shared(whole), shift(left)
    first = 2 * YEAR_WEEKS if span.apart < 26 else 0
    doubt = mean_over(residuals.doubt, span.recent) + earlier(mean_over(residuals.doubt, span.base), span.apart)
    slack = LOAD_SHARE * np.abs(shift(residuals.predicted)) + DOUBT * doubt
    scores, trends = [], []
    for before, now, allowed in ((whole, moved, slack), (whole - theirs, moved - theirs, slack * SLACK_ALONE)):
        # A steady trend may go on or come to rest. Only what lies outside both is news.
        trend = usual(before, 0.5, years=TREND_YEARS, before=min(span.apart, 39), first=first)
        wander = usual(
            np.abs(before - TREND * np.nan_to_num(usual(before, 0.5, years=3, before=0, first=YEAR_WEEKS))),
            FAST_SHARE if first else WANDER_SHARE,
            years=WANDER_YEARS,
            before=min(span.apart, 39),
            first=first,
        )
        news = now - np.clip(now, np.minimum(trend, REST * trend), np.maximum(trend, REST * trend))
        scores.append(news / np.hypot(limit_of(residuals, wander, residuals.range, span.times, span.share), allowed))
        trends.append(trend / (span.apart + (span.base - span.recent) / 2))
    own, alone = scores / (residuals.caution ** (0 if span.apart < 13 else YOUNG_FAST) if first else residuals.caution)
    alone = np.where((own * np.sign(alone) > OWN_SHARE) & (moved / (moved - theirs) > OWN_MOVE), alone, 0)
    shared = (np.abs(alone) <= 1) & (np.abs(theirs) > np.abs(moved) / 2)
    if first and "level" not in residuals.terms.part:
        own = np.where(shared, own / NO_LEVEL_TIMES, own)
    score = np.where(np.abs(alone) > 1, alone, own / SHARED_TIMES)
    return Scores(np.where(np.isnan(left), 0, np.nan_to_num(score)), shared, np.where(shared, *trends))


YOUNG_FAST = 0.1
SLACK_ALONE = 0.5
NO_LEVEL_TIMES = 3.0
DOUBT = 1.0


def _follow(
    residuals: Residuals, left: np.ndarray, point: int, week: int, span: Span, scores: Scores
) -> tuple[Change | None, int]:
    """Find where a movement seen in `week` began and ended. Return it, if it matters, and its last week."""
    weeks, model = residuals.weeks, residuals.models[point]
    base = slice(*(weeks.reading(point, week - span.apart + 1 - back) for back in (span.base, 0)))
    sign, shared = np.sign(scores.score[week, point]), bool(scores.shared[week, point])
    day, row = model.day[base.start :], weeks.of[point][base.start :]
    away = sign * (left[base.start :] - (0 if shared else residuals.shared(point, base)))
    away -= max(sign * scores.trend[week, point], 0) * (day - day[0]) / 7
    smooth = rolling_median(away, 3)
    seen = int(np.searchsorted(row, week + span.recent // 2, "right"))
    if seen < 4:
        return None, week
    first, sudden = _onset(day[:seen], smooth[:seen])
    level = np.median(away[:first])
    away, smooth = away - level, smooth - level

    weekly = weeks.column(point, np.r_[np.full(base.start, np.nan), smooth])
    course = held(mean_over(weekly, span.recent))[week : row[-1] + 1]
    peak = np.maximum.accumulate(course)
    if not peak[0] > 0:
        return None, week
    taken = max(week - row[first] + 1, 1)
    patience = int(min(max(taken, span.apart, 3 * np.median(np.diff(row[:seen]))), YEAR_WEEKS))
    halted = _first(peak - earlier(peak, patience) < SLOWED * peak[0] / taken * patience)
    returned = _first(course < BACK * peak)
    if returned < min(len(course), halted + RETURN_DAYS // 7):
        until = int(np.searchsorted(row, week + returned, "right"))
        stop, offset = until - _first(smooth[:until][::-1] >= BACK * peak[returned]), 0.0
        if np.abs(scores.score[week : week + returned + 1, point]).max() < RETURNED_TIMES:
            return None, week + returned
    elif halted < len(course):
        reached = week + _first(course >= 0.9 * peak[halted])
        stop = max(int(np.searchsorted(row, reached + 1, "right")), first + NEWEST)
        offset = float(np.median(away[stop - 1 : stop + 4]))
    else:
        stop, offset = len(away), 0.0
    stop = min(stop, len(away))
    end = max(week, int(row[stop - 1]))
    if stop - first <= (NEWEST if stop == len(away) else 1) or (
        stop < len(away) and day[stop - 1] - day[first] < BRIEF_DAYS
    ):
        return None, week
    size = float(np.median(away[first : first + 5]))
    if sudden and (offset or stop == len(away)) and size > 0.6 * np.max(peak[: max(halted, 1)]):
        return step(residuals, point, base.start + first, sign * size, away, shared=shared), end
    return Change(
        point, "local-movement", base.start + first, sign * away[first:stop], sign * offset, shared=shared
    ), end


def _onset(day: np.ndarray, away: np.ndarray) -> tuple[int, bool]:
    """The first reading of the ramp or the jump that fits best, and whether it is a jump."""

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
    if jump.max() > ramp.max() and away[first] - away[first - 1] > 0.6 * height:
        return first, True
    return int(ramp.argmax()) + 1, False


def _first(holds: np.ndarray) -> int:
    """The first place where it holds, or the length if there is none."""
    return int(holds.argmax()) if holds.any() else len(holds)


def _joined(changes: list[Change], residuals: Residuals) -> list[Change]:
    """Movements of one point that overlap are one. One that went on for months without coming back is a drift."""
    joined = [change for change in changes if change.kind == "step"]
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
        if (
            day[_first(away >= 0.8 * np.quantile(away, 0.95))] - day[0] > DRIFT_DAYS
            and np.median(away[-5:]) > np.median(away) * 0.8
        ):
            move.kind = "drift"
    return joined + moves
