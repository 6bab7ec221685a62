"""Planned work: the periods in which an aid is not expected on station."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from truegauge.detectors.buoy.moorings import ALWAYS, dates
from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.times import HOUR, NO_TIME, duration
from truegauge.detectors.verdicts import Event

OPEN = -ALWAYS  # The end of a period that has none yet.
# A log may also say that an aid is in service, or record a casualty. Neither excuses anything.
NOT_PLANNED = re.compile(
    r"^(on station|in (service|position|operation)|active|operational|normal|ok|deployed|(re ?)?(laid|established))$"
    r"|\b(unplanned|casualty|adrift|off (station|position)|dragged|struck|strike|collision|missing|lost|sunk|outage)\b"
)


class PlannedWork(NamedTuple):
    start: int
    end: int
    state: str


def planned_work(service: pd.DataFrame | None, register: pd.DataFrame | None) -> dict[str, list[PlannedWork]]:
    """Each aid's periods in the service log, and from when it was retired until it was laid again, by their start."""
    found: dict[str, set[PlannedWork]] = {}
    if service is not None:
        states = service["state"].astype("str").fillna("") if "state" in service else [""] * len(service)
        periods = service["buoy"], dates(service, "start", OPEN), dates(service, "end", OPEN), states
        for buoy, start, end, state in zip(*periods, strict=True):
            if start < OPEN and not NOT_PLANNED.search(re.sub(r"[\s_-]+", " ", state.lower()).strip()):
                found.setdefault(str(buoy), set()).add(PlannedWork(int(start), int(end), state or "planned work"))
    if register is not None:
        names, laid = register["buoy"].to_numpy(str), dates(register, "laid", ALWAYS)
        retired = dates(register, "retired", NO_TIME)
        for row in np.flatnonzero(retired != NO_TIME):
            again = laid[(names == names[row]) & (laid > laid[row])].min(initial=OPEN)
            if again > retired[row]:
                found.setdefault(str(names[row]), set()).add(PlannedWork(int(retired[row]), int(again), "retired"))
    return {buoy: sorted(periods) for buoy, periods in found.items()}


def unplanned(start: int, end: int, planned: list[PlannedWork]) -> list[tuple[int, int]]:
    """The parts of a period that lie outside planned work.

    >>> unplanned(0, 10, [PlannedWork(2, 5, "yard"), PlannedWork(4, 6, "yard"), PlannedWork(9, OPEN, "retired")])
    [(0, 2), (6, 9)]
    """
    parts = []
    for work in planned:
        parts.append((start, min(work.start, end)))
        start = max(start, work.end)
    return [(first, last) for first, last in (*parts, (start, end)) if first < last]


def unexplained(event: Event, planned: list[PlannedWork], settings: BuoySettings) -> list[Event]:
    """What planned work leaves of a time without positions. The event's size is its length in hours."""
    until = event.start + round(event.size * HOUR)
    parts = unplanned(event.start, until, planned)
    if parts == [(event.start, until)]:
        return [event]
    least = max(settings.laid_hours, settings.silent_hours) * HOUR
    return [
        event._replace(
            start=start,
            end=start if event.start == event.end and end == until else end,
            size=(end - start) / HOUR,
            ongoing=event.ongoing and end == until,
            explanation=f"No position came for {duration(end - start)} outside the period of planned work.",
        )
        for start, end in parts
        if end - start > least
    ]
