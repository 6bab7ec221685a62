"""The dam and buoy flows, from a file to the archive and the outputs."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import truegauge
from truegauge.archive.intake import sightings
from truegauge.detectors.dam import pipeline
from truegauge.readers.roles import READERS
from truegauge.tasks import stages


def task_runs(server, tools, sql, archive, until):
    flow_run = sql("SELECT flow_run_id FROM runs ORDER BY run_id DESC", archive).flow_run_id[0]

    def recorded():
        runs = server.post("/task_runs/filter", json={"flow_runs": {"id": {"any_": [flow_run]}}}).json()
        done = all(run["state_type"] == "COMPLETED" for run in runs) and any(until in run["name"] for run in runs)
        return runs if done else None

    return tools.wait_until(recorded, 30)


def test_the_dam_flow_gives_the_flags_of_check_dam(cli, readings, assert_flags_equal, sql, server, tools):
    readings.to_csv("Big Dam.csv", index=False)
    done = cli("dam", "Big Dam.csv")
    archive, result = "Big Dam-truegauge/archive.duckdb", truegauge.check_dam(readings)
    assert_flags_equal(result, archive=archive)
    assert f"Rejected: {(result.flags.flag == 4).sum()} (" in done.out
    written = pd.read_csv("Big Dam-truegauge/flags.csv")
    assert list(written) == list(sql("FROM dam_flags", archive))
    assert written.flag.value_counts().to_dict() == result.flags.flag.value_counts().to_dict()
    assert set(pd.read_csv("Big Dam-truegauge/events.csv")) >= set(result.events)
    for stage, table in result.tables.items():
        assert len(sql(f"FROM dam_{stage}", archive)) == len(table) > 0
    names = {run["name"].rsplit("-", 1)[0] for run in task_runs(server, tools, sql, archive, "report")}
    assert names >= {"ingest", "distance", "zoning", "candidates", "confirmation", "consensus", "validation", "report"}


def test_the_buoy_flow_gives_the_flags_of_check_buoys(cli, fleet, assert_flags_equal, sql):
    fixes, moorings = fleet
    fixes.to_csv("fleet.csv", index=False)
    moorings.to_csv("moorings.csv", index=False)
    cli("buoy", "fleet.csv", "--moorings", "moorings.csv", "--out", ".", "--fail-on-review", status=3)
    result = truegauge.check_buoys(fixes, moorings)
    assert_flags_equal(result, "buoy")
    assert len(sql("FROM buoy_offsets")) == len(result.offsets)
    cli("export", "tracks.geojson", "--out", ".")
    assert '"Polygon"' in Path("tracks.geojson").read_text()


def test_a_wide_file_loads_and_a_register_reach_the_check_and_stay_in_the_archive(cli, readings, assert_flags_equal):
    readings = readings.dropna().drop_duplicates(["point", "time"])
    readings.pivot(index="time", columns="point", values="value").to_csv("wide.csv")
    loads = readings[readings.point == "PL1-1"].drop(columns="point").rename(columns={"value": "level"})
    loads.to_csv("loads.csv", index=False)
    register = pd.DataFrame({"point": ["PL1-2"], "unit": ["mm"], "action_max": [readings.value.min()]})
    register.to_csv("points.csv", index=False)
    cli("dam", "wide.csv", "--loads", "loads.csv", "--register", "points.csv", "--out", ".")
    assert "0 new" in cli("dam", "wide.csv", "--out", ".").out
    result = truegauge.check_dam(readings, loads=loads, register=register)
    assert "limit-exceeded" in set(result.events.kind)
    assert_flags_equal(result)


@pytest.mark.parametrize("method", ["paper", "fcm-lof", "fcm-dbscan"])
def test_the_papers_methods_pass_validation(cli, readings, assert_flags_equal, method):
    readings.to_csv("dam.csv", index=False)
    cli("dam", "dam.csv", "--out", ".", "--method", method)
    assert_flags_equal(truegauge.check_dam(readings, method=method))


@pytest.mark.parametrize(
    ("kind", "content"),
    [("dam", "point,time,value\nP,2020-01-01,1\n"), ("buoy", "buoy,time,lat,lon\nB,2020-01-01,51,2\n")],
)
def test_one_reading_is_not_evaluated(cli, kind, content):
    Path("one.csv").write_text(content)
    cli(kind, "one.csv", "--out", ".")
    assert pd.read_csv("flags.csv").flag.tolist() == [2]


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such file"), ("", "empty"), ("point,time,value\n", "no reading|header|heading")]
)
def test_a_bad_file_exits_2_is_not_retried_and_writes_nothing(cli, readings, monkeypatch, content, cause):
    readings.to_csv("good.csv", index=False)
    if content is not None:
        Path("bad.csv").write_text(content)
    before, reads, read = set(Path().iterdir()), [], READERS["dam"]
    monkeypatch.setitem(READERS, "dam", lambda path, *rest: reads.append(path.name) or read(path, *rest))
    message = cli("dam", "good.csv", "bad.csv", "--out", "out", status=2).err.splitlines()[-1]
    assert "bad.csv" in message
    assert any(words in message for words in cause.split("|"))
    assert reads.count("bad.csv") <= 1
    assert set(Path().iterdir()) == before


def test_tasks_that_fail_once_are_retried_with_the_same_result(
    cli, readings, assert_flags_equal, monkeypatch, sql, server, tools
):
    def failing_once(function):
        faults = [OSError("the disk blinked")]

        def call(*arguments):
            result = function(*arguments)
            if faults:
                raise faults.pop()
            return result

        return call

    make_call, first = stages.Call, iter([failing_once])
    monkeypatch.setattr(stages, "Call", lambda work, *batch: make_call(next(first, lambda same: same)(work), *batch))
    monkeypatch.setattr(sightings, "add_sightings", failing_once(sightings.add_sightings))
    readings.to_csv("dam.csv", index=False)
    cli("dam", "dam.csv", "--out", ".")
    assert_flags_equal(truegauge.check_dam(readings))
    assert len(sql("FROM dam_readings")) == len(readings.drop_duplicates())
    retried = [run for run in task_runs(server, tools, sql, "archive.duckdb", "report") if run["run_count"] == 2]
    assert sorted(run["name"].rsplit("-", 1)[0] for run in retried) == ["ingest", "screen"]


def test_a_broken_invariant_publishes_nothing_and_the_next_run_catches_up(
    cli, site, readings, assert_flags_equal, monkeypatch, sql
):
    early = readings[readings.time < "2025-10"]
    early.to_csv("dam/early.csv", index=False)
    cli("reprocess")
    readings.to_csv("dam/all.csv", index=False)
    check = pipeline.check_block

    def without_reasons(*arguments, **options):
        found = check(*arguments, **options)
        return replace(found, flags=found.flags.assign(reason=None))

    with monkeypatch.context() as broken:
        broken.setattr(pipeline, "check_block", without_reasons)
        assert "Each flag other than 1 says why" in cli("reprocess", status=1).err
    assert_flags_equal(truegauge.check_dam(early))
    assert sql("SELECT run_id FROM validations WHERE invariant AND NOT success").run_id.tolist() == [2]
    cli("reprocess")
    assert_flags_equal(truegauge.check_dam(readings))
    assert sql("SELECT status FROM runs ORDER BY run_id").status.tolist() == ["finished", "failed", "finished"]


def test_two_dams_whose_files_share_a_name_do_not_meet(cli, readings):
    for dam in ("north", "south"):
        Path(dam).mkdir()
        readings.head(50).to_csv(f"{dam}/data.csv", index=False)
    cli("dam", "north/data.csv")
    assert "Give --out" in cli("dam", "south/data.csv", status=2).err
    cli("dam", "north/data.csv")


def test_an_input_is_never_overwritten(cli, readings):
    readings.head(50).to_csv("flags.csv", index=False)
    before = Path("flags.csv").read_bytes()
    assert "overwritten" in cli("dam", "flags.csv", "--out", ".", status=2).err
    cli("dam", "flags.csv", "--out", "out")
    assert "overwritten" in cli("export", "flags.csv", "--out", "out", status=2).err
    assert Path("flags.csv").read_bytes() == before


def test_an_unwritable_out_is_refused_before_anything_is_stored(cli, readings):
    readings.to_csv("dam.csv", index=False)
    assert "cannot write here" in cli("dam", "dam.csv", "--out", "dam.csv/out", "--archive", "a.duckdb", status=2).err
    assert not Path("a.duckdb").exists()
