"""A simulated arch dam: radial displacements along plumb lines, in mm, with the truth about each reading.

Each point moves with the reservoir, with the concrete's temperature and with age. The crest of the crown moves most.
Low points follow the water more and the seasons less, and one bank has more sun, so the points fall into zones.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.errors import InputError
from truegauge.simulate.faults import DAM_FAULTS, add_dam_errors

LAST_DAY = np.datetime64("2025-12-31", "us")
YEAR = 365.25
POINTS_ON_A_LINE = 5
FULL_LEVEL, DRAWDOWN, DEPTH = 640.0, 35.0, 160.0  # m
FLOODS_A_YEAR = 2.5
ERROR_SHARE = 0.004
# A smaller spike is lost in the gauges' noise, and nobody could call it a gross error.
FAULTS = {kind: fault for kind, fault in DAM_FAULTS.items() if kind != "small-spike"}
TRUTHS = ("good", "event", "step", "shifted", "movement", *(f"error:{kind}" for kind in FAULTS))
# The step, the movement and the silence need a point each, and a record in which to stand out.
INCIDENT_POINTS, INCIDENT_ROUNDS = 6, 120


class SimulatedDam(NamedTuple):
    """`readings` has point, time, value and truth; `loads` has time and the reservoir level in m."""

    readings: pd.DataFrame
    loads: pd.DataFrame


def simulate_dam(
    points: int = 29, days: int = 1218, seed: int = 0, *, per_day: int = 1, clean: bool = False
) -> SimulatedDam:
    """Simulate `points` gauges read `per_day` times a day, in order of point and time.

    `truth` is `error:KIND` for a gross error. The rest are real: `good`; `event` in a flood; `step` where a point
    jumps and `shifted` after it; `movement` where a point accelerates alone. One point also falls silent.
    A `clean` dam has only `good` and `event`.
    """
    if min(points, days, per_day) < 1:
        raise InputError("A simulated dam needs at least one point, one day and one reading a day.")
    rng, rounds = np.random.default_rng(seed), days * per_day
    time = LAST_DAY - (np.arange(rounds)[::-1] * (86_400e6 / per_day)).astype("timedelta64[us]")
    day = (time - np.datetime64("2000-01-01")) / np.timedelta64(1, "D")
    level, in_flood = _reservoir(day, per_day, rng)
    value = _displacements(points, day, level, per_day, rng).round(2)
    truth = np.tile(in_flood.astype(np.int8), (points, 1))
    taken = np.ones(value.shape, bool)
    if not clean and points >= INCIDENT_POINTS and rounds >= INCIDENT_ROUNDS:
        _add_incidents(value, truth, taken, rng)

    names = [f"PL{number // POINTS_ON_A_LINE + 1}-{number % POINTS_ON_A_LINE + 1}" for number in range(points)]
    point = pd.Categorical.from_codes(np.arange(points).repeat(taken.sum(axis=1)), names)
    readings = pd.DataFrame({"point": point, "time": np.broadcast_to(time, taken.shape)[taken], "value": value[taken]})
    truth = truth[taken]
    if not clean:
        readings, errors = add_dam_errors(
            readings, truth <= TRUTHS.index("event"), rng, share=ERROR_SHARE, faults=FAULTS
        )
        truth = np.where(errors.codes < 0, truth, errors.codes + len(TRUTHS) - len(FAULTS))
    return SimulatedDam(
        readings.assign(value=readings["value"].round(2), truth=pd.Categorical.from_codes(truth, list(TRUTHS))),
        pd.DataFrame({"time": time, "reservoir_level": level.round(2)}),
    )


def _reservoir(day: np.ndarray, per_day: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The level, drawn down each spring and raised by floods that pass within days, and when a flood is on."""
    season = 2 * np.pi * day / YEAR
    drawn_down = ((1 + np.cos(season - 2.2)) / 2) ** 2
    operation = _lag(_wander(len(day), 30 * per_day, rng), 4 * per_day)
    peaks = np.zeros(len(day))
    count = round(FLOODS_A_YEAR * len(day) / per_day / YEAR)
    peaks[rng.choice(len(day), count, replace=False)] = rng.uniform(1.5, 5, count)
    since = np.arange(8 * per_day) / per_day
    flood = np.convolve(peaks, since**2 * np.exp(2 - 2 * since))[: len(day)]
    return FULL_LEVEL - 6 - DRAWDOWN * drawn_down + operation + flood, flood > 0.2


def _displacements(
    points: int, day: np.ndarray, level: np.ndarray, per_day: int, rng: np.random.Generator
) -> np.ndarray:
    line, place = np.divmod(np.arange(points), POINTS_ON_A_LINE)
    along = (line + 0.5) / (line[-1] + 1)  # from the left bank to the right
    height = 1 - place / POINTS_ON_A_LINE
    arch = 0.35 + 0.65 * np.sin(np.pi * along)

    head = 1 + (level - FULL_LEVEL) / DEPTH
    air = -9 * np.cos(2 * np.pi * (day - 20) / YEAR) + 2.5 * _wander(len(day), 5 * per_day, rng)
    causes_and_gains = [
        (head**2, 26 * arch * (1.1 - height) * np.sqrt(height)),
        (head**4, 38 * arch * height**1.5),
        (_lag(air, 12 * per_day), -0.55 * arch * height**2 * (0.3 + 1.4 * along)),  # the faces, warmed by the sun
        (_lag(air, 70 * per_day), -0.45 * arch * height),  # the core
        (np.log1p((day - day[0]) / 1500), 2 * arch * rng.uniform(0.5, 1.5, points)),  # creep
    ]
    causes, gains = map(np.array, zip(*causes_and_gains, strict=True))
    value = (gains * rng.normal(1, 0.05, gains.shape)).T @ (causes - causes[:, :1])
    return (
        value + rng.uniform(-5, 25, (points, 1)) + rng.uniform(0.05, 0.11, (points, 1)) * rng.normal(size=value.shape)
    )


def _add_incidents(value: np.ndarray, truth: np.ndarray, taken: np.ndarray, rng: np.random.Generator) -> None:
    stepping, moving, silent = rng.choice(len(value), 3, replace=False)
    rounds = value.shape[1]
    step = rng.integers(rounds // 3, 2 * rounds // 3)
    value[stepping, step:] += rng.choice([-1, 1]) * rng.uniform(2.5, 4)
    truth[stepping, step:], truth[stepping, step] = TRUTHS.index("shifted"), TRUTHS.index("step")
    span = min(60, rounds // 4)
    value[moving, -span:] += rng.uniform(6, 9) * np.linspace(0, 1, span) ** 2
    truth[moving, -span:] = TRUTHS.index("movement")
    taken[silent, -span // 2 :] = False


def _lag(cause: np.ndarray, readings: float) -> np.ndarray:
    """The response of something that takes this many readings to follow its cause."""
    return pd.Series(np.r_[0, cause]).ewm(alpha=1 / readings, adjust=False).mean().to_numpy()[1:]


def _wander(count: int, readings: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of unit spread that takes this many readings to forget itself."""
    return _lag(rng.normal(size=count), readings) * np.sqrt(2 * readings)
