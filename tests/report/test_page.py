"""What the page says, as written."""

import re

import numpy as np
import pandas as pd
import pytest

from truegauge.archive.store import open_archive
from truegauge.readers.open_meteo import CREDIT
from truegauge.report import page
from truegauge.simulate.dam import simulate_dam


def steady(name, days, start="2024-01-01"):
    value = np.random.default_rng(0).uniform(0, 1, days).round(2)
    return pd.DataFrame({"point": name, "time": pd.date_range(start, periods=days), "value": value})


def moored(name, north=0.0, hours=24 * 90):
    """Hourly fixes in a swing of some 20 m, moved `north` by so many metres."""
    random = np.random.default_rng(len(name))
    turn = np.arange(hours) * 2 * np.pi / 12.42
    metres = 20 * np.exp(1j * turn) + random.normal(0, 2, hours) + 1j * (random.normal(0, 2, hours) + north)
    place = {"lat": 50 + metres.imag / 111_195, "lon": 2 + metres.real / 71_475}
    return pd.DataFrame({"buoy": name, "time": pd.date_range("2024-01-01", periods=hours, freq="h"), **place}).round(
        dict.fromkeys(place, 7)
    )


def utc(text):
    return pd.Timestamp(text, tz="UTC")


def test_the_paper_sized_dam_is_whole_small_and_sealed(keeper, monkeypatch):
    readings, loads = simulate_dam()
    keeper.run("dam", dam=readings.drop(columns="truth"), loads=loads)
    report = keeper.report()
    assert report.path.stat().st_size < 4_000_000
    assert "default-src 'none'" in report.html
    assert "connect-src" not in report.html
    assert not re.search(r"""(src|href)=["']?(?![#"']|data:)""", report.html.split('id="packed-index"')[0])
    assert "MIT" in report.html
    assert "not a live alarm" in report.text("today")
    assert all(digest in report.text("provenance") for digest in keeper.ask("FROM files").sha256)

    flags, events = keeper.ask("FROM dam_flags WHERE reason IS NOT NULL"), keeper.ask("FROM dam_events")
    assert f"Rejected {(flags.flag == 4).sum()} " in report.text("today")
    for kind, count in events.kind.value_counts().items():
        assert f"{kind.replace('-', ' ').capitalize()} {count} " in report.text("events")
    for point, own in flags.groupby("point"):
        subject = report.subject(point)
        assert sum(subject["findings"]["readings"]) == len(own)
        assert len(subject["events"]) == (events.point == point).sum()
        assert not subject["series"]["layout"]["meta"]["thinned"]
        assert "Model's band" in [trace["name"] for trace in subject["series"]["data"]]
        assert [figure["title"] for figure in subject["figures"]][:2] == [
            "What moves it",
            "Against the level",
        ]

    # On a large site, only the most pressing are drawn in full. The table is the same.
    monkeypatch.setattr(page, "READ_IN_FULL", 3000)
    brief, names = keeper.report(), report.unpacked("index")["names"]
    assert {name for name in names if "outline" not in brief.subject(name)} == set(
        report.unpacked("index")["pressing"][:3]
    )
    assert brief.text("table") == report.text("table")
    name = report.unpacked("index")["pressing"][-1]
    kept, outline = (
        keeper.ask(f"FROM dam_flags WHERE point = '{name}' AND flag <= 3").value,
        brief.subject(name)["series"],
    )
    assert (min(outline["data"][0]["y"]), max(outline["data"][0]["y"])) == (kept.min(), kept.max())
    every = keeper.report(every=True)
    assert not any("outline" in every.subject(name) for name in names)


