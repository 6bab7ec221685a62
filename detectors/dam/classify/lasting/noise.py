"""Noise: readings that zigzag far more than they used to."""

from collections.abc import Iterator, Sequence

import numpy as np

from truegauge.detectors.dam.classify.lasting.change import Change
from truegauge.detectors.dam.classify.lasting.spells import LEAST_WEEKS, WINDOW, Ratio, spells
from truegauge.detectors.dam.lasting_weeks import mean_over, usual
from truegauge.detectors.dam.predict.behaviour_residuals import Residuals

# Scatter over change between readings is 0.87 for pure noise, 0.5 for a random walk, and 0 for a smooth curve.
ZIGZAG = 0.5
# The limit is this many times the usual scatter, times this power of how far the scatter has swung in earlier years.
SWING_TIMES, SWING_POWER = 1.5, 0.85
DEVIATION = 1.4826 / np.sqrt(1.5)  # the standard deviation of pure noise, over its median scatter
LEAST_DEVIATION = 1.5  # usual steps of the whole record. Less is only the end of a quiet time


def noise(residuals: Residuals, known: Sequence[Change]) -> Iterator[Change]:
    """`known` are movements already found, whose edges are no scatter."""
    weeks, models = residuals.weeks, residuals.models
    # A load that zigzags makes no noise, nor does a model that is wrong about it.
    scatters = [
        np.minimum(_scatter(model.value), _scatter(own)) for model, own in zip(models, residuals.own, strict=True)
    ]
    # Roots are averaged, so that a storm or a stray error counts for little.
    scatter = weeks.table(np.sqrt(each + model.resolution / 8) for each, model in zip(scatters, models, strict=True))
    for move in known:
        scatter[weeks.of[move.point][move.first - 1 : move.stop + 1], move.point] = np.nan
    change = mean_over(weeks.table(np.sqrt(np.abs(np.diff(m.value, prepend=0))) for m in models), WINDOW, LEAST_WEEKS)
    # A point that is read less often than before wanders farther between readings.
    apart = weeks.table(np.diff(model.day, prepend=model.day[0] - 1) ** 0.25 for model in models)
    sparser = np.fmax(mean_over(apart, WINDOW) / usual(apart, 0.7, years=2, before=WINDOW), 1)
    ratio = Ratio(scatter, sparser)
    high, low = (usual(ratio.now, share, years=5, before=WINDOW) ** 2 for share in (0.9, 0.1))
    times = np.maximum(residuals.settings.noise_ratio, SWING_TIMES * (high / low) ** SWING_POWER)
    # Few readings must show more.
    score = (ratio.now / ratio.usual) ** 2 / (times * (1 + 3 / ratio.weeks)) * residuals.sensitivity
    for point, first, stop, _ in spells(residuals, np.where(ratio.now**2 > ZIGZAG * change**2, score, 0), ratio):
        new, old = (
            DEVIATION * float(np.median(part)) for part in (scatters[point][first:stop], scatters[point][:first][-200:])
        )
        if new > max(residuals.settings.noise_ratio * old, LEAST_DEVIATION / residuals.sensitivity):
            yield Change(point, "noise", first, np.zeros(stop - first), size=new, usual=old)


def _scatter(values: np.ndarray) -> np.ndarray:
    """Each reading's distance from the middle of its neighbours."""
    inner = np.abs(values[1:-1] - (values[2:] + values[:-2]) / 2)
    return np.concatenate([inner[:1], inner, inner[-1:]])
