"""What awaits a person: episodes of readings for review, and events that flag no reading."""

import pandas as pd

from truegauge.archive.series import Kind
from truegauge.archive.store import Archive

# Most serious first. Any other reason comes after these.
URGENCY = ("adrift", "off-station", "moved", "local-movement", "limit-exceeded", "step", "decision-reopened", "silent")


def awaiting(archive: Archive, kind: Kind) -> pd.DataFrame:
    """Episodes, then any event that needs a person and has no episode of its own; most serious first.

    Such an event has no `episode` number. It is listed while it lasts or, for a limit or a move, until someone
    decides on one of its readings.
    """
    return archive.frame(
        f"""WITH listed AS MATERIALIZED (FROM episodes WHERE kind = $kind)
        FROM (
            FROM listed UNION ALL BY NAME
            SELECT $kind AS kind, {kind.name} AS name, e.kind AS reason, start, "end", 0 AS readings, explanation
            FROM {kind.kind}_events e
            WHERE (e.kind IN ('silent', 'off-station') AND ongoing OR e.kind IN ('limit-exceeded', 'moved'))
              AND NOT EXISTS (
                  FROM listed l WHERE l.name = e.{kind.name} AND l.reason = e.kind
                  AND l.start <= e."end" AND l."end" >= e.start
              )
              AND (e.kind = 'silent' OR NOT EXISTS (
                  FROM standing_decisions d WHERE d.kind = $kind AND d.name = e.{kind.name}
                  AND d.start <= e."end" AND d."end" >= if(e.ongoing AND e.kind <> 'moved', e."end", e.start)
              ))
        ) ORDER BY list_position($urgency, reason) NULLS LAST, "end" DESC, name, reason""",
        kind=kind.kind,
        urgency=list(URGENCY),
    )


def newly_awaiting(before: pd.DataFrame, after: pd.DataFrame) -> pd.DataFrame:
    """The items of `after` that do not merely continue one of `before`."""
    keys = {"name": str, "reason": str}
    pairs = after.astype(keys).reset_index().merge(before.astype(keys), on=list(keys), suffixes=("", "_before"))
    continued = pairs[(pairs["start"] <= pairs["end_before"]) & (pairs["end"] >= pairs["start_before"])]
    return after.drop(index=continued["index"].unique())
