"""Logging decisions, corrections and undos. The log is append-only, and outlives every reprocessing."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import pandas as pd

from truegauge.archive.inputs import among
from truegauge.archive.matters import selection
from truegauge.archive.matters.corrections import align_corrections, change_of, correctable
from truegauge.archive.matters.outline import as_json, outline_of
from truegauge.archive.matters.overrides import apply_decisions, same_feed
from truegauge.archive.matters.parts import COLUMNS, Part
from truegauge.archive.matters.register import checked_names
from truegauge.archive.matters.requests import Receipt, Request
from truegauge.archive.matters.selection import Selection
from truegauge.archive.matters.states import PAST_TENSE, restate
from truegauge.archive.matters.tracking import refresh
from truegauge.archive.runs import logged_run
from truegauge.archive.series import DAM, KINDS, Kind
from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError
from truegauge.detectors.flags import PASSED

NO_READINGS = pd.DataFrame({"reading_id": [], "name": [], "time": [], "reason": []})


class Entry(NamedTuple):
    """A request that can stand, with what it is about."""

    request: Request
    about: Selection


def decide(archive: Archive, requests: Sequence[Request]) -> list[Receipt]:
    """Log all of the requests or, if one cannot stand, none."""
    repeated = {request.id: receipt for request in requests if (receipt := receipt_of(archive, request))}
    fresh = {request.id: request for request in requests if request.id not in repeated}
    return [
        *repeated.values(),
        *log(archive, [entry for request in fresh.values() for entry in entries(archive, request)]),
    ]


def receipt_of(archive: Archive, request: Request) -> Receipt | None:
    """The answer to a request that is in the log already."""
    number = archive.value("SELECT min(decision_id) FROM decisions WHERE request = $id", id=request.id)
    return Receipt(request.id, "logged", f"It was logged before, as decision {number}.", number) if number else None


def entries(archive: Archive, request: Request) -> list[Entry]:
    """Find what a request is about, or raise InputError. A decision in bulk has an entry for dams and one for buoys."""
    if not (request.who.strip() and request.why.strip()):
        raise InputError("A decision needs who made it and why.")
    if request.action == "undo":
        return [Entry(request, _undone(archive, request))]
    if request.action == "correct":
        return [
            Entry(request, Selection(DAM, [correctable(archive, request)], request.start, request.end, NO_READINGS))
        ]
    if request.matter is not None:
        return [Entry(request, selection.of_matter(archive, request))]
    if request.only:
        return [Entry(request, about) for about in selection.in_bulk(archive, request)]
    about = selection.by_name(archive, request)
    selection.refuse_if_decided_since(archive, request, about)
    return [Entry(request, about)]


def covered(archive: Archive, request: Request) -> pd.DataFrame:
    """The name, time and reason of each reading whose flag a request would set."""
    return pd.concat(about.readings for _, about in entries(archive, request))


def log(archive: Archive, chosen: Sequence[Entry]) -> list[Receipt]:
    """A review is a run of its own, so that `diff` and `export --as-of` see it."""
    if not chosen:
        return []
    corrects = any(request.action == "correct" for request, _ in chosen)
    with logged_run(archive, "correct" if corrects else "review") as run_id, archive.transaction():
        receipts = [_append(archive, run_id, *entry) for entry in chosen]
        align_corrections(archive, run_id)
        archive.execute("""
            UPDATE matters SET decision_id = NULL, decision = NULL, who = NULL, why = NULL, decided = NULL
            WHERE NOT found AND decision_id NOT IN (SELECT decision_id FROM standing)
        """)
        for kind in dict.fromkeys(about.kind for _, about in chosen):
            _take_effect(archive, run_id, kind, [entry for entry in chosen if entry.about.kind is kind])
    return receipts


def _undone(archive: Archive, request: Request) -> Selection:
    found = archive.row(
        'SELECT kind, names, start, "end" FROM standing WHERE decision_id = $number', number=request.undoes
    )
    if not found:
        who = archive.value("SELECT who FROM decisions WHERE undoes = $number", number=request.undoes)
        reason = f"{who} has undone it" if who else "`truegauge review log` lists them"
        raise InputError(f"No decision {request.undoes} stands: {reason}.")
    return Selection(KINDS[found[0]], found[1], found[2], found[3], NO_READINGS)


def _append(archive: Archive, run_id: int, request: Request, about: Selection) -> Receipt:
    number: int = archive.value("SELECT coalesce(max(decision_id), 0) + 1 FROM decisions")
    # A matter with no readings has nothing to accept or reject: the person simply knows of it.
    flags_nothing = request.action in ("accept", "reject") and about.readings.empty
    action = "acknowledge" if flags_nothing else request.action
    archive.record(
        "decisions",
        decision_id=number,
        run_id=run_id,
        kind=about.kind.kind,
        name=about.names[0],
        names=about.names,
        start=about.start,
        end=about.end,
        decision=action,
        decided=datetime.now(UTC),
        request=request.id,
        hold=request.hold if action == "correct" else None,
        **request.model_dump(include={"who", "why", "matter", "undoes", "offset", "scale", "drift"}),
    )
    if len(about.readings):
        archive.insert("decided_readings", about.readings[["reading_id"]], decision_id=number)
    if request.matter is not None and action != "correct":
        parts = archive.rows(f"SELECT {COLUMNS} FROM matter_parts WHERE matter = $matter", matter=request.matter)
        outline = as_json(outline_of(map(Part._make, parts)))
        archive.record("decided_matters", decision_id=number, matter=request.matter, outline=outline)
    return Receipt(request.id, "logged", f"Decision {number}: {_told(action, request, about)}.", number)


def _told(action: str, request: Request, about: Selection) -> str:
    if action == "undo":
        return f"decision {request.undoes} is undone"
    whose = about.names[0] if len(about.names) == 1 else f"{len(about.names):,} {about.kind.name}s"
    if action == "correct":
        return f"corrected {whose} ({change_of(request.scale, request.offset, request.drift, request.hold)})"
    if action == "acknowledge":
        return f"acknowledged matter {request.matter}, at {whose}"
    return f"{PAST_TENSE[action]} {len(about.readings):,} of the {about.kind.noun} of {whose}"


def _take_effect(archive: Archive, run_id: int, kind: Kind, chosen: Sequence[Entry]) -> None:
    """Only the matters concerned are judged again, unless the decisions change which readings are in doubt."""
    # What an old decision covered may have been renamed since.
    undoes = any(request.action == "undo" for request, _ in chosen)
    names = None if undoes else sorted({name for _, about in chosen for name in about.names})
    if apply_decisions(archive, run_id, kind, names):
        refresh(archive, run_id, kind)
    else:
        concerned = archive.column(
            """WITH made AS (SELECT coalesce(undoes, decision_id) AS decision_id FROM decisions WHERE run_id = $run_id)
            SELECT matter FROM matters WHERE kind = $kind AND found AND matter IN (
                SELECT matter FROM decided_matters SEMI JOIN made USING (decision_id)
                UNION SELECT matter FROM matter_readings WHERE reading_id IN (
                    SELECT reading_id FROM flag_history WHERE run_id = $run_id))""",
            run_id=run_id,
            kind=kind.kind,
        )
        restate(archive, run_id, kind, concerned, checked_names(archive, kind))
    if any(request.action in ("accept", "undo") for request, _ in chosen):
        _refuse_two_passes(archive, run_id, kind)


def _refuse_two_passes(archive: Archive, run_id: int, kind: Kind) -> None:
    table, feed = kind.readings.table, "".join(f", r.{column}" for column in same_feed(kind))
    changed = archive.row(
        f"""SELECT list(DISTINCT {kind.name}), min(time), max(time) FROM {kind.kind}_results
        WHERE reading_id IN (SELECT reading_id FROM flag_history WHERE run_id = $run_id AND flag = {PASSED})
        HAVING count(time) > 0""",
        run_id=run_id,
    )
    clash = changed and archive.row(
        f"""SELECT c.{kind.name}, c.time FROM {kind.kind}_current c {f"JOIN {table} r USING (reading_id)" * bool(feed)}
        WHERE flag = {PASSED} AND {among(f"c.{kind.name}", changed[0])} AND c.time BETWEEN $start AND $end
        GROUP BY c.{kind.name}, c.time {feed} HAVING count(*) > 1 AND count(decision_id) > 0""",
        start=changed[1],
        end=changed[2],
    )
    if clash:
        raise InputError(
            f"{clash[0]} has two values at {clash[1].isoformat()}, and they cannot both pass. "
            "Pick the right one with --name, --at and --value."
        )
