"""What only the whole fleet can show. It needs the small tables alone, so it can follow a check of a few buoys."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.moorings import ALWAYS, dates
from truegauge.detectors.buoy.projection import course
from truegauge.detectors.buoy.sentences import located
from truegauge.detectors.buoy.service import PlannedWork, planned_work, unexplained, unplanned
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.tables import DETAILS, microseconds
from truegauge.detectors.silence import Cadence, fallen_silent
from truegauge.detectors.times import DAY, HOUR, NO_TIME, SECOND, duration
from truegauge.detectors.verdicts import EVENT_COLUMNS, Event, events_table

SWAP = " Probably swapped: "
SWAP_WITHIN = 30 * DAY  # A transponder can wait in the yard before it is put on the other aid.


def fleet_events(
    events: pd.DataFrame,
    cadences: pd.DataFrame,
    *,
    moorings: pd.DataFrame | None = None,
    service: pd.DataFrame | None = None,
    settings: BuoySettings,
) -> pd.DataFrame:
    """The whole table of events, with lasting silences, aids never heard and swaps found anew."""
    times = {column: microseconds(events[column]) for column in ("start", "end")}
    columns = [times[name] if name in times else events[name].to_numpy() for name in ("buoy", *EVENT_COLUMNS)]
    rows = zip(*(events[name].to_numpy(na_value=None) for name in DETAILS), strict=True)
    details = (dict(zip(DETAILS, row, strict=True)) for row in rows)
    own = [Event._make(row) for row in zip(*columns, details, strict=True)]
    return completed(own, cadences, planned_work(service, moorings), moorings, settings)


def completed(
    events: list[Event],
    cadences: pd.DataFrame,
    planned: dict[str, list[PlannedWork]],
    moorings: pd.DataFrame | None,
    settings: BuoySettings,
) -> pd.DataFrame:
    """The fleet's newest report stands for the present, so that an old archive is not silent throughout."""
    first, last = microseconds(cadences["first"]), microseconds(cadences["last"])
    now, last_heard = int(last.max(initial=NO_TIME)), dict(zip(cadences["buoy"], last.tolist(), strict=True))
    events = [
        _recovered(event, planned.get(event.name, []), now)
        for event in events
        if event.kind != "never-heard" and not (event.kind == "silent" and event.start >= last_heard.get(event.name, 0))
    ]
    events = [*_with_swaps(events, dict(zip(cadences["buoy"], first.tolist(), strict=True)), settings)]
    events += _silent(cadences, planned, now, settings)
    if moorings is not None and len(cadences):
        events += _never_heard(moorings, cadences, planned, now, settings)
    return events_table("buoy", events, DETAILS)


def _recovered(event: Event, planned: list[PlannedWork], now: int) -> Event:
    """Nothing lasts into planned work: the buoy is in the office's hands, or retired."""
    return event._replace(ongoing=False) if any(event.end < work.start <= now for work in planned) else event


def _silent(
    cadences: pd.DataFrame, planned: dict[str, list[PlannedWork]], now: int, settings: BuoySettings
) -> Iterator[Event]:
    names, seen = cadences["buoy"].tolist(), microseconds(cadences["position_time"])
    lat, lon = cadences["lat"].to_numpy(), cadences["lon"].to_numpy()
    each = map(Cadence, names, microseconds(cadences["last"]).tolist(), cadences["cadence"].to_numpy() * SECOND)
    for silence in fallen_silent(each, now, settings.patience):
        at = names.index(silence.name)
        for event in unexplained(silence, planned.get(silence.name, []), settings):
            yield event if seen[at] == NO_TIME else located(event, lat[at], lon[at], seen[at])


def _never_heard(
    moorings: pd.DataFrame,
    cadences: pd.DataFrame,
    planned: dict[str, list[PlannedWork]],
    now: int,
    settings: BuoySettings,
) -> Iterator[Event]:
    names, laid = moorings["buoy"].to_numpy(str), dates(moorings, "laid", ALWAYS)
    interval = np.fmax.reduce(cadences["cadence"].to_numpy(), initial=0) * SECOND
    for name in sorted({*names.tolist()} - {*cadences["buoy"]}):
        since = max(int(laid[names == name].min()), int(microseconds(cadences["first"]).min()))
        start, end = [(now, now), *unplanned(since, now, planned.get(name, []))][-1]
        if (
            end == now
            and now - start > settings.laid_hours * HOUR
            and settings.patience.runs_out(now - start, interval)
        ):
            said = f"The aid is in the register, and no report has come from it in {duration(now - start)}."
            said += " Check that the register and the fixes give it the same name."
            yield Event(name, "never-heard", start, start, (now - start) / HOUR, True, said)


def _with_swaps(events: list[Event], first_heard: dict[str, int], settings: BuoySettings) -> Iterator[Event]:
    """Two aids that each lie where the other should be."""
    away = []
    for event in events:
        if event.kind not in ("moved", "off-station", "swapped"):
            yield event
        elif event.kind == "swapped":
            kind = "moved" if event.start > first_heard[event.name] else "off-station"
            said = event.explanation.partition(SWAP)[0]
            away.append(event._replace(kind=kind, explanation=said, details={**event.details, "other": None}))
        else:
            away.append(event)
    if not away:
        return
    lat, lon, from_lat, from_lon = (
        np.array([event.details[column] for event in away], float) for column in ("lat", "lon", "from_lat", "from_lon")
    )
    start, end, names = (np.array([getattr(event, part) for event in away]) for part in ("start", "end", "name"))
    near = np.minimum(course(from_lat, from_lon, lat, lon)[0] / 3, settings.ordinary_swing)
    for at, event in enumerate(away):
        others = np.flatnonzero((start <= event.end + SWAP_WITHIN) & (end >= event.start - SWAP_WITHIN))
        there = course(from_lat[others], from_lon[others], lat[at], lon[at])[0] < near[at]
        here = course(from_lat[at], from_lon[at], lat[others], lon[others])[0] < near[others]
        if not len(partners := others[there & here & (names[others] != event.name)]):
            yield event
            continue
        other = str(names[partners[0]])
        said = f"{event.explanation}{SWAP}it lies where {other} should be, and {other} lies in its place."
        yield event._replace(kind="swapped", explanation=said, details={**event.details, "other": other})
