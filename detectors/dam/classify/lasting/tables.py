"""The model's evidence: each reading's expected value with its band and its parts, and a line about each model."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.dam.classify.lasting.change import Change
from truegauge.detectors.dam.lasting_weeks import WEEK_DAYS, YEAR_WEEKS, mean_over, usual
from truegauge.detectors.dam.predict.behaviour import Model
from truegauge.detectors.dam.predict.behaviour_residuals import Residuals
from truegauge.detectors.dam.predict.load_terms import PARTS, Terms
from truegauge.detectors.tables import TIME, typed_table

LOADS = PARTS[:-1]
NUMBERS = ("expected", "band", "base", *PARTS, "trend", "witnesses")
BEHAVIOUR = {"point": "category", "time": TIME, **dict.fromkeys(NUMBERS, "float64")}
MODELS = {
    **dict.fromkeys(("point", "terms", "witnesses"), "str"),
    **dict.fromkeys((*(f"{load}_delay" for load in LOADS), "trend", "scale", "explained"), "float64"),
}
TREND_WEEKS = 27  # the part due to time is the residual's mean over this time
BAND = 3  # standard deviations
SPREAD = np.sqrt(np.pi / 2)  # the standard deviation of normal scatter, over its mean size
LEAST_PART = 0.1  # a part that moves less than this share of the readings' spread is not named as a term


class Expected(NamedTuple):
    """For each reading of a point, in its usual steps. The model's own parts come on top of these."""

    trend: np.ndarray
    witnesses: np.ndarray
    band: np.ndarray
    miss: np.ndarray
    """What neither the model nor a lasting change accounts for."""

    def value(self, model: Model) -> np.ndarray:
        """The expected value in the point's unit."""
        return np.asarray(model.series.value[0] + model.step * (model.predicted + self.trend + self.witnesses))


def expectations(residuals: Residuals, changes: Sequence[Sequence[Change]]) -> list[Expected]:
    """What is expected at each point. While a change lasts it is left out, and what remains of it joins the trend."""
    weeks, models, half = residuals.weeks, residuals.models, TREND_WEEKS // 2
    left = [
        own - sum(each.effect(len(own)) for each in found if each.kind != "step")
        for own, found in zip(residuals.own, changes, strict=True)
    ]
    smooth = mean_over(np.pad(weeks.table(left), ((0, half), (0, 0)), constant_values=np.nan), TREND_WEEKS)[half:]
    days = np.flatnonzero(np.bincount(np.concatenate([model.day for model in models]) - weeks.first * WEEK_DAYS))
    rows = [np.searchsorted(days, model.day - weeks.first * WEEK_DAYS) for model in models]
    moves = np.full((len(days), len(models)), np.nan)
    for point, row in enumerate(rows):
        moves[row, point] = left[point] - smooth[weeks.of[point], point]
    theirs = residuals.witnesses.shared(moves, days // WEEK_DAYS)
    misses = [moves[row, point] - theirs[row, point] for point, row in enumerate(rows)]
    scale = SPREAD * usual(weeks.table(map(np.abs, misses)), 0.7, years=2, before=0, first=YEAR_WEEKS)
    band = BAND * np.fmax(scale, [model.resolution / 2 for model in models])

    found = []
    for point, (model, miss) in enumerate(zip(models, misses, strict=True)):
        inside = np.zeros(len(miss), bool)
        away = np.zeros(len(miss))
        for change in (each for each in changes[point] if each.kind != "noise"):
            covered = slice(change.first, change.stop)
            away[covered], inside[covered] = change.departure, True
        shared = theirs[rows[point], point]
        trend = model.value - model.predicted - shared - np.where(inside, away, miss)
        found.append(Expected(trend, shared, np.hypot(band[weeks.of[point], point], BAND * model.doubt), miss))
    return found


def tables(residuals: Residuals, expected: Sequence[Expected]) -> dict[str, pd.DataFrame]:
    """The tables `behaviour` and `models`."""
    models, terms = residuals.models, residuals.terms
    counts = [len(model.day) for model in models]
    numbers = np.empty((len(NUMBERS), sum(counts)))
    unused = np.where(np.isin(PARTS, terms.part), 1, np.nan)[:, None]
    lines = []
    for point, (model, each, stop) in enumerate(zip(models, expected, np.cumsum(counts), strict=True)):
        # Each part starts from nothing at the first reading.
        base = np.full(counts[point], model.series.value[0] / model.step + each.trend[0])
        parts = [each.band, base, *(model.parts.T * unused), each.trend - each.trend[0], each.witnesses]
        numbers[0, stop - counts[point] : stop] = each.value(model)
        numbers[1:, stop - counts[point] : stop] = model.step * np.array(parts)
        witnesses = residuals.witness_names(point, -1)
        lines.append(_line(model, each, terms, witnesses))
    names = pd.Index([model.series.point.name for model in models], dtype="str")
    behaviour = pd.DataFrame(numbers.T, columns=list(NUMBERS), copy=False)
    behaviour.insert(0, "time", np.concatenate([model.series.time for model in models]).view(TIME))
    behaviour.insert(0, "point", pd.Categorical.from_codes(np.repeat(np.arange(len(models)), counts), names))
    return {"behaviour": behaviour, "models": typed_table(MODELS, zip(*lines, strict=True))}


def no_tables() -> dict[str, pd.DataFrame]:
    return {"behaviour": typed_table(BEHAVIOUR, []), "models": typed_table(MODELS, [])}


def _line(model: Model, expected: Expected, terms: Terms, witnesses: list[str]) -> tuple[Any, ...]:
    spread = model.value.std()
    parts = {**dict(zip(PARTS, model.parts.T, strict=True)), "trend": expected.trend}
    used = [name for name, part in parts.items() if part.std() > LEAST_PART * spread]
    return (
        model.series.point.name,
        ", ".join(used),
        ";".join(witnesses),
        *(_delay(model, load, terms) if load in used else np.nan for load in LOADS),
        model.coefficients[-1, 0] * model.step,
        expected.band[-1] / BAND * model.step,
        max(1 - np.mean(expected.miss**2) / spread**2, 0),
    )


def _delay(model: Model, load: str, terms: Terms) -> float:
    """The half-life with which the load, delayed, changes most like its part in the latest model."""
    values, plain = terms.values[-4 * 365 :: 10], terms.plain & (terms.part == load)
    if not plain.any() or len(values) < 3:
        return np.nan
    changes = np.diff(values, axis=0)
    part = changes @ (model.coefficients[-1] * (terms.part == load))
    likeness = np.abs(part @ changes[:, plain]) / np.linalg.norm(changes[:, plain], axis=0)
    return float(terms.half_life[plain][np.nan_to_num(likeness).argmax()])
