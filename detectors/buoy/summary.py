"""What one block of a buoy's record comes to: its own verdicts and evidence, and a summary for the whole record."""

from itertools import compress, starmap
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
from truegauge.detectors.buoy.track import Track
from truegauge.detectors.times import NO_TIME, SECOND, usual_interval
from truegauge.detectors.verdicts import Event, Outcome, Verdict


def can_end(
    block: TrackBlock, track: Track, station: np.ndarray, events: list[Event], planned: list[PlannedWork]
) -> bool:
    """Whether the buoy lies on one station at the block's end, with nothing going on that the next block would miss."""
    stop = np.searchsorted(track.time, block.stop)
    around, begun = station[max(stop - SETTLED, 0) : stop + SETTLED], [e for e in events if e.start < block.stop]
    return block.is_last or (
        len(around) == 2 * SETTLED
        and around.min() == around.max() > 0
        and not any(work.start <= block.stop <= work.end for work in planned)
        and all(event.kind in LASTING if event.end >= block.stop else not event.ongoing for event in begun)
    )


def summarise(
    block: TrackBlock,
    screened: Screened,
    cleaned: Cleaned,
    incidents: Incidents,
    events: list[Event],
    moorings: Moorings | None,
    planned: list[PlannedWork],
    feeds: list[str],
) -> BlockSummary:
    track, station = cleaned.track, incidents.station
    first, stop = np.searchsorted(track.time, [block.start, block.stop])
    events = [
        event._replace(name=block.buoy, ongoing=event.ongoing and block.is_last)
        for event in events
        if event.start < block.stop and (event.end >= block.start or event.ongoing)
    ]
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


def without_margins(outcome: Outcome, block: TrackBlock, time: np.ndarray) -> Outcome:
    """The verdicts and evidence of the block's own fixes. `time` has each input row's time."""

    def own_verdict(verdict: Verdict) -> Verdict:
        own, said = block.holds(time[verdict.rows]), verdict.explanation
        return verdict._replace(
            rows=verdict.rows[own], explanation=said if isinstance(said, str) else [*compress(said, own)]
        )

    def own_evidence(name: str, rows: np.ndarray, values: np.ndarray) -> tuple[str, np.ndarray, np.ndarray]:
        own = block.holds(time[rows])
        return name, rows[own], values[own]

    return Outcome([*map(own_verdict, outcome.verdicts)], evidence=[*starmap(own_evidence, outcome.evidence)])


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
