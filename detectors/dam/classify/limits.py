"""Readings beyond an action limit, which are reported whatever the method."""

import numpy as np

from truegauge.detectors.dam.series import Series
from truegauge.detectors.flags import GROSS_ERROR, MISSING, REVIEW
from truegauge.detectors.runs import runs_of
from truegauge.detectors.verdicts import Event, Outcome, Verdict


def limit_exceeded(series: Series, flags: np.ndarray) -> Outcome:
    """Neither a correction nor a rejection hides an exceedance: the raw and the corrected value both count."""
    outcome, point = Outcome(), series.point
    if point.action_min == -np.inf and point.action_max == np.inf:
        return outcome
    series = series.only((flags[series.rows] != MISSING) & np.isfinite(series.value))
    for limit, sign, side in ((point.action_min, -1, "below"), (point.action_max, 1, "above")):
        beyond = np.maximum(sign * (series.value - limit), sign * (series.raw - limit))
        for start, stop in runs_of(beyond > 0).tolist():
            rows, most = series.rows[start:stop], beyond[start:stop].max()
            rejected = flags[rows] == GROSS_ERROR
            sentence = f"Up to {point.amount(most)} {side} the action limit of {point.reading(limit)}"
            if (sign * (series.value[start:stop] - limit) <= 0).all():
                sentence += " as read, though not once corrected"
            sentence += ", in readings that were rejected as errors." if rejected.all() else "."
            if not rejected.all():
                outcome.verdicts.append(Verdict(rows[~rejected], REVIEW, "limit-exceeded", sentence))
            times = series.time[start], series.time[stop - 1]
            outcome.events.append(
                Event(point.name, "limit-exceeded", *times, sign * most, stop == len(series), sentence)
            )
    return outcome
