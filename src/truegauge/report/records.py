"""The paper trail: expectations, changes, decisions, rows set aside, files and settings."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from truegauge.archive import matters
from truegauge.archive.inputs import names_held
from truegauge.archive.publication import Scope
from truegauge.archive.series import KINDS, Kind
from truegauge.archive.store import Archive
from truegauge.report.columns import rows_of
from truegauge.report.period import Period

LISTED = 100  # rows of any one list; the page says how many more there are

Row = dict[str, Any]


def records_of(archive: Archive, kind: Kind, period: Period) -> Row:
    check, *earlier = _rows(
        archive,
        """SELECT run_id, published, version, c.settings, changed_settings FROM checks c LEFT JOIN runs USING (run_id)
        WHERE kind = $kind ORDER BY run_id DESC LIMIT 2""",
        kind=kind.kind,
    )
    run: int = archive.value("SELECT max(run_id) FROM runs")
    decisions = decisions_in(archive, kind, period.scope)
    roles = [kind.readings.role, kind.context.role, *kind.registers]
    return {
        "run": run,
        "check": check,
        "settings": dict(_flat(json.loads(check["settings"]))),
        "changed_settings": dict(_flat(json.loads(check["changed_settings"]))),
        "failure": _failure(archive, kind, check["run_id"]),
        "pending": names_held(archive, kind, pending=True),
        "expectations": _rows(
            archive,
            "FROM validations WHERE kind = $kind AND run_id = $run ORDER BY success, invariant, rowid",
            kind=kind.kind,
            run=check["run_id"],
        ),
        "changes": _changes(archive, kind, period, earlier[0]["run_id"] if earlier else None, check["run_id"], run),
        "decisions": {"rows": rows_of(decisions.head(LISTED)), "count": len(decisions)},
        "set_aside": _set_aside(archive, roles),
        "files": _listed(archive, "FROM files WHERE role IN $roles", "file_id DESC", roles=roles),
        "credit": _weather_credit(archive, roles),
    }


def _failure(archive: Archive, kind: Kind, checked: int) -> Row | None:
    """The latest run that could have brought newer flags, and did not finish."""
    failures = _rows(
        archive,
        """SELECT run_id, status, message FROM runs
        WHERE run_id > $checked AND status IN ('failed', 'killed') AND command NOT IN $others ORDER BY run_id DESC""",
        checked=checked,
        others=["review", *(other for other in KINDS if other != kind.kind)],
    )
    return next(iter(failures), None)


def _changes(archive: Archive, kind: Kind, period: Period, previous: int | None, checked: int, run: int) -> Row:
    since = previous or checked
    added, corrected = archive.rows(
        """SELECT coalesce(sum(added), 0), coalesce(sum(superseded), 0) FROM files
        WHERE role = $role AND run_id > $previous AND run_id <= $checked""",
        role=kind.readings.role,
        previous=previous or 0,
        checked=checked,
    )[0]
    summary = {"first": previous is None, "since": since, "added": added, "corrected": corrected}
    if since == run:
        return summary | {"rows": [], "count": 0, "new": []}
    # Only the runs since are read: the whole history is as long as the readings.
    history = f"FROM flag_history WHERE kind = '{kind.kind}' AND run_id > {since}"
    within = f"SELECT reading_id, {kind.name} AS name, time, flag, explanation FROM {kind.kind}_current"
    within += f" WHERE {period.scope.holds(kind.name)}"
    dated = "" if period.scope.all_time else f"AND reading_id IN (SELECT reading_id FROM ({within}))"
    new = archive.rows(
        f"SELECT flag, count(*) {history} AND previous IS NULL AND flag IS NOT NULL {dated} GROUP BY ALL ORDER BY 1"
    )
    changed = f"""SELECT name, time, before, flag AS after, explanation FROM ({within})
        JOIN (SELECT reading_id, arg_min_null(previous, (run_id, rowid)) AS before {history} GROUP BY ALL
              HAVING before IS NOT NULL) USING (reading_id) WHERE before <> flag"""
    return summary | {"new": new} | _listed(archive, changed, "time DESC, name")


def decisions_in(archive: Archive, kind: Kind, scope: Scope) -> pd.DataFrame:
    """The log of decisions on a period, newest first, with the list of `names` that each is about."""
    within = scope.holds("name", "start", """coalesce(if(hold, NULL, "end"), 'infinity')""")
    names = dict(archive.rows(f"SELECT decision_id, names FROM decisions WHERE kind = '{kind.kind}' AND {within}"))
    log = matters.decision_log(archive).astype({"decision": str})
    log = log[log["number"].isin(names)].iloc[::-1]
    return log.assign(names=log["number"].map(names))


def _set_aside(archive: Archive, roles: list[str]) -> Row:
    """Of each file as it was last read."""
    query = """SELECT path, sheet, line, reason, left(text, 200) AS text FROM rows_set_aside JOIN files USING (file_id)
        WHERE file_id IN (SELECT max(file_id) FROM files WHERE role IN $roles GROUP BY role, path, options)"""
    reasons = archive.rows(f"SELECT reason, count(*) FROM ({query}) GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 8", roles=roles)
    return _listed(archive, query, "path, sheet, line", roles=roles) | {"reasons": reasons}


def _weather_credit(archive: Archive, roles: list[str]) -> str | None:
    if not archive.value("SELECT count(*) FROM files WHERE path = 'Open-Meteo' AND role IN $roles", roles=roles):
        return None
    from truegauge.readers.open_meteo import CREDIT  # it imports an HTTP client

    return CREDIT


def _listed(archive: Archive, query: str, order: str, **parameters: Any) -> Row:
    counted = f"SELECT *, count(*) OVER () AS listed FROM ({query}) ORDER BY {order} LIMIT {LISTED}"
    rows = _rows(archive, counted, **parameters)
    return {"rows": rows, "count": rows[0]["listed"] if rows else 0}


def _rows(archive: Archive, query: str, **parameters: Any) -> list[Row]:
    answer = archive.execute(query, **parameters)
    names = [column[0] for column in answer.description]
    return [dict(zip(names, row, strict=True)) for row in answer.fetchall()]


def _flat(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, dict) and value:
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
