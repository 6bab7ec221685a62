import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from truegauge import check_buoys, frames
from truegauge.detectors.buoy import pipeline
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.simulate.fleet import simulate_fleet


@pytest.fixture(scope="module")
def fleet():
    return simulate_fleet(6, 600, seed=3)


def plain(table):
    return table.astype(dict.fromkeys(table.select_dtypes("category"), "str"))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("registered", [True, False])
def test_a_simulated_fleet(seed, registered):
    fixes, moorings = simulate_fleet(seed=seed)
    result = check_buoys(fixes, moorings if registered else None, limits={"voltage": (11.5, None)})
    flags, wrong = result.flags, fixes.truth.str.startswith("error")
    assert not flags.flag[~wrong].isin([4, 9]).any()
    assert flags.flag[wrong].isin([4, 9]).mean() > 0.97
    assert (flags.flag[wrong] != 1).all()
    assert (flags.flag[fixes.truth.isin(["good", "storm"])] == 1).mean() > 0.999
    assert (flags.reason.notna() == (flags.flag != 1)).all()
    assert (flags.explanation.notna() == (flags.flag != 1)).all()
    told = result.events[result.events.kind != "off-station"]
    assert told.kind.tolist() == ["moved", "adrift", "moved", "silent", "limit-exceeded", "adrift"]


def test_a_clean_fleet_raises_nothing():
    result = check_buoys(*simulate_fleet(clean=True))
    assert (result.flags.flag == 1).all()
    assert result.events.empty


def test_basic_dbscan_deletes_a_track_adrift(fleet):
    flags = check_buoys(fleet.fixes, method="dbscan").flags
    assert set(flags.reason[flags.truth == "adrift"]) == {"noise"}
    assert set(flags.epsilon.dropna()) == {20}


def test_order_and_repeats_change_nothing(fleet):
    result = check_buoys(*fleet)
    mixed = check_buoys(pd.concat([fleet.fixes, fleet.fixes[::3]]).sample(frac=1, random_state=0), fleet.moorings)
    pd.testing.assert_frame_equal(plain(mixed.flags), plain(result.flags.loc[mixed.flags.index]))
    pd.testing.assert_frame_equal(mixed.events, result.events)
    pd.testing.assert_frame_equal(mixed.offsets, result.offsets)


def test_each_buoy_is_judged_alone(fleet):
    together = check_buoys(*fleet)
    for buoy, own in fleet.fixes.groupby("buoy"):
        alone = check_buoys(own, fleet.moorings.query("buoy == @buoy"))
        pd.testing.assert_frame_equal(plain(alone.flags), plain(together.flags.loc[own.index]))
        events = together.events.query("buoy == @buoy and not (kind == 'silent' and ongoing)")
        assert alone.events.explanation.tolist() == events.explanation.tolist(), buoy


def test_small_pickled_batches_give_the_same_findings(fleet, monkeypatch):
    tidy, stages = frames.tidy_fixes(fleet.fixes, frames.Clock(fleet.fixes, "fixes")), []

    def elsewhere(stage, function, batches):
        stages.append(stage)
        return [pickle.loads(pickle.dumps(function(*pickle.loads(pickle.dumps(batch))))) for batch in batches]

    whole = pipeline.check(tidy, settings=BuoySettings())
    monkeypatch.setattr("truegauge.detectors.stages.BATCH_READINGS", 1)
    monkeypatch.setattr(pipeline, "FIXES_AT_ONCE", 2000)
    split = pipeline.check(tidy, settings=BuoySettings(), run=elsewhere)
    assert stages == ["screen", "adbscan", "incidents"] * 2 + ["offsets"]
    for name in whole.tables:
        pd.testing.assert_frame_equal(split.tables[name], whole.tables[name])
    pd.testing.assert_frame_equal(split.flags, whole.flags)


