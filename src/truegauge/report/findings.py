"""A point's or buoy's flags as a list that a person can go through and decide on."""

from typing import Any

import numpy as np

from truegauge.detectors.flags import PASSED, REVIEW
from truegauge.report.columns import Columns, take

DIGITS = {"expected": 9, "lof": 3, "wind_used": 3, "wave_used": 3}


def findings_of(readings: Columns) -> dict[str, Any]:
    """A column for each attribute of the findings, in order of their start.

    A finding is a run of readings with one flag and one sentence or, if they await review, one reason. Its sentence is
    its last reading's. A reading that shares its time with another stands alone, to be decided alone.
    """
    rows = np.flatnonzero((readings["flag"] != PASSED) | readings["reason"].astype(bool))
    same_time = np.diff(readings["time"]) == 0
    shared = (np.r_[same_time, False] | np.r_[False, same_time])[rows]
    noted = take(readings, rows)

    opens = np.ones(len(rows) + 1, bool)
    opens[1:-1] = (np.diff(rows) > 1) | shared[1:] | shared[:-1]
    for column in (noted["flag"], noted["reason"], np.where(noted["flag"] == REVIEW, "", noted["explanation"])):
        opens[1:-1] |= column[1:] != column[:-1]
    first, last = np.flatnonzero(opens[:-1]), np.flatnonzero(opens[1:])
    told = _most_telling(noted, np.cumsum(opens[:-1]) - 1, last)

    columns = {"readings": last - first + 1, "shared": shared[last], "flag": noted["flag"][last]}
    texts = {name: noted[name][told].tolist() for name in ("reason", "explanation", "witnesses") if name in noted}
    values = {"value": "raw", "corrected": "value"} if "raw" in noted else {"lat": "lat", "lon": "lon"}
    exact = {name: _as_text(noted[column][told]) for name, column in values.items()}
    scores = {name: _short(noted[name][told], digits) for name, digits in DIGITS.items() if name in noted}
    return _spans(noted, first, last) | columns | texts | exact | scores


def _most_telling(noted: Columns, finding: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Each finding's reading whose numbers go with its sentence: the farthest from what was expected, or the last."""
    if "expected" not in noted:
        return last
    has_sentence = noted["explanation"] == noted["explanation"][last][finding]
    with np.errstate(invalid="ignore", over="ignore"):
        away = np.nan_to_num(np.abs(noted["value"] - noted["expected"]))
    return np.lexsort((away, has_sentence, finding))[last]


def _spans(noted: Columns, first: np.ndarray, last: np.ndarray) -> Columns:
    """Microseconds on the site's clock, with that clock's offsets in seconds."""
    start, end = (noted["wall"][rows].view(np.int64) for rows in (first, last))
    offsets = {"startOffset": start - noted["time"][first], "endOffset": end - noted["time"][last]}
    return {"start": start, "duration": end - start} | {name: offset // 1_000_000 for name, offset in offsets.items()}


def _as_text(values: np.ndarray) -> list[str]:
    """JSON has no infinity."""
    return ["" if value != value else repr(value) for value in values.tolist()]


def _short(values: np.ndarray, digits: int) -> list[float]:
    return [float(f"{value:.{digits}g}") for value in values.tolist()]
