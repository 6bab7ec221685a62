"""The checks as pure functions of data frames: no server, no file."""

from typing import Any

import numpy as np
import pandas as pd

from truegauge import frames
from truegauge.results import BuoyResult, DamResult


def check_dam(
    readings: pd.DataFrame,
    *,
    register: pd.DataFrame | None = None,
    loads: pd.DataFrame | None = None,
    **settings: Any,
) -> DamResult:
    """Flag each reading of a dam, and report real movement as events.

    Args:
        readings: Columns `point`, `time` and `value`; optionally `unit`, and `dry`, true where a piezometer was dry.
            Or a wide table: `time`, as a column or as the index, and a column for each point.
        register: A row for each point; see docs/input-files.md.
        loads: Reservoir level, temperature and rain, long or wide like the readings.
        **settings: Such as `method` and `sensitivity`; see docs/settings.md.
    """
    from truegauge.detectors.dam import pipeline
    from truegauge.detectors.dam.settings import DamSettings

    readings = frames.in_long_form(readings, "readings", "point")
    loads = None if loads is None else frames.in_long_form(loads, "loads", "load")
    clock = frames.Clock(readings, "readings")
    tidy, tidy_loads = frames.tidy_readings(readings, clock), None if loads is None else frames.tidy_loads(loads, clock)
    register = frames.tidy_register("register", register, clock)
    load_names = [] if tidy_loads is None else tidy_loads["load"].cat.categories
    frames.warn_of_unmatched(register, [*tidy["point"].cat.categories, *load_names])
    found = pipeline.check(
        tidy,
        register=register,
        loads=tidy_loads,
        units=frames.units_of(loads, readings),
        settings=frames.settings_of(DamSettings, settings),
    )
    return DamResult(*frames.as_given(found, readings, "point", clock))


def check_buoys(
    fixes: pd.DataFrame,
    moorings: pd.DataFrame | None = None,
    *,
    weather: pd.DataFrame | None = None,
    service: pd.DataFrame | None = None,
    **settings: Any,
) -> BuoyResult:
    """Flag each fix of a fleet, and say when a buoy has moved or broken away.

    Args:
        fixes: Columns `buoy`, `time`, `lat` and `lon`; optionally `wind_speed` (m/s), `wave_height` (m), `source`,
            `mmsi`, `off_position` and telemetry.
        moorings: Columns `buoy`, `lat` and `lon`; optionally `chain_length` and `depth` (m), the date `laid`, and more;
            see docs/input-files.md.
        service: Planned work: columns `buoy`, `from`, `to` and `state`.
        weather: Columns `time` and `wind_speed` or `wave_height`; optionally `buoy`.
        **settings: Such as `method`; see docs/settings.md.
    """
    from truegauge.detectors.buoy import pipeline
    from truegauge.detectors.buoy.identity import aid_names
    from truegauge.detectors.buoy.settings import BuoySettings

    fixes = frames.with_time_column(fixes)
    clock, chosen = frames.Clock(fixes, "fixes"), frames.settings_of(BuoySettings, settings)
    tidy, moorings = (
        frames.tidy_fixes(fixes, clock, chosen.telemetry),
        frames.tidy_register("moorings", moorings, clock),
    )
    names = aid_names(tidy, moorings)
    found = pipeline.check(
        tidy.assign(buoy=names),
        moorings=moorings,
        weather=None if weather is None else frames.tidy_weather(weather, clock),
        service=frames.tidy_register("service", service, clock),
        settings=chosen,
    )
    if "mmsi" in tidy and (np.asarray(names) != np.asarray(tidy["buoy"])).any():
        found.flags["series"] = names
    return BuoyResult(*frames.as_given(found, fixes, "buoy", clock))
