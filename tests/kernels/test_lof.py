import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.neighbors import LocalOutlierFactor

from truegauge.detectors.dam.score.lof import local_outlier_factor

rng = np.random.default_rng(0)
CLOUDS = {
    "normal": rng.normal(size=(500, 2)),
    "heavy tails": rng.standard_cauchy((500, 2)),
    "duplicates": rng.normal(size=(60, 2))[rng.integers(0, 60, 300)],
    "few": rng.normal(size=(4, 2)),
}
pytestmark = pytest.mark.filterwarnings("ignore:n_neighbors", "ignore:Duplicate values")


@pytest.mark.parametrize("k", [1, 5, 20])
@pytest.mark.parametrize("cloud", CLOUDS)
def test_queries_score_as_scikit_learns_novelties(cloud, k):
    queries = np.random.default_rng(1).normal(size=(40, 2)) * 3
    theirs = LocalOutlierFactor(k, novelty=True, algorithm="kd_tree").fit(CLOUDS[cloud])
    np.testing.assert_allclose(local_outlier_factor(CLOUDS[cloud], queries, k=k), -theirs.score_samples(queries))


@pytest.mark.parametrize("k", [1, 5, 20])
@pytest.mark.parametrize("cloud", CLOUDS)
def test_members_score_as_in_scikit_learns_fit(cloud, k):
    theirs = -LocalOutlierFactor(k, algorithm="kd_tree").fit(CLOUDS[cloud]).negative_outlier_factor_
    np.testing.assert_allclose(local_outlier_factor(CLOUDS[cloud], k=k), theirs)


def test_the_floor_keeps_one_tick_of_a_coarse_gauge_ordinary():
    factors = local_outlier_factor(np.zeros((50, 2)), np.array([[0.1, 0], [3, 0]]), k=5, floor=0.1)
    np.testing.assert_allclose(factors, [1, 30])


def test_one_reference_point_makes_nothing_an_outlier():
    assert local_outlier_factor(np.zeros((1, 2)), np.ones((2, 2)), k=5).tolist() == [1, 1]


def test_no_queries_give_no_factors():
    assert local_outlier_factor(CLOUDS["normal"], np.empty((0, 2)), k=5).shape == (0,)


@settings(derandomize=True, deadline=None)
@given(arrays(float, st.tuples(st.integers(3, 40), st.just(2)), elements=st.floats(-1e6, 1e6)))
def test_any_cloud_gives_positive_factors(features):
    assert (local_outlier_factor(features[1:], features[:1], k=5) > 0).all()
