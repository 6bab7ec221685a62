"""Reasons that come from people's decisions, and matters that a run raises itself. Dams and buoys share them."""

from truegauge.detectors.catalogue.entry import Entry, Urgency

ENTRIES = (
    Entry("accepted-on-review", "A person accepted the reading.", (1,)),
    Entry("rejected-on-review", "A person rejected the reading.", (4,)),
    Entry("decision-reopened", "The value has changed since a person decided on it.", (3,), Urgency.DOUBT),
    Entry("conflicts-with-decision", "A person accepted another value at the same time.", (3,), Urgency.DOUBT),
    Entry("dead-feed", "By the clock, new readings are overdue.", urgency=Urgency.ALARM),
    Entry("held-file", "A file contradicts much of the archive, and waits to be confirmed.", urgency=Urgency.FAULT),
)
