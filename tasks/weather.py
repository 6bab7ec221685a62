"""Fetching weather for buoys, when the user asks. What is fetched is kept, so that later runs replay it offline."""

import hashlib
from datetime import datetime, timedelta

import pandas as pd

from truegauge.archive import intake
from truegauge.archive.inputs import among
from truegauge.archive.intake import Origin
from truegauge.archive.store import Archive
from truegauge.readers.open_meteo import fetch_weather
from truegauge.readers.open_meteo_options import OpenMeteoOptions
from truegauge.readers.options import ReadOptions
from truegauge.readers.table import Layout, Table
from truegauge.tasks.ingest import Outcome
from truegauge.tasks.retrying import retryable

SERVICE = "Open-Meteo"
HOUR = timedelta(hours=1)


def periods_lacking(archive: Archive, buoys: list[str]) -> list[tuple[str, float, float, datetime, datetime]]:
    """Each buoy's place, and the times before and after the weather already fetched for it."""
    rows = archive.rows(
        f"""WITH tracks AS (
            -- To a kilometre, which is finer than any weather model, and tells the service no more than it needs.
            SELECT buoy, round(quantile_disc(lat, 0.5), 2), round(quantile_disc(lon, 0.5), 2), min(time), max(time)
            FROM buoy_readings ANTI JOIN superseded USING (reading_id)
            WHERE {among("buoy", buoys)} AND abs(lat) <= 90 AND abs(lon) <= 180 AND (lat <> 0 OR lon <> 0)
              AND time BETWEEN '1990-01-01' AND now()
            GROUP BY buoy
        ), fetched AS (
            SELECT buoy, min(time), max(time) FILTER (wind_speed IS NOT NULL)
            FROM buoy_weather JOIN files USING (file_id) WHERE path = $service GROUP BY buoy
        ) FROM tracks LEFT JOIN fetched USING (buoy) ORDER BY buoy""",
        service=SERVICE,
    )
    periods = []
    for buoy, lat, lon, first, last, known_from, known_to in rows:
        lacking = [(first, last)] if known_to is None else [(first, known_from - HOUR), (known_to + HOUR, last)]
        periods += [(buoy, lat, lon, start, end) for start, end in lacking if start <= end]
    return periods


@retryable("weather")
def fetch_and_keep(
    archive: Archive,
    run_id: int,
    options: OpenMeteoOptions,
    buoy: str,
    lat: float,
    lon: float,
    start: datetime,
    end: datetime,
) -> Outcome:
    hours = fetch_weather(lat, lon, pd.Timestamp(start).tz_convert(None), pd.Timestamp(end).tz_convert(None), options)
    rows = hours.assign(buoy=buoy, text=None, sheet="", line=None).astype(
        {"buoy": "category", "text": "str", "line": "Int64"}
    )
    origin = Origin("weather", SERVICE, hashlib.sha256(rows.to_csv().encode()).hexdigest(), ReadOptions())
    if rows.empty:
        return Outcome(origin)
    return Outcome(origin, intake.take_in(archive, run_id, origin, Table(rows, pd.DataFrame(), Layout(SERVICE))))
