"""What becomes of a file's readings when the file grows, rolls, moves, is corrected or is read in another way."""

import os
from dataclasses import replace
from datetime import datetime, timedelta

import pandas as pd
import pytest

from truegauge.archive.intake import batches, growth, origins, take_in, versions
from truegauge.archive.intake.files import Files, set_aside
from truegauge.archive.series import DAM
from truegauge.readers.options import ReadOptions
from truegauge.readers.table import Layout, Table


def hourly(hours, name="P", shift=0, value=lambda hour: hour * 7 % 31 + hour / 100, start="2020-01-01"):
    first = datetime.fromisoformat(start) + timedelta(hours=shift)
    return [f"{name},{first + timedelta(hours=hour):%Y-%m-%d %H:%M},{value(hour):g}" for hour in hours]


def unnamed(rows):
    return [row.split(",", 1)[1] for row in rows]


def wide(hours):
    return [f"{row},{hour + 100}" for hour, row in zip(hours, unnamed(hourly(hours)), strict=True)]


def test_the_same_reading_twice_is_one_reading(folder):
    first = folder.take("a.csv", ["P,2020-01-01,1", "P,2020-01-01,1.0", "P,2020-01-02,"])
    folder.write("b.csv", ["P,2020-01-02,", "P,2020-01-03,3"])
    folder.write("c.csv", ["P,2020-01-03,3", "P,2020-01-03,4"])
    counts = [(receipt.added, receipt.repeated) for receipt in (first, *folder.read("b.csv", "c.csv"))]
    assert counts == [(2, 1), (1, 1), (1, 1)]
    assert folder.archive.column("SELECT line FROM dam_readings ORDER BY reading_id") == [2, 4, 3, 3]


def test_another_file_conflicts_where_the_same_file_corrects(folder):
    folder.take("a.csv", ["P,2020-01-01,1", "P,2020-01-02,2"])
    folder.take("b.csv", ["P,2020-01-01,7"])
    assert folder.take("a.csv", ["P,2020-01-02,5"]).superseded == 1
    assert folder.current() == ["P,2020-01-01 00:00,1", "P,2020-01-01 00:00,7", "P,2020-01-02 00:00,5"]
    folder.take("a.csv", ["P,2020-01-02,6"])
    assert folder.successors() == dict.fromkeys(
        ["P,2020-01-02 00:00,2", "P,2020-01-02 00:00,5"], "P,2020-01-02 00:00,6"
    )


def test_a_reading_stands_while_another_file_still_gives_it(folder):
    for name in ("a.csv", "b.csv", "rolled.csv"):
        folder.take(name, ["P,2020-01-01,1"])
    folder.take("rolled.csv", ["Q,2020-01-02,9"])
    folder.take("a.csv", ["P,2020-01-01,2"])
    assert folder.current()[:-1] == ["P,2020-01-01 00:00,1", "P,2020-01-01 00:00,2"]
    folder.take("b.csv", ["P,2020-01-01,2"])
    assert folder.current()[:-1] == ["P,2020-01-01 00:00,2"]


@pytest.mark.parametrize("kept", [0, 10], ids=["overwritten", "rolling"])
@pytest.mark.parametrize(("before", "after"), [("+08:00", "Asia/Shanghai"), ("UTC", "+08:00")])
def test_a_new_time_zone_moves_all_that_a_file_gave_and_loses_nothing(folder, before, after, kept):
    def daily(hour):  # equal values must not be taken for the same row
        return hour % 24 // 12

    for day in range(3):
        hours = range(max(day * 24 - kept, 0), day * 24 + 24)
        folder.take("log.csv", hourly(hours, value=daily), timezone=after if day == 2 else before)
    assert folder.current() == hourly(range(72), shift=-8, value=daily)
    moves = dict(zip(hourly(range(48), value=daily), hourly(range(48), shift=-8, value=daily), strict=True))
    assert folder.successors() == (moves if before == "UTC" else {})


