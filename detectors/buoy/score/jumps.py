"""Wrong fixes, told from real movement by what the track does around them.

A buoy that really leaves does not come straight back. Each test returns a mask over the fixes that it is given.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from truegauge.detectors.buoy.predict.swing import detours
from truegauge.detectors.buoy.projection import SAME_WATERS, course
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import HOUR, Track
from truegauge.detectors.runs import runs_of

# How many steps on each side of a run show whether the buoy was under way.
STEPS_AROUND = np.arange(5)
# How many fixes on each side of a run show where the track is.
FIXES_AROUND = np.arange(1, 13)
PASSES = 4
# Each position that is tried costs a pass over the track. The rest are still found one jump at a time.
MOST_REPEATED = 20


def repeated(places: np.ndarray, least: float, settings: BuoySettings) -> np.ndarray:
    """Fixes at an exact position to which the track jumps again and again. They are dense, so ADBSCAN keeps them."""
    starts = np.flatnonzero(np.diff(places, prepend=np.nan) != 0)
    visits, lengths = places[starts], np.diff(starts, append=len(places))
    if len(visits) < 2 * settings.least_repeats - 1:
        return np.zeros(len(places), bool)
    steps = np.abs(np.diff(visits))
    leap = np.minimum(np.r_[steps[0], steps], np.r_[steps, steps[-1]])
    across = np.pad(np.abs(visits[2:] - visits[:-2]), 1)
    jumped = (leap > least) & (leap > 2 * across)
    targets, counts = np.unique(visits[jumped], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MOST_REPEATED]
    wrong = np.zeros(len(places), bool)
    for place in targets[commonest[counts[commonest] >= settings.least_repeats]]:
        visited, there = visits == place, places == place
        first, last = np.flatnonzero(there)[[0, -1]]
        around = slice(max(first - len(FIXES_AROUND), 0), last + len(FIXES_AROUND))
        others = np.abs(np.diff(places[~there]))
        unlike_swing = len(others) > 0 and np.median(leap[visited]) > 4 * np.quantile(others, 0.75)
        # Seen from the wrong position, the right one is jumped to as well, but the buoy is there more of the time.
        if unlike_swing and jumped[visited].mean() > 0.6 and there[around].mean() < 0.5:
            wrong |= np.repeat(visited & (leap > least), lengths)
    return wrong


def out_and_back(
    places: np.ndarray, track: Track, limit: np.ndarray, span: np.ndarray, dense: np.ndarray, settings: BuoySettings
) -> np.ndarray:
    """Short runs of fixes that each lie beyond their `limit` from a track that goes on where it left off."""
    kept = np.arange(len(places))
    # Wrong fixes close together hide each other, so the search is repeated on what is left.
    for _ in range(PASSES):
        before, search = len(kept), None
        for size in range(1, settings.longest_run + 1):
            search = search or _Search(places[kept], track.seconds[kept], limit[kept], span[kept], dense[kept])
            if len(found := search.wrong_runs(size, track.cadence, settings)):
                kept, search = np.delete(kept, found.ravel()), None
        if len(kept) == before:
            break
    wrong = np.ones(len(places), bool)
    wrong[kept] = False
    wrong[wrong] = ~_amid_travel(np.flatnonzero(wrong), kept, places, track.seconds, span, settings)
    return wrong


def _amid_travel(
    found: np.ndarray,
    kept: np.ndarray,
    places: np.ndarray,
    seconds: np.ndarray,
    span: np.ndarray,
    settings: BuoySettings,
) -> np.ndarray:
    """Which of the fixes found could be part of a drift that the kept fixes show just before or after them."""
    travelled = np.r_[0, np.cumsum(np.abs(np.diff(places[kept])) > 1.5 * span[kept[1:]])]
    after = np.searchsorted(kept, found)
    nearby = travelled.take(after + 3, mode="clip") - travelled.take(after - 4, mode="clip")
    before = kept[after - 1]
    reach = settings.drift_speeds[1] * (seconds[found] - seconds[before])
    # One long step is a buoy laid elsewhere.
    return (nearby > 1) & (np.abs(places[found] - places[before]) <= reach)


@dataclass
class _Search:
    """The tests that a run must fail to be wrong. `run` has a row of consecutive positions for each candidate."""

    places: np.ndarray
    seconds: np.ndarray
    limit: np.ndarray
    span: np.ndarray
    dense: np.ndarray

    def __post_init__(self) -> None:
        self.steps = np.diff(self.places)  # Step i leads from fix i to the next.
        self.leaps = np.flatnonzero(np.abs(self.steps) > self.limit[1:]) + 1

    def wrong_runs(self, size: int, cadence: float, settings: BuoySettings) -> np.ndarray:
        run = self.leaps[self.leaps + size < len(self.places), None] + np.arange(size)
        run = run[self._leaves_track(run, settings)] if len(run) else run
        if not len(run):
            return run
        return run[self._is_outvoted(run) & self._is_brief(run, cadence, settings) & ~self._is_steady(run)]

    def _steps(self, which: np.ndarray) -> np.ndarray:
        return np.where((which >= 0) & (which < len(self.steps)), self.steps.take(which, mode="clip"), 0)

    def _pace(self, which: np.ndarray) -> np.ndarray:
        """The median of each row of steps; near an end of the track, of those that there are."""
        missing = ((which < 0) | (which >= len(self.steps))).sum(axis=1, keepdims=True)
        middle = np.minimum((missing + which.shape[1]) // 2, which.shape[1] - 1)
        return np.take_along_axis(np.sort(np.abs(self._steps(which)), axis=1), middle, axis=1)

    def _leaves_track(self, run: np.ndarray, settings: BuoySettings) -> np.ndarray:
        left, back = run[:, :1] - 1, run[:, -1:] + 1
        start, places, end = self.places[left], self.places[run], self.places[back]
        span, dense, alone, across = self.span[run], self.dense[run], run.shape[1] == 1, np.abs(end - start)
        returns = np.minimum(np.abs(places - start), np.abs(places - end)) > across

        # Over several fixes or several hours, a buoy does swing to the far side of its mooring and back.
        slow = self.seconds[back] - self.seconds[left] > settings.crossing_hours * HOUR
        swung = (slow | (not alone)) * settings.run_jump * span * (1 + dense)

        # A buoy that is swinging briskly reaches any dense water.
        paces = self._pace(left - 1 - STEPS_AROUND), self._pace(back + STEPS_AROUND)
        settled = (across < span / 2) & (np.abs(self._steps(left - 1)) < span)
        pace = np.where(alone & ~slow & settled, np.minimum(*paces), np.maximum(*paces))
        brisk = dense * np.minimum(3 * pace, span)

        # One that is under way turns corners and doubles back with the tide, so only its speed can be wrong.
        interval = np.maximum(self.seconds[run] - self.seconds[left], self.seconds[back] - self.seconds[run])
        brisk = np.where(pace > span, np.maximum(3 * pace, settings.drift_speeds[1] * interval), brisk)

        limit = np.maximum(self.limit[run], np.maximum(swung, brisk))
        return (returns & (detours(start, places, end) > limit)).all(axis=1)

    def _is_outvoted(self, run: np.ndarray) -> np.ndarray:
        """Good fixes between wrong ones jump out and back too, but the fixes farther on side with them."""
        outvoted, company = np.ones(len(run), bool), 0
        for inner, way in ((run[:, :1], -1), (run[:, -1:], 1)):
            own, neighbour = self.places[inner], self.places[inner + way]
            beyond = self.places.take(inner + way * (1 + FIXES_AROUND), mode="clip")
            outvoted &= (np.abs(beyond - neighbour) < np.abs(beyond - own))[:, :3].any(axis=1)
            leap = np.abs(neighbour - own)
            company += ((np.abs(beyond - own) < leap / 2) & (leap > 1.5 * self.span[inner])).sum(axis=1)
        return outvoted & (company < len(FIXES_AROUND))

    def _is_brief(self, run: np.ndarray, cadence: float, settings: BuoySettings) -> np.ndarray:
        """Whether the buoy is back too soon to have been recovered and laid again, or left too fast."""
        first, back = run[:, 0], run[:, -1] + 1
        allowed = max(settings.longest_run_hours * HOUR, 4 * cadence if run.shape[1] == 1 else 0)
        reach = settings.impossible_speed * (self.seconds[first] - self.seconds[first - 1])
        return (self.seconds[back] - self.seconds[first] <= allowed) | (np.abs(self.steps[first - 1]) > reach)

    def _is_steady(self, run: np.ndarray) -> np.ndarray:
        """Whether one step is like the next, as when a buoy is carried along: errors do not line up."""
        steps = self._steps(np.c_[run[:, 0] - 2, run - 1, run[:, -1], run[:, -1] + 1])
        sizes = np.abs(steps)
        change = np.abs(np.diff(steps, axis=1)) / np.maximum(np.maximum(sizes[:, 1:], sizes[:, :-1]), 1e-9)
        # The corner at which a drag meets the swing: one side goes on as before, and the other is within the swing.
        within_swing = sizes[:, [-2, 1]] < self.span[run[:, :1]]
        corner = ((change[:, [0, -1]] < 0.4) & within_swing).any(axis=1)
        within = change[:, 1:-2]
        if run.shape[1] < 3:
            return corner | (within < 0.4).any(axis=1)
        # A short drift. Its first step may be short, as the chain can part at any time between two fixes.
        drift = (np.median(within[:, 1:], axis=1) < 0.6) & (np.median(sizes[:, 2:-2], axis=1) > 0.4 * sizes[:, 1])
        # Out and back on one tide: no single step takes it most of the way.
        farthest = np.abs(self.places[run] - self.places[run[:, :1] - 1]).max(axis=1)
        most = np.where(np.median(sizes[:, 2:-2], axis=1) > self.span[run[:, 0]], 0.95, 0.8)
        return corner | drift | (sizes[:, 1:-1].max(axis=1) < most * farthest)


def frozen(places: np.ndarray, span: np.ndarray, settings: BuoySettings) -> np.ndarray:
    """Long absences at one exact position, by a buoy whose fixes otherwise vary: a stuck logger, or a spell ashore."""
    still = np.diff(places) == 0
    found = np.zeros(len(places), bool)
    spells = runs_of(still)
    spells = spells[(np.diff(spells)[:, 0] >= settings.longest_run) & (spells[:, 0] > 0) & (spells[:, 1] < len(still))]
    first, last = spells.T
    leap, across = np.abs(places[first] - places[first - 1]), np.abs(places[last + 1] - places[first - 1])
    for start, end in spells[(leap > np.maximum(2 * span[first], settings.least_swing)) & (leap > 2 * across)]:
        found[start : end + 1] = True
    return found & (still[~found[1:]].mean() < 0.5) if found.any() else found


def too_fast(places: np.ndarray, track: Track, settings: BuoySettings) -> np.ndarray:
    """Runs of any length that the buoy could neither have reached nor come back from in the time.

    At an end of the record there is no way back to see. There a run is wrong if it mirrors the track, or if it is
    the first few fixes: the newest are left to review.
    """
    steps = np.abs(np.diff(places))
    allowed = settings.drift_distance + settings.impossible_speed * np.diff(track.seconds)
    edges = np.r_[0, np.flatnonzero(steps > allowed) + 1, len(places)]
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
            wrong[leg] = bool(mirrors) or (way < 0 and leg[-1] < settings.longest_run)
    return wrong


def mirror_reasons(fixes: Track, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """Why each fix is not at `lat`, `lon`, if exchanging its coordinates or changing a sign puts it there; else ""."""
    y, x = fixes.lat, fixes.lon
    near = np.minimum(course(lat, lon, y, x)[0] / 20, 5000)
    fits = [course(lat, lon, *mirror)[0] < near for mirror in ((x, y), (-y, x), (y, -x), (-y, -x))]
    return np.select(fits, ["swapped-coordinates", *["wrong-sign"] * 3], "")
