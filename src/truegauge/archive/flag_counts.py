"""Counts of the stored flags, by name and span of time. They spare a run from reading every result."""

from truegauge.archive.inputs import between
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.times import DAY

SPAN = 64  # days
SPAN_OF_TIME = f"floor(epoch_us(time) / {SPAN * DAY})::BIGINT"


def outdate(archive: Archive, kind: Kind, where: str) -> None:
    """Note that the spans of some results must be counted again. A row with no name stands for that."""
    spans = f"SELECT DISTINCT '{kind.kind}', {SPAN_OF_TIME} FROM {kind.kind}_results WHERE {where}"
    archive.execute(f"INSERT INTO flag_counts (kind, span) {spans}")


def recount(archive: Archive, kind: Kind, *, everything: bool = False) -> None:
    """Count the results of the outdated spans again."""
    if everything:
        archive.execute(f"DELETE FROM flag_counts WHERE kind = '{kind.kind}'")
        outdate(archive, kind, "true")
    spans = archive.column(f"SELECT DISTINCT span FROM {of(kind)} WHERE name IS NULL")
    if not spans:
        return
    archive.execute(f"DELETE FROM flag_counts WHERE kind = '{kind.kind}' AND span IN {spans}")
    archive.execute(f"""
        INSERT INTO flag_counts
        SELECT '{kind.kind}', {kind.name}, {SPAN_OF_TIME} AS span, flag, reason, count(*),
               count(*) - count(nullif(explanation, '')), min(time), max(time), max(sequence), now()
        FROM {kind.kind}_results
        WHERE {between(min(spans) * SPAN, (max(spans) + 1) * SPAN)}
        GROUP BY ALL HAVING span IN {spans}""")


def of(kind: Kind) -> str:
    """SQL for the counts of the checks' own flags."""
    return f"(FROM flag_counts WHERE kind = '{kind.kind}')"


def with_decisions(kind: Kind) -> str:
    """SQL for `name`, `flag`, `reason` and a number of `readings`. Their sums are the counts of the current flags."""
    overridden = f"{kind.kind}_results r JOIN overrides o USING (reading_id)"
    return f"""(
        SELECT name, flag, reason, readings FROM {of(kind)}
        UNION ALL
        SELECT r.{kind.name}, unnest([r.flag, o.flag]), unnest([r.reason, o.reason]), unnest([-1, 1]) FROM {overridden}
    )"""
