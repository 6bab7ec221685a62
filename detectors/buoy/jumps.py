"""Wrong fixes, told from real movement by what the track does around them.

A buoy that really leaves does not come straight back. Each test returns a mask over the fixes that it is given.
"""

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.projection import course
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import HOUR, Track

# How many steps on each side of a run show whether the buoy was under way.
STEPS_AROUND = np.arange(5)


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
    counts = pd.Series(visits[jumped]).value_counts()
    wrong = np.zeros(len(places), bool)
    for place in counts.index[counts >= settings.least_repeats][:20]:
        visited, there = visits == place, places == place
        first, last = np.flatnonzero(there)[[0, -1]]
        others = np.abs(np.diff(places[~there]))
        unlike_swing = len(others) > 0 and np.median(leap[visited]) > 4 * np.quantile(others, 0.75)
        # Seen from the wrong position, the right one is jumped to as well, but the buoy is there more of the time.
        if unlike_swing and jumped[visited].mean() > 0.6 and there[max(first - 12, 0) : last + 12].mean() < 0.5:
            wrong |= np.repeat(visited & (leap > least), lengths)
    return wrong


def out_and_back(
    places: np.ndarray, track: Track, limit: np.ndarray, span: np.ndarray, dense: np.ndarray, settings: BuoySettings
) -> np.ndarray:
    """Short runs of fixes that each lie beyond their `limit` from a track that goes on where it left off."""
    kept = np.arange(len(places))
    # Wrong fixes close together hide each other, so the search is repeated on what is left.
    for _ in range(4):
        before = len(kept)
        for size in range(1, settings.longest_run + 1):
            if size == 1 or len(run):
                here, seconds = places[kept], track.seconds[kept]
                steps = np.abs(np.diff(here))
                leaps = np.flatnonzero(steps > limit[kept[1:]]) + 1
            run = leaps[leaps + size < len(kept), None] + np.arange(size)
            run = run[_leaves_track(here, steps, run, limit[kept[run]], span[kept[run]], dense[kept[run]])]
            run = run[_is_brief(here, seconds, run, track.cadence, settings) & ~_is_steady(here, run)]
            kept = np.delete(kept, run.ravel()) if len(run) else kept
        if len(kept) == before:
            break
    wrong = np.ones(len(places), bool)
    wrong[kept] = False
    return wrong


def _leaves_track(
    places: np.ndarray, steps: np.ndarray, run: np.ndarray, limit: np.ndarray, span: np.ndarray, dense: np.ndarray
) -> np.ndarray:
    """`run` has a row of positions for each run; `steps[i]` leads from fix i to the next."""
    left, back = run[:, :1] - 1, run[:, -1:] + 1
    out, across = places[run] - places[left], places[back] - places[left]
    along = ((out * across.conj()).real / np.maximum(np.abs(across) ** 2, 1e-9)).clip(0, 1)
    detour = np.abs(out - along * across)
    returns = np.minimum(np.abs(out), np.abs(out - across)) > np.abs(across)

    def pace(which: np.ndarray, rank: int) -> np.ndarray:
        near = np.where((which >= 0) & (which < len(steps)), steps.take(which, mode="clip"), 0)
        return np.sort(near, axis=1)[:, rank, None]

    # A buoy under way turns corners, and one that is swinging briskly reaches any dense water.
    brisk = np.maximum(pace(left - 1 - STEPS_AROUND, 2), pace(back + STEPS_AROUND, 2))
    limit = np.maximum(limit, np.where(brisk > span, 1.5 * brisk, np.where(dense, np.minimum(4 * brisk, span), 0)))

    def vouched(end: np.ndarray, inner: np.ndarray, way: int) -> np.ndarray:
        """A good fix between two wrong ones jumps too, but the fixes beyond them side with it."""
        beyond = places.take(end + way * np.arange(1, 4), mode="clip")
        return (np.abs(beyond - places[end]) < np.abs(beyond - places[inner])).any(axis=1)

    return (returns & (detour > limit)).all(axis=1) & vouched(left, left + 1, -1) & vouched(back, back - 1, 1)


def _is_brief(
    places: np.ndarray, seconds: np.ndarray, run: np.ndarray, cadence: float, settings: BuoySettings
) -> np.ndarray:
    """Whether the buoy is back too soon to have been recovered and laid again."""
    first, back = run[:, 0], run[:, -1] + 1
    away = seconds[back] - seconds[first]
    allowed = max(settings.longest_run_hours * HOUR, 4 * cadence if run.shape[1] == 1 else 0)
    there = np.abs(places[first] - places[first - 1]) / settings.impossible_speed
    return (away <= allowed) | (there > seconds[first] - seconds[first - 1])


def _is_steady(places: np.ndarray, run: np.ndarray) -> np.ndarray:
    """Whether a run moves off step by like step, as a buoy does that has broken away and is soon caught."""
    steps = places[run] - places[run - 1]
    alike = np.abs(np.diff(steps, axis=1)) < 0.6 * np.maximum(np.abs(steps[:, 1:]), np.abs(steps[:, :-1]))
    # The first step may be short, as the chain can part at any time between two fixes.
    return alike[:, 1:].all(axis=1) if run.shape[1] > 3 else alike.all(axis=1) & (run.shape[1] > 1)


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
    home = int(np.argmax(np.diff(edges)))
    legs = [np.arange(start, stop) for start, stop in zip(edges[:-1], edges[1:], strict=True)]
    for way, onward in ((1, legs[home + 1 :]), (-1, legs[:home][::-1])):
        anchor, away = legs[home][::way][-1], []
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
