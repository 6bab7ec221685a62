"""The consensus of the score, the witnesses and the loads on each departure of one point.

The case has a flag, and the checks for that flag give the reason. Each is a function that is named for its finding,
and gives a sentence if the finding holds. Where several hold, the catalogue's order decides.
"""

from collections.abc import Callable

import numpy as np

from truegauge.detectors.dam.classify.case import Case
from truegauge.detectors.dam.classify.departures import find_departures
from truegauge.detectors.dam.classify.evidence import Evidence
from truegauge.detectors.dam.classify.support import support_for
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.flags import GROSS_ERROR, PASSED, REVIEW
from truegauge.detectors.verdicts import Event, Outcome, Verdict


def spike(case: Case) -> str | None:
    return f"{case.off}; the next reading is back." if case.count == 1 else None


def sign_slip(case: Case) -> str | None:
    return f"{case.off}; with the other sign it would fit." if case.fits_times(-1) else None


def decimal_slip(case: Case) -> str | None:
    fits = case.fits_times(10, 0.1, 100, 0.01, 1000, 0.001)
    return f"{case.off}; with the decimal point moved it would fit." if fits else None


def burst(case: Case) -> str | None:
    return f"{case.off}; {case.run} jump there and straight back." if case.count > 1 else None


def newest_reading(case: Case) -> str | None:
    doubt = "only later readings can tell an error from the start of a movement"
    return f"{case.off}; {doubt}." if case.is_newest else None


def first_reading(case: Case) -> str | None:
    doubt = "no earlier reading can tell an error from a movement"
    return f"{case.off}; {doubt}." if case.departure.start == 0 else None


def after_rain(case: Case) -> str | None:
    if storm := case.support.storm:
        return f"{case.off}; it follows {case.cause(storm)}, so it may be real."
    return None


def not_alone(case: Case) -> str | None:
    if others := case.support.others:
        jumped = "another point jumped" if others == 1 else f"{others} other points jumped"
        return f"{case.off}; {jumped} with it, but not by what would explain it."
    return None


def excursion(case: Case) -> str | None:
    return f"{case.off}; the point is off for {case.run}, and may have moved." if case.count > 1 else None


def no_clean_return(case: Case) -> str | None:
    doubt = "a reading beside it is off the same way, so the point may have moved"
    return f"{case.off}; {doubt}." if case.lingers else None


def recurring_peak(case: Case) -> str | None:
    doubt = "the point often peaks this way, so it may be real"
    return f"{case.off}; {doubt}." if case.recurs else None


def borderline(case: Case) -> str | None:
    return f"{case.off}; it is not clear whether that is an error."


def load_response(case: Case) -> str | None:
    return f"{case.stands_out}, after {case.cause(load)}." if (load := case.support.load) else None


def zone_response(case: Case) -> str | None:
    if (left := case.support.left) is None or case.support.load:
        return None
    return f"{case.stands_out}, but its witnesses moved with it and explain all but {case.amount(left)}."


CHECKS: dict[int, tuple[Callable[[Case], str | None], ...]] = {
    GROSS_ERROR: (spike, sign_slip, decimal_slip, burst),
    REVIEW: (
        newest_reading,
        first_reading,
        after_rain,
        not_alone,
        excursion,
        no_clean_return,
        recurring_peak,
        borderline,
    ),
    PASSED: (load_response, zone_response),
}


def judge(evidence: Evidence, settings: DamSettings) -> tuple[Outcome, np.ndarray]:
    """The verdicts on one point, and the readings that the score took for errors."""
    predictions, point = evidence.predictions, evidence.predictions.point
    departures, confirmed = find_departures(evidence, settings)
    outcome, residual = Outcome(), predictions.best.residual.copy()
    for departure, support in zip(departures, support_for(departures, predictions), strict=True):
        case, readings = Case(departure, support, evidence, settings), slice(departure.start, departure.stop)
        for check in CHECKS[flag := case.flag]:
            if sentence := check(case):
                reason = check.__name__.replace("_", "-")
                outcome.verdicts.append(Verdict(point.series.rows[readings], flag, reason, sentence, case.witnesses))
                residual[readings] = departure.offsets
                if flag == PASSED:
                    _report(outcome.events, case, reason, sentence)
    outcome.evidence.append(("expected", point.series.rows, point.series.value - residual * point.unit))
    return outcome, confirmed


def _report(events: list[Event], case: Case, kind: str, sentence: str) -> None:
    """Responses at readings that follow each other are one event, with the size and the sentence of the largest."""
    point, departure = case.point, case.departure
    start, end = point.time[departure.start], point.time[departure.stop - 1]
    event = Event(point.point.name, kind, start, end, case.support.size * point.unit, case.is_newest, sentence)
    if events and events[-1].kind == kind and events[-1].end == point.time[departure.start - 1]:
        earlier = events.pop()
        event = max(earlier, event, key=lambda one: abs(one.size))._replace(
            start=earlier.start, end=end, ongoing=event.ongoing
        )
    events.append(event)
