"""Positions that repeat, and times that do. Each function returns a mask over the fixes that it is given."""

import numpy as np

from truegauge.detectors.buoy.projection import quantile
from truegauge.detectors.buoy.screen.positions import grid_of
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import Track, changes

LEAST_REPEATS = 5
# A position stands out if it is sent this many times as often as the buoy's other common positions.
STANDS_OUT = 4
COMMON = 10  # positions


def fixed_position(track: Track) -> np.ndarray:
    """Fixes of a feed that always gives one position, such as the charted one, beside fixes that vary.

    Where no column names the feed, its position is known by being sent again and again between all sorts of others.
    """
    fixed, keys = np.zeros(len(track), bool), _keys(track)
    for feed in track.feeds:
        fixed |= feed & (feed.sum() >= LEAST_REPEATS and np.ptp(keys[feed]) == 0)
    if fixed.all():
        return ~fixed
    visits = keys[~fixed][changes(keys[~fixed])]
    places, counts = np.unique(visits, return_counts=True)
    usual = np.sort(counts)[-COMMON:][0]
    for place in places[counts >= max(LEAST_REPEATS, STANDS_OUT * usual)]:
        at = np.flatnonzero(visits[:-1] == place)
        # A logger that rounds also returns to one position often, but only from the few beside it.
        varied = len(np.unique(visits[at + 1])) >= np.clip(0.6 * len(at), COMMON, 5 * COMMON)
        if varied and quantile(np.diff(at), 0.5) < 20:
            fixed |= keys == place
    return fixed


def frozen(track: Track, settings: BuoySettings) -> np.ndarray:
    """Fixes of one feed that repeat a position for hours, and for far longer than it otherwise does."""
    starts = np.flatnonzero(changes(track.places))
    lengths = np.diff(starts, append=len(track))
    # A logger that rounds coarsely repeats itself for as long as the buoy lies quietly.
    if len(starts) < LEAST_REPEATS or lengths.max() < settings.silent_reports or grid_of(track) > settings.least_jump:
        return np.zeros(len(track), bool)
    lasted = track.time[starts + lengths - 1] - track.time[starts]
    usual = quantile(lengths, min(0.99, 1 - 2 / len(starts)))
    stuck = (lengths > max(STANDS_OUT * usual, settings.silent_reports)) & (lasted > settings.patience.least)
    return np.repeat(stuck, lengths)


def second_position(track: Track) -> np.ndarray:
    """Where one feed gives several positions for one time, all but the one that fits the track best."""
    second = ~changes(track.time)
    if not second.any():
        return second
    starts, moment = np.flatnonzero(~second), np.cumsum(~second) - 1
    means = np.add.reduceat(track.places, starts) / np.bincount(moment)
    around = np.pad(means, 1, "reflect")
    misfit = np.abs(track.places - (around[:-2] + around[2:])[moment] / 2)
    second[:] = True
    second[np.lexsort((misfit, moment))[starts]] = False
    return second


def _keys(track: Track) -> np.ndarray:
    """One number for each position, which sorts much faster than two."""
    return track.places.real + np.pi * track.places.imag
