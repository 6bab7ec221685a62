"""Whatever happens to a site's files, its readings are those of a simple model, and no decision is lost."""

import os
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import truegauge
from truegauge.archive import matters
from truegauge.archive.intake import growth, withdrawal
from truegauge.archive.publication import Scope
from truegauge.archive.recheck import publish
from truegauge.archive.runs import logged_run
from truegauge.archive.series import DAM
from truegauge.archive.store import open_archive
from truegauge.flows.sources import files_to_read
from truegauge.readers.site import read_site

START = datetime(2020, 1, 1)
NOISE = np.random.default_rng(0).normal(0, 0.1, (2, 400))
ANY = st.integers(0, 10**6)


@dataclass(eq=False)
class Row:
    point: str
    hour: int
    value: float
    in_file: bool = True
    withdrawn: bool = False


@dataclass(eq=False)
class File:
    name: str
    rows: list = field(default_factory=list)
    east: int = 0
    withdrawn: bool = False
    points: tuple = ("P", "Q")

    def grow(self, first, count):
        for hour in range(first, first + count):
            for at, point in enumerate(self.points):
                value = round(10 * at + hour / 50 + NOISE[at, hour] + 5 * (hour % 23 == 9 + at), 3)
                self.rows.append(Row(point, hour, value, withdrawn=self.withdrawn))
        self.next_hour = first + count

    @property
    def present(self):
        return [row for row in self.rows if row.in_file]

    def reading(self, row):
        return row.point, START + timedelta(hours=row.hour - self.east), row.value


