"""A simulated arch dam: radial displacements along plumb lines, in mm, with the truth about each reading.

Each point moves with the reservoir, with the concrete's temperature and with age. The crest of the crown moves most.
Low points follow the water more and the seasons less, and one bank has more sun, so the points fall into zones.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.errors import InputError
from truegauge.simulate.faults import DAM_FAULTS, add_dam_errors
from truegauge.simulate.lasting_faults import add_lasting_faults, fit_for_faults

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
LASTING = ("drift", "smaller-response", "noise")


class SimulatedDam(NamedTuple):
    """`readings` has point, time, value and truth; `loads` has time, the reservoir level in m, and any weather."""

    readings: pd.DataFrame
    loads: pd.DataFrame


def simulate_dam(
    points: int = 29,
    days: int = 1218,
    seed: int = 0,
    *,
    per_day: int = 1,
    clean: bool = False,
    weather: bool = False,
    lasting: bool = False,
) -> SimulatedDam:
    """Simulate `points` gauges read `per_day` times a day, in order of point and time.

    `truth` is `error:KIND` for a gross error. The rest are real: `good`; `event` in a flood; `step` where a point
    jumps and `shifted` after it; `movement` where a point accelerates alone. One point also falls silent.
    A `clean` dam has only `good` and `event`.

    `weather` adds air temperature and rain to the loads, and two piezometers and a weir that answer to rain.
    `lasting` gives three points a `drift`, a `smaller-response` and `noise`, in a record of three years or more.
    """
    if min(points, days, per_day) < 1:
        raise InputError("A simulated dam needs at least one point, one day and one reading a day.")
    rng, rounds = np.random.default_rng(seed), days * per_day
    time = LAST_DAY - (np.arange(rounds)[::-1] * (86_400e6 / per_day)).astype("timedelta64[us]")
    day = (time - np.datetime64("2000-01-01")) / np.timedelta64(1, "D")
    level, in_flood = _reservoir(day, per_day, rng)
    air = -9 * np.cos(2 * np.pi * (day - 20) / YEAR) + 2.5 * _wander(len(day), 5 * per_day, rng)
    value = _displacements(points, day, level, air, per_day, rng).round(2)
    names = [f"PL{number // POINTS_ON_A_LINE + 1}-{number % POINTS_ON_A_LINE + 1}" for number in range(points)]
    loads = pd.DataFrame({"time": time, "reservoir_level": level.round(2)})
    if weather:
        rain, seepage = _seepage(level, per_day, rng)
        value, names = np.vstack([value, *seepage.values()]).round(2), [*names, *seepage]
        loads = loads.assign(air_temperature=(air + 11).round(1), rainfall=rain)
    truth = np.tile(in_flood.astype(np.int8), (len(names), 1))
    taken = np.ones(value.shape, bool)
    if not clean and points >= INCIDENT_POINTS and rounds >= INCIDENT_ROUNDS:
        _add_incidents(value[:points], truth, taken, rng)

    point = pd.Categorical.from_codes(np.arange(len(names)).repeat(taken.sum(axis=1)), names)
    readings = pd.DataFrame({"point": point, "time": np.broadcast_to(time, taken.shape)[taken], "value": value[taken]})
    truth, faults = truth[taken], {}
    if lasting:
        eventful = set(point[truth > TRUTHS.index("event")]) | set(np.array(names)[~taken.all(axis=1)])
        free = [name for name in fit_for_faults(readings) if name in names[:points] and name not in eventful]
        faults = dict(zip(rng.permutation(free).tolist(), LASTING, strict=False))
    readings, starts = add_lasting_faults(readings, faults, rng) if faults else (readings, {})
    if not clean:
        readings, errors = add_dam_errors(
            readings, truth <= TRUTHS.index("event"), rng, share=ERROR_SHARE, faults=FAULTS
        )
        truth = np.where(errors.codes < 0, truth, errors.codes + len(TRUTHS) - len(FAULTS))
    truths = pd.Categorical.from_codes(truth, [*TRUTHS, *faults.values()])
    for name, kind in faults.items():
        truths[(point == name) & (readings["time"] >= starts[name]).to_numpy() & (truth <= TRUTHS.index("event"))] = (
            kind
        )
    return SimulatedDam(readings.assign(value=readings["value"].round(2), truth=truths), loads)


def _seepage(level: np.ndarray, per_day: int, rng: np.random.Generator) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Rain in mm, and what follows it and the reservoir: two heads in the abutments in m, and a weir's flow in l/s."""
    daily = rng.gamma(0.7, 14, len(level) // per_day) * (rng.random(len(level) // per_day) < 0.28)
    wet, head = daily.repeat(per_day), level - FULL_LEVEL
    seepage = {
        "PZ1": 598 + 0.22 * _lag(head, 6 * per_day) + 0.16 * _lag(wet, 9 * per_day),
        "PZ2": 571 + 0.09 * _lag(head, 25 * per_day) + 0.3 * _lag(wet, 30 * per_day),
        "Weir": 14 + 0.2 * head + 0.35 * _lag(wet, 2.5 * per_day),
    }
    return (wet / per_day).round(2), {name: each + rng.normal(0, 0.02, len(each)) for name, each in seepage.items()}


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
    points: int, day: np.ndarray, level: np.ndarray, air: np.ndarray, per_day: int, rng: np.random.Generator
) -> np.ndarray:
    line, place = np.divmod(np.arange(points), POINTS_ON_A_LINE)
    along = (line + 0.5) / (line[-1] + 1)  # from the left bank to the right
    height = 1 - place / POINTS_ON_A_LINE
    arch = 0.35 + 0.65 * np.sin(np.pi * along)

    head = 1 + (level - FULL_LEVEL) / DEPTH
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