def test_times_with_a_zone_of_their_own_ignore_the_option(folder):
    folder.take("a.csv", ["P,2020-01-01 10:00Z,1", "P,2020-01-01 11:00Z,2"])
    assert folder.take("a.csv", ["P,2020-01-01 11:00Z,2"], timezone="+08:00").superseded == 0


@pytest.mark.parametrize("days", [range(1, 8), range(1, 10), range(3, 10)], ids=["same", "grown", "rolled"])
def test_a_corrected_date_order_moves_the_rows(folder, days):
    folder.take("a.csv", [f"P,0{day}/02/2020,{day}" for day in range(1, 8)], date_order="mdy")
    folder.take("a.csv", [f"P,0{day}/02/2020,{day}" for day in days], date_order="dmy")
    assert [row for row in folder.current() if int(row[-1]) in days] == [
        f"P,2020-02-0{day} 00:00,{day}" for day in days
    ]
    assert folder.successors()["P,2020-05-02 00:00,5"] == "P,2020-02-05 00:00,5"


@pytest.mark.parametrize("hours", [range(10), range(14), range(6, 14)], ids=["same", "grown", "rolled"])
def test_a_corrected_name_takes_the_whole_history(folder, hours):
    for part in (range(4), range(2, 10) if hours.start else range(10)):
        folder.take("a.csv", unnamed(hourly(part)), "time,value", name="Old")
    receipt = folder.take("a.csv", unnamed(hourly(hours)), "time,value", name="New")
    assert folder.current() == hourly(range(hours.stop), "New")
    assert (receipt.renamed, receipt.moved) == ({"Old": "New"}, 10)
    assert folder.successors() == dict(zip(hourly(range(10), "Old"), hourly(range(10), "New"), strict=True))


def test_a_renamed_column_takes_its_history_and_a_dropped_one_keeps_it(folder):
    for hours in (range(6), range(4, 10), range(8, 14)):
        folder.take("a.csv", wide(hours), "time,A,B")
    folder.take("a.csv", wide(range(10, 16)), "time,C,B")
    expected = sorted(hourly(range(16), "C") + hourly(range(16), "B", value=lambda hour: hour + 100))
    assert folder.current() == expected
    folder.take("a.csv", hourly(range(10, 16), "C"))
    assert folder.current() == expected


def test_one_path_may_hold_one_point_after_another(folder):
    folder.take("download.csv", ["2020-01-01,1", "2020-01-02,3"], "time,value", name="A")
    folder.take("download.csv", ["2020-01-01,2", "2020-01-02,3"], "time,value", name="B", timezone="-01:00")
    assert folder.current() == [
        "A,2020-01-01 00:00,1",
        "A,2020-01-02 00:00,3",
        "B,2020-01-01 01:00,2",
        "B,2020-01-02 01:00,3",
    ]


@pytest.mark.parametrize(
    ("at", "right", "typed"),
    [(0, "2020", "2002"), (3, "-01 ", "-02 "), (11, "2020", "2042"), (3, ",2020", "x,2020"), (11, "Q", "P2")],
)
def test_a_corrected_date_or_name_replaces_its_row(folder, at, right, typed):
    rows = hourly(range(6)) + hourly(range(6), "Q")
    mistyped = rows[at].replace(right, typed)
    folder.take("a.csv", [*rows[:at], mistyped, *rows[at + 1 :]])
    folder.take("a.csv", rows)
    assert folder.current() == rows
    assert folder.successors() == {mistyped: rows[at]}


def test_a_removed_row_is_superseded_and_is_the_same_reading_if_it_returns(folder):
    rows = hourly(range(6))
    folder.take("a.csv", rows)
    folder.take("a.csv", rows[:2] + rows[3:])
    assert folder.current() == rows[:2] + rows[3:]
    folder.take("a.csv", rows)
    assert folder.current() == sorted(folder.by_id().values()) == rows


