"""Runs of one value: a stuck gauge, a dry or over-range one, or a coarse one that just repeats."""

import numpy as np

from truegauge.detectors.dam.robust import quantile, rolling_median, usual_step
from truegauge.detectors.dam.screen.values import Screen
from truegauge.detectors.flags import GROSS_ERROR, NOT_EVALUATED, PASSED, REVIEW
from truegauge.detectors.runs import runs_of
from truegauge.detectors.verdicts import Event

CONTEXT = 20  # readings on each side that show how the point behaves
SMOOTHING = 9  # readings: no spike or burst sets the point's extreme
FEW_LEVELS = 6  # a gauge that has shown fewer values is coarse
MANY_SPELLS = 20
BRIEF_SPELL = 5  # readings, on average
REST_SHARE = 0.4  # of its readings at one extreme make a point intermittent
EXTREME_SHARE = 0.003  # of its readings, spikes aside, may lie beyond a point's extreme
LEAST_CHANCE = 1e-8  # a run that the repeats around it make less likely is no chance
CATCH_UP = 3  # times the changes just before and after
CREST = 9  # usual steps: a parabola that stays within one for a time falls no farther in as long again
COARSE = 1.5  # steps of up to this many counts are a gauge's flicker


def screen_flat_runs(screen: Screen) -> None:
    """A run is stuck only if the point should have moved. At the point's extreme it is never rejected."""
    value, settings = screen.series.value, screen.settings.screen
    if len(value) < settings.least_readings:
        return
    step, resolution = usual_step(value)
    if not step:
        sentence = f"All {len(value)} readings are {screen.point.reading(value[0])}, so the gauge may be dry or dead."
        screen.take(np.arange(len(value)), NOT_EVALUATED, "never-changes", sentence)
    elif len(levels := np.unique(value)) == 2:
        _lone_departure(screen, levels)
    elif len(levels) >= FEW_LEVELS and (spells := _spells(value, levels)) is not None:
        intermittent(screen, spells)
    else:
        steps = np.abs(np.diff(value))
        coarse = step <= COARSE * resolution or len(levels) < FEW_LEVELS
        runs = _flat_runs(steps, resolution, settings.flat_readings, np.inf if coarse else settings.dry_readings)
        smooth = rolling_median(value, SMOOTHING) if runs else np.empty(0)
        extremes = quantile(smooth, EXTREME_SHARE), -quantile(-smooth, EXTREME_SHARE)
        floors = {0.0}
        for start, stop in runs:
            at_extreme = not extremes[0] + step < value[start] < extremes[1] - step and _one_sided(value, start, stop)
            unlikely = _chance(steps, start, stop, resolution) < LEAST_CHANCE and not _rests(value, start, stop)
            beside = smooth[max(2 * start - stop, 0) : 2 * stop - start]
            rounded = np.ptp(beside) <= CREST * step and start > 0 and stop < len(value)
            if at_extreme and (unlikely or (stop - start >= settings.dry_readings and not (coarse or rounded))):
                _at_extreme(screen, start, stop, floors, lowest=value[start] < np.mean(extremes))
            elif unlikely:
                usual = screen.point.amount(step)
                sentence = f"{_repeats(screen, start, stop)}, though the point usually moves {usual} between readings."
                # A reservoir may be held level, a recession may have died out, and a crest may just have begun.
                before = np.diff(value[max(0, start - 12) : start + 1])
                crest = stop >= len(value) - 1 and start > 0 and _is_smooth(before)
                crest |= np.abs(before[-4:]).sum() <= 3 * COARSE * resolution
                flag = REVIEW if screen.point.load or crest else GROSS_ERROR
                _report(screen, start + 1, stop, flag, "stuck", sentence)  # the first of the run was a true reading
    screen.sift()


def _flat_runs(steps: np.ndarray, resolution: float, least: int, long: float) -> list[list[int]]:
    """The runs of one value that need a closer look. A finely sampled record has thousands amid mere flicker."""
    runs = runs_of(steps == 0) + np.array([0, 1])
    start, stop = runs.T
    moves = np.append(0, np.cumsum(steps > COARSE * resolution))
    amid_moves = moves[np.minimum(stop + 2, len(steps))] > moves[np.maximum(start - 3, 0)]
    return runs[(stop - start >= least) & (amid_moves | (stop - start >= long))].tolist()


