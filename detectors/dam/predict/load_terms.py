"""The terms of the behaviour model, day by day: time, season, and each load with its delays. All points share them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

from truegauge.detectors.dam.series import Series
from truegauge.detectors.kernel import kernel
from truegauge.detectors.times import DAY, YEAR, usual_interval

PARTS = ("level", "temperature", "rain", "season")
DAYS_A_YEAR = YEAR / DAY
# A mix of these half-lives, in days, can stand for any smooth response from none to about a year.
HALF_LIVES = (0, 2, 8, 30, 100, 300)
LOADS_OF_A_KIND = 2  # more gauges of one kind tell nothing new
LEAST_LOAD_READINGS = 10
STALE = 90 * DAY  # a load that stopped this long ago would blind the model, which does better with the season
# The soil holds this many days of mean rain, and this share of the rain evaporates.
SOIL_DAYS, EVAPORATED = 100, 0.6
WETNESS_POWER = 5  # little rain passes until the soil is nearly full


class Term(NamedTuple):
    """One column of the model. `prior` is the effect to expect of it, as a share of the point's own changes."""

    part: str
    half_life: float
    prior: float
    values: np.ndarray
    unknown: np.ndarray | float = 0.0
    plain: bool = False
    """Whether it is the load itself, only delayed."""


@dataclass(frozen=True)
class Terms:
    """`values` has a row for each day from `first_day` and a column for each term. The first term is time in years.

    `unknown` has the same shape: the share of each value that rests on days when its load was not recorded.
    """

    first_day: int
    values: np.ndarray
    unknown: np.ndarray
    part: np.ndarray
    half_life: np.ndarray
    prior: np.ndarray
    plain: np.ndarray

    @cached_property
    def place(self) -> np.ndarray:
        """Each term's place in PARTS."""
        return np.asarray(np.equal.outer(self.part, PARTS).argmax(axis=1))

    @cached_property
    def missing(self) -> np.ndarray:
        """For each day, 1 if a load was not recorded."""
        return np.asarray(self.unknown[:, self.half_life == 0].max(axis=1))


def choose_loads(loads: Sequence[Series], until: int) -> list[Series]:
    """The longest records of each kind of load, among those that are kept up to about the time `until`."""
    usable = [load for load in loads if len(load) >= LEAST_LOAD_READINGS and np.ptp(load.value) > 0]
    usable = [load for load in usable if until - load.time[-1] < STALE + 2 * usual_interval(load.time)]
    kinds: dict[str, list[Series]] = {}
    for load in sorted(usable, key=lambda load: (-len(load), load.point.name)):
        kinds.setdefault(load.point.load, []).append(load)
    return [load for kind in sorted(kinds) for load in kinds[kind][:LOADS_OF_A_KIND]]


