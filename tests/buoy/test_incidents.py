import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truegauge import check_buoys
from truegauge.detectors.buoy.projection import Plane

quick = settings(derandomize=True, deadline=None, max_examples=40)


@quick
@given(st.sampled_from([5, 30, 60, 360]), st.floats(0.15, 2), st.integers(6, 580), st.floats(1, 359), st.booleans())
def test_a_break_away_is_named_and_kept(swing, as_fixes, register, minutes, speed, count, heading, registered):
    places = swing(minutes=minutes)
    step = speed * minutes * 60 * 1j * np.exp(-1j * np.radians(heading))
    places[-count:] = places[-count - 1] + step * np.arange(1, count + 1)
    fixes = as_fixes(places, minutes, lat=0.5) if not registered else as_fixes(places, minutes)
    result = check_buoys(fixes, register(0) if registered else None)
    [event] = result.events.itertuples()
    assert (event.kind, event.ongoing, event.end) == ("adrift", True, fixes.time.iloc[-1])
    assert abs(event.start - fixes.time.iloc[-count]) <= pd.Timedelta(minutes=2 * minutes)
    assert (event.lat, event.lon) == pytest.approx((fixes.lat.iloc[-1], fixes.lon.iloc[-1]))
    if abs(places[-1]) < 100_000:
        assert event.speed == pytest.approx(speed, rel=0.02)
        assert event.heading == pytest.approx(heading, abs=1)
    assert (result.flags.flag[-count + 2 :] == 3).all()
    assert (result.flags.flag[: -count - 2] == 1).all()


@pytest.mark.parametrize("count", [2, 3, 5, 40])
def test_a_buoy_that_is_caught_and_put_back_keeps_its_station(swing, as_fixes, count):
    places = swing()
    places[300 : 300 + count] = places[299] + 600 * np.arange(1, count + 1)
    result = check_buoys(as_fixes(places))
    assert result.flags.index[result.flags.flag != 1].tolist() == list(range(300, 300 + count))
    assert (result.flags.flag[300 : 300 + count] == 3).all()
    assert result.events.kind.tolist() == ["adrift" if count > 2 else "off-station"]
    assert result.offsets.span_east_west.tolist() == pytest.approx([90], abs=10)


@pytest.mark.parametrize("distance", [200, 5000, 500_000])
@pytest.mark.parametrize("count", [1, 2])
def test_a_far_newest_fix_is_for_review(swing, as_fixes, distance, count):
    places = swing()
    places[-count:] += distance * 1j
    result = check_buoys(as_fixes(places))
    assert result.flags.flag.tolist() == [1] * (600 - count) + [3] * count
    assert result.events[["kind", "ongoing"]].values.tolist() == [["off-station", True]]


@quick
@given(
    st.sampled_from([10, 30, 60]),
    st.floats(20, 150),
    st.floats(4, 9),
    st.integers(1, 8),
    st.integers(100, 500),
    st.floats(0, 6.28),
)
def test_a_drag_gives_a_new_station(swing, as_fixes, minutes, radius, radii, steps, at, angle):
    places, shift = swing(minutes=minutes, radius=radius), max(radii * radius, 150) * np.exp(1j * angle)
    places[at:] += shift * np.minimum(np.arange(1, 601 - at) / steps, 1)
    fixes = as_fixes(places, minutes).assign(wind_speed=np.where(abs(np.arange(600) - at) < 12, 24.0, 5.0))
    result = check_buoys(fixes)
    [event] = result.events.itertuples()
    assert (event.kind, event.wind_speed) == ("moved", 24)
    assert abs(event.start - fixes.time[at]) <= pd.Timedelta(minutes=6 * minutes)
    assert event.size == pytest.approx(abs(shift), abs=10)
    assert abs(Plane(24.4, 118.1).project(event.lat, event.lon) - shift) < 10
    assert set(result.flags.flag) == {1, 3}
    assert result.flags.station[[0, 599]].tolist() == result.offsets.station.tolist() == [1, 2]
    assert (result.offsets.span_east_west < 2.3 * radius + 40).all()


