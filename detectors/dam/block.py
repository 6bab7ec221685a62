"""Judging one block of time: screen each point, then judge what is left by the chosen method."""

from truegauge.detectors.dam import zoned
from truegauge.detectors.dam.classify.shared_faults import find_shared_faults
from truegauge.detectors.dam.screen.flat import screen_flat_runs
from truegauge.detectors.dam.screen.scaled import Scaled, scale
from truegauge.detectors.dam.screen.values import screen_values, set_aside_if_short
from truegauge.detectors.dam.series import Series
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.dam.tables import TABLES, table_of
from truegauge.detectors.stages import Batched, Runner
from truegauge.detectors.verdicts import Outcome

EVIDENCE = ("expected", "reachability", "lof", "witnesses")


def judge(points: list[Series], loads: list[Series], settings: DamSettings, run: Runner) -> Outcome:
    """Judge the readings of `points`, whose times are believable. The `loads` only bear witness."""
    both = [*points, *loads]
    screened = Batched(run, list(map(len, both)))("screen", screen_point, both, settings=settings)
    screened, screened_loads = screened[: len(points)], screened[len(points) :]

    outcome = Outcome().add(*(found for found, _ in screened))
    tracks = [track for _, track in screened if track]
    if settings.method == "zoned":
        judged = zoned.check(tracks, [track for _, track in screened_loads if track], settings, run)
        shared = find_shared_faults(points, outcome.add(judged), settings.movement)
        outcome.add(shared).tables["verdicts"] = zoned.verdicts_table([*judged.verdicts, *shared.verdicts])
    else:
        from truegauge.detectors.dam.paper import methods as paper

        outcome.add(paper.check([track.series for track in tracks], settings.method, settings.paper, run))
    outcome.tables = {name: outcome.tables[name] if name in outcome.tables else table_of(name, []) for name in TABLES}
    for name in ("reachability", "lof"):
        outcome.evidence.append((name, outcome.tables[name]["row"].to_numpy(), outcome.tables[name][name].to_numpy()))
    return outcome


def screen_point(series: Series, settings: DamSettings) -> tuple[Outcome, Scaled | None]:
    """The screen's verdicts, and what is left to judge, if that is enough."""
    screen = screen_values(series, settings)
    if settings.method == "zoned":  # the paper has no rule for flat runs
        screen_flat_runs(screen)
    set_aside_if_short(screen)
    return screen.outcome, scale(screen.series) if len(screen.series) else None
