"""Runs of one value: a stuck gauge, a dry or over-range one, or a coarse one that just repeats."""

import numpy as np

from truegauge.detectors.dam.findings import Event
from truegauge.detectors.dam.robust import quantile, usual_step
from truegauge.detectors.dam.screen import Sieve
from truegauge.detectors.dam.series import runs_of
from truegauge.detectors.flags import GROSS_ERROR, NOT_EVALUATED, REVIEW

CONTEXT = 20  # readings on each side that show how the point behaves
COARSE = 1.5  # steps of up to this many counts are a gauge's flicker


def screen_flat_runs(sieve: Sieve) -> None:
    """A run is stuck only if the point should have moved. At the point's extreme it is never rejected."""
    value, settings = sieve.series.value, sieve.settings.screen
    if len(value) < settings.least_readings:
        return
    step, resolution = usual_step(value)
    if not step:
        sentence = f"All {len(value)} readings are {sieve.point.reading(value[0])}, so the gauge may be dry or dead."
        _report(sieve, 0, len(value), NOT_EVALUATED, "never-changes", sentence)
    else:
        steps = np.abs(np.diff(value))
        runs = [(start, end + 1) for start, end in runs_of(steps == 0) if end + 1 - start >= settings.flat_readings]
        extremes = [quantile(value, share) for share in (settings.extreme_share, 1 - settings.extreme_share) if runs]
        for start, stop in runs:
            at_extreme = not extremes[0] + step < value[start] < extremes[1] - step and _one_sided(value, start, stop)
            unlikely = _chance(steps, start, stop, resolution) < settings.flat_chance
            if at_extreme and (unlikely or (stop - start >= settings.dry_readings and step > COARSE * resolution)):
                sentence = f"{_repeats(sieve, start, stop)}, the point's extreme, so it may be dry or over its range."
                _report(sieve, start, stop, REVIEW, "flat-at-extreme", sentence)
            elif unlikely:
                usual = sieve.point.amount(step)
                sentence = f"{_repeats(sieve, start, stop)}, though the point usually moves {usual} between readings."
                # The first of the run was a true reading. A load, such as a reservoir, may be held level.
                _report(sieve, start + 1, stop, REVIEW if sieve.point.is_load else GROSS_ERROR, "stuck", sentence)
    sieve.sift()


def _chance(steps: np.ndarray, start: int, stop: int, resolution: float) -> float:
    """How likely so many repeats are, from how often the readings around repeat."""
    before, after = steps[max(0, start - CONTEXT) : start], steps[stop - 1 : stop - 1 + CONTEXT]
    if np.r_[before[-3:], after[:3]].mean() <= COARSE * resolution:  # it came to rest, and set off again, gently
        return 1.0
    around = np.r_[before, after]
    return float(((around == 0).sum() + 1) / (len(around) + 2)) ** (stop - start - 1)


def _one_sided(value: np.ndarray, start: int, stop: int) -> bool:
    around = np.r_[value[max(0, start - CONTEXT) : start], value[stop : stop + CONTEXT]] - value[start]
    return bool(min((around > 0).sum(), (around < 0).sum()) <= len(around) / 10)


def _repeats(sieve: Sieve, start: int, stop: int) -> str:
    return f"{stop - start} readings in a row are {sieve.point.reading(sieve.series.value[start])}"


def _report(sieve: Sieve, start: int, stop: int, flag: int, reason: str, sentence: str) -> None:
    time = sieve.series.time
    ongoing = stop == len(time)
    sieve.take(np.arange(start, stop), flag, reason, sentence)
    if ongoing and flag == GROSS_ERROR:
        sieve.take(np.array([stop - 1]), REVIEW, reason, sentence)  # the newest reading is never rejected
    sieve.outcome.events.append(Event(sieve.point.name, "stuck", time[start], time[stop - 1], 0.0, ongoing, sentence))
