"""From ADBSCAN's clusters to the stations of a buoy.

A buoy can lie on one side of its sinker for days and then swing to the other, so one station can be several clusters.
A short drag can leave two stations in one cluster. The clustered fixes are therefore cut wherever the buoy changes
place, and the pieces are joined again unless, together, they are too wide for one swing.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d

from truegauge.detectors.buoy.drift import LEAST_STEPS, broke_away
from truegauge.detectors.buoy.moorings import Watch
from truegauge.detectors.buoy.predict.adbscan import LEAST_EPSILON, NOISE
from truegauge.detectors.buoy.predict.swing import TIDAL_DAY, WIDEST_SWING
from truegauge.detectors.buoy.projection import quantile, thinned
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import Track
from truegauge.detectors.times import DAY, SECOND

# Eight directions, half a turn in all, along which a stay's width is measured.
DIRECTIONS = np.exp(-1j * np.pi * np.arange(8) / 8)
TRIM = (0.02, 0.98)
LEAST_REST = 8  # fixes that make a station
SETTLED = 24  # fixes that show how a buoy behaves on it
TWO_STATIONS = 1.8  # swings: the width of two stays that no one mooring explains
LAID_AGAIN = 5 * DAY  # for which a buoy that has drifted must swing in one place to have a station
# A change of place is abrupt if the buoy went much farther in this many fixes than it otherwise does.
STRIDE = 6
ABRUPT = (1.0, 2.0)
# In this many days, a buoy that every tide carries across its water has shown its whole swing.
TIDAL_DAYS = (1, 4)


@dataclass(frozen=True)
class Stay:
    """The fixes at which a buoy rested in one place, as positions in its track, and a sample of their places."""

    fixes: np.ndarray
    sample: np.ndarray

    @classmethod
    def of(cls, fixes: np.ndarray, track: Track) -> "Stay":
        return cls(fixes, track.places[thinned(fixes, 1000)])

    @cached_property
    def bounds(self) -> np.ndarray:
        return quantile((DIRECTIONS[:, None] * self.sample).real, TRIM).T

    @cached_property
    def width(self) -> float:
        return float(np.max(self.bounds[1] - self.bounds[0]))

    @cached_property
    def centre(self) -> complex:
        """The middle of the water covered. On a ring this is near the sinker, and the median is not."""
        return complex(self.bounds.sum(axis=0) @ DIRECTIONS.conj() / len(DIRECTIONS))

    @cached_property
    def radius(self) -> float:
        return float(quantile(np.abs(self.sample - self.centre), TRIM[1]))


class Stations:
    def __init__(self, track: Track, span: np.ndarray, cluster: np.ndarray, watch: Watch, settings: BuoySettings):
        self.track, self.span, self.cluster, self.watch, self.settings = track, span, cluster, watch, settings
        self.rest, self.day = self._fixes_in(TIDAL_DAY / 2, share=16), self._fixes_in(TIDAL_DAY, share=8)
        self.strides = np.abs(track.places[STRIDE:] - track.places[:-STRIDE])

    def stays(self) -> list[Stay]:
        """One stay for each station, in order of time."""
        stays = self._joined([Stay.of(fixes, self.track) for fixes in self._pieces() if len(fixes) > LEAST_STEPS])
        stays = [part for stay in stays for part in self._without_creep(stay)]
        stays = self._joined([*filter(self._is_settled, stays)])
        if not stays and not broke_away(self.track, True, self.span.max(), self.settings):
            return [Stay.of(np.arange(len(self.track)), self.track)]  # The track is too short to be dense.
        stations = stays[:1]
        for stay in stays[1:]:
            stations += [] if self._is_pause(stations[-1], stay) else [stay]
        return self._joined(stations) if len(stations) < len(stays) else stations

    def _fixes_in(self, time: float, share: int) -> int:
        """The fixes in so much time, but no more than one `share` of a short record."""
        return max(int(min(time / self.track.cadence, len(self.track) / share)), LEAST_REST)

    def _is_registered(self, stay: Stay) -> bool:
        return bool(self.watch.inside[thinned(stay.fixes)].mean() > TRIM[1])

    def _pieces(self) -> list[np.ndarray]:
        """The fixes in clusters, cut where the buoy leaves one for another and where its mean position shifts."""
        resting = np.flatnonzero((self.cluster != NOISE) | self.watch.inside)
        if len(resting) < 2:
            return []
        places, span, inside = self.track.places[resting], self.span[resting[1:]], self.watch.inside[resting]
        same_cluster = np.diff(self.cluster[resting]) == 0
        leaves = np.abs(np.diff(places)) > (span + self.settings.least_jump) * (1 + same_cluster)
        total, cut = np.append(0, np.cumsum(places)), np.arange(1, len(places))
        start, stop = np.maximum(cut - self.day, 0), np.minimum(cut + self.day, len(places))
        shift = np.abs((total[stop] - total[cut]) / (stop - cut) - (total[cut] - total[start]) / (cut - start))
        shifts = (shift == maximum_filter1d(shift, self.day)) & (shift > np.maximum(span / 2, self.settings.least_jump))
        # Within its watch circle a buoy has one station, however it swings.
        outside = np.append(0, np.cumsum(~inside))
        cuts = (leaves | shifts | (np.diff(resting) > STRIDE)) & (outside[stop] > outside[start])
        return np.split(resting, cut[cuts | (np.diff(self.watch.mooring[resting]) != 0)])

    def _joined(self, stays: list[Stay]) -> list[Stay]:
        """Join neighbours, the most alike first, until all that are left are different stations."""
        apart = [self._apartness(*pair) for pair in pairwise(stays)]
        while apart and min(apart) < 1:
            at = int(np.argmin(apart))
            stays[at : at + 2] = [Stay.of(np.append(stays[at].fixes, stays[at + 1].fixes), self.track)]
            first = max(at - 1, 0)
            apart[first : at + 2] = [self._apartness(*pair) for pair in pairwise(stays[first : at + 2])]
        return stays

    def _apartness(self, old: Stay, new: Stay) -> float:
        """The width of two stays together, over the most that one mooring explains: from 1 they are two stations."""
        before, after = self.watch.mooring[old.fixes[-1]], self.watch.mooring[new.fixes[0]]
        if 0 <= before < after and not self.watch.outside[[old.fixes[len(old.fixes) // 2], new.fixes[0]]].any():
            return 2.0
        if self._is_registered(old) and self._is_registered(new):
            return 0.0
        together = np.max(np.maximum(old.bounds[1], new.bounds[1]) - np.minimum(old.bounds[0], new.bounds[0]))
        gap = np.max(np.maximum(new.bounds[0] - old.bounds[1], old.bounds[0] - new.bounds[1]))
        swing = max(old.width, new.width, 0.8 * self.span[old.fixes[-1]], 0.8 * self.span[new.fixes[0]])
        if gap <= 0:
            return min(together / max(swing, self.settings.least_swing) / TWO_STATIONS, 0.99)
        least = self._unseen_swing(old, new)
        # Enough clear water parts two stations, even if one of them is very wide.
        clear = max(swing / 2, 2 * least, self.settings.least_swing)
        return float(max(together / max(swing, least) / TWO_STATIONS, gap / clear))

    def _unseen_swing(self, old: Stay, new: Stay) -> float:
        """The swing that a mooring may allow without having shown it: less after an abrupt change, or in a tideway."""
        most, least = self.settings.least_swing, self.settings.least_jump
        # A change of wind also takes a buoy abruptly across its sinker, but not at the speed of a drift.
        speed = self._longest_stride(old, new) / (STRIDE * self.track.cadence / SECOND)
        abrupt = least if speed >= self.settings.drift_speeds[0] else max(0.6 * most, least)
        after_change = np.interp(self._abruptness(old, new), ABRUPT, (most, abrupt))
        in_tideway = np.interp(min(self._tidal_days(old), self._tidal_days(new)), TIDAL_DAYS, (most, least))
        return float(min(after_change, in_tideway))

    def _longest_stride(self, old: Stay, new: Stay) -> float:
        return float(self.strides[max(old.fixes[-1] - 2 * STRIDE, 0) : new.fixes[0] + STRIDE].max(initial=0))

    def _tidal_days(self, stay: Stay) -> float:
        """The length of a stay if the buoy usually crosses half of it between ebb and flood, else 0."""
        lag, places = max(round(TIDAL_DAY / 4 / self.track.cadence), 1), self.track.places
        if len(stay.fixes) <= lag:
            return 0.0
        crossed = np.abs(places[thinned(stay.fixes[lag:])] - places[thinned(stay.fixes[:-lag])])
        return len(stay.fixes) * self.track.cadence / DAY * bool(quantile(crossed, 0.5) > stay.width / 2)

    def _abruptness(self, old: Stay, new: Stay) -> float:
        """The longest stride between two stays, over the longest within them."""
        around = np.concatenate((old.fixes[: -2 * STRIDE], new.fixes[STRIDE:-STRIDE]))
        if len(around) < SETTLED:
            return 0.0
        return self._longest_stride(old, new) / max(quantile(self.strides[thinned(around)], 0.995), LEAST_EPSILON)

    def _without_creep(self, stay: Stay) -> list[Stay]:
        """A buoy that creeps leaves no clear water behind it, but only the two ends of its stay can be stations."""
        span = self.span[stay.fixes[0]]
        least = max(self.settings.ordinary_swing, 3 * span)
        if stay.width <= least or self._is_registered(stay):
            return [stay]
        parts = np.array_split(stay.fixes, min(max(len(stay.fixes) // self.day, 8), len(stay.fixes)))
        means = np.array([self.track.places[part].mean() for part in parts])
        gone, to_go = np.abs(means - means[0]), np.abs(means - means[-1])
        turns_back = (np.maximum.accumulate(gone) - gone).max() > gone[-1] / 5
        if (gone[-1] <= least or turns_back) and stay.width < WIDEST_SWING:
            return [stay]
        near = max(span / 2, self.settings.least_jump)
        ends = parts[: np.argmax(gone > near)], parts[len(parts) - np.argmax(to_go[::-1] > near) :]
        return [Stay.of(np.concatenate(end), self.track) for end in ends if len(end) > 1]

    def _is_settled(self, stay: Stay) -> bool:
        """Whether a stay is long enough to be a station. A record may begin with a station's last few fixes."""
        return bool(len(stay.fixes) >= self.rest or stay.fixes[0] < STRIDE or self._is_registered(stay))

    def _is_pause(self, last: Stay, stay: Stay) -> bool:
        """Whether a buoy that has left its station is still a casualty: aground, ashore, or at rest for a while."""
        if self._is_registered(stay) or abs(stay.centre - last.centre) < self.settings.drift_distance:
            return False
        if stay.width < min(self.settings.least_jump, last.width / 3):
            return True
        left, arrived, time = last.fixes[-1], stay.fixes[0], self.track.time
        passage = slice(left, arrived + 1)
        if not broke_away(self.track[passage], self.cluster[passage] == NOISE, self.span[left], self.settings):
            return False
        swings = stay.width < 3 * max(last.width, self.settings.least_swing)
        return not (swings and time[stay.fixes[-1]] - time[arrived] >= LAID_AGAIN)
