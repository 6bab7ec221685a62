"""Known faults that last, added to a copy of a table: for the simulated dam, and to measure on a user's own data."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

# Each kind of fault, and the kinds of event that name it rightly.
LASTING_FAULTS = {
    "drift": ("drift",),
    "acceleration": ("drift", "local-movement"),
    "jump": ("step",),
    "new-datum": ("step",),
    "larger-response": ("response-change",),
    "smaller-response": ("response-change",),
    "noise": ("noise",),
}
YEAR = np.timedelta64(365, "D")
AWAY = np.timedelta64(35, "D")  # the gap before a new datum
LEAST_READINGS = 12  # a year


class Faulty(NamedTuple):
    """The table with its faults, where a reading lost to a gap is blank, and when each point's fault began."""

    readings: pd.DataFrame
    starts: dict[str, np.datetime64]


def fit_for_faults(readings: pd.DataFrame) -> list[str]:
    """The points that moved in the table's last year and were read in the two years before it."""
    end = readings["time"].max()
    years = readings.groupby(["point", (end - readings["time"]) // YEAR], observed=True)["value"].nunique().unstack()
    return [str(name) for name in years.index[(years.reindex(columns=range(3)) >= LEAST_READINGS / 2).all(axis=1)]]


def add_lasting_faults(readings: pd.DataFrame, faults: Mapping[str, str], rng: np.random.Generator) -> Faulty:
    """Give each named point its kind of fault, from 8 to 12 months before the end. Rows are in order of time."""
    time, values, starts = readings["time"].to_numpy(), readings["value"].to_numpy(copy=True), {}
    end, rows_of = time.max(), readings.groupby("point", observed=True).indices
    for name, kind in faults.items():
        rows = rows_of[name][np.isfinite(values[rows_of[name]])]
        starts[name] = start = end - YEAR * int(rng.integers(240, 365)) // 365
        before, during = values[rows[(time[rows] < start) & (time[rows] > start - 3 * YEAR)]], rows[time[rows] >= start]
        if not len(during):
            continue
        # Sizes are shares of the range that held nine in ten readings before.
        reach = rng.choice([-1, 1]) * np.ptp(np.quantile(before, [0.05, 0.95]))
        progress, level = (time[during] - start) / (end - start), np.median(before[-3:])
        match kind:
            case "drift":
                values[during] += 0.5 * reach * progress
            case "acceleration":
                values[during] += reach * progress**4
            case "jump":
                values[during] += 0.4 * reach
            case "new-datum":
                values[during] += np.where(time[during] < start + AWAY, np.nan, 0.4 * reach)
            case "larger-response" | "smaller-response":
                values[during] = level + (values[during] - level) * (2 if kind == "larger-response" else 0.25)
            case "noise":
                steps = np.abs(np.diff(before))
                values[during] += rng.normal(0, 6 * np.median(steps[steps > 0]), len(during))
    return Faulty(readings.assign(value=values), starts)
