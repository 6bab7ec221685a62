"""Silence, no fix, a frozen receiver, telemetry, and several feeds."""

import numpy as np
import pandas as pd
import pytest

from truegauge import check_buoys


def told(result, *columns):
    return result.events[["kind", *columns]].values.tolist()


def test_silence_is_judged_against_the_fleet(swing, as_fixes):
    gap, stopped = as_fixes(swing()).drop(range(100, 147)), as_fixes(swing(300), buoy="B")
    clock = as_fixes(swing(), buoy="C")
    clock.loc[50, "time"] += pd.Timedelta(days=90)
    result = check_buoys(pd.concat([gap, stopped, clock]))
    assert told(result, "buoy", "size", "ongoing") == [["silent", "A", 24, False], ["silent", "B", 150, True]]
    assert result.events.position_time.tolist() == [gap.time[99], stopped.time[299]]
    assert check_buoys(stopped).events.empty


def test_the_usual_gaps_of_a_satellite_feed_are_no_silence(swing, as_fixes):
    number = np.arange(2000)
    fixes = as_fixes(swing(2000))[(number % 100 < 87) & (abs(number - 1030) > 15)]
    assert told(check_buoys(fixes), "size") == [["silent", 16]]


def test_a_new_reporting_interval_is_no_silence(swing, as_fixes):
    fixes = as_fixes(swing(2000))
    result = check_buoys(pd.concat([fixes[:600], fixes[600::24]]))
    assert result.events.empty
    assert (result.flags.flag == 1).all()


def test_a_clock_a_day_fast_does_not_hide_a_drift(swing, as_fixes):
    places = swing()
    places[590:] += 670 * np.arange(1, 11)
    fixes = as_fixes(places)
    fixes.loc[585, "time"] += pd.Timedelta(days=1)
    result = check_buoys(fixes)
    assert result.flags.reason[585] == "future-time"
    assert told(result, "ongoing", "size") == [["adrift", True, pytest.approx(6700, abs=50)]]


@pytest.mark.parametrize(
    ("rows", "events"), [(range(550, 600), [True]), (range(100, 150), [False]), (range(100, 110), [])]
)
def test_reports_without_a_position_are_an_event(swing, as_fixes, rows, events):
    fixes = as_fixes(swing())
    fixes.loc[rows, ["lat", "lon"]] = 91, 181
    result = check_buoys(fixes)
    assert told(result, "ongoing", "position_time") == [["no-fix", each, fixes.time[rows[0] - 1]] for each in events]


@pytest.mark.parametrize(
    ("rows", "events"),
    [(range(320, 600), [True]), (range(8, 600), [True]), (range(100, 150), [False]), (range(100, 110), [])],
)
def test_a_frozen_receiver(swing, as_fixes, rows, events):
    places = swing()
    places[rows] = places[rows[0]]
    result = check_buoys(as_fixes(places))
    assert told(result, "ongoing") == [["frozen", each] for each in events]
    assert result.flags.reason.dropna().to_dict() == dict.fromkeys(rows if events else [], "frozen")


