"""Judging one block of time: screen each point, then judge what is left by the chosen method."""

import numpy as np

from truegauge.detectors.dam import zoned
from truegauge.detectors.dam.robust import rolling_median
from truegauge.detectors.dam.screen.scaled import SMOOTHING
from truegauge.detectors.dam.screen.site import screen_site
from truegauge.detectors.dam.screen.values import screen_values
from truegauge.detectors.dam.series import Series
from truegauge.detectors.dam.settings import DamSettings
from truegauge.detectors.dam.tables import TABLES, table_of
from truegauge.detectors.stages import Runner
from truegauge.detectors.verdicts import Outcome

EVIDENCE = ("expected", "reachability", "lof", "witnesses")
SLIP_RANGES = 3  # times the whole range of a load


def usable(load: Series, settings: DamSettings) -> Series:
    """A load's readings without blanks, codes and gross slips."""
    load = screen_values(load, settings).series
    if load.point.load == "rain" or len(load) < settings.screen.least_readings:
        return load
    smooth = rolling_median(load.value, SMOOTHING)
    return load.only(np.abs(load.value - smooth) <= SLIP_RANGES * np.ptp(smooth))


def judge(points: list[Series], loads: list[Series], settings: DamSettings, run: Runner) -> Outcome:
    """Judge the readings of `points`, whose times are believable. The `loads` only explain them."""
    site = screen_site(points, loads, settings, run)
    if settings.method == "zoned" and site.points:
        outcome = zoned.check(points, site, settings, run)
    else:
        from truegauge.detectors.dam.paper import methods

        judged = methods.check([point.series for point in site.points], settings.method, settings.paper, run)
        outcome = Outcome().add(*site.outcomes.values(), judged)
    outcome.tables = {name: outcome.tables[name] if name in outcome.tables else table_of(name, []) for name in TABLES}
    for name in ("reachability", "lof"):
        outcome.evidence.append((name, outcome.tables[name]["row"].to_numpy(), outcome.tables[name][name].to_numpy()))
    return outcome
