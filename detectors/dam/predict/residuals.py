"""Two residuals for each reading, and the limit that they are measured against.

The own residual is the reading's distance from the line through its kept neighbours in time. The corrected one is
what is left of that after its witnesses' movement is taken out.
"""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from truegauge.detectors.dam.classify.departures import Departure, find_departures
from truegauge.detectors.dam.classify.slow_movement import Drift, find_drifts
from truegauge.detectors.dam.predict.pool import company_of
from truegauge.detectors.dam.predict.witnesses import Witness, hear
from truegauge.detectors.dam.robust import fit, rolling_median
from truegauge.detectors.dam.score.limit import allowance, calm_limit
from truegauge.detectors.dam.screen.scaled import STEP_WINDOW, Offsets, Pool, Scaled, offsets_of
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.kernel import kernel

SET_ASIDE = 0.9  # limits: such a reading is no neighbour to others, whatever its verdict
PASSES = 3
LEAST_KEPT = 5
ECHO = 8  # readings on each side of a departure that smoothing may spread it over


@dataclass(frozen=True)
class Residuals:
    """For each reading of a point, in its usual steps; and what lasts for longer than a reading."""

    own: np.ndarray
    corrected: np.ndarray
    limit: np.ndarray
    calm_limit: np.ndarray  # without what this reading's neighbours and round add
    roughness: np.ndarray  # what is left in its neighbours without it
    kept: np.ndarray  # it served as a neighbour to others
    doubtful: np.ndarray  # these two as in `WitnessPrediction`
    seconded: np.ndarray
    witnesses: list[Witness]
    present: np.ndarray  # witnesses by readings
    departures: list[Departure]
    drifts: list[Drift]

    def plane(self) -> np.ndarray:
        """Each reading's own and corrected residual, over its limit."""
        return np.column_stack([self.own / self.limit, self.corrected / self.limit])


def residuals_of(track: Scaled, pool: Pool, settings: DamSettings) -> Residuals:
    """Measure each reading against its neighbours in time and the witnesses found in `pool`."""
    days = track.days
    company = company_of(track, pool)
    testimony = hear(track, company, pool.tracks, settings.witnesses)
    unexplained = track.level - testimony.carried
    kept, offsets = _set_aside_worst(track, unexplained, testimony.carried)
    corrected = _smoothed(offsets, track.step)
    calm = calm_limit(track, corrected, kept, settings)

    departures = find_departures(track, unexplained, calm.limit, settings.movement)
    if bursts := [departure for departure in departures if departure.brief]:
        for burst in bursts:
            kept[burst.start : burst.stop] = False
            kept[[burst.start - 1, burst.stop]] = True
        offsets = offsets_of(days, unexplained, kept)
        corrected = _smoothed(offsets, track.step)

    own = offsets_of(days, track.level, kept)
    limit = np.hypot(calm.limit, allowance(track, own, offsets, corrected, testimony, calm.tails, settings))
    plain = kept | (np.abs(corrected) < calm.limit)
    drifts = find_drifts(track, _without_jumps(track, plain, departures), company.smooth, calm, settings)
    drifts = _without_echoes(drifts, departures)
    measures = [measure.astype(np.float32) for measure in (own.near, corrected, limit, calm.limit, offsets.roughness)]
    own_near, corrected, limit, calm_near, roughness = measures
    return Residuals(
        own_near, corrected, limit, calm_near, roughness, kept,
        testimony.doubtful, testimony.seconded, testimony.witnesses, testimony.present, departures, drifts,
    )  # fmt: skip


def _set_aside_worst(track: Scaled, unexplained: np.ndarray, carried: np.ndarray) -> tuple[np.ndarray, Offsets]:
    """Set the worst readings aside and measure again, or an error's neighbours would look wrong too."""
    days, kept = track.days, np.ones(len(carried), bool)
    offsets = offsets_of(days, unexplained, kept)
    scatter = rolling_median(np.abs(offsets.near), STEP_WINDOW)
    predicted = offsets_of(days, carried, kept).near
    squares = (5 * scatter) ** 2 + (track.step + track.resolution).astype(np.float64) ** 2 + (predicted / 3) ** 2
    for _ in range(PASSES):
        places = kept.nonzero()[0]
        worst = _worst(offsets, squares, places)
        if not len(worst) or len(places) - len(worst) < max(LEAST_KEPT, len(kept) / 2):
            break
        kept[worst] = False
        offsets = offsets_of(days, unexplained, kept)
    return kept, offsets


@kernel
def _worst(offsets: Offsets, squares: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Those of `places` that are near or past a rough limit, and no less so than the two beside them."""
    scores, worst, count = np.zeros(len(places) + 2), np.empty_like(places), 0
    for at, reading in enumerate(places):
        limit = np.sqrt(squares[reading] + offsets.roughness[reading] ** 2 + (offsets.across[reading] / 3) ** 2)
        scores[at + 1] = abs(offsets.near[reading]) / limit
    for at, reading in enumerate(places):
        if scores[at + 1] > SET_ASIDE and scores[at + 1] >= max(scores[at], scores[at + 2]):
            worst[count] = reading
            count += 1
    return worst[:count]


def _without_jumps(track: Scaled, plain: np.ndarray, departures: Sequence[Departure]) -> np.ndarray:
    """The level without the spikes, bursts and steps that are reported for themselves."""
    days, jumps = track.days, np.zeros(len(plain))
    for departure in departures:
        if departure.returns and not departure.brief:
            jumps[[departure.start, departure.stop]] += departure.offsets[0], -departure.offsets[-1]
        elif not departure.returns:
            jumps[departure.start] += departure.size
    return np.interp(days, days[plain], (track.level - np.cumsum(jumps))[plain])


def _without_echoes(drifts: Sequence[Drift], departures: Sequence[Departure]) -> list[Drift]:
    """Drop each drift that is only what is left of an offset or a step. The departures are in order of start."""
    lasting = [departure for departure in departures if not departure.brief]
    starts = [departure.start - ECHO for departure in lasting]
    reach = [0, *accumulate((departure.stop + ECHO for departure in lasting), max)]
    return [drift for drift in drifts if drift.stop > reach[bisect_right(starts, drift.start)]]


def _smoothed(offsets: Offsets, step: np.ndarray) -> np.ndarray:
    """Let the second and third neighbours help, as far as they do at this point.

    On a noisy gauge they average the noise; on a smooth one they give the curve.
    """
    wider = np.minimum(np.maximum(offsets.wider, -3 * step), 3 * step)
    return offsets.near - fit(wider / step, offsets.near / step, 0.02) @ wider
