"""The wind and waves at each fix."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import nearest
from truegauge.detectors.quantities import HIGHEST_WAVE, HIGHEST_WIND
from truegauge.detectors.times import HOUR

FLEET = ""
HIGHEST = {"wind_speed": HIGHEST_WIND, "wave_height": HIGHEST_WAVE}


class Observations(NamedTuple):
    """Believable values of one variable, at distinct times in order."""

    time: np.ndarray
    value: np.ndarray


def believable(values: np.ndarray, variable: str) -> np.ndarray:
    return np.where((values >= 0) & (values <= HIGHEST[variable]), values, np.nan)


def observations(weather: pd.DataFrame | None, variable: str) -> dict[str, Observations]:
    """One variable of the weather table by buoy. Of two values at one time the higher counts."""
    if weather is None or variable not in weather:
        return {}
    known = weather[["buoy", "time"]].assign(value=believable(weather[variable].to_numpy(), variable))
    highest = known.dropna().groupby(["buoy", "time"], observed=True)["value"].max().reset_index("time")
    return {
        str(buoy): Observations(rows["time"].to_numpy("datetime64[us]").view(np.int64), rows["value"].to_numpy())
        for buoy, rows in highest.groupby("buoy", observed=True)
    }


def filled(values: np.ndarray, time: np.ndarray, sources: list[Observations], settings: BuoySettings) -> np.ndarray:
    """Fill the blanks from each source in turn, with the value nearest in time within the tolerance."""
    for source in sources:
        at = nearest(source.time, time)
        close = np.abs(source.time[at] - time.astype(float)) <= settings.weather_hours * HOUR
        values = np.where(np.isnan(values) & close, source.value[at], values)
    return values
