import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truegauge import check_dam
from truegauge.simulate.dam import simulate_dam

LASTING = ["step", "local-movement", "drift", "response-change", "noise"]
POINT, DAY = "PL1-2", pd.Timedelta("1D")


class Site:
    """A clean simulated dam, in which a test changes one point. Days count from the first reading."""

    def __init__(self, years=6, every=7, points=8, weather=True):
        readings, self.loads = simulate_dam(points, round(365 * years), clean=True, weather=weather)
        self.first = readings["time"].min()
        self.readings = readings[(readings["time"] - self.first).dt.days % every == 0].drop(columns="truth")
        self.day = (self.readings["time"] - self.first).dt.days
        self.own = self.readings["point"] == POINT

    def add(self, change, everywhere=False):
        self.readings["value"] += change * (self.own | everywhere)
        return self

    def scale(self, factor, since):
        during = self.own & (self.day >= since)
        start = self.readings["value"][during].iloc[0]
        return self.add((self.readings["value"] - start) * (factor - 1) * during)

    def check(self, until=np.inf, loads=True, **options):
        result = check_dam(self.readings[self.day <= until], loads=self.loads if loads else None, **options)
        self.flags, self.result = result.flags, result
        events = result.events[result.events["kind"].isin(LASTING)]
        return events.assign(onset=(events["start"] - self.first).dt.days, last=(events["end"] - self.first).dt.days)

    def only_event(self, kind, **options):
        (event,) = self.check(**options).itertuples()
        assert (event.point, event.kind) == (POINT, kind)
        return event

    def flags_of(self, start, end=np.inf):
        return set(self.flags["flag"][self.own & self.day.between(start, end)])


@pytest.mark.parametrize("every", [1, 7, 30])
@pytest.mark.parametrize("loads", [True, False])
def test_a_sound_dam_has_no_event(every, loads):
    assert Site(every=every).check(loads=loads).empty


@pytest.mark.parametrize("every", [1, 7])
def test_a_step_is_reviewed_until_the_point_has_its_own_normal(every):
    site = Site(every=every)
    event = site.add(-3.0 * (site.day >= 1400)).only_event("step")
    assert (event.onset, event.ongoing, event.size) == (1400, False, pytest.approx(-3, abs=0.3))
    assert f"down by {-event.size:.3g}" in event.explanation
    assert (site.flags_of(1400, 1428), site.flags_of(1440)) == ({3}, {1})


def test_a_new_datum_after_a_gap_is_a_step():
    site = Site()
    site.add(2.5 * (site.day >= 1400)).readings.loc[site.own & site.day.between(1340, 1399), "value"] = np.nan
    event = site.only_event("step")
    assert (event.onset, event.size) == (1400, pytest.approx(2.5, abs=0.4))
    assert "across 63 days without readings" in event.explanation


@pytest.mark.parametrize("loads", [True, False])
def test_a_registered_reset_is_no_step_and_hides_no_later_drift(loads):
    site = Site()
    register = pd.DataFrame({"point": [POINT], "reset": [site.first + 1200 * DAY]})
    site.add(-500.0 * (site.day >= 1200))
    assert site.check(register=register, loads=loads).empty
    site.add(8 * np.maximum(site.day - 1800, 0) / 365).only_event("drift", register=register, loads=loads)


def test_a_step_of_the_whole_dam_is_reported_at_every_point():
    site = Site(weather=False)
    events = site.add(10.0 * (site.day >= 1400), everywhere=True).check()
    assert events[["kind", "onset"]].values.tolist() == [["step", 1400]] * 8
    assert events["explanation"].str.contains("not explained by the water level").all()


def test_witnesses_that_accelerate_together_are_no_excuse():
    site = Site(every=1, weather=False)
    events = site.add(20 * (np.maximum(site.day - 2100, 0) / 90) ** 2, everywhere=True).check()
    assert set(events["point"][events["ongoing"]]) == set(site.readings["point"])


@pytest.mark.parametrize(("years", "start", "days"), [(0.66, 100, 20), (2, 380, 60), (6, 1500, 60)])
@pytest.mark.parametrize("loads", [True, False])
def test_a_ramp_is_one_movement_and_is_marked_whole(years, start, days, loads):
    site = Site(years, every=1, points=15, weather=False)
    event = site.add(12 * np.clip((site.day - start) / days, 0, 1)).only_event("local-movement", loads=loads)
    assert event.size == pytest.approx(12, rel=0.25)
    assert site.flags_of(start + days / 5, start + days * 0.85) == {3}
    assert site.flags_of(start + days + 30) == {1}


