"""The checks as pure functions of data frames: no server, no file."""

from typing import Any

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
        readings: Columns `point`, `time` and `value`; optionally `dry`, true where a piezometer was read and dry.
        register: A row for each point; see docs/input-files.md.
        loads: Reservoir level and temperature: `time` and a column for each load.
        **settings: Such as `method` and `sensitivity`; see docs/settings.md.
    """
    from truegauge.detectors.dam import pipeline
    from truegauge.detectors.dam.settings import DamSettings

    clock = frames.Clock(readings, "readings")
    found = pipeline.check(
        frames.tidy_readings(readings, clock),
        register=None if register is None else frames.tidy_register(register, clock),
        loads=None if loads is None else frames.tidy_loads(loads, clock),
        settings=frames.settings_of(DamSettings, settings),
    )
    return DamResult(*frames.as_given(found, readings, "point", clock))


def check_buoys(
    fixes: pd.DataFrame,
    moorings: pd.DataFrame | None = None,
    *,
    weather: pd.DataFrame | None = None,
    **settings: Any,
) -> BuoyResult:
    """Flag each fix of a fleet, and say when a buoy has moved or broken away.

    Args:
        fixes: Columns `buoy`, `time`, `lat` and `lon`; optionally `wind_speed` (m/s), `wave_height` (m) and telemetry.
        moorings: Columns `buoy`, `lat` and `lon`; optionally `chain_length` and `depth` (m), and the date `laid`.
        weather: Columns `time` and `wind_speed` or `wave_height`; optionally `buoy`.
        **settings: Such as `method`; see docs/settings.md.
    """
    from truegauge.detectors.buoy import pipeline
    from truegauge.detectors.buoy.settings import BuoySettings

    clock = frames.Clock(fixes, "fixes")
    found = pipeline.check(
        frames.tidy_fixes(fixes, clock),
        moorings=None if moorings is None else frames.tidy_moorings(moorings, clock),
        weather=None if weather is None else frames.tidy_weather(weather, clock),
        settings=frames.settings_of(BuoySettings, settings),
    )
    return BuoyResult(*frames.as_given(found, fixes, "buoy", clock))
