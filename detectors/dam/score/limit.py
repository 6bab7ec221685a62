"""The limit: how far from its expected value a reading may be before it is suspect.

It sets itself from the point's own residuals. Where they scatter normally, it is a fixed multiple of that scatter.
Where they have heavy tails, as at most real gauges, it follows how rough the readings nearby are. Terms add as
squares, so the largest rules.
"""

from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.predict.witnesses import WitnessPrediction
from truegauge.detectors.dam.robust import mean_around, quantile, rolling_median
from truegauge.detectors.dam.screen.scaled import STEP_WINDOW, Offsets, Scaled
from truegauge.detectors.dam.settings import DamSettings

NEARBY_WINDOW = 13
CAP = 5  # usual steps: one huge error must not hide the others around it
TAIL = 0.97  # the quantile that shows how heavy the tails are
TAIL_DOUBT = 6  # over the root of the readings: a short record cannot prove its tails light


class Calm(NamedTuple):
    """The limit that the point's record sets, before a reading's own neighbours and round are looked at."""

    limit: np.ndarray
    tails: float  # 0 if normal, 1 if heavy


def calm_limit(track: Scaled, corrected: np.ndarray, kept: np.ndarray, settings: DamSettings) -> Calm:
    weights = settings.limit
    size = np.abs(corrected)
    scatter = rolling_median(size, STEP_WINDOW)
    ordinary = np.where(kept, size, 1.5 * scatter)
    ratio = quantile(ordinary, TAIL) / (quantile(ordinary, 0.5) + 1e-9) + TAIL_DOUBT / np.sqrt(len(size))
    tails = float(np.interp(ratio, [weights.normal_tails, weights.heavy_tails], [0, 1]))
    capped = np.minimum(size, CAP * track.step)
    heavy = (
        (weights.scatter * scatter) ** 2
        + (weights.nearby * mean_around(capped, NEARBY_WINDOW)) ** 2
        + weights.habit**2 * np.mean(capped**2)
        + (weights.step * track.step) ** 2
    )
    normal = (weights.record * quantile(ordinary, 0.9)) ** 2 * (1 + weights.short_record / len(size))
    squares = tails * heavy + (1 - tails) * normal + (weights.resolution * track.resolution) ** 2
    least_error = track.series.point.least_error / abs(track.scale)
    return Calm(np.maximum(np.sqrt(squares + 1e-6) / settings.sensitivity, least_error), tails)


def allowance(
    track: Scaled,
    own: Offsets,
    unexplained: Offsets,
    corrected: np.ndarray,
    testimony: WitnessPrediction,
    tails: float,
    settings: DamSettings,
) -> np.ndarray:
    """What a reading's neighbours and its round add to its limit."""
    weights = settings.limit
    predicted = own.near - unexplained.near
    contrary = np.maximum(-predicted * np.sign(unexplained.near), 0)
    always = (
        (weights.roughness * unexplained.roughness) ** 2
        + (weights.bend * np.maximum(np.abs(corrected) - np.abs(unexplained.near), 0)) ** 2
        + (weights.predicted * predicted) ** 2
        + (weights.gap * track.step) ** 2 * np.maximum(own.span / track.interval - 1, 0)
    )
    heavy = (
        (weights.across * unexplained.across) ** 2
        + (weights.own_roughness * own.roughness) ** 2
        + (weights.contrary * contrary) ** 2
        + (weights.unrest * testimony.unrest * track.step) ** 2
        + (weights.line_unrest * testimony.line_unrest) ** 2
    )
    return np.sqrt(always + tails * heavy) / settings.sensitivity
