"""Jumps: fixes off a track that comes straight back.

A short absence can be real, so only two things are rejected: a lone fix, and a few that no vessel could have reached.
"""

from dataclasses import dataclass

import numpy as np

from truegauge.detectors.buoy.predict.swing import Swing
from truegauge.detectors.buoy.projection import quantile
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import Track
from truegauge.detectors.times import HOUR, SECOND

LONGEST_RUN = 6  # fixes
AROUND = 12  # fixes on each side of a run, which show where the track is
PACE_STEPS = np.arange(5)  # steps on each side of a run, which show whether the buoy was under way
PASSES = 4
CROSSING = 4.5 * HOUR  # In this time a buoy can cross its swing and come back.
RECOVERY = 12 * HOUR  # In this time it can be recovered and laid again.
LIFTING = 600  # s that a tender needs before it can carry a buoy away


def least_jump(swing: Swing, noise: np.ndarray, settings: BuoySettings) -> np.ndarray:
    """A fix in water where the buoy often is has to jump farther to be wrong than one that is noise."""
    spans = np.where(noise, *settings.jump_spans)
    return np.maximum(spans * swing.span, np.maximum(3 * swing.error, settings.least_jump))


def jumps(
    track: Track, kept: np.ndarray, limit: np.ndarray, span: np.ndarray, noise: np.ndarray, settings: BuoySettings
) -> np.ndarray:
    """A mask over the track of the jumps among the fixes `kept`, which are those of one feed."""
    wrong = np.zeros(len(track), bool)
    if len(kept) < 3:
        return wrong
    cadence = quantile(np.diff(track.time[kept]), 0.5)

    def among(fixes: np.ndarray) -> _Search:
        columns = track.places, track.time, track.off_position, limit, span, ~noise
        return _Search(cadence, settings, *(column[fixes] for column in columns))

    search = among(kept)
    # Wrong fixes close together hide each other, so the search goes on until no size of run finds more.
    fruitless = 0
    for size in [*range(1, LONGEST_RUN + 1)] * PASSES:
        if len(found := search.wrong_runs(size)):
            wrong[kept[found]] = True
            kept, fruitless = kept[~wrong[kept]], 0
            search = among(kept)
        elif (fruitless := fruitless + 1) == LONGEST_RUN:
            break

    # A fix may be part of a drift that shows only now, in the kept fixes. One long step is a buoy laid elsewhere.
    found, travelled = np.flatnonzero(wrong), np.cumsum(search.lengths > 1.5 * span[kept[1:]])
    after = np.searchsorted(kept, found)
    if len(found) and travelled[-1] > 1:
        nearby = np.append(0, travelled).take(after + np.array([[-4], [3]]), mode="clip")
        last = kept[after - 1]
        reach = settings.drift_speeds[1] * (track.time[found] - track.time[last]) / SECOND
        on_station = ~noise[last] & ~noise[kept[after]] & (track.time[kept[after]] - track.time[last] <= CROSSING)
        too_far = np.abs(track.places[found] - track.places[last]) > reach
        wrong[found] = (nearby[1] - nearby[0] < 2) | on_station | too_far
    return wrong


def detours(left: np.ndarray, places: np.ndarray, back: np.ndarray) -> np.ndarray:
    """How far each place lies from the straight way between the fixes on either side."""
    out, across = places - left, back - left
    along = (out * across.conj()).real / np.maximum(across.real**2 + across.imag**2, 1e-9)
    return np.abs(out - np.minimum(np.maximum(along, 0), 1) * across)


