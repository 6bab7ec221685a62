"""What follows from the summaries of the blocks: each buoy's tables, and what only the whole fleet can show."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.blocks import BuoyRecord, TrackBlock
from truegauge.detectors.buoy.moorings import ALWAYS, Moorings, by_buoy, dates
from truegauge.detectors.buoy.offsets import describe
from truegauge.detectors.buoy.projection import course
from truegauge.detectors.buoy.sentences import located
from truegauge.detectors.buoy.service import PlannedWork, planned_work, unexplained, unplanned
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.tables import COLUMNS, DETAILS, Part, table
from truegauge.detectors.silence import Cadence, fallen_silent
from truegauge.detectors.stages import Batched, Runner
from truegauge.detectors.times import DAY, HOUR, NO_TIME, SECOND, duration
from truegauge.detectors.verdicts import Event, events_table

SWAP_WITHIN = 30 * DAY  # A transponder can wait in the yard before it is put on the other aid.


class Registers:
    """The moorings and the planned work of each aid. A block is given only those that can bear on its window."""

    def __init__(self, register: pd.DataFrame | None, service: pd.DataFrame | None, settings: BuoySettings) -> None:
        self.register, self.settings, self.slack = register, settings, round(settings.laid_hours * HOUR)
        self.moorings, self.planned = by_buoy(register, settings), planned_work(service, register)

    def moorings_in(self, block: TrackBlock) -> Moorings | None:
        moorings = self.moorings.get(block.buoy)
        if not moorings or not (laid := moorings.laid - self.slack <= block.until).any():
            return None
        return Moorings(*(column[laid] for column in moorings))

    def planned_in(self, block: TrackBlock) -> list[PlannedWork]:
        since, until = block.since - self.slack, block.until + self.slack
        return [work for work in self.planned.get(block.buoy, []) if work.start <= until and work.end >= since]


def record_tables(records: Sequence[BuoyRecord], registers: Registers, run: Runner) -> dict[str, pd.DataFrame]:
    """The tables that describe whole records."""
    samples = [[summary.sample for summary in record.summaries] for record in records]
    moorings = [registers.moorings.get(record.buoy) for record in records]
    stage = Batched(run, [sum(map(len, own)) for own in samples])
    offsets = stage("offsets", describe, samples, moorings, settings=registers.settings)
    parts: dict[str, list[Part]] = defaultdict(list)
    for record, stations in zip(records, offsets, strict=True):
        own = {"cadences": _latest(record), "feeds": _feeds(record), "planned": _rows(record, "planned")}
        for name, found in (own | stations).items():
            parts[name] += [{"buoy": record.buoy, **part} for part in found]
    return {name: table(name, parts[name]) for name in COLUMNS if name != "neighbourhoods"}


def fleet_events(records: Sequence[BuoyRecord], registers: Registers) -> pd.DataFrame:
    """The fleet's newest report stands for the present, so that an old archive is not silent throughout."""
    heard = {record.buoy: latest for record in records for latest in _latest(record)}
    now, planned = max((int(latest["last"]) for latest in heard.values()), default=NO_TIME), registers.planned
    own = [_recovered(event, planned.get(event.name, []), now) for record in records for event in record.events]
    events = [*_with_swaps(own, registers.settings), *_silent(heard, planned, now, registers.settings)]
    if registers.register is not None and heard:
        events += _never_heard(registers.register, heard, planned, now, registers.settings)
    return events_table("buoy", events, DETAILS)


def _rows(record: BuoyRecord, name: str) -> list[Part]:
    return [row for summary in record.summaries for row in summary.rows[name]]


def _latest(record: BuoyRecord) -> list[Part]:
    rows = _rows(record, "cadences")
    return [latest | {"first": rows[0]["first"]} for latest in rows[-1:]]


def _feeds(record: BuoyRecord) -> list[Part]:
    """Each feed's fixes in all blocks, and its accuracy in the latest."""
    counts, latest = Counter[str](), {}
    for row in _rows(record, "feeds"):
        counts[row["source"]] += row["fixes"]
        latest[row["source"]] = row | {"fixes": counts[row["source"]]}
    return [*latest.values()]


def _recovered(event: Event, planned: list[PlannedWork], now: int) -> Event:
    """Nothing lasts into planned work: the buoy is in the office's hands, or retired."""
    return event._replace(ongoing=False) if any(event.end < work.start <= now for work in planned) else event


def _silent(
    heard: dict[str, Part], planned: dict[str, list[PlannedWork]], now: int, settings: BuoySettings
) -> Iterator[Event]:
    cadences = (Cadence(buoy, int(latest["last"]), latest["cadence"] * SECOND) for buoy, latest in heard.items())
    for silence in fallen_silent(cadences, now, settings.patience):
        lat, lon, seen = (heard[silence.name][column] for column in ("lat", "lon", "position_time"))
        for event in unexplained(silence, planned.get(silence.name, []), settings):
            yield event if seen == NO_TIME else located(event, lat, lon, seen)


def _never_heard(
    moorings: pd.DataFrame,
    heard: dict[str, Part],
    planned: dict[str, list[PlannedWork]],
    now: int,
    settings: BuoySettings,
) -> Iterator[Event]:
    names, laid = moorings["buoy"].to_numpy(str), dates(moorings, "laid", ALWAYS)
    interval = np.fmax.reduce([latest["cadence"] for latest in heard.values()], initial=0) * SECOND
    first = min(latest["first"] for latest in heard.values())
    for name in sorted({*names.tolist()} - {*heard}):
        since = int(max(laid[names == name].min(), first))
        start, end = [(now, now), *unplanned(since, now, planned.get(name, []))][-1]
        quiet = now - start
        if end == now and quiet > settings.laid_hours * HOUR and settings.patience.runs_out(quiet, interval):
            said = f"The aid is in the register, and no report has come from it in {duration(quiet)}."
            said += " Check that the register and the fixes give it the same name."
            yield Event(name, "never-heard", start, start, quiet / HOUR, True, said)


def _with_swaps(events: list[Event], settings: BuoySettings) -> Iterator[Event]:
    """Two aids that each lie where the other should be."""
    away = [event for event in events if event.kind in ("moved", "off-station")]
    yield from (event for event in events if event.kind not in ("moved", "off-station"))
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
        said = f"{event.explanation} Probably swapped: it lies where {other} should be, and {other} lies in its place."
        yield event._replace(kind="swapped", explanation=said, details={**event.details, "other": other})
