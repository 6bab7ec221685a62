"""What the loads did around each reading of a point: rain, and changes of level or temperature."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.points import Point
from truegauge.detectors.dam.predict.pool import Pool, likeness
from truegauge.detectors.dam.robust import quantile
from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.dam.series import Series
from truegauge.detectors.times import DAY

RAIN_DAYS = (1, 2, 4, 8)  # together, the totals over these spans can follow any quick rise and recession
STORM_DAYS = 2
STORM_SHARE = 0.05  # of the time, at least, counts as a storm, whatever the climate and the gauge's unit
RESPONDS = 4  # standard errors of correlation


class Rain(NamedTuple):
    """One gauge's rain, as a running total."""

    point: Point
    time: np.ndarray
    total: np.ndarray  # before each of `time`, and after the last
    interval: int
    storm: float  # so much in `STORM_DAYS` is a storm

    def until(self, time: np.ndarray) -> np.ndarray:
        """The total so far. A day's rain may be dated at the day's end, so the total that is under way counts."""
        return self.total[np.searchsorted(self.time, time + self.interval)]

    def within(self, time: np.ndarray, days: float) -> np.ndarray:
        start = time - max(round(days * DAY), self.interval)
        return self.until(time) - self.total[np.searchsorted(self.time, start, "right")]


class Cause(NamedTuple):
    """One load as it bears on one point."""

    load: Point
    changes: np.ndarray  # a row for each delay, a column for each of the point's changes; of about unit size
    amount: np.ndarray  # for each reading, in the load's unit: the rain, or the change since the reading before
    correlation: float  # of that amount with the point's change
    storm: float = np.inf  # the amount that is a storm

    @property
    def matters(self) -> bool:
        return abs(self.correlation) * len(self.amount) ** 0.5 > RESPONDS


def rain_of(series: Series, storm_rain: float) -> Rain:
    interval = int(quantile(np.diff(series.time).astype(float), 0.5)) or DAY
    rain = Rain(series.point, series.time, np.append(0, series.value.clip(0).cumsum()), interval, storm_rain)
    totals = rain.within(series.time, STORM_DAYS)
    storm = max(quantile(totals, 1 - STORM_SHARE), quantile(totals[totals > 0], 0.5))
    return rain._replace(storm=min(storm or storm_rain, storm_rain) * (1 - 1e-6))  # a running total is inexact


def causes_of(point: Scaled, pool: Pool, rains: Sequence[Rain]) -> list[Cause]:
    own, causes = np.diff(point.level), []
    for row in np.flatnonzero(pool.is_cause).tolist():
        load, change = pool.members[row], np.diff(pool.level[row])
        change[np.isnan(change)] = 0
        changes = np.array([change, np.append(0, change[:-1])]) / (np.abs(change).mean() + 1e-9)
        correlation = likeness(np.diff(own), np.diff(changes))[0]
        strongest = correlation[np.abs(correlation).argmax()] * np.sign(load.unit)
        causes.append(Cause(load.point, changes, np.append(0, change) * load.unit, float(strongest)))
    for rain in rains:
        changes = np.diff([rain.until(point.time), *(rain.within(point.time, days) for days in RAIN_DAYS)])
        amount = rain.within(point.time, STORM_DAYS)
        response = likeness(own, amount[None, 1:] - amount.mean())[0][0]
        causes.append(Cause(rain.point, changes / (rain.storm / 4), amount, float(response), rain.storm))
    return causes
