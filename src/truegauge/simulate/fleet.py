"""A simulated channel of light buoys, with the truth about every fix.

Each buoy is pushed by a reversing tide and by the wind, as far as its chain lets it go. Storms lift the ground chain
and widen the swing. `truth` is `good` or `storm` on station, `dragged`, `relocated` or `adrift` from an incident on,
and `error:*` for a bad fix.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.projection import Plane
from truegauge.detectors.errors import InputError

TRUTHS = (
    *("good", "storm", "dragged", "relocated", "adrift"),
    *("error:jump", "error:run", "error:repeated", "error:no-fix", "error:typo"),
)
# What befalls the first buoys of every dozen.
FATES = ("dragged", "adrift", "relocated", "silent", "flat battery", "recovered")
BAD_SHARE = 0.012
TIDE_HOURS, SPRING_HOURS = 12.42, 354.4
# A run of wrong fixes is put out of reach, as a nearer one cannot be told from a real absence.
RUN_SCALE = 1000
STORM_WIND = 14.0  # m/s


class Fleet(NamedTuple):
    """`fixes` has buoy, time, lat, lon, wind_speed, wave_height, voltage and truth; `moorings` is the register."""

    fixes: pd.DataFrame
    moorings: pd.DataFrame


def simulate_fleet(
    buoys: int = 12,
    fixes: int = 2000,
    seed: int = 0,
    *,
    clean: bool = False,
    incidents: bool = True,
    minutes: float = 60,
    chain: float = 55,
    lat: float = 51.2,
    lon: float = 2.6,
    start: str = "2024-01-01",
) -> Fleet:
    """Simulate `fixes` reports from each buoy, `minutes` apart, on about `chain` metres of chain.

    `clean` leaves out bad fixes and incidents, and `incidents=False` only the latter. A silent buoy has fewer fixes.
    """
    if buoys < 1 or fixes < 1:
        raise InputError("A simulated fleet needs at least one buoy and one fix.")
    rng = np.random.default_rng(seed)
    hours = np.arange(fixes) * minutes / 60
    times = np.datetime64(start, "us") + np.round(hours * 3600).astype("timedelta64[s]")
    wind = _wind(hours, rng)
    speed = np.abs(wind)
    wave = 0.25 + 0.07 * speed + 0.004 * speed**2
    chains, depths = np.round(chain * rng.uniform([[0.85], [0.2]], [[1.15], [0.33]], (2, buoys)), 1)
    # Pairs of marks along a channel, a kilometre apart.
    sinkers = np.arange(buoys) // 2 * (900 + 450j) + np.arange(buoys) % 2 * (-200 + 400j)
    plane = Plane(lat, lon)

    columns = {name: np.empty((buoys, fixes)) for name in ("lat", "lon", "voltage")}
    truth, heard = np.empty((buoys, fixes), np.int8), np.ones((buoys, fixes), bool)
    for buoy in range(buoys):
        reach = np.sqrt(chains[buoy] ** 2 - depths[buoy] ** 2)
        places = sinkers[buoy] + _swing(hours, wind, reach, rng)
        truth[buoy] = speed > STORM_WIND
        fate = FATES[buoy % 12] if incidents and not clean and buoy % 12 < len(FATES) and fixes >= 100 else None
        if fate in ("dragged", "relocated"):
            middle = slice(fixes // 4, 3 * fixes // 4)
            storm = middle.start + int(np.argmax(speed[middle]))
            at = storm if fate == "dragged" else int(rng.integers(middle.start, middle.stop))
            distance = reach * rng.uniform(3, 5) if fate == "dragged" else reach * rng.uniform(10, 25)
            add_move(places, truth[buoy], at, distance, fate, rng)
        elif fate in ("adrift", "recovered"):
            count = min(int(rng.integers(20, 60)), fixes // 5)
            at = fixes - count if fate == "adrift" else int(rng.integers(fixes // 4, fixes // 2))
            add_drift(places, truth[buoy], slice(at, at + count), hours, rng.uniform(0.2, 0.5), rng)
        elif fate == "silent":
            heard[buoy, -fixes // 10 :] = False
        decline = np.clip(np.linspace(-9, 2.2, fixes), 0, None) if fate == "flat battery" else 0
        columns["voltage"][buoy] = np.round(
            12.8 + 0.4 * np.sin(2 * np.pi * hours / 24) - decline + rng.normal(0, 0.03, fixes), 2
        )
        positions = plane.unproject(places)
        if not clean:
            count = heard[buoy].sum()
            add_bad_fixes(positions[0][:count], positions[1][:count], truth[buoy, :count], 2 * reach, rng)
        columns["lat"][buoy], columns["lon"][buoy] = np.round(positions, 6)

    names = [f"B{number:0{len(str(buoys))}}" for number in range(1, buoys + 1)]
    sinker_lat, sinker_lon = np.round(plane.unproject(sinkers), 6)
    table = {
        "buoy": pd.Categorical.from_codes(np.repeat(np.arange(buoys), heard.sum(axis=1)), names),
        "time": np.broadcast_to(times, heard.shape)[heard],
        "lat": columns.pop("lat")[heard],
        "lon": columns.pop("lon")[heard],
        "wind_speed": np.broadcast_to(speed.round(1), heard.shape)[heard],
        "wave_height": np.broadcast_to(wave.round(2), heard.shape)[heard],
        "voltage": columns.pop("voltage")[heard],
        "truth": pd.Categorical.from_codes(truth[heard], TRUTHS),
    }
    register = {"buoy": names, "lat": sinker_lat, "lon": sinker_lon, "chain_length": chains, "depth": depths}
    return Fleet(pd.DataFrame(table, copy=False), pd.DataFrame(register))


def add_move(
    places: np.ndarray, truth: np.ndarray, at: int, distance: float, kind: str, rng: np.random.Generator
) -> None:
    """Shift the mooring from fix `at` on, in place: over a few fixes if `dragged`, at once if `relocated`."""
    steps = rng.integers(3, 9) if kind == "dragged" else 1
    places[at:] += distance * _bearings(1, rng) * np.minimum(np.arange(1, len(places) - at + 1) / steps, 1)
    truth[at:] = TRUTHS.index(kind)


def add_drift(
    places: np.ndarray, truth: np.ndarray, spell: slice, hours: np.ndarray, speed: float, rng: np.random.Generator
) -> None:
    """Let the buoy go for a spell, in place, at about `speed` m/s on a wandering course and with the tide."""
    gaps = np.diff(hours[spell.start - 1 : spell.stop])
    wander = np.exp(1j * np.cumsum(rng.normal(0, 0.2 * np.sqrt(gaps))))
    tide = rng.uniform(0, 0.8) * np.sin(2 * np.pi * hours[spell] / TIDE_HOURS) * _bearings(1, rng)
    places[spell] = places[spell.start - 1] + np.cumsum(speed * (wander * _bearings(1, rng) + tide) * gaps * 3600)
    truth[spell] = TRUTHS.index("adrift")


def add_bad_fixes(lat: np.ndarray, lon: np.ndarray, truth: np.ndarray, swing: float, rng: np.random.Generator) -> None:
    """Spoil about 1.5% of the fixes, in place. Jumps are from 1 to 20 times `swing`, in metres.

    The first and the newest fix stay good, as nothing can show that they are not.
    """
    inner = np.arange(1, len(lat) - 4)
    chosen = rng.choice(inner, round(BAD_SHARE * len(inner)), replace=False)
    kinds = rng.choice(TRUTHS[-5:], len(chosen), p=[0.5, 0.1, 0.2, 0.12, 0.08])
    jump, run, repeated, no_fix, typo = (chosen[kinds == kind] for kind in TRUTHS[-5:])
    members = (run[:, None] + np.arange(4))[np.arange(4) < rng.integers(2, 5, (len(run), 1))]
    shifts = np.zeros(len(lat), complex)
    for at in (run, jump):
        shifts[at] = swing * 20 ** rng.random(len(at)) * _bearings(len(at), rng)
    shifts[run] *= RUN_SCALE
    shifts[members] = shifts[np.sort(run)[np.searchsorted(np.sort(run), members, "right") - 1]]
    wrong = Plane(lat[0], lon[0]).unproject(swing * rng.uniform(6, 8) * _bearings(1, rng))
    shifted = np.flatnonzero(shifts)
    lat[shifted], lon[shifted] = Plane(lat[shifted], lon[shifted]).unproject(shifts[shifted])
    lat[repeated], lon[repeated] = np.round(wrong, 4)
    lat[no_fix], lon[no_fix] = rng.choice([(0, 0), (91, 181), (np.nan, np.nan)], len(no_fix)).T
    swapped, unsigned = typo[::2], typo[1::2]
    lat[swapped], lon[swapped] = lon[swapped], lat[swapped]
    lat[unsigned] *= -1
    for at, kind in zip((jump, members, repeated, no_fix, typo), TRUTHS[-5:], strict=True):
        truth[at] = TRUTHS.index(kind)


def _bearings(count: int, rng: np.random.Generator) -> np.ndarray:
    return np.exp(2j * np.pi * rng.random(count))


def _wind(hours: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """East + north·j in m/s: a prevailing breeze that changes from day to day, and a storm about once a month."""
    knots = np.arange(0, hours[-1] + 24, 12)
    wind = 3 + 2j + rng.normal(0, 2.5, (len(knots), 2)) @ [1, 1j]
    storms = rng.choice(len(knots), max(len(knots) // 60, 1), replace=False)
    wind[storms] = rng.uniform(17, 26, len(storms)) * _bearings(len(storms), rng)
    return np.interp(hours, knots, wind)


def _swing(hours: np.ndarray, wind: np.ndarray, reach: float, rng: np.random.Generator) -> np.ndarray:
    """Metres from the sinker. Silted ground chain holds the buoy to about half its reach, until a storm lifts it."""
    phase = 2 * np.pi * hours / TIDE_HOURS + rng.uniform(0, 0.6)
    springs = 1 + 0.3 * np.sin(2 * np.pi * hours / SPRING_HOURS)
    tide = springs * (np.sin(phase) + 0.2j * np.cos(phase)) * np.exp(1j * rng.normal(0.46, 0.3))
    push = 1.5 * tide + wind * np.abs(wind) / 80
    free = 0.55 + 0.42 * np.clip((np.abs(wind) - 10) / 12, 0, 1)
    scatter = rng.normal(0, 2.0, 2 * len(hours)).view(complex) * (1 + np.abs(wind) / 20)
    return reach * free * push / np.sqrt(0.3 + np.abs(push) ** 2) + scatter
