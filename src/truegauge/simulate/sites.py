"""Simulated sites of every sort, from which the dam method's score learns what is real and what is an error.

Each draw is a few gauges that share a reservoir, the weather and a surveyor. The mix of causes, the noise, the
rounding and the interval all vary widely, so that the score learns no one dam.
"""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from truegauge.detectors.dam.robust import rolling_median, usual_step

Random = np.random.Generator


def simulate_site(seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Readings (point, time, value, error) and loads (point, time, value), which may be empty."""
    rng = np.random.default_rng([7, seed])
    points = 1 if rng.random() < 0.5 else rng.integers(2, 18)
    every = rng.choice([1, 1, 1, 3, 7, 7]) if points == 1 else rng.choice([1, 1, 3, 7, 7, 14])
    count = round(_between(rng, 300, 5000) if points == every == 1 else _between(rng, 130, 1600 / every**0.4))
    day = _rounds(rng, count, every)
    days = day[-1] + 1
    rain, reservoir, air = _rain(rng, days), _reservoir(rng, days), _air(rng, days)
    river = _runoff(rng, rain, rng.uniform(0.2, 1), rng.uniform(1, 6))
    wet = rng.random() < (0.75 if points == 1 else 0.25)  # piezometers and weirs, not displacements
    aquifer = _runoff(rng, rain, _between(rng, 0.2, 12), _between(rng, 1.5, 100))
    shared = [
        (aquifer[day], 1 if wet else _maybe(rng, 0.15, 0.05, 1)),
        (river[day], wet * _maybe(rng, 0.4, 0.05, 2)),
        (_lag(reservoir, _between(rng, 0.1, 6))[day], _maybe(rng, 0.3, 0.1, 2) if wet else 1),
        (_lag(air, _between(rng, 1, 40))[day], _maybe(rng, 0.3 if wet else 0.7, 0.05, 1.5)),
        (_noise(rng, count), _maybe(rng, 0.2 if wet else 0.5, 0.1, 3)),  # a survey's reference, or the barometer
    ]
    causes = np.array([_unit(cause) * weight for cause, weight in shared])
    unlike, noise, wander = _between(rng, 0.05, 0.8), _between(rng, 0.02, 0.6 if wet else 2), _maybe(rng, 0.7, 0.03, 1)
    plain, share = (
        rng.random() < (0.1 if points < 3 else 0.35),
        rng.choice([0, 0.003, 0.01, 0.01, 0.02, 0.02]),
    )  # plain gauges have normal noise
    tight = plain or (points > 2 and rng.random() < 0.35)
    unlike, wander = unlike / (1 + 2 * tight), wander / (1 + 3 * tight)
    care = rng.lognormal(0, _maybe(rng, 0.5, 0.15, 0.5), count)  # some rounds are rough at all points
    time, tables = np.datetime64("2000-01-01", "us") + day * np.timedelta64(1, "D"), []
    for point in range(points):
        gains = rng.lognormal(0, unlike, (len(causes), 1))
        if not plain:  # a point answers more in some seasons than in others, and may lag behind
            changes = np.diff(causes, prepend=causes[:, :1]) * gains * _spells(rng, count, unlike)
            value = _lag(changes.sum(axis=0).cumsum(), _maybe(rng, 0.4, 0.2, 1.5) + 0.01)
        else:
            value = (gains * causes).sum(axis=0)
        size = np.abs(np.diff(value)).mean() * rng.lognormal(0, 0.4)
        value += size * noise * (rng.normal(size=count) if plain else _noise(rng, count) * care)
        if not plain:
            value += size * (wander * _lag(_noise(rng, count), 30) * 30 + _movements(rng, count))
            value = np.maximum(value, np.quantile(value, _maybe(rng, 0.1, 0.02, 0.4)))  # it runs dry
        value, error = _read(
            rng,
            value * rng.choice([-1, 1, 1, 1]),
            share,
            size * noise * plain,
            bool(plain and points > 2 and count > 500),
        )
        table = pd.DataFrame({"point": f"P{point}", "time": time, "value": value, "error": error})
        tables.append(table[rng.random(count) >= rng.choice([0, 0, 0.02, 0.1])])
    loads = {"rainfall": rain, "river level": river, "reservoir level": reservoir, "air temperature": air}
    given = [name for name in loads if rng.random() < 0.7] if rng.random() < 0.55 else []
    daily = pd.DataFrame(loads, np.datetime64("2000-01-01", "us") + np.arange(days) * np.timedelta64(1, "D"))
    daily = daily[given].rename_axis("time").reset_index().melt("time", var_name="point")
    return pd.concat(tables, ignore_index=True), daily


def _rounds(rng: Random, count: int, every: int) -> np.ndarray:
    """The day of each round: regular or not, and with a few long gaps."""
    gaps = np.maximum(np.rint(every * rng.lognormal(0, rng.choice([0, 0, 0.2, 0.5]), count)), 1)
    return (
        (gaps * np.where(rng.random(count) < rng.choice([0, 0.003, 0.02]), rng.integers(2, 15, count), 1))
        .cumsum()
        .astype(int)
    )


def _rain(rng: Random, days: int) -> np.ndarray:
    spells = _lag(rng.normal(size=days), 1)
    return (rng.gamma(0.8, 9, days) * np.maximum(spells / spells.std() - rng.uniform(-0.2, 0.8), 0) ** 0.5).round(1)


def _runoff(rng: Random, rain: np.ndarray, rise: float, recession: float) -> np.ndarray:
    """Rain reaches the gauge unevenly, and more of it when the ground is wet. Melting snow adds to it unseen."""
    days = len(rain)
    fallen = rain * rng.lognormal(0, rng.uniform(0.2, 0.7), days) + (rng.random(days) < 0.02) * rng.exponential(6, days)
    soaked = np.maximum(fallen - rng.uniform(0, 6), 0) * (_lag(fallen, 15) / 3 + 0.1) ** rng.uniform(0, 1.2)
    late = rng.uniform(0, 0.8, days) * rng.random() * soaked
    inflow = _lag(soaked - late + np.roll(late, 1), rise)
    flow = _lag(inflow, recession) + _maybe(rng, 0.7, 0.3, 5) * _lag(inflow, 10 * recession)
    return flow ** rng.uniform(0.5, 1.1) + _maybe(rng, 0.5, 0.1, 2) * flow.std() * _season(rng, days)


def _reservoir(rng: Random, days: int) -> np.ndarray:
    """Seasons, operation, drawdowns and floods. Some reservoirs are held at their full level for months."""
    operation = _lag(_lag(_noise(rng, days), _between(rng, 0.3, 10)), _between(rng, 5, 100))
    level = _season(rng, days) + _between(rng, 0.02, 1) * operation / operation.std()
    level = np.minimum(level, rng.uniform(0, 3)) + 0.1 * operation / operation.std()
    floods = _lag(
        _lag((rng.random(days) < 0.008) * rng.exponential(1, days), _between(rng, 0.1, 2)), _between(rng, 0.3, 5)
    )
    return level + _maybe(rng, 0.6, 0.1, 1.5) * floods


def _air(rng: Random, days: int) -> np.ndarray:
    return 9 * _season(rng, days) + 7 * _lag(rng.normal(size=days), 3)


def _noise(rng: Random, count: int) -> np.ndarray:
    """Heavy-tailed, and rougher in some spells than in others."""
    scatter = rng.standard_t(_between(rng, 6, 30), count).clip(-4, 4) * _spells(rng, count, rng.uniform(0, 0.8))
    rough = np.convolve(rng.random(count) < _maybe(rng, 0.5, 0.003, 0.03), np.ones(rng.integers(4, 16)))[:count] > 0
    scatter *= np.where(rough & (rng.random(count) < 0.6), _between(rng, 2, 6), 1)
    return _lag(scatter, _between(rng, 0.1, 1.5))


def _spells(rng: Random, count: int, spread: float) -> np.ndarray:
    """A factor near 1 that wanders, or changes abruptly now and then."""
    wander = _lag(rng.normal(size=count), _between(rng, 2, 150))
    if rng.random() < 0.3:
        wander = rng.normal(size=count + 1)[(rng.random(count) < _between(rng, 0.003, 0.05)).cumsum()]
    return np.exp(spread * (wander / (wander.std() + 0.1 * np.abs(wander).max())).clip(-2.5, 2.5))


def _movements(rng: Random, count: int) -> np.ndarray:
    """What a point does alone: steps, jumps that die away, spells of a few readings, and ramps."""
    moved = np.zeros(count)
    for start in rng.integers(0, count, rng.poisson(count * _maybe(rng, 0.7, 0.001, 0.03))):
        since = np.arange(count - start)
        shapes = (
            since >= 0,
            rng.uniform(0.4, 0.95) ** since,
            since < rng.integers(2, 8),
            since.clip(max=rng.integers(2, 9)) / 2,
        )
        moved[start:] += rng.choice([-1, 1]) * _between(rng, 1, 15) * shapes[rng.integers(len(shapes))]
    return moved


def _read(rng: Random, value: np.ndarray, share: float, noise: float, clear: bool) -> tuple[np.ndarray, np.ndarray]:
    """Round as a gauge does, and add gross errors: from a few usual steps to very many."""
    count = len(value)
    resolution = usual_step(value)[0] * _between(rng, 0.02, 0.3 if rng.random() < 0.6 else 2.5)
    value = np.rint(value / resolution)
    step = np.maximum(rolling_median(np.abs(np.diff(value, append=value[-1])), 41), usual_step(value)[0])
    # Normal scatter hides any error of under five standard deviations. In a long record whose witnesses explain all
    # else, that is enough, however fast the point moves.
    step = np.maximum(1 if clear else step, np.full(count, 1.8 * noise / resolution))
    steps = np.where(rng.random(count) < 0.85, 3.3 + rng.gamma(2, 1.8, count), 10 * 30 ** rng.random(count))
    error = rng.random(count) < share
    if rng.random() < 0.02:  # a failing logger
        error, steps = rng.random(count) < 0.08, _between(rng, 15, 100) * rng.lognormal(0, 0.2, count)
    return 1e5 + np.rint(value + error * rng.choice([-1, 1], count) * steps * step), error


def _season(rng: Random, days: int) -> np.ndarray:
    return np.sin(2 * np.pi * (np.arange(days) / 365.25 + rng.random()))


def _lag(cause: np.ndarray, time: float) -> np.ndarray:
    kept = np.exp(-1 / time)
    return lfilter([1 - kept], [1, -kept], cause)


def _unit(series: np.ndarray) -> np.ndarray:
    return series / (np.abs(np.diff(series)).mean() + 1e-12)


def _between(rng: Random, least: float, most: float) -> float:
    return float(least * (most / least) ** rng.random())


def _maybe(rng: Random, chance: float, least: float, most: float) -> float:
    return _between(rng, least, most) * (rng.random() < chance)
