"""Steps: a jump between two readings, or across a gap, after which the point stays at its new level."""

import itertools
from collections.abc import Iterator

import numpy as np

from truegauge.detectors.dam.classify.lasting_change import Change, Residuals
from truegauge.detectors.dam.predict.behaviour import Model
from truegauge.detectors.dam.robust import quantile
from truegauge.detectors.dam.score.lasting_weeks import YEAR_WEEKS, earlier, mean_over, usual

SIDE = 5  # readings on each side of a jump that give the levels
NEWEST = 3  # readings. Only later ones can tell whether a jump among the last is a step or an error
BRIEF_READINGS, BRIEF_DAYS = 6, 7  # what is back within both is an error or an excursion, and not judged here
RETURN_DAYS = 120  # a jump that is undone within this time was a movement
BACK = 1 / 3  # a point is back when less than this share of its departure is left
# A jump must be this many times the point's rare changes, and this many times the changes around it.
RARE_SHARE, RARE_TIMES, AROUND_TIMES = 0.99, 3.0, 8.0
LOAD_SHARE = 1.0
JUMP_RANGE = 0.08
GAP_DAYS, GAP_INTERVALS = 20, 3
GAP_SIDE_WEEKS, GAP_WEEKS = 6, 6
GAP_TIMES, GAP_RANGE, GAP_OWN = 1.5, 0.6, 0.6


def remove_resets(residuals: Residuals) -> None:
    """A registered reset is no step, whatever the jump."""
    for point, model in enumerate(residuals.models):
        own = residuals.own[point]
        for first in np.unique(np.searchsorted(model.series.time, model.series.point.resets)):
            if 0 < first < len(own):
                residuals.remove_step(point, first, own[first] - own[first - 1])


def jumps(residuals: Residuals) -> list[Change]:
    """Visible jumps that last. One that is soon undone, or dies away, is a movement."""
    changes = [change for point in range(len(residuals.models)) for change in _jumps_at(residuals, point)]
    return _removed(residuals, changes)


def _jumps_at(residuals: Residuals, point: int) -> Iterator[Change]:
    model, own = residuals.models[point], residuals.own[point]
    moves = np.abs(np.diff(own, prepend=own[0]))
    rare = np.maximum(_rare(moves, model.day), model.resolution)
    limit = limit_of(residuals, rare, residuals.range[residuals.weeks.of[point], point], RARE_TIMES, JUMP_SHARE)
    limit += LOAD_SHARE * np.abs(np.diff(model.predicted, prepend=0)) + 3 * model.doubt
    intervals = _intervals(model.day)
    limit *= np.sqrt(np.maximum(intervals, 1))
    limit[1:][(np.diff(model.day) >= GAP_DAYS) & (intervals[1:] >= GAP_INTERVALS)] = np.inf
    free = SIDE
    for first in np.flatnonzero(moves[:-NEWEST] > limit[:-NEWEST]):
        around = moves[max(first - 2 * SIDE, 1) : first + 2 * SIDE]
        if first < free or moves[first] * residuals.sensitivity < AROUND_TIMES * quantile(around, 0.5):
            continue
        base = slice(first - SIDE, first)
        ahead = max(np.searchsorted(model.day, model.day[first] + RETURN_DAYS), first + SIDE)
        departure = own[base.start : ahead] - np.median(own[base])
        alone = departure - residuals.shared(point, base, ahead)
        shared = abs(np.median(alone[SIDE : SIDE + 3])) < abs(np.median(departure[SIDE : SIDE + 3])) / 2
        departure = (departure if shared else alone)[SIDE:]
        jump = own[first] - own[first - 1]
        if departure[0] * np.sign(jump) < 0.7 * limit[first]:
            continue  # the way back from something brief
        left = departure / departure[0] < BACK
        back = left & np.r_[left[1:], True]
        if not back.any():
            size = np.median(departure[:3])
            yield step(residuals, point, first, size, departure, shared=shared)
            free = first + 2
            continue
        length = int(back.argmax())
        free = first + length + SIDE
        brief = length < 2 or (
            length <= BRIEF_READINGS and model.day[first + length - 1] - model.day[first] < BRIEF_DAYS
        )
        # A rise that all share and that recedes is what a flood does. Only a recorded level could say otherwise.
        if not brief and (not shared or "level" in residuals.terms.part):
            yield Change(point, "local-movement", first, departure[:length], shared=shared)


def _rare(moves: np.ndarray, day: np.ndarray) -> np.ndarray:
    """For each reading, a change that the point has seldom passed up to that year. Storms make it large."""
    year, rare = day // 364, np.empty(len(day))
    edges = np.r_[0, np.flatnonzero(np.diff(year)) + 1, len(day)]
    for start, stop in itertools.pairwise(edges):
        seen = moves[np.searchsorted(year, year[start] - 5) : max(stop, np.searchsorted(day, day[0] + 728))]
        rare[start:stop] = quantile(seen, min(RARE_SHARE, max(1 - 4 / len(seen), 0.5)))
    return rare


