"""Alarms on telemetry. They change no flag, because a flat battery says nothing about a position."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import episodes
from truegauge.detectors.flags import NO_DATA_CODES
from truegauge.detectors.times import HOUR
from truegauge.detectors.verdicts import Event


def alarms(columns: Mapping[str, np.ndarray], settings: BuoySettings) -> list[Event]:
    """An event for each spell beyond a limit, or with a text that raises an alarm."""
    events: list[Event] = []
    for column in settings.telemetry:
        if column in columns and column in settings.limits:
            events += _outside_limits(columns["time"], columns[column], column, settings)
        if column in columns and column in settings.alarms:
            events += _alarming_texts(columns["time"], columns[column], column, settings)
    return events


def _outside_limits(time: np.ndarray, given: np.ndarray, column: str, settings: BuoySettings) -> Iterator[Event]:
    """An event's size is the worst value's excess, negative below the low limit."""
    values = np.asarray(pd.to_numeric(given, errors="coerce"), float)
    known = np.isfinite(values) & ~np.isin(values, NO_DATA_CODES)
    for limit, sign, side in zip(settings.limits[column], (-1, 1), ("below", "above"), strict=True):
        if limit is None:
            continue
        for rows, start, end, ongoing in _spells(time, known, sign * (values - limit) > 0, settings):
            worst = sign * np.max(sign * values[rows])
            said = f"Telemetry {column!r} was {side} its limit of {limit:g}, and reached {worst:g}."
            yield Event("", "limit-exceeded", start, end, worst - limit, ongoing, said, {"channel": column})


def _alarming_texts(time: np.ndarray, given: np.ndarray, column: str, settings: BuoySettings) -> Iterator[Event]:
    codes, distinct = pd.factorize(given)
    texts = np.array([*(f"{each:g}" if isinstance(each, float) else str(each).strip() for each in distinct), ""])
    alarming = np.isin(np.char.lower(texts), [text.strip().lower() for text in settings.alarms[column]])
    for rows, start, end, ongoing in _spells(time, (texts != "")[codes], alarming[codes], settings):
        seen = " or ".join(repr(str(text)) for text in np.unique(texts[codes[rows]]))
        said = f"Telemetry {column!r} said {seen}."
        yield Event("", "limit-exceeded", start, end, np.nan, ongoing, said, {"channel": column})


def _spells(
    time: np.ndarray, known: np.ndarray, wrong: np.ndarray, settings: BuoySettings
) -> Iterator[tuple[np.ndarray, int, int, bool]]:
    """The rows of each spell, its first and last time, and whether it includes the newest value."""
    order = np.flatnonzero(known)[np.lexsort((wrong[known], time[known]))]
    for spell in episodes(wrong[order], time[order], settings.episode_hours * HOUR):
        yield order[spell], time[order[spell[0]]], time[order[spell[-1]]], bool(spell[-1] == len(order) - 1)
