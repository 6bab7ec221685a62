"""The matters and the log, as tables. No query here reads the readings."""

from collections.abc import Sequence
from datetime import datetime

import pandas as pd

from truegauge.archive.inputs import among, matching
from truegauge.archive.matters.corrections import change_of
from truegauge.archive.matters.states import CLOSED, OPEN, STATES
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError


def listed(archive: Archive, kind: Kind | None = None, *, closed: bool = False) -> pd.DataFrame:
    """Open matters, then acknowledged ones, then closed ones if asked for. Within each, the most urgent is first."""
    table = archive.frame(
        f"""SELECT * EXCLUDE outline FROM matters
        WHERE coalesce(kind = $kind, true) AND ($closed OR state <> '{CLOSED}')
        ORDER BY list_position({list(STATES)}, state), urgency DESC, lasting DESC, "end" DESC, matter""",
        kind=kind and kind.kind,
        closed=closed,
    )
    numbers = dict.fromkeys(["opened_in", "decision_id", "merged_into"], "Int64")
    return table.astype(numbers).assign(names=[list(names) for names in table["names"]])


def open_among(
    archive: Archive,
    only: Sequence[str],
    reasons: Sequence[str] = (),
    start: datetime | None = None,
    end: datetime | None = None,
) -> list[tuple[int, int]]:
    """The number and revision of each open matter that lies wholly within some names and a period."""
    rows = archive.rows(
        f"""SELECT matter, revision, names FROM matters WHERE state = '{OPEN}' AND {among("reason", reasons or None)}
        AND coalesce(start >= $start, true) AND coalesce("end" <= $end, true) ORDER BY matter""",
        start=start,
        end=end,
    )
    found = [(matter, revision) for matter, revision, names in rows if matching(names, only) == names]
    if not found:
        raise InputError("No open matter matches. `truegauge review` lists them.")
    return found


def parts_of(archive: Archive, number: int) -> pd.DataFrame:
    """A matter's events and runs of readings, in order of time."""
    return archive.frame(
        """SELECT name, reason, start, "end",
               if(event, 'event', format('{:,} readings, {:,} undecided', readings, waiting)) AS part, explanation
        FROM matter_parts WHERE matter = $number ORDER BY start, name, event DESC""",
        number=number,
    )


def last_positions(archive: Archive, number: int) -> pd.DataFrame:
    """What a tender needs to find the buoys of a matter."""
    return archive.frame(
        """SELECT buoy, position AS "last position", position_time AS "at",
               if(knots IS NULL, NULL, printf('%03d°T', round(heading)::INTEGER % 360)) AS "set",
               round(knots, 1) AS knots
        FROM matter_parts p JOIN buoy_events e ON e.buoy = p.name AND e.kind = p.reason AND e.start = p.start
        WHERE matter = $number AND event AND position IS NOT NULL
        QUALIFY row_number() OVER (PARTITION BY buoy ORDER BY position_time DESC) = 1 ORDER BY buoy""",
        number=number,
    )


def decision_log(archive: Archive) -> pd.DataFrame:
    """Every decision, correction and undo. `stands` is false once it is undone."""
    table = archive.frame("""
        SELECT decision_id AS number, decided, who, decision || coalesce(' ' || undoes, '') AS decision, matter,
               array_to_string(names, ', ') AS name, start, "end", coalesce(readings, 0) AS readings,
               decision_id NOT IN (SELECT undoes FROM decisions WHERE undoes IS NOT NULL) AS stands, why
        FROM decisions LEFT JOIN (SELECT decision_id, count(*) AS readings FROM decided_readings GROUP BY ALL)
        USING (decision_id) ORDER BY decision_id
    """)
    amounts = archive.rows('SELECT scale, "offset", drift, hold FROM decisions ORDER BY decision_id')
    table.insert(table.columns.get_loc("stands"), "change", [change_of(*row) for row in amounts])
    return table.astype({"matter": "Int64"})
