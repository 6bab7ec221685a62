"""The stage `incidents`: give each absence its name, or excuse it as planned work."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from truegauge.detectors.buoy import sentences
from truegauge.detectors.buoy.classify.absences import PASSING, presence
from truegauge.detectors.buoy.moorings import Moorings, watch
from truegauge.detectors.buoy.predict.adbscan import NOISE
from truegauge.detectors.buoy.predict.drift import LEAST_STEPS, broke_away, drifted, speed
from truegauge.detectors.buoy.predict.stations import STRIDE, Stations, Stay
from truegauge.detectors.buoy.projection import course
from truegauge.detectors.buoy.score.cleaning import Cleaned
from truegauge.detectors.buoy.sentences import bearing, counted, length
from truegauge.detectors.buoy.service import PlannedWork
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import nearest
from truegauge.detectors.flags import NOT_EVALUATED, REVIEW
from truegauge.detectors.runs import runs_of
from truegauge.detectors.times import HOUR, SECOND, duration
from truegauge.detectors.verdicts import Event, Outcome, Verdict


@dataclass(frozen=True)
class Incidents:
    """`station` has each fix's station, or 0. `moves` are the registered moves, at the times that the track shows."""

    station: np.ndarray
    outcome: Outcome = field(default_factory=Outcome)
    moves: list[PlannedWork] = field(default_factory=list)


def find_incidents(
    cleaned: Cleaned, moorings: Moorings | None, planned: list[PlannedWork], settings: BuoySettings
) -> Incidents:
    if not len(cleaned.track):
        return Incidents(np.zeros(0, int))
    voyage = _Voyage(cleaned, moorings, planned, settings)
    found = Incidents(voyage.presence.station)
    followed = nearest(cleaned.track.time, cleaned.followers.time)
    for absence in voyage.absences():
        flag, reason, said, event = absence.finding()
        fixes = np.arange(absence.left, absence.back)
        if reason == "off-station":
            fixes = fixes[voyage.presence.away[fixes]]
        elif reason == "planned-work":
            fixes = fixes[found.station[fixes] == 0]
            found.moves.extend(absence.registered_move)
        rows = np.append(cleaned.track.rows[fixes], cleaned.followers.rows[np.isin(followed, fixes)])
        found.outcome.add(Outcome([Verdict(rows, flag, reason, said)], [event] if event else []))
    found.outcome.evidence.append(("station", cleaned.followers.rows, _or_none(found.station[followed])))
    found.outcome.evidence.append(("station", cleaned.track.rows, _or_none(found.station)))
    return found


def _or_none(station: np.ndarray) -> np.ndarray:
    return np.where(station > 0, station, np.nan).astype(np.float32)


class _Voyage:
    """What is known of a buoy's whole track."""

    def __init__(
        self, cleaned: Cleaned, moorings: Moorings | None, planned: list[PlannedWork], settings: BuoySettings
    ) -> None:
        self.track, self.moorings, self.planned, self.settings = cleaned.track, moorings, planned, settings
        self.span, self.noise, error = cleaned.swing.span, cleaned.cluster == NOISE, cleaned.swing.error
        self.margin = np.maximum(self.span, np.maximum(3 * error, 2 * settings.least_jump))
        # The circle's own margin covers a GPS receiver. A coarser feed needs more.
        self.watch = watch(self.track, moorings, self.span, 3 * np.fmax(error - settings.least_jump, 0), settings)
        judged = np.isfinite(self.span).all()
        stays = Stations(self.track, self.span, cleaned.cluster, self.watch, settings).stays() if judged else []
        self.presence = presence(self.track, self.margin, stays, self.watch, settings)
        self._centres: dict[int, complex] = {}

    def centre(self, station: int) -> complex:
        if station not in self._centres:
            self._centres[station] = Stay.of(np.flatnonzero(self.presence.station == station), self.track).centre
        return self._centres[station]

    def absences(self) -> list["_Absence"]:
        """Planned work ends an absence, as the buoy is then in the office's hands."""
        breaks = np.searchsorted(self.track.time, [work.start for work in self.planned])
        found = []
        for left, back in runs_of(self.presence.absent):
            edges = [left, *np.unique(breaks[(breaks > left) & (breaks < back)]), back]
            found += [_Absence(self, int(start), int(stop)) for start, stop in pairwise(edges)]
        return found


class _Finding(NamedTuple):
    flag: int
    reason: str
    explanation: str
    event: Event | None = None


