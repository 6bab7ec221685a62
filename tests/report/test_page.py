"""What the page says, as written."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from truegauge.archive.store import open_archive
from truegauge.readers.open_meteo import CREDIT
from truegauge.simulate.dam import simulate_dam


def steady(name, days, start="2024-01-01"):
    value = np.random.default_rng(0).uniform(0, 1, days).round(2)
    return pd.DataFrame({"point": name, "time": pd.date_range(start, periods=days), "value": value})


def test_the_paper_sized_dam_is_whole_small_and_sealed(cli, written, sql):
    readings, loads = simulate_dam()
    readings.drop(columns="truth").to_csv("dam.csv", index=False)
    loads.to_csv("loads.csv", index=False)
    cli("dam", "dam.csv", "--loads", "loads.csv", "--out", ".")
    report = written("report.html")
    assert Path("report.html").stat().st_size < 3_000_000
    assert "default-src 'none'" in report.html
    assert not re.search(r"""(src|href)=["']?(?![#"']|data:)""", report.html.split('id="packed-index"')[0])
    assert "MIT" in report.html
    assert "not a live alarm" in report.text("today")
    assert sql("FROM files").sha256.map(report.text("provenance").__contains__).all()

    flags = sql("FROM dam_flags WHERE reason IS NOT NULL")
    for point, own in flags.groupby("point"):
        subject = report.subject(point)
        assert sum(subject["findings"]["readings"]) == len(own)
        assert not subject["series"]["layout"]["meta"]["thinned"]
    rejected = (flags.flag == 4).sum()
    assert f"Rejected {rejected} " in report.text("today")


def test_what_is_current_stands_above_what_is_past_and_a_dead_logger_is_one_matter(cli, written):
    old = steady("old", 400)
    old.loc[100:, "value"] += 30
    quiet = [steady(f"quiet{number}", 380) for number in range(4)]
    pd.concat([old, *quiet]).to_csv("dam.csv", index=False)
    cli("dam", "dam.csv", "--out", ".")
    today = written("report.html").text("today")
    assert "1 matter needs a person now" in today
    assert today.index("quiet0 and 3 more Silent") < today.index("Earlier") < today.index("old Step")


def test_a_period_holds_its_own_readings_and_an_empty_one_is_no_pass(cli, written):
    readings = pd.concat([steady("A", 90), steady("B", 90).drop(index=range(40, 50))])
    readings.to_csv("dam.csv", index=False)
    cli("dam", "dam.csv", "--timezone", "Asia/Shanghai", "--out", ".")
    cli("report", "--out", ".", "--from", "2024-02", "--to", "2024-02")
    february = written("report-2024-02.html")
    assert "2024-02-01 to 2024-02-29" in february.html
    assert "48 with a value, of 58 due" in february.text("today")
    assert len([y for y in february.subject("A")["series"]["data"][0]["y"] if y is not None]) == 29

    cli("report", "--out", ".", "--from", "2024-03-21", "--to", "2024-04-09")  # the site stopped on 30 March
    assert "20 with a value, of 40 due" in written("report-2024-03-21-to-2024-04-09.html").text("today")

    for year in ("2020", "2030"):
        cli("report", "--out", ".", "--from", year + "-01", "--to", year + "-01")
        empty = written(f"report-{year}-01.html")
        assert "No data in this period" in empty.text("today")
        assert "A No data" in empty.text("table")


def test_weather_from_open_meteo_is_credited_and_a_failed_run_is_told(cli, written, fleet):
    fleet[0].query("buoy == 'B5'").to_csv("fleet.csv", index=False)
    cli("buoy", "fleet.csv", "--method", "dbscan", "--out", ".")
    assert "Open-Meteo" not in written("report.html").html
    with open_archive(Path("archive.duckdb"), write=True) as archive:
        archive.record("files", file_id=99, run_id=1, role="weather", path="Open-Meteo")
        archive.record("runs", run_id=2, command="reprocess", status="failed", message="The disk is full.")
    cli("report", "--out", ".")
    report = written("report.html")
    assert CREDIT in report.html
    assert "Run 2 failed, so these flags are from run 1. The disk is full." in report.text("today")


def test_one_reading_is_no_pass(cli, written):
    steady("A", 1).to_csv("dam.csv", index=False)
    cli("dam", "dam.csv", "--out", ".")
    assert "Nothing could be evaluated" in written("report.html").text("today")


def test_changes_decisions_and_rows_set_aside(cli, written):
    readings = steady("A", 100)
    readings.loc[99, "value"] = 50
    readings.to_csv("first.csv", index=False)
    cli("dam", "first.csv", "--out", ".")
    assert "1 matter needs a person now" in written("report.html").text("today")

    Path("second.csv").write_text(steady("A", 20, "2024-04-10").to_csv(index=False) + "A,<i>soon</i>,1\n")
    cli("dam", "second.csv", "--out", ".")
    cli("review", "reject", "--name", "A", "--at", "2024-01-05", "--who", "Ana", "--why", "<b>wet</b>", "--out", ".")
    cli("report", "--out", ".")
    report = written("report.html")
    assert "gained 20 readings" in report.text("changes")
    assert "A 2024-04-09 For review Rejected" in report.text("changes")
    assert re.search("A 2024-01-05 Rejected Ana .* <b>wet</b>", report.text("decisions"))
    assert "A,<i>soon</i>,1" in report.text("set-aside")


@pytest.mark.parametrize(
    ("method", "figures"), [("paper", {"reachability", "lof"}), ("fcm-lof", {"lof"}), ("fcm-dbscan", set())]
)
def test_each_method_gets_the_figures_of_its_stages(cli, written, readings, method, figures):
    readings.to_csv("dam.csv", index=False)
    cli("dam", "dam.csv", "--method", method, "--out", ".")
    report = written("report.html")
    subject = report.subject(readings.point.iloc[0])
    assert {name for name in ("reachability", "lof") if subject[name]} == figures
    assert {"silhouette", "memberships", "zone-1"} <= set(report.unpacked("overview")["figures"])
    assert f"method = {method}" in report.text("provenance")
