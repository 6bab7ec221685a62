"""A fleet's blocks of time: judging again those whose fixes, weather, register or settings have changed."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.archive import inputs
from truegauge.archive.inputs import among
from truegauge.archive.publication import Publication, Scope, digest, first_number, recording_changes
from truegauge.archive.recheck.calendar import calendar_of
from truegauge.archive.recheck.fleet_calendar import DailySums, calendar_of_aids
from truegauge.archive.series import BUOY
from truegauge.detectors.blocks import ALL_DAYS
from truegauge.detectors.buoy.blocks import END_OF_TIME, Berth, BlockSummary, BuoyRecord, TrackBlock
from truegauge.detectors.buoy.fleet import Registers, fleet_events, record_tables
from truegauge.detectors.buoy.identity import aid_names
from truegauge.detectors.buoy.offsets import SAMPLE
from truegauge.detectors.buoy.pipeline import BlockCheck, in_groups
from truegauge.detectors.buoy.tables import table
from truegauge.detectors.buoy.weather import FLEET
from truegauge.detectors.stages import Runner
from truegauge.detectors.times import DAY, NO_TIME
from truegauge.detectors.verdicts import Event


class StoredBlock(NamedTuple):
    """A row of `buoy_blocks`. `content` stands for the window's fixes, and `fingerprint` adds all else."""

    buoy: str
    content: str
    fingerprint: str | None
    summary: str | None
    sample: bytes | None


def publish_fleet(out: Publication, scope: Scope, run: Runner) -> None:
    archive = out.archive
    moorings, service = (inputs.load_register(archive, BUOY, role) for role in BUOY.registers)
    registers = Registers(moorings, service, out.site.buoy.settings)
    fleet = _FleetRun(out, scope, registers, run)
    while due := dict(fleet.due()):
        for group in in_groups(due):
            fleet.judge({block: due[block] for block in group})
    fleet.store_blocks()

    checked = [record for record in fleet.records if record.buoy in fleet.published]
    out.add_stages(record_tables(checked, registers, run))
    held = {record.buoy for record in fleet.records}
    vanished = [name for name in inputs.names_checked(archive, BUOY) if name not in held and scope == Scope()]
    if vanished:
        with recording_changes(archive, out.run_id, BUOY, among("buoy", vanished)):
            out.drop("results", among("buoy", vanished))
    out.note_checked(dict.fromkeys(sorted(fleet.published)), [*fleet.published, *vanished])
    overlapping = fleet.scope.holds("buoy", "start", '"end"')
    out.drop("events", overlapping)
    out.add("events", fleet_events(fleet.records, registers), overlapping)


