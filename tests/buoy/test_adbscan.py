import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import DBSCAN

from truegauge import check_buoys
from truegauge.detectors.buoy.predict.adbscan import adbscan
from truegauge.detectors.buoy.projection import Plane, course

quick = settings(derandomize=True, deadline=None, max_examples=60)


def cloud(seed, count):
    rng = np.random.default_rng(seed)
    places = rng.normal(0, 1, 2 * count).view(complex) * rng.choice([3, 30, 3000], count, p=[0.5, 0.45, 0.05])
    return np.r_[places, places[: count // 10]]


@quick
@given(st.integers(0, 999), st.integers(1, 500), st.floats(0.5, 60), st.integers(1, 30))
def test_constant_epsilon_gives_scikit_learns_core_points_clusters_and_noise(seed, count, epsilon, least):
    places = cloud(seed, count)
    theirs = DBSCAN(eps=epsilon, min_samples=least).fit(np.c_[places.real, places.imag])
    core, cluster = adbscan(places, epsilon, least, len(places))
    assert np.flatnonzero(core).tolist() == theirs.core_sample_indices_.tolist()
    assert (cluster[core] == theirs.labels_[core]).all()
    assert ((cluster == -1) == (theirs.labels_ == -1)).all()


@quick
@given(st.integers(0, 999), st.integers(1, 300), st.integers(1, 20), st.integers(1, 300))
def test_each_fix_uses_its_own_epsilon_within_the_window(seed, count, least, window):
    places = cloud(seed, count)
    epsilon, number = np.random.default_rng(seed).uniform(1, 25, len(places)), np.arange(len(places))
    near = (np.abs(places[:, None] - places) <= epsilon[:, None]) & (np.abs(number[:, None] - number) <= window)
    core, cluster = adbscan(places, epsilon, least, window)
    assert (core == (near.sum(axis=1) >= least)).all()
    assert ((cluster == -1) == ~(near & core).any(axis=1)).all()
    assert (cluster[core] == connected_components(near[core][:, core], directed=False)[1]).all()


def test_epsilon_grows_with_wind_and_waves_and_drops_what_is_missing(swing, as_fixes):
    fixes = as_fixes(swing())
    calm = check_buoys(fixes).flags.epsilon
    weather = pd.DataFrame({"wind_speed": [0, 10, 20, np.nan], "wave_height": [0, np.nan, 4, np.nan]})
    assert (check_buoys(fixes.join(weather)).flags.epsilon / calm)[:4].tolist() == pytest.approx([1, 1.25, 2, 1])
    assert calm[0] == pytest.approx(0.2 * np.hypot(80, 40), rel=0.1)


def test_clusters_are_the_stations_and_a_drift_is_noise(swing, as_fixes):
    places = swing() + np.where(np.arange(600) < 300, 0, 900)
    places[570:] += 500j * np.arange(1, 31)
    result = check_buoys(as_fixes(places))
    assert result.tables["neighbourhoods"].cluster.tolist() == [0] * 300 + [1] * 270 + [-1] * 30
    assert result.flags.station.fillna(0).tolist() == [1] * 300 + [2] * 270 + [0] * 30


def test_the_same_jump_is_wrong_into_empty_water_and_kept_into_a_cluster(swing, as_fixes):
    ring = swing(radius=0) + 100 * np.exp(2j * np.pi * np.arange(600) / 100)
    for place, flag in ((ring[300] * np.exp(1.4j), 1), (ring[300] * 2.29, 4)):
        places = ring.copy()
        places[300] = place
        assert abs(place - ring[300]) == pytest.approx(129, abs=5)
        assert check_buoys(as_fixes(places, 15)).flags.flag[300] == flag


def test_a_dense_track_takes_little_memory(as_fixes):
    fixes = as_fixes(np.random.default_rng(0).uniform(-14, 14, 400_000).view(complex), minutes=1)
    check_buoys(fixes[:50])
    tracemalloc.start()
    flags = check_buoys(fixes).flags
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert (flags.flag == 1).all()


@quick
@given(st.floats(-90, 90), st.floats(-180, 180), st.complex_numbers(max_magnitude=1e7))
def test_projection_comes_back_anywhere_on_earth(lat, lon, place):
    plane = Plane(lat, lon)
    assert abs(plane.project(*plane.unproject(place)) - place) < 1e-3


def test_course_has_known_values():
    assert course(0, 179.5, 0, -179.5) == pytest.approx((111_195, 90), abs=1)
    assert course(89.999, 0, 89.999, 180)[0] == pytest.approx(222.4, abs=0.1)
    assert course(60, 10, 59, 10) == pytest.approx((111_195, 180), abs=1)
