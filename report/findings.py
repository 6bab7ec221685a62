"""A point's or buoy's flags as a list that a person can go through and decide on."""

from typing import Any

import numpy as np

from truegauge.detectors.flags import PASSED, REVIEW
from truegauge.report.columns import Columns, take

DIGITS = {"expected": 7, "lof": 3, "wind_used": 3, "wave_used": 3}


def findings_of(readings: Columns, values: tuple[str, ...]) -> dict[str, Any]:
    """A column for each attribute of the findings, in order of their start.

    A finding is an episode for review, or else a run of readings with one flag and one sentence. Its value and
    sentence are its last reading's. A reading that shares its time with another stands alone, to be decided alone.
    """
    rows = np.flatnonzero((readings["flag"] != PASSED) | readings["reason"].astype(bool))
    same_time = np.diff(readings["time"]) == 0
    shared = (np.r_[same_time, False] | np.r_[False, same_time])[rows]
    noted = take(readings, rows)

    opens = np.ones(len(rows), bool)
    opens[1:] = (np.diff(rows) > 1) | shared[1:] | shared[:-1]
    for column in (noted["flag"], noted["reason"], noted["explanation"]):
        opens[1:] |= column[1:] != column[:-1]
    group = np.where((noted["flag"] == REVIEW) & ~shared, noted["episode"], -np.cumsum(opens))
    _, first, count = np.unique(group, return_index=True, return_counts=True)
    last = len(group) - 1 - np.unique(group[::-1], return_index=True)[1]
    order = np.argsort(first)
    first, last = first[order], last[order]

    wall = noted["wall"].view(np.int64)
    offset = (wall - noted["time"]) // 1_000_000
    columns = {
        "start": wall[first],
        "length": wall[last] - wall[first],
        "startOffset": offset[first],
        "endOffset": offset[last],
        "readings": count[order],
        "shared": shared[last],
        "flag": noted["flag"][last],
    }
    texts = {name: noted[name][last].tolist() for name in ("reason", "explanation", "witnesses") if name in noted}
    # As text, since JSON has no infinity.
    exact = {name: ["" if value != value else repr(value) for value in noted[name][last].tolist()] for name in values}
    scores = {name: _short(noted[name][last], digits) for name, digits in DIGITS.items() if name in noted}
    return columns | texts | exact | scores


def _short(values: np.ndarray, digits: int) -> list[float]:
    return [float(f"{value:.{digits}g}") for value in values.tolist()]
