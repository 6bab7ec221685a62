"""What checks conclude, for dams and buoys alike, and how it becomes a table of flags and a table of events."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.catalogue import CATALOGUE
from truegauge.detectors.flags import PASSED
from truegauge.detectors.tables import TIME, typed_table

EVENT_COLUMNS = {"kind": "str", "start": TIME, "end": TIME, "size": "float64", "ongoing": "bool", "explanation": "str"}


class Verdict(NamedTuple):
    """A flag and its reason for some rows of the input, with one sentence for them all or one for each."""

    rows: np.ndarray
    flag: int
    reason: str
    explanation: str | Sequence[str]
    witnesses: str = ""


class Event(NamedTuple):
    """Something that happened at a point or buoy. `start` and `end` are its first and last readings' times."""

    name: str
    kind: str
    start: int
    end: int
    size: float
    ongoing: bool
    explanation: str
    details: Mapping[str, Any] = {}
    """Further columns of the events table, such as a drift's rate."""


@dataclass
class Outcome:
    """What a check or a stage found. `evidence` holds a column's name, some rows, and their numbers in it."""

    verdicts: list[Verdict] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    evidence: list[tuple[str, np.ndarray, np.ndarray]] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def add(self, *others: "Outcome") -> "Outcome":
        for other in others:
            self.verdicts += other.verdicts
            self.events += other.events
            self.evidence += other.evidence
            self.tables |= other.tables
        return self

    def column(self, name: str, count: int) -> np.ndarray:
        """One column of evidence for `count` input rows: the last number given for each, or NaN."""
        numbers = np.full(count, np.nan)
        for column, rows, values in self.evidence:
            if column == name:
                numbers[rows] = values
        return numbers

    def flags(self, kind: str, count: int) -> np.ndarray:
        """The flag of each of `count` input rows."""
        flags = np.full(count, PASSED, np.int8)
        for verdict in self.in_rising_precedence(kind):
            flags[verdict.rows] = verdict.flag
        return flags

    def in_rising_precedence(self, kind: str) -> list[Verdict]:
        """The verdicts, each before any that replaces it. Of two with one reason, the later holds."""
        rank = {reason: -place for place, reason in enumerate(CATALOGUE[kind])}
        return sorted(self.verdicts, key=lambda verdict: rank[verdict.reason])


def flags_table(kind: str, outcome: Outcome, stands_for: np.ndarray, evidence: Iterable[str]) -> pd.DataFrame:
    """Flag, reason, explanation and `evidence` for each input row. A row with no verdict passes.

    The same reading twice is one reading: `stands_for` gives, for each row, the row that was judged in its place.
    """
    count, verdicts = len(stands_for), outcome.in_rising_precedence(kind)
    holding, said = np.full((2, count), -1, np.int32)
    sentences: list[str] = []
    for number, verdict in enumerate(verdicts):
        own = [verdict.explanation] if isinstance(verdict.explanation, str) else verdict.explanation
        holding[verdict.rows], said[verdict.rows] = number, len(sentences) + np.arange(len(own))
        sentences += own
    repeats = np.flatnonzero(stands_for != np.arange(count, dtype=np.int32))

    def repeated(column: np.ndarray) -> np.ndarray:
        column[repeats] = column[stands_for[repeats]]
        return column

    columns = {
        "flag": np.array([*(verdict.flag for verdict in verdicts), PASSED], np.int8)[repeated(holding)],
        "reason": _text([verdict.reason for verdict in verdicts], holding),
        "explanation": _text(sentences, repeated(said)),
    }
    for name in evidence:
        named = name == "witnesses"
        columns[name] = (
            _text([v.witnesses for v in verdicts], holding) if named else repeated(outcome.column(name, count))
        )
    return pd.DataFrame(columns, copy=False)


def events_table(name: str, events: Iterable[Event], details: Mapping[str, str]) -> pd.DataFrame:
    """Events in order of name, start and kind. `name` heads the first column; `details` has the last ones' types."""
    ordered = sorted(events, key=lambda event: (event.name, event.start, event.kind))
    rows = [(*event[:-1], *(event.details.get(column) for column in details)) for event in ordered]
    return typed_table({name: "str", **EVENT_COLUMNS, **details}, zip(*rows, strict=True))


def _text(texts: list[str], numbers: np.ndarray) -> pd.Categorical:
    """The text with each row's number; none where the text is empty or the number is -1."""
    categories = sorted(set(texts) - {""})
    code_of = {text: code for code, text in enumerate(categories)}
    codes = np.array([*(code_of.get(text, -1) for text in texts), -1], np.int32)
    return pd.Categorical.from_codes(codes[numbers], pd.Index(categories, dtype="str"), validate=False)
