"""A lasting change as an event with its sentence, and as a verdict on its readings."""

import numpy as np

from truegauge.detectors.dam.classify.lasting.change import Change
from truegauge.detectors.dam.predict.behaviour import Model
from truegauge.detectors.flags import REVIEW
from truegauge.detectors.times import DAY, YEAR, duration, usual_interval
from truegauge.detectors.verdicts import Event, Outcome, Verdict

GAP_DAYS = 14  # a longer time without readings before a step is worth a mention


def told(change: Change, model: Model, expected: np.ndarray, loads: str, witnesses: list[str]) -> Outcome:
    """`loads` names those in the model. `expected` is in the point's unit, for each of its readings."""
    series, covered = model.series, slice(change.first, change.stop)
    amount, (start, end) = series.point.amount, series.time[[change.first, change.stop - 1]].tolist()
    length, ongoing, details = duration(end - start), change.stop == len(series), {}
    away = change.departure * model.step
    match change.kind:
        case "step":
            size, gap = change.offset * model.step, start - series.time[change.first - 1]
            across = (
                f" across {duration(gap)} without readings"
                if gap > max(GAP_DAYS * DAY, 3 * usual_interval(series.time[: change.first]))
                else ""
            )
            sentence = f"It stepped {_way(size)} by {amount(size)}{across}, and has stayed there."
        case "local-movement":
            size = change.height * model.step
            after = (
                "It is still away."
                if ongoing
                else "Then it held its new level."
                if change.offset
                else "Then it came back."
            )
            sentence = f"Over {length} it moved up to {amount(size)} {_side(size)} its expected value. {after}"
        case "drift":
            size = np.median(away[-3:])
            details = {"rate": size * YEAR / (end - start)}
            verb = "has drifted" if ongoing else "drifted"
            sentence = (
                f"Over {length} it {verb} {amount(size)} {_side(size)} its expected value, "
                f"which is {amount(details['rate'])} a year."
            )
        case "response-change":
            size = change.size
            how = f"{abs(size):.2g} times as far as" if size >= 0 else f"the other way, {-size:.2g} times as far as"
            sentence = f"For {length} it {'has moved' if ongoing else 'moved'} {how} its earlier behaviour predicts."
        case _:
            size = change.size * model.step
            sentence = (
                f"For {length} its readings {'have scattered' if ongoing else 'scattered'} by about {amount(size)}. "
                f"Before, they scattered by about {amount(change.usual * model.step)}."
            )
    if change.kind not in ("noise", "response-change"):
        if change.shared:
            sentence += " Its witnesses moved with it."
        elif witnesses:
            sentence += " Its witnesses do not account for this."
        sentence += f" It is not explained by {loads}." if loads else " No loads are recorded that could explain it."
    rows = series.rows[covered]
    return Outcome(
        [Verdict(rows, REVIEW, change.kind, sentence, ", ".join(witnesses))],
        [Event(series.point.name, change.kind, start, end, float(size), ongoing, sentence, details)],
        [("expected", rows, expected[covered])],
    )


def _way(size: float) -> str:
    return "up" if size > 0 else "down"


def _side(size: float) -> str:
    return "above" if size > 0 else "below"
