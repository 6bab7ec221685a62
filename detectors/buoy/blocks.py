"""Cutting a buoy's long record into blocks of time, and joining what the blocks found.

A block is judged within a window that adds a margin on each side. It ends only where the buoy lies on a station, so
a drift, a passage or a silence is always seen whole, and the next block needs to be told very little.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from truegauge.detectors import blocks
from truegauge.detectors.buoy.projection import course
from truegauge.detectors.buoy.sentences import LAST_POSITION, bearing, length, located
from truegauge.detectors.times import DAY, NO_TIME
from truegauge.detectors.verdicts import Event

END_OF_TIME = np.iinfo(np.int64).max
MONTH = "datetime64[M]"  # A block is whole months, so that the backfill of one month touches one block.
# The events that may go on from one block into the next. A later kind of incident outranks an earlier one.
LASTING = ("limit-exceeded", "off-station", "moved")
INCIDENTS = ("off-station", "moved", "adrift")


class TrackBlock(NamedTuple):
    """A buoy's times from `start` to before `stop`, which are judged among those from `since` to before `until`."""

    buoy: str
    start: int
    stop: int
    since: int
    until: int
    station: int
    """The number of the station on which the block before left the buoy."""
    moved: bool
    """Whether the buoy was then still outside its watch circle after a move."""

    @property
    def is_last(self) -> bool:
        return self.stop == END_OF_TIME

    @property
    def is_whole(self) -> bool:
        return self.start == NO_TIME and self.is_last

    def holds(self, time: Any) -> Any:
        return (time >= self.start) & (time < self.stop)


class Berth(NamedTuple):
    """The centre of a buoy's swing up to some time, and how far in metres it may shift without the sinker moving."""

    time: int
    lat: float
    lon: float
    leeway: float


@dataclass(frozen=True)
class BlockSummary:
    """All that the whole record needs of one block. `station` and `berth` are the buoy's at the end of it."""

    station: int
    berth: Berth | None
    events: list[Event]
    rows: dict[str, list[dict[str, Any]]]
    """The block's part of the tables `cadences`, `feeds` and `planned`."""
    sample: np.ndarray


