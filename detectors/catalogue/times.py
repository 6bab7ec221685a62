"""Findings about a reading's time, for dams and buoys alike."""

from truegauge.detectors.catalogue.entry import Entry, Urgency

ENTRIES = (
    Entry("no-time", "The reading has no time.", (9,)),
    Entry("impossible-time", "The time is before 1905 or after 2199.", (4,)),
    Entry(
        "future-time",
        "The time is later than the run that read it, or far ahead of all other readings. It is not used as evidence.",
        (3,),
        Urgency.DOUBT,
    ),
    Entry("stray-time", "One of a few readings that lie years away from the rest of the record.", (3,), Urgency.DOUBT),
)
