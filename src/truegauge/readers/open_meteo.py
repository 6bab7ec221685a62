"""Hourly wind and waves from Open-Meteo. This is the only reader that uses the network, and only when asked."""

import logging
import os
import re
from datetime import date, timedelta

import httpx
import numpy as np
import pandas as pd

from truegauge.detectors.errors import InputError, RunError
from truegauge.readers.open_meteo_options import OpenMeteoOptions
from truegauge.readers.units import HEIGHTS, SPEEDS

CREDIT = "Weather data by Open-Meteo.com (https://open-meteo.com/), CC BY 4.0"
FREE_TERMS = "Open-Meteo's free service is for non-commercial use only. For any other use, buy a key at open-meteo.com."
# The default wave model begins here; earlier waves come from the ERA5 reanalysis.
FIRST_WAVE_DAY = date(2021, 10, 1)
PUBLIC_HOSTS = ("archive-api.open-meteo.com", "marine-api.open-meteo.com")
UNITS = {"m": 1.0, "ms": 1.0} | HEIGHTS | SPEEDS


class WeatherUnavailable(RuntimeError):
    """The service is busy or cannot be reached, so the same call may work later."""


class LimitReached(RunError):
    """The service has had too many calls, so a retry within the minute is of no use."""


def is_free_use(options: OpenMeteoOptions) -> bool:
    return httpx.URL(options.wind_url).host in PUBLIC_HOSTS and not _key(options)


def fetch_weather(
    lat: float, lon: float, start: date | np.datetime64, end: date | np.datetime64, options: OpenMeteoOptions
) -> pd.DataFrame:
    """Columns `time` (UTC), `wind_speed` (m/s) and `wave_height` (m), for the whole UTC days from `start` to `end`.

    A value that the service does not have is NaN.
    """
    first, last = (pd.to_datetime(moment, utc=True).date() for moment in (start, end))
    if last < first:
        raise InputError(f"Weather was asked for from {first} to {last}. Give the earlier day first.")
    # The models' cells are kilometres wide, so the service need not learn the position more exactly than this.
    place = {"latitude": f"{lat:.2f}", "longitude": f"{(lon + 180) % 360 - 180:.2f}", "cell_selection": "sea"}

    def hourly(url: str, variable: str, since: date, until: date, **choices: str) -> pd.Series:
        query = place | {"hourly": variable, "start_date": since.isoformat(), "end_date": until.isoformat()} | choices
        return _series(_get(httpx.URL(url, params=query), options), variable)

    wind = hourly(f"{options.wind_url.rstrip('/')}/v1/archive", "wind_speed_10m", first, last, wind_speed_unit="ms")
    marine, waves = f"{options.wave_url.rstrip('/')}/v1/marine", []
    if first < FIRST_WAVE_DAY:
        until = min(last, FIRST_WAVE_DAY - timedelta(days=1))
        waves.append(hourly(marine, "wave_height", first, until, models="era5_ocean"))
    if last >= FIRST_WAVE_DAY:
        waves.append(hourly(marine, "wave_height", max(first, FIRST_WAVE_DAY), last))
    wave = pd.concat(waves).groupby(level=0).last()
    return pd.DataFrame({"wind_speed": wind, "wave_height": wave}).rename_axis("time").sort_index().reset_index()


def _key(options: OpenMeteoOptions) -> str:
    return os.environ.get(options.api_key_variable, "").strip()


def _get(url: httpx.URL, options: OpenMeteoOptions) -> httpx.Response:
    if key := _key(options):
        url = url.copy_add_param("apikey", key)
        url = url.copy_with(host=f"customer-{url.host}") if url.host in PUBLIC_HOSTS else url
    try:
        reply = httpx.get(url, timeout=options.timeout)
    except httpx.HTTPError as error:
        raise WeatherUnavailable(f"Open-Meteo at {url.host} did not answer: {_without(key, str(error))}") from None
    if reply.is_success:
        return reply
    try:
        reason = str(reply.json()["reason"])
    except (ValueError, KeyError, TypeError):
        reason = reply.reason_phrase
    problem = f"Open-Meteo at {url.host} answered {reply.status_code}: {_without(key, reason)}"
    if reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
        raise LimitReached(problem)
    passing = reply.is_server_error or reply.status_code == httpx.codes.REQUEST_TIMEOUT
    raise (WeatherUnavailable if passing else InputError)(problem)


def _series(reply: httpx.Response, variable: str) -> pd.Series:
    try:
        body = reply.json()
        times = pd.to_datetime(body["hourly"]["time"], format="ISO8601")
        times -= pd.Timedelta(seconds=body.get("utc_offset_seconds", 0))
        values = np.array(body["hourly"][variable], float)
        # A variable with no data has the unit "undefined".
        if np.isfinite(values).any():
            values *= UNITS[body["hourly_units"][variable].replace("/", "")]
        return pd.Series(values, times.as_unit("us"))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise WeatherUnavailable(f"The reply from {reply.url.host} holds no hourly {variable}.") from None


def _without(key: str, text: str) -> str:
    return re.sub(r"apikey=[^&\s]+", "apikey=***", text.replace(key, "***") if key else text)


def _log_no_key(record: logging.LogRecord) -> bool:
    record.msg, record.args = _without("", record.getMessage()), ()
    return True


# httpx logs each address in full, and Open-Meteo takes its key in the address.
logging.getLogger("httpx").addFilter(_log_no_key)
