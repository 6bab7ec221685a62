"""A real archive whose findings are written by the test, so that these tests do not hang on the detectors' limits."""

from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest

from truegauge.archive import flag_counts, intake, matters
from truegauge.archive.recheck import EVERYTHING, publish
from truegauge.archive.runs import logged_run
from truegauge.archive.series import BUOY, DAM
from truegauge.archive.store import open_archive
from truegauge.detectors.catalogue import entry_of
from truegauge.readers.options import ReadOptions
from truegauge.readers.roles import READERS
from truegauge.readers.site import Site


def day(number):
    return datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=number)


class Desk:
    day = staticmethod(day)

    def __init__(self, archive, kind):
        self.archive, self.kind = archive, kind

    def take(self, file, text, role=None, **options):
        path, role = self.archive.path.parent / file, role or self.kind.kind
        path.write_text(text)
        origin = intake.origin_of(role, path, ReadOptions(**options))
        with logged_run(self.archive, "dam") as run_id:
            intake.take_in(self.archive, run_id, origin, READERS[role](path, origin.options))

    def feed(self, days, names="PQ", file="readings.csv", values=(), **options):
        """A reading a day for each name, which is 10 unless `values` has another for that day."""
        header, more = ("point,time,value", "") if self.kind is DAM else ("buoy,time,lat,lon", ",118")
        rows = (f"{name},{day(n):%F},{dict(values).get(n, 10)}{more}\n" for n in range(days) for name in names)
        self.take(file, f"{header}\n{''.join(rows)}", **options)

    def find(self, *found):
        """Publish findings, each (name, reason, first day, last day) and then an event's size and whether it lasts."""
        archive, kind = self.archive, self.kind
        with logged_run(archive, "dam") as run_id, archive.transaction():
            archive.execute(f"DELETE FROM {kind.kind}_results; DELETE FROM {kind.kind}_events")
            archive.execute(f"""
                INSERT INTO {kind.kind}_results BY NAME SELECT reading_id, {kind.name}, time, 1 AS flag,
                       row_number() OVER (PARTITION BY {kind.name} ORDER BY time) AS sequence
                FROM {kind.readings.table} ANTI JOIN superseded USING (reading_id)
            """)
            for name, reason, first, last, *event in found:
                about = {"start": day(first), "end": day(last), "explanation": f"It is {reason}."}
                if entry_of(kind.kind, reason).flags:
                    archive.execute(
                        f"""UPDATE {kind.kind}_results SET flag = 3, reason = $reason, explanation = $explanation
                        WHERE {kind.name} = $name AND time BETWEEN $start AND $end""",
                        name=name,
                        reason=reason,
                        **about,
                    )
                if event:
                    details = dict(*event[2:]) | {kind.name: name, "size": event[0], "ongoing": event[1]}
                    archive.record(f"{kind.kind}_events", kind=reason, **about | details)
            archive.record("checks", run_id=run_id, kind=kind.kind, changed_settings="{}", timezone="UTC")
            archive.execute(f"""DELETE FROM checked WHERE kind = '{kind.kind}'; INSERT INTO checked BY NAME
                SELECT DISTINCT '{kind.kind}' AS kind, {kind.name} AS name FROM {kind.kind}_results""")
            flag_counts.recount(archive, kind, everything=True)
            matters.align_corrections(archive, run_id)
            matters.refresh(archive, run_id, kind)
        return matters.listed(archive).query("opened_in == @run_id").matter.tolist()

    def check(self):
        """Publish the detectors' own findings."""
        with logged_run(self.archive, "dam") as run_id, self.archive.transaction():
            publish(self.archive, run_id, self.kind, Site(archive=self.archive.path), EVERYTHING)
        return run_id

    def decide(self, action, who="Ana", **fields):
        request = matters.Request.of(action=action, who=who, why="checked on site", **fields)
        return matters.decide(self.archive, [request])[0]

    def states(self):
        return dict(self.archive.rows("SELECT matter, state FROM matters ORDER BY matter"))

    def matter(self, number):
        return matters.listed(self.archive, closed=True).set_index("matter").loc[number]

    def flags(self, name="P"):
        """One digit for each reading."""
        kind = self.kind
        query = f"SELECT flag FROM {kind.kind}_flags WHERE {kind.name} = $name ORDER BY time, {kind.values[0]}"
        return "".join(map(str, self.archive.column(query, name=name)))


@pytest.fixture
def archive(tmp_path, empty_archive):
    (tmp_path / "archive.duckdb").write_bytes(empty_archive)
    with open_archive(tmp_path / "archive.duckdb", write=True) as archive:
        yield archive


@pytest.fixture
def dam(archive):
    return Desk(archive, DAM)


@pytest.fixture
def fleet(archive):
    return Desk(archive, BUOY)


@pytest.fixture(scope="session")
def desk_at():
    """Gives a desk that lets go of the archive afterwards, as commands need it."""

    @contextmanager
    def desk(folder, kind=DAM):
        with open_archive(folder / "archive.duckdb", write=True, create=True) as archive:
            yield Desk(archive, kind)

    return desk


@pytest.fixture
def server():
    """Reviewing and correcting start no Prefect server, so `cli` needs none here."""
