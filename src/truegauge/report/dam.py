"""What the report shows of a dam's points, their witnesses, loads and zones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo
from functools import cached_property
from typing import Any

import numpy as np

from truegauge.archive.inputs import among, names_checked
from truegauge.archive.publication import Scope, latest
from truegauge.archive.series import DAM
from truegauge.archive.store import Archive
from truegauge.detectors.flags import GROSS_ERROR, REVIEW
from truegauge.detectors.quantities import load_named
from truegauge.report import behaviour_figures, paper_figures
from truegauge.report.columns import Columns, each_subject, microseconds, rows_of, take
from truegauge.report.extremes import extremes_table
from truegauge.report.period import FOREVER, Period
from truegauge.report.readings import in_full, in_outline
from truegauge.report.style import Figure, titled
from truegauge.report.subjects import Absence, Subject
from truegauge.report.time_figure import context_figure, time_figure

WITNESSES_DRAWN, MEMBERS_DRAWN = 4, 8
LOAD_READINGS = 60_000  # of all loads together, in the offline page
SHOWN_LOADS = {"level": "reservoir level", "rain": "rain", "temperature": "temperature"}


class DamDetails:
    quantity = "Value"

    def __init__(self, archive: Archive, scope: Scope, zone: tzinfo) -> None:
        self.archive, self.scope, self.zone = archive, scope, zone
        zones = archive.frame(f"{latest(DAM, 'zones')} ORDER BY zone, membership DESC, point")
        self.zone_of = {row["point"]: row for row in rows_of(zones)}
        self.members = defaultdict(list)
        for point, row in self.zone_of.items():
            self.members[row["zone"]].append(point)
        register = archive.frame("""
            SELECT point, max(unit) AS unit, max(kind) AS kind, max(action_min) AS low, min(action_max) AS high,
                   max(retired) AS retired, max(same_as) AS same_as
            FROM dam_register SEMI JOIN registers USING (file_id) GROUP BY ALL""")
        self.register = {row["point"]: row for row in rows_of(register)}
        self.stated = {(role, name): unit for role, name, unit in archive.rows("SELECT role, name, unit FROM units")}
        self.loads: list[str] = archive.column("SELECT DISTINCT load FROM dam_loads ORDER BY 1")

    def unit(self, name: str, role: str = "dam") -> str:
        known = (each.get(name, {}).get("unit") for each in (self.register, self.zone_of))
        return next(filter(None, [*known, self.stated.get((role, name))]), "")

    @cached_property
    def context(self) -> list[tuple[str, str, str]]:
        """The loads that stand under every point's evidence. Many sites keep them among their points."""
        points = names_checked(self.archive, DAM)
        found: dict[str, tuple[str, str]] = {}
        for role, names in (("load", self.loads), ("point", points)):
            for name in names:
                found.setdefault(load_named(self.register.get(name, {}).get("kind") or name), (role, name))
        shown = [(*found[load], words) for load, words in SHOWN_LOADS.items() if load in found]
        return shown or [("load", name, "") for name in self.loads[: len(SHOWN_LOADS)]]

    def absences(self) -> dict[str, list[Absence]]:
        retired = {name: row["retired"] for name, row in self.register.items() if row["retired"]}
        return {name: [Absence(microseconds(moment), FOREVER, "Retired")] for name, moment in retired.items()}

    def readings(self, names: Sequence[str], scope: Scope) -> Iterator[tuple[str, Columns]]:
        return in_full(self.archive, DAM, scope, self.zone, names)

    def series(self, role: str, name: str, scope: Scope, most: int) -> Figure:
        if role == "load":
            return context_figure(self._load(name, scope), "value", "Value", self.unit(name, "loads"), most)
        [(_, readings)], [(_, model)] = self.readings([name], scope), self._models([name], scope)
        return self._series(name, readings, model, most)

    def drawings(self, names: Sequence[str], most: int) -> Iterator[tuple[Columns, dict[str, Any]]]:
        columns = "reading_id, position::DOUBLE AS position, reachability, candidate"
        stage = f"SELECT {columns} FROM ({latest(DAM, 'reachability')})"
        each_point = in_full(self.archive, DAM, self.scope, self.zone, names, stage)
        described = self.archive.frame(f"{latest(DAM, 'models')} AND {among('point', names)}")
        words = {row["point"]: row for row in rows_of(described)}
        moments = self._moments(names)
        for (name, readings), (_, model) in zip(each_point, self._models(names, self.scope), strict=True):
            series = self._series(name, readings, model, most, moments[name])
            yield readings, {"series": series, "figures": self._figures(name, readings, model, words.get(name), most)}

    def about(self, name: str) -> dict[str, Any]:
        zone, registered = self.zone_of.get(name, {}), self.register.get(name, {})
        facts: list[Any] = [
            registered.get("kind"),
            registered.get("same_as") and f"The same gauge as {registered['same_as']}",
            zone.get("line") not in (None, name) and f"Line {zone['line']}",
            zone and f"Zone {zone['zone']}, membership {zone['membership']:.2f}",
        ]
        members = [other for other in self.members[zone.get("zone")][: MEMBERS_DRAWN + 1] if other != name]
        return {"about": " · ".join(filter(None, facts)), "companions": self._companions[name], "zone": members}

    def last_value(self, subject: Subject) -> str:
        value = subject.latest["value"]
        if np.isnan(value[-1]):
            return subject.latest["reason"][-1] or ""
        return f"{value[-1]:.{subject.decimals}f} {self.unit(subject.name)}".strip()

    def overview(self, subjects: Sequence[Subject], period: Period) -> dict[str, Any]:
        return {
            "zones": {zone: points for zone, points in self.members.items() if points},
            "zone_of": self.zone_of,
            "members_drawn": MEMBERS_DRAWN,
            "weights": self.archive.rows(f"{latest(DAM, 'weights')} ORDER BY weight DESC"),
            "has_silhouettes": bool(self.archive.rows(latest(DAM, "silhouettes"))),
            "extremes": None if self.scope.all_time else extremes_table(self.archive, period),
            "figures": {},
        }

    def shared_figures(self, period: Period) -> dict[str, Any]:
        typical = {zone: points[:MEMBERS_DRAWN] for zone, points in self.members.items() if points}
        names = [name for points in typical.values() for name in points]
        outlines = dict(in_outline(self.archive, DAM, self.scope, self.zone, names, (period.first, period.last)))
        figures = {
            f"zone-{zone}": paper_figures.zone_figure({name: outlines[name] for name in points})
            for zone, points in typical.items()
        }
        if len(silhouettes := self.archive.frame(f"{latest(DAM, 'silhouettes')} ORDER BY c")):
            figures["silhouette"] = paper_figures.silhouette_figure(silhouettes)
        if len(memberships := self.archive.frame(latest(DAM, "memberships"))):
            figures["memberships"] = paper_figures.membership_figure(memberships, list(self.zone_of))
        most = LOAD_READINGS // max(len(self.loads), len(SHOWN_LOADS))
        return {"figures": figures, "loads": {name: self.series("load", name, self.scope, most) for name in self.loads}}

    def _series(
        self, name: str, readings: Columns, model: Columns, most: int, moments: np.ndarray | None = None
    ) -> Figure:
        registered = self.register.get(name, {})
        limits = [limit for end in ("low", "high") if (limit := registered.get(end)) is not None]
        figure = time_figure(readings, self.quantity, self.unit(name), most, moments=moments, limits=limits)
        return behaviour_figures.with_band(figure, model, most // 4)

    def _figures(
        self, name: str, readings: Columns, model: Columns, described: dict[str, Any] | None, most: int
    ) -> list[dict[str, Any]]:
        unit, few = self.unit(name), most // 12
        parts = behaviour_figures.parts_figure(model, readings, few)
        against = None
        if self._level and self._level[0] != name:
            titles = self._level[1], titled(self.quantity, unit)
            against = behaviour_figures.level_figure(readings, self._level[2], titles, 2 * few)
        reachability, lof = paper_figures.reachability_figure(readings, few), paper_figures.lof_figure(readings, few)
        figures = (
            ("What moves it", behaviour_figures.model_in_words(described, unit) if described else "", parts),
            ("Against the level", "Later readings are darker.", against),
            ("Reachability plot", "OPTICS takes as candidates the readings that are hardest to reach.", reachability),
            ("LOF of the candidates", "Near 1 is ordinary; far above, the reading stands alone.", lof),
        )
        return [{"title": title, "about": about, "figure": figure} for title, about, figure in figures if figure]

    def _models(self, names: Sequence[str], scope: Scope) -> Iterator[tuple[str, Columns]]:
        columns = ", ".join(["point", "time", "expected", "band", *behaviour_figures.PARTS])
        frame = self.archive.frame(
            f"SELECT {columns} FROM ({latest(DAM, 'behaviour')}) WHERE {replace(scope, names=names).holds('point')}"
        )
        return each_subject(frame, "point", self.zone, names)

    def _load(self, name: str, scope: Scope) -> Columns:
        frame = self.archive.frame(f"""SELECT load, time, value FROM dam_loads ANTI JOIN superseded USING (reading_id)
            WHERE time IS NOT NULL AND {replace(scope, names=[name]).holds("load")}""")
        return next(each_subject(frame, "load", self.zone, [name]))[1]

    @cached_property
    def _level(self) -> tuple[str, str, Columns] | None:
        """The reservoir level's name, title and kept readings. If no load's name says what it is, it is the first."""
        for role, name, words in self.context:
            if words not in (SHOWN_LOADS["level"], ""):
                continue
            if role == "load":
                return name, titled(name, self.unit(name, "loads")), self._load(name, self.scope)
            [(_, level)] = self.readings([name], self.scope)
            return name, titled(name, self.unit(name)), take(level, level["flag"] <= REVIEW)
        return None

    @cached_property
    def _companions(self) -> dict[str, list[tuple[str, float | None]]]:
        """Each point's best witnesses with their correlations; or, for a method that has none, the nearest points."""
        companions = self.archive.rows(f"""
            SELECT point, witness, round(correlation, 2) FROM ({latest(DAM, "witnesses")})
            WHERE witness IN (SELECT name FROM checked WHERE kind = 'dam')
            QUALIFY row_number() OVER (PARTITION BY point ORDER BY abs(correlation) DESC, witness) <= {WITNESSES_DRAWN}
            ORDER BY abs(correlation) DESC, witness""") or self.archive.rows(f"""
            SELECT point, unnest(arg_min(other, comprehensive, 2)), NULL FROM ({latest(DAM, "distances")})
            WHERE point <> other GROUP BY point""")
        by_point = defaultdict(list)
        for point, other, correlation in companions:
            by_point[point].append((other, correlation))
        return by_point

    def _moments(self, names: Sequence[str]) -> dict[str, np.ndarray]:
        """For each of these points, the times of the flags for which it is shown as evidence."""
        watched = {name: [point for point, own in self._companions.items() if name in dict(own)] for name in names}
        flagged = self.archive.frame(f"""SELECT point, time FROM dam_results WHERE flag IN ({REVIEW}, {GROSS_ERROR})
            AND {replace(self.scope, names=(points := sorted(set().union(*watched.values())))).holds("point")}""")
        times = {point: own["time"] for point, own in each_subject(flagged, "point", self.zone, points)}
        return {name: np.concatenate([np.empty(0, np.int64), *map(times.get, watched[name])]) for name in names}
