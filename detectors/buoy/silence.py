"""Buoys that stopped reporting. The size of a `silent` event is in hours."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from truegauge.detectors.buoy import sentences
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import HOUR, Event

# A buoy's reporting interval can be changed, so it is the median of only this many gaps.
RECENT = 15


def silences(times: np.ndarray, settings: BuoySettings) -> tuple[list[Event], np.datetime64, float]:
    """The silences that have ended, when the buoy was last heard, and its latest reporting interval in seconds.

    `times` are distinct and in order. One report after a silence may be a wrong clock, so it takes two to end it.
    """
    if len(times) < 2:
        return [], times[0] if len(times) else np.datetime64("NaT", "us"), np.nan
    gaps = np.diff(times) / np.timedelta64(1, "s")
    long = np.flatnonzero(gaps > settings.silent_hours * HOUR)
    around = sliding_window_view(np.pad(gaps, RECENT, "reflect"), RECENT)
    usual = np.maximum(np.median(around[long], axis=1), np.median(around[long + RECENT + 1], axis=1))
    silent = {int(at): each for at, each in zip(long, usual, strict=True) if gaps[at] > _patience(each, settings)}
    last = len(gaps)
    while silent.pop(last - 1, None):
        last -= 1
    events = [_silence(times[at], times[at + 1], gaps[at], each, ongoing=False) for at, each in silent.items()]
    return events, times[last], float(np.median(gaps[:last][-RECENT:])) if last > 1 else np.nan


def fallen_silent(cadences: pd.DataFrame, settings: BuoySettings) -> list[tuple[str, Event]]:
    """An ongoing event for each buoy that is overdue at the fleet's newest time."""
    buoy, last, cadence = (cadences[column].to_numpy() for column in ("buoy", "last", "cadence"))
    known = ~np.isnat(last) & ~np.isnan(cadence)
    if not known.any():
        return []
    quiet = (last[known].max() - last) / np.timedelta64(1, "s")
    overdue = np.flatnonzero(known & (quiet > _patience(cadence, settings)))
    return [(buoy[at], _silence(last[at], last[at], quiet[at], cadence[at], ongoing=True)) for at in overdue]


def _patience(cadence: float | np.ndarray, settings: BuoySettings) -> np.ndarray:
    return np.maximum(settings.silent_hours * HOUR, settings.silent_reports * cadence)


def _silence(start: np.datetime64, end: np.datetime64, seconds: float, cadence: float, *, ongoing: bool) -> Event:
    explanation = (
        f"The buoy {'has sent' if ongoing else 'sent'} nothing for {sentences.duration(seconds)}; "
        f"it usually reports every {sentences.duration(cadence)}."
    )
    return Event("silent", start, end, seconds / HOUR, ongoing, explanation)
