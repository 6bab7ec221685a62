"""The buoy check: screen, ADBSCAN and incidents for each block of each buoy, and then offsets and the fleet."""

import logging
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from truegauge.detectors.blocks import day_of
from truegauge.detectors.buoy.blocks import END_OF_TIME, BlockSummary, BuoyRecord, TrackBlock
from truegauge.detectors.buoy.classify.incidents import Incidents, find_incidents
from truegauge.detectors.buoy.classify.reporting import lapses
from truegauge.detectors.buoy.fleet import Registers, fleet_events, record_tables
from truegauge.detectors.buoy.moorings import Moorings
from truegauge.detectors.buoy.score.cleaning import Cleaned, clean
from truegauge.detectors.buoy.screen.reports import Reports, Screened, screen
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.summary import can_end, summarise, without_margins
from truegauge.detectors.buoy.tables import EVIDENCE, Part, microseconds, table
from truegauge.detectors.buoy.track import changes
from truegauge.detectors.buoy.weather import FLEET, HIGHEST, observations
from truegauge.detectors.stages import Batched, Findings, Runner, in_batches, in_turn
from truegauge.detectors.times import NO_TIME
from truegauge.detectors.verdicts import Outcome, flags_table

# The fixes that go through the stages together, so that a large fleet's working arrays stay small.
FIXES_AT_ONCE = 1_000_000


def check(
    fixes: pd.DataFrame,
    *,
    moorings: pd.DataFrame | None = None,
    weather: pd.DataFrame | None = None,
    service: pd.DataFrame | None = None,
    settings: BuoySettings,
    run: Runner = in_turn,
) -> Findings:
    """Flag each fix of a tidy table, name the incidents, and describe each station."""
    registers = Registers(moorings, service, settings)
    judge = BlockCheck(fixes, weather, registers, run)
    records = [judge.record(buoy) for buoy in judge.rows_of]
    while due := {record.block: record for record in records if record.block}:
        for group in in_groups(due):
            for block, summary in zip(group, judge(group), strict=True):
                due[block].advance(block, summary)
    neighbourhoods = [judge.neighbourhoods[block] for block in sorted(judge.neighbourhoods)]
    tables = {"neighbourhoods": table("neighbourhoods", neighbourhoods)} | record_tables(records, registers, run)
    return Findings(judge.flags(), fleet_events(records, registers), tables)


def in_groups(due: dict[TrackBlock, BuoyRecord]) -> Iterator[list[TrackBlock]]:
    windows = [record.fixes_between(block.since, block.until) for block, record in due.items()]
    for batch in in_batches([window.stop - window.start for window in windows], FIXES_AT_ONCE):
        yield [*due][batch]


