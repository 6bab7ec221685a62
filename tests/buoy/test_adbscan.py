import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.cluster import DBSCAN

from truegauge import check_buoys
from truegauge.detectors.buoy.predict.adbscan import adaptive_epsilon, adbscan
from truegauge.detectors.buoy.projection import Plane, course
from truegauge.detectors.buoy.settings import BuoySettings

quick = settings(derandomize=True, deadline=None, max_examples=60)


def cloud(seed, count):
    rng = np.random.default_rng(seed)
    places = rng.normal(0, 1, 2 * count).view(complex) * rng.choice([3, 30, 3000], count, p=[0.5, 0.45, 0.05])
    return np.r_[places, places[: count // 10]]


@quick
@given(st.integers(0, 999), st.integers(1, 500), st.floats(0.5, 60), st.integers(1, 30))
def test_constant_epsilon_gives_scikit_learns_core_points_and_noise(seed, count, epsilon, least):
    places = cloud(seed, count)
    theirs = DBSCAN(eps=epsilon, min_samples=least).fit(np.c_[places.real, places.imag])
    core, cluster = adbscan(places, epsilon, least, len(places))
    noise = cluster == -1
    assert np.flatnonzero(core).tolist() == theirs.core_sample_indices_.tolist()
    assert (noise == (theirs.labels_ == -1)).all()


@quick
@given(st.integers(0, 999), st.integers(1, 300), st.integers(1, 20))
def test_each_fix_uses_its_own_epsilon(seed, count, least):
    places = cloud(seed, count)
    epsilon = np.random.default_rng(seed).uniform(1, 25, len(places))
    near = np.abs(places[:, None] - places) <= epsilon[:, None]
    core, cluster = adbscan(places, epsilon, least, len(places))
    noise = cluster == -1
    assert (core == (near.sum(axis=1) >= least)).all()
    assert (noise == ~(near & core).any(axis=1)).all()


def test_epsilon_grows_with_wind_and_waves_and_drops_what_is_missing():
    wind, wave = np.array([0, 10, 20, np.nan]), np.array([0, np.nan, 4, np.nan])
    assert adaptive_epsilon(np.full(4, 100), wind, wave, BuoySettings()).tolist() == [25, 31.25, 50, 25]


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
