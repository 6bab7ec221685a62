"""Twins: one gauge that is recorded twice, in two units or on two datums. It cannot confirm its own moves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.robust import quantile
from truegauge.detectors.dam.screen.scaled import Scaled
from truegauge.detectors.dam.series import Series
from truegauge.detectors.dam.zoning.distance import Distances
from truegauge.detectors.verdicts import Outcome

NEAREST = 3  # points with which each is compared
LEAST_COMMON = 12  # readings
AGREEING = 0.95  # share of their common readings
MOST_DECIMALS = 6


class Twin(NamedTuple):
    """Point number `second` reads `gain` times what `first` reads, plus `datum`, to within `tolerance`."""

    first: int
    second: int
    gain: float
    datum: float
    tolerance: float


def find_twins(points: Sequence[Scaled], distances: Distances) -> list[Twin]:
    """Each point that the register or its readings show to be another. The longest record stands for a gauge."""
    number_of = {one.point.name: number for number, one in enumerate(points)}
    named = {one.point.same_as for one in points}
    order = sorted(range(len(points)), key=lambda at: (points[at].point.name not in named, -len(points[at])))
    nearest = distances.landmarks[np.argsort(distances.comprehensive, axis=1, kind="stable")[:, : NEAREST + 1]]
    first_of: dict[int, int] = {}
    twins = []
    for second in order:
        first_of[second], registered = second, number_of.get(points[second].point.same_as)
        for other in nearest[second].tolist() if registered is None else [registered]:
            first = first_of.get(other, second)
            if first != second and (line := _line(points[first].series, points[second].series, registered is not None)):
                twins.append(Twin(first, second, *line))
                first_of[second] = first
                break
    return twins


def as_its_twin(twin: Twin, first: Series, second: Series, of_first: Outcome, of_second: Outcome) -> Outcome:
    """The second point's outcome: the first's verdicts and no events where they agree, and its own elsewhere."""
    times, mine, theirs = np.intersect1d(second.time, first.time, return_indices=True)
    agree = np.abs(second.value[mine] - twin.gain * first.value[theirs] - twin.datum) <= twin.tolerance
    row_of = dict(zip(first.rows[theirs[agree]].tolist(), second.rows[mine[agree]].tolist(), strict=True))
    copied, copied_times = set(row_of.values()), set(times[agree].tolist())
    events = [event for event in of_second.events if event.start not in copied_times]
    outcome = Outcome(events=events, evidence=of_second.evidence)
    for verdict in of_second.verdicts:
        if rows := [row for row in verdict.rows.tolist() if row not in copied]:
            outcome.verdicts.append(verdict._replace(rows=np.array(rows)))
    for verdict in of_first.verdicts:
        if rows := [row_of[row] for row in verdict.rows.tolist() if row in row_of]:
            sentence = f"The same gauge as {first.point.name}. There: {verdict.explanation}"
            outcome.verdicts.append(verdict._replace(rows=np.array(rows), explanation=sentence))
    return outcome


def _line(first: Series, second: Series, registered: bool) -> tuple[float, float, float] | None:
    """The gain, datum and tolerance, if the two differ by no more than their rounding, which hides no scatter."""
    place = np.searchsorted(first.time, second.time).clip(max=len(first) - 1)
    common = first.time[place] == second.time
    x, y = first.value[place[common]], second.value[common]
    if len(x) < LEAST_COMMON:
        return (1.0, 0.0, -1.0) if registered else None
    alike = np.sign(np.diff(x, 2) * np.diff(y, 2))
    if not registered and abs(alike.sum()) <= 0.75 * np.abs(alike).sum():  # a quick way out for nearly all pairs
        return None
    fitted = np.ones(len(x), bool)
    for _ in range(3):
        centred = x[fitted] - x[fitted].mean()
        gain = centred @ y[fitted] / (centred @ centred + 1e-200)
        datum = y[fitted].mean() - gain * x[fitted].mean()
        misfit = np.abs(y - gain * x - datum)
        usual = quantile(misfit, AGREEING)
        fitted = misfit <= usual
    if registered:
        return gain, datum, 3 * usual + _rounding(y)
    if not usual < quantile(np.abs(np.diff(y, 2)), 0.9) / 3:
        return None
    rounding = _rounding(y) + abs(gain) * _rounding(x)
    return (gain, datum, rounding) if usual <= 0.6 * rounding else None


def _rounding(value: np.ndarray) -> float:
    """The last decimal place that is written, or what single precision keeps."""
    least = 1e-7 * np.abs(value).max()
    written = (np.abs(value - value.round(places)).max() <= 1e-5 * least for places in range(MOST_DECIMALS))
    return max(10.0 ** -next((places for places, whole in enumerate(written) if whole), MOST_DECIMALS), least)
