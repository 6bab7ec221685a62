"""What a request is about: its points or buoys, and its readings. Nothing here writes to the archive."""

from typing import Any, NamedTuple

import pandas as pd

from truegauge.archive.inputs import among, matching, names_checked
from truegauge.archive.matters.register import checked_names
from truegauge.archive.matters.requests import Overtaken, Request
from truegauge.archive.matters.states import OPEN, PAST_TENSE
from truegauge.archive.series import KINDS, Kind
from truegauge.archive.store import Archive
from truegauge.detectors.catalogue import CATALOGUE
from truegauge.detectors.errors import InputError
from truegauge.detectors.flags import GROSS_ERROR, MISSING, REVIEW


class Selection(NamedTuple):
    kind: Kind
    names: list[str]
    start: Any
    end: Any
    readings: pd.DataFrame
    """Columns reading_id, name, time and reason."""


def of_matter(archive: Archive, request: Request) -> Selection:
    """A matter's readings that wait. If none does, the person is changing an earlier decision on all of them."""
    kind, names, start, end = current_matter(archive, request)
    readings = archive.frame(
        """SELECT reading_id, r.name, time, r.reason FROM matter_readings r LEFT JOIN overrides o USING (reading_id)
        WHERE matter = $matter AND $decides
        QUALIFY decision_id IS NULL OR count(decision_id) OVER () = count(*) OVER ()""",
        matter=request.matter,
        decides=request.action != "acknowledge",
    )
    return Selection(kind, names, start, end, readings)


def current_matter(archive: Archive, request: Request) -> tuple[Kind, list[str], Any, Any]:
    """The matter's kind, names, start and end, provided that it still is what the person saw."""
    number = request.matter
    rows = archive.rows(
        """SELECT kind, names, start, "end", state, revision, found, note, decision_id, decision, who, why, explanation
        FROM matters WHERE matter = $number""",
        number=number,
    )
    if not rows:
        raise InputError(f"There is no matter {number}. `truegauge review` lists them.")
    kind, names, start, end, state, revision, found, note, decision_id, decision, who, why, explanation = rows[0]
    if not found:
        raise Overtaken(f"Matter {number} is closed. {note}")
    if request.revision is None:
        overtaken = (
            state != OPEN and request.action != "correct" and (decision != "acknowledge" or request.action == decision)
        )
    else:
        overtaken = request.revision != revision
    if overtaken and state != OPEN:
        raise Overtaken(
            f"{who} has already {PAST_TENSE[decision]} matter {number} ({why}). "
            f"Look at it again, or undo decision {decision_id} first."
        )
    if overtaken:
        raise Overtaken(f"Matter {number} has changed since you saw it. {note or explanation} Look at it again.")
    return KINDS[kind], names, start, end


def by_name(archive: Archive, request: Request) -> Selection:
    """One point's or buoy's readings in a period. Without `flag`, the missing ones are left out."""
    assert request.name and request.start and request.end
    kind, name = named(archive, request.name)
    condition = f"coalesce($flag IN (flag, detected_flag), flag <> {MISSING})"
    readings = _readings(archive, kind, [name], request, condition)
    if readings.empty:
        run = request.seen_in
        since = "" if run is None else f" that it had at run {run}; if it was corrected since, decide again"
        raise InputError(
            f"{name} has no such reading from {request.start.isoformat()} to {request.end.isoformat()}{since}."
        )
    return _selection(kind, readings, request)


def in_bulk(archive: Archive, request: Request) -> list[Selection]:
    """The undecided readings that match: those for review, unless `flag` or a reason asks for others."""
    known = {reason for entries in CATALOGUE.values() for reason in entries}
    if unknown := sorted(set(request.reasons) - known):
        raise InputError(f"There is no reason {unknown[0]!r}. `truegauge review` shows each matter's reason.")
    usual = f"flag IN ({REVIEW}, {GROSS_ERROR})" if request.reasons else f"flag = {REVIEW}"
    selections = []
    for kind in KINDS.values():
        names = matching(names_checked(archive, kind), request.only)
        readings = _readings(archive, kind, names, request, f"decision_id IS NULL AND coalesce(flag = $flag, {usual})")
        if len(readings):
            selections.append(_selection(kind, readings, request))
    if not selections:
        raise InputError("No undecided reading matches. `truegauge review` lists what awaits review.")
    return selections


def named(archive: Archive, name: str) -> tuple[Kind, str]:
    """The kind of thing that has this name, and the name under which it is checked."""
    main = ((kind, checked_names(archive, kind).get(name, name)) for kind in KINDS.values())
    found = [(kind, own) for kind, own in main if own in names_checked(archive, kind)]
    if len(found) != 1:
        raise InputError(f"{name!r} names " + ("both a point and a buoy." if found else "no point or buoy here."))
    return found[0]


def refuse_if_decided_since(archive: Archive, request: Request, selection: Selection) -> None:
    with archive.holding("selected", selection.readings[["reading_id"]]):
        later = archive.row(
            """SELECT decision_id, decision, who, why FROM overrides SEMI JOIN selected USING (reading_id)
            JOIN decisions USING (decision_id) WHERE run_id > $seen_in ORDER BY decision_id DESC LIMIT 1""",
            seen_in=request.seen_in,
        )
    if later:
        number, decision, who, why = later
        raise Overtaken(
            f"{who} has {PAST_TENSE[decision]} readings of {selection.names[0]} in this period since you saw them "
            f"({why}). Look at them again, or undo decision {number} first."
        )


def _readings(archive: Archive, kind: Kind, names: list[str], request: Request, condition: str) -> pd.DataFrame:
    # Written out, so that DuckDB skips the blocks of both tables that lie outside the period.
    bounds = [(sign, moment) for sign, moment in ((">=", request.start), ("<=", request.end)) if moment]
    period = "".join(f" AND {table}.time {sign} '{moment.isoformat()}'" for table in "cr" for sign, moment in bounds)
    return archive.frame(
        f"""SELECT reading_id, c.{kind.name} AS name, c.time, reason,
               r.{kind.values[0]} IS NULL AND flag = {MISSING} AS blank
        FROM {kind.kind}_current c JOIN {kind.readings.table} r USING (reading_id) JOIN files f USING (file_id)
        WHERE {among(f"c.{kind.name}", names)} {period} AND {condition}
          AND {among("reason", request.reasons or None)}
          AND ($value::DOUBLE IS NULL OR r.{kind.values[0]} = $value) AND coalesce(f.run_id <= $seen_in, true)""",
        flag=request.flag,
        value=request.value,
        seen_in=request.seen_in,
    )


def _selection(kind: Kind, readings: pd.DataFrame, request: Request) -> Selection:
    if (blank := readings.pop("blank")).any():
        raise InputError(f"{readings['name'][blank].iloc[0]}: a blank reading has no value to {request.action}.")
    times = readings["time"].dropna().dt.tz_localize("UTC")
    start, end = (moment.to_pydatetime() for moment in (times.min(), times.max())) if len(times) else (None, None)
    return Selection(kind, sorted(readings["name"].unique()), start, end, readings)
