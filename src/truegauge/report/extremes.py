"""Each point's highest and lowest kept values in a period, beside the same dates of earlier years."""

from datetime import datetime
from typing import NamedTuple

import pandas as pd

from truegauge.archive.publication import Scope
from truegauge.archive.store import Archive
from truegauge.detectors.flags import REVIEW
from truegauge.report.period import Period, moment_at

EARLIER_YEARS = 3


class Extremes(NamedTuple):
    low: float
    low_at: datetime
    low_flag: int
    high: float
    high_at: datetime
    high_flag: int
    mean: float


class ExtremesTable(NamedTuple):
    own: dict[str, Extremes]
    earlier: dict[str, dict[str, Extremes]]
    """By the heading of a year, and then by point."""
    before: dict[str, Extremes]
    """Of the whole record before the period."""


def extremes_table(archive: Archive, period: Period) -> ExtremesTable:
    start, end = period.scope.start or moment_at(period.first), period.scope.end or moment_at(period.last + 1)
    start, end = start.astimezone(period.zone), end.astimezone(period.zone)
    earlier = {}
    if _years_before(end, 1) <= start:  # a longer period would overlap itself
        for years in range(1, EARLIER_YEARS + 1):
            first, after = _years_before(start, years), _years_before(end, years)
            heading = "/".join(dict.fromkeys(f"{each:%Y}" for each in (first, after - pd.Timedelta(1, "us"))))
            if found := _extremes(archive, Scope(None, first, after)):
                earlier[heading] = found
    before = _extremes(archive, Scope(end=start))
    return ExtremesTable(_extremes(archive, period.scope), earlier, before)


def _years_before(moment: datetime, years: int) -> datetime:
    earlier: datetime = (pd.Timestamp(moment.replace(tzinfo=None)) - pd.DateOffset(years=years)).to_pydatetime()
    return earlier.replace(tzinfo=moment.tzinfo)


def _extremes(archive: Archive, scope: Scope) -> dict[str, Extremes]:
    """Where an extreme was reached twice, the first time counts."""
    rows = archive.rows(f"""
        SELECT point, min((checked, time, flag)), min((-checked, time, flag)), avg(checked)
        FROM dam_current WHERE flag <= {REVIEW} AND isfinite(checked) AND {scope.holds("point")} GROUP BY ALL""")
    return {point: Extremes._make([*low, -high[0], *high[1:], mean]) for point, low, high, mean in rows}
