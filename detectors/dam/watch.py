"""What is reported whatever the method: readings beyond an action limit, and points that have fallen silent."""

import numpy as np

from truegauge.detectors.dam.findings import Event, Outcome, Verdict
from truegauge.detectors.dam.robust import quantile
from truegauge.detectors.dam.sentences import duration
from truegauge.detectors.dam.series import DAY, NO_TIME, Series
from truegauge.detectors.flags import GROSS_ERROR, MISSING, REVIEW
from truegauge.detectors.runs import runs_of

RECENT_INTERVALS = 20  # that show how often a point was last being read


def exceedances(series: Series, flags: np.ndarray) -> Outcome:
    """Action limits hold for raw values: an exceedance is reported even where the reading is rejected."""
    outcome, point = Outcome(), series.point
    if point.action_min == -np.inf and point.action_max == np.inf:
        return outcome
    series = series.only((flags[series.rows] != MISSING) & np.isfinite(series.value) & (series.time != NO_TIME))
    for limit, sign, side in ((point.action_min, -1, "below"), (point.action_max, 1, "above")):
        beyond = sign * (series.value - limit)
        for start, stop in runs_of(beyond > 0).tolist():
            rows, most = series.rows[start:stop], beyond[start:stop].max()
            rejected = flags[rows] == GROSS_ERROR
            sentence = f"Up to {point.amount(most)} {side} the action limit of {point.reading(limit)}"
            sentence += ", in readings that were rejected as errors." if rejected.all() else "."
            if not rejected.all():
                outcome.verdicts.append(Verdict(rows[~rejected], REVIEW, "limit-exceeded", sentence))
            times = series.time[start], series.time[stop - 1]
            outcome.events.append(
                Event(point.name, "limit-exceeded", *times, sign * most, stop == len(series), sentence)
            )
    return outcome


def silences(read_at: dict[str, np.ndarray], intervals: float) -> list[Event]:
    """Points that have missed `intervals` of their usual readings by the time of the archive's newest one."""
    newest = max((time[-1] for time in read_at.values() if len(time)), default=0)
    events = []
    for name, time in read_at.items():
        gaps = np.diff(time[-RECENT_INTERVALS - 1 :])
        usual = quantile(gaps[gaps > 0] / DAY, 0.75)
        if usual and (quiet := (newest - time[-1]) / DAY) > max(intervals * usual, 1):
            sentence = f"No reading for {duration(quiet)}, though the point was read every {duration(usual)}."
            events.append(Event(name, "silent", time[-1], time[-1], quiet, True, sentence))
    return events
