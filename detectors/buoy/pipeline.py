"""The buoy check: screen, ADBSCAN, incidents and offsets for each buoy on its own, and then the fleet."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from truegauge.detectors.buoy import fleet
from truegauge.detectors.buoy.classify.incidents import Incidents, find_incidents
from truegauge.detectors.buoy.classify.reporting import heard, lapses
from truegauge.detectors.buoy.moorings import Moorings, by_buoy
from truegauge.detectors.buoy.offsets import describe, distances
from truegauge.detectors.buoy.score.cleaning import Cleaned, clean
from truegauge.detectors.buoy.screen.reports import Reports, Screened, screen
from truegauge.detectors.buoy.service import OPEN, PlannedWork, planned_work
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.tables import COLUMNS, EVIDENCE, Part, microseconds, table
from truegauge.detectors.buoy.weather import FLEET, HIGHEST, observations
from truegauge.detectors.stages import Batched, Findings, Runner, in_batches, on_threads
from truegauge.detectors.times import HOUR, NO_TIME, SECOND, usual_interval
from truegauge.detectors.verdicts import Outcome, flags_table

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
    laid, planned = by_buoy(moorings, settings), planned_work(service, moorings)
    observed = {variable: observations(weather, variable) for variable in HIGHEST}
    columns, feeds = _columns(fixes, settings)

    def reports(buoy: str, rows: np.ndarray) -> Reports:
        sources = {name: [own[key] for key in (buoy, FLEET) if key in own] for name, own in observed.items()}
        return Reports(rows, {name: values[rows] for name, values in columns.items()}, sources, planned.get(buoy, []))

    outcome, stands_for = Outcome(), np.empty(len(fixes), np.int32)
    parts: dict[str, list[Part]] = defaultdict(list)
    for buoys in _groups(fixes["buoy"]):
        stage = partial(Batched(run, [len(rows) for rows in buoys.values()]), settings=settings)
        screened = stage("screen", screen, [reports(buoy, rows) for buoy, rows in buoys.items()])
        registers, works = [laid.get(buoy) for buoy in buoys], [each.works for each in screened]
        cleaned = stage("adbscan", clean, screened)
        incidents = stage("incidents", find_incidents, cleaned, registers, works)
        stations = [each.station for each in incidents]
        offsets = stage("offsets", describe, [each.track for each in cleaned], stations, registers)
        for at, (buoy, rows) in enumerate(buoys.items()):
            stands_for[rows], work = screened[at].stands_for, sorted([*works[at], *incidents[at].moves])
            own = _outcome(screened[at], cleaned[at], incidents[at], registers[at], work, settings)
            own.evidence.append(distances(screened[at].reports, offsets[at]["offsets"]))
            own.events = [event._replace(name=buoy) for event in own.events]
            outcome.add(own)
            parts["neighbourhoods"] += cleaned[at].neighbourhoods
            for name, found in (offsets[at] | _summary(screened[at], cleaned[at], registers[at], work, feeds)).items():
                parts[name] += [{"buoy": buoy, **part} for part in found]

    flags = flags_table("buoy", outcome, stands_for, EVIDENCE)
    station = flags["station"].to_numpy()
    flags["station"] = pd.arrays.IntegerArray(np.fmax(station, 0).astype(np.int32), np.isnan(station))
    tables = {name: table(name, parts.pop(name, [])) for name in COLUMNS}
    return Findings(flags, fleet.completed(outcome.events, tables["cadences"], planned, moorings, settings), tables)


def _columns(fixes: pd.DataFrame, settings: BuoySettings) -> tuple[dict[str, np.ndarray], list[str]]:
    """The columns that the check reads, and the name of each feed by its number."""
    watched = [column for column in settings.telemetry if column in fixes and column not in ("buoy", "time")]
    for column in sorted({*settings.telemetry} - {*watched}):
        logging.getLogger(__name__).warning("%r was not checked: these fixes have no such column.", column)
    blanks = {"ahead": False, "off_position": np.nan} | dict.fromkeys(HIGHEST, np.nan)
    columns = {name: np.broadcast_to(blank, len(fixes)) for name, blank in blanks.items()}
    columns |= {name: fixes[name].to_numpy() for name in ("lat", "lon", *blanks, *watched) if name in fixes}
    feed, names = np.zeros(len(fixes), np.int32), [""]
    for column in fixes.columns.intersection(["source", "mmsi"]):
        codes, labels = pd.factorize(fixes[column], sort=True)
        own = ["", *map(str, labels)]
        feed, pairs = pd.factorize(feed.astype(np.int64) * len(own) + codes + 1, sort=True)
        names = [f"{names[pair // len(own)]} {own[pair % len(own)]}".strip() for pair in pairs]
    return columns | {"time": microseconds(fixes["time"]), "feed": feed.astype(np.int32)}, names


def _groups(names: pd.Series) -> Iterator[dict[str, np.ndarray]]:
    """Each buoy's rows, in order of name, a few batches at a time."""
    rows_of = {str(buoy): rows for buoy, rows in names.groupby(names, observed=True).indices.items()}
    buoys = sorted(rows_of)
    starts = [batch.start for batch in in_batches([len(rows_of[buoy]) for buoy in buoys])]
    for start, stop in pairwise([*starts[::BATCHES_AT_ONCE], len(buoys)]):
        yield {buoy: rows_of[buoy].astype(np.int32) for buoy in buoys[start:stop]}


def _outcome(
    screened: Screened,
    cleaned: Cleaned,
    incidents: Incidents,
    moorings: Moorings | None,
    planned: list[PlannedWork],
    settings: BuoySettings,
) -> Outcome:
    # A buoy may be switched off on the day on which it is laid.
    slack = round(settings.laid_hours * HOUR)
    laying = [PlannedWork(laid, laid + slack, "") for laid in moorings.laid.tolist()] if moorings else []
    unknown = lapses(screened, cleaned.track, incidents.outcome.events, sorted(planned + laying), settings)
    return Outcome().add(screened.outcome, cleaned.outcome, incidents.outcome, unknown)


def _summary(
    screened: Screened, cleaned: Cleaned, moorings: Moorings | None, planned: list[PlannedWork], feeds: list[str]
) -> dict[str, list[Part]]:
    """A buoy's rows in the small tables."""
    track, reports, time = cleaned.track, screened.reports, heard(screened)
    if not len(time):
        return {}
    latest = {"first": time[0], "last": time[-1], "cadence": usual_interval(time) / SECOND, "position_time": NO_TIME}
    latest |= dict.fromkeys(("lat", "lon", "watch_lat", "watch_lon", "watch_radius"), np.nan)
    if len(track):
        latest |= {"position_time": track.time[-1], "lat": track.lat[-1], "lon": track.lon[-1]}
    if moorings is not None and (at := moorings.at(time[-1])) >= 0:
        latest |= {"watch_lat": moorings.watch_lat[at], "watch_lon": moorings.watch_lon[at]}
        latest["watch_radius"] = moorings.radius[at]
    counts = np.bincount(reports.feed)
    return {
        "cadences": [latest],
        "planned": [work._replace(end=NO_TIME if work.end == OPEN else work.end)._asdict() for work in planned],
        "feeds": [
            {"source": feeds[feed], "fixes": counts[feed], "accuracy": cleaned.accuracy.get(feed, np.nan)}
            for feed in np.flatnonzero(counts).tolist()
        ],
    }
