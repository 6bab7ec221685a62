import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from truegauge.detectors.dam.robust import fit, mean_around, quantile, rolling_median, slow_gains


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-5, 5) | st.floats(-1e9, 1e9), min_size=1, max_size=200), st.sampled_from([1, 5, 9, 41]))
def test_the_rolling_median_is_scipys(values, window):
    values = np.array(values, float)
    expected = ndimage.median_filter(values, min(window, (len(values) - 1) | 1), mode="reflect")
    assert rolling_median(values, window).tolist() == expected.tolist()


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-3, 3) | st.floats(), max_size=200), st.floats(0, 1))
def test_a_quantile_is_the_sorted_values_own_with_nan_left_out(values, share):
    ordered = sorted(value for value in values if not np.isnan(value)) or [0]
    assert quantile(np.array(values, float), share) == ordered[int(share * (len(ordered) - 1))]


@pytest.mark.parametrize("count", [6, 7, 13, 500])
def test_the_mean_around_leaves_out_the_middle_three(count):
    values, weights = np.random.default_rng(count).normal(size=count), np.r_[[0.1] * 5, 0, 0, 0, [0.1] * 5]
    assert mean_around(values, 13) == pytest.approx(ndimage.correlate1d(values, weights, mode="reflect"))


def test_a_gain_is_not_bent_by_the_points_own_movement_and_nan_explains_nothing():
    other = np.sin(np.arange(300) / 7)
    own = 2 * other + 30 * (np.arange(300) > 290)
    gains, left, unread = slow_gains(own, np.array([other, np.full(300, np.nan)], np.float32), np.arange(4, 300), 4)
    assert gains.tolist() == pytest.approx([2, 0], abs=0.02)
    assert left.tolist() == pytest.approx([0, 1], abs=0.1)
    assert unread.tolist() == [0, 1]


def test_a_fit_is_not_bent_by_wild_readings():
    predictors = np.random.default_rng(0).normal(size=(3, 2000))
    target = [1.5, 0, -0.5] @ predictors + 1000 * (np.arange(2000) % 50 == 0)
    assert fit(predictors, target, 1e-6) == pytest.approx([1.5, 0, -0.5], abs=0.01)
