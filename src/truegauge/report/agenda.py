"""The first screen: a period's matters, with what still lasts above what has ended."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from truegauge.archive import matters
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.catalogue import entry_of
from truegauge.report.columns import rows_of
from truegauge.report.events import ShownEvent, Span, spans_in
from truegauge.report.period import Period

LASTING, KNOWN, ENDED, CLOSED = GROUPS = ("lasting", "known", "ended", "closed")


class Part(NamedTuple):
    """An event of a matter, or a run of its readings."""

    name: str
    reason: str
    span: Span
    ongoing: bool
    lasts: bool
    """Whether it goes on at the end of the period."""
    explanation: str
    event: ShownEvent | None

    def for_scripts(self) -> dict[str, Any]:
        told = {"name": self.name, "reason": self.reason, "explanation": self.explanation, "lasting": self.ongoing}
        return self.span.for_scripts() | told | {"facts": self.event.facts if self.event else None}


@dataclass
class Item:
    """A matter or, at the end of a past period, an event that was going on and never became one."""

    number: int | None
    name: str
    reason: str
    span: Span
    explanation: str
    parts: list[Part]
    state: str = "closed"
    readings: int = 0
    revision: int = 0
    decision: dict[str, Any] | None = None
    note: str | None = None
    spark: tuple[str, str] | None = None
    others: list[str] = field(default_factory=list)
    """Its other points or buoys."""

    @property
    def group(self) -> str:
        if any(part.lasts for part in self.parts) or self.state == "acknowledged":
            return KNOWN if self.decision and self.state != "open" else LASTING
        return ENDED if self.state == "open" else CLOSED

    @property
    def lasting(self) -> bool:
        """Whether it goes on today, whatever the period."""
        return self.state != "closed" and any(part.ongoing for part in self.parts)

    @property
    def event(self) -> ShownEvent | None:
        """The event whose sentence the matter has."""
        events = [part.event for part in self.parts if part.event and part.name == self.name]
        return next((event for event in events if event.explanation == self.explanation), None)

    def for_scripts(self) -> dict[str, Any]:
        own = "number", "name", "reason", "state", "readings", "revision", "decision", "explanation", "lasting", "note"
        parts = [part.for_scripts() for part in self.parts]
        return self.span.for_scripts() | {name: getattr(self, name) for name in own} | {"parts": parts}


def agenda(archive: Archive, kind: Kind, period: Period, events: list[ShownEvent]) -> list[Item]:
    """Every matter that touches the period, in the order of GROUPS and then most urgent first."""
    unclaimed = {(event.name, event.reason, event.span.start): event for event in events}
    parts = _parts(archive, kind, period, unclaimed)
    listed = matters.listed(archive, kind, closed=True)
    listed = listed[listed["found"] & listed["matter"].isin(parts)]
    spans = spans_in(listed, period.zone)
    items = [_item(row, span, parts[row["matter"]], period) for row, span in zip(rows_of(listed), spans, strict=True)]
    for event in unclaimed.values():
        if period.is_past and _lasts(event.span, event.lasting, period):
            part = Part(event.name, event.reason, event.span, event.lasting, True, event.explanation, event)
            items.append(Item(None, event.name, event.reason, event.span, event.explanation, [part]))
    return sorted(items, key=lambda item: (GROUPS.index(item.group), -entry_of(kind.kind, item.reason).urgency))


def _item(row: dict[str, Any], span: Span, parts: list[Part], period: Period) -> Item:
    # The dates must be those of the sentence, though a matter's other parts may reach beyond them.
    told = (part for part in parts if part.event and (part.name, part.explanation) == (row["name"], row["explanation"]))
    span, decision = next((part.span for part in told), span), None
    if row["decision_id"] is not None:
        signed = {"who": row["who"], "why": row["why"], "when": period.clock(row["decided"])[:10]}
        decision = {"number": int(row["decision_id"]), "action": row["decision"], **signed}
    own = {name: row[name] for name in ("name", "reason", "explanation", "state", "readings", "revision", "note")}
    others = [name for name in row["names"] if name != row["name"]]
    return Item(row["matter"], span=span, parts=parts, decision=decision, others=others, **own)


def _parts(
    archive: Archive, kind: Kind, period: Period, unclaimed: dict[tuple[str, str, int], ShownEvent]
) -> dict[int, list[Part]]:
    """Each matter's parts in the period. Their events are taken out of `unclaimed`."""
    within = period.scope.holds("name", "start", """if(lasting, 'infinity', "end")""")
    table = archive.frame(f"FROM matter_parts WHERE kind = $kind AND {within} ORDER BY start", kind=kind.kind)
    parts = defaultdict(list)
    for row, span in zip(table.itertuples(), spans_in(table, period.zone), strict=True):
        event = unclaimed.pop((row.name, row.reason, span.start), None) if row.event else None
        lasts = _lasts(span, row.lasting, period) if row.event else row.lasting
        parts[row.matter].append(Part(row.name, row.reason, span, row.lasting, lasts, row.explanation, event))
    return parts


def _lasts(span: Span, ongoing: bool, period: Period) -> bool:
    return ongoing or (period.is_past and span.end > period.last)
