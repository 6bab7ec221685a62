import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from truegauge.detectors.dam.robust import rolling_median, slow_gains


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(-5, 5) | st.floats(-1e9, 1e9), min_size=1, max_size=80), st.sampled_from([1, 5, 9, 41]))
def test_the_rolling_median_is_scipys(values, window):
    values = np.array(values, float)
    expected = ndimage.median_filter(values, min(window, (len(values) - 1) | 1), mode="reflect")
    assert rolling_median(values, window).tolist() == expected.tolist()


def test_a_gain_is_not_bent_by_the_points_own_movement_and_nan_explains_nothing():
    other = np.sin(np.arange(300) / 7)
    own = 2 * other + 30 * (np.arange(300) > 290)
    gains, left = slow_gains(own, np.array([other, np.full(300, np.nan)]))
    assert gains.tolist() == pytest.approx([2, 0], abs=0.02)
    assert left.tolist() == pytest.approx([0, 1], abs=0.1)
