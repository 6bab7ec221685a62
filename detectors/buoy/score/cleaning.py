"""The stage `adbscan`: cluster a buoy's fixes, and judge the candidates among them by the track."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from truegauge.detectors.buoy.predict.adbscan import NOISE, adaptive_epsilon, adbscan, density
from truegauge.detectors.buoy.predict.swing import Swing, measure
from truegauge.detectors.buoy.projection import course, quantile, thinned
from truegauge.detectors.buoy.score import feeds, glitches
from truegauge.detectors.buoy.score.jumps import AROUND, CROSSING, jumps, least_jump
from truegauge.detectors.buoy.screen.positions import grid_of
from truegauge.detectors.buoy.screen.reports import Screened
from truegauge.detectors.buoy.sentences import length
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.tables import Part
from truegauge.detectors.buoy.track import Track, differences
from truegauge.detectors.flags import GROSS_ERROR, NOT_EVALUATED, REVIEW
from truegauge.detectors.times import SECOND
from truegauge.detectors.verdicts import Outcome, Verdict
from truegauge.detectors.wording import counted

LEAST_FIXES = 5
DBSCAN_WINDOW = 5000  # fixes on each side, for the paper's baseline
SENTENCES = {
    "jump": "The fix is {jump} off the track, which comes straight back; this buoy's swing explains up to {limit}.",
    "repeated-position": "The track jumps {jump} to exactly this position again and again, and comes straight back.",
    "impossible-speed": "The fix is {jump} off the track, farther than the buoy could have travelled in the time.",
    "swapped-coordinates": "The fix is {jump} off the track, and on it with latitude and longitude exchanged.",
    "wrong-sign": "The fix is {jump} off the track, and on it with the sign of a coordinate changed.",
    "noise": "The fix is {jump} off the track, with no core point within {limit}.",
}


@dataclass(frozen=True)
class Cleaned:
    """The fixes that show where the buoy was, with their swing and cluster. The swing is NaN on too short a track."""

    track: Track
    swing: Swing
    cluster: np.ndarray
    followers: Track
    """Fixes that are not rejected and not on `track`, as a better fix stands for their time."""
    outcome: Outcome
    neighbourhoods: Part
    accuracy: dict[int, float]
    """Each feed's usual error, by its number."""


def clean(screened: Screened, settings: BuoySettings) -> Cleaned:
    reports, track = screened.reports, screened.reports[screened.usable]
    if len(track) < LEAST_FIXES:
        said = f"The buoy has {counted(len(track), 'fix')} with a position, and it takes {LEAST_FIXES} to judge one."
        rows = reports.rows[screened.usable | screened.second | screened.fixed]
        outcome = Outcome([Verdict(rows, NOT_EVALUATED, "too-few-fixes", said)])
        unknown = Swing(*np.full((2, len(track)), np.nan))
        return Cleaned(track, unknown, np.full(len(track), NOISE), reports[screened.second], outcome, {}, {})

    repeated, swing = _repeated_and_swing(track, settings)
    if settings.method == "dbscan":
        limit = epsilon = np.full(len(track), settings.dbscan_epsilon)
        core, cluster = adbscan(track.places, epsilon, settings.dbscan_fixes, DBSCAN_WINDOW)
        wrong = {"noise": cluster == NOISE}
    else:
        epsilon = adaptive_epsilon(track, swing, settings)
        core, cluster = adbscan(track.places, epsilon, *density(track))
        limit = least_jump(swing, cluster == NOISE, settings)
        jumped, fast = np.zeros((2, len(track)), bool)
        for feed in track.feeds:
            own = feed & ~repeated
            jumped[own] = jumps(track, np.flatnonzero(own), limit, swing.span, cluster == NOISE, settings)[own]
            own &= ~jumped
            fast[own] = glitches.too_fast(track[own], settings)
        wrong = {"repeated-position": repeated, "jump": jumped & ~feeds.confirmed(track, jumped)}
        wrong["impossible-speed"] = fast

    kept = ~np.any(list(wrong.values()), axis=0)
    expected = _expected(track, kept)
    evidence = [("jump", track.rows, np.abs(track.places - expected)), ("epsilon", track.rows, epsilon)]
    outcome = Outcome(_rejections(track, wrong, expected, limit), evidence=evidence)
    part = {"row": track.rows, "epsilon": epsilon, "core": core, "noise": cluster == NOISE, "cluster": cluster}

    coarse = kept & feeds.outdone(track, swing.error, kept, settings)
    lead = kept & ~coarse
    others = screened.second | screened.fixed
    others[np.flatnonzero(screened.usable)[coarse]] = True
    good, allowed = track[lead], np.maximum(limit, swing.span)
    compared, followers = feeds.compare(screened, others, good, allowed, lead, cluster[lead] == NOISE, settings)
    outcome.add(compared).verdicts += [_erratic(good, cluster[lead], settings), _unvarying(good)]
    accuracy = {int(track.feed[feed.argmax()]): quantile(thinned(swing.error[feed]), 0.5) for feed in track.feeds}
    return Cleaned(good, swing[lead], cluster[lead], followers, outcome, part, accuracy)


