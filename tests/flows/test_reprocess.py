import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import truegauge
from truegauge.archive.store import open_archive


def months(table, first, count):
    month = table.time.dt.month
    return table[(month >= first) & (month < first + count)]


def test_a_year_fed_by_quarters_out_of_order_with_overlaps_ends_as_if_fed_at_once(
    cli, site, readings, assert_flags_equal, sql
):
    site("refresh_outputs = false")
    for month in (7, 1, 10, 4):
        months(readings, month, 4).to_csv(f"dam/{month}.csv", index=False)
        cli("reprocess")
    assert_flags_equal(truegauge.check_dam(readings))
    assert len(sql("FROM dam_readings")) == len(readings.drop_duplicates())
    kept = set(sql("FROM dam_reachability").run_id)
    assert kept == set(sql("FROM checks ORDER BY run_id DESC LIMIT 2").run_id)


def test_only_the_touched_buoys_are_checked_and_the_fleet_ends_as_if_fed_at_once(
    cli, site, fleet, assert_flags_equal, sql
):
    fixes, moorings = fleet
    moorings.to_csv("moorings.csv", index=False)
    site("keep_runs = 1", buoy="moorings = 'moorings.csv'")
    late = fixes.buoy == fixes.buoy.iloc[0]
    middle = fixes.time < fixes.time.quantile(0.7)
    fixes[middle].to_csv("fleet/first.csv", index=False)
    cli("reprocess")
    fixes[late].to_csv("fleet/one.csv", index=False)
    cli("reprocess")
    assert sql("SELECT DISTINCT buoy FROM buoy_neighbourhoods WHERE run_id = 2").buoy.tolist() == [fixes.buoy.iloc[0]]
    assert sql("FROM buoy_offsets").buoy.nunique() == 6
    so_far = truegauge.check_buoys(fixes[middle | late], moorings)
    assert (so_far.events.kind == "silent").sum() >= 5
    assert_flags_equal(so_far, "buoy")
    fixes.to_csv("fleet/all.csv", index=False)
    cli("reprocess")
    assert_flags_equal(truegauge.check_buoys(fixes, moorings), "buoy")


def test_nothing_new_needs_no_prefect_even_after_the_site_is_copied(cli, site, readings, sql, tmp_path_factory):
    site("archive = 'store/archive.duckdb'")
    readings.to_csv("dam/a.csv", index=False)
    cli("reprocess")
    copy = shutil.copytree(Path.cwd(), tmp_path_factory.mktemp("copied") / "site")
    command = [sys.executable, "-X", "importtime", "-m", "truegauge", "reprocess", "--fail-on-review"]
    done = subprocess.run(command, cwd=copy, capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[0]) == (3, "No new readings.")
    assert not {"prefect", "great_expectations", "numba"} & set(done.stderr.split())
    counts = "SELECT (SELECT count(*) FROM runs), (SELECT count(*) FROM checks), count(*) FROM files"
    assert sql(counts, copy / "store/archive.duckdb").iloc[0].tolist() == [2, 1, 1]
    (copy / "out/flags.csv").unlink()
    assert "Outputs" in cli("reprocess", "--site", copy).out


def test_a_corrected_name_leaves_no_trace_and_the_later_of_two_sources_holds(cli, site, fleet, sql, server):
    fleet[0].head(100)[["time", "lat", "lon"]].to_csv("fleet/a.csv", index=False)
    source = "[[buoy.sources]]\nfiles = 'fleet'\nname = '{}'\n"
    Path("truegauge.toml").write_text(source.format("Old"))
    cli("reprocess")
    Path("truegauge.toml").write_text(source.format("Old") + source.format("New"))
    said = cli("reprocess").out
    assert "Renamed: Old to New." in said
    assert "100 fixes of 1 buoy" in said
    flow_run = sql("FROM runs WHERE run_id = 2").flow_run_id[0]
    artifacts = server.post("/artifacts/filter", json={"flow_runs": {"id": {"any_": [flow_run]}}}).json()
    assert ["Renamed: Old to New" in artifact["data"] for artifact in artifacts] == [True]
    assert "No new fixes" in cli("reprocess").out
    assert set(sql("FROM buoy_flags").buoy) == {"New"}
    assert len(sql("FROM buoy_readings")) == 200


def test_a_bad_file_is_set_aside_while_the_others_go_on(cli, site, readings, assert_flags_equal, sql):
    readings.to_csv("dam/good.csv", index=False)
    Path("dam/bad.csv").write_text("")
    Path("dam/our export.csv").write_text("point,time,value,flag,reason,explanation\nX,2020-01-01,1,1,,\n")
    Path("fleet/march.csv").write_text("time,lat,lon\n2020-03-01,51,2\n")
    for _ in range(2):
        problems = cli("reprocess", status=2).err
        assert "bad.csv" in problems
        assert "Give its source a `name`" in problems
    assert_flags_equal(truegauge.check_dam(readings))
    waiting = "SELECT name FROM matters WHERE reason = 'held-file' AND state = 'open' ORDER BY name"
    assert sql(waiting).name.tolist() == ["dam/bad.csv", "fleet/march.csv"]
    Path("dam/bad.csv").unlink()
    cli("withdraw", "fleet/march.csv", "--why", "a trial")
    cli("reprocess")
    assert sql(waiting).empty


