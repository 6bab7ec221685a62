"""What speaks for a departure being real: a storm, a load that explains it, or other points that moved with it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from truegauge.detectors.dam.classify.departures import Departure
from truegauge.detectors.dam.predict.causes import STORM_DAYS, Cause
from truegauge.detectors.dam.predict.pool import around
from truegauge.detectors.dam.predict.predictions import Predictions

RELATED = 0.5  # kinship from which two points have a proportion
JUMP = 3  # usual steps of a member of the pool
IN_PROPORTION = 2  # factor within which its jump matches the point's
EXPLAINED = 0.35  # share of a move that may be left once it is explained
FALLS_WITH_RAIN = -0.15  # correlation from which rain is known to lower the reading, as with a depth to water
STORM_RANGES = 10  # times the point's whole range: no storm moves it so far
RECORD_RANGES = 2  # a move of so many is for a person to see, whatever explains it


class Support(NamedTuple):
    size: float  # of the move as it was read, in usual steps
    storm: Cause | None  # the point went the way that this rain takes it
    load: Cause | None  # this load explains the move
    others: int  # so many other points jumped with it, if they are enough to count
    left: float | None  # what is left of the move, if its witnesses or its zone explain it
    record: bool  # it has support, but goes too far to pass unseen


def support_for(departures: Sequence[Departure], predictions: Predictions) -> list[Support]:
    if not departures:
        return []
    point = predictions.point
    start, stop, peak = np.array([(one.start, one.stop, one.peak) for one in departures]).T
    places = around(start, stop, peak, len(point))
    own, with_loads, left = (
        level[places[1]] - (level[places[0]] + level[places[2]]) / 2
        for level in (point.level, predictions.with_loads.unexplained, predictions.best.unexplained)
    )
    own = np.copysign(np.maximum(np.abs(own), 1e-6), own)
    others, share, loads = _jumps_with(predictions, places, own)
    left = np.where((others > 0) & (np.abs(1 - share) < np.abs(left / own)), (1 - share) * own, left)
    ranges = np.abs(own) / (np.ptp(np.sort(point.level)[3:-3]) + 2 * point.resolution)
    storms = [(cause, _storm_moves(cause, predictions)) for cause in predictions.rains]

    found = []
    for at, departure in enumerate(departures):
        wet = (cause for cause, moved in storms if moved[departure.start : departure.stop].any())
        storm = next(wet, None) if ranges[at] < STORM_RANGES else None
        # A move that is explained passes, unless what is left of it is an error by itself.
        most = abs(own[at]) * (EXPLAINED if departure.odds > 0 or departure.rare else 0.5)
        load = storm if storm and storm.matters else None
        if not load and abs(with_loads[at]) < min(most, abs(own[at]) - 1e-6):
            load = _strongest(predictions.causes, departure.peak)
        if not load:  # a flood may be the first sudden move that a load has made
            jumped = zip(predictions.causes, loads[:, at], strict=False)
            load = next((cause for cause, along in jumped if along and not cause.matters), None)
        ordinary = ranges[at] < RECORD_RANGES
        explained = float(left[at]) if ordinary and abs(left[at]) < most else None
        record = not ordinary and bool(load or others[at])
        found.append(Support(own[at], storm, load if ordinary else None, int(others[at]), explained, record))
    return found


def _jumps_with(
    predictions: Predictions, places: tuple[np.ndarray, ...], own: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each move: how many points jumped with it, the share of it that they call for, and which loads jumped.

    Two errors may fall on one day, so it takes two members where there are several. A round in which members jump
    against their usual sign is a faulty one, and confirms nothing.
    """
    pool = predictions.pool
    offsets = np.where(pool.same_line[:, None], np.nan, pool.offsets(*places))
    votes, related = offsets * pool.proportion[:, None] / own, (pool.kinship > RELATED)[:, None]
    before, after = pool.level[:, places[0]], pool.level[:, places[2]]
    jumped = (np.abs(offsets) > JUMP) & (np.abs(after - before) < 1.2 * np.abs(offsets))  # out and back
    along = jumped & related & (votes > 1 / IN_PROPORTION) & (votes < 1.5 * IN_PROPORTION)
    loads = (along & (np.abs(offsets) > 3 * JUMP))[pool.is_cause]
    offsets[pool.is_cause], along[pool.is_cause] = np.nan, False
    against = (jumped & ~pool.is_cause[:, None] & related & (votes < -1 / IN_PROPORTION)).sum(axis=0)
    unrelated = (jumped & ~related & (np.abs(offsets) > np.maximum(2 * JUMP, np.abs(own) / IN_PROPORTION))).sum(axis=0)
    count, read = along.sum(axis=0), (related & (offsets == offsets)).sum(axis=0)
    enough = (count + unrelated / 2 >= np.where(read > 2, 2, 1)) & (count + unrelated > 3 * against)
    share = np.where(along, votes, 0).sum(axis=0) / np.maximum(np.maximum(count, read / 2), 1)
    return enough * (count + unrelated), share, loads


def _storm_moves(rain: Cause, predictions: Predictions) -> np.ndarray:
    """The readings that rise in a storm, or fall in one if that is what rain does to this point; and the next
    reading, if it carries that move on.
    """
    point = predictions.point
    change, response = np.diff(point.level, prepend=point.level[0]) * point.unit, rain.correlation * np.sign(point.unit)
    moved = (change > 0) & (response > FALLS_WITH_RAIN) | (change < 0) & (response < FALLS_WITH_RAIN and rain.matters)
    wet = moved & (rain.amount >= rain.storm)
    carries_on = (np.diff(point.days) <= STORM_DAYS) & (np.abs(change[1:]) < 2 * np.abs(change[:-1]))
    return wet | np.append(False, wet[:-1] & moved[1:] & carries_on)


def _strongest(causes: Sequence[Cause], reading: int) -> Cause:
    """The load that did most at this reading."""
    return max(
        (cause for cause in causes if cause.matters),
        key=lambda cause: abs(cause.correlation) * np.abs(cause.changes[:, max(reading - 1, 0) : reading + 1]).max(),
    )