def test_a_position_that_never_varies_is_not_passed(as_fixes):
    flags = check_buoys(as_fixes(np.full(100, 31.7 + 12.3j))).flags
    assert set(zip(flags.flag, flags.reason, strict=True)) == {(2, "fixed-position")}


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("minutes", [3, 60, 180])
def test_a_feed_that_repeats_the_charted_position_hides_no_drift(swing, as_fixes, named, minutes):
    places = swing(240, 60)
    places[230:] += 1100 * np.arange(1, 11)
    real = as_fixes(places, 60).assign(source="modem", time=lambda rows: rows.time + pd.Timedelta("1min"))
    charted = as_fixes(np.zeros(240 * 60 // minutes, complex), minutes).assign(source="ais")
    fixes = pd.concat([real, charted], ignore_index=True)
    result = check_buoys(fixes if named else fixes.drop(columns="source"))
    assert told(result, "ongoing", "start") == [["adrift", True, real.time[230]]]
    assert result.flags.flag[:240].tolist() == [1] * 230 + [3] * 10
    assert result.flags.reason[240:].unique().tolist() == ["fixed-position", "repeated-position"]


def test_a_buoy_whose_only_living_feed_never_varies_has_no_fix(swing, as_fixes):
    fixes = pd.concat(
        [as_fixes(swing(300)).assign(source="modem"), as_fixes(np.zeros(600, complex)).assign(source="ais")]
    )
    assert told(check_buoys(fixes), "ongoing") == [["no-fix", True]]


def test_one_feed_cannot_have_the_drift_of_another_rejected(swing, as_fixes):
    places = swing(240, 60)
    places[230:] += 1100 * np.arange(1, 11)
    other = as_fixes(swing(1440, 10, seed=1), 10).assign(source="on another hull")
    result = check_buoys(pd.concat([as_fixes(places, 60).assign(source="modem"), other], ignore_index=True))
    assert result.flags.flag[230:240].tolist() == [3] * 10
    assert 4 not in set(result.flags.flag)
    assert told(result, "ongoing", "size") == [["adrift", True, pytest.approx(11_000, abs=50)]]


def test_a_lone_fix_that_a_second_feed_confirms_is_kept(swing, as_fixes):
    first, second = swing(), swing(seed=1)
    first[[200, 400]] += 900
    second[400] += 900
    fixes = pd.concat([as_fixes(first).assign(source="a"), as_fixes(second).assign(source="b")], ignore_index=True)
    flags = check_buoys(fixes).flags
    assert flags.flag[flags.flag != 1].to_dict() == {200: 4, 400: 3, 1000: 3}


@pytest.mark.parametrize("beside_gps", [False, True])
def test_each_feeds_accuracy_is_learned(swing, as_fixes, register, beside_gps):
    scatter = np.random.default_rng(0).normal(0, 250, 4000).view(complex)
    feeds = [as_fixes(swing(2000) + scatter).assign(source="argos"), as_fixes(swing(2000)).assign(source="gps")]
    result = check_buoys(pd.concat(feeds[: 1 + beside_gps]), register(0))
    assert result.events.empty
    assert (result.flags.flag == 1).all()
    argos, *gps = result.tables["feeds"].accuracy
    assert argos == pytest.approx(2.45 * 250, rel=0.15)
    assert all(accuracy < 15 for accuracy in gps)
    assert (result.offsets.span_east_west.item() < 100) == beside_gps


def test_the_off_position_flag_is_evidence(swing, as_fixes):
    places = swing()
    places[[100, 200]] += 500
    flagged = np.isin(np.arange(600), [200, *range(400, 410)])
    result = check_buoys(as_fixes(places).assign(off_position=flagged))
    assert result.flags.flag[result.flags.flag != 1].to_dict() == {100: 4} | dict.fromkeys(np.flatnonzero(flagged), 3)
    assert told(result) == [["off-station"]] * 2
    assert "off-position flag was set" in result.events.explanation[1]


def test_telemetry_beyond_its_limits_is_reported_and_rejects_nothing(swing, as_fixes):
    voltage = np.full(600, 12.5)
    voltage[[100, 101, 110, 300, 599]] = 11.2, 10.5, 11.4, -999, 15
    result = check_buoys(as_fixes(swing()).assign(voltage=voltage), limits={"voltage": (11.5, 14.5)})
    assert (result.flags.flag == 1).all()
    assert told(result, "size", "ongoing") == [["limit-exceeded", -1, False], ["limit-exceeded", 0.5, True]]


def test_a_text_in_telemetry_raises_an_alarm(swing, as_fixes):
    lamp = np.full(600, "OK", object)
    lamp[[100, 101, 597, 598, 599]] = "FAIL", "fail ", "FAIL", None, None
    result = check_buoys(as_fixes(swing()).assign(lamp=lamp), alarms={"lamp": "FAIL"})
    assert told(result, "ongoing") == [["limit-exceeded", False], ["limit-exceeded", True]]
    assert result.events.explanation[1] == "Telemetry 'lamp' said 'FAIL'."
    assert result.events.channel[1] == "lamp"
