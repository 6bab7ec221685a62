"""Two residuals for each reading, and the limit that they are measured against.

The own residual is the reading's distance from the line through its kept neighbours in time. The corrected one is
what is left of that after its witnesses' movement is taken out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from truegauge.detectors.dam.departures import Departure, find_departures
from truegauge.detectors.dam.robust import fit, mean_around, quantile, rolling_median
from truegauge.detectors.dam.settings import DamSettings, LimitSettings
from truegauge.detectors.dam.tracks import STEP_WINDOW, Offsets, Track, offsets_of, usual_interval
from truegauge.detectors.dam.witnesses import Witness, hear

NEARBY_WINDOW = 13
HABIT_WINDOW = 61
HABIT_CAP = 5  # usual steps: one huge error must not hide the others around it
NORMAL_TAILS = 2.44  # ninth decile over median of the size of normal scatter
SET_ASIDE = 0.8  # limits: such a reading is no neighbour to others, whatever its verdict
PASSES = 3


@dataclass(frozen=True)
class Residuals:
    """For each reading of a point, in its usual steps."""

    own: np.ndarray
    corrected: np.ndarray
    limit: np.ndarray  # for this reading as a single error
    calm_limit: np.ndarray  # without what this reading's neighbours and witnesses add
    unexplained: np.ndarray  # the level less what the witnesses carried
    kept: np.ndarray
    roughness: np.ndarray
    departures: list[Departure]
    witnesses: list[Witness]
    present: np.ndarray

    def plane(self) -> np.ndarray:
        """Each reading's own and corrected residual, over its limit."""
        return np.column_stack([self.own / self.limit, self.corrected / self.limit])


def residuals_of(track: Track, pool: Sequence[Track], settings: DamSettings) -> Residuals:
    """Set the worst readings aside and measure again, or an error's neighbours would look wrong too."""
    days, step = track.days, track.step.astype(np.float64)
    testimony = hear(track, pool, step, settings.witnesses)
    interval = usual_interval(days)
    unexplained = track.level - testimony.carried
    kept = np.ones(len(days), bool)
    offsets = offsets_of(days, unexplained, kept)
    scatter = np.hypot(5 * rolling_median(np.abs(offsets.near), STEP_WINDOW), step + track.resolution)
    predicted = offsets_of(days, testimony.carried, kept).near
    for _ in range(PASSES):
        rough_limit = np.sqrt(scatter**2 + offsets.roughness**2 + (offsets.across**2 + predicted**2) / 9)
        if not _set_aside(kept, np.abs(offsets.near) / rough_limit / SET_ASIDE):
            break
        offsets = offsets_of(days, unexplained, kept)

    corrected = _smoothed(offsets, step)
    calm, tails = calm_limit(corrected, kept, step, track.resolution, settings.limit)
    calm = np.maximum(calm / settings.sensitivity, track.series.point.least_error / abs(track.scale))
    departures = find_departures(days, track.level, unexplained, interval, calm, settings.movement)
    if bursts := [departure for departure in departures if departure.brief]:
        for burst in bursts:
            kept[burst.start : burst.stop] = False
            kept[[burst.start - 1, burst.stop]] = True
        offsets = offsets_of(days, unexplained, kept)
        corrected = _smoothed(offsets, step)

    own = offsets_of(days, track.level, kept)
    terms = local_terms(offsets, own, testimony.unrest * step, tails, settings.limit)
    limit = np.sqrt(calm**2 * np.maximum(offsets.span / interval, 1) + terms / settings.sensitivity**2)
    return Residuals(
        own.near,
        corrected,
        limit,
        calm,
        unexplained,
        kept,
        offsets.roughness,
        departures,
        testimony.witnesses,
        testimony.present,
    )


def calm_limit(
    corrected: np.ndarray, kept: np.ndarray, step: np.ndarray, resolution: float, weights: LimitSettings
) -> tuple[np.ndarray, float]:
    """The limit that the point's own record sets, and how heavy its tails are, from `light_tails` to 1."""
    size = np.abs(corrected)
    scatter = rolling_median(size, STEP_WINDOW)
    ordinary = np.where(kept, size, 1.5 * scatter)
    record = quantile(ordinary, 0.9)
    ratio = record / (quantile(ordinary) + 1e-9)
    tails = float(np.interp(ratio, [NORMAL_TAILS, weights.heavy_tails], [weights.light_tails, 1]))
    squares = (
        (weights.scatter * scatter) ** 2
        + (weights.record * record) ** 2
        + (weights.nearby * mean_around(ordinary, NEARBY_WINDOW)) ** 2
        + weights.habit**2 * mean_around(np.minimum(size, HABIT_CAP * step) ** 2, HABIT_WINDOW)
        + (weights.resolution * resolution) ** 2
        + (weights.step * tails * step) ** 2
    )
    return np.sqrt(squares + 1e-6), tails


def local_terms(offsets: Offsets, own: Offsets, unrest: np.ndarray, tails: float, weights: LimitSettings) -> np.ndarray:
    """What a reading's neighbours and its round add to the square of its limit."""
    return (
        (weights.roughness * offsets.roughness) ** 2
        + (weights.across * tails * offsets.across) ** 2
        + (weights.unrest * tails * unrest) ** 2
        + (weights.predicted * (own.near - offsets.near)) ** 2
    )


def _smoothed(offsets: Offsets, step: np.ndarray) -> np.ndarray:
    """Let the second and third neighbours help, as far as they do at this point.

    On a noisy gauge they average the noise; on a smooth one they give the curve.
    """
    wider = np.clip(offsets.wider, -3 * step, 3 * step)
    return offsets.near - fit(wider / step, offsets.near / step, 0.02) @ wider


def _set_aside(kept: np.ndarray, score: np.ndarray) -> bool:
    """Of the kept readings that score over 1, set aside each that is the worst among its kept neighbours."""
    places = np.flatnonzero(kept)
    score = score[places]
    worst = places[(score > 1) & (score >= ndimage.maximum_filter1d(score, 3))]
    if not len(worst) or len(places) - len(worst) < max(5, len(kept) / 2):
        return False
    kept[worst] = False
    return True
