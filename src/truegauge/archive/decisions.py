"""People's decisions on readings: an append-only log that outlives every reprocessing."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from truegauge.archive.publication import Scope, recording_changes
from truegauge.archive.runs import logged_run
from truegauge.archive.series import KINDS, Kind
from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError
from truegauge.detectors.flags import MISSING, PASSED


@dataclass(frozen=True)
class Decision:
    decision: str
    """`accept` or `reject`."""
    who: str
    why: str
    kind: Kind
    name: str
    readings: Sequence[int]


def readings_of_episode(archive: Archive, episode: int) -> tuple[Kind, str, list[int]]:
    rows = archive.rows("SELECT kind, name, reading_id FROM episode_readings WHERE episode = $episode", episode=episode)
    if not rows:
        raise InputError(f"No episode {episode} awaits review. `truegauge review` lists those that do.")
    return KINDS[rows[0][0]], rows[0][1], [reading_id for *_, reading_id in rows]


def readings_between(
    archive: Archive,
    name: str,
    start: datetime,
    end: datetime,
    *,
    flag: int | None = None,
    value: float | None = None,
    seen_in: int | None = None,
) -> tuple[Kind, str, list[int]]:
    """A point's or buoy's readings from `start` to `end`, both included.

    Args:
        flag: Only those that the checks gave this flag. Without it, missing readings are left out.
        value: Only those with this value, or latitude.
        seen_in: The run that the person was looking at. Readings that came later are not theirs to decide.
    """
    kinds = archive.column("SELECT kind FROM subjects WHERE name = $name", name=name)
    if len(kinds) != 1:
        raise InputError(f"{name!r} names " + ("both a point and a buoy." if kinds else "no point or buoy here."))
    kind = KINDS[kinds[0]]
    readings = archive.column(
        f"""SELECT reading_id FROM {kind.kind}_current c JOIN {kind.readings.table} r USING (reading_id)
        JOIN files f USING (file_id)
        WHERE c.{kind.name} = $name AND c.time BETWEEN $start AND $end
          AND coalesce($flag IN (flag, detected_flag), flag <> {MISSING})
          AND ($value::DOUBLE IS NULL OR r.{kind.values[0]} = $value) AND coalesce(f.run_id <= $seen_in, true)""",
        name=name,
        start=start,
        end=end,
        flag=flag,
        value=value,
        seen_in=seen_in,
    )
    if not readings:
        since = "" if seen_in is None else f" that it had at run {seen_in}; if it was corrected since, decide again"
        raise InputError(f"{name} has no such reading from {start.isoformat()} to {end.isoformat()}{since}.")
    return kind, name, readings


def listed_in(archive: Archive, file: Path, rows: pd.DataFrame) -> list[Decision]:
    """The decisions in a file's rows."""
    decisions = []
    for row in rows.astype(object).where(rows.notna(), None).itertuples():
        start, end = (moment.tz_localize("UTC") for moment in (row.start, row.end))
        try:
            readings = readings_between(archive, row.name, start, end, flag=row.flag, value=row.value, seen_in=row.run)
        except InputError as error:
            raise InputError(f"{file}, line {row.line}: {error} No decision was logged.") from None
        decisions.append(Decision(row.decision, row.who, row.why, *readings))
    return decisions


def decide(archive: Archive, decisions: Sequence[Decision]) -> list[int]:
    """Log all of the decisions or, if one cannot stand, none. Return their numbers."""
    with _reviewing(archive, [(decision.kind, decision.name) for decision in decisions]) as run_id:
        return [_log(archive, run_id, decision) for decision in decisions]


def undo(archive: Archive, decision_id: int, who: str, why: str) -> None:
    """Log that a decision no longer stands."""
    found = archive.row(
        """SELECT kind, name, start, "end" FROM standing_decisions WHERE decision_id = $number""", number=decision_id
    )
    if not found:
        raise InputError(f"No decision {decision_id} stands. `truegauge review log` lists them.")
    kind, name, start, end = found
    with _reviewing(archive, [(KINDS[kind], name)]) as run_id:
        _append(
            archive, run_id, who, why, kind=kind, name=name, start=start, end=end, decision="undo", undoes=decision_id
        )


def decision_log(archive: Archive) -> pd.DataFrame:
    return archive.frame("""
        SELECT decision_id AS number, decided, who, decision || coalesce(' ' || undoes, '') AS decision, name,
               start, "end", (SELECT count(*) FROM decided_readings r WHERE r.decision_id = d.decision_id) AS readings,
               why
        FROM decisions d ORDER BY decision_id
    """)


@contextmanager
def _reviewing(archive: Archive, subjects: Sequence[tuple[Kind, str]]) -> Iterator[int]:
    """A review is a run of its own, so that `diff` and `export --as-of` see it."""
    with logged_run(archive, "review") as run_id, archive.transaction(), ExitStack() as recordings:
        scopes = {kind: Scope(sorted({name for of, name in subjects if of is kind})) for kind, _ in subjects}
        for kind, scope in scopes.items():
            recordings.enter_context(recording_changes(archive, run_id, kind, scope))
        yield run_id
        for kind, scope in scopes.items():
            _refuse_two_passes(archive, kind, scope)


def _log(archive: Archive, run_id: int, decision: Decision) -> int:
    kind, readings = decision.kind, list(decision.readings)
    start, end, blank = archive.rows(
        f"""SELECT min(time), max(time), bool_or({kind.values[0]} IS NULL AND flag = {MISSING})
        FROM {kind.readings.table} JOIN (SELECT reading_id, flag FROM {kind.kind}_results) USING (reading_id)
        WHERE reading_id IN (SELECT unnest($readings))""",
        readings=readings,
    )[0]
    if blank:
        raise InputError(f"{decision.name}: a blank reading has no value to {decision.decision}.")
    about = {"kind": kind.kind, "name": decision.name, "start": start, "end": end, "decision": decision.decision}
    number = _append(archive, run_id, decision.who, decision.why, **about)
    archive.execute("INSERT INTO decided_readings SELECT $number, unnest($readings)", number=number, readings=readings)
    return number


def _append(archive: Archive, run_id: int, who: str, why: str, **about: object) -> int:
    if not (who.strip() and why.strip()):
        raise InputError("A decision needs who made it and why.")
    number: int = archive.value("SELECT coalesce(max(decision_id), 0) + 1 FROM decisions")
    archive.record("decisions", decision_id=number, run_id=run_id, who=who, why=why, decided=datetime.now(UTC), **about)
    return number


def _refuse_two_passes(archive: Archive, kind: Kind, scope: Scope) -> None:
    clash = archive.row(f"""
        SELECT {kind.name}, time FROM {kind.kind}_current WHERE flag = {PASSED} AND {scope.holds(kind.name)}
        GROUP BY ALL HAVING count(*) > 1
    """)
    if clash:
        raise InputError(
            f"{clash[0]} has two values at {clash[1].isoformat()}, and they cannot both pass. "
            "Pick the right one with --value."
        )