def terms_of(loads: Sequence[Series], first_day: int, last_day: int) -> Terms:
    """The terms for these days. Earlier readings of a load count too, since its effect is delayed."""
    start = min([first_day, *(max(load.time[0] // DAY, first_day - 5 * HALF_LIVES[-1]) for load in loads)])
    days = np.arange(start, last_day + 1)
    turn = 2 * np.pi * days / DAYS_A_YEAR
    terms = [Term("trend", 0, 1, (days - first_day) / DAYS_A_YEAR)]
    terms += [Term("season", 0, 0.3 / n**2, wave(n * turn)) for n in (1, 2) for wave in (np.sin, np.cos)]
    air = next((_daily(load, days)[0] for load in loads if load.point.load == "temperature"), None)
    for load in loads:
        terms += _load_terms(load, days, air)
    kept = slice(first_day - start, None)
    return Terms(
        first_day,
        np.column_stack([term.values[kept] for term in terms]),
        np.column_stack([np.broadcast_to(term.unknown, days.shape)[kept] for term in terms]),
        *(np.array([getattr(term, name) for term in terms]) for name in ("part", "half_life", "prior", "plain")),
    )


def _load_terms(load: Series, days: np.ndarray, air: np.ndarray | None) -> Iterator[Term]:
    value, unknown = _daily(load, days)
    shapes: list[tuple[np.ndarray, Sequence[int], float]]
    match part := load.point.load:
        case "rain":
            shapes = [(value, HALF_LIVES, 0.65), (_recharge(value, air), HALF_LIVES, 0.65)]
        case "temperature":
            shapes = [(value, HALF_LIVES[:-1], 0.5)]
        case "tailwater":
            part, shapes = "level", [(value, HALF_LIVES[:-2], 0.2)]
        case _:
            # A dam answers more to a metre of water at the top of its reservoir than to one at the bottom.
            head = np.clip(_standard(value), -5, 5)
            part, shapes = "level", [(value, HALF_LIVES, 0.7), (head**2, (0, 8, 30), 0.5), (head**3, (0,), 0.25)]
    for shape, half_lives, prior in shapes:
        for half_life in half_lives:
            # The days before the load's record are unknown too. For slow terms, the mean stands in well.
            share = _delayed(unknown, half_life, before=float(half_life <= 8))
            plain = shape is value and load.point.load == part
            yield Term(part, half_life, prior, _standard(_delayed(shape, half_life)), share, plain)


def _daily(load: Series, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The load on every day, and 1 on the days that are too far from any of its readings to know it."""
    read = load.time // DAY
    after = np.minimum(np.searchsorted(read, days), len(read) - 1)
    distance = np.minimum(np.abs(read[after] - days), np.abs(days - read[np.maximum(after - 1, 0)]))
    reach = np.quantile(np.diff(read), 0.9)
    unknown = distance > np.where(days > read[-1], 0, reach + 2)
    value = load.value / np.abs(load.value).max()
    if load.point.load != "rain":
        return np.interp(days, read, value), unknown.astype(float)
    # Many rain logs leave dry days blank.
    rain = np.where(distance == 0, np.maximum(value[after], 0), 0.0)
    return np.where(unknown, rain.sum() / max((~unknown).sum(), 1), rain), unknown.astype(float)


def _delayed(values: np.ndarray, half_life: float, before: float | None = None) -> np.ndarray:
    """`before` stands for all earlier days. By default it is the mean of the first year."""
    if not half_life:
        return values
    kept, before = 0.5 ** (1 / half_life), values[: round(DAYS_A_YEAR)].mean() if before is None else before
    return np.asarray(lfilter([1 - kept], [1, -kept], values - before) + before)


def _standard(values: np.ndarray) -> np.ndarray:
    """Freed of unit and datum. Quantiles keep a first filling from setting the scale."""
    ordered = np.sort(values)
    low, middle, high = ordered[len(values) // 10], ordered[len(values) // 2], ordered[-1 - len(values) // 10]
    scale = (high - low) / 2.5 + values.std() / 10
    return np.asarray((values - middle) / scale) if scale > 1e-12 else np.zeros(len(values))


def _recharge(rain: np.ndarray, air: np.ndarray | None) -> np.ndarray:
    """The rain that passes the soil, in units of mean rain. Dry soil holds it back, and warm air dries the soil."""
    warmth = np.ones(len(rain)) if air is None else np.maximum(_delayed(air, 3) - np.quantile(air, 0.1), 0) + 1e-9
    return _drain(rain / max(rain.mean(), 1e-12), EVAPORATED * warmth / warmth.mean())


@kernel
def _drain(rain: np.ndarray, evaporation: np.ndarray) -> np.ndarray:
    passed, held = np.empty(len(rain)), SOIL_DAYS / 2
    for day in range(len(rain)):
        wetness = min(held / SOIL_DAYS, 1.0)
        passed[day] = rain[day] * wetness**WETNESS_POWER
        held = max(held + rain[day] - passed[day] - evaporation[day] * min(2 * wetness, 1.0), 0.0)
    return passed
