"""Reasons that come from people's decisions, for dams and buoys alike."""

from truegauge.detectors.catalogue.entry import Entry, Urgency

ENTRIES = (
    Entry("accepted-on-review", "A person accepted the reading.", (1,)),
    Entry("rejected-on-review", "A person rejected the reading.", (4,)),
    Entry("decision-reopened", "The value has changed since a person decided on it.", (3,), Urgency.DOUBT),
    Entry("conflicts-with-decision", "A person accepted another value at the same time.", (3,), Urgency.DOUBT),
)
