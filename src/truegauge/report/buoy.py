"""What the report shows of a fleet's buoys, their stations and the weather."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd

from truegauge.archive.publication import Scope, latest
from truegauge.archive.series import BUOY
from truegauge.archive.store import Archive
from truegauge.detectors.buoy.availability import position_availability
from truegauge.detectors.buoy.sentences import position
from truegauge.detectors.flags import GROSS_ERROR, REVIEW
from truegauge.report.columns import Columns, microseconds
from truegauge.report.distance_figure import distance_figure, distance_from_home, homes_of
from truegauge.report.fleet_figure import fleet_figures
from truegauge.report.period import FOREVER, Period
from truegauge.report.plan_figure import Station, plans, stations_by_buoy
from truegauge.report.readings import in_full
from truegauge.report.style import Figure
from truegauge.report.subjects import Absence, Subject
from truegauge.report.time_figure import context_figure

WEATHER = {"wind_used": ("Wind speed", "m/s"), "wave_used": ("Wave height", "m")}


class BuoyDetails:
    quantity = "Distance from station"

    def __init__(self, archive: Archive, scope: Scope, zone: tzinfo) -> None:
        self.archive, self.scope, self.zone = archive, scope, zone
        self.loads: list[str] = []
        self.context: list[tuple[str, str, str]] = []
        # The stations of the period and, for a buoy that was away throughout, the one that it had left.
        during, begun = scope.holds("buoy", "start", '"end"'), scope.holds("buoy", "start", "'infinity'")
        left = f"station = max(station) FILTER ({begun}) OVER (PARTITION BY buoy)"
        self.offsets = archive.frame(f"{latest(BUOY, 'offsets')} QUALIFY {during} OR {left} ORDER BY buoy, station")
        self.stays = defaultdict(list)
        for stay in self.offsets.to_dict("records"):
            self.stays[stay["buoy"]].append(stay)

    def unit(self, name: str) -> str:
        return "m"

    def absences(self) -> dict[str, list[Absence]]:
        absences = defaultdict(list)
        for buoy, start, end, state in self.archive.rows(
            f'SELECT buoy, start, "end", state FROM ({latest(BUOY, "planned")})'
        ):
            words = "Retired" if state == "retired" else f"Planned: {state or 'work'}"
            absences[buoy].append(Absence(microseconds(start), microseconds(end) if end else FOREVER, words))
        return absences

    def readings(self, names: Sequence[str], scope: Scope) -> Iterator[tuple[str, Columns]]:
        for name, fixes in in_full(self.archive, BUOY, scope, self.zone, names):
            yield name, fixes | {"value": distance_from_home(fixes, self.stays[name])}

    def series(self, role: str, name: str, scope: Scope, most: int) -> Figure:
        [(_, fixes)] = self.readings([name], scope)
        return (
            context_figure(fixes, role, *WEATHER[role], most)
            if role in WEATHER
            else distance_figure(fixes, self.stays[name], most)
        )

    def drawings(self, names: Sequence[str], most: int) -> Iterator[tuple[Columns, dict[str, Any]]]:
        stations = self.stations(names)
        for name, fixes in self.readings(names, self.scope):
            flagged = fixes["time"][np.isin(fixes["flag"], (REVIEW, GROSS_ERROR))]
            flagged = flagged if len(flagged) < most // 10 else flagged[:0]  # or the weather would not be thinned
            weather = {
                column: context_figure(fixes, column, *titles, most // 2, flagged)
                for column, titles in WEATHER.items()
                if np.isfinite(fixes[column]).any()
            }
            figures = {
                "series": distance_figure(fixes, self.stays[name], most),
                "plans": plans(fixes, stations.get(name, [])),
            }
            yield fixes, figures | {"weather": weather}

    def stations(self, names: Sequence[str]) -> dict[str, list[Station]]:
        own = Scope(names).holds("buoy")
        tables = {stage: self.archive.frame(f"{latest(BUOY, stage)} AND {own}") for stage in ("envelopes", "frequency")}
        return stations_by_buoy(tables | {"offsets": self.offsets[self.offsets["buoy"].isin(names)]})

    def about(self, name: str) -> dict[str, Any]:
        return {"about": "", "weather": {}}

    def last_value(self, subject: Subject) -> str:
        lat, lon = subject.latest["lat"][-1], subject.latest["lon"][-1]
        return position(lat, lon) if np.isfinite(lat + lon) else ""

    def overview(self, subjects: Sequence[Subject], period: Period) -> dict[str, Any]:
        stays = [stay for stays in self.stays.values() for stay in stays]
        if not self.scope.all_time:
            fixes = {(buoy, station): count for buoy, station, count in self.archive.rows(f"""
                SELECT buoy, station, count(*) FROM buoy_current
                WHERE flag < {GROSS_ERROR} AND {self.scope.holds("buoy")} GROUP BY ALL""")}  # fmt: skip
            stays = [stay | {"fixes": fixes.get((stay["buoy"], stay["station"]), 0)} for stay in stays]
        tables = (
            self.archive.frame(query)
            for query in ("FROM buoy_events", *(latest(BUOY, stage) for stage in ("cadences", "planned")))
        )
        bounds = (
            (None, None)
            if self.scope.all_time
            else (pd.Timestamp(np.datetime64(end, "us")) for end in (period.first, period.last + 1))
        )
        shares, outages = position_availability(*tables, *bounds)
        homes = {name: homes_of(stays)[-1] for name, stays in self.stays.items() if stays}
        return {
            "stations": stays,
            "moored": sum(not np.isnan(stay["sinker_lat"]) for stay in stays),
            "availability": shares.sort_values("availability", kind="stable").to_dict("records"),
            "outages": outages.sort_values("hours", ascending=False, kind="stable").to_dict("records"),
            "figures": fleet_figures(subjects, homes),
        }

    def shared_figures(self, period: Period) -> dict[str, Any]:
        return {"figures": {}, "loads": {}}