@pytest.mark.parametrize(
    "order", [sorted, lambda rows: sorted(rows, reverse=True), lambda rows: sorted(rows, key=lambda row: row[2:])]
)
def test_rolling_and_incomplete_files_lose_nothing(folder, order):
    def rows(hours):
        return order([row for name in "PQ" for row in hourly(hours, name, value=lambda hour: 5)])

    for version in (rows(range(6)), rows(range(2, 8)), rows(range(2, 8))[:7], rows(range(4, 10))):
        assert folder.take("a.csv", version).superseded == 0
    assert folder.current() == sorted(rows(range(10)))


def test_a_table_of_each_points_latest_reading_loses_nothing(folder):
    for hour in range(3):
        folder.take("latest.csv", [*hourly([0], "A"), *hourly([hour], value=lambda hour: 5), *hourly([0], "Z")])
    assert len(folder.current()) == 5


@pytest.mark.parametrize("at_once", [False, True])
def test_a_moved_file_still_corrects_what_it_gave(folder, at_once):
    rows = hourly(range(6))
    folder.take("a.csv", rows)
    folder.move("a.csv", "b.csv")
    if not at_once:
        folder.read("b.csv")
    rows[2] += "9"
    folder.take("b.csv", rows)
    assert folder.current() == rows


def test_a_last_line_cut_short_does_not_replace_the_value(folder):
    first = "P,2020-01-01 00:00,7"
    folder.take("a.csv", [first, "P,2020-01-02 00:00,102.779"])
    assert folder.take("a.csv", [first, "P,2020-01-02 00:00,10"], end="").set_aside == 1
    assert folder.current()[1].endswith(",102.779")
    folder.take("a.csv", [first, "P,2020-01-02 00:00,102.797"], end="")
    assert folder.current() == [first, "P,2020-01-02 00:00,102.797"]


def test_a_file_rewritten_after_it_was_hashed_is_read_again_when_it_is_whole(folder):
    path = folder.write("a.csv", hourly(range(6)))
    origin = origins.Origin("dam", path, origins.Hashes().of(path), ReadOptions())
    folder.write("a.csv", hourly(range(2)))
    batches.FileQueue([origin]).take_in(folder.archive, 1)
    assert folder.take("a.csv", hourly(range(6))).added == 4


@pytest.mark.parametrize("first", range(1, 5))
def test_a_file_that_rolls_through_the_repeated_autumn_hour_keeps_both_passes(folder, first):
    clock = ["01:30", "02:00", "02:30", "02:00", "02:30", "03:00", "03:30", "04:00"]
    rows = [f"P,2020-10-25 {time},{at}" for at, time in enumerate(clock)]
    folder.take("a.csv", rows[: first + 1], timezone="Europe/Berlin")
    folder.take("a.csv", rows[first:], timezone="Europe/Berlin")
    start = datetime(2020, 10, 24, 23, 30)
    assert folder.current() == [f"P,{start + timedelta(minutes=30 * at):%Y-%m-%d %H:%M},{at}" for at in range(8)]


@pytest.mark.parametrize("file", ["a.csv", "other.csv"])
def test_a_file_that_contradicts_much_is_held_until_it_is_confirmed(folder, file):
    ours, theirs = hourly(range(30)), hourly(range(40), value=lambda hour: -1 - hour)
    folder.take("a.csv", ours)
    folder.write(file, theirs)
    folder.write("good.csv", hourly(range(3), "Q"))
    held, good = folder.read(file, "good.csv")
    assert ("30 readings" in held.held, good.added) == (True, 3)
    assert folder.current()[:-3] == ours
    assert [version.path for version in set_aside(folder.archive).values()] == [file]
    batches.FileQueue([origins.Origin("dam", folder.archive.folder / file, "", ReadOptions())]).take_in(
        folder.archive, 9, confirmed=True
    )
    assert folder.current()[:-3] == sorted(theirs + ours * (file != "a.csv"))
    assert not set_aside(folder.archive)


