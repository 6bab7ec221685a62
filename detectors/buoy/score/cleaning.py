"""The second stage: ADBSCAN says which fixes are in thin water, and the track says which of them are wrong."""

from dataclasses import dataclass

import numpy as np

from truegauge.detectors.buoy.predict import swing
from truegauge.detectors.buoy.predict.adbscan import adaptive_epsilon, adbscan
from truegauge.detectors.buoy.projection import Plane, course
from truegauge.detectors.buoy.score import jumps
from truegauge.detectors.buoy.sentences import counted, length
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.buoy.track import Track
from truegauge.detectors.flags import GROSS_ERROR, NOT_EVALUATED, REVIEW
from truegauge.detectors.verdicts import Verdict

SENTENCES = {
    "jump": "The fix is {jump} off the track, which comes straight back; this buoy's swing explains up to {limit}.",
    "repeated-position": "The track jumps {jump} to exactly this position again and again, and comes straight back.",
    "impossible-speed": "The fix is {jump} off the track, farther than the buoy could have travelled in the time.",
    "swapped-coordinates": "The fix is {jump} off the track, and on it with latitude and longitude exchanged.",
    "wrong-sign": "The fix is {jump} off the track, and on it with the sign of a coordinate changed.",
    "frozen-position": "Fix after fix gives exactly this position, {jump} off the track: stuck, or ashore.",
    "noise": "The fix is {jump} off the track, with no core point within {limit}.",
}


@dataclass(frozen=True)
class Cleaned:
    """Arrays over the fixes given. `span` is NaN where the track was too short to judge."""

    kept: np.ndarray
    epsilon: np.ndarray
    core: np.ndarray
    noise: np.ndarray
    jump: np.ndarray
    span: np.ndarray
    verdicts: list[Verdict]


def clean(track: Track, settings: BuoySettings) -> Cleaned:
    if len(track) < settings.least_fixes:
        said = f"The buoy has {counted(len(track))} with a position, and it takes {settings.least_fixes} to judge one."
        unknown, none = np.full(len(track), np.nan), np.zeros(len(track), bool)
        too_few = Verdict(track.rows, NOT_EVALUATED, "too-few-fixes", said)
        return Cleaned(~none, unknown, none, none, unknown, unknown, [too_few])

    plane = Plane.around(track.lat, track.lon)
    places, grain = plane.project(track.lat, track.lon), swing.grain_of(track)
    least = max(settings.least_jump, 1.5 * grain)
    repeated = jumps.repeated(places, least, settings)
    usual = swing.measure(places[~repeated], track.cadence, grain, settings)[(np.cumsum(~repeated) - 1).clip(0)]

    if settings.method == "dbscan":
        limit = epsilon = np.full(len(track), settings.dbscan_epsilon)
        core, noise = adbscan(places, epsilon, settings.dbscan_fixes)
        wrong = {"noise": noise}
    else:
        epsilon = adaptive_epsilon(usual.span, track.wind, track.wave, settings)
        core, noise = adbscan(places, epsilon, int(np.clip(settings.core_share * len(track), *settings.core_fixes)))
        limit = np.maximum(_least_jump(usual, noise, settings), least)
        jumped, fast = np.zeros((2, len(track)), bool)
        rest = ~repeated
        jumped[rest] = jumps.out_and_back(
            places[rest], track[rest], limit[rest], usual.span[rest], ~noise[rest], settings
        )
        rest &= ~jumped
        fast[rest] = jumps.too_fast(places[rest], track[rest], settings)
        wrong = {"repeated-position": repeated, "jump": jumped, "impossible-speed": fast}

    kept = ~np.any(list(wrong.values()), axis=0)
    frozen = np.zeros(len(track), bool)
    frozen[kept] = jumps.frozen(places[kept], usual.span[kept], settings)
    kept &= ~frozen
    expected = _expected(places, track.seconds, kept)
    jump = np.abs(places - expected)
    stuck = [SENTENCES["frozen-position"].format(jump=length(metres)) for metres in jump[frozen]]
    good = track[kept]
    verdicts = [
        Verdict(track.rows[frozen], REVIEW, "frozen-position", stuck),
        _conflicts(good, places[kept]),
        _erratic(good, jump[kept], usual[kept], settings),
    ]
    for reason, which in wrong.items():
        if which.any():
            verdicts += _rejections(track[which], reason, plane.unproject(expected[which]), limit[which])
    return Cleaned(kept, epsilon, core, noise, jump, usual.span, verdicts)


def _least_jump(usual: swing.Swing, noise: np.ndarray, settings: BuoySettings) -> np.ndarray:
    """A fix in water where the buoy often is has to jump farther to be wrong than one that is noise."""
    thin = np.clip(3 * usual.dart, *np.outer(settings.noise_jump, usual.span))
    dense = np.clip(4 * usual.dart, *np.outer(settings.dense_jump, usual.span))
    return np.where(noise, thin, dense)


def _expected(places: np.ndarray, seconds: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Where the kept fixes before and after each fix put the buoy at its time."""
    kept = kept if kept.sum() > 1 else np.ones_like(kept)
    good, after = np.flatnonzero(kept), np.cumsum(kept)
    before = after - kept - 1
    before, after = good[np.where(before < 0, after, before)], good[np.where(after == len(good), before, after)]
    share = (seconds - seconds[before]) / np.maximum(seconds[after] - seconds[before], 1e-6)
    return places[before] + share * (places[after] - places[before])


def _rejections(fixes: Track, reason: str, expected: tuple[np.ndarray, np.ndarray], limit: np.ndarray) -> list[Verdict]:
    jump = course(*expected, fixes.lat, fixes.lon)[0]
    mirrors = jumps.mirror_reasons(fixes, *expected)
    reasons = np.where(mirrors == "", reason, mirrors)
    verdicts = []
    for found in sorted(set(reasons)):
        which = np.flatnonzero(reasons == found)
        said = [SENTENCES[found].format(jump=length(jump[fix]), limit=length(limit[fix])) for fix in which]
        verdicts.append(Verdict(fixes.rows[which], GROSS_ERROR, str(found), said))
    return verdicts


def _erratic(track: Track, jump: np.ndarray, usual: swing.Swing, settings: BuoySettings) -> Verdict:
    """A track that jumps all the time would pass as a very wide swing, but no moored buoy is that quick."""
    most = max(settings.ordinary_swing, settings.swing_speed * track.cadence)
    which = (jump > most) & (usual.dart > most) & (usual.span > most)
    said = f"The track keeps jumping by over {length(most)}, too fast for a swing: two buoys may share this name."
    return Verdict(track.rows[which], REVIEW, "erratic-track", said)


def _conflicts(track: Track, places: np.ndarray) -> Verdict:
    """Two positions at one time cannot both be right, and where neither was rejected a person has to choose."""
    first = np.flatnonzero(np.diff(track.time) == 0)
    said = [f"Another fix at the same time lies {length(m)} away." for m in np.abs(places[first + 1] - places[first])]
    return Verdict(track.rows[np.r_[first, first + 1]], REVIEW, "conflicting-fixes", said * 2)
