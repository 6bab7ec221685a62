"""A point's or buoy's flags as a list that a person can go through and decide on."""

from typing import Any

import numpy as np

from truegauge.detectors.flags import PASSED, REVIEW
from truegauge.report.columns import Columns, take

DECIDED = ["accepted-on-review", "rejected-on-review"]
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

    spans = _spans(noted, first, last)
    columns = {
        "readings": count[order],
        "shared": shared[last],
        "flag": noted["flag"][last],
        "parts": _parts(noted, group, first, last, count[order]),
    }
    texts = {name: noted[name][last].tolist() for name in ("reason", "explanation", "witnesses") if name in noted}
    # As text, since JSON has no infinity.
    exact = {name: ["" if value != value else repr(value) for value in noted[name][last].tolist()] for name in values}
    scores = {name: _short(noted[name][last], digits) for name, digits in DIGITS.items() if name in noted}
    return spans | columns | texts | exact | scores


def _spans(noted: Columns, first: np.ndarray, last: np.ndarray) -> Columns:
    """Microseconds on the site's clock, with that clock's offsets in seconds."""
    start, end = (noted["wall"][rows].view(np.int64) for rows in (first, last))
    offsets = {"startOffset": start - noted["time"][first], "endOffset": end - noted["time"][last]}
    return {"start": start, "duration": end - start} | {name: offset // 1_000_000 for name, offset in offsets.items()}


def _parts(
    noted: Columns, group: np.ndarray, first: np.ndarray, last: np.ndarray, count: np.ndarray
) -> list[Columns | None]:
    """A decision names a span and a flag. An episode with another's readings in its span is decided part by part."""
    contested = (noted["flag"] == REVIEW) | np.isin(noted["reason"], DECIDED)
    before = np.r_[0, np.cumsum(contested)]
    parts: list[Columns | None] = [None] * len(first)
    for finding in np.flatnonzero(before[last + 1] - before[first] > count):
        span = first[finding] + np.flatnonzero(contested[first[finding] : last[finding] + 1])
        edges = np.diff(np.r_[0, group[span] == group[span[0]], 0])
        parts[finding] = _spans(noted, span[edges[:-1] > 0], span[edges[1:] < 0])
    return parts


def _short(values: np.ndarray, digits: int) -> list[float]:
    return [float(f"{value:.{digits}g}") for value in values.tolist()]