def _intervals(day: np.ndarray) -> np.ndarray:
    """The time before each reading, in usual intervals. The longer of the rhythms before and after it is the usual."""
    apart = np.diff(day, prepend=day[0] - 1).astype(float)
    sums = np.convolve(np.pad(np.log(np.maximum(apart, 1)), SIDE, "edge"), np.ones(SIDE) / SIDE, "valid")
    return np.asarray(apart / np.exp(np.maximum(sums[: len(day)], sums[SIDE + 1 :])))


def gaps(residuals: Residuals) -> list[Change]:
    """A gauge that comes back from a gap at another level. A new datum is likely then, so less is enough."""
    found = [
        (point, first)
        for point, model in enumerate(residuals.models)
        for first in np.flatnonzero((np.diff(model.day) >= GAP_DAYS) & (_intervals(model.day)[1:] >= GAP_INTERVALS)) + 1
        if SIDE <= first < len(model.day) - NEWEST
    ]
    changes: dict[tuple[int, int], Change] = {}
    for side, times, share in ((6, G0T, G0S), (24, G1T, G1S)) if found else ():
        level = mean_over(residuals.weekly, side)
        shift = level - earlier(level, side + GAP_WEEKS)
        wander = np.dstack(
            [
                usual(np.abs(each), 0.8, years=GAP_YEARS, before=0, first=YEAR_WEEKS)
                for each in (shift, shift - residuals.witnesses.shared(shift))
            ]
        )
        for point, first in found:
            if (point, first) in changes:
                continue
            model, week = residuals.models[point], residuals.weeks.of[point][first - 1]
            day = model.day
            start = min(np.searchsorted(day, day[first - 1] - 7 * side), first - NEWEST)
            stop = max(np.searchsorted(day, day[first] + 7 * side), first + NEWEST)
            values = residuals.own[point][start:stop]
            both = np.array([values, values - residuals.shared(point, slice(start, first), stop)])
            before, after = np.split(both, [first - start], axis=1)
            size = np.median(after, axis=1) - np.median(before, axis=1)
            # In a longer gap, the point has more time to wander.
            longer = max(((day[first] - day[first - 1]) / 7 + side) / (GAP_WEEKS + side), 1) ** GAP_POWER
            limit = limit_of(residuals, wander[week, point] * longer, residuals.range[week, point], times, share)
            own, alone = size * np.sign(size[1]) / np.hypot(limit, GAP_DOUBT * model.doubt[first])
            # A ramp that runs through the gap is no step.
            edge = (np.median(after[1, :NEWEST]) - np.median(before[1, -NEWEST:])) / size[1]
            if (
                alone * side / max(side, 0) > residuals.caution[week, point] ** GAP_YOUNG
                and own > GAP_OWN
                and edge > GAP_EDGE
                and (side < 10 or day[stop - 1] - day[first] > 3.5 * side)
            ):
                changes[point, first] = step(residuals, point, first, size[1], size)
    return _removed(residuals, list(changes.values()))


GAP_SIDES = ((6, 1.0, 0.45), (24, 1.0, 0.45))
GAP_YOUNG = 0.3
GAP_EDGE = 0.5
GAP_YEARS = 5
G0T, G0S, G1T, G1S = 1.0, 0.45, 1.0, 0.45
JUMP_SHARE = 0.5
GAP_POWER = 1.0
GAP_DOUBT = 1.0


def limit_of(residuals: Residuals, wander: np.ndarray, range_: np.ndarray, times: float, share: float) -> np.ndarray:
    """How far a point may move, from how far it has wandered in the same time before, and from its range.

    A few years show only part of a point's wandering. So the smaller it is beside the range, the more is added.
    """
    limit = np.sqrt((times * wander) ** 2 + share**2 * wander * range_)
    return np.asarray(
        np.maximum(limit, np.maximum(residuals.settings.least_change * range_, 2)) / residuals.sensitivity
    )


def step(
    residuals: Residuals, point: int, first: int, size: float, departure: np.ndarray, *, shared: bool = False
) -> Change:
    """A step covers the readings until they have their own normal."""
    model: Model = residuals.models[point]
    stop = max(int(np.searchsorted(model.day, model.day[first] + residuals.settings.settle_days)), first + SIDE)
    return Change(point, "step", first, np.full(min(stop, len(model.day)) - first, size), size, size, shared=shared)


def _removed(residuals: Residuals, changes: list[Change]) -> list[Change]:
    for change in changes:
        if change.kind == "step":
            residuals.remove_step(change.point, change.first, change.size)
    return changes
