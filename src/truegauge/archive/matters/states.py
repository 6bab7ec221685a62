"""Whether each matter is open, acknowledged or closed, given its parts and the decisions on it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from truegauge.archive.matters.outline import Outline, as_json, change_since, from_json, outline_of
from truegauge.archive.matters.overrides import apply_decisions
from truegauge.archive.matters.parts import COLUMNS, NEAR, Part, headline
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.catalogue import entry_of

STATES = OPEN, ACKNOWLEDGED, CLOSED = "open", "acknowledged", "closed"
PAST_TENSE = {"accept": "accepted", "reject": "rejected", "acknowledge": "acknowledged", "correct": "corrected"}


class Ruling(NamedTuple):
    """The latest standing decision on a matter, with all that its deciders have seen of it."""

    decision_id: int
    decision: str
    who: str
    readings: int
    """How many readings the person saw."""
    seen: Outline


class _Before(NamedTuple):
    state: str
    revision: int
    opened_in: int | None
    decision_id: int | None
    outline: str


def restate(
    archive: Archive, run_id: int, kind: Kind, numbers: Sequence[int], checked_names: Mapping[str, str]
) -> None:
    """Let decisions cover the readings that this run added to these matters, and write their rows of `matters`."""
    if not numbers:
        return
    with archive.holding("chosen", pd.DataFrame({"matter": numbers})):
        parts = defaultdict(list)
        for matter, *part in archive.rows(f"SELECT matter, {COLUMNS} FROM matter_parts JOIN chosen USING (matter)"):
            parts[matter].append(Part(*part))
        rulings = _rulings(archive, checked_names)
        _cover_new_readings(archive, run_id, kind, parts, rulings)
        waiting = _count_waiting(archive)
        if _adopt_decisions_on_readings(archive, parts, rulings, waiting):
            rulings = _rulings(archive, checked_names)
        held = "FROM matters WHERE matter IN (FROM chosen)"
        before = {
            row[0]: _Before(*row[1:]) for row in archive.rows(f"SELECT matter, {', '.join(_Before._fields)} {held}")
        }
        rows = []
        for matter, own in parts.items():
            row = _described(own) | _judged(own, waiting.get(matter, 0), rulings.get(matter)) | {"matter": matter}
            rows.append(row | _revised(row, own, before.get(matter), run_id, checked_names))
        archive.execute(f"DELETE {held}")
    _store(archive, kind, rows)


def _rulings(archive: Archive, checked_names: Mapping[str, str]) -> dict[int, Ruling]:
    rows = archive.rows("""
        WITH seen AS (
            SELECT decision_id, count(*) AS readings FROM decided_readings WHERE covered_in IS NULL GROUP BY ALL
        )
        SELECT matter, max(decision_id), arg_max(decision, decision_id), arg_max(who, decision_id),
               coalesce(sum(readings), 0), list(outline)
        FROM decided_matters JOIN chosen USING (matter) JOIN (SELECT * EXCLUDE matter FROM standing) USING (decision_id)
        LEFT JOIN seen USING (decision_id) GROUP BY ALL
    """)
    return {row[0]: Ruling._make([*row[1:-1], from_json(row[-1], checked_names)]) for row in rows}


def _cover_new_readings(
    archive: Archive, run_id: int, kind: Kind, parts: Mapping[int, list[Part]], rulings: Mapping[int, Ruling]
) -> None:
    rows = [
        (matter, ruling.decision_id, part.name, part.reason)
        for matter, ruling in rulings.items()
        if _extends(ruling, parts[matter])
        for part in parts[matter]
        if not _is_news(part, ruling)
    ]
    if not rows:
        return
    with archive.holding("extending", pd.DataFrame(set(rows), columns=["matter", "decision_id", "name", "reason"])):
        covered = archive.value(
            """INSERT INTO decided_readings
            SELECT decision_id, reading_id, run_id FROM matter_readings JOIN extending USING (matter, name, reason)
            WHERE run_id = $run_id AND reading_id NOT IN (SELECT reading_id FROM overrides)""",
            run_id=run_id,
        )
    if covered:
        apply_decisions(archive, run_id, kind, sorted({name for _, _, name, _ in rows}))


def _extends(ruling: Ruling, parts: list[Part]) -> bool:
    if ruling.decision == "acknowledge" or change_since(ruling.seen, parts):
        return False
    # More odd readings after one or two rejected ones may be the start of a real movement, so a person must see them.
    return ruling.decision == "accept" or (ruling.readings >= NEAR and any(part.event for part in parts))


def _is_news(part: Part, ruling: Ruling) -> bool:
    """Whether some readings are in doubt for a reason that the person did not see, and that no event accounts for."""
    return (part.name, part.reason) not in ruling.seen and not entry_of(part.kind, part.reason).size


def _count_waiting(archive: Archive) -> dict[int, int]:
    """Count each part's and each matter's readings that no decision covers."""
    archive.execute("""
        UPDATE matter_parts p SET waiting = (
            SELECT count(*) FROM episode_readings r
            WHERE r.episode = p.matter AND r.name = p.name AND r.reason = p.reason AND time BETWEEN start AND "end"
        ) WHERE NOT event AND matter IN (FROM chosen)
    """)
    return dict(
        archive.rows("SELECT episode, count(*) FROM episode_readings WHERE episode IN (FROM chosen) GROUP BY 1")
    )


def _adopt_decisions_on_readings(
    archive: Archive, parts: Mapping[int, list[Part]], rulings: Mapping[int, Ruling], waiting: Mapping[int, int]
) -> bool:
    """Whoever decides the last of a matter's readings, by name and time or in bulk, has decided the matter."""
    latest = archive.rows("""
        SELECT matter, max(decision_id)
        FROM matter_readings JOIN chosen USING (matter) JOIN overrides USING (reading_id)
        WHERE decision_id IS NOT NULL GROUP BY ALL
    """)
    adopted = [
        (decision_id, matter, as_json(outline_of(parts[matter])))
        for matter, decision_id in latest
        if matter not in waiting and (matter not in rulings or rulings[matter].decision_id < decision_id)
    ]
    if adopted:
        archive.insert("decided_matters", pd.DataFrame(adopted, columns=["decision_id", "matter", "outline"]))
    return bool(adopted)


