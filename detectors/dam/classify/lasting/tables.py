"""The model's evidence: each reading's expected value with its band and its parts, and a line about each model."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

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
    """For each reading of a point, the expected value in its unit, and the rest in its usual steps."""

    value: np.ndarray
    trend: np.ndarray
    witnesses: np.ndarray
    band: np.ndarray
    miss: np.ndarray
    """What neither the model nor a lasting change accounts for."""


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
        away = miss.copy()
        for change in (each for each in changes[point] if each.kind != "noise"):
            away[change.first : change.stop] = change.departure
        shared, width = theirs[rows[point], point], np.hypot(band[weeks.of[point], point], BAND * model.doubt)
        trend = model.value - away - model.predicted - shared
        found.append(Expected(model.series.value - model.step * away, trend, shared, width, miss))
    return found


def tables(residuals: Residuals, expected: Sequence[Expected]) -> dict[str, pd.DataFrame]:
    """The tables `behaviour` and `models`."""
    models, terms = residuals.models, residuals.terms
    counts = [len(model.day) for model in models]
    numbers, delays, lines = np.empty((len(NUMBERS), sum(counts))), _delays(models, terms), []
    for point, (model, each, stop) in enumerate(zip(models, expected, np.cumsum(counts), strict=True)):
        # Each part starts from nothing at the first reading.
        own, start = numbers[:, stop - counts[point] : stop], each.trend[0]
        own[1], own[3:-2], own[-2], own[-1] = each.band, model.parts, each.trend - start, each.witnesses
        own[1:] *= model.step
        own[0], own[2] = each.value, model.series.value[0] + model.step * start
        spread = model.series.value.std()
        used = own[3:-1].std(axis=1) > LEAST_PART * spread
        lines.append((
            model.series.point.name,
            ", ".join(compress(NUMBERS[3:-1], used)),
            ";".join(residuals.witness_names(point, -1)),
            *np.where(used[: len(LOADS)], delays[point], np.nan),
            model.coefficients[-1, 0] * model.step,
            own[1, -1] / BAND,
            max(1 - each.miss @ each.miss / counts[point] * (model.step / spread) ** 2, 0),
        ))  # fmt: skip
    numbers[3:-2][~np.isin(PARTS, terms.part)] = np.nan
    names = pd.Index([model.series.point.name for model in models], dtype="str")
    behaviour = pd.DataFrame(numbers.T, columns=list(NUMBERS), copy=False)
    behaviour.insert(0, "time", np.concatenate([model.series.time for model in models]).view(TIME))
    behaviour.insert(0, "point", pd.Categorical.from_codes(np.repeat(np.arange(len(models)), counts), names))
    return {"behaviour": behaviour, "models": typed_table(MODELS, zip(*lines, strict=True))}


def no_tables() -> dict[str, pd.DataFrame]:
    return {"behaviour": typed_table(BEHAVIOUR, []), "models": typed_table(MODELS, [])}


def _delays(models: Sequence[Model], terms: Terms) -> np.ndarray:
    """For each point and load, the half-life with which the load changes most like its part in the latest model."""
    changes, latest = np.diff(terms.values[-4 * 365 :: 10], axis=0), np.array([m.coefficients[-1] for m in models])
    delays = np.full((len(models), len(LOADS)), np.nan)
    for number, load in enumerate(LOADS):
        if (plain := terms.plain & (terms.part == load)).any() and len(changes) > 1:
            parts = (latest * (terms.part == load)) @ changes.T
            likeness = np.abs(parts @ changes[:, plain]) / np.linalg.norm(changes[:, plain], axis=0)
            delays[:, number] = terms.half_life[plain][np.nan_to_num(likeness).argmax(axis=1)]
    return delays
