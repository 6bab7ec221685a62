"""A site as it is really run: mistakes that are taken back, feeds that stop, settings that change."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

import truegauge
from truegauge.archive.checks import as_last_checked
from truegauge.archive.series import DAM
from truegauge.archive.store import open_archive
from truegauge.flows.dam import dam
from truegauge.readers.site import Site


@pytest.fixture
def small(readings):
    return readings[readings.point.str.startswith("PL1") & (readings.time < "2025-04")]


def test_another_dams_file_is_held_confirmed_withdrawn_and_brought_back(cli, site, small, assert_flags_equal, sql):
    small.to_csv("dam/ours.csv", index=False)
    cli("reprocess")
    theirs = small.dropna().assign(value=lambda table: table.value + 100)
    theirs.to_csv("dam/theirs.csv", index=False)
    assert "truegauge confirm" in cli("reprocess", status=2).err
    assert "held-file" in cli("review").out
    assert_flags_equal(truegauge.check_dam(small))
    assert "is not held" in cli("confirm", "dam/ours.csv", "--why", "it is ours", status=2).err
    cli("confirm", "dam/theirs.csv", "--why", "it is ours")
    both = sql("FROM dam_flags ORDER BY ALL")
    assert "held-file" not in cli("review").out

    assert "Nothing was written" in cli("withdraw", "dam/theirs.csv", "--why", "another dam", "--dry-run").out
    pd.testing.assert_frame_equal(sql("FROM dam_flags ORDER BY ALL"), both)
    cli("withdraw", "dam/theirs.csv", "--why", "another dam")
    assert pd.read_csv("out/flags.csv").value.max() == small.value.max()
    cli("reprocess")
    assert_flags_equal(truegauge.check_dam(small))
    cli("withdraw", "dam/theirs.csv", "--why", "ours after all", "--undo")
    pd.testing.assert_frame_equal(sql("FROM dam_flags ORDER BY ALL"), both)

    runs = sql("SELECT run_id FROM runs WHERE command IN ('confirm', 'withdraw') ORDER BY 1").run_id
    for run, rows in zip(runs, (len(both), len(small.drop_duplicates()), len(both)), strict=True):
        cli("export", "then.csv", "--as-of", run)
        then = pd.read_csv("then.csv")
        assert len(then) == rows
    assert sorted(then.explanation.dropna()) == sorted(both.explanation.dropna())


def test_a_source_that_is_gone_and_a_feed_that_has_stopped_are_matters(cli, site, sql):
    def feed(name, days_ago):
        times = pd.date_range(end=pd.Timestamp.now("UTC") - pd.Timedelta(days=days_ago), periods=3, freq="h")
        pd.DataFrame({"buoy": "B", "time": times.floor("s"), "lat": 51.2, "lon": 2.6}).to_csv(name, index=False)

    dead = "SELECT name FROM matters WHERE reason = 'dead-feed' AND state = 'open' ORDER BY name"
    Path("truegauge.toml").write_text("[buoy]\nsources = 'fleet/*.csv'")
    feed("fleet/old.csv", 74)
    assert "more than 3 days ago" in cli("reprocess", "--fail-on-review", status=3).out
    shutil.rmtree("fleet")
    for _ in range(2):
        assert "'fleet/*.csv' is not there" in cli("reprocess", "--fail-on-review", status=3).out
    assert sql(dead).name.tolist() == ["all buoys", "fleet/*.csv"]
    Path("fleet").mkdir()
    feed("fleet/new.csv", 0)
    cli("reprocess")
    assert sql(dead).empty


def test_a_dam_and_a_fleet_keep_their_own_outputs_whichever_comes_first(cli, small, fleet):
    small.to_csv("dam.csv", index=False)
    fleet[0].head(50).to_csv("fleet.csv", index=False)
    for kind, file in (("buoy", "fleet.csv"), ("dam", "dam.csv"), ("buoy", "fleet.csv")):
        cli(kind, file, "--out", "out")
        if kind == "dam":
            assert pd.read_csv("out/buoys/flags.csv").columns[0] == "buoy"
    assert pd.read_csv("out/flags.csv").columns[0] == "point"


def test_settings_of_a_check_are_remembered_and_those_of_a_backfill_are_not(cli, small, assert_flags_equal):
    small.to_csv("dam.csv", index=False)
    cli("dam", "dam.csv", "--out", ".", "--sensitivity", 2)
    assert "Settings: sensitivity 2.0." in cli("dam", "dam.csv", "--out", ".").out
    assert "sensitivity from 2.0 to 4.0" in cli("backfill", "--to", "2025-01", "--sensitivity", 4, "--out", ".").out
    assert "sensitivity from 4.0 to 2.0" in cli("reprocess", "--out", ".").out
    assert_flags_equal(truegauge.check_dam(small, sensitivity=2))
    with open_archive(Path("archive.duckdb"), write=True) as archive:
        archive.execute("""UPDATE checks SET changed_settings = '{"sensitivity": 3, "no_longer_there": 1}'""")
        assert as_last_checked(Site(), archive, DAM).dam.settings.sensitivity == 3


def test_a_file_name_in_latin_1_is_read_and_can_be_withdrawn(cli, site, small, sql):
    name = os.fsdecode(b"dam/pi\xe9zo.csv")
    small.to_csv(name, index=False)
    cli("dam", name)
    assert "No new readings" in cli("reprocess").out
    assert sql("FROM files").path.tolist() == [r"dam/pi\xe9zo.csv"]
    cli("withdraw", name, "--why", "a trial")
    assert sql("FROM dam_flags").empty


def test_a_year_of_hourly_files_is_not_too_much_for_prefect_to_record():
    files = [Path(f"/srv/monitoring/incoming/logger-{hour:04}/readings-of-this-hour.csv") for hour in range(8760)]
    assert len(str(dam.serialize_parameters({"files": files}))) < 50_000