def _repeated_and_swing(track: Track, settings: BuoySettings) -> tuple[np.ndarray, Swing]:
    """The wrong positions that each feed repeats, and the swing that its other fixes show."""
    repeated, swing = np.zeros(len(track), bool), Swing(*np.empty((2, len(track))))
    for feed in track.feeds:
        own = track[feed]
        grid = grid_of(own)
        repeated[feed] = wrong = glitches.repeated(own.places, max(settings.least_jump, 1.5 * grid))
        usual = measure(own.places[~wrong], own.cadence, grid, settings)[np.maximum(np.cumsum(~wrong) - 1, 0)]
        swing.span[feed], swing.error[feed] = usual.span, usual.error
    return repeated, swing


def _expected(track: Track, kept: np.ndarray) -> np.ndarray:
    """Where the kept fixes before and after each fix put the buoy at its time."""
    kept = kept if kept.sum() > 1 else np.ones_like(kept)
    good, after = np.flatnonzero(kept), np.cumsum(kept)
    before = after - kept - 1
    before, after = good[np.where(before < 0, after, before)], good[np.where(after == len(good), before, after)]
    share = (track.time - track.time[before]) / np.maximum(track.time[after] - track.time[before], 1)
    return track.places[before] + share * (track.places[after] - track.places[before])


def _rejections(track: Track, wrong: dict[str, np.ndarray], expected: np.ndarray, limit: np.ndarray) -> list[Verdict]:
    masks = np.array(list(wrong.values()))
    which = np.flatnonzero(masks.any(axis=0))
    if not len(which):
        return []
    fixes, right = track[which], track.plane.unproject(expected[which])
    jump, mirrors = course(*right, fixes.lat, fixes.lon)[0], glitches.mirror_reasons(fixes, *right)
    reasons = np.where(mirrors == "", np.array(list(wrong))[masks[:, which].argmax(axis=0)], mirrors)
    verdicts = []
    for reason in sorted(set(reasons.tolist())):
        own = reasons == reason
        sizes = zip(jump[own].tolist(), limit[which[own]].tolist(), strict=True)
        said = [SENTENCES[reason].format(jump=length(metres), limit=length(most)) for metres, most in sizes]
        verdicts.append(Verdict(fixes.rows[own], GROSS_ERROR, reason, said))
    return verdicts


def _erratic(track: Track, cluster: np.ndarray, settings: BuoySettings) -> Verdict:
    """A track that keeps leaping between clusters would pass as a very wide swing, but no moored buoy is that quick."""
    between = (differences(cluster) != 0) & (np.minimum(cluster, cluster - differences(cluster)) != NOISE)
    leaps = between & (np.abs(track.steps) > settings.ordinary_swing) & (track.seconds < CROSSING / 2 / SECOND)
    often = uniform_filter1d(leaps.astype(float), 4 * AROUND) > 0.2 if leaps.any() else leaps
    said = "The track keeps leaping between two places, too fast for a swing. Two buoys or feeds may share this name."
    return Verdict(track.rows[often], REVIEW, "erratic-track", said)


def _unvarying(track: Track) -> Verdict:
    """A position that never varies cannot show that the buoy is in place, unless the logger only rounds it."""
    never = len(track) > AROUND and not track.steps.any() and not grid_of(track)
    return Verdict(track.rows[: len(track) * never], NOT_EVALUATED, "fixed-position", feeds.FIXED)
