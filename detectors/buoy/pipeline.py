"""The buoy check: screen, ADBSCAN, incidents and offsets, each buoy on its own."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from truegauge.detectors.buoy import moorings as register
from truegauge.detectors.buoy.cleaning import clean
from truegauge.detectors.buoy.findings import Ledger
from truegauge.detectors.buoy.incidents import find_incidents
from truegauge.detectors.buoy.offsets import describe
from truegauge.detectors.buoy.screen import Reports, Screened, screen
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
        buoys = dict(buoy for batch in batches for buoy in batch)
        stage = _Stages(run, [len(batch) for batch in batches], settings)
        screened = stage("screen", screen, [reports(buoy, rows) for buoy, rows in buoys.items()])
        _follow(buoys, screened, [laid.get(buoy) for buoy in buoys], stage, ledger)
    return ledger.findings(settings)


def _follow(
    buoys: dict[str, np.ndarray],
    screened: list[Screened],
    moorings: list[register.Moorings | None],
    stage: "_Stages",
    ledger: Ledger,
) -> None:
    """The stages after the screen. Each sees only the fixes that the one before it kept."""
    tracks = [each.track[each.usable] for each in screened]
    cleaned = stage("adbscan", clean, tracks)
    tracks = [track[each.kept] for track, each in zip(tracks, cleaned, strict=True)]
    incidents = stage("incidents", find_incidents, tracks, [each.span[each.kept] for each in cleaned], moorings)
    offsets = stage("offsets", describe, tracks, [each.station for each in incidents], moorings)
    for at, (buoy, rows) in enumerate(buoys.items()):
        ledger.enter(buoy, rows, screened[at], cleaned[at], incidents[at], offsets[at])


@dataclass(frozen=True)
class _Stages:
    """Runs a function of one buoy as a stage, on batches with these numbers of buoys."""

    run: Runner
    sizes: list[int]
    settings: BuoySettings

    def __call__(self, stage: str, function: Callable[..., T], *arguments: Sequence[Any]) -> list[T]:
        buoys = zip(*arguments, strict=True)
        batches = [(function, list(islice(buoys, size)), self.settings) for size in self.sizes]
        return [result for results in self.run(stage, for_each_buoy, batches) for result in results]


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
