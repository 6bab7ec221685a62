"""What one block of a buoy's record comes to: its own verdicts and evidence, and a summary for the whole record."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from truegauge.detectors.buoy.blocks import LASTING, BlockSummary, TrackBlock
from truegauge.detectors.buoy.classify.incidents import Incidents
from truegauge.detectors.buoy.classify.reporting import heard
from truegauge.detectors.buoy.moorings import Moorings
from truegauge.detectors.buoy.offsets import sample_of
from truegauge.detectors.buoy.predict.stations import SETTLED
from truegauge.detectors.buoy.score.cleaning import Cleaned
from truegauge.detectors.buoy.screen.reports import Screened
from truegauge.detectors.buoy.service import OPEN, PlannedWork
from truegauge.detectors.times import NO_TIME, SECOND, usual_interval
from truegauge.detectors.verdicts import Outcome, Verdict


def summarise(
    block: TrackBlock,
    screened: Screened,
    cleaned: Cleaned,
    incidents: Incidents,
    outcome: Outcome,
    moorings: Moorings | None,
    planned: list[PlannedWork],
    feeds: list[str],
) -> BlockSummary | None:
    """None if the block cannot end at its `stop`, as the next one would not know what is going on there."""
    track, station = cleaned.track, incidents.station
    events = [
        event._replace(name=block.buoy)
        for event in outcome.events
        if event.start < block.stop and (event.end >= block.start or event.ongoing)
    ]
    first, stop = np.searchsorted(track.time, [block.start, block.stop])
    if not block.is_last:
        around = station[max(stop - SETTLED, 0) : stop + SETTLED]
        settled = len(around) == 2 * SETTLED and around.min() == around.max() > 0
        in_hand = any(work.start <= block.stop <= work.end for work in planned)
        unfinished = any(event.kind not in LASTING if event.end >= block.stop else event.ongoing for event in events)
        if not settled or in_hand or unfinished:
            return None
        events = [event._replace(ongoing=False) for event in events]

    counts = np.bincount(screened.reports.feed[block.holds(screened.reports.time)])
    rows = {
        "cadences": _latest(screened, cleaned, moorings),
        "planned": [
            work._replace(end=NO_TIME if work.end == OPEN else work.end)._asdict()
            for work in planned
            if block.holds(work.start)
        ],
        "feeds": [
            {"source": feeds[feed], "fixes": counts[feed], "accuracy": cleaned.accuracy.get(feed, np.nan)}
            for feed in np.flatnonzero(counts).tolist()
        ],
    }
    sample = sample_of(track[first:stop], station[first:stop], every_fix=block.is_whole)
    return BlockSummary(int(station[:stop].max(initial=block.station)), incidents.berth, events, rows, sample)


def own_part(outcome: Outcome, block: TrackBlock, time: np.ndarray) -> Outcome:
    """The verdicts and evidence without those on the margins. `time` has each input row's time."""
    if block.is_whole:
        return replace(outcome, events=[])

    def own_verdict(verdict: Verdict) -> Verdict:
        own, said = block.holds(time[verdict.rows]), verdict.explanation
        return verdict._replace(
            rows=verdict.rows[own], explanation=said if isinstance(said, str) else [*compress(said, own)]
        )

    evidence = [
        (name, rows[own], values[own]) for name, rows, values in outcome.evidence for own in [block.holds(time[rows])]
    ]
    return Outcome([*map(own_verdict, outcome.verdicts)], evidence=evidence)


def _latest(screened: Screened, cleaned: Cleaned, moorings: Moorings | None) -> list[dict[str, Any]]:
    """The buoy's row of `cadences`, if it has been heard."""
    track, time = cleaned.track, heard(screened)
    if not len(time):
        return []
    latest = {"first": time[0], "last": time[-1], "cadence": usual_interval(time) / SECOND, "position_time": NO_TIME}
    latest |= dict.fromkeys(("lat", "lon", "watch_lat", "watch_lon", "watch_radius"), np.nan)
    if len(track):
        latest |= {"position_time": track.time[-1], "lat": track.lat[-1], "lon": track.lon[-1]}
    if moorings is not None and (at := moorings.at(time[-1])) >= 0:
        latest |= {"watch_lat": moorings.watch_lat[at], "watch_lon": moorings.watch_lon[at]}
        latest["watch_radius"] = moorings.radius[at]
    return [latest]