@dataclass
class BlockCheck:
    """Judges blocks whose windows are among `fixes`, and gathers their flags."""

    fixes: pd.DataFrame
    weather: pd.DataFrame | None
    registers: Registers
    run: Runner
    outcome: Outcome = field(default_factory=Outcome)
    neighbourhoods: dict[TrackBlock, Part] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.columns, self.feeds = _columns(self.fixes, self.registers.settings)
        self.time, names = self.columns["time"], self.fixes["buoy"]
        groups = sorted((str(buoy), rows) for buoy, rows in names.groupby(names, observed=True).indices.items())
        self.rows_of = {buoy: rows[np.argsort(self.time[rows], stable=True)].astype(np.int32) for buoy, rows in groups}
        self.stands_for = np.arange(len(names), dtype=np.int32)
        self.observed = {variable: observations(self.weather, variable) for variable in HIGHEST}

    def record(self, buoy: str) -> BuoyRecord:
        """A fix that is given twice counts once, as it does in an archive, so that both cut the same blocks."""
        rows = self.rows(buoy, NO_TIME + 1, END_OF_TIME)
        if not changes(self.time[rows]).all():
            identity = pd.DataFrame({name: self.columns[name][rows] for name in ("time", "lat", "lon", "feed")})
            rows = rows[~identity.duplicated()]
        return BuoyRecord(buoy, *np.unique(day_of(self.time[rows]), return_counts=True))

    def rows(self, buoy: str, start: int, stop: int) -> np.ndarray:
        """A buoy's rows in a period, in order of time."""
        rows = self.rows_of[buoy]
        first, last = (bisect_left(rows, end, key=self.time.__getitem__) for end in (start, stop))
        return rows[first:last]

    def __call__(self, blocks: Sequence[TrackBlock]) -> list[BlockSummary | None]:
        """Each block's summary. One that cannot end at its `stop` has none, and leaves no flags."""
        settings, given = self.registers.settings, [self._reports(block) for block in blocks]
        stage = partial(Batched(self.run, [len(reports.rows) for reports in given]), settings=settings)
        screened = stage("screen", screen, given)
        cleaned = stage("adbscan", clean, screened)
        moorings, works = [self.registers.moorings_in(block) for block in blocks], [each.works for each in screened]
        incidents = stage("incidents", find_incidents, cleaned, moorings, works, blocks)
        return [*map(self._conclude, blocks, given, screened, cleaned, incidents, moorings)]

    def flags(self) -> pd.DataFrame:
        """A row for each of `fixes`. Only those of the blocks that were judged mean anything."""
        flags = flags_table("buoy", self.outcome, self.stands_for, EVIDENCE)
        station = flags["station"].to_numpy()
        flags["station"] = pd.arrays.IntegerArray(np.fmax(station, 0).astype(np.int32), np.isnan(station))
        return flags

    def _conclude(
        self,
        block: TrackBlock,
        given: Reports,
        screened: Screened,
        cleaned: Cleaned,
        incidents: Incidents,
        moorings: Moorings | None,
    ) -> BlockSummary | None:
        track, planned = cleaned.track, sorted([*screened.works, *incidents.moves])
        unknown = lapses(screened, track, incidents.outcome.events, planned, moorings, self.registers.settings)
        outcome = Outcome().add(screened.outcome, cleaned.outcome, incidents.outcome, unknown)
        if not can_end(block, track, incidents.station, outcome.events, planned):
            return None
        outcome.evidence.append(incidents.distances(screened.reports))
        self.outcome.add(outcome if block.is_whole else without_margins(outcome, block, self.time))
        self.stands_for[given.rows] = screened.stands_for
        if part := cleaned.neighbourhoods:
            own = block.holds(self.time[part["row"]])
            self.neighbourhoods[block] = {name: column[own] for name, column in part.items()}
        return summarise(block, screened, cleaned, incidents, outcome.events, moorings, planned, self.feeds)

    def _reports(self, block: TrackBlock) -> Reports:
        rows = self.rows(block.buoy, block.since, block.until)
        weather = {name: [own[key] for key in (block.buoy, FLEET) if key in own] for name, own in self.observed.items()}
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Reports(rows, columns, weather, self.registers.planned_in(block))


def _columns(fixes: pd.DataFrame, settings: BuoySettings) -> tuple[dict[str, np.ndarray], list[str]]:
    """The columns that the check reads, and the name of each feed by its number."""
    watched = [column for column in settings.telemetry if column in fixes and column not in ("buoy", "time")]
    for column in sorted({*settings.telemetry} - {*watched}):
        logging.getLogger(__name__).warning("%r was not checked: these fixes have no such column.", column)
    blanks = {"ahead": False, "off_position": np.nan} | dict.fromkeys(HIGHEST, np.nan)
    columns = {name: np.broadcast_to(blank, len(fixes)) for name, blank in blanks.items()}
    columns |= {name: fixes[name].to_numpy() for name in ("lat", "lon", *blanks, *watched) if name in fixes}
    feed, names = np.zeros(len(fixes), np.int32), [""]
    for column in (column for column in ("source", "mmsi") if column in fixes):
        codes, labels = pd.factorize(fixes[column])
        # Feeds are numbered in order of name, which is the same whatever else was loaded with them.
        own, ranks = np.unique([*map(str, labels), ""], return_inverse=True)
        feed, pairs = pd.factorize(feed.astype(np.int64) * len(own) + ranks[codes], sort=True)
        names = [f"{names[pair // len(own)]} {own[pair % len(own)]}".strip() for pair in pairs]
    return columns | {"time": microseconds(fixes["time"]), "feed": feed.astype(np.int32)}, names
