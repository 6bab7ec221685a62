"""Known errors, added to a copy of a table: for the simulated dam, and to measure a method on a user's own data.

A table's rows must be in order of name and time. Errors keep clear of each other and of a series' ends.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.projection import Plane, course


class Fault(NamedTuple):
    """A kind of error. Sizes are in usual steps of the point, or in swings of the buoy."""

    weight: int  # how often it occurs, beside the other kinds
    readings: int
    least: float
    most: float = np.nan  # none if the size follows from the reading itself


DAM_FAULTS = {
    "small-spike": Fault(10, 1, 4, 8),
    "medium-spike": Fault(10, 1, 8, 16),
    "large-spike": Fault(6, 1, 16, 64),
    "burst": Fault(2, 3, 12, 32),
    "wrong-sign": Fault(2, 1, 8),
    "decimal-slip": Fault(2, 1, 8),
    "no-data-code": Fault(2, 1, 8),
    "stuck": Fault(1, 10, 4),
}
BUOY_FAULTS = {
    "small-jump": Fault(10, 1, 1.5, 3),
    "medium-jump": Fault(10, 1, 3, 10),
    "large-jump": Fault(6, 1, 10, 100),
    "burst": Fault(2, 3, 3, 30),
    "wrong-sign": Fault(2, 1, 3),
    "zero-position": Fault(2, 1, 3),
}
# Readings left as they were on each side of an error.
CLEARANCE = 3
NO_DATA_CODE = -9999.0
# A swing is the distance that nine in ten moves over this many fixes stay within, and no less than GPS error.
SWING_FIXES = 12
LEAST_SWING = 10.0


def add_dam_errors(
    readings: pd.DataFrame,
    usable: np.ndarray,
    rng: np.random.Generator,
    *,
    share: float,
    faults: Mapping[str, Fault] = DAM_FAULTS,
) -> tuple[pd.DataFrame, pd.Categorical]:
    """Spoil about `share` of the usable readings. Return the new table and each row's kind of error, if any."""
    point, true = readings["point"].cat.codes.to_numpy(), readings["value"].to_numpy()
    steps = pd.Series(true).where(usable).groupby(point).diff().abs()
    usual_step = steps.where(steps > 0).groupby(point).transform("median").to_numpy()
    value, codes = true.copy(), np.full(len(true), -1, np.int8)
    for code, (kind, rows, sizes) in enumerate(_places(point, usable & (usual_step > 0), faults, share, rng)):
        step = usual_step[rows]
        match kind:
            case "wrong-sign":
                wrong = -true[rows]
            case "decimal-slip":
                wrong = true[rows] * rng.choice([0.1, 10], rows.shape)
            case "no-data-code":
                wrong = np.full(rows.shape, NO_DATA_CODE)
            case "stuck":
                wrong = np.broadcast_to(true[rows[:, :1] - 1], rows.shape)
            case _:
                wrong = true[rows] + rng.choice([-1, 1], (len(rows), 1)) * sizes * step
        # A slip that hardly changes the reading is no gross error.
        gross = (np.abs(wrong - true[rows]) >= faults[kind].least * step).any(axis=1)
        value[rows[gross]], codes[rows[gross]] = wrong[gross], code
    return readings.assign(value=value), pd.Categorical.from_codes(codes, list(faults))


def add_buoy_errors(
    fixes: pd.DataFrame, usable: np.ndarray, rng: np.random.Generator, *, share: float
) -> tuple[pd.DataFrame, pd.Categorical]:
    """Spoil about `share` of the usable fixes. Return the new table and each row's kind of error, if any."""
    buoy = fixes["buoy"].cat.codes.to_numpy()
    lat, lon = (np.where(usable, fixes[column], np.nan) for column in ("lat", "lon"))
    earlier = pd.DataFrame({"lat": lat, "lon": lon}).groupby(buoy).shift(SWING_FIXES)
    moves = pd.Series(course(lat, lon, earlier["lat"].to_numpy(), earlier["lon"].to_numpy())[0])
    swing = np.fmax(moves.groupby(buoy).transform("quantile", 0.9).to_numpy(), LEAST_SWING)
    position, codes = fixes[["lat", "lon"]].to_numpy(copy=True).T, np.full(len(fixes), -1, np.int8)
    for code, (kind, rows, sizes) in enumerate(_places(buoy, usable, BUOY_FAULTS, share, rng)):
        match kind:
            case "wrong-sign":
                wrong = np.array([-lat[rows], lon[rows]])
            case "zero-position":
                wrong = np.zeros((2, *rows.shape))
            case _:
                jump = sizes * swing[rows] * np.exp(2j * np.pi * rng.random(rows.shape))
                wrong = np.array(Plane(lat[rows], lon[rows]).unproject(jump))
        gross = (course(lat[rows], lon[rows], *wrong)[0] >= BUOY_FAULTS[kind].least * swing[rows]).any(axis=1)
        position[:, rows[gross]], codes[rows[gross]] = wrong[:, gross], code
    return fixes.assign(lat=position[0], lon=position[1]), pd.Categorical.from_codes(codes, list(BUOY_FAULTS))


def _places(
    series: np.ndarray, usable: np.ndarray, faults: Mapping[str, Fault], share: float, rng: np.random.Generator
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """For each kind: its name, a row of table rows for each error, and each error's size."""
    weights = np.array([fault.weight for fault in faults.values()])
    lengths = np.array([fault.readings for fault in faults.values()])
    # The table is cut into slots, each with room for any one error.
    slot = lengths.max() + 2 * CLEARANCE
    slots = rng.permutation(np.arange(0, len(series), slot))
    counts = np.ceil(weights * share * usable.sum() / (weights @ lengths)).astype(int)
    kinds = np.resize(rng.permutation(np.repeat(np.arange(len(faults)), counts)), min(counts.sum(), len(slots)))
    for code, (kind, fault) in enumerate(faults.items()):
        starts = slots[: len(kinds)][kinds == code]
        starts = starts + rng.integers(CLEARANCE, slot - CLEARANCE - fault.readings + 1, len(starts))
        starts = starts[starts + fault.readings + CLEARANCE <= len(series)]
        around = starts[:, None] + np.arange(-CLEARANCE, fault.readings + CLEARANCE)
        # The reading before must be usable too: a stuck gauge repeats it.
        fits = (series[around[:, 0]] == series[around[:, -1]]) & usable[around[:, CLEARANCE - 1 : -CLEARANCE]].all(
            axis=1
        )
        rows = around[fits, CLEARANCE:-CLEARANCE]
        yield kind, rows, fault.least * (fault.most / fault.least) ** rng.random((len(rows), 1))