def test_what_lasts_stands_first_however_old_and_a_retired_point_is_neither_red_nor_incomplete(keeper):
    old = steady("old", 1000)
    old.loc[100:, "value"] += 30
    readings = pd.concat([old, steady("gone", 200), *(steady(f"quiet{number}", 380) for number in range(4))])
    keeper.run("dam", dam=readings, register="point,retired,unit\ngone,2024-07-19,kPa\n")
    report = keeper.report()
    today = report.text("today")
    assert (
        today.index("Going on now") < today.index(" and 3 more Silent") < today.index("Ended") < today.index("old Step")
    )
    assert re.search(r"quiet3 Silent \S+ 38.0% ", report.text("table"))
    assert re.search(r"gone Retired \S+ 100% 200 .* 0\.\d\d kPa", report.text("table"))

    [number] = keeper.ask("FROM matters WHERE reason = 'silent'").matter
    keeper.decide("acknowledge", "cable cut", matter=number)
    report = keeper.report()
    assert re.search("Acknowledged, and going on now .*quiet0.* Acknowledged by Ana .*cable cut", report.text("today"))
    assert "quiet0 Silent, acknowledged" in report.text("table")

    # The command for the step's correction works as shown, and the plot then has both values.
    [offer] = report.subject("old")["offers"].values()
    keeper.typed(offer["command"])
    corrected, raw = (
        trace for trace in keeper.report().subject("old")["series"]["data"] if trace["name"] in ("Corrected", "Raw")
    )
    assert (corrected["y"][-1], raw["y"][-1]) == pytest.approx((old.value.iloc[-1] - 30, old.value.iloc[-1]), abs=0.5)


def test_a_period_holds_its_own_readings_and_an_empty_one_is_no_pass(keeper):
    keeper.site = keeper.site.changed(timezone="Asia/Shanghai")
    keeper.run("dam", dam=pd.concat([steady("A", 90), steady("B", 90).drop(index=range(40, 50))]))
    february = keeper.report("dam", "2024-02", "2024-02")
    assert "2024-02-01 to 2024-02-29" in february.html
    assert "48 with a value, of 58 due" in february.text("today")
    assert len([y for y in february.subject("A")["series"]["data"][0]["y"] if y is not None]) == 29
    # The site stopped on 30 March.
    assert "20 with a value, of 40 due" in keeper.report("dam", "2024-03-21", "2024-04-09").text("today")
    for month in ("2020-01", "2030-01"):
        empty = keeper.report("dam", month, month)
        assert "No data in this period" in empty.text("today")
        assert "A No data" in empty.text("table")


def test_a_year_has_its_extremes_beside_earlier_years_and_a_new_gauge_its_join(keeper):
    time = pd.date_range("2021-01-01", "2023-12-31")
    value = (10 + np.sin(np.arange(len(time)) / 58.1) * np.linspace(3, 4, len(time))).round(3)
    readings = pd.DataFrame({"point": np.where(time < "2022-06", "P1", "P1b"), "time": time, "value": value})
    readings.loc[900, "value"] = -9999
    keeper.run("dam", dam=readings, register="point,replaces\nP1b,P1\n")
    [name] = keeper.report().unpacked("index")["names"]
    [join] = keeper.report().subject(name)["series"]["layout"]["shapes"]
    assert (join["name"], join["x0"][:10]) == ("P1b follows P1", "2022-06-01")

    kept = readings[readings.value > 0].set_index("time").value
    own, earlier = kept["2023"], [kept["2022"], kept["2021"], kept[:"2022"]]
    row = f"{own.max():.3f} {own.idxmax():%F} {own.min():.3f} {own.idxmin():%F} {np.ptp(own):.3f} {own.mean():.3f} "
    row += " ".join(f"{year.min():.3f} to {year.max():.3f} mean {year.mean():.3f}" for year in earlier)
    assert f"2022 2021 All before {name} {row}" in keeper.report("dam", "2023", "2023").text("extremes")


