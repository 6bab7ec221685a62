import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from truegauge import check_buoys
from truegauge.detectors.buoy.projection import Plane
from truegauge.detectors.errors import InputError

quick = settings(derandomize=True, deadline=None, max_examples=40)


def register(*sinkers, laid=None, chain_length=55):
    lat, lon = Plane(24.4, 118.1).unproject(np.array(sinkers, complex))
    table = pd.DataFrame({"buoy": "A", "lat": lat, "lon": lon, "chain_length": chain_length, "depth": 15})
    return table if laid is None else table.assign(laid=pd.to_datetime(laid))


@quick
@given(st.sampled_from([5, 30, 60, 360]), st.floats(0.15, 2), st.integers(6, 580), st.floats(1, 359), st.booleans())
def test_a_break_away_is_named_and_kept(swing, as_fixes, minutes, speed, count, heading, registered):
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
    assert result.events.kind.tolist() == ["adrift"] * (count > 2)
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
    st.floats(4, 30),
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


def test_the_corner_of_a_drag_and_a_swing_is_kept(swing, as_fixes):
    places = swing(radius=0) + np.where(np.arange(600) // 12 % 2, 45j, -45j)
    places[297:] += np.minimum(np.arange(1, 304), 3) * (70 + 66j)
    assert 4 not in set(check_buoys(as_fixes(places)).flags.flag)


def test_lying_for_days_on_each_side_of_the_sinker_is_no_move(swing, as_fixes):
    angle = np.interp(np.arange(600), [0, 300, 310, 600], [0, 0.4, np.pi, np.pi + 0.3])
    result = check_buoys(as_fixes(swing(radius=0) + 55 * np.exp(1j * angle)))
    assert result.events.empty
    assert len(result.offsets) == 1


def test_time_ashore_and_in_transit_spoils_no_station(swing, as_fixes):
    places = swing(1200)
    quay = 20_000 + 9000j
    places[400:800] = quay + swing(400, radius=0)
    places[400:403], places[797:800] = [6000, 13_000 + 5000j, 19_000 + 5000j], [15_000, 8000 - 2000j, 900j]
    result = check_buoys(as_fixes(places))
    assert result.flags.flag.isin([1, 3]).all()
    assert result.events.kind.tolist() == ["moved", "moved"]
    assert result.offsets.span_east_west.tolist() == pytest.approx([90, 12, 90], abs=10)


def test_a_buoy_that_drifts_aground_is_adrift_and_then_moved(swing, as_fixes):
    places = swing()
    places[300:] = swing(300, radius=0) + 500 * np.minimum(np.arange(1, 301), 40)
    assert check_buoys(as_fixes(places)).events.kind.tolist() == ["adrift", "moved"]


def test_the_watch_circle_finds_what_the_track_alone_cannot(swing, as_fixes):
    fixes = as_fixes(swing() + 200j)
    assert check_buoys(fixes).events.empty
    result = check_buoys(fixes, register(0))
    assert result.events[["kind", "ongoing"]].values.tolist() == [["off-station", True]]
    assert set(result.flags.reason) == {"off-station"}
    [offset] = result.offsets.itertuples()
    assert offset.watch_radius == pytest.approx(np.sqrt(55**2 - 15**2) + 25)
    assert offset.offset_distance == pytest.approx(200, abs=5)
    assert np.cos(np.radians(offset.offset_bearing)) > 0.999


def test_a_long_chain_explains_a_wide_swing(swing, as_fixes):
    fixes = as_fixes(swing(radius=20) + np.where(np.arange(600) < 300, 300, -300))
    assert check_buoys(fixes).events.kind.tolist() == ["moved"]
    assert check_buoys(fixes, register(0, chain_length=350)).events.empty


def test_a_dated_register_follows_a_buoy_that_is_laid_again(swing, as_fixes):
    fixes = as_fixes(swing() + (np.arange(600) >= 310) * 900)
    result = check_buoys(fixes, register(0, 900, laid=[None, "2024-01-07"]))
    assert (result.flags.flag == 1).all()
    assert result.events.kind.tolist() == ["moved"]
    assert (result.offsets.offset_distance < 5).all()
    assert (check_buoys(fixes, register(0)).flags.flag[310:] == 3).all()


@pytest.mark.parametrize(
    ("moorings", "cause"), [(register(0, 900), "same date"), (register(0, chain_length=10), "chain shorter")]
)
def test_an_unclear_register_is_refused(swing, as_fixes, moorings, cause):
    with pytest.raises(InputError, match=cause):
        check_buoys(as_fixes(swing()), moorings)


def test_silence_is_judged_against_the_fleet(swing, as_fixes):
    gap, stopped = as_fixes(swing()).drop(range(100, 147)), as_fixes(swing(300), buoy="B")
    clock = as_fixes(swing(), buoy="C")
    clock.loc[50, "time"] += pd.Timedelta(days=90)
    events = check_buoys(pd.concat([gap, stopped, clock])).events
    assert events[["buoy", "kind", "size", "ongoing"]].values.tolist() == [
        ["A", "silent", 24, False],
        ["B", "silent", 150, True],
    ]
    assert check_buoys(stopped).events.empty


def test_a_new_reporting_interval_is_no_silence(swing, as_fixes):
    fixes = as_fixes(swing(2000))
    result = check_buoys(pd.concat([fixes[:600], fixes[600::24]]))
    assert result.events.empty
    assert (result.flags.flag == 1).all()


def test_telemetry_beyond_its_limits_is_reported_and_rejects_nothing(swing, as_fixes):
    voltage = np.full(600, 12.5)
    voltage[[100, 101, 110, 300, 599]] = 11.2, 10.5, 11.4, -999, 15
    result = check_buoys(as_fixes(swing()).assign(voltage=voltage), limits={"voltage": (11.5, 14.5)})
    assert (result.flags.flag == 1).all()
    assert result.events[["kind", "size", "ongoing"]].values.tolist() == [
        ["limit-exceeded", -1, False],
        ["limit-exceeded", 0.5, True],
    ]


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
