"""The stage `incidents`: give each absence its name, or excuse it as planned work."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from truegauge.detectors.buoy import sentences
from truegauge.detectors.buoy.blocks import Berth, TrackBlock
from truegauge.detectors.buoy.classify.absences import Absence, Whereabouts
from truegauge.detectors.buoy.moorings import Moorings
from truegauge.detectors.buoy.predict.stations import STRIDE
from truegauge.detectors.buoy.projection import course
from truegauge.detectors.buoy.score.cleaning import Cleaned
from truegauge.detectors.buoy.sentences import KNOT, bearing, length
from truegauge.detectors.buoy.service import PlannedWork
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import Track, nearest
from truegauge.detectors.flags import NOT_EVALUATED, REVIEW
from truegauge.detectors.times import HOUR, SECOND, duration
from truegauge.detectors.verdicts import Event, Outcome, Verdict

MOVED = "The buoy has left its station for another place."


@dataclass(frozen=True)
class Incidents:
    """`station` has each fix's station, or 0. `moves` are the registered moves, at the times that the track shows."""

    station: np.ndarray
    centres: dict[int, complex] = field(default_factory=dict)
    """The centre of each station, by the time of its first fix."""
    berth: Berth | None = None
    outcome: Outcome = field(default_factory=Outcome)
    moves: list[PlannedWork] = field(default_factory=list)

    def distances(self, reports: Track) -> tuple[str, np.ndarray, np.ndarray]:
        """Metres from the centre of each fix's station; off station, from the one that the buoy was last on."""
        centres, at = [*self.centres.values(), np.nan], np.searchsorted([*self.centres][1:], reports.time, "right")
        return "distance", reports.rows, np.abs(reports.places - np.take(centres, at))


def find_incidents(
    cleaned: Cleaned, moorings: Moorings | None, planned: list[PlannedWork], block: TrackBlock, settings: BuoySettings
) -> Incidents:
    if not len(cleaned.track):
        return Incidents(np.zeros(0, int))
    whole, track, followers = Whereabouts(cleaned, moorings, planned, settings), cleaned.track, cleaned.followers
    first, stop = np.searchsorted(track.time, [block.start, block.stop])
    station = (whole.station + block.station - whole.station[:first].max(initial=1)) * (whole.station > 0)
    centres = {track.time[stay.fixes[0]]: stay.centre for stay in whole.stays.values()}
    found, followed = Incidents(station, centres, _berth(whole, stop)), nearest(track.time, followers.time)
    for absence in whole.absences():
        # The first check that fits gives the name. Its verdict lists positions in the track.
        checks = planned_work, adrift, moved, before_station, far_fix, off_station
        outcome = next(filter(None, (check(absence) for check in checks)))
        [verdict] = outcome.verdicts
        if block.moved and absence.left < first and verdict.reason == "off-station":
            [verdict] = _for_review(absence, "moved", MOVED).verdicts
        near = slice(*np.searchsorted(followed, [absence.left, absence.back]))
        rows = np.append(track.rows[verdict.rows], followers.rows[near][np.isin(followed[near], verdict.rows)])
        found.outcome.add(Outcome([verdict._replace(rows=rows)], outcome.events))
        if absence.registered_move and not outcome.events:
            found.moves.append(absence.registered_move)
    station = np.where(station > 0, station, np.nan).astype(np.float32)
    found.outcome.evidence += [("station", track.rows, station), ("station", followers.rows, station[followed])]
    return found


def _berth(whole: Whereabouts, stop: int) -> Berth | None:
    """Where the buoy lay before the fix `stop`, if no watch circle would show that it creeps."""
    if not stop or not (stay := whole.stays.get(whole.last_station[stop - 1])) or whole.watch.mooring[stop - 1] >= 0:
        return None
    leeway = max(whole.settings.ordinary_swing, 3 * whole.span[stop - 1], 2 * stay.width)
    return Berth(whole.track.time[stop - 1], *whole.track.plane.unproject(stay.centre), leeway)


def planned_work(absence: Absence) -> Outcome | None:
    """A registered move, or the way to or from work in the service log."""
    time, left, slack = absence.track.time, absence.left, absence.settings.laid_hours * HOUR
    planned = False
    if absence.registered_move:
        # A tow to the new mooring can be as slow as a drift, but it goes the direct way.
        way = abs(absence.track.places[absence.last] - absence.track.places[max(left - 1, 0)])
        planned = not absence.is_adrift or absence.farthest < 1.5 * way + absence.whole.margin[left]
    for work in absence.whole.planned:
        if (at := np.searchsorted(time, work.start)) == absence.back:
            planned |= time[left] >= work.start - slack and not absence.is_adrift
        elif at == left and absence.whole.station[absence.last]:
            # It was laid again, which is as planned unless the register has it elsewhere.
            in_time = absence.last == left or time[absence.last] <= work.end + slack
            planned |= in_time and not absence.whole.watch.outside[absence.last]
        elif at == left:
            planned |= time[absence.last] <= work.end + slack and not (absence.ongoing and absence.is_adrift)
    fixes = left + np.flatnonzero(absence.whole.station[left : absence.back] == 0)
    said = "The aid was on its way to or from planned work."
    return Outcome([Verdict(fixes, NOT_EVALUATED, "planned-work", said)]) if planned else None