def test_the_corners_of_a_drag_and_a_swing_are_kept(swing, as_fixes):
    places = swing(radius=0) + np.where(np.arange(600) // 12 % 2, 45j, -45j)
    places[292:] += 260
    places[292:295] += [-200, -170 + 65j, -150]
    flags = check_buoys(as_fixes(places)).flags
    assert flags.flag[292:295].tolist() == [3, 3, 3]
    assert 4 not in set(flags.flag)


def test_a_drag_soon_before_the_newest_fix_is_a_move(swing, as_fixes):
    result = check_buoys(as_fixes(swing(150, minutes=60) + 250 * (np.arange(150) >= 132), minutes=60))
    assert result.events.kind.tolist() == ["moved"]


def test_lying_for_days_on_each_side_of_the_sinker_is_no_move(swing, as_fixes):
    angle = np.interp(np.arange(600), [0, 300, 310, 600], [0, 0.4, np.pi, np.pi + 0.3])
    result = check_buoys(as_fixes(swing(radius=0) + 55 * np.exp(1j * angle)))
    assert result.events.empty
    assert len(result.offsets) == 1


def test_time_ashore_and_in_transit_is_one_incident_and_no_station(swing, as_fixes):
    places = swing(1200)
    quay = 20_000 + 9000j
    places[400:800] = quay + swing(400, radius=0)
    places[400:403], places[797:800] = [6000, 13_000 + 5000j, 19_000 + 5000j], [15_000, 8000 - 2000j, 900j]
    result = check_buoys(as_fixes(places))
    assert result.flags.flag.isin([1, 3]).all()
    assert result.events.kind.tolist() == ["moved"]
    assert result.events["size"][0] == pytest.approx(abs(quay), rel=0.01)
    assert result.offsets.span_east_west.tolist() == pytest.approx([90], abs=10)


def test_a_buoy_that_drifts_aground_is_still_adrift(swing, as_fixes):
    places = swing()
    places[300:] = swing(300, radius=0) + 500 * np.minimum(np.arange(1, 301), 40)
    [event] = check_buoys(as_fixes(places)).events.itertuples()
    assert (event.kind, event.ongoing) == ("adrift", True)
    assert "lain still for the last 5 days" in event.explanation


def test_a_buoy_that_drifts_and_is_laid_elsewhere_has_one_incident_that_ends(swing, as_fixes):
    places = swing(900) + 500 * np.clip(np.arange(-299, 601), 0, 40)
    result = check_buoys(as_fixes(places))
    assert result.events[["kind", "ongoing"]].values.tolist() == [["adrift", False]]
    assert (result.flags.flag[341:] == 1).all()
    assert len(result.offsets) == 2


def test_a_drift_goes_on_through_a_pause_and_a_silence(swing, as_fixes):
    loose = swing(1200, radius=0) + np.interp(np.arange(1200), [-1, 100, 600, 1199], [0, 40_000, 40_000, 300_000])
    result = check_buoys(as_fixes(np.r_[swing(300), loose]).drop(range(1000, 1495)))
    assert result.events[["kind", "ongoing"]].values.tolist() == [["adrift", True]]
    assert (result.flags.flag.loc[302:] == 3).all()


def test_a_drift_that_begins_off_station_is_named_and_is_the_same_incident(swing, as_fixes, register):
    places = swing() + 300j * (np.arange(600) >= 200) + 600 * np.clip(np.arange(-579, 21), 0, None)
    fixes = as_fixes(places)
    for count, kind in ((500, "moved"), (600, "adrift")):
        [event] = check_buoys(fixes[:count], register(0)).events.itertuples()
        assert (event.kind, event.start, event.ongoing) == (kind, fixes.time[200], True)


@pytest.mark.parametrize("moored", [0, 100])
def test_months_of_wandering_are_no_swing(swing, as_fixes, moored):
    random = np.random.default_rng(1)
    wander = np.cumsum(1500 * np.exp(1j * np.cumsum(random.normal(0, 0.5, 5000))))
    result = check_buoys(as_fixes(np.r_[swing(moored, 60), wander], 60))
    assert result.events[["kind", "ongoing"]].values.tolist() == [["adrift", True]]
    assert (result.flags.flag[moored:] == 3).all()


@pytest.mark.parametrize(
    ("minutes", "away"),
    [
        (60, [1200, 2600, 1500]),
        (60, [600, 2600, 400]),
        (240, [7500, 7400]),
        (240, [3000, 7500]),
        (60, [600, 2600, 620]),
        (60, [2000, 9000, 15_000 + 4000j, 8000 + 6000j, 1500j]),
        (60, [300, 335, 310, 400, 290]),
        (10, [400j] * 6),
    ],
)
def test_a_short_absence_is_an_incident(swing, as_fixes, minutes, away):
    places = swing(minutes=minutes)
    places[300 : 300 + len(away)] += away
    result = check_buoys(as_fixes(places, minutes))
    assert result.flags.flag.tolist() == [1] * 300 + [3] * len(away) + [1] * (300 - len(away))
    assert result.events.kind.tolist() in (["adrift"], ["off-station"])


@quick
@given(st.sampled_from([30, 60, 240]), st.integers(3, 8), st.integers(0, 999))
def test_no_tour_on_a_tender_is_rejected(swing, as_fixes, minutes, count, seed):
    places, random = swing(minutes=minutes), np.random.default_rng(seed)
    places[300 : 300 + count] = random.uniform(400, 5000, count) * np.exp(2j * np.pi * random.random(count))
    result = check_buoys(as_fixes(places, minutes))
    assert result.flags.flag.tolist() == [1] * 300 + [3] * count + [1] * (300 - count)
    assert len(result.events) == 1


def test_a_buoy_on_a_vessel_that_slows_down_is_not_adrift(swing, as_fixes):
    way = np.cumsum(np.r_[np.zeros(300), [6000] * 6, [900] * 10, np.zeros(284)])
    assert check_buoys(as_fixes(swing() + way, 10)).events.kind.tolist() == ["moved"]


def test_a_record_that_begins_away_from_the_station(swing, as_fixes):
    places = swing()
    places[:3] += [9000, 8000 + 4000j, 2000]
    result = check_buoys(as_fixes(places, 10))
    assert result.flags.reason.dropna().tolist() == ["before-station"] * 3
    assert result.events.empty


def test_an_incident_gives_what_a_tender_needs(swing, as_fixes):
    places = swing()
    places[590:] = 926 * np.exp(1j * np.radians(60)) * np.arange(1, 11)
    fixes = as_fixes(places, lat=-33.85, lon=151.2)
    [event] = check_buoys(fixes).events.itertuples()
    assert (event.knots, event.heading) == pytest.approx((1, 30), abs=0.05)
    assert (event.position, event.position_time) == ("33°46.672′S 151°15.006′E", fixes.time[599])
    assert event.explanation.endswith(
        "setting 030°T at 1.0 knots. Its last position was 33°46.672′S 151°15.006′E at 2024-01-13 11:30 UTC."
    )


def test_the_watch_circle_finds_what_the_track_alone_cannot(swing, as_fixes, register):
    fixes = as_fixes(swing() + 200j)
    assert check_buoys(fixes).events.empty
    result = check_buoys(fixes, register(0))
    assert result.events[["kind", "ongoing"]].values.tolist() == [["off-station", True]]
    assert set(result.flags.reason) == {"off-station"}
    [offset] = result.offsets.itertuples()
    assert offset.watch_radius == pytest.approx(np.sqrt(55**2 - 15**2) + 25)
    assert offset.offset_distance == pytest.approx(200, abs=5)
    assert np.cos(np.radians(offset.offset_bearing)) > 0.999


def test_a_long_chain_explains_a_wide_swing(swing, as_fixes, register):
    fixes = as_fixes(swing(radius=20) + np.where(np.arange(600) < 300, 300, -300))
    assert check_buoys(fixes).events.kind.tolist() == ["moved"]
    assert check_buoys(fixes, register(0, chain_length=350)).events.empty


@pytest.mark.parametrize("distance", [400, 1500])
def test_a_sinker_that_creeps_for_weeks_has_moved(swing, as_fixes, distance):
    result = check_buoys(as_fixes(swing(1500, 60) + distance * np.clip(np.arange(-500, 1000) / 600, 0, 1), 60))
    assert result.events.kind.tolist() == ["moved"]
    assert result.events["size"][0] == pytest.approx(distance, rel=0.15)
    assert set(result.flags.flag) == {1, 3}


def test_a_pause_between_a_drift_and_the_tow_home_is_no_station(swing, as_fixes):
    places = swing()
    places[200:330] = swing(130, radius=0) + np.interp(np.arange(130), [-1, 50, 80, 130], [0, 25_000, 25_000, 0])
    result = check_buoys(as_fixes(places))
    assert result.events.kind.tolist() == ["adrift"]
    assert len(result.offsets) == 1


@pytest.mark.parametrize("minutes", [10, 60, 180, 360])
@pytest.mark.parametrize("metres_an_hour", [0, 200, 200j])
@pytest.mark.parametrize("amplitude", [1000, 3000])
def test_a_drift_that_doubles_back_with_the_tide_is_one_drift(swing, as_fixes, minutes, metres_an_hour, amplitude):
    places, hours = swing(minutes=minutes), np.arange(1, 101) * minutes / 60
    places[500:] += amplitude * np.sin(2 * np.pi * hours / 12.42) + metres_an_hour * hours
    result = check_buoys(as_fixes(places, minutes))
    assert result.events[["kind", "ongoing"]].values.tolist() == [["adrift", True]]
    assert (result.flags.flag[:498] == 1).all()
    assert (result.flags.flag[502:] == 3).all()
