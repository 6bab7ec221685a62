"""Matters for people to look at, and what people decide and correct. docs/review.md tells how they behave."""

from truegauge.archive.matters.corrections import align_corrections, command_for, corrected_as_of, offer, offers
from truegauge.archive.matters.deciding import covered, decide
from truegauge.archive.matters.importing import import_decisions
from truegauge.archive.matters.listing import decision_log, last_positions, listed, open_among, parts_of
from truegauge.archive.matters.queue import apply_queued, deliver, dismiss, queued, refused, submit
from truegauge.archive.matters.requests import Receipt, Request
from truegauge.archive.matters.states import ACKNOWLEDGED, CLOSED, OPEN, PAST_TENSE, STATES
from truegauge.archive.matters.tracking import rebuild, refresh, set_alerts

__all__ = [
    "ACKNOWLEDGED", "CLOSED", "OPEN", "PAST_TENSE", "STATES", "Receipt", "Request", "align_corrections",
    "apply_queued", "command_for", "corrected_as_of", "covered", "decide", "decision_log", "deliver", "dismiss",
    "import_decisions", "last_positions", "listed", "offer", "offers", "open_among", "parts_of",
    "queued", "rebuild", "refresh", "refused", "set_alerts", "submit",
]  # fmt: skip
