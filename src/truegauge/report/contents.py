"""What the page shows, read from an open archive. The offline page embeds it, and `truegauge web` serves it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

from truegauge.archive import matters
from truegauge.archive.inputs import among
from truegauge.archive.publication import Scope
from truegauge.archive.series import DAM, Kind
from truegauge.archive.store import Archive
from truegauge.readers.options import zone_of
from truegauge.readers.site import Site
from truegauge.report.buoy import BuoyDetails
from truegauge.report.columns import rows_of
from truegauge.report.dam import DamDetails
from truegauge.report.events import events_in, spans_in
from truegauge.report.findings import findings_of
from truegauge.report.period import period_in
from truegauge.report.readings import in_outline
from truegauge.report.records import decisions_in
from truegauge.report.style import Figure
from truegauge.report.tallies import Timeline, timeline_of
from truegauge.report.time_figure import outline_figure

MOST_DRAWN = 10_000  # readings of one series, besides the flagged ones
MOST_ZOOMED = 50_000


class Report:
    """One period of a dam or a fleet. Each part is read when it is asked for."""

    def __init__(
        self, archive: Archive, kind: Kind, site: Site, scope: Scope, known_timeline: Timeline | None = None
    ) -> None:
        self.archive, self.kind, self.site, self.scope = archive, kind, site, scope
        self.zone = zone_of(site.timezone)
        self.details = (DamDetails if kind is DAM else BuoyDetails)(archive, scope, self.zone)
        self.known_timeline = known_timeline

    @property
    def timeline(self) -> Timeline:
        if self.known_timeline is None:
            period = period_in(self.archive, self.kind, self.scope, self.zone)
            self.known_timeline = timeline_of(self.archive, self.kind, period)
        return self.known_timeline

    def subject(self, name: str) -> dict[str, Any]:
        return next(self.subjects([name], MOST_DRAWN))

    def subjects(self, names: Sequence[str], most: int, place: str = "") -> Iterator[dict[str, Any]]:
        """The view of each point or buoy. `place` has the options by which a command finds the archive."""
        events, offers = self._events(names, urgent=False), self._offers(names, place)
        for name, (readings, figures) in zip(names, self.details.drawings(names, most), strict=True):
            told = {"findings": findings_of(readings), "events": events[name], "offers": offers[name]}
            yield self.details.about(name) | figures | told | {"decisions": self._decisions[name]}

    def outlines(self, names: Sequence[str]) -> Iterator[dict[str, Any]]:
        """Views that cost little to make."""
        period, details, events = self.timeline.period, self.details, self._events(names, urgent=True)
        span = period.first, max(period.first, period.last)
        for name, outline in in_outline(self.archive, self.kind, self.scope, self.zone, names, span):
            series = outline_figure(outline, details.quantity, details.unit(name))
            told = {"findings": {"start": []}, "events": events[name], "decisions": self._decisions[name]}
            yield details.about(name) | told | {"series": series, "outline": True}

    def series(self, wanted: Sequence[tuple[str, str]], start: datetime | None, end: datetime | None) -> list[Figure]:
        """Some series, each given by its role and name, with every reading of a short time."""
        most = MOST_ZOOMED if start else MOST_DRAWN
        return [self.details.series(role, name, Scope(None, start, end), most) for role, name in wanted]

    def figures(self) -> dict[str, Any]:
        return self.details.shared_figures(self.timeline.period)

    def _events(self, names: Sequence[str], *, urgent: bool) -> dict[str, list[dict[str, Any]]]:
        scope, by_name = replace(self.scope, names=names), defaultdict(list)
        for event in events_in(self.archive, self.kind, scope, self.zone, self.details.unit, urgent=urgent):
            by_name[event.name].append(event.for_scripts())
        return by_name

    def _offers(self, names: Sequence[str], place: str) -> dict[str, dict[str, Any]]:
        """For each point, by the number of a matter, the correction that would remove it."""
        undecided = self.archive.rows(
            f"""SELECT DISTINCT matter, p.name FROM matter_parts p JOIN matters USING (matter, kind)
            WHERE kind = $kind AND state <> 'closed' AND event AND p.reason IN ('step', 'drift')
            AND {among("p.name", names)}""",
            kind=self.kind.kind,
        )
        offers: dict[str, dict[str, Any]] = defaultdict(dict)
        for number, name in undecided:
            if offer := next((each for each in matters.offers(self.archive, number) if each.name == name), None):
                [(change, amount)] = offer.amounts.items()
                start, end = (time and self._typed(time) for time in (offer.start, offer.end))
                command = matters.command_for(offer, self.site.timezone, f" {place}")
                form = {"start": start, "end": end, "change": change, "amount": amount, "hold": offer.hold}
                offers[name][str(number)] = form | {"command": command}
        return offers

    def _typed(self, moment: datetime) -> str:
        return moment.astimezone(self.zone).replace(tzinfo=None).isoformat(" ")

    @cached_property
    def _decisions(self) -> dict[str, list[dict[str, Any]]]:
        """Each one's decisions and corrections that stand, newest first."""
        log = decisions_in(self.archive, self.kind, self.scope)
        log = log[log["stands"] & log["start"].notna() & ~log["decision"].str.startswith("undo")]
        by_name = defaultdict(list)
        for row, span in zip(rows_of(log), spans_in(log, self.zone), strict=True):
            told = {"action": row["decision"]} | {column: row[column] for column in ("number", "change", "who", "why")}
            for name in row["names"]:
                by_name[name].append(told | span.for_scripts() | ({} if row["end"] else {"end": None}))
        return by_name
