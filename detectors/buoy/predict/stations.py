"""Cut a clean track into stays, one for each station.

A buoy can lie on one side of its sinker for days and then swing to the other, so a shift of its mean position
proves nothing. Shifts only propose cuts. The pieces are joined again unless, together, they are too wide for one swing.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, minimum_filter1d

from truegauge.detectors.buoy.moorings import Watch
from truegauge.detectors.buoy.projection import thinned
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import DAY, HOUR, Track

# Eight directions, half a turn in all, along which a stay's width is measured.
DIRECTIONS = np.exp(-1j * np.pi * np.arange(8) / 8)
TRIM = (0.02, 0.98)
LEAST_REST = 8  # fixes
# A change of place is abrupt if the buoy went much farther in this many fixes than it otherwise does.
STRIDE = 6
ABRUPT = (1.0, 2.0)
# In this many days, a buoy that every tide carries across its water has shown its whole swing.
TIDAL_DAYS = (1, 4)
HALF_TIDE = 6.2 * HOUR


@dataclass(frozen=True)
class Stay:
    """The fixes at which a buoy rested in one place, as positions in its track, and a sample of their places."""

    fixes: np.ndarray
    sample: np.ndarray

    @cached_property
    def bounds(self) -> np.ndarray:
        return np.quantile((self.sample[:, None] * DIRECTIONS).real, TRIM, axis=0)

    @property
    def width(self) -> float:
        return float(np.max(self.bounds[1] - self.bounds[0]))

    @property
    def centre(self) -> complex:
        """The middle of the water covered. On a ring this is near the sinker, and the median is not."""
        return complex(2 * np.mean(self.bounds.mean(axis=0) * DIRECTIONS.conj()))

    @cached_property
    def radius(self) -> float:
        return float(np.quantile(np.abs(self.sample - self.centre), TRIM[1]))


class Stations:
    def __init__(self, track: Track, places: np.ndarray, span: np.ndarray, watch: Watch, settings: BuoySettings):
        self.places, self.span, self.watch, self.settings = places, span, watch, settings
        self.cadence = track.cadence
        self.rest = _fixes_in(settings.rest_hours, track, share=16)
        self.day = _fixes_in(settings.stretch_hours, track, share=8)
        self.strides = np.abs(places[STRIDE:] - places[:-STRIDE])

    def stays(self) -> list[Stay]:
        stays = self._joined([self._stay(fixes) for fixes in self._pieces()])
        while unsettled := [stay for at, stay in enumerate(stays) if self._is_unsettled(stays, at)]:
            stays = self._joined([stay for stay in stays if all(stay is not other for other in unsettled)])
        stays = [part for stay in stays for part in self._without_creep(stay)]
        return self._joined(_without_pauses(stays)) or self._first_fixes()

    def _without_creep(self, stay: Stay) -> list[Stay]:
        """A sinker that creeps for days leaves no clear water, but the stay's two ends are then two stations."""
        least = max(self.settings.ordinary_swing, 3 * self.span[stay.fixes[0]])
        days = np.array_split(stay.fixes, max(len(stay.fixes) // self.day, 1)) if stay.width > least else []
        if len(days) < 4 or self.watch.inside[stay.fixes].mean() > TRIM[1]:
            return [stay]
        means = np.array([self.places[day].mean() for day in days])
        if abs(means[-1] - means[0]) <= least:
            return [stay]
        progress = ((means - means[0]) / (means[-1] - means[0])).real
        if (np.maximum.accumulate(progress) - progress).max() > 0.2:
            return [stay]
        left, arrived = np.argmax(progress > 0.1), len(days) - np.argmax(progress[::-1] < 0.9)
        return [self._stay(np.concatenate(end)) for end in (days[:left], days[arrived:])]

    def _first_fixes(self) -> list[Stay]:
        """A record that is nearly all drift may still begin with a few fixes on station."""
        steps = median_filter(np.abs(np.diff(self.places)), 5)
        count = int(np.argmax(np.r_[steps > np.median(steps) / 2, True])) + 1
        return [self._stay(np.arange(count))] if count >= self.settings.least_fixes else []

    def _stay(self, fixes: np.ndarray) -> Stay:
        return Stay(fixes, self.places[thinned(fixes)])

    def _pieces(self) -> list[np.ndarray]:
        """The fixes at rest, cut where the buoy travelled and where its mean position shifts."""
        room = 2 * self.span + 2 * self.settings.least_jump
        resting = np.flatnonzero(_at_rest(self.places, room, self.rest) | self.watch.inside)
        if len(resting) < 2:
            return []
        places = self.places[resting]
        leaps = np.flatnonzero((np.abs(np.diff(places)) > room[resting[1:]]) | (np.diff(resting) > STRIDE)) + 1
        total, cut = np.r_[0, np.cumsum(places)], np.arange(1, len(places))
        start, stop = np.maximum(cut - self.day, 0), np.minimum(cut + self.day, len(places))
        shift = np.abs((total[stop] - total[cut]) / (stop - cut) - (total[cut] - total[start]) / (cut - start))
        least = np.maximum(self.span[resting[1:]] / 2, self.settings.least_jump)
        peaks = cut[(shift == maximum_filter1d(shift, self.day)) & (shift > least)]
        return np.split(resting, np.union1d(leaps, peaks))

    def _joined(self, stays: list[Stay]) -> list[Stay]:
        """Join neighbours, the most alike first, until all that are left are different stations."""
        apart = [self._apartness(*pair) for pair in pairwise(stays)]
        while apart:
            at, count = int(np.argmin(apart)), 2
            if apart[at] >= 1:
                if (found := self._swing_and_return(stays, apart)) is None:
                    break
                at, count = found, 3
            stays[at : at + count] = [self._stay(np.concatenate([stay.fixes for stay in stays[at : at + count]]))]
            first = max(at - 1, 0)
            apart[first : at + count] = [self._apartness(*pair) for pair in pairwise(stays[first : at + 2])]
        return stays

    def _apartness(self, old: Stay, new: Stay) -> float:
        """The width of two stays together, over the most that one mooring explains: from 1 they are two stations."""
        both = thinned(old.fixes), thinned(new.fixes)
        if all(self.watch.inside[fixes].mean() > TRIM[1] for fixes in both):
            return float(np.ptp([self.watch.mooring[stay.fixes[len(stay.fixes) // 2]] for stay in (old, new)]) > 0)
        together = np.max(np.maximum(old.bounds[1], new.bounds[1]) - np.minimum(old.bounds[0], new.bounds[0]))
        gap = np.max(np.maximum(new.bounds[0] - old.bounds[1], old.bounds[0] - new.bounds[1]))
        least = self._unseen_swing(old, new)
        span = max(self.span[old.fixes[-1]], self.span[new.fixes[0]])
        swing = max(old.width, new.width, 0.8 * span, least)
        # Enough clear water parts two stations, even if one of them is very wide.
        clear = max(swing / 2, 2 * least, self.settings.least_swing)
        ratio = max(together / swing / self.settings.move_ratio, gap / clear)
        return float(ratio if gap > 0 else min(ratio, 0.99))

    def _unseen_swing(self, old: Stay, new: Stay) -> float:
        """The swing that a mooring may allow without having shown it: less after an abrupt change, or in a tideway."""
        most, least = self.settings.least_swing, self.settings.least_jump
        # A change of wind also takes a buoy abruptly across its sinker, but not at the speed of a drift.
        swift = self._longest_stride(old, new) / (STRIDE * self.cadence) >= self.settings.drift_speeds[0]
        after_change = np.interp(self._abruptness(old, new), ABRUPT, (most, least if swift else max(0.6 * most, least)))
        in_tideway = np.interp(min(self._tidal_days(old), self._tidal_days(new)), TIDAL_DAYS, (most, least))
        return float(min(after_change, in_tideway))

    def _longest_stride(self, old: Stay, new: Stay) -> float:
        return float(self.strides[max(old.fixes[-1] - 2 * STRIDE, 0) : new.fixes[0] + STRIDE].max(initial=0))

    def _tidal_days(self, stay: Stay) -> float:
        """The length of a stay if the buoy usually crosses half of it between ebb and flood, else 0."""
        lag = max(round(HALF_TIDE / self.cadence), 1)
        if len(stay.fixes) <= lag:
            return 0.0
        crossed = np.abs(self.places[thinned(stay.fixes[lag:])] - self.places[thinned(stay.fixes[:-lag])])
        return len(stay.fixes) * self.cadence / DAY * bool(np.median(crossed) > stay.width / 2)

    def _abruptness(self, old: Stay, new: Stay) -> float:
        """The longest stride between two stays, over the longest within them."""
        around = np.r_[old.fixes[: -2 * STRIDE], new.fixes[STRIDE:-STRIDE]]
        if len(around) < self.settings.settle_fixes:
            return 0.0
        usual = max(np.quantile(self.strides[thinned(around)], 0.995), self.settings.least_epsilon)
        return float(self._longest_stride(old, new) / usual)

    def _swing_and_return(self, stays: list[Stay], apart: list[float]) -> int | None:
        """The first of three stays in which the buoy eased a little way off and came back: a sinker does not."""
        for at, (old, away, back) in enumerate(zip(stays, stays[1:], stays[2:], strict=False)):
            gentle = max(self._abruptness(old, away), self._abruptness(away, back)) < np.mean(ABRUPT)
            if gentle and min(apart[at : at + 2]) < 2 and self._apartness(old, back) < 1:
                return at
        return None

    def _is_unsettled(self, stays: list[Stay], at: int) -> bool:
        """Whether a stay is too brief to be a station: a wide swing beside one, or a lull in a drift."""
        stay = stays[at]
        places = self.places[stay.fixes]
        if len(stay.fixes) < min(self.rest, max(len(other.fixes) for other in stays)):
            return True
        quarters = np.array([part.mean() for part in np.array_split(places, min(4, len(places)))])
        headway = np.diff(quarters)
        straight = len(headway) == 3 and np.abs(headway - headway.mean()).max() < 0.6 * abs(headway.mean())
        widest = max(2 * self.span[stay.fixes[0]], self.settings.ordinary_swing)
        if straight and stay.width > widest and abs(quarters[-1] - quarters[0]) > 0.6 * stay.width:
            return not self.watch.inside[stay.fixes].all()
        larger = [other for other in stays[max(at - 1, 0) : at + 2] if len(other.fixes) > len(stay.fixes)]
        near = any(abs(stay.centre - other.centre) < self.settings.drift_distance for other in larger)
        return near and len(stay.fixes) < self.settings.settle_fixes


def _without_pauses(stays: list[Stay]) -> list[Stay]:
    """A stay that is shorter than the passage to it, or from it, is a pause on the way."""
    passages = [new.fixes[0] - old.fixes[-1] for old, new in pairwise(stays)]
    lasting = [
        stay for stay, *both in zip(stays[1:], passages, passages[1:], strict=False) if len(stay.fixes) > max(both)
    ]
    return [stays[0], *lasting, stays[-1]] if len(stays) > 2 else stays


def _fixes_in(hours: float, track: Track, share: int) -> int:
    """The fixes in so many hours, but no more than one `share` of a short record."""
    return min(max(int(min(hours * HOUR / track.cadence, len(track) / share)), LEAST_REST), len(track))


def _at_rest(places: np.ndarray, room: np.ndarray, size: int) -> np.ndarray:
    """Whether each fix is among `size` in a row that fit a rectangle whose diagonal is `room`."""
    east, north = (maximum_filter1d(axis, size) - minimum_filter1d(axis, size) for axis in (places.real, places.imag))
    whole = slice(size // 2, size // 2 + len(places) - size + 1)
    starts = np.flatnonzero((np.hypot(east, north) <= room)[whole])
    opened = np.bincount(starts, minlength=len(places) + 1) - np.bincount(starts + size, minlength=len(places) + 1)
    return np.cumsum(opened)[:-1] > 0
