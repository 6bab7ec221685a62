"""The paper's last step: an outlier is real if a like point has one at about the same time."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.paper.settings import PaperSettings
from truegauge.detectors.dam.points import Point
from truegauge.detectors.dam.series import Series
from truegauge.detectors.dam.tables import table_of
from truegauge.detectors.errors import InputError
from truegauge.detectors.flags import GROSS_ERROR, PASSED
from truegauge.detectors.times import DAY
from truegauge.detectors.verdicts import Event, Outcome, Verdict
from truegauge.detectors.wording import counted

WITNESSES_NAMED = 5


class Outliers(NamedTuple):
    """One point's confirmed outliers, in order of time."""

    point: Point
    numbers: np.ndarray  # places in the point's series
    rows: np.ndarray
    time: np.ndarray
    expected: np.ndarray
    deviation: np.ndarray

    @classmethod
    def of(cls, series: Series, value: np.ndarray, confirmed: np.ndarray) -> "Outliers":
        """The paper expects no value. As evidence for the reader, we give the line through the readings around."""
        numbers, others = np.flatnonzero(confirmed), np.flatnonzero(~confirmed | confirmed.all())
        expected = np.interp(numbers, others, value[others])
        return cls(
            series.point, numbers, series.rows[numbers], series.time[numbers], expected, value[numbers] - expected
        )


def partners_of(names: Sequence[str], pairs: Sequence[tuple[str, str]]) -> dict[int, list[int]]:
    """For each point that is named in a pair, the numbers of the points paired with it."""
    number_of = {name: number for number, name in enumerate(names)}
    partners: dict[int, list[int]] = {}
    for first, second in pairs:
        if first == second:
            raise InputError(f"paper.pairs: {first!r} is paired with itself. Name two points.")
        for name in (first, second):
            if name not in number_of:
                raise InputError(f"paper.pairs: no point with enough readings is named {name!r}. Check its spelling.")
        partners.setdefault(number_of[first], []).append(number_of[second])
        partners.setdefault(number_of[second], []).append(number_of[first])
    return partners


def compare_times(
    outliers: Sequence[Outliers], zone: np.ndarray, partners: dict[int, list[int]], settings: PaperSettings
) -> Outcome:
    """Compare each point with its partners, else with its zone's other lines, else with the rest of its own line."""
    names = np.array([found.point.name for found in outliers], object)
    line = np.unique([found.point.line for found in outliers], return_inverse=True)[1]
    time = np.concatenate([found.time for found in outliers])
    by_time = np.argsort(time, kind="stable")
    time, owner = time[by_time], np.repeat(np.arange(len(names)), [len(found.time) for found in outliers])[by_time]
    lag = round(settings.lag_days * DAY)

    outcome = Outcome(evidence=[("expected", found.rows, found.expected) for found in outliers])
    for number, found in enumerate(outliers):
        if number in partners:
            compared = np.isin(np.arange(len(names)), partners[number])
        else:
            compared = (zone == zone[number]) & (line != line[number])
            compared = compared if compared.any() else zone == zone[number]
            compared[number] = False
        heard = compared[owner]
        others, starts, stops = owner[heard], *np.searchsorted(time[heard], [found.time - lag, found.time + lag + 1])
        witnesses = [names[np.unique(others[start:stop])] for start, stop in zip(starts, stops, strict=True)]
        outcome.add(_judge(found, witnesses, int(compared.sum()), settings.lag_days))
    verdicts = [(verdict.rows[0], verdict.reason, verdict.witnesses) for verdict in outcome.verdicts]
    outcome.tables["verdicts"] = table_of("verdicts", verdicts)
    return outcome


def _judge(found: Outliers, witnesses: Sequence[np.ndarray], compared: int, lag_days: float) -> Outcome:
    within, outcome = f"within {counted(lag_days, 'day')}", Outcome()
    alone = f"none was found {within} at the {counted(compared, 'point')} compared with it"
    for rows, deviation, names in zip(found.rows[:, None], found.deviation, witnesses, strict=True):
        side = "above" if deviation > 0 else "below"
        off = f"An outlier {found.point.amount(deviation)} {side} the line through the readings around it"
        if len(names):
            sentence = f"{off}, but {counted(len(names), 'point')} compared with it also had one {within}."
            verdict = Verdict(rows, PASSED, "zone-response", sentence, ", ".join(names[:WITNESSES_NAMED]))
        else:
            sentence = f"{off}; {alone if compared else 'its zone has no other point to compare it with'}."
            verdict = Verdict(rows, GROSS_ERROR, "outlier", sentence)
        outcome.verdicts.append(verdict)

    # Kept outliers that follow each other are one event.
    kept = np.flatnonzero([len(names) for names in witnesses])
    for _, group in groupby(enumerate(kept), lambda pair: found.numbers[pair[1]] - pair[0]):
        run = [index for _, index in group]
        peak = max(run, key=lambda index: abs(found.deviation[index]))
        start, end, sentence = found.time[run[0]], found.time[run[-1]], str(outcome.verdicts[peak].explanation)
        outcome.events.append(
            Event(found.point.name, "zone-response", start, end, found.deviation[peak], False, sentence)
        )
    return outcome
