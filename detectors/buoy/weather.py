"""The wind and waves at each fix."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import HOUR
from truegauge.detectors.quantities import HIGHEST_WAVE, HIGHEST_WIND

FLEET = ""


class Observations(NamedTuple):
    """Believable values of one variable, at distinct times in order."""

    time: np.ndarray
    value: np.ndarray


def believable(values: np.ndarray, variable: str) -> np.ndarray:
    highest = HIGHEST_WIND if variable == "wind_speed" else HIGHEST_WAVE
    return np.where((values >= 0) & (values <= highest), values, np.nan)


def observations(weather: pd.DataFrame | None, variable: str) -> dict[str, Observations]:
    """One variable of the weather table by buoy. Of two values at one time the higher counts."""
    if weather is None:
        return {}
    known = weather[["buoy", "time"]].assign(value=believable(weather[variable].to_numpy(), variable))
    highest = known.dropna().groupby(["buoy", "time"], observed=True)["value"].max().reset_index("time")
    return {
        str(buoy): Observations(rows["time"].to_numpy("datetime64[us]"), rows["value"].to_numpy())
        for buoy, rows in highest.groupby("buoy", observed=True)
    }


def filled(values: np.ndarray, time: np.ndarray, sources: list[Observations], settings: BuoySettings) -> np.ndarray:
    """Fill the blanks from each source in turn, with the value nearest in time within the tolerance."""
    for source in sources:
        after = np.searchsorted(source.time, time).clip(max=len(source.time) - 1)
        before = (after - 1).clip(min=0)
        nearest = np.where(np.abs(time - source.time[before]) <= np.abs(source.time[after] - time), before, after)
        close = np.abs(source.time[nearest] - time) / np.timedelta64(1, "s") <= settings.weather_hours * HOUR
        values = np.where(np.isnan(values) & close, source.value[nearest], values)
    return values


def severity(values: np.ndarray) -> np.ndarray:
    """Each value over the buoy's greatest, from 0 to 1; 0 where it is not known."""
    known = np.nan_to_num(values)
    return known / (known.max() or 1)