@pytest.mark.parametrize("with_level", [True, False])
def test_a_short_record_that_ends_in_a_ramp(with_level):
    rng, time = np.random.default_rng(1), pd.date_range("2021-01-01", periods=200)
    level = rng.normal(0, 0.3, 200).cumsum()
    wide = pd.DataFrame({"time": time} | {name: level + rng.normal(0, 0.03, 200) for name in "ABC"})
    wide["A"] += 0.9 * np.maximum(np.arange(200) - 175, 0)
    events = check_dam(wide, loads=pd.DataFrame({"time": time, "level": level}) if with_level else None).events
    assert events[["point", "kind", "ongoing"]].values.tolist() == [["A", "local-movement", True]]
    assert events["size"][0] == pytest.approx(21.6, rel=0.15)


def test_an_offset_that_comes_back_is_one_movement():
    site = Site(every=1)
    event = site.add(3.0 * site.day.between(1400, 1429)).only_event("local-movement")
    assert (event.onset, event.last, event.ongoing) == (1400, 1429, False)
    assert event.explanation.startswith(f"Over 29 days it moved up to {event.size:.3g} above")
    assert site.flags["deviation"][site.own & site.day.between(1400, 1429)].max() == pytest.approx(event.size)


@pytest.mark.parametrize("until", [1900, 2500, 5100])
def test_a_drift_is_reported_for_as_long_as_it_goes_on(until):
    site = Site(years=14)
    event = site.add(8 * np.maximum(site.day - 1500, 0) / 365).only_event("drift", until=until)
    assert event.ongoing
    assert (event.onset, event.rate) == (pytest.approx(1500, abs=45), pytest.approx(8, rel=0.15))
    assert f"{event.rate:.3g} a year" in event.explanation
    assert site.flags_of(1550, until) == {3}


@pytest.mark.parametrize(("until", "ongoing"), [(2150, True), (3200, False)])
def test_a_movement_by_stages_is_one_drift_until_it_has_rested(until, ongoing):
    site = Site(years=9)
    event = site.add(-3.0 * (site.day >= 1400) - 3.0 * (site.day >= 1855)).only_event("drift", until=until)
    assert (event.onset, event.ongoing, event.size) == (1400, ongoing, pytest.approx(-6, abs=0.6))
    assert site.flags_of(1400, 2150) == {3}


def test_a_jump_back_from_a_slow_departure_is_no_step():
    site = Site(every=1)
    events = site.add(3.0 * (site.day - 1370) / 30 * site.day.between(1370, 1400)).check()
    assert "step" not in set(events["kind"])


def test_a_drift_that_stops_ends():
    site = Site(years=9)
    event = site.add(6 * np.clip((site.day - 1500) / 400, 0, 1)).only_event("drift")
    assert (event.ongoing, event.last) == (False, pytest.approx(1900, abs=90))


@pytest.mark.parametrize("settles", [False, True])
def test_a_steady_trend_is_normal_and_so_is_its_slowing(settles):
    site = Site(years=8)
    assert site.add(30 * (1 - np.exp(-site.day / 1200)) if settles else site.day / 50).check().empty


@pytest.mark.parametrize("factor", [0.2, 2, -1])
@pytest.mark.parametrize("until", [1900, 3600])
def test_a_changed_response_stays_with_its_size(factor, until):
    site = Site(years=10)
    event = site.scale(factor, 1500).only_event("response-change", until=until)
    assert event.ongoing
    assert (event.onset, event.size) == (pytest.approx(1500, abs=75), pytest.approx(factor, rel=0.25))


@pytest.mark.parametrize("mended", [1800, np.inf])
def test_noise_lasts_until_the_gauge_is_mended(mended):
    site = Site(years=9, every=2)
    scatter = np.random.default_rng(0).normal(0, 0.7, len(site.day))
    event = site.add(scatter * site.day.between(1500, mended)).only_event("noise")
    assert (event.onset, event.size) == (pytest.approx(1500, abs=30), pytest.approx(0.7, rel=0.3))
    assert event.last == pytest.approx(min(mended, site.day.max()), abs=30)


def test_loads_among_the_points_have_no_events_and_serve_the_model():
    site = Site()
    wide = site.loads.melt("time", var_name="point")
    result = check_dam(pd.concat([site.readings.astype({"point": str}), wide], ignore_index=True))
    assert not result.events["kind"].isin(LASTING).any()
    assert "rain" in result.tables["models"].set_index("point").loc["Weir", "terms"]


