"""A file of decisions. Importing it again, or late, changes nothing that has been decided since."""

import hashlib
from pathlib import Path
from typing import Any

import pandas as pd

from truegauge.archive.matters import selection
from truegauge.archive.matters.deciding import Entry, entries, log, receipt_of
from truegauge.archive.matters.requests import Overtaken, Receipt, Request
from truegauge.archive.store import Archive
from truegauge.detectors.errors import InputError


def import_decisions(archive: Archive, file: Path, rows: pd.DataFrame) -> list[Receipt]:
    """Log the new rows, or none if one is wrong. A row that a later decision has overtaken is refused by itself."""
    answered: list[Receipt] = []
    fresh: dict[str, list[Entry]] = {}
    for row in rows.astype(object).where(rows.notna(), None).itertuples():
        where = f"{file}, line {row.line}:"
        try:
            request = _request(row)
            if earlier := receipt_of(archive, request) or _logged_without_id(archive, request):
                answered.append(earlier._replace(message=f"{where} {earlier.message}"))
            else:
                fresh[request.id] = entries(archive, request)
        except Overtaken as error:
            answered.append(Receipt(request.id, "refused", f"{where} left out. {error}"))
        except InputError as error:
            raise InputError(f"{where} {error} No decision was logged.") from None
    return answered + log(archive, [entry for own in fresh.values() for entry in own])


def _request(row: Any) -> Request:
    """A row is known again by its content, wherever it stands and in whatever file."""
    fields = {"action": row.decision, "who": row.who, "why": row.why}
    if row.matter is not None:
        fields |= {"matter": int(row.matter), "revision": None if row.revision is None else int(row.revision)}
    else:
        start, end = (moment.tz_localize("UTC").to_pydatetime() for moment in (row.start, row.end))
        fields |= {
            "name": row.name,
            "start": start,
            "end": end,
            "flag": row.flag,
            "value": row.value,
            "seen_in": row.run,
        }
    content = Request.of(**fields).model_dump_json(exclude={"id"}, exclude_defaults=True)
    return Request.of(**fields, id=hashlib.sha256(content.encode()).hexdigest())


def _logged_without_id(archive: Archive, request: Request) -> Receipt | None:
    """Archive format 1 kept no ids. There, the same words on the same readings are the same decision."""
    alike = """FROM decisions WHERE request IS NULL AND (decision, who, why, name) = ($action, $who, $why, $name)
        AND start >= $start AND "end" <= $end AND run_id > coalesce($seen_in, 0)"""
    fields = request.model_dump(include={"action", "who", "why", "name", "start", "end", "seen_in"})
    number = None if request.name is None else archive.value(f"SELECT min(decision_id) {alike}", **fields)
    if number is None:
        return None
    covered = archive.column(
        f"SELECT reading_id FROM decided_readings WHERE decision_id IN (SELECT decision_id {alike})", **fields
    )
    try:
        if not selection.by_name(archive, request).readings["reading_id"].isin(covered).all():
            return None
    except InputError:  # its readings have been corrected since
        pass
    return Receipt(request.id, "logged", f"It was logged before, as decision {number}.", number)
