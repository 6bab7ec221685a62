"""Shapes that real movement makes and an error does not, whatever the score says; and the shape of a burst."""

import numpy as np

from truegauge.detectors.dam.classify.departures import LEFT, Departure
from truegauge.detectors.dam.classify.evidence import Evidence
from truegauge.detectors.dam.predict.predictions import Predictions
from truegauge.detectors.dam.score.candidates import one_sidedness
from truegauge.detectors.dam.settings import MovementSettings

CLEAR = 5  # usual unexplained changes: a smaller change may be scatter
LEADS_IN = 0.35  # share of a peak that the reading before may hold
# The likelier an error, the more it takes: from 5 like shapes with no mirror image, to 13.
ONE_SIDED, AT_ODDS = (2.1, 3.6), (0, 8)  # standard deviations, and log odds
WIDE_GAP = 1.25  # in the plane of shapes: a factor of about 2.5 in size
OWN_GROUP = 0.25  # by which the gap before a group exceeds the steps within it
UNEVEN = 1.5  # a run that grows or dies away by this factor is no burst


def recedes(peak: Departure, predictions: Predictions) -> bool:
    """Whether a part of the move stays in the next reading, as after a storm or when a joint slips."""
    at, steady, kept = peak.start, predictions.steady, predictions.kept
    before = at - 1 if kept[at - 1] or at == 1 else at - 2
    (rise, stays), (own_rise, own_stays) = (
        level[at : at + 2] - level[before] for level in (steady, predictions.point.level)
    )
    if stays * rise <= LEFT * rise**2 or own_stays * own_rise <= 0.6 * LEFT * own_rise**2:
        return False
    earlier = slice(max(at - 3, 0), at)
    return abs(stays) > max(_clear(at, predictions), 2 * np.abs(np.diff(steady[earlier][kept[earlier]])).max(initial=0))


def builds_up(peak: Departure, predictions: Predictions) -> bool:
    """Whether the point rose over two readings, and then fell back."""
    readings, clear = range(peak.start - 2, peak.start + 2), _clear(peak.start, predictions)
    changes = (np.diff(level.take(readings, mode="clip")) for level in (predictions.steady, predictions.point.level))
    return all(
        abs(first) > max(clear, abs(first + into + out)) and -first * out > LEADS_IN * out**2
        for first, into, out in changes
    )


def recurs(peak: Departure, evidence: Evidence) -> bool:
    """Whether the point keeps making this shape one way up, in all sizes, with no rain to account for it.

    Errors go either way, or else lie behind a wide gap in the OPTICS walk. A tight group behind a lesser gap may be a
    repeated error or a repeated drawdown, so it counts as errors only if the point has witnesses that do not show it.
    """
    gap, reachability = evidence.candidates.gap[peak.start], evidence.candidates.reachability[peak.start]
    if gap > WIDE_GAP or (evidence.predictions.witnesses and gap > reachability + OWN_GROUP):
        return False
    wet = evidence.predictions.wet
    others = evidence.candidates.chosen & ~wet
    others[peak.start] = False
    # A rain gauge rules out the usual cause of such peaks.
    needed = ONE_SIDED[1] if wet.any() else float(np.interp(peak.odds, AT_ODDS, ONE_SIDED))
    return one_sidedness(evidence.shapes[peak.start], evidence.shapes[others]) > needed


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
