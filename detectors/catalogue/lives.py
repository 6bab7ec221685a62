"""Findings that come from the register's account of a gauge's life."""

from truegauge.detectors.catalogue.entry import OWN_UNIT, Entry

ENTRIES = (
    Entry("retired", "The reading is later than the date on which the register retires the point.", (2,)),
    Entry("replaced", "A new gauge carries on the series of an old one.", size="The jump at the join", unit=OWN_UNIT),
)
