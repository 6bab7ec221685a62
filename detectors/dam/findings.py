"""What the stages conclude, and how it becomes the flags, events and tables of a `Findings`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.flags import PASSED
from truegauge.detectors.stages import Findings
from truegauge.detectors.tables import TIME, typed_table

EVENT_COLUMNS = {
    "point": "str", "kind": "str", "start": TIME, "end": TIME,
    "size": "float64", "ongoing": "bool", "explanation": "str",
}  # fmt: skip
TABLES = {
    "distances": {
        "point": "str", "other": "str",
        "absolute": "float64", "increment": "float64", "growth_rate": "float64", "comprehensive": "float64",
    },
    "weights": {"distance": "str", "weight": "float64"},
    "silhouettes": {"c": "int64", "silhouette": "float64", "chosen": "bool"},
    "memberships": {"point": "str", "zone": "int64", "membership": "float64"},
    "zones": {"point": "str", "line": "str", "zone": "int64", "membership": "float64", "unit": "str"},
    "witnesses": {"point": "str", "witness": "str", "gain": "float64", "correlation": "float64"},
    "reachability": {
        "row": "int64", "position": "int64",
        "own": "float64", "corrected": "float64", "reachability": "float64", "candidate": "bool",
    },
    "lof": {"row": "int64", "lof": "float64", "confirmed": "bool"},
    "verdicts": {"row": "int64", "verdict": "str", "witnesses": "str"},
}  # fmt: skip


class Verdict(NamedTuple):
    """One flag, with its reason and its sentence, for some rows of the input."""

    rows: np.ndarray
    flag: int
    reason: str
    explanation: str
    witnesses: str = ""


class Event(NamedTuple):
    """Something that happened at a point. `start` and `end` are its first and last readings' times."""

    point: str
    kind: str
    start: int
    end: int
    size: float
    ongoing: bool
    explanation: str


@dataclass
class Outcome:
    """What a stage or a method found. A later verdict on a row replaces an earlier one.

    `expected` holds pairs of rows and the values expected there. A table left out of `tables` is empty.
    """

    verdicts: list[Verdict] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    expected: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def add(self, *others: "Outcome") -> "Outcome":
        for other in others:
            self.verdicts += other.verdicts
            self.events += other.events
            self.expected += other.expected
            self.tables |= other.tables
        return self

    def flags(self, count: int) -> np.ndarray:
        """The flag of each of `count` input rows."""
        flags = np.full(count, PASSED, np.int8)
        for verdict in self.verdicts:
            flags[verdict.rows] = verdict.flag
        return flags

    def expectations(self, count: int) -> np.ndarray:
        """The value expected in each of `count` input rows, or NaN."""
        return _column(self.expected, count)


def table_of(name: str, records: Iterable[Sequence[Any]]) -> pd.DataFrame:
    """The stage table `name`, from a tuple for each row."""
    return typed_table(TABLES[name], zip(*records, strict=True))


def assemble(outcome: Outcome, value: np.ndarray, stands_for: np.ndarray) -> Findings:
    """Give each input row the flag and evidence of the row that stands for it. Rows with no verdict pass."""
    tables = {name: outcome.tables[name] if name in outcome.tables else table_of(name, []) for name in TABLES}
    verdicts = outcome.verdicts
    numbers = np.full(len(value), -1, np.int32)
    for number, verdict in enumerate(verdicts):
        numbers[verdict.rows] = number
    evidence = {
        "expected": outcome.expectations(len(value)),
        **{name: _column([(tables[name]["row"], tables[name][name])], len(value)) for name in ("reachability", "lof")},
    }
    repeats = np.flatnonzero(stands_for != np.arange(len(value), dtype=np.int32))
    for column in (numbers, *evidence.values()):
        column[repeats] = column[stands_for[repeats]]

    flags = {
        "flag": np.array([*(verdict.flag for verdict in verdicts), PASSED], np.int8)[numbers],
        "reason": _text([verdict.reason for verdict in verdicts], numbers),
        "explanation": _text([verdict.explanation for verdict in verdicts], numbers),
        "expected": evidence["expected"],
        "deviation": value - evidence["expected"],
        "reachability": evidence["reachability"],
        "lof": evidence["lof"],
        "witnesses": _text([verdict.witnesses for verdict in verdicts], numbers),
    }
    events = sorted(outcome.events, key=lambda event: (event.point, event.start, event.kind))
    return Findings(pd.DataFrame(flags, copy=False), typed_table(EVENT_COLUMNS, zip(*events, strict=True)), tables)


def _column(pairs: Iterable[tuple[Any, Any]], count: int) -> np.ndarray:
    column = np.full(count, np.nan)
    for rows, values in pairs:
        column[np.asarray(rows)] = values
    return column


def _text(texts: list[str], numbers: np.ndarray) -> pd.Categorical:
    """The text of each row's verdict; none where the text is empty or the number is -1."""
    categories = sorted(set(texts) - {""})
    code_of = {text: code for code, text in enumerate(categories)}
    codes = np.array([*(code_of.get(text, -1) for text in texts), -1], np.int32)
    return pd.Categorical.from_codes(codes[numbers], pd.Index(categories, dtype="str"), validate=False)
