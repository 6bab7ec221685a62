from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist, pdist
from scipy.stats import entropy
from sklearn.metrics import adjusted_rand_score, silhouette_score
from threadpoolctl import threadpool_info

from truegauge.detectors.dam.zoning import distance
from truegauge.detectors.dam.zoning.distance import align_signs, comprehensive_distance
from truegauge.detectors.dam.zoning.fcm import fuzzy_zones, silhouette


def zones_of(series, **options):
    options = {"fewest": 3, "most": 10, "fuzziness": 2.0} | options
    return fuzzy_zones(comprehensive_distance(series, divisor=1.0), **options)


def grouped(points=30, rounds=200, groups=5, noise=0.3):
    rng = np.random.default_rng(0)
    group = np.arange(points) % groups
    return rng.normal(size=(groups, rounds))[group] + noise * rng.normal(size=(points, rounds)), group


def test_the_three_distances_of_a_worked_example():
    series = np.array([[1.0, 2, 4], [1, 5, 8], [2, 4, 8]])
    found = comprehensive_distance(series, divisor=series[:, :-1])
    # The first two rows differ by (0, 3, 4); their increments by (3, 1); their growth rates by (3, -0.4).
    np.testing.assert_allclose(found.parts[:, 0, 1], [5, 10**0.5, 9.16**0.5])
    # The third row is twice the first, so it grows at the same rate.
    np.testing.assert_allclose(found.parts[:, 0, 2], [21**0.5, 5**0.5, 0])
    assert found.comprehensive[0, 1] == pytest.approx(found.weights @ [5, 10**0.5, 9.16**0.5])


def test_weights_follow_the_textbook_entropy_method():
    series = np.random.default_rng(0).uniform(1, 3, (8, 20))
    pairs = [pdist(series), pdist(np.diff(series)), pdist(np.diff(series) / series[:, :-1])]
    spread = 1 - entropy(pairs, axis=1) / np.log(28)
    np.testing.assert_allclose(comprehensive_distance(series, divisor=series[:, :-1]).weights, spread / spread.sum())


def test_balanced_distances_do_not_depend_on_the_unit():
    series = grouped()[0]
    in_mm, in_m = (comprehensive_distance(series / unit, divisor=1.0, balance=True) for unit in (1, 1000))
    np.testing.assert_allclose(in_mm.comprehensive, in_m.comprehensive)


def test_memberships_are_those_of_fuzzy_c_means_with_explicit_centres():
    series = grouped(noise=0.5)[0]
    distances = comprehensive_distance(series, divisor=2.0)
    memberships = fuzzy_zones(distances, fewest=5, most=5, fuzziness=2.0).memberships
    centres = memberships.T**2 @ series / (memberships.T**2).sum(axis=1, keepdims=True)
    increments = cdist(np.diff(series), np.diff(centres))
    apart = np.tensordot(distances.weights, [cdist(series, centres), increments, increments / 2], 1)
    np.testing.assert_allclose(memberships, apart**-2 / (apart**-2).sum(axis=1, keepdims=True), atol=2e-3)


def test_the_silhouette_is_scikit_learns():
    series = grouped()[0]
    zone = np.r_[7, np.arange(29) % 3]
    assert silhouette(cdist(series, series), zone) == pytest.approx(silhouette_score(series, zone))


@pytest.mark.parametrize("groups", [3, 5, 8])
def test_the_silhouette_finds_the_number_of_groups(groups):
    series, group = grouped(groups=groups)
    assert adjusted_rand_score(zones_of(series).zone, group) == 1


def test_centres_stay_apart_in_high_dimensions():
    series, group = grouped(points=60, rounds=5000, noise=2.0)
    zoning = zones_of(series)
    assert adjusted_rand_score(zoning.zone, group) == 1
    assert zoning.memberships.max(axis=1).min() > 0.5


@pytest.mark.parametrize("shape", [(0, 5), (1, 5), (2, 5), (6, 0)])
def test_too_little_to_compare_gives_one_zone(shape):
    zoning = zones_of(align_signs(np.random.default_rng(0).normal(size=shape)))
    np.testing.assert_array_equal(zoning.memberships, np.ones((shape[0], 1)))


def test_identical_points_share_a_zone():
    series = np.random.default_rng(0).normal(size=(2, 50))
    assert zones_of(series[[0] * 8]).memberships.shape == (8, 1)
    assert list(zones_of(series[[0, 1, 0, 1, 0]]).zone) == [0, 1, 0, 1, 0]


def test_noise_has_no_zones():
    zoning = zones_of(np.random.default_rng(0).normal(size=(30, 500)), least_silhouette=0.1)
    assert zoning.memberships.shape == (30, 1)


@pytest.mark.parametrize("most_landmarks", [20, 1000])
@pytest.mark.parametrize("noise", [0.3, 30])
def test_neither_order_nor_sign_changes_the_zones(monkeypatch, most_landmarks, noise):
    monkeypatch.setattr(distance, "MOST_LANDMARKS", most_landmarks)
    series = grouped(points=50, noise=noise)[0]
    rng = np.random.default_rng(1)
    order, signs = rng.permutation(50), rng.choice([-1, 1], (50, 1))
    shuffled = zones_of(align_signs(signs * series[order])).memberships
    np.testing.assert_allclose(shuffled, zones_of(align_signs(series)).memberships[order], atol=1e-6)


def test_points_beyond_the_landmarks_join_their_groups():
    series, group = grouped(points=1200, rounds=30)
    distances = comprehensive_distance(align_signs(series), divisor=1.0)
    assert adjusted_rand_score(fuzzy_zones(distances, fewest=3, most=6, fuzziness=2.0).zone, group) == 1
    table = distances.tables([f"P{number}" for number in range(1200)])["distances"]
    assert (table.groupby("point").size() == 50).all()
    assert (table["point"] != table["other"]).all()


@settings(derandomize=True, deadline=None)
@given(arrays(float, st.tuples(st.integers(1, 12), st.integers(1, 8)), elements=st.floats(-1e300, 1e300)))
def test_weights_and_memberships_of_any_series_sum_to_one(series):
    names = [f"P{number}" for number in range(len(series))]
    distances = comprehensive_distance(align_signs(series), divisor=1.0)
    tables = distances.tables(names) | fuzzy_zones(distances, fewest=2, most=10, fuzziness=2.0).tables(names)
    assert tables["weights"]["weight"].sum() == pytest.approx(1)
    np.testing.assert_allclose(tables["memberships"].groupby("point")["membership"].sum(), 1)
    assert tables["silhouettes"]["chosen"].sum() == 1


def test_zoning_leaves_the_callers_blas_threads_as_they_were():
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(zones_of, [grouped()[0]] * 8))
    assert threadpool_info() == before
