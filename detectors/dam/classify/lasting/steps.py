"""Steps: a jump between two readings, or across a gap, after which the point stays at its new level."""

from collections.abc import Iterable, Iterator

import numpy as np

from truegauge.detectors.dam.classify.lasting.change import Change
from truegauge.detectors.dam.lasting_weeks import WEEK_DAYS, YEAR_WEEKS, earlier, mean_over, usual
from truegauge.detectors.dam.predict.behaviour_residuals import Residuals
from truegauge.detectors.dam.predict.behaviour_witnesses import WITNESS_ERROR
from truegauge.detectors.dam.robust import quantile
from truegauge.detectors.kernel import kernel

SIDE = 5  # readings on each side of a jump that give the levels
NEWEST = 3  # readings. Only later ones can tell whether a jump among the last is a step or an error
BRIEF_READINGS, BRIEF_DAYS = 6, 7  # what is back within both is an error or an excursion, and is judged with those
RETURN_DAYS = 120  # a jump that is undone within this time was a movement
BACK = 1 / 3  # a point is back when less than this share of its departure is left
# A jump must pass a limit made from the point's rare changes, and be many times the changes around it.
RARE, RARE_YEARS, JUMP_TIMES, JUMP_SHARE, AROUND_TIMES = 0.99, 5, 3.0, 0.8, 8.0
# A gap is so many days and usual intervals. Its limit is made from the wandering across GAP_WEEKS.
GAP_DAYS, GAP_INTERVALS, GAP_WEEKS, GAP_TIMES, GAP_SHARE = 20, 3, 6, 1.0, 0.44
GAP_SIDES = (6, 24)  # weeks on each side: few suit a point that wanders, and many a point that scatters
GAP_OWN = 0.6  # the point itself must have moved this share of its limit: a witness's move accuses nobody
GAP_SHARED = 3.0  # times the limit, for a step that the witnesses share


def step(residuals: Residuals, point: int, first: int, size: float, *, shared: bool = False) -> Change:
    """A step covers the readings until they have their own normal."""
    day = residuals.models[point].day
    stop = max(int(np.searchsorted(day, day[first] + residuals.settings.settle_days)), first + SIDE)
    return Change(point, "step", first, np.full(min(stop, len(day)) - first, size), size, shared=shared)


def with_steps_removed(residuals: Residuals, changes: Iterable[Change]) -> list[Change]:
    changes = list(changes)
    residuals.remove_steps([(each.point, each.first, each.offset) for each in changes if each.kind == "step"])
    return changes


def remove_resets(residuals: Residuals) -> None:
    """A registered reset is no step. Nobody knows the move across it, so it is taken to be the expected one."""
    for point, model in enumerate(residuals.models):
        own = residuals.own[point]
        for first in model.resets:
            # A witness that was reset on the same day has no say, unless it has been mended already.
            others = residuals.witnesses.of(point, residuals.weeks.of[point][first])
            together = any(other > point and len(residuals.models[other].resets) for other in others)
            theirs = 0 if together else residuals.shared(point, slice(first - 1, first), first + 1)[-1]
            own[first:] -= own[first] - own[first - 1] - theirs
    residuals.remove_steps([(point, 0, 0.0) for point, model in enumerate(residuals.models) if len(model.resets)])


def jumps(residuals: Residuals) -> Iterator[Change]:
    """Visible jumps that last. One that is soon undone, or dies away, is a movement."""
    for point, (model, own) in enumerate(zip(residuals.models, residuals.own, strict=True)):
        moves, range_ = np.abs(np.diff(own, prepend=own[0])), residuals.range[residuals.weeks.of[point], point]
        limit = residuals.limit(np.maximum(_rare(moves, model.day), model.resolution), range_, JUMP_TIMES, JUMP_SHARE)
        # The model may be as wrong as the move that it predicts is large.
        limit += np.abs(np.diff(model.predicted, prepend=0)) + 3 * model.doubt
        if not (moves > limit).any():
            continue
        limit *= np.sqrt(np.maximum(_intervals(model.day), 1))
        limit[_after_gaps(model.day)] = np.inf
        free = SIDE
        for first in np.flatnonzero(moves[:-NEWEST] > limit[:-NEWEST]).tolist():
            around = quantile(moves[max(first - 2 * SIDE, 1) : first + 2 * SIDE], 0.5)
            if first >= free and moves[first] * residuals.sensitivity > AROUND_TIMES * around:
                change, free = _after_jump(residuals, point, first, limit[first])
                if change:
                    yield change


def _after_jump(residuals: Residuals, point: int, first: int, limit: float) -> tuple[Change | None, int]:
    """What a jump began, if it lasts, and the first reading at which another jump would be news."""
    day, own, base = residuals.models[point].day, residuals.own[point], slice(first - SIDE, first)
    ahead = max(int(np.searchsorted(day, day[first] + RETURN_DAYS)), first + SIDE)
    whole = own[first:ahead] - np.median(own[base])
    alone = whole - residuals.shared(point, base, ahead)[SIDE:]
    # The witnesses' ordinary moves are taken off. If they jumped too, the whole jump is told.
    shared = bool(abs(np.median((whole - alone)[:NEWEST])) > limit / 2)
    departure = whole if shared else alone
    if departure[0] * np.sign(own[first] - own[first - 1]) < 0.7 * limit:
        return None, first  # the way back from something brief
    near = departure / departure[0] < BACK
    back = near & np.r_[near[1:], True]
    if not back.any():
        size = float(np.median(departure[:NEWEST]))
        news = _is_new_level(residuals, point, first, size)
        return step(residuals, point, first, size, shared=shared) if news else None, first + 2
    length = int(back.argmax())
    brief = length < 2 or (length <= BRIEF_READINGS and day[first + length - 1] - day[first] < BRIEF_DAYS)
    # A rise that all share and that recedes is what a flood does. Only a recorded level could say otherwise.
    if brief or (shared and "level" not in residuals.terms.part):
        return None, first + length + 1
    return Change(point, "local-movement", first, departure[:length], shared=shared), first + length + SIDE


