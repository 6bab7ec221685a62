"""Fetched weather is kept, replayed offline, and asked for again while it is missing or not final."""

import json
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest

from truegauge.archive.store import open_archive
from truegauge.archive.weather_days import is_lacking, mark_fetched, stays_lacking
from truegauge.tasks import weather


@pytest.fixture
def service(site, monkeypatch):
    """A mock of Open-Meteo on loopback. It answers with each status in `faults` first."""
    monkeypatch.setattr(weather, "PAUSE_SECONDS", 0)

    class Answer(BaseHTTPRequestHandler):
        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            mock.asked.append(query["start_date"])
            hours = pd.date_range(query["start_date"], f"{query['end_date']} 23:00", freq="h")
            variable, unit = query["hourly"], "m" if query["hourly"] == "wave_height" else "m/s"
            hourly = {"time": list(hours.strftime("%Y-%m-%dT%H:%M")), variable: [mock.wind] * len(hours)}
            self.send_response(mock.faults.pop(0) if mock.faults else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"hourly": hourly, "hourly_units": {variable: unit}, "reason": "no"}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Answer) as mock:
        mock.asked, mock.faults, mock.wind = [], [], 3.0
        address = f"http://127.0.0.1:{mock.server_port}"
        site("refresh_outputs = false", buoy=f"open_meteo = {{ wind_url = '{address}', wave_url = '{address}' }}")
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()


@pytest.fixture
def track(fleet):
    return fleet[0][fleet[0].buoy == fleet[0].buoy.iloc[0]][["buoy", "time", "lat", "lon"]]


def test_weather_lost_to_the_limit_is_fetched_by_the_next_run_and_then_never_again(cli, service, track, sql):
    service.faults += [429] * (weather.MOST_PAUSES + 1)
    track[track.time < "2024-01-11"].to_csv("fleet/a.csv", index=False)
    assert "answered 429" in cli("reprocess", status=2).err
    assert len(sql("FROM buoy_flags")) == (track.time < "2024-01-11").sum()
    service.asked.clear()
    service.faults.append(429)
    cli("reprocess")  # with no new fix
    track.to_csv("fleet/b.csv", index=False)
    cli("reprocess")
    cli("reprocess")
    assert service.asked == ["2024-01-01"] * 3 + ["2024-01-11"] * 2
    assert set(sql("FROM buoy_flags WHERE flag = 1").wind_used) == {3}


def test_hours_to_come_are_not_kept_and_recent_ones_are_replaced(cli, service, track, sql):
    now = pd.Timestamp.now("UTC").tz_localize(None).floor("min")
    track.assign(time=track.time + (now - track.time.max())).tail(200).to_csv("fleet/a.csv", index=False)
    cli("reprocess")
    assert sql("SELECT max(time) BETWEEN now() - INTERVAL 2 HOURS AND now() AS past FROM buoy_weather").past.item()
    with open_archive(Path("archive.duckdb"), write=True) as archive:
        archive.execute("UPDATE weather_days SET fetched = fetched - INTERVAL 1 DAY")
    service.wind = 5.0
    cli("reprocess")
    assert set(sql("FROM buoy_flags WHERE flag = 1 AND time > now() - INTERVAL 5 DAYS").wind_used) == {5}


def test_weather_is_asked_for_where_the_buoy_lay_and_until_it_is_final(tmp_path):
    def add(first_id, start, days, lat):
        times = pd.date_range(start, periods=days)
        fixes = pd.DataFrame({"reading_id": range(first_id, first_id + days), "time": times})
        archive.insert("buoy_readings", fixes, buoy="B", lat=lat, lon=3.0)

    def fetch(now):
        stays = stays_lacking(archive, now)
        for stay in stays:
            mark_fetched(archive, stay, now)
        return [(stay.lat, stay.first.isoformat(), stay.last.isoformat()) for stay in stays]

    night = datetime(2024, 3, 21, 2, tzinfo=UTC)
    with open_archive(tmp_path / "archive.duckdb", write=True, create=True) as archive:
        add(0, "2024-03-01", 10, 50.0)
        add(10, "2024-03-11", 10, 51.0)
        assert is_lacking(archive)
        assert fetch(night) == [(51, "2024-03-11", "2024-03-20"), (50, "2024-03-01", "2024-03-10")]
        assert fetch(night + timedelta(hours=1)) == []
        add(20, "2023-01-01", 2, 50.0)  # an old file comes late
        assert fetch(night + timedelta(days=30)) == [(51, "2024-03-15", "2024-03-20"), (50, "2023-01-01", "2023-01-02")]
        assert not is_lacking(archive)
