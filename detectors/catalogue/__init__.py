"""Every reason and every kind of event. Review, the report and the manual's tables are made from this.

The order is the precedence: where two verdicts fall on one reading, the one whose reason is listed first holds.
"""

from truegauge.detectors.catalogue import buoy, dam, lives, review, times
from truegauge.detectors.catalogue.entry import OWN_UNIT, Entry, Urgency

__all__ = ["CATALOGUE", "OWN_UNIT", "Entry", "Urgency", "entry_of"]

CATALOGUE: dict[str, dict[str, Entry]] = {
    kind: {entry.name: entry for entry in (*review.ENTRIES, *times.ENTRIES, *own)}
    for kind, own in (("dam", (*lives.ENTRIES, *dam.ENTRIES)), ("buoy", buoy.ENTRIES))
}


def entry_of(kind: str, name: str) -> Entry:
    """The entry of a stored reason or event. An archive's history can hold names that are no longer given."""
    return CATALOGUE[kind].get(name) or Entry(name, "Given by an earlier release.", urgency=Urgency.DOUBT)
