import itertools
from contextlib import ExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truegauge.archive import intake
from truegauge.archive.inputs import load_inputs, names_held
from truegauge.archive.series import BUOY, DAM
from truegauge.archive.store import open_archive
from truegauge.readers.options import ReadOptions
from truegauge.tasks.ingest import READERS


class Site:
    def __init__(self, archive):
        self.archive, self.runs = archive, itertools.count(1)

    def take(self, file, rows, role="dam", header="point,time,value", **options):
        path = self.archive.path.parent / file
        path.write_text("\n".join([header, *rows]) + "\n")
        origin = intake.origin_of(role, path, ReadOptions(**options))
        return intake.take_in(self.archive, next(self.runs), origin, READERS[role](path, origin.options))

    def current(self):
        readings = load_inputs(self.archive, DAM).readings
        return sorted(f"{row.point},{row.time:%Y-%m-%d %H},{row.value:g}" for row in readings.itertuples())


@pytest.fixture
def site(tmp_path):
    with open_archive(tmp_path / "archive.duckdb", write=True, create=True) as archive:
        yield Site(archive)


def test_the_same_reading_twice_is_one_reading(site):
    first = site.take("a.csv", ["P,2020-01-01,1", "P,2020-01-01,1.0", "P,2020-01-02,"])
    second = site.take("b.csv", ["P,2020-01-02,", "P,2020-01-03,3"])
    assert (first.added, first.repeated, second.added, second.repeated) == (2, 1, 1, 1)
    assert site.archive.column("SELECT line FROM dam_readings ORDER BY reading_id") == [2, 4, 3]


def test_another_file_conflicts_where_the_same_file_corrects(site):
    site.take("a.csv", ["P,2020-01-01,1", "P,2020-01-02,2"])
    site.take("b.csv", ["P,2020-01-01,7"])
    receipt = site.take("a.csv", ["P,2020-01-02,5"])
    assert receipt.superseded == 1
    assert site.current() == ["P,2020-01-01 00,1", "P,2020-01-01 00,7", "P,2020-01-02 00,5"]
    assert sorted(site.archive.column("SELECT value FROM dam_readings")) == [1, 2, 5, 7]


def test_a_reading_stands_until_every_file_that_gave_it_is_corrected(site):
    for name in ("a.csv", "b.csv"):
        site.take(name, ["P,2020-01-01,1"])
    site.take("a.csv", ["P,2020-01-01,2"])
    assert site.current() == ["P,2020-01-01 00,1", "P,2020-01-01 00,2"]
    site.take("b.csv", ["P,2020-01-01,2"])
    assert site.current() == ["P,2020-01-01 00,2"]


def test_a_corrected_time_zone_moves_the_readings_instead_of_doubling_them(site):
    rows = ["P,2020-01-01 10:00,1", "P,2020-01-02 10:00,2"]
    site.take("a.csv", rows)
    site.take("a.csv", rows, timezone="+08:00")
    assert site.current() == ["P,2020-01-01 02,1", "P,2020-01-02 02,2"]


def test_a_new_option_keeps_what_has_dropped_out_of_a_rolling_file(site):
    site.take("a.csv", ["P,2020-01-01 10:00,1", "P,2020-01-01 11:00,2"])
    site.take("a.csv", ["P,2020-01-01 11:00,2", "P,2020-01-01 12:00,3"], encoding="utf-8")
    assert site.current() == ["P,2020-01-01 10,1", "P,2020-01-01 11,2", "P,2020-01-01 12,3"]


def test_one_path_may_hold_one_point_after_another(site):
    site.take("download.csv", ["2020-01-01,1"], header="time,value", name="A")
    site.take("download.csv", ["2020-01-01,2"], header="time,value", name="B")
    assert site.current() == ["A,2020-01-01 00,1", "B,2020-01-01 00,2"]


def test_telemetry_is_carried_under_any_heading_and_can_be_corrected(site):
    header = "buoy,time,lat,lon,it's/V"
    site.take("f.csv", ["B,2020-01-01,51,2,12.5"], "buoy", header)
    site.take("f.csv", ["B,2020-01-01,51,2,11.5"], "buoy", header)
    assert load_inputs(site.archive, BUOY, channels=["it's/V"]).readings["it's/V"].tolist() == [11.5]
    assert names_held(site.archive, BUOY, pending=True) == ["B"]


ROW = st.tuples(st.sampled_from("PQ"), st.integers(1, 3), st.integers(1, 3))


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.lists(st.tuples(st.sampled_from(["a.csv", "b.csv"]), st.lists(ROW, min_size=1, max_size=5)), max_size=5))
def test_any_history_of_files_gives_what_each_last_said_and_loses_nothing(tmp_path_factory, deliveries):
    said, ever = {}, set()
    with ExitStack() as stack:
        path = tmp_path_factory.mktemp("site") / "archive.duckdb"
        site = Site(stack.enter_context(open_archive(path, write=True, create=True)))
        for name, rows in deliveries:
            site.take(name, [f"{point},2020-01-0{day},{value}" for point, day, value in rows])
            said |= {(name, *row[:2]): {other for other in rows if other[:2] == row[:2]} for row in rows}
            ever |= set(rows)
        standing = set().union(*said.values())
        assert site.current() == sorted(f"{point},2020-01-0{day} 00,{value}" for point, day, value in standing)
        assert set(site.archive.rows("SELECT point, day(time), value FROM dam_readings")) == ever
