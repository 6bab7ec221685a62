"""The third stage: say what happened to the buoy wherever its clean track is not on a station."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from truegauge.detectors.buoy import sentences
from truegauge.detectors.buoy.moorings import Moorings, watch
from truegauge.detectors.buoy.predict.stations import STRIDE, Stations, Stay
from truegauge.detectors.buoy.predict.swing import grain_of
from truegauge.detectors.buoy.projection import Plane, course, thinned
from truegauge.detectors.buoy.sentences import counted, direction, duration, length
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import HOUR, Track, episodes
from truegauge.detectors.flags import REVIEW
from truegauge.detectors.runs import runs_of
from truegauge.detectors.verdicts import Event, Verdict

# One or two fixes show no course, and may be wrong.
LEAST_FIXES = 3
# Seconds that a loose buoy can spend in its old water at the turn of the tide.
PASSING = 3 * HOUR


@dataclass(frozen=True)
class Incidents:
    """`station` counts from 1, and is 0 where the buoy was on none."""

    station: np.ndarray
    verdicts: list[Verdict]
    events: list[Event]


def find_incidents(track: Track, span: np.ndarray, moorings: Moorings | None, settings: BuoySettings) -> Incidents:
    if not len(track):
        return Incidents(np.zeros(0, int), [], [])
    log = _Log(track, span, moorings, settings)
    if np.isfinite(span).all():
        log.follow(Stations(track, log.places, span, log.watch, settings).stays())
    log.check_watch_circle()
    return Incidents(log.station, log.verdicts, log.events)


class _Log:
    """Follows a track from station to station, and writes down its verdicts and events."""

    def __init__(self, track: Track, span: np.ndarray, moorings: Moorings | None, settings: BuoySettings) -> None:
        self.track, self.span, self.settings = track, span, settings
        self.plane = Plane.around(track.lat, track.lon)
        self.places = self.plane.project(track.lat, track.lon)
        self.steps = np.abs(np.diff(self.places, prepend=self.places[0]))
        self.watch = watch(track, moorings, span, grain_of(track), settings)
        self.station = np.zeros(len(track), int)
        self.told = np.zeros(len(track), bool)
        self.verdicts: list[Verdict] = []
        self.events: list[Event] = []

    def follow(self, stays: list[Stay]) -> None:
        if not stays:
            self._absence(0, len(self.track), None)
            return
        passages = [self._passage(old, new) for old, new in pairwise(stays)]
        edges = np.r_[0, np.ravel(passages), len(self.track)].astype(int).reshape(-1, 2)
        for number, (stay, (start, stop)) in enumerate(zip(stays, edges, strict=True), 1):
            self.station[start:stop] = number
            for left, back in runs_of(self._away(stay, start, stop)) + start:
                self._absence(left, back, stay)
        # A stay can hold the first or last fixes of a passage, which would shorten the move.
        own = [np.flatnonzero(self.station[start:stop]) + start for start, stop in edges] if passages else []
        centres = [
            Stay(fixes, self.places[thinned(fixes)]).centre if len(fixes) else stay.centre
            for fixes, stay in zip(own, stays, strict=False)
        ]
        for (origin, target), (left, arrived) in zip(pairwise(centres), passages, strict=True):
            self._move(left, arrived, origin, target, ongoing=False)

    def _margin(self, fix: int) -> float:
        return max(self.span[fix], 2 * self.settings.least_jump)

    def _away(self, stay: Stay, start: int, stop: int) -> np.ndarray:
        """Each spell outside a station's usual water that goes a whole swing beyond it."""
        beyond = np.abs(self.places[start:stop] - stay.centre) - stay.radius
        away = (beyond > 0) & ~self.watch.inside[start:stop]
        far = np.r_[0, np.cumsum(beyond > np.maximum(self.span[start:stop], 2 * self.settings.least_jump))]
        spells = runs_of(away)
        away[:] = False
        for left, back in spells[far[spells[:, 1]] > far[spells[:, 0]]]:
            away[self._departure(start + left, start + back, start, stay) - start : back] = True
        # The tide can carry a loose buoy through its old station. To be back, it has to stay.
        for came, went in runs_of(~away) + start:
            brief = went - came <= LEAST_FIXES or self.track.seconds[went - 1] - self.track.seconds[came] < PASSING
            if came > start and brief and (went < stop or self._is_passing(came, went)):
                away[came - start : went - start] = True
        return away

    def _is_passing(self, came: int, went: int) -> bool:
        """Whether the newest fixes, back in the station's water, belong to a spell of several and keep its pace."""
        pace = np.median(self.steps[max(came - STRIDE, 0) : came])
        return bool(went == len(self.track) and pace > self.span[came] and self.steps[came:went].min() > pace / 10)

    def _departure(self, left: int, back: int, earliest: int, stay: Stay) -> int:
        """The fix at which a spell away began: where the buoy took up the pace at which it left."""
        beyond = np.abs(self.places[left:back] - stay.centre) - stay.radius
        clear = left + int(np.argmax(beyond > self._margin(left)))
        pace, first = self.steps[clear], clear
        while first > earliest + 1 and self._leads_out(first - 1, clear, pace):
            first -= 1
        return first

    def _leads_out(self, fix: int, clear: int, pace: float) -> bool:
        gained = abs(self.places[clear] - self.places[fix - 1]) - abs(self.places[clear] - self.places[fix])
        return bool(gained > pace / 3)

    def _passage(self, old: Stay, new: Stay) -> tuple[int, int]:
        """The first fix off the old station, and the first on the new one."""
        axis = np.conj(new.centre - old.centre) / max(abs(new.centre - old.centre), 1e-9)
        start, stop = old.fixes[len(old.fixes) // 2], new.fixes[len(new.fixes) // 2] + 1
        places = self.places[start:stop]

        def on(stay: Stay, sign: int) -> np.ndarray:
            edge = np.quantile(sign * (stay.sample * axis).real, 0.95)
            near = np.abs(places - stay.centre) <= stay.radius + self.settings.least_jump
            return near & (sign * (places * axis).real <= edge + self.settings.least_epsilon)

        # The cut leaves the most fixes on their own side, so a stray one does not shift it.
        lead = np.cumsum(np.r_[0, on(old, 1).astype(int) - on(new, -1)])[1:-1]
        best = np.flatnonzero(lead == lead.max()) + start + 1
        best = best[best <= best[0] + np.argmax(np.diff(best, append=-1) != 1)]
        return int(best[0]), int(best[-1])

    def _absence(self, left: int, back: int, stay: Stay | None) -> None:
        """A spell away from a station, after which the buoy is back or the record ends."""
        self.station[left:back] = 0
        ongoing = back == len(self.track)
        origin = self.places[0] if stay is None else stay.centre
        farthest = float(np.abs(self.places[left:back] - origin).max())
        halt = self._halt(left, back) if ongoing else back
        outlasts_slack = self.track.seconds[back - 1] - self.track.seconds[min(halt, back - 1)] >= PASSING
        halted = back - halt >= STRIDE and (outlasts_slack or back - halt >= halt - left)
        if halted and self._has_moved(left, halt, origin):
            self._move(left, halt, origin, self.places[halt:].mean(), ongoing=True)
        elif not halted and self._drifts(left, back, farthest) and (left or not stay or self._is_long(left, back)):
            self._adrift(left, back, origin)
        elif left == 0 and stay is not None:
            said = f"The record begins up to {length(farthest)} from the first station: in transit, ashore or wrong."
            self._review(left, back, "before-station", said)
        elif back - left < LEAST_FIXES and not ongoing:
            said = (
                f"The fix is up to {length(farthest)} from the station, and the track does not show that it is wrong."
            )
            self._review(left, back, "far-fix", said)
        else:
            said = f"The buoy {'is' if ongoing else 'was'} up to {length(farthest)} from its station for "
            said += f"{counted(back - left)}; its usual swing is {length(self.span[left])} across."
            self._review(left, back, "far-newest-fix" if back - left < LEAST_FIXES else "off-station", said)
            self._event("off-station", left, back - 1, origin, self.places[back - 1], ongoing, said, size=farthest)

    def _halt(self, left: int, back: int) -> int:
        """The first of the last fixes of a spell that all lie within one swing."""
        moving = np.flatnonzero(np.abs(self.places[left:back] - self.places[back - 1]) > self._margin(left))
        halt = left + (moving[-1] + 1 if len(moving) else 0)
        # A slow drift reported every minute also stays within a swing for a while, but it keeps its pace.
        headway = abs(self.places[back - 1] - self.places[halt]) / max(back - 1 - halt, 1)
        return int(halt) if headway < self.steps[left : halt + 1].mean() / 5 else back

    def _has_moved(self, left: int, halt: int, origin: complex) -> bool:
        """Whether a buoy that has only just come to rest went farther, or faster, than any swing takes it."""
        settings = self.settings
        far = abs(self.places[halt:].mean() - origin) > max(1.5 * settings.ordinary_swing, 3 * self.span[halt])
        swift = self._speed(max(left - 1, 0), halt + 1) >= settings.drift_speeds[0]
        return bool(far or (swift and len(self.track) - halt >= settings.settle_fixes))

    def _speed(self, left: int, back: int) -> float:
        gaps = np.diff(self.track.seconds[left:back])
        return float(np.median(self.steps[left + 1 : back][gaps > 0] / gaps[gaps > 0])) if gaps.any() else np.nan

    def _drifts(self, left: int, back: int, farthest: float) -> bool:
        """Whether the buoy kept going, no faster than wind and current carry it, and farther than it swings."""
        places = self.places[left:back]
        if len(places) < LEAST_FIXES:
            return False
        covered = np.hypot(np.ptp(places.real), np.ptp(places.imag))
        slowest, fastest = self.settings.drift_speeds
        speed = self._speed(left, back)
        far = farthest > max(self.settings.drift_distance, 4 * self.span[left])
        steady = np.median(self.steps[left + 1 : back]) * len(places) > covered / 4
        # A few wrong fixes zigzag. A few fixes adrift hold a course, which only the tide reverses.
        steps = np.diff(self.places[max(left - 1, 0) : back])
        onward = len(places) > STRIDE or np.mean((steps[1:] * steps[:-1].conj()).real > 0) > 0.6
        keeps_going = steady and onward and covered > max(self._margin(left), farthest / 3)
        return bool(keeps_going and speed <= fastest and (far or speed >= slowest))

    def _is_long(self, left: int, back: int) -> bool:
        seconds = self.track.seconds[back - 1] - self.track.seconds[left]
        return bool(seconds > self.settings.drag_hours * HOUR and back - left > STRIDE)

    def _adrift(self, left: int, back: int, origin: complex) -> None:
        track, last, ongoing = self.track, back - 1, back == len(self.track)
        # A search needs the latest course, over an hour or so; a report on a drift that is over, the whole of it.
        since = min(int(np.searchsorted(track.seconds, track.seconds[last] - HOUR)), last - 2) if ongoing else left
        since = max(since, left)
        heading = course(track.lat[since], track.lon[since], track.lat[last], track.lon[last])[1]
        speed, away = self._speed(since, back), abs(self.places[last] - origin)
        said = (
            f"The buoy {'has drifted' if ongoing else 'drifted'} {length(away)} in "
            f"{duration(track.seconds[last] - track.seconds[max(left - 1, 0)])}, "
            f"heading {direction(heading)} at {speed:.2f} m/s."
        )
        self._review(left, back, "adrift", said)
        self._event("adrift", left, last, origin, self.places[last], ongoing, said, speed=speed, heading=heading)

    def _move(self, left: int, arrived: int, origin: complex, target: complex, *, ongoing: bool) -> None:
        """A change of station. It is `ongoing` until the buoy has rested long enough to have a new one."""
        last = len(self.track) - 1 if ongoing else arrived
        size, bearing = course(*self.plane.unproject(origin), *self.plane.unproject(target))
        said = f"The buoy moved {length(size)} to the {direction(bearing)}"
        said += sentences.weather(*self._weather(left, arrived))
        registered = self.watch.inside[last] and self.watch.mooring[last] != self.watch.mooring[max(left - 1, 0)]
        said += ", to a mooring in the register." if registered else "."
        self._review(left, arrived, "in-transit", said)
        if not registered:
            self._review(arrived, last + 1, "moved", said)
        if arrived > left:
            farthest = float(np.abs(self.places[left:arrived] - origin).max())
            far = farthest > 2 * self.settings.drift_distance and self._is_long(left, arrived)
            loose = far and self._speed(left, arrived) >= self.settings.drift_speeds[0] / 4
            if loose and self._drifts(left, arrived, farthest):
                self._adrift(left, arrived, origin)
        self._event("moved", left, last, origin, target, ongoing, said)

    def check_watch_circle(self) -> None:
        """Fixes beyond the chain's reach, where no incident accounts for them already."""
        watch = self.watch
        for spell in episodes(watch.outside & ~self.told, self.track.seconds, self.settings.episode_hours):
            worst = spell[np.argmax(watch.distance[spell])]
            ongoing = bool(self.track.seconds[-1] - self.track.seconds[spell[-1]] <= self.settings.rest_hours * HOUR)
            said = (
                f"The buoy is up to {length(watch.distance[worst])} from its registered sinker at "
                f"{counted(len(spell))}; its mooring allows {length(watch.allowed[worst])}."
            )
            self.verdicts.append(Verdict(self.track.rows[spell], REVIEW, "off-station", said))
            if len(spell) >= LEAST_FIXES or spell[-1] == len(self.track) - 1:
                sinker, place = self.plane.project(*watch.sinker(worst)), self.places[spell[-1]]
                self._event(
                    "off-station", spell[0], spell[-1], sinker, place, ongoing, said, size=watch.distance[worst]
                )

    def _review(self, start: int, stop: int, reason: str, explanation: str) -> None:
        self.told[start:stop] = True
        self.verdicts.append(Verdict(self.track.rows[start:stop], REVIEW, reason, explanation))

    def _weather(self, first: int, last: int) -> tuple[float, float]:
        """The worst wind and waves as the buoy left."""
        then = slice(max(first - 1, 0), min(last, first + STRIDE) + 1)
        return np.fmax.reduce(self.track.wind[then]), np.fmax.reduce(self.track.wave[then])

    def _event(
        self, kind: str, first: int, last: int, origin: complex, place: complex, ongoing: bool, said: str, **own: Any
    ) -> None:
        (from_lat, from_lon), (lat, lon) = self.plane.unproject(origin), self.plane.unproject(place)
        size, heading = course(from_lat, from_lon, lat, lon)
        time, (wind, wave) = self.track.time.view(np.int64), self._weather(first, last)
        details = {"heading": heading, "lat": lat, "lon": lon, "from_lat": from_lat, "from_lon": from_lon}
        details |= {"wind_speed": wind, "wave_height": wave} | own
        self.events.append(Event("", kind, time[first], time[last], own.get("size", size), ongoing, said, details))
