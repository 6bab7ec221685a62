"""What every block of a dam is judged with: its register, its loads and the settings."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from truegauge.detectors import times
from truegauge.detectors.blocks import Block, day_of
from truegauge.detectors.dam.lives import Lives, in_service
from truegauge.detectors.dam.series import Series, split_points
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.stages import Runner
from truegauge.detectors.verdicts import Outcome, Verdict

FAR_AHEAD = 10  # usual intervals: a mistyped month in daily rounds, or year in monthly ones
LOAD_DAYS_BEFORE = 365  # a load acts with a delay


@dataclass(frozen=True)
class Dam:
    """All that a check needs besides the readings. `loads` are those given apart from the points."""

    lives: Lives
    loads: list[Series]
    settings: DamSettings
    run: Runner

    @classmethod
    def of(cls, lives: Lives, loads: pd.DataFrame | None, settings: DamSettings, run: Runner) -> "Dam":
        if loads is None:
            return cls(lives, [], settings, run)
        loads = loads.assign(point=lives.names(loads["load"], loads["time"]))
        return cls(lives, usable_readings(split_points(loads, lives.register, loads=True)[0])[1], settings, run)

    def loads_for(self, block: Block) -> list[Series]:
        if block.is_whole:
            return self.loads
        since, until = block.busiest
        days = [day_of(load.time) for load in self.loads]
        cut = [
            load.only((day >= since - LOAD_DAYS_BEFORE) & (day < until))
            for load, day in zip(self.loads, days, strict=True)
        ]
        return [load for load in cut if len(load)]


def usable_readings(points: list[Series]) -> tuple[Outcome, list[Series]]:
    """The verdicts on readings with a doubtful time or of a retired point, and the points without those readings."""
    outcome = Outcome()

    def left(series: Series, verdicts: list[Verdict], usable: np.ndarray) -> Series:
        outcome.verdicts += verdicts
        return series.only(usable)

    points = [left(one, *times.doubtful_times(one.time, one.rows, one.ahead)) for one in points]
    settled = times.settled_until(one.time for one in points)
    served = [in_service(left(one, *times.far_ahead(one.time, one.rows, settled, FAR_AHEAD))) for one in points]
    outcome.verdicts += [verdict for verdicts, _ in served for verdict in verdicts]
    return outcome, [series for _, series in served if len(series)]
