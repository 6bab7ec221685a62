"""A buoy's absences, and what the track shows of each. An absence lasts from leaving until it is back or laid again."""

from functools import cached_property
from itertools import pairwise

import numpy as np

from truegauge.detectors.buoy.classify.presence import presence
from truegauge.detectors.buoy.drift import broke_away, is_drifting
from truegauge.detectors.buoy.moorings import Moorings, watch
from truegauge.detectors.buoy.predict.adbscan import NOISE
from truegauge.detectors.buoy.predict.stations import STRIDE, Stations, Stay
from truegauge.detectors.buoy.score.cleaning import Cleaned
from truegauge.detectors.buoy.score.jumps import AROUND, RECOVERY
from truegauge.detectors.buoy.service import PlannedWork
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.runs import runs_of
from truegauge.detectors.times import HOUR


class Whereabouts:
    """Where a buoy was over its whole track, against its stations and its register."""

    def __init__(
        self, cleaned: Cleaned, moorings: Moorings | None, planned: list[PlannedWork], settings: BuoySettings
    ) -> None:
        self.track, self.moorings, self.planned, self.settings = cleaned.track, moorings, planned, settings
        self.span, self.noise, error = cleaned.swing.span, cleaned.cluster == NOISE, cleaned.swing.error
        self.margin = np.maximum(self.span, np.maximum(3 * error, 2 * settings.least_jump))
        # The circle's own margin covers a GPS receiver. A coarser feed needs more.
        self.watch = watch(self.track, moorings, self.span, 4 * np.fmax(error - settings.least_jump, 0), settings)
        judged = np.isfinite(self.span).all()
        stays = Stations(self.track, self.span, cleaned.cluster, self.watch, settings).stays() if judged else []
        self.station, self.away, self.absent = presence(self.track, self.margin, stays, self.watch, settings)
        self.last_station = np.maximum.accumulate(self.station)
        numbers = (np.flatnonzero(np.bincount(self.station)[1:]) + 1).tolist()
        self.stays = {number: Stay.of(np.flatnonzero(self.station == number), self.track) for number in numbers}

    def absences(self) -> list["Absence"]:
        """Planned work ends an absence, as the buoy is then in the office's hands."""
        breaks = np.unique(np.searchsorted(self.track.time, [work.start for work in self.planned]))
        return [
            Absence(self, int(start), int(stop))
            for left, back in runs_of(self.absent)
            for start, stop in pairwise([left, *breaks[(breaks > left) & (breaks < back)], back])
            if self.away[start:stop].any()
        ]


class Absence:
    """The fixes from `left` to just before `back`. `before` and `after` are the stations on each side, or 0."""

    def __init__(self, whole: Whereabouts, left: int, back: int) -> None:
        self.whole, self.track, self.settings = whole, whole.track, whole.settings
        self.left, self.back, self.ongoing = left, back, back == len(whole.track)
        self.away = np.flatnonzero(whole.away[left:back]) + left
        self.outside = np.flatnonzero(whole.watch.outside[left:back]) + left
        self.flagged = int(self.track.off_position[left:back].sum())
        self.last = int(self.away[-1])
        self.before = int(whole.last_station[left - 1]) if left else 0
        self.after = int(whole.station[back - 1] or whole.station[back - self.ongoing])
        if len(self.outside):
            self.origin = whole.watch.centre[self.outside[0]]
        else:
            self.origin = whole.stays[home].centre if (home := self.before or self.after) else self.track.places[0]
        self.distances = np.abs(self.track.places[left:back] - self.origin)
        self.farthest = float(self.distances.max())

    @cached_property
    def witness(self) -> np.ndarray:
        """The fixes of the feed that saw the buoy farthest away, from its last one before the absence."""
        start, feed = max(self.left - AROUND, 0), self.track.feed[self.left + self.distances.argmax()]
        fixes = np.flatnonzero(self.track.feed[start : self.back] == feed) + start
        return fixes[max(np.searchsorted(fixes, self.left) - 1, 0) :]

    @cached_property
    def is_adrift(self) -> bool:
        whole, fixes, span = self.whole, self.witness, self.whole.span[self.left]
        if broke_away(self.track[fixes], whole.noise[fixes], span, self.settings):
            # A record can begin with the tow to the first station.
            return bool(self.left or not self.after or len(fixes) > 2 * AROUND)
        if self.halt < self.back or self.after not in (0, self.before):
            return False
        # So far the buoy has not come to rest, and it is judged from where it last did.
        fixes = fixes[np.flatnonzero(whole.station[fixes]).max(initial=0) :]
        return is_drifting(self.track[fixes], span, whole.margin[self.left], self.settings)

    @cached_property
    def halt(self) -> int:
        """The first of the newest fixes, if the buoy has come to rest at them. Otherwise `back`."""
        track, left, back = self.track, self.left, self.back
        moving = np.flatnonzero(np.abs(track.places[left:back] - track.places[back - 1]) > self.whole.margin[left])
        halt = left + int(moving.max(initial=-1)) + 1
        # A slow drift reported every minute also stays within a swing for a while, but it keeps its pace.
        headway = abs(track.places[back - 1] - track.places[halt]) / max(back - 1 - halt, 1)
        slowed = headway < np.abs(track.steps[left : halt + 1]).mean() / 5
        return halt if self.ongoing and slowed and back - halt >= STRIDE else back

    @cached_property
    def resting_place(self) -> complex | None:
        """Where the buoy lay after it had moved: on another station, or at rest farther off than any swing goes."""
        whole, stations = self.whole, self.whole.station[self.left : self.back]
        if len(others := stations[stations > self.before]):
            return whole.stays[int(np.bincount(others).argmax())].centre
        at_rest = ~whole.noise[self.left : self.back]
        at_rest[self.halt - self.left :] = True
        if at_rest.sum() < (STRIDE if self.ongoing else max(STRIDE, RECOVERY / self.track.cadence)):
            return None
        place = Stay.of(np.flatnonzero(at_rest) + self.left, self.track).centre
        far = abs(place - self.origin) > max(1.5 * self.settings.ordinary_swing, 3 * whole.span[self.left])
        return place if far else None

    @cached_property
    def registered_move(self) -> PlannedWork | None:
        """The time of the move, if the buoy went to a mooring that the register has laid at about that time."""
        moorings, watch, time = self.whole.moorings, self.whole.watch, self.track.time
        first, arrival = max(self.left - 1, 0), self.back - self.ongoing
        if moorings is None or watch.mooring[arrival] == watch.mooring[first] or watch.outside[arrival]:
            return None
        laid, slack = int(moorings.laid[watch.mooring[arrival]]), round(self.settings.laid_hours * HOUR)
        if time[self.left] < laid - slack and watch.mooring[first] >= 0:
            return None
        end = min(int(time[self.last]), laid + slack)
        return PlannedWork(min(max(int(time[first]), laid - slack), end), end, "registered move")
