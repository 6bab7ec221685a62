"""What the catalogue says of one reason or kind of event."""

from enum import IntEnum
from typing import NamedTuple


class Urgency(IntEnum):
    """How soon a person should look. Lists of matters are in this order, highest first."""

    NONE = 0  # never a matter
    DOUBT = 1  # a reading may be wrong
    FAULT = 2  # an instrument or a feed may have failed
    CHANGE = 3  # the structure or the buoy may have moved
    ALARM = 4  # a limit is passed, or an aid is away


class Entry(NamedTuple):
    """A finding. It is a reason if it has `flags`, a kind of event if it has a `size`, or both."""

    name: str
    meaning: str
    flags: tuple[int, ...] = ()
    urgency: Urgency = Urgency.NONE
    size: str = ""
    """What an event's size measures, as a phrase for the manual."""
    unit: str = ""
    """The unit of that size. OWN_UNIT stands for the point's."""


OWN_UNIT = "own"