class SiteHistory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.stack.enter_context(patch.object(growth, "LARGE", 50))
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        self.archive = self.stack.enter_context(open_archive(self.folder / "archive.duckdb", write=True, create=True))
        self.files, self.names = [], (f"{number}.csv" for number in range(1000))
        self.rejected = {}  # by reading, the values that were rejected in its row
        self.ever = set()

    def current(self):
        return {file.reading(row) for file in self.files for row in file.rows if not row.withdrawn}

    def reprocess(self):
        sources = []
        for file in self.files:
            lines = [f"{row.point},{START + timedelta(hours=row.hour)},{row.value}\n" for row in file.present]
            (self.folder / file.name).write_text("".join(["point,time,value\n", *lines]))
            sources.append(f"[[dam.sources]]\nfiles = '{file.name}'\ntimezone = '+0{file.east}:00'\n")
        (self.folder / "truegauge.toml").write_text("".join(sources))
        self.site = read_site(self.folder)
        with logged_run(self.archive, "reprocess") as run_id:
            for queue in files_to_read(self.site, self.archive, DAM)[0]:
                queue.take_in(self.archive, run_id)
        self.ever |= self.current()

    def check(self, site=None, scope=None):
        with logged_run(self.archive, "backfill" if scope else "reprocess") as run_id, self.archive.transaction():
            publish(self.archive, run_id, DAM, site or self.site, scope or Scope())

    def edit(self, file, change):
        """Change a file, and let decisions follow the rows that it replaces."""
        before = {row: file.reading(row) for row in file.rows}
        change()
        after = {row: file.reading(row) for row in file.rows}
        ended = {old for row, old in before.items() if after.get(row) != old and not row.withdrawn}
        for other in self.files:  # only a file that still holds the old row can contradict this one
            if other is not file:
                other.rows = [row for row in other.rows if row.in_file or other.reading(row) not in ended]
        given = [(other.reading(row), row.withdrawn) for other in self.files if other is not file for row in other.rows]
        moves = {
            old: after[row] for row, old in before.items() if after.get(row, old) != old and (old, False) not in given
        }
        followed = {new: self.rejected[old] for old, new in moves.items() if old in self.rejected}
        for old in moves:
            if (old, True) not in given:
                self.rejected.pop(old, None)
        for new, values in followed.items():
            self.rejected[new] = self.rejected.get(new, set()) | values
        self.reprocess()

    def pick(self, number):
        return self.files[number % len(self.files)]

    @initialize()
    def begin(self):
        self.files.append(File(next(self.names)))
        self.files[0].grow(0, 40)
        self.reprocess()
        self.decide(0, 18)

    @precondition(lambda self: len(self.files) < 3)
    @rule(first=st.integers(0, 60))
    def add(self, first):
        self.files.append(File(next(self.names)))
        self.files[-1].grow(first, 8)
        self.reprocess()

    @rule(which=ANY, hours=st.integers(1, 4), roll=st.booleans())
    def grow_or_roll(self, which, hours, roll):
        file = self.pick(which)
        for row in file.present[: 2 * hours * roll] if len(file.present) > 2 * hours + 6 else ():
            row.in_file = False
        file.grow(file.next_hour, hours)
        self.reprocess()

    @rule(which=ANY)
    def move(self, which):
        file, name = self.pick(which), next(self.names)
        (self.folder / file.name).rename(self.folder / name)
        file.name = name
        self.reprocess()

    @rule(which=ANY, at=ANY, what=st.sampled_from(["value", "date", "remove"]))
    def correct(self, which, at, what):
        file = self.pick(which)
        inner = [row for point in file.points for row in [r for r in file.present if r.point == point][1:-1]]
        # Half of the corrections are of a reading with a decision.
        decided = [row for row in inner if file.reading(row) in self.rejected] * (at % 2)
        if not inner:
            return
        row = (decided or inner)[at // 2 % len(decided or inner)]

        def change():
            if what == "remove":
                file.rows.remove(row)
            elif what == "date":
                row.hour += 1 / 64
            else:
                row.value = round(row.value + 0.0001, 4)

        self.edit(file, change)

    @rule(which=ANY)
    def change_zone(self, which):
        file = self.pick(which)
        self.edit(file, lambda: setattr(file, "east", 2 - file.east))

    @rule(which=ANY)
    def rename(self, which):
        file = self.pick(which)
        old = file.points[1]

        def change():
            file.points = file.points[0], old + "x"
            for row in file.rows:
                row.point += "x" * (row.point == old)

        self.edit(file, change)

    @rule(which=ANY)
    def withdraw_or_undo(self, which):
        file = self.pick(which)
        path, file.withdrawn = self.folder / file.name, not file.withdrawn
        with logged_run(self.archive, "withdraw") as run_id:
            if file.withdrawn:
                withdrawal.withdraw(self.archive, run_id, [path], withdrawal.Choice(), "ana", "wrong dam")
            else:
                withdrawal.undo(self.archive, run_id, [path], "ana", "right after all")
        for row in file.rows:
            row.withdrawn = file.withdrawn

    @rule(which=ANY, at=ANY)
    def decide(self, which, at):
        file = self.pick(which)
        if not file.withdrawn:
            self.check()
            reading = point, time, value = file.reading(file.rows[at % len(file.rows)])
            moment = time.replace(tzinfo=UTC)
            request = matters.Request(
                action="reject", who="ana", why="seen", name=point, start=moment, end=moment, value=value
            )
            matters.decide(self.archive, [request])
            self.rejected[reading] = {value}

    @precondition(lambda self: self.current())
    @rule(first=st.integers(0, 40))
    def backfill(self, first):
        start = (START + timedelta(hours=first)).replace(tzinfo=UTC)
        self.check(self.site.with_settings("dam", {"sensitivity": 4}), Scope(None, start, start + timedelta(hours=12)))

    @invariant()
    def the_current_readings_are_the_models_and_none_is_deleted(self):
        stored = self.archive.frame(
            "SELECT point, time, value, reading_id IN (SELECT reading_id FROM superseded) FROM dam_readings"
        )
        rows = list(stored.itertuples(index=False, name=None))
        assert sorted(row[:3] for row in rows if not row[3]) == sorted(self.current())
        assert {row[:3] for row in rows} >= self.ever

    def teardown(self):
        with self.stack:
            if self.current():
                self.flags_are_a_full_runs_with_every_decision()

    def flags_are_a_full_runs_with_every_decision(self):
        self.check()
        held = self.archive.frame("""
            SELECT point, time, value, detected_flag, reason
            FROM dam_current JOIN dam_readings USING (reading_id, point, time) ORDER BY point, time, reading_id""")
        assert (
            held["detected_flag"].tolist()
            == truegauge.check_dam(held[["point", "time", "value"]]).flags["flag"].tolist()
        )
        reasons = pd.Series(
            held["reason"].to_numpy(), list(zip(held["point"], held["time"], held["value"], strict=True))
        )
        assert set(reasons.index) == self.current()
        assert reasons[reasons.isin(["rejected-on-review", "decision-reopened"])].to_dict() == {
            reading: "rejected-on-review" if reading[2] in values else "decision-reopened"
            for reading, values in self.rejected.items()
            if reading in self.current()
        }


TestSiteHistory = SiteHistory.TestCase
TestSiteHistory.settings = settings(
    derandomize=True,
    deadline=None,
    max_examples=int(os.environ.get("TRUEGAUGE_HISTORIES", 3)),  # 100 for the full test
    stateful_step_count=16,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
