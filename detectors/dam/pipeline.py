"""The dam pipeline: screen each point, judge what is left by the chosen method, then watch limits and silences."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.dam import watch, zoned
from truegauge.detectors.dam.findings import Outcome, assemble
from truegauge.detectors.dam.flat import screen_flat_runs
from truegauge.detectors.dam.screen import screen, set_aside_if_short
from truegauge.detectors.dam.series import Series, split_points
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.dam.shared_faults import find_shared_faults
from truegauge.detectors.dam.tracks import Track, track_of
from truegauge.detectors.stages import Batched, Findings, Runner, on_threads


class Screened(NamedTuple):
    outcome: Outcome
    track: Track | None  # none if too little is left to judge
    last_read: np.ndarray


def check(
    readings: pd.DataFrame,
    *,
    register: pd.DataFrame | None = None,
    loads: pd.DataFrame | None = None,
    settings: DamSettings,
    run: Runner = on_threads,
) -> Findings:
    """Flag each row of a tidy table of readings, with all heavy work done through `run`."""
    points, stands_for = split_points(readings, register)
    given_loads = [] if loads is None else split_points(loads.rename(columns={"load": "point"}), loads=True)[0]
    outcome = _judge(points, given_loads, len(readings), settings, run)
    del points  # make room for the flags
    return assemble(outcome, readings["value"].to_numpy(np.float64), stands_for)


def _judge(points: list[Series], loads: list[Series], rows: int, settings: DamSettings, run: Runner) -> Outcome:
    both = [*points, *loads]
    screened = Batched(run, list(map(len, both)))("screen", screen_point, both, settings=settings)
    screened, screened_loads = screened[: len(points)], screened[len(points) :]

    outcome = Outcome().add(*(point.outcome for point in screened))
    tracks = [point.track for point in screened if point.track]
    if settings.method == "zoned":
        judged = zoned.check(tracks, [load.track for load in screened_loads if load.track], settings, run)
        shared = find_shared_faults(points, outcome.add(judged), settings.movement)
        outcome.add(shared).tables["verdicts"] = zoned.verdicts_table([*judged.verdicts, *shared.verdicts])
    else:
        from truegauge.detectors.dam import paper

        outcome.add(paper.check([track.series for track in tracks], settings.method, settings.paper, run))

    flags = outcome.flags(rows)
    outcome.add(*(watch.exceedances(series, flags) for series in points))
    read_at = {series.point.name: point.last_read for series, point in zip(points, screened, strict=True)}
    outcome.events += watch.silences(read_at, settings.movement.silent_intervals)
    return outcome


def screen_point(series: Series, settings: DamSettings) -> Screened:
    sieve = screen(series, settings)
    last_read = np.union1d(sieve.series.time[-watch.RECENT_INTERVALS - 1 :], sieve.dry_times)
    if settings.method == "zoned":  # the paper has no rule for flat runs
        screen_flat_runs(sieve)
    set_aside_if_short(sieve)
    return Screened(sieve.outcome, track_of(sieve.series) if len(sieve.series) else None, last_read)
