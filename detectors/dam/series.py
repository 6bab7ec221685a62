"""A table of readings as one series for each point."""

from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from truegauge.detectors.dam.points import Point, describe_points


@dataclass(frozen=True)
class Series:
    """One point's distinct readings in order of time. `rows` are their positions in the input.

    `value` is corrected where a person has given a correction, and `raw` is as it was read.
    """

    point: Point
    time: np.ndarray
    value: np.ndarray
    dry: np.ndarray
    rows: np.ndarray
    raw: np.ndarray
    ahead: np.ndarray

    def __len__(self) -> int:
        return len(self.time)

    def only(self, chosen: np.ndarray) -> "Series":
        """The readings where `chosen` is true."""
        if chosen.all():
            return self
        return Series(self.point, *(getattr(self, field.name)[chosen] for field in fields(self)[1:]))


def split_points(
    readings: pd.DataFrame, register: pd.DataFrame | None = None, *, loads: bool = False
) -> tuple[list[Series], np.ndarray]:
    """Return each point's series, in order of name, and for each input row the row that stands for it.

    The same reading twice is one reading: the first of its rows stands for all of them.
    """
    labels = readings["point"].astype("category").cat
    names = labels.categories.astype(str).to_numpy(object)
    by_name = np.argsort(names)
    rank = np.argsort(by_name).astype(np.int32)[labels.codes.to_numpy()]
    counts = np.bincount(rank, minlength=len(names))
    groups = np.split(np.argsort(rank, kind="stable").astype(np.int32), np.cumsum(counts[counts > 0])[:-1])

    time = readings["time"].to_numpy("datetime64[us]").view(np.int64)
    value = readings["value"].to_numpy(np.float64)
    corrected = checked_values(readings)
    never = np.zeros(len(readings), bool)
    dry, ahead = (readings[column].to_numpy(bool) if column in readings else never for column in ("dry", "ahead"))
    stands_for = np.arange(len(readings), dtype=np.int32)
    series = []
    for point, rows in zip(describe_points(list(names[by_name][counts > 0]), register), groups, strict=False):
        if not (time[rows[1:]] > time[rows[:-1]]).all():
            rows = rows[np.lexsort((~dry[rows], value[rows], time[rows]))]
            new = np.r_[True, (time[rows[1:]] != time[rows[:-1]]) | _differ(value[rows[1:]], value[rows[:-1]])]
            stands_for[rows] = rows[new][np.cumsum(new) - 1]
            rows = rows[new]
        # A point whose rows are already together and in order needs no copy of them.
        taken = slice(rows[0], rows[-1] + 1) if (np.diff(rows) == 1).all() else rows
        point = replace(point, load=point.load or "other") if loads else point
        series.append(Series(point, time[taken], corrected[taken], dry[taken], rows, value[taken], ahead[taken]))
    return series, stands_for


def checked_values(readings: pd.DataFrame) -> np.ndarray:
    """Each reading's corrected value where it has one, and else the value as it was read."""
    values = readings["corrected"].fillna(readings["value"]) if "corrected" in readings else readings["value"]
    return values.to_numpy(np.float64)


def _differ(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first != second) & ~(np.isnan(first) & np.isnan(second))