@dataclass
class _Search:
    """The tests that a run must fail to be wrong. `run` has a row of consecutive fixes for each candidate."""

    cadence: float
    settings: BuoySettings
    places: np.ndarray
    time: np.ndarray
    off_position: np.ndarray
    limit: np.ndarray
    span: np.ndarray
    dense: np.ndarray

    def __post_init__(self) -> None:
        self.steps = np.diff(self.places)  # Step i leads from fix i to the next.
        self.lengths = np.abs(self.steps)
        self.leaps = np.flatnonzero(self.lengths > self.limit[1:]) + 1

    def wrong_runs(self, size: int) -> np.ndarray:
        first = self.leaps[self.leaps + size < len(self.places)]
        if not len(first):
            return first
        last = first + size - 1
        leap = np.minimum(self.lengths[first - 1], self.lengths[last])
        run = first[leap > np.maximum(self.limit[last], np.abs(self.places[last + 1] - self.places[first - 1]))]
        run = run[:, None] + np.arange(size)
        for test in (self._has_no_other_sign, self._leaves_track, self._is_outvoted):
            run = run[test(run)] if len(run) else run
        return run

    def _has_no_other_sign(self, run: np.ndarray) -> np.ndarray:
        """Whether the buoy could not have been there, or nothing but the fix itself says that it was."""
        first, last, settings = run[:, 0], run[:, -1], self.settings
        there_and_back = np.array([first - 1, last])
        seconds = (self.time[there_and_back + 1] - self.time[there_and_back]) / SECOND
        reach = np.maximum(settings.drift_speeds[1] * seconds, settings.tender_speed * (seconds - LIFTING))
        too_far = self.lengths[there_and_back] > reach
        if run.shape[1] > 2:
            return too_far.all(axis=0)
        brief = self.time[last + 1] - self.time[first] <= max(RECOVERY, 4 * self.cadence)
        alone = brief & ~self.off_position[run].any(axis=1)
        # The far end of a longer absence is not alone: the fixes on either side are far apart, or both away too.
        sides, span = there_and_back + np.array([[0], [1]]), self.span[first]
        away = ~self.dense[sides] & (self.lengths.take([first - 2, last + 1], mode="clip") > span)
        alone &= (np.abs(self.places[sides[0]] - self.places[sides[1]]) < 2 * span) & ~away.all(axis=0)
        if run.shape[1] == 1:
            return too_far.any(axis=0) | alone
        # Two fixes support each other if they lie the same way from the track, and about as far.
        one, other = self.places[run].T - (self.places[first - 1] + self.places[last + 1]) / 2
        alike = np.minimum(abs(one), abs(other)) > np.maximum(abs(one), abs(other)) / 4
        return too_far.all(axis=0) | (alone & ~(alike & (np.abs(np.angle(one * other.conj())) < np.radians(35))))

    def _leaves_track(self, run: np.ndarray) -> np.ndarray:
        left, back = run[:, :1] - 1, run[:, -1:] + 1
        start, places, end = self.places[left], self.places[run], self.places[back]
        span, dense, alone, across = self.span[run], self.dense[run], run.shape[1] == 1, np.abs(end - start)
        returns = np.minimum(np.abs(places - start), np.abs(places - end)) > across

        # Over several fixes or several hours, a buoy does swing to the far side of its mooring and back.
        slow = self.time[back] - self.time[left] > CROSSING
        swung = np.where(dense, 2 * (slow | (not alone)), np.maximum(slow, 0.6 * (not alone))) * span

        # A buoy that is swinging briskly reaches any dense water.
        paces = quantile(self.lengths.take([left - 1 - PACE_STEPS, back + PACE_STEPS], mode="clip"), 0.5)[..., None]
        paces = paces * [left > 0, back < len(self.steps)]
        settled = (across < span / 2) & (self.lengths[left - 1] < span)
        pace = np.where(alone & ~slow & settled, paces.min(axis=0), paces.max(axis=0))
        brisk = dense * np.minimum(6 * pace, span)

        # One that is under way turns corners and doubles back with the tide, so only its speed can be wrong.
        interval = np.maximum(self.time[run] - self.time[left], self.time[back] - self.time[run]) / SECOND
        brisk = np.where(pace > span, np.maximum(3 * pace, self.settings.drift_speeds[1] * interval), brisk)

        # One that is being dragged still swings, which puts corners in its way.
        shifts = np.subtract(*self.places.take([left - 2 - PACE_STEPS, back + 2 + PACE_STEPS], mode="clip"))
        dragged = (quantile(np.abs(shifts), 0.5)[:, None] > span) * span

        limit = np.maximum.reduce([self.limit[run], swung, brisk, dragged])
        return (returns & (detours(start, places, end) > limit)).all(axis=1)

    def _is_outvoted(self, run: np.ndarray) -> np.ndarray:
        """Good fixes between wrong ones jump out and back too, but the fixes farther on side with them."""
        inner, way = np.array([run[:, :1], run[:, -1:]]), np.array([-1, 1])[:, None, None]
        own, neighbour = self.places[inner], self.places[inner + way]
        beyond = self.places.take(inner + way * np.arange(2, AROUND + 2), mode="clip")
        from_own, leap = np.abs(beyond - own), np.abs(neighbour - own)
        outvoted = (np.abs(beyond - neighbour) < from_own)[..., :3].any(axis=2).all(axis=0)
        beyond_swing = leap > np.minimum(1.5 * self.span[inner], self.settings.ordinary_swing)
        company = ((from_own < leap / 2) & beyond_swing).sum(axis=(0, 2))
        dense, between_clusters = self.dense[run].any(axis=1), self.dense[inner + way].all(axis=(0, 2))
        return (between_clusters & ~dense) | (outvoted & (company < np.where(dense, AROUND / 4, AROUND)))
