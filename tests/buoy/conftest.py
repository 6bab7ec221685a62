import numpy as np
import pandas as pd
import pytest

from truegauge.detectors.buoy.projection import Plane


@pytest.fixture(scope="session")
def swing():
    """Metres east + north·j of a buoy that the tide carries around an ellipse."""

    def make(count=600, minutes=30, radius=40, seed=0):
        phase = 2 * np.pi * np.arange(count) * minutes / 60 / 12.42
        scatter = np.random.default_rng(seed).normal(0, 2, 2 * count).view(complex)
        return radius * (np.cos(phase) + 0.5j * np.sin(phase)) + scatter

    return make


@pytest.fixture(scope="session")
def as_fixes():
    def make(places, minutes=30, lat=24.4, lon=118.1, buoy="A"):
        lats, lons = Plane(lat, lon).unproject(places)
        times = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(len(places)) * minutes, "min")
        return pd.DataFrame({"buoy": buoy, "time": times, "lat": lats, "lon": lons})

    return make


@pytest.fixture(scope="session")
def register():
    """Moorings of buoy A, with sinkers at so many metres from where `as_fixes` puts it."""

    def make(*sinkers, buoy="A", **columns):
        lat, lon = Plane(24.4, 118.1).unproject(np.array(sinkers, complex))
        return pd.DataFrame({"buoy": buoy, "lat": lat, "lon": lon, "chain_length": 55, "depth": 15} | columns)

    return make