def test_backfill_gives_a_full_runs_flags_within_its_range_and_a_dry_run_foretells_them(cli, site, readings, sql):
    readings = readings.drop_duplicates(["point", "time"]).sort_values(["point", "time"], ignore_index=True)
    readings.to_csv("dam/a.csv", index=False)
    cli("reprocess")
    site(dam="settings.method = 'paper'")
    old, new = (truegauge.check_dam(readings, method=method).flags.flag for method in ("zoned", "paper"))
    chosen = readings.point.str.startswith("PL1") & readings.time.between("2025-03-01", "2025-08-31")
    asked = ("backfill", "--from", "2025-03", "--to", "2025-08-31", "--only", "PL1*", "--all")
    before = Path("archive.duckdb").read_bytes()
    foretold = cli(*asked, "--dry-run").out.splitlines()
    assert Path("archive.duckdb").read_bytes() == before
    assert len(foretold) - 2 == (chosen & (old != new)).sum() > 0
    assert cli(*asked).out.splitlines()[: len(foretold) - 1] == foretold[:-1]
    assert cli("diff", 1, 2).out.splitlines()[:-1] == foretold[:-1]
    flags = "SELECT flag FROM dam_flags ORDER BY point, time"
    assert sql(flags).flag.tolist() == new.where(chosen, old).tolist()
    cli("reprocess")
    assert sql(flags).flag.tolist() == new.tolist()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--from", "03/04/2025"], "is not a date"),
        (["--from", "2025-05", "--to", "2025-04"], "after it ends"),
        (["--only", "nobody"], "no point or buoy that matches"),
        (["--method", "magic"], "method"),
    ],
)
def test_backfill_refuses_what_it_cannot_do(cli, site, readings, arguments, words):
    readings.head(20).to_csv("dam/a.csv", index=False)
    cli("reprocess")
    assert words in cli("backfill", *arguments, status=2).err


def test_nightly_runs_do_not_multiply_the_archives_size(cli, site, readings):
    site("refresh_outputs = false")
    days, sizes = sorted(readings.time.unique())[-8:], []
    for day in days:
        readings[readings.time <= day].to_csv("dam/rolling.csv", index=False)
        cli("reprocess")
        sizes.append(Path("archive.duckdb").stat().st_size)
    assert max(sizes[5:]) <= 1.15 * max(sizes[:5])
    with open_archive(Path("archive.duckdb")) as archive:
        assert archive.value("SELECT count(*) FROM flag_history") < 1.15 * len(readings)


def test_a_period_report_is_named_after_it(cli, site, readings):
    readings.to_csv("dam/a.csv", index=False)
    cli("reprocess")
    cli("report", "--from", "2025-03", "--to", "2025-03")
    assert Path("out/report-2025-03.html").stat().st_size > 0
    assert pd.read_csv("out/flags.csv").time.min().startswith("2025-01-01T00:00:00+00:00")


def test_a_backfill_gives_the_dam_and_the_fleet_each_its_own_settings(cli, site, readings, fleet, sql):
    readings.head(50).to_csv("dam/a.csv", index=False)
    fleet[0].head(50).to_csv("fleet/a.csv", index=False)
    cli("reprocess")
    cli("backfill", "--sensitivity", 2, "--method", "dbscan")
    changed = sql("SELECT changed_settings FROM checks WHERE run_id = 2 ORDER BY kind").changed_settings
    assert changed.tolist() == ['{"method":"dbscan"}', '{"sensitivity":2.0}']
    assert "no such setting" in cli("backfill", "--sensitivity", 2, "--only", "B*", status=2).err


def test_a_register_or_weather_that_matches_nothing_is_pointed_out(cli, site, fleet):
    fleet[0].head(50)[["buoy", "time", "lat", "lon"]].to_csv("fleet/a.csv", index=False)
    site(buoy="moorings = 'moorings.csv'\nweather = 'weather.csv'")
    assert "'moorings.csv' is not there" in cli("reprocess", status=2).err
    Path("moorings.csv").write_text(f"buoy,lat,lon\n{fleet[0].buoy[0]},51.2,2.6\nNo. 99,51.2,2.7\n")
    Path("weather.csv").write_text("time,wind_speed\n1999-01-01 00:00,5\n")
    said = cli("reprocess").out
    assert "In the moorings, but with no fixes of that name: No. 99." in said
    assert "known for 0 of the fixes" in said
