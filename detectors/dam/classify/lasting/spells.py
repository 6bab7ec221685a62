"""Spells in which a ratio of two weekly numbers, such as movement over predicted movement, has another value."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.lasting_weeks import YEAR_WEEKS, mean_over, usual
from truegauge.detectors.dam.predict.behaviour_residuals import Residuals

WINDOW, LEAST_WEEKS = 30, 7  # a ratio is taken over this many weeks, of which so many must have been read
LEARNED = 2 * YEAR_WEEKS  # after this time, a new behaviour has become the usual one
CLEAR = 1.4  # times the limit. A fainter spell ends once it has been learned
RETURNED = 2.0  # times the limit. A fainter spell is forgotten if it soon ends by itself
LEAST_AGE = 1.7  # years of readings, before which a point has no behaviour to depart from
REACH = 40  # weeks. A spell began no longer before it showed
CLIP = 2.0  # no week weighs more than this many ordinary ones
LOST = 0.3  # a spell is over when the weeks since its height undo this share of the evidence that raised it


class Ratio:
    """`above` over `below` in each window of weeks, and what was usual for that before the window."""

    def __init__(self, above: np.ndarray, below: np.ndarray) -> None:
        known = np.isfinite(above + below)
        self.above, self.below = np.where(known, above, np.nan), np.where(known, below, np.nan)
        self.now = mean_over(self.above, WINDOW, LEAST_WEEKS) / mean_over(self.below, WINDOW, LEAST_WEEKS)
        self.weeks = mean_over(known.astype(float), WINDOW) * WINDOW
        self.usual = usual(self.now, 0.5, years=2.5, before=WINDOW)


class Spell(NamedTuple):
    """A point's readings from `first` to `stop`, and their ratio over the usual one."""

    point: int
    first: int
    stop: int
    times: float


def spells(
    residuals: Residuals,
    score: np.ndarray,
    ratio: Ratio,
    frozen: Callable[[int, int], tuple[np.ndarray, np.ndarray]] | None = None,
) -> Iterator[Spell]:
    """The spells in which `score` passes 1.

    `frozen(point, week)` gives a point's two numbers as the model from before that week would have them. That model
    cannot learn to accept the change, so the spell lasts as long as its cause.
    """
    score = np.where(np.isnan(residuals.weekly), 0, np.nan_to_num(score))
    for point in np.flatnonzero((score > 1).any(axis=0)).tolist():
        free, last = 0, residuals.weeks.of[point][-1]
        for week in np.flatnonzero(score[:, point] > 1).tolist():
            if week < free:
                continue
            above, below = frozen(point, week) if frozen else (ratio.above[:, point], ratio.below[:, point])
            old = ratio.usual[week, point]
            new = ratio.now[week + score[week : week + WINDOW // 2, point].argmax(), point]
            # Positive in weeks that are more like the new than the old. Its sum is least at the onset, most at the end.
            evidence = (above - (old + new) / 2 * below) / (new - old)
            total = np.nancumsum(np.clip(evidence, -CLIP * below, CLIP * below)[: last + 1])
            since = max(week - REACH, free - WINDOW, 0)
            start = since + int(total[since : week + 1].argmin()) + 1
            gathered = total[week] - total[start - 1]
            lost = np.maximum.accumulate(total[week:]) - total[week:] > LOST * gathered
            end = week + int(total[week : week + lost.argmax() + 1].argmax()) if lost.any() else last
            height = score[week : min(end, week + LEARNED) + WINDOW, point].max()
            matters = height > RETURNED or end == last or end >= start + LEARNED
            end = end if height > CLEAR else min(end, start + LEARNED)
            first, stop = (residuals.weeks.reading(point, each) for each in (start, end + 1))
            free = end + 4
            if matters and residuals.age[start - 1, point] > LEAST_AGE and stop - first >= LEAST_WEEKS:
                free = min(end + WINDOW, start + LEARNED)
                during = slice(start, min(end + 1, start + YEAR_WEEKS))
                yield Spell(point, first, stop, np.nansum(above[during]) / np.nansum(below[during]) / old)