@dataclass
class BuoyRecord:
    """A buoy's record, from the number of `fixes` on each of its `days`. `block` is the one to be judged next."""

    buoy: str
    days: np.ndarray
    fixes: np.ndarray
    summaries: list[BlockSummary] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._before = np.append(0, np.cumsum(self.fixes))
        self._cuts, self._since, self._until = self._possible_cuts()
        self._home: Berth | None = None
        self.block: TrackBlock | None = self._ending(TrackBlock(self.buoy, NO_TIME, 0, NO_TIME, 0, 1, False), 0)

    def fixes_between(self, start: int, stop: int) -> slice:
        """Their positions in the record, in order of time."""
        return slice(*self._before[np.searchsorted(self.days, [start // DAY, stop // DAY])].tolist())

    def advance(self, block: TrackBlock, summary: BlockSummary | None) -> None:
        """Go on to the next block. One with no summary could not end at its `stop`, and is tried again longer."""
        if summary is None:
            # Growing by half at least keeps the work linear in the length of an incident.
            own = self.fixes_between(block.start, block.stop)
            day = self.days[min(np.searchsorted(self._before, 1.5 * own.stop - 0.5 * own.start), len(self.days)) - 1]
            self.block = self._ending(block, np.searchsorted(self._cuts, day * DAY, "right"))
            return
        self.summaries.append(summary)
        self.events = _joined(self.events, summary.events) + self._creep(summary, block)
        self.block = None
        if not block.is_last:
            at = np.searchsorted(self._cuts, block.stop)
            moved = any(event.kind == "moved" and event.end >= block.stop for event in self.events)
            following = TrackBlock(self.buoy, block.stop, 0, self._since[at], 0, summary.station, moved)
            self.block = self._ending(following, at + 1)

    def _ending(self, block: TrackBlock, cut: int | np.integer) -> TrackBlock:
        return block._replace(stop=self._cuts[cut], until=self._until[cut])

    def _possible_cuts(self) -> tuple[list[int], list[int], list[int]]:
        """Each time at which a block may end, and the ends of the margins around it.

        The start of every 2ⁿ-th month since 1970 is one if the 2ⁿ months before it hold enough fixes. So late fixes
        move no distant cut. It also needs a whole margin after it, so that new fixes change only the last block.
        """

        def before(days: np.ndarray) -> np.ndarray:
            return self._before[np.searchsorted(self.days, days)]

        def day_of_fix(number: np.ndarray) -> np.ndarray:
            return self.days[np.searchsorted(self._before[1:-1], number, "right")]

        months = np.unique(self.days.astype("datetime64[D]").astype(MONTH).view(np.int64)) + 1
        earlier, cuts = np.array([months - (months & -months), months], MONTH).astype("datetime64[D]").view(np.int64)
        since = np.minimum(day_of_fix(before(cuts) - blocks.MARGIN), cuts - blocks.DAYS_AFTER)
        until = np.maximum(day_of_fix(before(cuts) + blocks.MARGIN - 1) + 1, cuts + blocks.DAYS_AFTER)
        possible = (before(cuts) - before(earlier) >= blocks.LEAST) & (until <= self.days[-1])
        cut, first, last = ([*(days[possible] * DAY).tolist(), END_OF_TIME] for days in (cuts, since, until))
        return cut, first, last

    def _creep(self, summary: BlockSummary, block: TrackBlock) -> list[Event]:
        """A sinker can creep too slowly for any one block to show it."""
        home, berth = self._home, summary.berth
        if home is None or berth is None or summary.station != block.station:
            self._home = berth
            return []
        size, heading = course(home.lat, home.lon, berth.lat, berth.lon)
        if size <= home.leeway:
            self._home = home._replace(time=berth.time) if size < home.leeway / 3 else home
            return []
        self._home = berth
        said = f"The buoy crept {length(size)} on a bearing of {bearing(heading)}."
        details = {"heading": heading, "from_lat": home.lat, "from_lon": home.lon}
        event = Event(self.buoy, "moved", home.time, berth.time, size, False, said, details)
        return [located(event, berth.lat, berth.lon, berth.time, " in this incident")]


def _joined(earlier: list[Event], later: list[Event]) -> list[Event]:
    """The events of two neighbouring blocks, with each that both saw made one."""
    events, since = list(earlier), min((new.start for new in later), default=END_OF_TIME)
    lasting = [(at, old) for at, old in enumerate(earlier) if old.end >= since and old.kind in LASTING]
    for new in later:
        for at, old in reversed(lasting):
            if old.start <= new.end and new.start <= old.end and _topic(old) == _topic(new):
                events[at] = _continued(events[at], new)
                break
        else:
            events.append(new)
    return events


def _topic(event: Event) -> object:
    """A channel's low values, its high values and its texts are each a topic, and the buoy's position is one."""
    return event.kind in INCIDENTS or (event.kind, event.details.get("channel"), event.size < 0, event.size > 0)


def _continued(old: Event, new: Event) -> Event:
    """The worse of the two says what happened, and the newer says where the buoy is."""

    def severity(event: Event) -> tuple[int, float]:
        rank = INCIDENTS.index(event.kind) if event.kind in INCIDENTS else 0
        return rank, event.end if rank else abs(event.size)

    worse = old if severity(old) > severity(new) else new
    said = worse.explanation.partition(LAST_POSITION)[0] + "".join(new.explanation.partition(LAST_POSITION)[1:])
    latest = ("position", "position_time", *(("lat", "lon") if worse.kind == new.kind else ()))
    details = {**worse.details, **{name: new.details.get(name) for name in latest}}
    return worse._replace(start=old.start, end=new.end, ongoing=new.ongoing, explanation=said, details=details)
