"""When a buoy was on which station, and when on none."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from truegauge.detectors.buoy.drift import LEAST_STEPS
from truegauge.detectors.buoy.moorings import Watch
from truegauge.detectors.buoy.predict.adbscan import LEAST_EPSILON
from truegauge.detectors.buoy.predict.stations import STRIDE, Stay
from truegauge.detectors.buoy.projection import quantile
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import Track, episodes
from truegauge.detectors.runs import runs_of
from truegauge.detectors.times import DAY, HOUR

PASSING = 3 * HOUR  # that a loose buoy can spend in its old water at the turn of the tide
SPRING_TIDES = 15 * DAY


class Presence(NamedTuple):
    """At each fix. `station` counts from 1, and is 0 where the buoy was on none.

    `away` holds where a fix itself shows the buoy out of place, and `absent` throughout each absence.
    """

    station: np.ndarray
    away: np.ndarray
    absent: np.ndarray


def presence(track: Track, margin: np.ndarray, stays: list[Stay], watch: Watch, settings: BuoySettings) -> Presence:
    """`margin` is how far beyond its usual water a buoy must go, at each fix, to have left."""
    station, away = np.zeros(len(track), int), ~watch.inside & np.isfinite(margin)
    passages = [edge for pair in pairwise(stays) for edge in _passage(track, *pair, settings)]
    edges = np.array([0, *passages, len(track)]).reshape(-1, 2)
    for number, (stay, (start, stop)) in enumerate(zip(stays, edges, strict=False), 1):
        away[start:stop] = _away(track[start:stop], margin[start:stop], stay, watch.inside[start:stop])
        station[start:stop] = number * ~away[start:stop]
    for left, arrived in edges.ravel()[1:-1].reshape(-1, 2):
        # The first fix on a new station belongs to the move, which may have no other.
        away[left : arrived + 1] = True

    out = watch.outside | track.off_position
    absent = away | out
    for number, (start, stop) in enumerate(edges if out.any() else [], 1):
        # A buoy near the edge of its circle swings out and in again, with each tide or with each spring tide.
        swung = out[start:stop] & (station[start:stop] > 0)
        pause = SPRING_TIDES if swung.mean() > 0.1 else settings.episode_hours * HOUR
        time = track.time[start:stop]
        for spell in episodes(swung, time, pause):
            from_arrival = number > 1 and time[spell[0]] - time[0] <= pause
            to_the_end = len(spell) >= LEAST_STEPS and time[-1] - time[spell[-1]] <= settings.episode_hours * HOUR
            absent[start + spell[0] * (not from_arrival) : stop if to_the_end else start + spell[-1]] = True
    # The tide can carry a loose buoy through its old station. To be back, it has to stay.
    for came, went in runs_of(~absent):
        stayed = track.time[went - 1] - track.time[came]
        brief = went - came <= LEAST_STEPS or stayed < PASSING
        passing = came and brief and (went < len(track) or _keeps_pace(track, came, margin[came]))
        # Nor is it back on the word of another feed, while the one that saw it leave is about to report.
        unconfirmed = (
            came and stayed < settings.episode_hours * HOUR and track.feed[came - 1] not in track.feed[came:went]
        )
        if passing or unconfirmed:
            absent[came:went] = away[came:went] = True
            station[came:went] = 0
    return Presence(station, away | out, absent)


def _away(track: Track, margin: np.ndarray, stay: Stay, inside: np.ndarray) -> np.ndarray:
    """Each spell outside a station's usual water that goes a whole margin beyond it."""
    beyond = np.abs(track.places - stay.centre) - stay.radius
    clear, away = np.flatnonzero((beyond > margin) & ~inside), np.zeros(len(track), bool)
    if not len(clear):
        return away
    spells = runs_of((beyond > 0) & ~inside)
    which, firsts = np.unique(np.searchsorted(spells[:, 1], clear, "right"), return_index=True)
    for first, back in zip(clear[firsts], spells[which, 1], strict=True):
        # The spell began where the buoy took up the pace at which it left.
        to_go, left = np.abs(track.places[first] - track.places[max(first - 500, 0) : first]), first
        leads_out = -np.diff(to_go) > abs(track.steps[first]) / 3
        left -= np.argmin(np.append(leads_out[::-1], False))
        away[left:back] = True
    return away


def _keeps_pace(track: Track, came: int, margin: float) -> bool:
    """Whether the newest fixes, back in the station's water, go as fast as the absence before them."""
    pace = quantile(np.abs(track.steps[max(came - STRIDE, 0) : came]), 0.5)
    return bool(pace > margin and np.abs(track.steps[came:]).min() > pace / 10)


def _passage(track: Track, old: Stay, new: Stay, settings: BuoySettings) -> tuple[int, int]:
    """The first fix off the old station, and the first on the new one."""
    axis = np.conj(new.centre - old.centre) / max(abs(new.centre - old.centre), 1e-9)
    start, stop = old.fixes[len(old.fixes) // 2], new.fixes[len(new.fixes) // 2] + 1
    if abs(new.centre - old.centre) < max(old.radius, new.radius):  # Only the register tells these two apart.
        return new.fixes[0], new.fixes[0]
    places = track.places[start:stop]

    def on(stay: Stay, sign: int) -> np.ndarray:
        edge = quantile(sign * (stay.sample * axis).real, 0.95)
        near = np.abs(places - stay.centre) <= stay.radius + settings.least_jump
        return near & (sign * (places * axis).real <= edge + LEAST_EPSILON)

    # The cut leaves the most fixes on their own side, so a stray one does not shift it.
    lead = np.cumsum(on(old, 1).astype(int) - on(new, -1))[:-1]
    best = np.flatnonzero(lead == lead.max()) + start + 1
    return int(best[0]), int(best[np.argmax(np.diff(best, append=-1) != 1)])
