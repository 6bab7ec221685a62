"""The buoy check: screen, ADBSCAN, incidents and offsets, each buoy on its own."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from truegauge.detectors.buoy import moorings as register
from truegauge.detectors.buoy.classify.incidents import find_incidents
from truegauge.detectors.buoy.fleet import fleet_events
from truegauge.detectors.buoy.offsets import describe
from truegauge.detectors.buoy.projection import distances_from
from truegauge.detectors.buoy.score.cleaning import clean
from truegauge.detectors.buoy.screen.reports import Reports, screen
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.tables import COLUMNS, DETAILS, EVIDENCE, table
from truegauge.detectors.buoy.weather import FLEET, observations
from truegauge.detectors.stages import Batched, Findings, Runner, in_batches, on_threads
from truegauge.detectors.verdicts import Outcome, events_table, flags_table

WEATHER = ("wind_speed", "wave_height")
# A large fleet goes through all four stages this many batches at a time, so that its working arrays stay small.
BATCHES_AT_ONCE = 4


def check(
    fixes: pd.DataFrame,
    *,
    moorings: pd.DataFrame | None = None,
    weather: pd.DataFrame | None = None,
    service: pd.DataFrame | None = None,
    settings: BuoySettings,
    run: Runner = on_threads,
) -> Findings:
    """Flag each fix of a tidy table, name the incidents, and describe each station."""
    laid = register.by_buoy(moorings, settings)
    observed = {variable: observations(weather, variable) for variable in WEATHER}
    telemetry = fixes.columns.drop(["buoy", "time"])
    for column in sorted(settings.limits.keys() - set(telemetry)):
        logging.getLogger(__name__).warning(
            "The limits of %r were not checked: these fixes have no such column.", column
        )
    wanted = ["time", "lat", "lon", *WEATHER, *telemetry.intersection(list(settings.limits))]
    columns = {column: fixes[column].to_numpy() for column in wanted}

    def reports(buoy: str, rows: np.ndarray) -> Reports:
        sources = {name: [own[key] for key in (buoy, FLEET) if key in own] for name, own in observed.items()}
        return Reports(rows, {column: values[rows] for column, values in columns.items()}, sources)

    outcome, stands_for = Outcome(), np.arange(len(fixes))
    parts: dict[str, list[dict[str, Any]]] = defaultdict(list)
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
            first, second, third, track = screened[at], cleaned[at], incidents[at], screened[at].track
            stands_for[rows], usable = first.stands_for, track.rows[first.usable]
            station = np.zeros(len(track), int)
            station[np.flatnonzero(first.usable)[second.kept]] = third.station
            outcome.verdicts += [*first.verdicts, *second.verdicts, *third.verdicts]
            outcome.events += [event._replace(name=buoy) for event in (*first.events, *third.events)]
            outcome.evidence += [
                ("station", track.rows[station > 0], station[station > 0]),
                ("jump", usable, second.jump),
                ("epsilon", usable, second.epsilon),
                ("wind_used", track.rows, track.wind),
                ("wave_used", track.rows, track.wave),
            ]
            if len(offsets[at].centres):
                placed = ~np.isin(track.rows, np.concatenate([v.rows for v in first.verdicts if v.flag == 9]))
                latest = np.maximum.accumulate(station).clip(1)[placed] - 1
                lat, lon = offsets[at].centres.T
                distances = distances_from(lat, lon, latest, track.lat[placed], track.lon[placed])
                outcome.evidence.append(("distance", track.rows[placed], distances))
            if np.isfinite(second.epsilon).all():
                parts["neighbourhoods"].append(
                    {"row": usable, "epsilon": second.epsilon, "core": second.core, "noise": second.noise}
                )
            parts["cadences"].append({"buoy": buoy, "last": first.last, "cadence": first.cadence})
            for name, each in offsets[at].tables.items():
                parts[name] += [{"buoy": buoy, **part} for part in each]
    flags = flags_table("buoy", outcome, stands_for, EVIDENCE).astype({"station": "Int32"})
    tables = {name: table(name, parts[name]) for name in COLUMNS}
    events = fleet_events(events_table("buoy", outcome.events, DETAILS), tables["cadences"], settings=settings)
    return Findings(flags, events, tables)


def _groups(names: pd.Series) -> Iterator[dict[str, np.ndarray]]:
    """Each buoy's rows, in order of name, a few batches at a time."""
    rows_of = {str(buoy): rows for buoy, rows in names.groupby(names, observed=True).indices.items()}
    buoys = sorted(rows_of)
    starts = [batch.start for batch in in_batches([len(rows_of[buoy]) for buoy in buoys])]
    for start, stop in pairwise([*starts[::BATCHES_AT_ONCE], len(buoys)]):
        yield {buoy: rows_of[buoy] for buoy in buoys[start:stop]}
