"""How far each point's residual has left its earlier level, beside how far it has wandered in the same time before."""

from functools import partial
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.lasting_weeks import YEAR_WEEKS, earlier, mean_over, usual
from truegauge.detectors.dam.predict.behaviour_residuals import Residuals
from truegauge.detectors.dam.predict.behaviour_witnesses import WITNESS_ERROR


class Span(NamedTuple):
    """The mean of the `recent` weeks is set against that of `base` weeks which ended `apart` weeks ago.

    The wandering is this `quantile` of that difference in earlier years. `times` and `share` make the limit from it.
    A move that has come back by itself matters only if it reached `returned` times the limit.
    """

    recent: int
    apart: int
    base: int
    quantile: float
    times: float
    share: float
    returned: float

    @property
    def fast(self) -> bool:
        return self.apart < YEAR_WEEKS / 2


SPANS = [
    Span(1, 4, 5, 0.7, 7.0, 2.2, 1.5),
    Span(4, 13, 9, 0.7, 4.5, 2.2, 2.5),
    Span(6, 38, 26, 0.85, 0.6, 0.85, 2.5),
    Span(26, 104, 52, 0.85, 2.6, 1.0, 2.5),
]
WANDER_YEARS = 15
# Years that give the trend. They must hold many spans, or one wet year would pass for a trend.
FAST_TREND_YEARS, SLOW_TREND_YEARS = 2, 8
ORDINARY = 0.6  # the quantile of the predicted moves up to which they are ordinary
LOAD_SHARE = 0.4  # the model may be wrong by this share of what it predicts beyond that; witnesses halve it
OWN_MOVE = 0.7  # the point itself must have made this share of the move: a witness's move accuses nobody
SHARED_FAST, SHARED_SLOW = 1.6, 2.2  # times the limit, for a move that the witnesses share
FLOOD_TIMES = 3.0  # and times that, if it is fast and no water level is recorded


class Shifts(NamedTuple):
    """For each week and point: the move over its limit; whether it is shared; the trend a week; the move."""

    score: np.ndarray
    shared: np.ndarray
    trend: np.ndarray
    move: np.ndarray


def shifts(residuals: Residuals, whole: np.ndarray, left: np.ndarray, span: Span) -> Shifts:
    """`whole` is the weekly residual, which shows what is usual. `left` is that without the changes already found."""

    def ends(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        recent, base = (mean_over(table, weeks, 1 + weeks // 8) for weeks in (span.recent, span.base))
        return recent, earlier(base, span.apart)

    past, moved, predicted = (np.subtract(*ends(table)) for table in (whole, left, residuals.predicted))
    theirs = np.where(residuals.witnesses.absent(past), np.nan, residuals.witnesses.shared(past))
    before, first = min(span.apart, 39), 2 * YEAR_WEEKS * span.fast
    # The wandering holds the model's error in ordinary moves of the loads. Greater ones need more room.
    ordinary = usual(np.abs(predicted), ORDINARY, years=4, before=before, first=YEAR_WEEKS)
    slack, doubt = LOAD_SHARE * np.maximum(np.abs(predicted) - ordinary, 0), np.add(*ends(residuals.doubt))
    caution, trend_years = (1, FAST_TREND_YEARS) if span.fast else (residuals.caution, SLOW_TREND_YEARS)

    def scored(past: np.ndarray, moved: np.ndarray, slack: np.ndarray) -> tuple[np.ndarray, ...]:
        trend = usual(past, 0.5, years=trend_years, before=before, first=max(first, YEAR_WEEKS))
        strayed = partial(usual, np.abs(past - trend), years=WANDER_YEARS, before=before, first=first)
        wander = strayed(span.quantile)
        if span.fast and (short := residuals.age[-1] < 2).any():
            # In a short record, the movement itself may fill a good part of the weeks.
            wander = np.where(short, np.minimum(wander, 2.5 * strayed(span.quantile / 2)), wander)
        limit = np.hypot(residuals.limit(wander, residuals.range, span.times, span.share), slack + doubt) * caution
        # A steady trend may go on or come to rest. Only what lies outside both is news.
        news = moved - np.clip(moved, np.minimum(trend, 0), np.maximum(trend, 0))
        return news / limit, wander, trend / (span.apart + (span.base - span.recent) / 2)

    own, wander, own_trend = scored(past, moved, slack)
    alone, _, trend = scored(past - theirs, moved - theirs, slack / 2 + WITNESS_ERROR * np.abs(theirs) * span.fast)
    itself = (own * alone > 0) & (moved / (moved - theirs) > OWN_MOVE)
    # Where the witnesses move no more than is usual, it is the point that has left them.
    is_alone = (np.abs(alone) > 1) & (itself | (span.fast & (np.abs(theirs) < 2 * wander)))
    shared = ~is_alone & (np.abs(theirs) > np.abs(moved) / 2)
    if span.fast and "level" not in residuals.terms.part:
        own = np.where(shared, own / FLOOD_TIMES, own)
    score = np.where(is_alone, alone, own / (SHARED_FAST if span.fast else SHARED_SLOW))
    score, move = np.where(np.isfinite(left + score), score, 0), np.where(is_alone, moved - theirs, moved)
    return Shifts(score, shared, np.where(shared, own_trend, trend), move)
