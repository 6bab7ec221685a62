"""How the feeds of one buoy bear on each other. A feed can confirm another's fix, but cannot have it rejected."""

import numpy as np

from truegauge.detectors.buoy.screen.reports import Screened
from truegauge.detectors.buoy.sentences import length
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import Track, nearest
from truegauge.detectors.flags import GROSS_ERROR, NOT_EVALUATED, REVIEW
from truegauge.detectors.verdicts import Outcome, Verdict

FIXED = "The feed always gives exactly this position, so it cannot show whether the buoy is there."
COARSER = 3  # times the error of another feed


def confirmed(track: Track, jumped: np.ndarray) -> np.ndarray:
    """The jumps that another feed also shows, at another time. One fix that is relayed twice confirms nothing."""
    found, feeds = np.zeros(len(track), bool), track.feeds
    for feed in feeds if len(feeds) > 1 else []:
        own, other, steady = np.flatnonzero(feed & jumped), track[~feed], track[feed & ~jumped]
        places, time = track.places[own], track.time[own]
        leap = np.abs(places - steady.places[nearest(steady.time, time)])
        around = np.searchsorted(other.time, time) + np.array([[-1], [0]])
        apart = np.abs(other.places.take(around, mode="clip") - places)
        found[own] = ((apart > 0) & (apart < leap / 2)).any(axis=0)
    return found


def outdone(track: Track, error: np.ndarray, kept: np.ndarray, settings: BuoySettings) -> np.ndarray:
    """Fixes of a coarse feed, such as Argos, at times when a much better one is reporting."""
    found, feeds = np.zeros(len(track), bool), track.feeds
    for feed in feeds if len(feeds) > 1 else []:
        if len(good := np.flatnonzero(feed & kept)):
            at = good[nearest(track.time[good], track.time)]
            better = error > COARSER * np.maximum(error[at], settings.least_jump)
            found |= better & (np.abs(track.time[at] - track.time) < settings.patience.least) & ~feed
            # The newest fixes may be the first sign of a drift.
            found[good[-1] + 1 :] &= ~better[good[-1] + 1 :]
    return found


def compare(
    screened: Screened,
    which: np.ndarray,
    track: Track,
    allowed: np.ndarray,
    lead: np.ndarray,
    noise: np.ndarray,
    settings: BuoySettings,
) -> tuple[Outcome, Track]:
    """Judge against the track the fixes that are not part of it. Return also those that share its incidents.

    Args:
        allowed: How far each usable fix may lie from the track. `lead` says which of these fixes make the track.
    """
    others, fixed, second = screened.reports[which], screened.fixed[which], screened.second[which]
    if not len(others) or not len(track):
        return Outcome([Verdict(others.rows, NOT_EVALUATED, "fixed-position", FIXED)]), others[:0]
    at, own = nearest(track.time, others.time), np.maximum(np.cumsum(screened.usable)[which] - 1, 0)
    apart = np.abs(others.places - np.interp(others.time, track.time, track.places))
    far = apart > np.where(fixed | second, allowed[lead][at], allowed[own])
    far &= np.abs(track.time[at] - others.time) <= max(settings.patience.least, track.cadence)
    # A far second position is a jump if the track is at rest and no time beside it has one too.
    doubted = np.bincount(at[far & second], minlength=len(track) + 1)
    lone = second & far & ~noise[at] & (doubted[at - 1] + doubted[at + 1] == 0) & (at < len(track) - 1)

    def verdict(chosen: np.ndarray, flag: int, reason: str, sentence: str) -> Verdict:
        return Verdict(others.rows[chosen], flag, reason, [sentence.format(length(m)) for m in apart[chosen].tolist()])

    wrong = "The feed always gives exactly this position, but the buoy's other fixes put it {} away."
    verdicts = [
        Verdict(others.rows[fixed], NOT_EVALUATED, "fixed-position", FIXED),
        verdict(fixed & far, GROSS_ERROR, "repeated-position", wrong),
        verdict(second, NOT_EVALUATED, "second-position", "Another fix at the same time, {} away, is used instead."),
        verdict(lone, GROSS_ERROR, "jump", "The fix is {} from another at the same time, which fits the track."),
        verdict(far & ~fixed, REVIEW, "conflicting-fixes", "The buoy's other fixes put it {} away at this time."),
    ]
    return Outcome(verdicts, evidence=[("jump", others.rows, apart)]), others[~fixed & ~lone]
