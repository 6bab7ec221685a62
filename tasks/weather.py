"""Fetching weather for buoys, when the user asks. What is fetched is kept, so that later runs replay it offline."""

import hashlib
import logging
import time
from datetime import UTC, datetime

import pandas as pd

from truegauge.archive import intake
from truegauge.archive.intake import Origin
from truegauge.archive.intake.batches import Outcome
from truegauge.archive.store import Archive
from truegauge.archive.weather_days import Stay, mark_fetched, stays_lacking
from truegauge.detectors.errors import InputError
from truegauge.readers.open_meteo import FREE_TERMS, LimitReached, WeatherUnavailable, fetch_weather, is_free_use
from truegauge.readers.open_meteo_options import OpenMeteoOptions
from truegauge.readers.options import ReadOptions
from truegauge.readers.table import Layout, Table
from truegauge.tasks.retrying import retryable

log = logging.getLogger(__name__)

SERVICE = "Open-Meteo"
# Its first limit is on calls in a minute. The check must not wait long, as a buoy may be adrift.
PAUSE_SECONDS, MOST_PAUSES = 61, 2


def fetch_lacking(archive: Archive, run_id: int, options: OpenMeteoOptions) -> tuple[list[Outcome], list[str]]:
    """Fetch the weather that fixes lack. Return what came, and the problem if the rest is left to the next run."""
    stays, pauses = stays_lacking(archive, datetime.now(UTC)), 0
    if stays and is_free_use(options) and not archive.row("FROM weather_days WHERE fetched IS NOT NULL LIMIT 1"):
        log.warning(FREE_TERMS)
    outcomes: list[Outcome] = []
    while len(outcomes) < len(stays):
        try:
            outcomes.append(_fetch_and_keep(archive, run_id, options, stays[len(outcomes)]))
        except (InputError, LimitReached, WeatherUnavailable) as error:
            if not isinstance(error, LimitReached) or pauses == MOST_PAUSES:
                left = ", ".join(sorted({stay.buoy for stay in stays[len(outcomes) :]}))
                return outcomes, [f"Some weather is missing for {left}; the next run asks for it again. {error}"]
            log.info("waiting a minute for Open-Meteo")
            time.sleep(PAUSE_SECONDS)
            pauses += 1
    return outcomes, []


@retryable("weather")
def _fetch_and_keep(archive: Archive, run_id: int, options: OpenMeteoOptions, stay: Stay) -> Outcome:
    now = datetime.now(UTC)
    hours = fetch_weather(stay.lat, stay.lon, stay.first, stay.last, options)
    # The rest of today is a forecast.
    hours = hours[hours["time"] <= now.replace(tzinfo=None)].dropna(subset=["wind_speed", "wave_height"], how="all")
    rows = hours.reset_index(drop=True).assign(buoy=stay.buoy, text=None, sheet="", line=None)
    rows = rows.astype({"buoy": "category", "text": "str", "line": "Int64"})
    origin = Origin("weather", SERVICE, hashlib.sha256(rows.to_csv().encode()).hexdigest(), ReadOptions())
    table = Table(rows, pd.DataFrame(), Layout(SERVICE))
    receipt = intake.take_in(archive, run_id, origin, table) if len(rows) else None
    mark_fetched(archive, stay, now)
    return Outcome(origin, receipt)