def test_telemetry_is_carried_under_any_heading_and_can_be_corrected(folder):
    for volts in (12.5, 11.5):
        folder.take("f.csv", [f"B,2020-01-01,51,2,{volts},3"], "buoy,time,lat,lon,it's/V,file_id", role="buoy")
    current = "SELECT telemetry FROM buoy_readings ANTI JOIN superseded USING (reading_id)"
    assert folder.archive.column(current) == ['{"it\'s/V":11.5,"file_id":3.0}']
    assert folder.archive.rows("SELECT reading_id, successor_id FROM successors") == [(1, 2)]


def test_a_point_has_the_unit_of_its_latest_file(folder):
    folder.take("new.csv", ["P,2021-01-01,1,mm"], "point,time,value,unit")
    folder.take("old.csv", ["P,2020-01-01,1,cm", "Q,2020-01-01,1,"], "point,time,value,unit")
    assert folder.archive.rows("FROM units") == [("dam", "P", "mm")]


def test_a_file_is_hashed_again_only_if_it_may_have_changed(folder, monkeypatch):
    path = folder.write("a.csv", ["P,2020-01-01,1"])
    monkeypatch.setattr(origins, "SETTLED_NANOSECONDS", -(10**9))
    hashes = origins.Hashes(folder.archive)
    first, status = hashes.of(path), path.stat()
    hashes.save(folder.archive)
    with monkeypatch.context() as patch:
        patch.delattr(origins.hashlib, "file_digest")
        assert origins.Hashes(folder.archive).of(path) == first
    folder.write("a.csv", ["P,2020-01-01,2"])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert origins.Hashes(folder.archive).of(path) != first


@pytest.mark.parametrize("hours", [range(12), range(16), range(6, 16)], ids=["same", "grown", "rolled"])
def test_a_file_that_an_earlier_release_named_and_dated_otherwise_is_there_once(folder, hours):
    path = folder.write("a.csv", hourly(range(12), "Toe"))
    origin, table = batches.read(origins.origin_of("dam", path, ReadOptions()))
    as_it_was = table.rows.assign(point=pd.Categorical(["LEVEL"] * 12), time=table.rows["time"] + timedelta(hours=3))
    take_in(folder.archive, 0, origin, replace(table, rows=as_it_was))
    folder.archive.execute("UPDATE files SET readers_version = 1")
    assert Files(folder.archive).outdated(DAM, [], origins.Hashes(), None) == [origin]
    folder.take("a.csv", hourly(hours, "Toe"))
    assert folder.current() == hourly(range(hours.stop), "Toe")
    assert folder.successors() == dict(zip(hourly(range(12), "LEVEL", shift=3), hourly(range(12), "Toe"), strict=True))


def test_two_buoys_may_be_given_the_same_weather_by_a_service(folder):
    for buoy in "AB":
        hours = pd.DataFrame({"time": pd.date_range("2020", periods=3, freq="h"), "wind_speed": [1.0, 2, 3]})
        rows = hours.assign(buoy=pd.Categorical([buoy] * 3), wave_height=1.0, sheet="", line=None)
        take_in(
            folder.archive,
            1,
            origins.Origin("weather", "service", buoy, ReadOptions()),
            Table(rows, pd.DataFrame(), Layout("")),
        )
    assert folder.archive.value("SELECT count(*) FROM buoy_weather ANTI JOIN superseded USING (reading_id)") == 6


def test_a_large_file_that_only_grew_is_compared_from_its_new_rows_on(folder, monkeypatch):
    monkeypatch.setattr(growth, "LARGE", 5)
    compared, stack = [], versions.stacked
    monkeypatch.setattr(
        versions, "stacked", lambda series, tables: compared.extend(map(len, tables.values())) or stack(series, tables)
    )
    grown = hourly(range(12)) + hourly([9])  # it repeats an earlier row
    for rows in (hourly(range(10)), grown, [grown[0], grown[1] + "9", grown[2], *grown[4:], *hourly([12])]):
        folder.take("a.csv", rows)
        assert folder.current() == sorted(set(rows))
    assert compared == [10, 4, 13]