def _at_extreme(screen: Screen, start: int, stop: int, floors: set[float], *, lowest: bool) -> None:
    """A point that sinks to zero or to a floor that it has shown before is dry. Any other such run is for review."""
    value, repeats = screen.series.value, _repeats(screen, start, stop)
    sinks = start == 0 or value[start - 1] - value[start] <= screen.settings.screen.jump_steps * usual_step(value)[0]
    if lowest and sinks and (start == 0 or value[start] in floors):
        screen.take(np.arange(start, stop), PASSED, "dry", f"{repeats}, the point's lowest, so it is taken to be dry.")
    else:
        sentence = f"{repeats}, the point's extreme, so it may be dry or over its range."
        _report(screen, start, stop, REVIEW, "flat-at-extreme", sentence)
    floors.add(value[start])


def intermittent(screen: Screen, spells: np.ndarray) -> None:
    sentence = "The point rests at one value and leaves it in brief spells, as rainfall does, so a spike may be true."
    screen.take(spells, NOT_EVALUATED, "intermittent", sentence)
    screen.let_pass(~spells)
    screen.sift()


def _spells(value: np.ndarray, levels: np.ndarray) -> np.ndarray | None:
    """The readings at which an intermittent point is not at rest; none if it is no such point."""
    for rest in (levels[0], levels[-1]):
        away = value != rest
        if away.mean() <= 1 - REST_SHARE and len(runs_of(away)) >= max(MANY_SPELLS, away.sum() / BRIEF_SPELL):
            return away
    return None


def _lone_departure(screen: Screen, levels: np.ndarray) -> None:
    """A gauge that changes only once shows no resolution but that of its last decimal place."""
    value, point = screen.series.value, screen.point
    usual = quantile(value, 0.5)
    odd, size = np.flatnonzero(value != usual), levels[1] - levels[0]
    places = max(len(np.format_float_positional(level).partition(".")[2]) for level in levels)
    if len(odd) == 1 and size > max(2 * COARSE * 10.0**-places, abs(usual) / 5, point.least_error):
        sentence = f"{point.amount(size)} from {point.reading(usual)}, which all {len(value) - 1} other readings give."
        screen.take(odd, GROSS_ERROR if 0 < odd[0] < len(value) - 1 else REVIEW, "spike", sentence)
        screen.outcome.evidence.append(("expected", screen.series.rows[odd], np.array([usual])))


def _chance(steps: np.ndarray, start: int, stop: int, resolution: float) -> float:
    """How likely so many repeats are, from how often the readings around repeat."""
    before, after = steps[max(0, start - CONTEXT) : start], steps[stop - 1 : stop - 1 + CONTEXT]
    if np.r_[before[-3:], after[:3]].mean() <= COARSE * resolution:  # it came to rest, and set off again, gently
        return 1.0
    around = np.r_[before, after]
    repeats = float((around == 0).sum() + 1) / (len(around) + 2)
    return repeats ** (stop - start - 1) if repeats < 1 / 2 else 1.0


def _rests(value: np.ndarray, start: int, stop: int) -> bool:
    """Whether a smooth record levels off and sets out again, as on a rounded crest.

    A gauge that was stuck has to catch up afterwards, or else shows a scatter that the run lacks.
    """
    before, after = np.diff(value[max(0, start - 6) : start + 1]), np.diff(value[stop - 1 : stop + 6])
    if len(after) < 2:
        return False
    return (
        len(before) > 0
        and _is_smooth(before, after)
        and abs(after[0]) <= CATCH_UP * np.abs(np.r_[before, after[1:]]).mean()
    )


def _is_smooth(*changes: np.ndarray) -> bool:
    """Whether the changes hardly ever turn round. A spike among them does not count."""
    most = CATCH_UP * np.median(np.abs(np.concatenate(changes)))
    sides = (side[np.abs(side) <= most] for side in changes)
    return bool(sum((side[1:] * side[:-1] < 0).sum() for side in sides) <= 1)


def _one_sided(value: np.ndarray, start: int, stop: int) -> bool:
    around = np.r_[value[max(0, start - CONTEXT) : start], value[stop : stop + CONTEXT]] - value[start]
    return bool(min((around > 0).sum(), (around < 0).sum()) <= len(around) / 10)


def _repeats(screen: Screen, start: int, stop: int) -> str:
    return f"{stop - start} readings in a row are {screen.point.reading(screen.series.value[start])}"


def _report(screen: Screen, start: int, stop: int, flag: int, reason: str, sentence: str) -> None:
    time = screen.series.time
    ongoing = stop == len(time)
    screen.take(np.arange(start, stop), flag, reason, sentence)
    if ongoing and flag == GROSS_ERROR:
        screen.take(np.array([stop - 1]), REVIEW, reason, sentence)  # the newest reading is never rejected
    screen.outcome.events.append(Event(screen.point.name, "stuck", time[start], time[stop - 1], 0.0, ongoing, sentence))
