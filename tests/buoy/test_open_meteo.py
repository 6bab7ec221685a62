import json
import logging
import threading
import traceback
from datetime import date
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest

from truegauge.detectors.errors import InputError
from truegauge.readers.open_meteo import LimitReached, WeatherUnavailable, fetch_weather
from truegauge.readers.open_meteo_options import OpenMeteoOptions

DAYS = date(2024, 3, 1), date(2024, 3, 2)


class Mock(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        query = dict(parse_qsl(address.query))
        self.server.calls.append((address.path, query))
        variable, wind = query["hourly"], address.path == "/v1/archive"
        times = pd.date_range(query["start_date"], query["end_date"] + " 23:00", freq="h").strftime("%Y-%m-%dT%H:%M")
        unit, value = (("m/s", 5.0) if query.get("wind_speed_unit") == "ms" else ("km/h", 18.0)) if wind else ("m", 1.5)
        if self.server.no_waves and not wind:
            unit, value = "undefined", None
        hourly = {"time": list(times), variable: [value] * len(times)}
        good = {"utc_offset_seconds": 0, "hourly_units": {"time": "iso8601", variable: unit}, "hourly": hourly}
        status, body = self.server.fault or (200, json.dumps(good))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("OPEN_METEO_API_KEY", raising=False)
    with HTTPServer(("127.0.0.1", 0), Mock) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        server.calls, server.fault, server.no_waves = [], None, False
        server.options = OpenMeteoOptions(wind_url=url, wave_url=url + "/")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_wind_and_waves_at_sea_in_si_units(service):
    weather = fetch_weather(24.4012, 241.9, *DAYS, service.options)
    assert weather.time.tolist() == list(pd.date_range("2024-03-01", periods=48, freq="h"))
    assert weather.time.dtype == "datetime64[us]"
    assert weather[["wind_speed", "wave_height"]].drop_duplicates().values.tolist() == [[5, 1.5]]
    assert [path for path, _ in service.calls] == ["/v1/archive", "/v1/marine"]
    for _, query in service.calls:
        assert (query["latitude"], query["longitude"], query["cell_selection"]) == ("24.40", "-118.10", "sea")
        assert "apikey" not in query


def test_early_waves_come_from_the_reanalysis(service):
    weather = fetch_weather(24.4, 118.1, date(2021, 9, 30), date(2021, 10, 1), service.options)
    assert weather.wave_height.tolist() == [1.5] * 48
    asked = [(query["start_date"], query["end_date"], query.get("models")) for _, query in service.calls[1:]]
    assert asked == [("2021-09-30", "2021-09-30", "era5_ocean"), ("2021-10-01", "2021-10-01", None)]


def test_a_variable_with_no_data_is_nan(service):
    service.no_waves = True
    weather = fetch_weather(24.4, 118.1, *DAYS, service.options)
    assert weather.wave_height.isna().all()
    assert weather.wind_speed.notna().all()


@pytest.mark.parametrize(
    ("status", "body", "error", "message"),
    [
        (400, '{"error": true, "reason": "Key s3cret/+ is not valid"}', InputError, "is not valid"),
        (429, '{"error": true, "reason": "Minutely limit exceeded"}', LimitReached, "Minutely"),
        (503, "<html>busy</html>", WeatherUnavailable, "503"),
        (200, "<html>Log in</html>", WeatherUnavailable, "no hourly wind_speed_10m"),
    ],
)
def test_faults_say_why_and_never_show_the_key(service, monkeypatch, caplog, status, body, error, message):
    monkeypatch.setenv("OPEN_METEO_API_KEY", "s3cret/+")
    service.fault = status, body
    with caplog.at_level(logging.DEBUG), pytest.raises(error, match=message) as raised:
        fetch_weather(24.4, 118.1, *DAYS, service.options)
    assert service.calls[0][1]["apikey"] == "s3cret/+"
    assert "HTTP Request" in caplog.text
    assert "s3cret" not in caplog.text + "".join(traceback.format_exception(raised.value))