def test_a_fleet_s_period_tells_that_period(keeper):
    hour = np.arange(24 * 90)
    away = np.where((hour >= 120) & (hour < 200), 900.0 * (hour - 119), 0)
    quiet, yard = (moored(name).query("time < '2024-01-12' or time >= '2024-02-10'") for name in ("quiet", "in yard"))
    fixes = pd.concat([moored("back", away), moored("dragged a way", 1104 * (hour >= 500)), quiet, yard])
    keeper.run("buoy", buoy=fixes, service="buoy,from,to,state\nin yard,2024-01-12,2024-02-09,repair\n")
    [drift] = keeper.ask("FROM matters WHERE name = 'back'").itertuples()
    keeper.decide("accept", "towed back", matter=drift.matter)

    january = keeper.report("buoy", "2024-01", "2024-01")
    table = january.text("table")
    assert "quiet Silent 35.5% " in table
    assert "back Nothing open 100% " in table
    assert "in yard Planned: repair 100% " in table
    assert re.search(r"back Adrift .* Accepted by Ana .* towed back", january.text("events"))
    assert max(int(count) for count in re.findall(r"\d\d-\d\d (\d+) \d+\.\d+°", january.text("method"))) <= 744
    assert re.search(r"quiet 3[56]\.\d% .* in yard 100% ", january.text("on-station"))
    for name, farthest in (("back", 72_000), ("dragged a way", 1104)):
        series = january.subject(name)["series"]
        assert np.nanmax(np.array(series["data"][0]["y"], float)) == pytest.approx(farthest, rel=0.04)
        assert series["layout"]["yaxis"]["range"][1] > 0.98 * farthest
    assert "back Adrift, acknowledged" in keeper.report("buoy", "2024-01-01", "2024-01-07").text("table")


def test_weather_from_open_meteo_is_credited_and_a_failed_run_is_told(keeper):
    keeper.run("buoy", {"method": "dbscan"}, buoy=moored("B5", hours=200))
    assert "Open-Meteo" not in keeper.report("buoy").html
    with open_archive(keeper.site.archive, write=True) as archive:
        archive.record("files", file_id=99, run_id=1, role="weather", path="Open-Meteo")
        archive.record("runs", run_id=2, command="reprocess", status="failed", message="The disk is full.")
    report = keeper.report("buoy")
    assert CREDIT in report.html
    assert "Run 2 failed, so these flags are from run 1. The disk is full." in report.text("today")


def test_one_reading_is_no_pass(keeper):
    keeper.run("dam", dam=steady("A", 1))
    assert "Nothing could be evaluated" in keeper.report().text("today")


def test_changes_decisions_and_rows_set_aside(keeper):
    readings = steady("A", 100)
    readings.loc[99, "value"] = 50
    keeper.run("dam", dam=readings)
    assert "1 matter needs a person" in keeper.report().text("today")

    keeper.run("dam", dam=steady("A", 20, "2024-04-10").to_csv(index=False) + "A,<i>soon</i>,1\n")
    keeper.decide("reject", "<b>wet</b>", name="A", start=utc("2024-01-05"), end=utc("2024-01-05"))
    report = keeper.report()
    assert "gained 20 readings" in report.text("changes")
    assert "A 2024-01-05 Passed Rejected" in report.text("changes")
    assert re.search("A 2024-01-05 Rejected Ana .* <b>wet</b>", report.text("decisions"))
    assert "A,<i>soon</i>,1" in report.text("set-aside")


@pytest.mark.parametrize(("method", "figures"), [("paper", 2), ("fcm-lof", 1), ("fcm-dbscan", 0)])
def test_each_method_gets_the_figures_of_its_stages(keeper, readings, method, figures):
    keeper.run("dam", {"method": method}, dam=readings)
    report = keeper.report()
    titles = [figure["title"] for figure in report.subject(readings.point.iloc[0])["figures"]]
    assert titles == ["Reachability plot", "LOF of the candidates"][2 - figures :]
    assert {"silhouette", "memberships", "zone-1"} <= set(report.unpacked("figures")["figures"])
    assert f"method = {method}" in report.text("provenance")
