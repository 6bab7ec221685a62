"""What the report shows of a fleet's buoys, their stations and the weather."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from truegauge.archive.inputs import among
from truegauge.archive.publication import latest
from truegauge.archive.series import BUOY
from truegauge.archive.store import Archive
from truegauge.detectors.flags import GROSS_ERROR, REVIEW
from truegauge.report.columns import Columns
from truegauge.report.packing import pack
from truegauge.report.period import Period
from truegauge.report.plan_figure import plans, stations_by_buoy
from truegauge.report.time_figure import context_figure, distance_figure

WEATHER = {"wind_used": "Wind speed (m/s)", "wave_used": "Wave height (m)"}


class BuoyDetails:
    def __init__(self, archive: Archive, period: Period) -> None:
        tables = {stage: archive.frame(latest(BUOY, stage)) for stage in ("envelopes", "frequency")}
        # Those of the period and, for a buoy that was away throughout, the one that it had left.
        during, begun = period.scope.holds("buoy", "start", '"end"'), period.scope.holds("buoy", "start", "'infinity'")
        left = f"station = max(station) FILTER ({begun}) OVER (PARTITION BY buoy)"
        offsets = archive.frame(f"{latest(BUOY, 'offsets')} QUALIFY {during} OR {left}")
        self.stations = stations_by_buoy(tables | {"offsets": offsets})

    def query(self, names: Sequence[str]) -> str:
        chosen = among("buoy", names)
        return f"""
            SELECT reading_id, buoy, time, lat, lon, flag, reason, explanation, distance AS value,
                   wind_used, wave_used
            FROM (FROM buoy_current WHERE {chosen})
            JOIN (SELECT reading_id, lat, lon FROM buoy_readings WHERE {chosen}) USING (reading_id)"""

    def figures(self, name: str, readings: Columns, most: int) -> dict[str, Any]:
        flagged = readings["time"][np.isin(readings["flag"], (REVIEW, GROSS_ERROR))]
        flagged = flagged if len(flagged) < most // 10 else flagged[:0]  # or the weather would not be thinned at all
        weather = [
            {"title": title, "figure": context_figure(readings, column, "", most // 2, flagged)}
            for column, title in WEATHER.items()
            if np.isfinite(readings[column]).any()
        ]
        return {
            "series": distance_figure(readings, most),
            "plans": plans(readings, self.stations.get(name, [])),
            "weather": weather,
        }

    def last_value(self, name: str, readings: Columns, row: int) -> str:
        return f"{readings['lat'][row]:.5f}°, {readings['lon'][row]:.5f}°"

    def overview(self, names: Sequence[str]) -> dict[str, Any]:
        stations = [station.offsets for name in names for station in self.stations.get(name, [])]
        moored = sum(not np.isnan(station["sinker_lat"]) for station in stations)
        return {"stations": stations, "moored": moored, "packed": pack({"figures": {}, "loads": []})}
