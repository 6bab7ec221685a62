"""Fetched weather is kept, and replayed offline."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest


@pytest.fixture
def service(site):
    """A mock of Open-Meteo on loopback. It answers with each status in `faults` first."""

    class Answer(BaseHTTPRequestHandler):
        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            mock.asked.append(query)
            hours = pd.date_range(query["start_date"], f"{query['end_date']} 23:00", freq="h")
            variable, unit = query["hourly"], "m" if query["hourly"] == "wave_height" else "m/s"
            hourly = {"time": list(hours.strftime("%Y-%m-%dT%H:%M")), variable: [1.0 + hour for hour in hours.hour]}
            self.send_response(mock.faults.pop(0) if mock.faults else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"hourly": hourly, "hourly_units": {variable: unit}, "reason": "no"}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Answer) as mock:
        mock.asked, mock.faults = [], []
        address = f"http://127.0.0.1:{mock.server_port}"
        site(buoy=f"open_meteo = {{ wind_url = '{address}', wave_url = '{address}' }}")
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        yield mock
        mock.shutdown()


@pytest.fixture
def track(fleet):
    return fleet[0][fleet[0].buoy == fleet[0].buoy.iloc[0]][["buoy", "time", "lat", "lon"]]


def test_weather_is_fetched_once_through_a_busy_reply_and_replayed_offline(cli, service, track, sql):
    service.faults.append(429)
    track[track.time < "2024-01-11"].to_csv("fleet/a.csv", index=False)
    cli("reprocess")
    track.to_csv("fleet/b.csv", index=False)
    cli("reprocess")
    assert [query["start_date"] for query in service.asked] == ["2024-01-01"] * 3 + ["2024-01-11"] * 2
    service.asked.clear()
    cli("reprocess")
    cli("backfill")
    assert service.asked == []
    used = sql("SELECT wind_used - hour(time) AS base FROM buoy_flags WHERE flag = 1")
    assert set(used.base) == {1}


def test_the_fleet_is_checked_even_if_the_service_refuses(cli, service, track, sql):
    service.faults.append(400)
    track.to_csv("fleet/a.csv", index=False)
    assert "answered 400" in cli("reprocess", status=2).err
    assert len(service.asked) == 1
    assert len(sql("FROM buoy_flags")) == len(track)
