"""The buoy check: screen, ADBSCAN, incidents and offsets, each buoy on its own."""

import logging
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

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
from truegauge.detectors.stages import Batched, Findings, Runner, in_batches, on_threads

WEATHER = ("wind_speed", "wave_height")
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
    for buoys in _groups(fixes["buoy"]):
        stage = partial(Batched(run, [len(rows) for rows in buoys.values()]), settings=settings)
        own_moorings = [laid.get(buoy) for buoy in buoys]
        screened = stage("screen", screen, [reports(buoy, rows) for buoy, rows in buoys.items()])
        # Each stage sees only the fixes that the one before it kept.
        tracks = [each.track[each.usable] for each in screened]
        cleaned = stage("adbscan", clean, tracks)
        tracks = [track[each.kept] for track, each in zip(tracks, cleaned, strict=True)]
        incidents = stage("incidents", find_incidents, tracks, [each.span[each.kept] for each in cleaned], own_moorings)
        offsets = stage("offsets", describe, tracks, [each.station for each in incidents], own_moorings)
        for at, (buoy, rows) in enumerate(buoys.items()):
            ledger.enter(buoy, rows, screened[at], cleaned[at], incidents[at], offsets[at])
    return ledger.findings(settings)


def _groups(names: pd.Series) -> Iterator[dict[str, np.ndarray]]:
    """Each buoy's rows, in order of name, a few batches at a time."""
    rows_of = {str(buoy): rows for buoy, rows in names.groupby(names, observed=True).indices.items()}
    buoys = sorted(rows_of)
    starts = [batch.start for batch in in_batches([len(rows_of[buoy]) for buoy in buoys])]
    for start, stop in pairwise([*starts[::BATCHES_AT_ONCE], len(buoys)]):
        yield {buoy: rows_of[buoy] for buoy in buoys[start:stop]}
