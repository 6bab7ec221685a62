"""The buoy check: screen, ADBSCAN, incidents and offsets, each buoy on its own."""

import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from truegauge.detectors.buoy import moorings as register
from truegauge.detectors.buoy.cleaning import clean
from truegauge.detectors.buoy.findings import Ledger
from truegauge.detectors.buoy.incidents import find_incidents
from truegauge.detectors.buoy.offsets import describe
from truegauge.detectors.buoy.screen import Reports, screen
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.weather import FLEET, observations
from truegauge.detectors.stages import Findings, Runner, on_threads

T = TypeVar("T")

WEATHER = ("wind_speed", "wave_height")
BATCH_FIXES = 250_000
# A large fleet goes through all four stages this many batches at a time, so that its working arrays stay small.
BATCHES_AT_ONCE = 4


def check(
    fixes: pd.DataFrame,
    *,
    moorings: pd.DataFrame | None = None,
    weather: pd.DataFrame | None = None,
    settings: BuoySettings,
    run: Runner = on_threads,
) -> Findings:
    """Flag each fix of a tidy table, name the incidents, and describe each station."""
    laid = register.by_buoy(moorings, settings)
    observed = {variable: observations(weather, variable, settings) for variable in WEATHER}
    telemetry = fixes.columns.drop(["buoy", "time"])
    for column in sorted(settings.limits.keys() - set(telemetry)):
        logging.getLogger(__name__).warning(
            "The limits of %r were not checked: these fixes have no such column.", column
        )
    wanted = ["time", "lat", "lon", *WEATHER, *telemetry.intersection(list(settings.limits))]
    columns = {column: fixes[column].to_numpy() for column in wanted}

    def reports(buoy: str, rows: np.ndarray) -> Reports:
        sources = {name: [own[key] for key in (buoy, FLEET) if key in own] for name, own in observed.items()}
        return Reports({column: values[rows] for column, values in columns.items()}, sources)

    ledger = Ledger(len(fixes))
    for batches in _groups(fixes["buoy"]):
        buoys = [buoy for batch in batches for buoy in batch]

        def stage(name: str, function: Callable[..., T], *arguments: Sequence[Any], batches: Any = batches) -> list[T]:
            each = zip(*arguments, strict=True)
            work = [(function, [next(each) for _ in batch], settings) for batch in batches]
            return [result for results in run(name, for_each_buoy, work) for result in results]

        sinkers = [laid.get(buoy) for buoy, _ in buoys]
        screened = stage("screen", screen, [reports(*buoy) for buoy in buoys])
        tracks = [each.track[each.usable] for each in screened]
        cleaned = stage("adbscan", clean, tracks)
        tracks = [track[each.kept] for track, each in zip(tracks, cleaned, strict=True)]
        incidents = stage("incidents", find_incidents, tracks, [each.span[each.kept] for each in cleaned], sinkers)
        offsets = stage("offsets", describe, tracks, [each.station for each in incidents], sinkers)
        for (buoy, rows), *results in zip(buoys, screened, cleaned, incidents, offsets, strict=True):
            ledger.enter(buoy, rows, *results)
    return ledger.findings(settings)


def for_each_buoy(function: Callable[..., T], buoys: list[tuple[Any, ...]], settings: BuoySettings) -> list[T]:
    """One batch of a stage."""
    return [function(*arguments, settings) for arguments in buoys]


def _groups(names: pd.Series) -> Iterator[list[list[tuple[str, np.ndarray]]]]:
    """Each buoy's name and rows, in order of name, in batches, a few batches at a time."""
    batches: list[list[tuple[str, np.ndarray]]] = [[]]
    size = 0
    rows_of = {str(buoy): rows for buoy, rows in names.groupby(names, observed=True).indices.items()}
    for buoy in sorted(rows_of):
        if size >= BATCH_FIXES:
            batches.append([])
            size = 0
        batches[-1].append((buoy, rows_of[buoy]))
        size += len(rows_of[buoy])
    for start in range(0, len(batches), BATCHES_AT_ONCE):
        yield batches[start : start + BATCHES_AT_ONCE]