def adrift(absence: Absence) -> Outcome | None:
    if not absence.is_adrift:
        return None
    track = absence.track[absence.witness]
    # A search needs the latest course, over an hour or so. A report on a drift that is over needs the way out.
    since, last = max(min(np.searchsorted(track.time, track.time[-1] - HOUR), len(track) - 3), 1), -1
    if not absence.ongoing:
        since, last = 0, int(np.argmax(np.abs(track.places - track.places[0])))
    way, heading = course(track.lat[since], track.lon[since], track.lat[last], track.lon[last])
    speed, size = (
        way / max((track.time[last] - track.time[since]) / SECOND, 1),
        abs(track.places[last] - absence.origin),
    )
    said = f"The buoy drifted {length(size)} in {duration(track.time[last] - track.time[0])}"
    if absence.halt < absence.back:
        said += f", and has lain still for the last {duration(np.ptp(absence.track.time[absence.halt :]))}."
    else:
        said += f", setting {bearing(heading)} at {speed / KNOT:.1f} knots."
    motion = {"speed": speed, "knots": speed / KNOT, "heading": heading}
    event = _event(absence, "adrift", said, size, absence.origin, track.places[-1], motion)
    return _for_review(absence, "adrift", "The buoy has left its station, and is adrift or has been.", event)


def moved(absence: Absence) -> Outcome | None:
    if not absence.before or (target := absence.resting_place) is None:
        return None
    origin, plane = absence.whole.stays[absence.before].centre, absence.track.plane
    size, heading = course(*plane.unproject(origin), *plane.unproject(target))
    said = f"The buoy moved {length(size)} on a bearing of {bearing(heading)}{sentences.weather(*_weather(absence))}."
    if len(absence.outside):
        said += " It lay outside its watch circle."
    event = _event(absence, "moved", said, size, origin, target, {})
    # A move is over once the buoy has a new station that the register does not contradict.
    event = event._replace(ongoing=False) if absence.after and not len(absence.outside) else event
    return _for_review(absence, "moved", MOVED, event)


def before_station(absence: Absence) -> Outcome | None:
    if absence.left or absence.ongoing or absence.flagged or len(absence.outside):
        return None
    said = f"The record begins up to {length(absence.farthest)} from the first station: in transit, ashore or wrong."
    return _for_review(absence, "before-station", said)


def far_fix(absence: Absence) -> Outcome | None:
    if absence.back > absence.left + 1 or absence.ongoing or absence.flagged:
        return None
    said = f"The fix is {length(absence.farthest)} from the station, and the track does not show that it is wrong."
    return _for_review(absence, "far-fix", said)


def off_station(absence: Absence) -> Outcome:
    watch, span, track = absence.whole.watch, absence.whole.span[absence.left], absence.track
    home = "registered position" if len(absence.outside) else "station"
    said = f"The buoy was up to {length(absence.farthest)} from its {home}."
    if len(absence.outside):
        radius = length(watch.radius[absence.outside[0]])
        assumed = f" The register gives no radius or chain length, so a radius of {radius} is assumed."
        said += assumed if watch.assumed[absence.outside[0]] else f" Its watch circle has a radius of {radius}."
    elif np.isfinite(span):
        said += f" Its usual swing is {length(span)} across."
    if absence.flagged:
        said += " Its own off-position flag was set."
    event = _event(absence, "off-station", said, absence.farthest, absence.origin, track.places[absence.last], {})
    why = "The buoy is away from its station, or reports that it is."
    return Outcome([Verdict(absence.away, REVIEW, "off-station", why)], [event])


def _for_review(absence: Absence, reason: str, explanation: str, *events: Event) -> Outcome:
    return Outcome([Verdict(np.arange(absence.left, absence.last + 1), REVIEW, reason, explanation)], [*events])


def _weather(absence: Absence) -> tuple[float, float]:
    """The worst wind and waves as the buoy left."""
    then = slice(max(absence.left - 1, 0), min(absence.last, absence.left + STRIDE) + 1)
    return np.fmax.reduce(absence.track.wind[then]), np.fmax.reduce(absence.track.wave[then])


def _event(
    absence: Absence, kind: str, said: str, size: float, origin: complex, place: complex, own: dict[str, Any]
) -> Event:
    track, (wind, wave) = absence.track, _weather(absence)
    (from_lat, lat), (from_lon, lon) = track.plane.unproject(np.array([origin, place]))
    seen, there = (absence.witness[-1], "") if absence.ongoing else (absence.last, " in this incident")
    details = {"lat": lat, "lon": lon, "from_lat": from_lat, "from_lon": from_lon}
    details |= {"heading": course(from_lat, from_lon, lat, lon)[1], "wind_speed": wind, "wave_height": wave} | own
    start, end = track.time[[absence.left, absence.last]].tolist()
    event = Event("", kind, start, end, size, absence.ongoing, said, details)
    return sentences.located(event, track.lat[seen], track.lon[seen], track.time[seen], there)
