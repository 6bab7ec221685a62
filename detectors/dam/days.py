"""A record as one value a day. What lasts is judged on this, so the whole record can be judged every night."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from truegauge.detectors.blocks import day_of
from truegauge.detectors.dam.series import Series
from truegauge.detectors.tables import TIME, typed_table

# `time` and `last` are those of the day's first and last usable readings, and `readings` counts them.
COLUMNS = {"point": "category", "time": TIME, "last": TIME, "value": "float64", "readings": "int32"}
OFTEN = 4  # readings a day, from which a part of a day says little of the whole


def days_of(points: Sequence[Series]) -> pd.DataFrame:
    """The median of each point's readings on each day; for rain, their sum."""
    points = [series for series in points if len(series)]
    if not points:
        return typed_table(COLUMNS, [])
    codes = np.repeat(np.arange(len(points)), [len(series) for series in points])
    time, value = (np.concatenate([getattr(series, column) for series in points]) for column in ("time", "value"))
    opens = np.r_[True, (np.diff(day_of(time)) != 0) | (np.diff(codes) != 0)]
    first = np.flatnonzero(opens)
    readings = np.diff(first, append=len(time))
    if len(first) < len(time):
        rain = np.array([series.point.load == "rain" for series in points])[codes[first]]
        value = np.where(rain, np.add.reduceat(value, first), pd.Series(value).groupby(np.cumsum(opens)).median())
    names = pd.Categorical.from_codes(codes[first], pd.Index([series.point.name for series in points], dtype="str"))
    return typed_table(COLUMNS, [names, time[first], time[first + readings - 1], value, readings])


def without_unfinished_day(series: Series, readings: np.ndarray) -> Series:
    """Leave out a last day that has only begun: its median would show the daily cycle as a change."""
    before, last = readings[series.rows[-2:]] if len(series) > 1 else (0, 0)
    return series.only(np.arange(len(series)) < len(series) - 1) if before >= OFTEN and last < 0.75 * before else series
