"""Shapes that real movement makes and an error does not, whatever the score says; and the shape of a burst."""

import numpy as np

from truegauge.detectors.dam.classify.departures import LEFT, Departure
from truegauge.detectors.dam.classify.support import STORM_RANGES
from truegauge.detectors.dam.predict.predictions import Predictions
from truegauge.detectors.dam.settings import MovementSettings

CLEAR = 5  # usual unexplained changes: a smaller change may be scatter
LEADS_IN = 0.35  # share of a peak that the reading before may hold
OFTEN = 6  # peaks, beyond twice as many as the point's troughs
SPARSE_DAYS = 3  # between readings
FLASHY = 0.2  # correlation of a point's changes with two days' rain
UNEVEN = 1.5  # a run that grows or dies away by this factor is no burst


def recedes(peak: Departure, predictions: Predictions) -> bool:
    """Whether a part of the move stays in the next reading, as after a storm or when a joint slips."""
    at, steady, kept = peak.start, predictions.steady, predictions.kept
    before = at - 1 if kept[at - 1] or at == 1 else at - 2
    (rise, stays), (own_rise, own_stays) = (
        level[at : at + 2] - level[before] for level in (steady, predictions.point.level)
    )
    earlier = slice(max(at - 3, 0), at)
    clear = max(_clear(at, predictions), 2 * np.abs(np.diff(steady[earlier][kept[earlier]])).max(initial=0))
    if abs(stays) > clear and stays * rise > LEFT * rise**2 and own_stays * own_rise > 0.6 * LEFT * own_rise**2:
        return True
    # Where the point often does so and no rain gauge can rule out a storm, even what may be scatter counts.
    unwatched = own_stays * own_rise >= LEFT * own_rise**2 and not predictions.rains
    return bool(unwatched and _often(peak, predictions, 1 / 2, np.inf, receding=True))


def builds_up(peak: Departure, predictions: Predictions) -> bool:
    """Whether the point rose over two readings, and then fell back."""
    readings, clear = range(peak.start - 2, peak.start + 2), _clear(peak.start, predictions)
    changes = (np.diff(level.take(readings, mode="clip")) for level in (predictions.steady, predictions.point.level))
    return all(
        abs(first) > max(clear, abs(first + into + out)) and -first * out > LEADS_IN * out**2
        for first, into, out in changes
    )


def recurs(peak: Departure, predictions: Predictions) -> bool:
    """Whether the point often peaks this way, and no rain gauge can rule out the usual cause.

    Between weekly readings, a storm or a thaw can come and go.
    """
    if not predictions.rains:
        return _often(peak, predictions, 1 / 5, 3 / 5, receding=False)
    point = predictions.point
    sparse = np.diff(point.days[peak.start - 1 : peak.start + 2]).max() > SPARSE_DAYS
    flashy = any(rain.matters and rain.correlation * np.sign(peak.size) > FLASHY for rain in predictions.rains)
    return bool(sparse and flashy and abs(peak.size) < np.ptp(point.smooth) * STORM_RANGES / 2)


def is_burst(run: Departure, predictions: Predictions, settings: MovementSettings) -> bool:
    """A few readings within days that jump out and back between quiet ones, and neither grow nor die away."""
    days, size = predictions.point.days[run.start : run.stop], np.abs(run.offsets)
    if len(days) > settings.burst_readings or days[-1] - days[0] >= settings.burst_days:
        return False
    beside = predictions.steady.take([run.start - 2, run.start - 1, run.stop, run.stop + 1], mode="clip")
    if np.ptp(beside) > LEFT * size.min() or size.min() < 2.5 * run.usual:
        return False
    return bool(run.offsets.min() < 0 < run.offsets.max() or size.max() <= UNEVEN * size.min())


def _clear(reading: int, predictions: Predictions) -> float:
    return max(CLEAR * predictions.change_scale[reading], 2.5 * predictions.point.resolution)


def _often(peak: Departure, predictions: Predictions, least: float, most: float, *, receding: bool) -> bool:
    """Whether peaks of these shares of its size are far more common this way up than the other."""
    changes = (predictions.steady[1:] - predictions.steady[:-1]) / (peak.size or np.inf)
    large = (np.abs(changes[:-1]) > least).nonzero()[0]
    into, out = changes[large], changes[large + 1]
    alike = (into * out < 0) & ((np.abs(out) < (1 - LEFT) * np.abs(into)) == receding)
    size = np.abs(into) if receding else np.minimum(np.abs(into), np.abs(out))
    signs = np.sign(into[alike & (size > least) & (size < most)])
    return bool((signs > 0).sum() > OFTEN + 2 * (signs < 0).sum())
