"""A small simulated dam that a test can spoil in one way, and then check."""

import numpy as np
import pandas as pd
import pytest

import truegauge


class Dam:
    """Points that follow one load, each with its own gain and noise. `values` is readings by points."""

    def __init__(self, seed=0, readings=240, points=6, every="1D", period=365, noise=0.05, wander=0.12):
        self.random = np.random.default_rng(seed)
        self.times = pd.date_range("2021-01-01", periods=readings, freq=every)
        self.names = [f"PL{number + 1}-1" for number in range(points)]
        self.gains = self.random.permutation(np.linspace(0.4, 1.4, points))
        season = 10 * np.sin(2 * np.pi * np.arange(readings) / period + self.random.uniform(-0.3, 0.3))
        self.load = season + self.random.normal(0, wander, readings).cumsum()
        self.values = 20 + np.outer(self.load, self.gains) + self.random.normal(0, noise, (readings, points))

    def table(self):
        """The first point's readings come first, so its reading n is row n."""
        point, time = np.repeat(self.names, len(self.times)), np.tile(self.times, len(self.names))
        return pd.DataFrame({"point": point, "time": time, "value": self.values.T.ravel().round(2)})

    def check(self, **options):
        return truegauge.check_dam(self.table(), **options)


@pytest.fixture(scope="session")
def make_dam():
    return Dam


@pytest.fixture(params=range(3))
def dam(request):
    return Dam(seed=request.param)


@pytest.fixture(scope="session")
def flagged():
    """The rows that have a flag, and their reasons."""

    def rows(result, flag):
        return result.flags["reason"][result.flags["flag"] == flag].to_dict()

    return rows
