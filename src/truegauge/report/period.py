"""The period that a report covers, and the site's clock."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np
import pandas as pd

from truegauge.archive import flag_counts
from truegauge.archive.publication import Scope
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.flags import PASSED
from truegauge.detectors.times import DAY, YEAR
from truegauge.report.columns import microseconds

FOREVER = 2**62


@dataclass(frozen=True)
class Period:
    """Times are microseconds, UTC."""

    scope: Scope
    zone: tzinfo
    first: int
    last: int
    """With `first`, the part of the period for which the archive could hold readings; empty if it is before `first`."""
    earliest: int
    newest: int
    """With `earliest`, the span of the whole archive, less readings dated far away by a bad clock."""

    @property
    def is_past(self) -> bool:
        return self.last < self.newest

    @property
    def label(self) -> str:
        first = microseconds(self.scope.start) if self.scope.start else self.earliest
        last = microseconds(self.scope.end) - 1 if self.scope.end else self.newest
        if last < first:
            return f"From {self.clock(first)[:10]}" if self.scope.start else f"Up to {self.clock(last)[:10]}"
        whole_days = self.clock(first)[10:] == self.clock(last + 1)[10:] == ""
        ends = (
            self.clock(end) if self.scope.start and not whole_days else self.clock(end)[:10] for end in (first, last)
        )
        return " to ".join(dict.fromkeys(ends))

    def days_behind(self, moment: datetime) -> int:
        """How old the archive's newest reading is."""
        return (microseconds(moment) - self.newest) // DAY

    def clock(self, moment: int | datetime) -> str:
        return clock(moment, self.zone)


def clock(moment: int | datetime, zone: tzinfo) -> str:
    """As the site's clock showed it; only the date, at midnight."""
    stamp = pd.Timestamp(np.datetime64(int(moment), "us")) if not isinstance(moment, datetime) else moment
    stamp = pd.Timestamp(stamp) if stamp.tzinfo else pd.Timestamp(stamp, tz="UTC")
    return stamp.tz_convert(zone).tz_localize(None).isoformat(" ", "minutes").removesuffix(" 00:00")


def moment_at(time: int) -> datetime:
    return datetime(1970, 1, 1, tzinfo=UTC) + timedelta(microseconds=int(time))


def period_in(archive: Archive, kind: Kind, scope: Scope, zone: tzinfo) -> Period:
    counts = flag_counts.of(kind)
    earliest, newest = archive.rows(f"""
        WITH sound AS (
            SELECT epoch_us(min(time)) AS low, epoch_us(max(time)) AS high, greatest(high - low, {YEAR}) AS room
            FROM (
                SELECT unnest([first, last]) AS time FROM {counts} WHERE flag = {PASSED}
                UNION ALL SELECT "end" FROM {kind.kind}_events WHERE "end" > start
            )
        )
        SELECT coalesce(epoch_us(min(time)), 0), coalesce(epoch_us(max(time)), 0)
        FROM (SELECT unnest([first, last]) AS time FROM {counts}), sound
        WHERE low IS NULL OR epoch_us(time) BETWEEN low - room AND high + room
    """)[0]
    first = max(microseconds(scope.start), earliest) if scope.start else earliest
    # Readings were due up to the end that was asked for, though the whole site may have stopped before.
    last = min(microseconds(scope.end) - 1, max(newest, microseconds(datetime.now(UTC)))) if scope.end else newest
    return Period(scope, zone, first, last, earliest, newest)
