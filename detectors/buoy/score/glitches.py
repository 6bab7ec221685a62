"""Wrong fixes that come from a fault in the logger. They can be dense, so ADBSCAN does not find them.

Each check returns a mask over the fixes of one feed.
"""

from itertools import pairwise

import numpy as np

from truegauge.detectors.buoy.projection import SAME_WATERS, course, quantile
from truegauge.detectors.buoy.score.jumps import AROUND, LONGEST_RUN
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import Track, changes

IMPOSSIBLE_SPEED = 45  # m/s: faster than a buoy travels, even on a lorry
LEAST_JUMPS = 3  # to one exact position, which prove it wrong
# Each position that is tried costs a pass over the track. The rest are still found one jump at a time.
MOST_REPEATED = 20


def repeated(places: np.ndarray, least: float) -> np.ndarray:
    """Fixes at an exact position to which the track jumps again and again."""
    starts = np.flatnonzero(changes(places))
    visits, lengths = places[starts], np.diff(starts, append=len(places))
    if len(visits) < 2 * LEAST_JUMPS - 1:
        return np.zeros(len(places), bool)
    steps = np.abs(np.diff(visits))
    leap = np.minimum(np.append(steps[0], steps), np.append(steps, steps[-1]))
    across = np.concatenate(([0], np.abs(visits[2:] - visits[:-2]), [0]))
    jumped = (leap > least) & (leap > 2 * across)
    targets, counts = np.unique(visits[jumped], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MOST_REPEATED]
    wrong = np.zeros(len(places), bool)
    for place in targets[commonest[counts[commonest] >= LEAST_JUMPS]]:
        visited, there = visits == place, places == place
        first, last = np.flatnonzero(there)[[0, -1]]
        around = slice(max(first - AROUND, 0), last + AROUND)
        others = np.abs(np.diff(places[~there]))
        unlike_swing = len(others) > 0 and quantile(leap[visited], 0.5) > 4 * quantile(others, 0.75)
        # Seen from the wrong position, the right one is jumped to as well, but the buoy is there more of the time.
        if unlike_swing and jumped[visited].mean() > 0.6 and there[around].mean() < 0.5:
            wrong |= np.repeat(visited & (leap > least), lengths)
    return wrong


def too_fast(track: Track, settings: BuoySettings) -> np.ndarray:
    """Runs of any length that the buoy could neither have reached nor come back from in the time.

    At an end of the record there is no way back to see. There a run is wrong if it mirrors the track, or if it is
    the first few fixes: the newest are left to review.
    """
    places, allowed = track.places, settings.drift_distance + IMPOSSIBLE_SPEED * track.seconds
    edges = np.concatenate(([0], np.flatnonzero(np.abs(track.steps) > allowed), [len(places)]))
    wrong = np.zeros(len(places), bool)
    if len(edges) == 2:
        return wrong
    # The track starts from the longest leg in the waters that hold the most fixes.
    sizes, waters = np.diff(edges), np.unique(np.round(places[edges[:-1]] / SAME_WATERS), return_inverse=True)[1]
    home = int(np.lexsort((sizes, np.bincount(waters, sizes)[waters]))[-1])
    legs = [np.arange(start, stop) for start, stop in pairwise(edges)]
    for way, onward in ((1, legs[home + 1 :]), (-1, legs[:home][::-1])):
        anchor = legs[home][::way][-1]
        away: list[np.ndarray] = []
        for leg in onward:
            arrival = leg[::way][0]
            if away and abs(places[arrival] - places[anchor]) < abs(places[arrival] - places[arrival - way]) / 10:
                wrong[np.concatenate(away)] = True
                anchor, away = leg[::way][-1], []
            else:
                away.append(leg)
        for leg in away:
            mirrors = mirror_reasons(track[leg[:1]], track.lat[anchor], track.lon[anchor])[0]
            wrong[leg] = bool(mirrors) or (way < 0 and leg[-1] < LONGEST_RUN)
    return wrong


def mirror_reasons(fixes: Track, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Why each fix is not at `lat`, `lon`, if exchanging its coordinates or changing a sign puts it there; else ""."""
    y, x = fixes.lat, fixes.lon
    near = np.minimum(course(lat, lon, y, x)[0] / 20, 5000)
    fits = course(lat, lon, np.array([x, -y, y, -y]), np.array([y, x, -x, -x]))[0] < near
    return np.where(fits[0], "swapped-coordinates", np.where(fits.any(axis=0), "wrong-sign", ""))
