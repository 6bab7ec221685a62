"""The parts that matters are made of: events, runs of readings for review, and a run's own alerts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from truegauge.archive import flag_counts
from truegauge.archive.matters.register import retired_names
from truegauge.archive.series import BUOY, Kind
from truegauge.archive.store import Archive
from truegauge.detectors.catalogue import CATALOGUE, Urgency, entry_of, review, times
from truegauge.detectors.flags import REVIEW

NEAR = 3  # readings: two kept ones between do not end an episode
DURATIONS = ("h", "days")
STAND_ALONE = {entry.name for entry in (*review.ENTRIES, *times.ENTRIES)}
COLUMNS = 'kind, name, reason, epoch_us(start), epoch_us("end"), size, readings, lasting, event, explanation, channel'


class Part(NamedTuple):
    """An event or an episode at one point or buoy. Times are in microseconds.

    An episode's size is the greatest deviation of its readings, or their greatest distance from station.
    """

    kind: str
    name: str
    reason: str
    start: int
    end: int
    size: float | None
    readings: int
    lasting: bool
    event: bool
    explanation: str
    channel: str | None = None
    """The telemetry that a buoy's event is about."""

    @property
    def urgency(self) -> Urgency:
        return entry_of(self.kind, self.reason).urgency

    @property
    def is_outage(self) -> bool:
        """Whether it is a time without readings. Its size is then only how long that has gone on."""
        return entry_of(self.kind, self.reason).unit in DURATIONS

    @property
    def is_ratio(self) -> bool:
        return self.event and entry_of(self.kind, self.reason).unit == "×"

    @property
    def topic(self) -> str:
        """What it is about. Parts on different topics are never one matter."""
        if self.reason in STAND_ALONE:
            return self.reason
        return self.channel or ("outage" if self.is_outage else "readings")

    def gap_to(self, other: "Part") -> int:
        """The time between two parts, which is not positive if they overlap."""
        return max(self.start, other.start) - min(self.end, other.end)


class Survey(NamedTuple):
    parts: list[Part]
    intervals: dict[str, int]
    """Each name's mean time between readings."""


def headline(parts: list[Part]) -> Part:
    """The part that speaks for a matter. What lasts comes before what is over."""

    def weight(part: Part) -> tuple[float, ...]:
        size = abs(part.size or 0) if part.event and not part.is_ratio else 0
        return part.event, part.lasting, part.urgency, size, part.end, -len(part.explanation)

    return max(sorted(parts, key=lambda part: part.name), key=weight)


@contextmanager
def surveyed(archive: Archive, kind: Kind) -> Iterator[Survey]:
    """Find the parts. Meanwhile the table `doubted` holds each episode's readings, decided or not."""
    retired = retired_names(archive, kind)
    _tabulate_episodes(archive, kind)
    # Readings for review are left out of the interval, as their times may be what is wrong with them.
    spans = archive.rows(f"""
        SELECT name, max(sequence), coalesce(sum(readings) FILTER (flag < {REVIEW}), 0),
               max(epoch_us(last)) FILTER (flag < {REVIEW}) - min(epoch_us(first)) FILTER (flag < {REVIEW})
        FROM {flag_counts.of(kind)} GROUP BY ALL
    """)
    newest = {name: sequence for name, sequence, *_ in spans}
    intervals = {name: span // (count - 1) if count > 1 else 0 for name, _, count, span in spans}
    parts = [part for part in (*_events(archive, kind), *_episodes(archive, kind, newest)) if part.name not in retired]
    alerts = """SELECT kind, name, reason, epoch_us(start), epoch_us(start), NULL, 0, true, true, explanation, NULL
        FROM alerts WHERE kind = $kind"""
    parts += map(Part._make, archive.rows(alerts, kind=kind.kind))
    yield Survey(sorted(parts, key=lambda part: (part.start, part.name, part.reason, part.end)), intervals)
    archive.execute("DROP TABLE doubted")


def _events(archive: Archive, kind: Kind) -> list[Part]:
    rows = archive.rows(
        f"""SELECT $kind, {kind.name}, kind, epoch_us(start), epoch_us("end"), size, 0, ongoing, true, explanation,
               {"channel" if kind is BUOY else "NULL"}
        FROM {kind.kind}_events WHERE kind IN (SELECT unnest($urgent)) AND start IS NOT NULL""",
        kind=kind.kind,
        urgent=[entry.name for entry in CATALOGUE[kind.kind].values() if entry.urgency],
    )
    return [part for part in map(Part._make, rows) if part.lasting or not part.is_outage]


def _tabulate_episodes(archive: Archive, kind: Kind) -> None:
    """An episode is a run of one name's readings that are for review for one reason, within one event."""
    size = "distance" if kind is BUOY else "abs(deviation)"
    columns = f"reading_id, r.{kind.name} AS name, time, sequence, {size} AS size"
    archive.execute(f"""
        CREATE OR REPLACE TEMP TABLE doubted AS
        WITH again AS (FROM overrides WHERE flag = {REVIEW}), flagged AS (
            SELECT {columns}, reason, explanation FROM {kind.kind}_results r ANTI JOIN again USING (reading_id)
            WHERE flag = {REVIEW}
            UNION ALL
            SELECT {columns}, o.reason, o.explanation FROM {kind.kind}_results r JOIN again o USING (reading_id)
        ), marked AS (
            SELECT f.*, coalesce(sequence - lag(sequence) OVER alike > {NEAR}, true)
                        OR e.start IS DISTINCT FROM lag(e.start) OVER alike AS opens
            FROM flagged f ASOF LEFT JOIN {kind.kind}_events e
                ON e.{kind.name} = f.name AND e.kind = f.reason AND f.time >= e.start
            WINDOW alike AS (PARTITION BY f.name, reason ORDER BY time, reading_id)
        )
        SELECT *, sum(opens::INTEGER) OVER (PARTITION BY name, reason ORDER BY time, reading_id) AS episode FROM marked
    """)


def _episodes(archive: Archive, kind: Kind, newest: dict[str, int]) -> Iterator[Part]:
    rows = archive.rows("""
        SELECT name, reason, epoch_us(min(time)), epoch_us(max(time)), max(size) FILTER (isfinite(size)), count(*),
               max(sequence), arg_max(explanation, (time, reading_id))
        FROM doubted GROUP BY name, reason, episode
    """)
    for name, reason, start, end, size, count, last, explanation in rows:
        entry = entry_of(kind.kind, reason)
        # Where the reason is also a kind of event, the event says whether it lasts.
        lasting = last == newest[name] and entry.urgency > Urgency.DOUBT and not entry.size
        if entry.urgency:
            yield Part(kind.kind, name, reason, start, end, size, count, lasting, False, explanation)