def _is_new_level(residuals: Residuals, point: int, first: int, size: float) -> bool:
    """Whether the point is now far from where it was in the months before, or has only come back to that."""
    day, own = residuals.models[point].day, residuals.own[point]
    before = own[min(int(np.searchsorted(day, day[first - 1] - RETURN_DAYS)), first - SIDE) : first]
    return bool((np.median(own[first : first + 2 * SIDE]) - np.median(before)) / size > BACK)


@kernel
def _rare(moves: np.ndarray, day: np.ndarray) -> np.ndarray:
    """For each reading, a change that the point has seldom passed up to that year. Storms make it large."""
    rare, oldest, stop, latest = np.empty(len(day)), 0, 0, 0.0
    for at in range(len(day)):
        year = day[at] // 365
        if at == 0 or year > day[at - 1] // 365:
            while day[oldest] // 365 < year - RARE_YEARS:
                oldest += 1
            while stop < len(day) and (day[stop] // 365 <= year or day[stop] < day[0] + 2 * 365):
                stop += 1
            latest = quantile(moves[oldest:stop], min(RARE, max(1 - 4 / (stop - oldest), 0.5)))
        rare[at] = latest
    return rare


def _intervals(day: np.ndarray) -> np.ndarray:
    """The time before each reading, in usual intervals. The longer of the rhythms before and after it is the usual."""
    apart = np.diff(day, prepend=day[0] - 1)
    rhythm = np.convolve(np.pad(np.log(np.maximum(apart, 1)), SIDE, "edge"), np.ones(SIDE) / SIDE, "valid")
    return np.asarray(apart / np.exp(np.maximum(rhythm[: len(day)], rhythm[SIDE + 1 :])))


def _after_gaps(day: np.ndarray) -> np.ndarray:
    after = np.flatnonzero(np.diff(day) >= GAP_DAYS) + 1
    return np.asarray(after[_intervals(day)[after] >= GAP_INTERVALS] if len(after) else after)


def gaps(residuals: Residuals) -> Iterator[Change]:
    """A gauge that comes back from a gap at another level. A new datum is likely then, so less is enough."""
    places = [
        (point, first)
        for point, model in enumerate(residuals.models)
        for first in np.setdiff1d(_after_gaps(model.day), model.resets).tolist()
        if SIDE <= first < len(model.day) - NEWEST
    ]
    found = set()
    for side in GAP_SIDES if places else ():
        level = mean_over(residuals.weekly, side)
        shift = level - earlier(level, side + GAP_WEEKS)
        views = (shift, shift - residuals.witnesses.shared(shift))
        wander = np.dstack([usual(np.abs(view), 0.8, years=4, before=0, first=YEAR_WEEKS) for view in views])
        for point, first in places:
            if (point, first) not in found and (change := _across_gap(residuals, point, first, side, wander)):
                found.add((point, first))
                yield change


def _across_gap(residuals: Residuals, point: int, first: int, side: int, wander: np.ndarray) -> Change | None:
    """Every array here has two rows: the point's own residual, and that less what its witnesses share."""
    model, week = residuals.models[point], residuals.weeks.of[point][first - 1]
    day, reach = model.day, WEEK_DAYS * side
    start = min(int(np.searchsorted(day, day[first - 1] - reach)), first - NEWEST)
    stop = max(int(np.searchsorted(day, day[first] + reach)), first + NEWEST)
    if side > GAP_SIDES[0] and day[stop - 1] - day[first] < reach / 2:
        return None
    values = residuals.own[point][start:stop]
    both = np.array([values, values - residuals.shared(point, slice(start, first), stop)])
    before, after = both[:, : first - start], both[:, first - start :]
    size = np.median(after, axis=1) - np.median(before, axis=1)
    longer = max((day[first] - day[first - 1] + reach) / (WEEK_DAYS * GAP_WEEKS + reach), 1)
    limit = residuals.limit(wander[week, point] * longer, residuals.range[week, point], GAP_TIMES, GAP_SHARE)
    limit = np.hypot(limit, WITNESS_ERROR * (size[0] - size[1]))
    own, alone = size * np.sign(size[1]) / np.hypot(limit * residuals.caution[week, point] ** 0.3, model.doubt[first])
    shared = not alone > 1 and abs(own) > GAP_SHARED
    view = 0 if shared else 1
    # A ramp that runs through the gap is no step.
    edge = np.median(after[view, :NEWEST]) - np.median(before[view, -NEWEST:])
    if (
        (shared or (alone > 1 and own > GAP_OWN))
        and edge / size[view] > 0.5
        and _is_new_level(residuals, point, first, size[view])
    ):
        return step(residuals, point, first, float(size[view]), shared=shared)
    return None
