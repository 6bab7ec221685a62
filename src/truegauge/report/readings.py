"""Fetching the readings that are drawn: a few series in full, or many in outline."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import tzinfo

from truegauge.archive.matters.register import checked_names
from truegauge.archive.publication import Scope
from truegauge.archive.series import DAM, Kind
from truegauge.archive.store import Archive
from truegauge.detectors.flags import REVIEW
from truegauge.detectors.times import DAY
from truegauge.report.columns import Columns, each_subject

OUTLINE_STRETCHES = 100
PLOTTED = {"dam": "checked", "buoy": "distance"}
"""The column of the results that stands for a reading's value."""


def in_full(
    archive: Archive, kind: Kind, scope: Scope, zone: tzinfo, names: Sequence[str], stage: str | None = None
) -> Iterator[tuple[str, Columns]]:
    """Each one's readings with their flags and, if a query for a `stage` table is given, that table's columns."""
    read = replace(scope, names=None)
    if kind is DAM:
        own = """coalesce(corrected, r.value) AS value, r.value AS raw, r.point AS read_as, expected, lof,
            if(reason IS NULL, NULL, witnesses) AS witnesses"""
        joined = "LEFT JOIN (SELECT reading_id, corrected FROM dam_corrected) USING (reading_id)"
        read = replace(
            scope, names=[*names, *(raw for raw, name in checked_names(archive, DAM).items() if name in names)]
        )
    else:
        own, joined = "r.lat, r.lon, distance AS value, wind_used, wave_used", ""
    if stage:
        own, joined = f"{own}, s.* EXCLUDE reading_id", f"{joined} LEFT JOIN ({stage}) s USING (reading_id)"
    frame = archive.frame(f"""
        SELECT c.{kind.name}, c.time, flag, reason, explanation, {own}
        FROM (FROM {kind.kind}_current WHERE time IS NOT NULL AND {replace(scope, names=names).holds(kind.name)}) c
        JOIN (FROM {kind.readings.table} WHERE {read.holds(kind.name)}) r USING (reading_id) {joined}""")
    return each_subject(frame, kind.name, zone, names)


def in_outline(
    archive: Archive, kind: Kind, scope: Scope, zone: tzinfo, names: Sequence[str], span: tuple[int, int]
) -> Iterator[tuple[str, Columns]]:
    """Each one's least and greatest kept value in equal stretches of a span of time.

    Where a dam's stretches are longer than a day, its daily values stand for its readings, which may be far more.
    """
    width = (span[1] - span[0]) // OUTLINE_STRETCHES + 1
    kept = f"(SELECT {kind.name}, time, {PLOTTED[kind.kind]} AS value FROM {kind.kind}_current WHERE flag <= {REVIEW})"
    frame = archive.frame(f"""
        SELECT name, unnest([low_at, high_at]) AS time, unnest([low, high]) AS value FROM (
            SELECT {kind.name} AS name, min(value) AS low, arg_min(time, value) AS low_at,
                   max(value) AS high, arg_max(time, value) AS high_at
            FROM {"dam_days" if kind is DAM and width > DAY else kept}
            WHERE isfinite(value) AND epoch_us(time) BETWEEN {span[0]} AND {span[1]}
              AND {replace(scope, names=names).holds(kind.name)}
            GROUP BY {kind.name}, epoch_us(time) // {width}
        )""")
    return each_subject(frame, "name", zone, names)
