"""What the report shows of a dam's points, their witnesses, loads and zones."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from truegauge.archive.inputs import among, names_held, register_file
from truegauge.archive.publication import latest
from truegauge.archive.series import DAM
from truegauge.archive.store import Archive
from truegauge.detectors.flags import GROSS_ERROR, REVIEW
from truegauge.report import paper_figures
from truegauge.report.columns import Columns, each_subject
from truegauge.report.packing import pack
from truegauge.report.period import Period
from truegauge.report.time_figure import context_figure, time_figure

WITNESSES_DRAWN, LOADS_DRAWN, MEMBERS_DRAWN = 4, 3, 8
LEVEL = r"(?i)reservoir|head.?water|upstream.?(water.?)?level|^(rwl|(water.?)?level|水位)\b|库水位|上游水位|坝前水位"
LOAD_READINGS = 20_000


class DamDetails:
    def __init__(self, archive: Archive, period: Period) -> None:
        self.archive, self.period = archive, period
        self.zones = archive.frame(f"{latest(DAM, 'zones')} ORDER BY zone, membership DESC, point")
        self.zone_of = {row["point"]: row for row in self.zones.to_dict("records")}
        self.register = self._register()
        # Many sites keep the reservoir level among their points.
        self.level = next((name for name in names_held(archive, DAM) if re.search(LEVEL, name)), None)
        self.companions = self._companions()
        self.moments = self._moments()
        self.sketched = set(self.zones.groupby("zone").head(MEMBERS_DRAWN)["point"])
        self.sketches: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def query(self, names: Sequence[str]) -> str:
        chosen = among("point", names)
        return f"""
            SELECT reading_id, point, time, value, flag, reason, explanation, expected, lof, witnesses,
                   s.position::DOUBLE AS position, s.reachability, coalesce(candidate, false) AS candidate
            FROM (FROM dam_current WHERE {chosen})
            JOIN (SELECT reading_id, value FROM dam_readings WHERE {chosen}) USING (reading_id)
            LEFT JOIN ({latest(DAM, "reachability")}) s USING (reading_id)"""

    def figures(self, name: str, readings: Columns, most: int) -> dict[str, Any]:
        if name in self.sketched:
            self.sketches[name] = paper_figures.sketch(readings)
        unit, limits = self._unit(name), self.register.get(name, (None, None, []))[2]
        title = f"Value ({unit})" if unit else "Value"
        moments = np.concatenate([np.empty(0, np.int64), *self.moments[name]])
        return {
            "about": self._about(name),
            "unit": unit,
            "series": time_figure(readings, title, most, moments=moments, limits=limits),
            "companions": self.companions[name],
            "reachability": paper_figures.reachability_figure(readings, most // 12),
            "lof": paper_figures.lof_figure(readings, most // 12),
        }

    def last_value(self, name: str, readings: Columns, row: int) -> str:
        value = readings["value"][row]
        return readings["reason"][row] or "" if np.isnan(value) else f"{value:.7g} {self._unit(name)}".strip()

    def overview(self, names: Sequence[str]) -> dict[str, Any]:
        silhouettes = self.archive.frame(f"{latest(DAM, 'silhouettes')} ORDER BY c")
        memberships = self.archive.frame(latest(DAM, "memberships"))
        members = {zone: group["point"].tolist() for zone, group in self.zones.groupby("zone")}
        figures = {
            f"zone-{zone}": paper_figures.zone_figure({n: self.sketches[n] for n in points if n in self.sketches})
            for zone, points in members.items()
        }
        if len(silhouettes):
            figures["silhouette"] = paper_figures.silhouette_figure(silhouettes)
        if len(members) > 1 and len(memberships):
            figures["memberships"] = paper_figures.membership_figure(memberships, self.zones["point"].tolist())
        return {
            "zones": members,
            "zone_of": self.zone_of,
            "members_drawn": MEMBERS_DRAWN,
            "weights": self.archive.rows(f"{latest(DAM, 'weights')} ORDER BY weight DESC"),
            "figures": list(figures),
            "packed": pack({"figures": figures, "loads": self._loads(), "level": self.level}),
        }

    def _unit(self, name: str) -> str:
        units = self.register.get(name, (None,))[0], self.zone_of.get(name, {}).get("unit")
        return next((unit for unit in units if pd.notna(unit)), "")

    def _about(self, name: str) -> str:
        zone, kind = self.zone_of.get(name), self.register.get(name, (None, None))[1]
        facts = [kind] if kind else []
        if zone and pd.notna(zone["line"]):
            facts.append(f"Line {zone['line']}")
        if zone:
            facts.append(f"Zone {zone['zone']}, membership {zone['membership']:.2f}")
        return " · ".join(facts)

    def _register(self) -> dict[str, tuple[Any, ...]]:
        """Each point's unit, kind and action limits."""
        rows = self.archive.rows(
            """SELECT point, max(unit), max(kind), [max(action_min), min(action_max)]
            FROM dam_register WHERE file_id = $file GROUP BY ALL""",
            file=register_file(self.archive, DAM),
        )
        return {point: (unit, kind, [at for at in limits if at is not None]) for point, unit, kind, limits in rows}

    def _companions(self) -> dict[str, list[tuple[str, float | None]]]:
        """Each point's best witnesses with their correlations; or, for a method that has none, the nearest points."""
        best = f"""SELECT point, witness, round(correlation, 2) FROM ({latest(DAM, "witnesses")})
            WHERE witness IN (SELECT name FROM subjects WHERE kind = 'dam')
            QUALIFY row_number() OVER (PARTITION BY point ORDER BY abs(correlation) DESC, witness) <= {WITNESSES_DRAWN}
            ORDER BY abs(correlation) DESC, witness"""
        nearest = f"""SELECT point, other, NULL FROM ({latest(DAM, "distances")})
            WHERE point <> other AND point NOT IN (SELECT point FROM ({best}))
            QUALIFY row_number() OVER (PARTITION BY point ORDER BY comprehensive, other) <= 2
            ORDER BY comprehensive, other"""
        companions = defaultdict(list)
        for point, other, correlation in self.archive.rows(best) + self.archive.rows(nearest):
            companions[point].append((other, correlation))
        return companions

    def _moments(self) -> dict[str, list[np.ndarray]]:
        """For each point, the times of the flags for which it is shown as evidence."""
        flagged = self.archive.frame(f"SELECT point, time FROM dam_results WHERE flag IN ({REVIEW}, {GROSS_ERROR})")
        moments = defaultdict(list)
        for point, readings in each_subject(flagged, "point", self.period.zone, self.companions):
            for other in [self.level or "", *(name for name, _ in self.companions[point])]:
                moments[other].append(readings["time"])
        return moments

    def _loads(self) -> list[dict[str, Any]]:
        """The reservoir level, then the loads that witness most points."""
        names = self.archive.column(
            f"""SELECT load FROM (SELECT DISTINCT load FROM dam_loads)
            LEFT JOIN ({latest(DAM, "witnesses")}) ON witness = load GROUP BY load
            ORDER BY regexp_matches(load, $level) DESC, count(witness) DESC, load LIMIT {LOADS_DRAWN}""",
            level=LEVEL,
        )
        loads = self.archive.frame(f"""SELECT load, time, value FROM dam_loads ANTI JOIN superseded USING (reading_id)
            WHERE {self.period.scope.holds("load")} AND {among("load", names)}""")
        return [
            {"title": name, "figure": context_figure(readings, "value", "", LOAD_READINGS)}
            for name, readings in each_subject(loads, "load", self.period.zone, names)
        ]