def test_no_fixes_give_every_table(fleet):
    empty, full = check_buoys(fleet.fixes[:0]), check_buoys(fleet.fixes)
    assert empty.events.dtypes.equals(full.events.dtypes)
    assert all(empty.tables[name].dtypes.equals(table.dtypes) for name, table in full.tables.items())


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([0, 0, 1, 1, 1, 30, 20_000]),
            st.sampled_from([10, 10, 10, 10.0001, 10.002, 10.1, -10, 0, 90, 91, np.nan]),
            st.sampled_from([20, 20, 20, 20.0003, 20.01, -160, 0, 180, 181, -999]),
        ),
        max_size=60,
    ),
    st.sampled_from(["adaptive", "dbscan"]),
    st.booleans(),
)
@pytest.mark.filterwarnings("error")
def test_any_track_gets_flags_with_reasons(rows, method, registered):
    hours, lat, lon = np.array(rows, float).reshape(-1, 3).T
    time = pd.Timestamp("2000-01-01") + pd.to_timedelta(np.cumsum(hours), "h")
    moorings = pd.DataFrame({"buoy": ["A"], "lat": 10, "lon": 20, "chain_length": 50}) if registered else None
    result = check_buoys(pd.DataFrame({"buoy": "A", "time": time, "lat": lat, "lon": lon}), moorings, method=method)
    flags = result.flags
    assert (flags.reason.notna() == (flags.flag != 1)).all()
    assert not any("nan" in said for said in [*flags.explanation.dropna(), *result.events.explanation])
    assert (flags[flags.flag == 1].drop_duplicates(["time", "lat", "lon"]).time.value_counts() == 1).all()
    assert (result.events.start <= result.events.end).all()


def test_weather_is_matched_by_nearest_time_within_the_tolerance(swing, as_fixes):
    fixes = as_fixes(swing(10), minutes=60).assign(wind_speed=[7, *[np.nan] * 8, 9911])
    weather = pd.DataFrame(
        {
            "buoy": ["", "", "A", "B"],
            "time": pd.to_datetime(["2024-01-01 00:50", "2024-01-01 03:00", "2024-01-01 09:10", "2024-01-01 02:00"]),
            "wind_speed": [1, 2, 3, 4],
            "wave_height": [0.5, np.nan, 99, 4],
        }
    )
    flags = check_buoys(fixes, weather=weather, weather_hours=1.5).flags
    assert flags.wind_used.fillna(-1).tolist() == [7, 1, 2, 2, 2, -1, -1, -1, 3, 3]
    assert flags.wave_used.fillna(-1).tolist() == [0.5] * 3 + [-1] * 7


@pytest.mark.parametrize("lon", [118.1, 180])
def test_offset_statistics_of_a_ring(as_fixes, lon):
    # Most fixes lie on one side, so their median is far from the sinker.
    angle = np.cumsum(np.where(np.arange(3000) % 50 < 25, 0.02, (2 * np.pi - 0.5) / 25 + 0.001))
    fixes = as_fixes(50 * np.exp(1j * angle), lat=60, lon=lon)
    result = check_buoys(fixes, pd.DataFrame({"buoy": ["A"], "lat": 60 - 30 / 111_195, "lon": lon}))
    [offset] = result.offsets.itertuples()
    assert (offset.span_north_south, offset.span_east_west) == pytest.approx((100, 100), abs=1)
    assert (offset.south, offset.north) == (fixes.lat.min(), fixes.lat.max())
    assert (offset.east - offset.west) % 360 == pytest.approx(100 / 55_597, rel=0.01)
    assert offset.offset_distance == pytest.approx(30, abs=8)
    assert result.tables["frequency"].fixes.sum() == offset.fixes == 3000
    envelope = result.tables["envelopes"]
    inside = Delaunay(np.c_[envelope.lon % 360, envelope.lat]).find_simplex(np.c_[fixes.lon % 360, fixes.lat]) >= 0
    assert inside.mean() == pytest.approx(offset.envelope_share, abs=0.002)
    assert offset.envelope_share >= 0.8


@pytest.mark.parametrize("places", [np.zeros(20, complex), np.arange(20) % 5 + 0j])
def test_fixes_on_one_spot_or_one_line_have_an_envelope(as_fixes, places):
    [offset] = check_buoys(as_fixes(places)).offsets.itertuples()
    assert offset.envelope_share >= 0.8
    assert 0 < offset.envelope_area < 2
