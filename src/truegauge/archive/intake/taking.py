"""Taking in several files of one role in one transaction."""

import json
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from truegauge.archive.intake import edges, sightings
from truegauge.archive.intake.comparison import STAYS, compare
from truegauge.archive.intake.files import Files, described, next_file_id
from truegauge.archive.intake.following import follow
from truegauge.archive.intake.origins import Origin
from truegauge.archive.intake.receipt import Receipt
from truegauge.archive.intake.renaming import gather_earlier
from truegauge.archive.intake.versions import incoming_versions
from truegauge.archive.series import KIND_OF_ROLE, SERIES, WEATHER, Series
from truegauge.archive.store import Archive
from truegauge.readers.table import Table

# A person can review fewer differences than this one by one, however small the file.
FEWEST_DISPUTED = 20


def take_in(archive: Archive, run_id: int, origin: Origin, table: Table) -> Receipt:
    return take_in_together(archive, run_id, [(origin, table)])[0]


def take_in_together(
    archive: Archive, run_id: int, files: Sequence[tuple[Origin, Table]], *, confirmed: bool = False
) -> list[Receipt]:
    """Add files of one role and with the same telemetry, and mark what they touch as pending."""
    role = files[0][0].role
    with archive.transaction():
        if series := SERIES.get(role):
            files = [(origin, edges.mended(archive, series, table)) for origin, table in files]
        by_id = dict(enumerate(files, next_file_id(archive)))
        receipts = {
            at: Receipt(role, len(table.rows), set_aside=len(table.set_aside)) for at, (_, table) in by_id.items()
        }
        if series:
            versions = _add_readings(archive, run_id, series, by_id, receipts, confirmed or series is WEATHER)
        else:
            versions = _add_registers(archive, by_id, receipts)
        _record_files(archive, run_id, by_id, receipts, versions)
    return list(receipts.values())


def _add_readings(
    archive: Archive,
    run_id: int,
    series: Series,
    files: dict[int, tuple[Origin, Table]],
    receipts: dict[int, Receipt],
    confirmed: bool,
) -> pd.DataFrame:
    with incoming_versions(archive, series, files) as (rows, versions):
        file_ids = rows.frame["file_id"].to_numpy()
        gather_earlier(archive, series)
        compare(archive)
        wanted = np.ones(len(file_ids), bool)
        wanted[archive.frame("SELECT position FROM fates WHERE fate = 'kept'")["position"]] = False
        sightings.gather_known(archive, rows, wanted)
    for file_id, disputed, agreed in () if confirmed else _disputes(archive, run_id):
        why = f"it would replace or contradict {disputed:,} readings of the archive, and agrees with {agreed:,}"
        receipts[file_id].held = why
        wanted &= file_ids != file_id
        for table in ("versions", "fates", "known", "renames"):
            archive.execute(f"DELETE FROM {table} WHERE file_id = $file_id", file_id=file_id)
    archive.execute(f"CREATE OR REPLACE TEMP VIEW ended AS FROM fates WHERE NOT {STAYS}")
    if revised := archive.row("FROM fates LIMIT 1"):
        sightings.end_sightings(archive, [origin.stored_path(archive) for origin, _ in files.values()])
    ids, new = sightings.add_sightings(archive, rows, wanted)
    for file_id, added in zip(*np.unique(file_ids[new], return_counts=True), strict=True):
        receipts[file_id].added = int(added)
    sightings.settle(archive, run_id, series, "FROM known WHERE equal AND NOT current")
    if revised:
        versions["withdrawal_id"] = follow(archive, run_id, series, ids, receipts)
    if "unit" in rows.frame:
        units = rows.frame[["file_id", "name", "unit"]].dropna().drop_duplicates(["file_id", "name"], keep="last")
        archive.insert(
            "file_units",
            units.loc[[not receipts[file_id].held for file_id in units["file_id"]]].astype({"unit": "str"}),
        )
    sightings.drop_working_tables(archive)
    return versions


def _disputes(archive: Archive, run_id: int) -> list[tuple[int, int, int]]:
    """The files that differ from more of what earlier runs took in than they agree with, as another dam's would."""
    return archive.rows(
        f"""WITH own AS (
            SELECT file_id, fate IN ('corrected', 'removed') AS disputed FROM fates
            WHERE fate NOT IN ('dropped', 'carried') AND NOT blank AND (withdrawal_id IS NULL OR NOT disputed)
        ), others AS (
            SELECT k.file_id, NOT bool_or(equal) FROM known k JOIN files f ON f.file_id = first_given_in
            ANTI JOIN fates USING (position) ANTI JOIN fates USING (reading_id)
            WHERE current AND NOT k.blank AND f.run_id < $run_id GROUP BY k.file_id, position
        )
        SELECT file_id, count(*) FILTER (disputed) AS against, count(*) FILTER (NOT disputed) AS agreed
        FROM (FROM own UNION ALL FROM others)
        SEMI JOIN (FROM versions WHERE NOT (same_bytes OR upgraded)) USING (file_id)
        GROUP BY file_id HAVING against >= {FEWEST_DISPUTED} AND against > agreed""",
        run_id=run_id,
    )


def _add_registers(
    archive: Archive, files: dict[int, tuple[Origin, Table]], receipts: dict[int, Receipt]
) -> pd.DataFrame:
    for file_id, (origin, table) in files.items():
        stored = f"{KIND_OF_ROLE[origin.role].kind}_{origin.role}"
        archive.insert(stored, table.rows.filter(archive.column(f"DESCRIBE {stored}")), file_id=file_id)
        receipts[file_id].added = len(table.rows)
    previous = Files(archive).before([origin for origin, _ in files.values()])
    first = [version.first_file_id if version else file_id for file_id, version in zip(files, previous, strict=True)]
    return pd.DataFrame({"first_file_id": first}, index=list(files))


def _record_files(
    archive: Archive,
    run_id: int,
    files: dict[int, tuple[Origin, Table]],
    receipts: dict[int, Receipt],
    versions: pd.DataFrame,
) -> None:
    rows = []
    for file_id, (origin, table) in files.items():
        receipt = receipts[file_id]
        if not receipt.held:
            receipt.repeated = receipt.readings - receipt.added
        counts = {key: getattr(receipt, key) for key in ("readings", "added", "repeated", "superseded", "set_aside")}
        layout = json.dumps(asdict(table.layout), ensure_ascii=False).encode(errors="replace").decode()
        facts = {"file_id": file_id, "layout": layout, "problem": receipt.held, "held": bool(receipt.held)}
        rows.append(described(archive, run_id, origin) | counts | facts)
    of_versions = versions.filter(["first_file_id", "first_time", "last_time", "checksum", "withdrawal_id"])
    archive.insert("files", pd.DataFrame(rows).astype({"problem": "str"}).join(of_versions, on="file_id"))
    if aside := [table.set_aside.assign(file_id=at) for at, (_, table) in files.items() if len(table.set_aside)]:
        archive.insert("rows_set_aside", pd.concat(aside))
