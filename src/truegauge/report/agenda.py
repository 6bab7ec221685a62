"""The first screen: what awaits a person, with what is current above what is past or merely doubtful."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from truegauge.archive.attention import URGENCY, awaiting
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.flags import REVIEW
from truegauge.report.columns import Columns, calm_range, extremes, take, wall_clock
from truegauge.report.period import Period, microseconds
from truegauge.report.time_figure import YEAR

RECENT = YEAR // 12
SILENT_TOGETHER = 3  # or more are one matter: a logger, a cable or a missed round
SPARK_WIDTH, SPARK_HEIGHT = 150, 44


@dataclass
class Item:
    name: str
    reason: str
    start: int
    end: int
    wall: int
    """Its end on the site's clock, by which the page finds it."""
    readings: int
    explanation: str
    episode: int | None
    ongoing: bool = False
    current: bool = False
    spark: tuple[str, str] | None = None
    others: list[str] = field(default_factory=list)
    """Those that fell silent on the same day, for which this item stands on the first screen."""


def agenda(archive: Archive, kind: Kind, period: Period) -> list[Item]:
    """What awaits a person in the period.

    An item is current if it is serious and lasts or ended within a month, or if it holds its point's newest reading
    and that is no older. An instrument that has been silent for a year is no longer news.
    """
    dated = f"FROM {kind.kind}_results WHERE epoch_us(time) <= {period.newest}"
    newest = dict(archive.rows(f"SELECT {kind.name}, epoch_us(max(time)) {dated} GROUP BY ALL"))
    ongoing = f'SELECT {kind.name}, kind, epoch_us(start), epoch_us("end") FROM {kind.kind}_events WHERE ongoing'
    lasting = {(name, reason): (start, end) for name, reason, start, end in archive.rows(ongoing)}
    after = microseconds(period.scope.start) if period.scope.start else -np.inf
    before = microseconds(period.scope.end) if period.scope.end else np.inf
    items, told = [], set()
    for item in _awaiting(archive, kind, period):
        if item.start >= before:
            continue
        key = item.name, item.reason
        if key not in lasting or item.end < lasting[key][0]:
            telling = item.reason in URGENCY or item.end >= newest.get(item.name, item.end)
            item.current = telling and period.last - item.end <= RECENT
        elif key not in told:  # of the episodes of one lasting event, the latest speaks for it
            told.add(key)
            item.start, item.ongoing = min(item.start, lasting[key][0]), True
            item.current = period.last - lasting[key][1] <= YEAR
        if item.ongoing or item.end >= after:
            items.append(item)
    return sorted(items, key=lambda item: not item.current)


def _awaiting(archive: Archive, kind: Kind, period: Period) -> Iterator[Item]:
    """Most serious first and, among equals, newest first."""
    listed = awaiting(archive, kind)
    starts, ends = (listed[name].to_numpy("datetime64[us]").view(np.int64) for name in ("start", "end"))
    walls = wall_clock(ends, period.zone).view(np.int64)
    for row, start, end, wall in zip(listed.itertuples(), starts.tolist(), ends.tolist(), walls.tolist(), strict=True):
        episode = int(row.episode) if row.readings else None
        yield Item(row.name, row.reason, start, end, wall, row.readings, row.explanation, episode)


def matters(items: list[Item], period: Period) -> list[Item]:
    """The items, with those that fell silent on one day as one, so that a dead logger does not fill the screen."""
    by_day = defaultdict(list)
    for item in items:
        if item.reason == "silent":
            by_day[period.clock(item.start)[:10], item.current].append(item)
    folded = set()
    for first, *others in by_day.values():
        if len(others) + 1 >= SILENT_TOGETHER:
            first.others = [other.name for other in others]
            folded.update(first.others)
    return [item for item in items if not (item.reason == "silent" and item.name in folded)]


def spark(readings: Columns, item: Item, period: Period) -> tuple[str, str] | None:
    """SVG paths of the kept readings around an item, and of its own."""
    readings = take(readings, (readings["flag"] <= REVIEW) & (np.abs(readings["value"]) < 1e300))
    first, stop = np.searchsorted(readings["time"], [item.start, item.end + 1])
    room = max(30, 2 * (stop - first))
    time, value = (readings[name][max(first - room, 0) : stop + room // 2] for name in ("time", "value"))
    if len(time) < 2:
        return None
    own = (time >= item.start) & (time <= item.end)
    chosen = extremes(value, SPARK_WIDTH)
    chosen[np.flatnonzero(own)[[0, -1]] if own.any() else []] = True
    low, high = calm_range(value)
    low, high = value[own].min(initial=low), value[own].max(initial=high)
    right = max(time[-1], period.last) if item.reason == "silent" else time[-1]
    x = 3 + (SPARK_WIDTH - 6) * ((time - time[0]) / max(right - time[0], 1))
    y = 3 + (SPARK_HEIGHT - 6) * ((high - value.clip(low, high)) / (high - low) if high > low else 0.5 + 0 * value)

    def path(rows: np.ndarray) -> str:
        places = " ".join(f"{across:.1f},{down:.1f}" for across, down in zip(x[rows], y[rows], strict=True))
        return f"M{places}h0" if places else ""

    return path(chosen), path(chosen & own)
