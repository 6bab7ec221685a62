"""The events of a period, with their sizes and other facts in words."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

import numpy as np
import pandas as pd

from truegauge.archive.publication import Scope
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.catalogue import CATALOGUE, OWN_UNIT, entry_of
from truegauge.report.columns import rows_of, wall_clock
from truegauge.report.period import clock

UNTIL = """if(ongoing, 'infinity', "end")"""


@dataclass(frozen=True)
class Span:
    """Microseconds: UTC, and on the site's clock, by which the page's scripts work."""

    start: int
    end: int
    wall_start: int
    wall_end: int

    def for_scripts(self) -> dict[str, int]:
        return {"start": self.wall_start, "end": self.wall_end}


@dataclass(frozen=True)
class ShownEvent:
    name: str
    reason: str
    span: Span
    lasting: bool
    explanation: str
    facts: dict[str, str]

    def for_scripts(self) -> dict[str, Any]:
        told = {"reason": self.reason, "lasting": self.lasting, "explanation": self.explanation, "facts": self.facts}
        return self.span.for_scripts() | told


def spans_in(table: pd.DataFrame, zone: tzinfo) -> list[Span]:
    times = [table[end].to_numpy("datetime64[us]") for end in ("start", "end")]
    columns = [each.view(np.int64).tolist() for each in (*times, *(wall_clock(time, zone) for time in times))]
    return [Span(*row) for row in zip(*columns, strict=True)]


def events_in(
    archive: Archive, kind: Kind, scope: Scope, zone: tzinfo, unit_of: Callable[[str], str], *, urgent: bool = False
) -> list[ShownEvent]:
    """Newest first; with `urgent`, only the kinds that can be matters."""
    table = archive.frame(
        f"""FROM {kind.kind}_events WHERE {scope.holds(kind.name, "start", UNTIL)} AND kind NOT IN $calm::VARCHAR[]
        ORDER BY start DESC, kind""",
        calm=[entry.name for entry in CATALOGUE[kind.kind].values() if urgent and not entry.urgency],
    )
    return [
        ShownEvent(name, row["kind"], span, row["ongoing"], row["explanation"], _facts(kind, row, unit_of(name), zone))
        for name, row, span in zip(table[kind.name], rows_of(table), spans_in(table, zone), strict=True)
    ]


def event_counts(archive: Archive, kind: Kind, scope: Scope) -> list[tuple[str, int, int, int]]:
    """Each kind, most urgent first, with its numbers of events, of points or buoys, and of events that still last."""
    counts = archive.rows(f"""SELECT kind, count(*), count(DISTINCT {kind.name}), count(*) FILTER (ongoing)
        FROM {kind.kind}_events WHERE {scope.holds(kind.name, "start", UNTIL)} GROUP BY ALL ORDER BY 2 DESC, 1""")
    return sorted(counts, key=lambda row: -entry_of(kind.kind, row[0]).urgency)


def _facts(kind: Kind, event: dict[str, Any], own_unit: str, zone: tzinfo) -> dict[str, str]:
    unit = entry_of(kind.kind, event["kind"]).unit
    position, heading = event.get("position"), event.get("heading")
    facts = {
        "Size": _amount(event["size"], own_unit if unit == OWN_UNIT else unit),
        "Rate": _amount(event.get("rate"), f"{own_unit} a year".strip()),
        "Last position": f"{position} at {clock(event['position_time'], zone)}" if position else "",
        "Set" if event.get("knots") else "Bearing": "" if heading is None else f"{round(heading) % 360:03}° true",
        "Speed": f"{event['knots']:.1f} knots" if event.get("knots") else "",
        "Wind as it left": _amount(event.get("wind_speed"), "m/s"),
        "Waves as it left": _amount(event.get("wave_height"), "m"),
    }
    return {label: fact for label, fact in facts.items() if fact}


def _amount(value: float | None, unit: str) -> str:
    """To three digits, as sentences give it."""
    if not value:
        return ""
    digits = f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"
    return f"{digits} {unit}".strip()
