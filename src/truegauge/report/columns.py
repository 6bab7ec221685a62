"""One point's or buoy's readings as plain arrays, and the choice of which of them to draw."""

from collections.abc import Iterable, Iterator
from datetime import datetime, tzinfo
from typing import Any

import numpy as np
import pandas as pd

Columns = dict[str, np.ndarray]
"""In order of `time` (microseconds, UTC). `wall` is the site's clock. Text is None where there is none."""

GAUGE_DIGITS = 8  # a value with more comes from arithmetic, such as a daily mean
SAMPLED = 200  # values that tell how many decimals a gauge gives
FEWEST_AROUND, MOST_AROUND = 2, 15  # readings drawn on each side of a flag, however long the series


def columns_of(frame: pd.DataFrame, zone: tzinfo) -> Columns:
    """A tidy table's columns, in the table's order."""
    columns = {str(name): _array(column) for name, column in frame.items()}
    times = columns["time"].astype("datetime64[us]")
    return columns | {"time": times.view(np.int64), "wall": wall_clock(times, zone)}


def each_subject(frame: pd.DataFrame, name: str, zone: tzinfo, names: Iterable[str]) -> Iterator[tuple[str, Columns]]:
    """Split a tidy table by the point, load or buoy in the column `name`. One with no rows gets empty columns."""
    columns = columns_of(frame.drop(columns=name), zone)
    rows_of = frame.groupby(name, observed=True).indices
    for subject in names:
        rows = rows_of.get(subject, np.empty(0, int))
        yield subject, take(columns, rows[np.argsort(columns["time"][rows], kind="stable")])


def rows_of(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows, with None for whatever is missing."""
    rows: list[dict[str, Any]] = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return rows


def take(columns: Columns, rows: np.ndarray | slice) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def wall_clock(times: np.ndarray, zone: tzinfo) -> np.ndarray:
    """UTC instants, or microseconds, as the site's clock showed them."""
    return pd.DatetimeIndex(times.astype("datetime64[us]"), tz="UTC").tz_convert(zone).tz_localize(None).to_numpy()


def microseconds(moment: datetime) -> int:
    """A time without a zone is UTC, as in every tidy table."""
    return int(pd.Timestamp(moment).as_unit("us").asm8.view(np.int64))


def extremes(values: np.ndarray, most: int) -> np.ndarray:
    """A mask of about `most` values: the first, the last, and the least and greatest of each stretch."""
    count = len(values)
    if count <= most:
        return np.ones(count, bool)
    width = -(-2 * count // most)
    stretches = np.pad(values, (0, -count % width), mode="edge").reshape(-1, width)
    blank, firsts = np.isnan(stretches), np.arange(0, count, width)
    chosen = np.zeros(count, bool)
    chosen[firsts + np.where(blank, np.inf, stretches).argmin(axis=1)] = True
    chosen[firsts + np.where(blank, -np.inf, stretches).argmax(axis=1)] = True
    chosen[[0, -1]] = True
    return chosen


def around(anchors: np.ndarray, most: int) -> tuple[np.ndarray, int]:
    """A mask of the readings near those marked, as far out as about `most` readings allow, and how far that is."""
    rows, far = np.arange(len(anchors)), len(anchors) + MOST_AROUND
    behind = rows - np.maximum.accumulate(np.where(anchors, rows, -far))
    ahead = np.minimum.accumulate(np.where(anchors, rows, 2 * far)[::-1])[::-1] - rows
    away = np.minimum(np.minimum(behind, ahead), MOST_AROUND + 1)
    within = np.cumsum(np.bincount(away, minlength=MOST_AROUND + 1)[1 : MOST_AROUND + 1])
    reach = max(int(np.count_nonzero(within <= most)), FEWEST_AROUND)
    return away <= reach, reach


def calm_range(values: np.ndarray) -> tuple[float, float]:
    """The least and greatest value, leaving out the few that lie farther off than the rest are wide."""
    ordered = np.sort(values[np.abs(values) < 1e300])
    if not len(ordered):
        return 0.0, 1.0
    few = max(len(ordered) // 200, 1) if len(ordered) > 4 else 0
    low, high = ordered[few], ordered[-1 - few]
    width = 1.5 * (high - low) or max(abs(low) / 100, 1)
    near = ordered[(ordered >= low - width) & (ordered <= high + width)]
    return float(near[0]), float(near[-1])


def decimals_of(values: np.ndarray) -> int:
    """How many decimals the gauge gives or, for computed values, enough to show a tenth of the usual step."""
    values = values[np.abs(values) < 1e15]
    sample = values[:: max(len(values) // SAMPLED, 1)]
    if not sample.any():
        return 0
    size = np.median(np.abs(sample[sample != 0]))
    finest = int(np.clip(GAUGE_DIGITS - np.ceil(np.log10(size)), 0, 20))
    scaled = sample * 10.0 ** np.arange(finest + 1)[:, None]
    exact = np.flatnonzero((np.abs(scaled - np.round(scaled)) <= 1e-12 * np.abs(scaled)).mean(axis=1) >= 0.95)
    if len(exact):
        return int(exact[0])
    steps = np.abs(np.diff(values))
    usual = np.median(steps[steps > 0]) if steps.any() else size
    return int(np.clip(np.ceil(1 - np.log10(usual)), 0, finest))


def rounded(values: np.ndarray, step: float) -> np.ndarray:
    """Without the decimals finer than `step`, which no plot shows and which fill the file."""
    with np.errstate(over="ignore", invalid="ignore"):
        short = np.round(values, int(np.clip(np.ceil(-np.log10(step)), 0, 300)))
    return np.where(np.isfinite(short), short, values)


def _array(column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return np.array([*column.cat.categories.tolist(), None], object)[column.cat.codes.to_numpy()]
    return column.to_numpy()