class _FleetRun:
    """Takes each buoy through its blocks, and judges those that the archive does not already hold."""

    def __init__(self, out: Publication, scope: Scope, registers: Registers, run: Runner) -> None:
        self.out, self.registers, self.run, self.release = out, registers, run, out.fingerprint()
        calendar = calendar_of_aids(out.archive, registers.register)
        self.feeds = calendar[["name", "buoy", "mmsi"]].drop_duplicates()
        self.given_names: dict[str, list[str]] = defaultdict(list)
        for aid, name, _ in self.feeds.itertuples(index=False):
            self.given_names[aid].append(name)
        self.fixes, self.weather = DailySums(calendar), DailySums(calendar_of(out.archive, BUOY.context))
        self.records = [BuoyRecord(name, days, counts) for name, (days, counts, _) in sorted(self.fixes.of.items())]
        self.scope = scope
        if scope.names is not None:  # as the files name the buoys, or as the register does
            aids = self.feeds["name"][self.feeds["buoy"].isin(scope.names)]
            self.scope = replace(scope, names=sorted({*scope.names, *aids}))
        self.stored = {row.content: row for row in map(StoredBlock._make, out.archive.rows("FROM buoy_blocks"))}
        self.kept: list[str] = []
        self.judged: list[StoredBlock] = []
        self.published: set[str] = set()

    def due(self) -> Iterator[tuple[TrackBlock, BuoyRecord]]:
        """Each buoy's next block that has to be judged."""
        for record in self.records:
            while (block := record.block) and (stored := self._standing(block)):
                self.kept.append(stored.content)
                record.advance(block, _summary_of(stored))
            if record.block:
                yield record.block, record

    def judge(self, due: dict[TrackBlock, BuoyRecord]) -> None:
        check, ended = BlockCheck(*self._windows([*due]), self.registers, self.run), []
        for block, summary in zip(due, check([*due]), strict=True):
            due[block].advance(block, summary)
            content, fingerprint = self._digests(block)
            # A block that is left with some flags from other settings has no fingerprint, so the next run judges it.
            unchanged = content in self.stored and self.stored[content].fingerprint == fingerprint
            kept = fingerprint if unchanged or self.scope == Scope() else None
            self.judged.append(StoredBlock(block.buoy, content, kept, *_as_stored(summary)))
            ended += [block] if summary and self._in_scope(block) else []
        if ended:
            self._publish(check, ended)

    def store_blocks(self) -> None:
        with self.out.archive.holding("kept", pd.DataFrame({"content": self.kept}, dtype="str")):
            self.out.drop("blocks", "content NOT IN (FROM kept)")
        if self.judged:
            self.out.add("blocks", pd.DataFrame(self.judged))

    def _standing(self, block: TrackBlock) -> StoredBlock | None:
        content, fingerprint = self._digests(block)
        stored = self.stored.get(content)
        if self.scope == Scope():
            return stored if stored and stored.fingerprint == fingerprint else None
        # A backfill is an order to check again, so it does not ask whether anything has changed.
        return None if self._in_scope(block) else stored

    def _digests(self, block: TrackBlock) -> tuple[str, str]:
        content = digest(block, self.fixes.digest(block.buoy, *_days(block.since, block.until)))
        weather = [self.weather.digest(name, *self._weather_days(block)) for name in (block.buoy, FLEET)]
        planned, moorings = self.registers.planned_in(block), self.registers.moorings_in(block) or ()
        return content, digest((self.release, content, weather, planned), *moorings)

    def _in_scope(self, block: TrackBlock) -> bool:
        named = self.scope.names is None or block.buoy in self.scope.names
        return named and self.scope.touches(*_days(block.start, block.stop))

    def _weather_days(self, block: TrackBlock) -> tuple[int, int]:
        (since, until), slack = _days(block.since, block.until), ceil(self.registers.settings.weather_hours / 24)
        return since - slack, until + slack

    def _windows(self, blocks: list[TrackBlock]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The fixes and the weather that these blocks need."""
        archive, channels = self.out.archive, self.registers.settings.telemetry
        windows = [(self.given_names[block.buoy], _days(block.since, block.until)) for block in blocks]
        fixes = inputs.load_readings(archive, BUOY, _within(windows), channels)
        fixes["buoy"] = aid_names(fixes, self.registers.register, self.feeds)
        windows = [([block.buoy, FLEET], self._weather_days(block)) for block in blocks]
        columns = ", ".join(["buoy", "time", *BUOY.context.identity])
        return fixes, archive.frame(f"SELECT {columns} FROM {inputs.current(BUOY.context)} WHERE {_within(windows)}")

    def _publish(self, check: BlockCheck, blocks: list[TrackBlock]) -> None:
        out, ends = self.out, np.array([_days(block.start, block.stop) for block in blocks])
        own = [check.rows(block.buoy, block.start, block.stop) for block in blocks]
        rows, first_numbers = np.concatenate(own), np.repeat(first_number(ends[:, 0]), [*map(len, own)])
        fixes, flags = (each.take(rows).reset_index(drop=True) for each in (check.fixes, check.flags()))
        period = f"{inputs.between(ends.min(), ends.max())} AND {replace(self.scope, names=None).holds('buoy')}"
        # A fix is found by its number, as it may have been stored under another aid's name.
        replaced = f"{period} AND reading_id IN (FROM judged UNION ALL SELECT reading_id FROM superseded)"
        out.archive.execute("CREATE OR REPLACE TEMP TABLE judged (reading_id BIGINT)")
        out.archive.insert("judged", fixes[["reading_id"]])
        with recording_changes(out.archive, out.run_id, BUOY, replaced):
            out.drop("results", replaced)
            out.add_flags(fixes, flags, period, first_numbers)
        out.archive.execute("DROP TABLE judged")
        newest = [check.neighbourhoods[block] for block in blocks if block.is_last and block in check.neighbourhoods]
        out.add_stages({"neighbourhoods": table("neighbourhoods", newest)}, check.fixes)
        self.published |= {block.buoy for block in blocks}


def _days(start: int, stop: int) -> tuple[int, int]:
    return -ALL_DAYS if start == NO_TIME else start // DAY, ALL_DAYS if stop == END_OF_TIME else stop // DAY


def _within(windows: list[tuple[list[str], tuple[int, int]]]) -> str:
    """An SQL condition for some names on some days. The outer bounds let DuckDB skip what lies beyond them."""
    names_on: dict[tuple[int, int], list[str]] = defaultdict(list)
    for names, days in windows:
        names_on[days] += names
    each = " OR ".join(f"{inputs.between(*days)} AND {among('buoy', names)}" for days, names in names_on.items())
    return f"{inputs.between(min(min(names_on)), max(map(max, names_on)))} AND ({each})"


def _as_stored(summary: BlockSummary | None) -> tuple[str | None, bytes | None]:
    if summary is None:
        return None, None
    parts = summary.station, summary.berth, summary.events, summary.rows
    return json.dumps(parts, default=np.generic.item), summary.sample.tobytes()


def _summary_of(stored: StoredBlock) -> BlockSummary | None:
    if stored.summary is None or stored.sample is None:
        return None
    station, berth, events, rows = json.loads(stored.summary)
    sample = np.frombuffer(stored.sample, SAMPLE)
    return BlockSummary(station, berth and Berth(*berth), [*map(Event._make, events)], rows, sample)
