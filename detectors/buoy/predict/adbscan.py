"""ADBSCAN: DBSCAN in which each fix has its own ε (Xu, Jin, Xue and Zhou, 2021, doi:10.1155/2021/5522107).

A fix is a core point if MinPts fixes, itself included, lie within its ε. Core points within ε of each other form a
cluster. Any other fix joins the cluster of a core point within its ε, or else is noise.

Neighbours are sought only among the fixes of the days before and after. Time is then linear in the length of the
track, and water that a buoy has left long ago does not count as dense.
"""

import numpy as np

from truegauge.detectors.buoy.predict.swing import Swing
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import Track
from truegauge.detectors.kernel import kernel
from truegauge.detectors.times import HOUR

NOISE = -1
LEAST_EPSILON = 10  # m: the scatter of a GPS receiver
MIN_FIXES = (4, 50)
WINDOW = 50  # times an hour's fixes: so many on each side of a fix can be its neighbours


def adaptive_epsilon(track: Track, swing: Swing, settings: BuoySettings) -> np.ndarray:
    """ε = share × span × (1 + (wind / max wind + wave / max wave) / 2), in metres."""
    calm = np.maximum(settings.epsilon_share * swing.span, np.maximum(swing.error, LEAST_EPSILON))
    return calm * (1 + (_severity(track.wind) + _severity(track.wave)) / 2)


def density(track: Track) -> tuple[int, int]:
    """MinPts and the window. MinPts is an hour's fixes, so that a drift is noise however often the buoy reports."""
    hour = int(min(max(HOUR / track.cadence, MIN_FIXES[0]), MIN_FIXES[1]))
    return max(min(hour, len(track) // 200), MIN_FIXES[0]), WINDOW * hour


def adbscan(
    places: np.ndarray, epsilon: np.ndarray | float, min_fixes: int, window: int = WINDOW * MIN_FIXES[0]
) -> tuple[np.ndarray, np.ndarray]:
    """Which fixes are core points, and each fix's cluster. Clusters count from 0 in order of time.

    >>> adbscan(np.array([0, 1, 2, 9]) + 0j, 1.0, 3)
    (array([False,  True, False, False]), array([ 0,  0,  0, -1], dtype=int32))
    """
    squared = np.square(np.full(len(places), epsilon, float))
    core, cluster = np.zeros(len(places), bool), np.full(len(places), NOISE, np.int32)
    scratch = np.tile(np.arange(len(places)), (2, 1))
    _cluster(np.array(places), squared, min_fixes, window, core, cluster, *scratch)
    return core, cluster


def _severity(values: np.ndarray) -> np.ndarray:
    """Each value over the greatest, from 0 to 1; 0 where it is not known."""
    known = np.fmax(values, 0)
    return known / known.max(initial=1e-9)


@kernel
def _cluster(
    places: np.ndarray,
    squared: np.ndarray,
    wanted: int,
    window: int,
    core: np.ndarray,
    cluster: np.ndarray,
    parent: np.ndarray,
    since: np.ndarray,
) -> None:
    """Fill `core` and `cluster`. All core points from `since[fix]` to `fix` are known to be in one cluster."""
    count = len(places)

    def apart(one: int, other: int) -> float:
        way = places[one] - places[other]
        return way.real * way.real + way.imag * way.imag

    def root(fix: int) -> int:
        while parent[fix] != fix:
            parent[fix] = parent[parent[fix]]
            fix = parent[fix]
        return fix

    for fix in range(count):
        # The nearest in time come first, since the count stops as soon as it is enough.
        found, lag = 1, 1
        while found < wanted and lag <= window:
            found += lag <= fix and apart(fix, fix - lag) <= squared[fix]
            found += fix + lag < count and apart(fix, fix + lag) <= squared[fix]
            lag += 1
        core[fix] = found >= wanted
        last, oldest = fix - 1, max(fix - window, 0)
        while core[fix] and last >= oldest:
            ours, theirs = root(fix), root(last)
            joins, other = ours == theirs or not core[last], last
            while not joins and other >= max(since[last], oldest):
                joins = core[other] and apart(fix, other) <= max(squared[fix], squared[other])
                other -= 1
            if joins and core[last]:
                parent[max(ours, theirs)] = min(ours, theirs)
            if joins and since[fix] == last + 1:
                since[fix] = since[last]
            last = since[last] - 1

    clusters = 0
    for fix in range(count):
        if core[fix]:
            cluster[fix] = clusters if root(fix) == fix else cluster[root(fix)]
            clusters += root(fix) == fix
    for fix in range(count):
        turn = 1
        while cluster[fix] == NOISE and turn <= 2 * window:
            other = fix + turn // 2 if turn % 2 == 0 else fix - (turn + 1) // 2
            if 0 <= other < count and core[other] and apart(fix, other) <= squared[fix]:
                cluster[fix] = cluster[other]
            turn += 1
