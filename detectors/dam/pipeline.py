"""The dam pipeline: check the times, judge the readings, then watch limits and silences."""

import numpy as np
import pandas as pd

from truegauge.detectors import times
from truegauge.detectors.dam import block
from truegauge.detectors.dam.classify.limits import limit_exceeded
from truegauge.detectors.dam.series import Series, split_points
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.flags import MISSING
from truegauge.detectors.silence import Patience, cadence_of, fallen_silent
from truegauge.detectors.stages import Findings, Runner, on_threads
from truegauge.detectors.verdicts import Outcome, Verdict, events_table, flags_table

FAR_AHEAD = 10  # usual intervals: a mistyped month in daily rounds, or year in monthly ones


def check(
    readings: pd.DataFrame,
    *,
    register: pd.DataFrame | None = None,
    loads: pd.DataFrame | None = None,
    settings: DamSettings,
    run: Runner = on_threads,
) -> Findings:
    """Flag each row of a tidy table of readings, with all heavy work done through `run`."""
    points, stands_for = split_points(readings, register)
    given = [] if loads is None else split_points(loads.rename(columns={"load": "point"}), register, loads=True)[0]
    outcome, points = _timed(points)
    outcome.add(block.judge(points, _timed(given)[1], settings, run))

    flag = outcome.flags("dam", len(readings))
    outcome.add(*(limit_exceeded(series, flag) for series in points))
    read = {series.point.name: series.time[flag[series.rows] != MISSING] for series in points}
    cadences = [cadence_of(name, time) for name, time in read.items() if len(time)]
    patience = Patience(settings.movement.silent_intervals, times.DAY, times.DAY)
    outcome.events += fallen_silent(cadences, max((each.last for each in cadences), default=0), patience)

    flags = flags_table("dam", outcome, stands_for, block.EVIDENCE)
    flags.insert(4, "deviation", readings["value"].to_numpy(np.float64) - flags["expected"].to_numpy())
    return Findings(flags, events_table("point", outcome.events, {}), outcome.tables)


def _timed(points: list[Series]) -> tuple[Outcome, list[Series]]:
    """The verdicts on doubtful times, and the points without those readings."""
    outcome = Outcome()

    def usable(series: Series, verdicts: list[Verdict], chosen: np.ndarray) -> Series:
        outcome.verdicts += verdicts
        return series.only(chosen)

    points = [usable(one, *times.doubtful_times(one.time, one.rows, one.ahead)) for one in points]
    settled = times.settled_until(one.time for one in points)
    points = [usable(one, *times.far_ahead(one.time, one.rows, settled, FAR_AHEAD)) for one in points]
    return outcome, [one for one in points if len(one)]