def _described(parts: list[Part]) -> dict[str, Any]:
    main = headline(parts)
    return {
        "name": main.name,
        "names": sorted({part.name for part in parts}),
        "reason": main.reason,
        "start": min(part.start for part in parts),
        "end": max(part.end for part in parts),
        "size": main.size if main.event else None,
        "explanation": main.explanation,
        "readings": sum(part.readings for part in parts),
        "lasting": any(part.lasting for part in parts),
        "urgency": int(main.urgency),
    }


def _judged(parts: list[Part], waiting: int, ruling: Ruling | None) -> dict[str, Any]:
    state, note = OPEN, None
    if ruling:
        since = f"since {ruling.who} {PAST_TENSE[ruling.decision]} it."
        if change := change_since(ruling.seen, parts):
            note = f"It has {change} {since}"
        elif waiting and (ruling.decision != "acknowledge" or _has_news_beside_event(parts, ruling)):
            note = f"It has more readings to decide {since}"
        else:  # an event outlasts the rejection of its readings, but a mere doubt about them does not
            lasts = any(part.lasting and (part.event or ruling.decision != "reject") for part in parts)
            state = ACKNOWLEDGED if lasts else CLOSED
    return {"state": state, "note": note, "waiting": waiting, "decision_id": ruling.decision_id if ruling else None}


def _has_news_beside_event(parts: list[Part], ruling: Ruling) -> bool:
    return any(part.event for part in parts) and any(_is_news(part, ruling) for part in parts)


def _revised(
    row: Mapping[str, Any], parts: list[Part], before: _Before | None, run_id: int, checked_names: Mapping[str, str]
) -> dict[str, Any]:
    """The revision rises with each change that someone about to decide would want to know of."""
    is_open, outline = row["state"] == OPEN, as_json(outline_of(parts))
    if before is None:
        return {"revision": 1, "opened_in": run_id if is_open else None, "outline": outline}
    seen = from_json([before.outline], checked_names)
    change = change_since(seen, parts)
    # A doubt that nobody has looked at yet, and that turns into an alarm, is announced again.
    graver = change is not None and "become" in change
    opened_in = run_id if is_open and (before.state != OPEN or graver) else before.opened_in
    if change or (row["state"], row["decision_id"]) != (before.state, before.decision_id):
        return {"revision": before.revision + 1, "opened_in": opened_in, "outline": outline}
    return {"revision": before.revision, "opened_in": opened_in, "outline": before.outline}


def _store(archive: Archive, kind: Kind, rows: list[dict[str, Any]]) -> None:
    types = {"start": "datetime64[us]", "end": "datetime64[us]", "size": "float64", "note": "str"}
    table = pd.DataFrame(rows).astype(types | {"opened_in": "Int64", "decision_id": "Int64"})
    with archive.holding("restated", table):
        archive.execute(
            """INSERT INTO matters BY NAME
            SELECT m.*, $kind AS kind, true AS found, decision, who, why, decided
            FROM restated m LEFT JOIN decisions USING (decision_id)""",
            kind=kind.kind,
        )