class _Absence:
    """The fixes from `left` to just before `back`."""

    def __init__(self, voyage: _Voyage, left: int, back: int) -> None:
        self.voyage, self.left, self.back = voyage, left, back
        self.track, self.watch, self.settings = voyage.track, voyage.watch, voyage.settings
        self.ongoing = back == len(self.track)
        self.last = left + int(np.flatnonzero(voyage.presence.away[left:back]).max(initial=0))
        stations = voyage.presence.station
        self.before = int(stations[left - 1] or stations[:left].max()) if left else 0
        self.after = int(stations[back - 1] or stations[min(back, len(stations) - 1)])
        self.others = np.bincount(stations[left:back], minlength=self.before + 1)
        self.others[[0, self.before]] = 0
        if self.watch.outside[left:back].any():
            self.origin = self.watch.centre[left + np.argmax(self.watch.outside[left:back])]
        else:
            self.origin = (
                voyage.centre(self.before or self.after) if self.before or self.after else self.track.places[0]
            )
        self.farthest = float(np.abs(self.track.places[left:back] - self.origin).max())

    def finding(self) -> _Finding:
        """The first of these that fits is the absence's name."""
        if self._is_planned():
            return _Finding(NOT_EVALUATED, "planned-work", "The aid was on its way to or from planned work.")
        if self._is_adrift:
            return self._adrift()
        if self.before and (target := self._resting_place()) is not None:
            return self._moved(target)
        has_sign = (self.track.off_position | self.watch.outside)[self.left : self.back]
        far = length(self.farthest)
        if not self.left and self.after and not self.ongoing and not has_sign.any():
            said = f"The record begins up to {far} from the first station: in transit, ashore or wrong."
            return _Finding(REVIEW, "before-station", said)
        if self.back - self.left == 1 and not self.ongoing and not self.track.off_position[self.left]:
            said = f"The fix is {far} from the station, and the track does not show that it is wrong."
            return _Finding(REVIEW, "far-fix", said)
        return self._off_station()

    @cached_property
    def registered_move(self) -> list[PlannedWork]:
        """The time of the move, if the buoy went to a mooring that the register has laid at about that time."""
        moorings, time, first = self.voyage.moorings, self.track.time, max(self.left - 1, 0)
        arrival = min(self.back, len(time) - 1)
        mooring = self.watch.mooring[arrival]
        if moorings is None or mooring == self.watch.mooring[first] or self.watch.outside[arrival]:
            return []
        laid, slack = int(moorings.laid[mooring]), round(self.settings.laid_hours * HOUR)
        if time[self.left] < laid - slack and self.watch.mooring[first] >= 0:
            return []
        end = min(int(time[self.last]), laid + slack)
        return [PlannedWork(min(max(int(time[first]), laid - slack), end), end, "registered move")]

    def _is_planned(self) -> bool:
        time, slack = self.track.time, self.settings.laid_hours * HOUR
        if self.registered_move:
            # A tow to the new mooring can be as slow as a drift, but it goes the direct way.
            way = abs(self.track.places[self.last] - self.track.places[max(self.left - 1, 0)])
            return not self._is_adrift or self.farthest < 1.5 * way + self.voyage.margin[self.left]
        for work in self.voyage.planned:
            at = np.searchsorted(time, work.start)
            if at == self.back and time[self.left] >= work.start - slack and not self._is_adrift:
                return True
            arrived = self.back - self.left == 1 and self.after and not self.watch.outside[self.left]
            if (
                at == self.left
                and (arrived or time[self.last] <= work.end + slack)
                and (self.after or not self._is_adrift)
            ):
                return True
        return False

    @cached_property
    def _is_adrift(self) -> bool:
        voyage, left, back, settings = self.voyage, self.left, self.back, self.settings
        if back - left < LEAST_STEPS:
            return False
        if broke_away(self.track, left, back, voyage.noise, voyage.span[left], settings):
            return bool(left or not self.after or back - left > 4 * STRIDE)
        if self._halt < back or (self.after != self.before and self.after):
            return False
        # So far the buoy has not come to rest, and it is judged from where it last did.
        left += np.flatnonzero(voyage.presence.station[left:back]).max(initial=-1) + 1
        covered = drifted(self.track, left, back, voyage.presence.absent, settings)
        far = covered > max(settings.drift_distance, 4 * voyage.span[self.left])
        swift = speed(self.track, left, back) >= settings.drift_speeds[0]
        # A few wrong fixes zigzag. A few fixes adrift hold a course, which only the tide reverses.
        steps = self.track.steps[left:back]
        onward = len(steps) > STRIDE or ((steps[1:] * steps[:-1].conj()).real > 0).sum() > 0.6 * (len(steps) - 1)
        return bool(covered > voyage.margin[self.left] and onward and (far or swift))

    @cached_property
    def _halt(self) -> int:
        """The first of the newest fixes, if the buoy has come to rest at them. Otherwise `back`."""
        track, left, back = self.track, self.left, self.back
        moving = np.flatnonzero(np.abs(track.places[left:back] - track.places[back - 1]) > self.voyage.margin[left])
        halt = left + int(moving.max(initial=-1)) + 1
        # A slow drift reported every minute also stays within a swing for a while, but it keeps its pace.
        headway = abs(track.places[back - 1] - track.places[halt]) / max(back - 1 - halt, 1)
        slowed = headway < np.abs(track.steps[left : halt + 1]).mean() / 5
        outlasts_slack = track.time[back - 1] - track.time[halt] >= PASSING or back - halt >= halt - left
        return halt if self.ongoing and slowed and back - halt >= STRIDE and outlasts_slack else back

    def _resting_place(self) -> complex | None:
        """Where the buoy lay after it had moved: on another station, or at rest farther off than any swing goes."""
        if self.others.any() or self.after not in (0, self.before):
            return self.voyage.centre(int(self.others.argmax()) or self.after)
        at_rest = ~self.voyage.noise[self.left : self.back]
        at_rest[self._halt - self.left :] = True
        if at_rest.sum() < STRIDE:
            return None
        place = Stay.of(np.flatnonzero(at_rest) + self.left, self.track).centre
        far = abs(place - self.origin) > max(1.5 * self.settings.ordinary_swing, 3 * self.voyage.span[self.left])
        return place if far else None

    def _adrift(self) -> _Finding:
        track, last = self.track, self.last
        # A search needs the latest course, over an hour or so. A report on a drift that is over needs the way out.
        since = max(min(int(np.searchsorted(track.time, track.time[last] - HOUR)), last - 2), self.left)
        if not self.ongoing:
            since = max(self.left - 1, 0)
            last = since + int(np.argmax(np.abs(track.places[since : self.back] - track.places[since])))
        way, heading = course(track.lat[since], track.lon[since], track.lat[last], track.lon[last])
        pace = way / max((track.time[last] - track.time[since]) / SECOND, 1)
        away = abs(track.places[last] - self.origin)
        said = f"The buoy drifted {length(away)} in {duration(track.time[last] - track.time[max(self.left - 1, 0)])}"
        if self._halt < self.back:
            said += f", and has lain still for the last {duration(track.time[last] - track.time[self._halt])}."
        else:
            said += f", setting {bearing(heading)} at {pace / sentences.KNOT:.1f} knots."
        motion = {"speed": pace, "knots": pace / sentences.KNOT, "heading": heading}
        event = self._event("adrift", said, track.places[self.last], size=away, **motion)
        return _Finding(REVIEW, "adrift", "The buoy has left its station, and is adrift or has been.", event)

    def _moved(self, target: complex) -> _Finding:
        origin = self.voyage.centre(self.before)
        size, heading = course(*self.track.plane.unproject(origin), *self.track.plane.unproject(target))
        said = f"The buoy moved {length(size)} on a bearing of {bearing(heading)}{sentences.weather(*self._weather)}."
        if self.watch.outside[self.last]:
            said += " It lay outside its watch circle. If it was laid there, add the mooring to the register."
        event = self._event("moved", said, target, origin=origin)
        return _Finding(REVIEW, "moved", "The buoy has left its station for another place.", event)

    def _off_station(self) -> _Finding:
        left, back, watch = self.left, self.back, self.watch
        fixes, flagged = self.voyage.presence.away[left:back].sum(), self.track.off_position[left:back].sum()
        said = f"The buoy was up to {length(self.farthest)} from its "
        if not watch.outside[left:back].any():
            said += f"station at {counted(fixes)}."
            span = self.voyage.span[left]
            said += f" Its usual swing is {length(span)} across." if np.isfinite(span) else ""
        else:
            at = left + np.argmax(watch.outside[left:back])
            said += f"registered position at {counted(fixes)}. "
            radius = length(watch.radius[at])
            assumed = f"The register gives no radius or chain length, so a radius of {radius} is assumed."
            said += assumed if watch.assumed[at] else f"Its watch circle has a radius of {radius}."
        said += f" Its own off-position flag was set at {counted(flagged)}." if flagged else ""
        event = self._event("off-station", said, self.track.places[self.last], size=self.farthest)
        return _Finding(REVIEW, "off-station", "The buoy is away from its station, or reports that it is.", event)

    @property
    def _weather(self) -> tuple[float, float]:
        """The worst wind and waves as the buoy left."""
        then = slice(max(self.left - 1, 0), min(self.last, self.left + STRIDE) + 1)
        return np.fmax.reduce(self.track.wind[then]), np.fmax.reduce(self.track.wave[then])

    def _event(self, kind: str, said: str, place: complex, origin: complex | None = None, **own: Any) -> Event:
        track, last, (wind, wave) = self.track, self.last, self._weather
        from_lat, from_lon = track.plane.unproject(self.origin if origin is None else origin)
        lat, lon = track.plane.unproject(place)
        size, heading = course(from_lat, from_lon, lat, lon)
        seen = self.back - 1 if self.ongoing else last
        where, details = sentences.last_position(track.lat[seen], track.lon[seen], track.time[seen])
        details |= {"lat": lat, "lon": lon, "from_lat": from_lat, "from_lon": from_lon, "heading": heading}
        details |= {"wind_speed": wind, "wave_height": wave} | own
        # A move is over once the buoy has a new station that the register does not contradict.
        settled = kind == "moved" and self.after and not self.watch.outside[self.left : self.back].any()
        start, end, size = int(track.time[self.left]), int(track.time[last]), own.get("size", size)
        return Event("", kind, start, end, size, self.ongoing and not settled, said + where, details)
