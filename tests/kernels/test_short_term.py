"""The compiled loops of the short-term check, against plain definitions."""

import numpy as np
import pytest
from scipy.ndimage import median_filter

from truegauge.detectors.dam.predict.pool import _at_rounds
from truegauge.detectors.dam.robust import rolling_median


@pytest.mark.parametrize("window", [1, 3, 6, 15, 41])
def test_rolling_median_is_scipys(window):
    random = np.random.default_rng(window)
    for count in (0, 1, 2, 3, 8, 41, 42, 300):
        for values in (random.normal(size=count), random.integers(0, 4, count).astype(float)):
            expected = median_filter(values, min(window, max(count - 1, 0)) | 1, mode="reflect")
            np.testing.assert_array_equal(rolling_median(values, window), expected)


def test_a_round_holds_the_nearest_reading_within_half_the_shorter_gap():
    random = np.random.default_rng(0)
    for _ in range(50):
        time, theirs = (np.sort(random.choice(100, random.integers(2, 40), replace=False)) for _ in range(2))
        apart, gaps = np.abs(time[:, None] - theirs), np.diff(time)
        near = 2 * apart.min(axis=1) <= np.minimum(np.r_[gaps, np.inf], np.r_[np.inf, gaps])
        found, nearest = np.empty((2, len(time)))
        _at_rounds(time, theirs, theirs.astype(float), theirs.astype(float), found, nearest)
        np.testing.assert_array_equal(nearest, theirs[apart.argmin(axis=1)])
        np.testing.assert_array_equal(found, np.where(near, theirs[apart.argmin(axis=1)], np.nan))