def test_a_level_record_that_ends_early_raises_nothing():
    site = Site()
    site.loads = site.loads[site.loads["time"] < site.first + 1500 * DAY]
    assert site.check().empty


def test_old_events_hold_still_as_readings_arrive():
    site = Site(years=9)
    site.add(-3.0 * (site.day >= 1603) + 8 * np.clip((site.day - 2000) / 60, 0, 1))
    early, late = site.check(until=2500), site.check()
    assert early[["kind", "onset", "last"]].values.tolist() == late[["kind", "onset", "last"]].values.tolist()
    assert early["kind"].tolist() == ["step", "local-movement"]


def test_sensitivity_scales_the_limits():
    site = Site()
    site.add(2.0 * (site.day >= 1400)).only_event("step")
    assert site.check(sensitivity=0.2).empty


def test_the_tables_add_up_and_give_the_simulated_delays():
    site = Site(every=1)
    site.check()
    parts, models = site.result.tables["behaviour"], site.result.tables["models"].set_index("point")
    total = parts[["base", "level", "temperature", "rain", "season", "trend", "witnesses"]].sum(axis=1)
    np.testing.assert_allclose(total, parts["expected"], atol=1e-9)
    both = parts.astype({"point": str}).merge(site.readings.astype({"point": str}))
    assert ((both["value"] - both["expected"]).abs() < both["band"]).mean() > 0.97
    assert (models["explained"] > 0.98).all()
    # The simulated half-lives for rain are 1.4, 6 and 20 days.
    assert models.loc[["Weir", "PZ1", "PZ2"], "rain_delay"].tolist() == [2, 8, 30]


def test_the_demos_faults_are_found_and_named():
    readings, loads = simulate_dam(29, 1826, weather=True, lasting=True)
    events = check_dam(readings.drop(columns="truth"), loads=loads).events
    kinds = {"step": "step", "movement": "local-movement", "drift": "drift", "noise": "noise"}
    kinds["smaller-response"] = "response-change"
    faulty = readings[readings["truth"].isin(list(kinds))]
    found = events[events["kind"].isin(LASTING)]
    assert sorted(zip(found["point"], found["kind"], strict=True)) == sorted(
        set(zip(faulty["point"], faulty["truth"].astype(str).map(kinds), strict=True))
    )


@pytest.mark.parametrize(("gain", "datum"), [(-1, 0), (1e-4, 3), (1e6, -1e9)])
def test_events_do_not_depend_on_unit_sign_or_datum(gain, datum):
    site = Site()
    before = site.add(3.0 * (site.day >= 1204) + 8 * np.maximum(site.day - 1800, 0) / 365).check()
    site.readings["value"] = site.readings["value"] * gain + datum
    after = site.check()
    assert before["kind"].tolist() == after["kind"].tolist() == ["step", "drift"]
    assert before["start"].tolist() == after["start"].tolist()
    np.testing.assert_allclose(after["size"], before["size"] * gain, rtol=1e-4)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10_000))
def test_ragged_records_give_sound_events_and_tables(seed):
    rng = np.random.default_rng(seed)

    def series(name):
        count = rng.choice([3, 13, 40, 400])
        day = np.cumsum(rng.choice([1, 7, 30, 400], count, p=rng.dirichlet([2, 2, 1, 0.05]))) % 9000
        value = np.cumsum(rng.standard_t(rng.choice([1, 3]), count) * (rng.random(count) < rng.random())).round(1)
        time = pd.Timestamp("1965-01-01") + pd.to_timedelta(day + rng.integers(2000), "D")
        return pd.DataFrame({"point": name, "time": time, "value": value}).drop_duplicates("time")

    names = ["A", *rng.choice(["B", "C", "rain", "reservoir level", "air temperature"], 3, replace=False)]
    result = check_dam(pd.concat(map(series, names), ignore_index=True))
    events, parts = result.events[result.events["kind"].isin(LASTING)], result.tables["behaviour"]
    assert np.isfinite(events["size"]).all()
    assert (events["start"] < events["end"]).all()
    assert not events["explanation"].str.contains(r"\b(?:nan|inf)\b").any()
    assert np.isfinite(parts[["expected", "band"]]).all(axis=None)
    assert (parts["band"] > 0).all()
    assert result.tables["models"]["explained"].between(0, 1).all()
