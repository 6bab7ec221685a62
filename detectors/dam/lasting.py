"""Changes that last: each point's readings against its behaviour model, over the whole record."""

from collections.abc import Mapping, Sequence

import numpy as np

from truegauge.detectors.dam.behaviour_settings import BehaviourSettings
from truegauge.detectors.dam.classify.lasting import movements, noise, response, steps, tables
from truegauge.detectors.dam.classify.lasting.change import Change
from truegauge.detectors.dam.classify.lasting.events import told
from truegauge.detectors.dam.classify.lasting.precedence import best_told
from truegauge.detectors.dam.lasting_weeks import Weeks
from truegauge.detectors.dam.predict.behaviour import BLOCK_DAYS, FIRST_BLOCKS, fit
from truegauge.detectors.dam.predict.behaviour_residuals import Residuals
from truegauge.detectors.dam.predict.behaviour_witnesses import moves_alone
from truegauge.detectors.dam.predict.load_terms import choose_loads, terms_of
from truegauge.detectors.dam.robust import usual_step
from truegauge.detectors.dam.series import Series
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.stages import Runner
from truegauge.detectors.tables import stacked
from truegauge.detectors.times import DAY
from truegauge.detectors.verdicts import Outcome

LEAST_DAYS = 12  # with readings on fewer days, a point has no model
GROUP = 250  # points, in order of name, among which witnesses are sought
LOAD_WORDS = {"level": "the water level", "tailwater": "the tailwater", "rain": "rain", "temperature": "temperature"}


def judge(
    points: Sequence[Series],
    loads: Sequence[Series],
    witnesses: Mapping[str, Sequence[str]],
    settings: DamSettings,
    run: Runner,
) -> Outcome:
    """Find steps, movements, drifts, changes of response and noise in usable readings, at most one a day.

    `witnesses` names the like points that zoning gave each point.
    """
    loads = choose_loads(loads, max((each.time[-1] for each in points if len(each) and not each.point.load), default=0))
    # A thermometer that the model does not need is an instrument like any other.
    needed = {load.point.name for load in loads}
    points = [
        series
        for series in points
        if series.point.load in ("", "temperature")
        and series.point.name not in needed
        and len(series) >= LEAST_DAYS
        and np.abs(np.diff(series.value)).max() > 1e-12 * np.abs(series.value).max()
    ]
    if not points:
        return Outcome(tables=tables.no_tables())
    groups = np.array_split(np.arange(len(points)), -(-len(points) // GROUP))
    batches = [
        (points[at[0] : at[-1] + 1], loads, witnesses, settings.behaviour, settings.sensitivity) for at in groups
    ]
    found = run("behaviour", _judge, batches)
    outcome = Outcome().add(*found)
    outcome.tables = {name: stacked([each.tables[name] for each in found]) for name in outcome.tables}
    return outcome


# NaN stands for a week with no reading, or too little history, and passes no limit.
@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def _judge(
    points: Sequence[Series],
    loads: Sequence[Series],
    witnesses: Mapping[str, Sequence[str]],
    settings: BehaviourSettings,
    sensitivity: float,
) -> Outcome:
    residuals = modelled(points, loads, witnesses, settings, sensitivity)
    changes = find_changes(residuals)
    expected = tables.expectations(residuals, changes)

    outcome = Outcome(tables=tables.tables(residuals, expected))
    words = list(dict.fromkeys(LOAD_WORDS.get(load.point.load, load.point.name) for load in loads))
    named = " or ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
    for point, model in enumerate(residuals.models):
        for change in changes[point]:
            others = residuals.witness_names(point, change.first)
            outcome.add(told(change, model, expected[point].value, named, others))
    return outcome


def modelled(
    points: Sequence[Series],
    loads: Sequence[Series],
    witnesses: Mapping[str, Sequence[str]],
    settings: BehaviourSettings,
    sensitivity: float,
) -> Residuals:
    """Fit every point's model."""
    columns = {series.point.name: point for point, series in enumerate(points)}
    named = np.zeros((len(points), len(points)), bool)
    for name, point in columns.items():
        named[point, [columns[other] for other in witnesses.get(name, ()) if other in columns]] = True
    days = [series.time // DAY for series in points]
    terms, weeks = terms_of(loads, min(day[0] for day in days), max(day[-1] for day in days)), Weeks(days)
    # In a short record a movement could pass for a season. Witnesses can tell the two apart.
    odd = np.tile([day[-1] - day[0] < FIRST_BLOCKS * BLOCK_DAYS for day in days], (weeks.count, 1))
    if odd.any():
        odd &= moves_alone(weeks.table((one.value - one.value[0]) / usual_step(one.value)[0] for one in points), named)
    models = [fit(each, terms, odd[weeks.of[at], at], settings.memory_years) for at, each in enumerate(points)]
    return Residuals(models, terms, named, settings, sensitivity)


def find_changes(residuals: Residuals) -> list[list[Change]]:
    """The changes at each point. Steps are taken out first, so that the slower checks see what else there is."""
    steps.remove_resets(residuals)
    sudden = steps.with_steps_removed(residuals, steps.jumps(residuals))
    sudden += steps.with_steps_removed(residuals, steps.gaps(residuals))
    brief = [change for change in sudden if change.kind != "step"]
    found = [*noise.noise(residuals, brief), *response.responses(residuals, brief)]
    found += [change for change in sudden if change.kind == "step"]
    found += steps.with_steps_removed(residuals, movements.movements(residuals, brief))
    by_point: list[list[Change]] = [[] for _ in residuals.models]
    for change in found:
        by_point[change.point].append(change)
    return [best_told(residuals, changes) for changes in by_point]
