import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.cluster import OPTICS

from truegauge.detectors.dam.score.optics import optics

rng = np.random.default_rng(0)
CLOUDS = {
    "normal": rng.normal(size=(400, 2)),
    "heavy tails": rng.standard_cauchy((400, 2)),
    "grid with duplicates": rng.integers(0, 7, (400, 2)).astype(float),
    "tenths that differ in the last digit": rng.integers(0, 9, (300, 2)) * 0.1 - rng.integers(0, 9, (300, 2)) * 0.1,
    "mostly one value": rng.normal(size=(300, 2)) * (rng.random((300, 1)) < 0.2),
    "all one value": np.ones((100, 2)),
    "smaller than the rounding": rng.normal(size=(200, 2)) * 3e-15,
    "a series in time": np.column_stack([np.arange(400), rng.normal(size=400).cumsum()]),
    "far clusters": rng.normal(size=(300, 2)) + 1000 * rng.integers(0, 3, (300, 2)),
}


def assert_as_scikit_learn(features, min_samples):
    theirs = OPTICS(min_samples=min_samples, algorithm="kd_tree", cluster_method="dbscan", eps=1).fit(features)
    ordering, reachability = optics(features, min_samples)
    np.testing.assert_array_equal(ordering, theirs.ordering_)
    np.testing.assert_array_equal(reachability, theirs.reachability_)


@pytest.mark.parametrize("min_samples", [2, 5, 20])
@pytest.mark.parametrize("cloud", CLOUDS)
def test_ordering_and_reachability_are_scikit_learns(cloud, min_samples):
    assert_as_scikit_learn(CLOUDS[cloud], min_samples)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(arrays(float, st.tuples(st.integers(5, 70), st.just(2)), elements=st.floats(-1e6, 1e6)), st.integers(2, 5))
def test_any_small_cloud_is_ordered_as_by_scikit_learn(features, min_samples):
    assert_as_scikit_learn(features, min_samples)


@settings(derandomize=True, deadline=None)
@given(
    arrays(float, st.tuples(st.integers(1, 50), st.just(2)), elements=st.floats(allow_nan=False, allow_infinity=False))
)
def test_any_finite_cloud_has_each_row_taken_once(features):
    ordering, reachability = optics(features, 5)
    assert sorted(ordering) == list(range(len(features)))
    assert (reachability >= 0).all()


def test_a_mass_of_duplicates_is_taken_in_row_order():
    features = np.zeros((2000, 2))
    features[7] = 3, 4
    ordering, reachability = optics(features, 5)
    np.testing.assert_array_equal(ordering, [*range(7), *range(8, 2000), 7])
    assert reachability[7] == 5
    assert np.count_nonzero(reachability) == 2
