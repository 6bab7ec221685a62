"""Which earlier file each incoming file is a new version of."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pandas as pd

from truegauge.archive.inputs import among
from truegauge.archive.intake.files import Files, Version
from truegauge.archive.intake.growth import checksum, unchanged_before
from truegauge.archive.intake.origins import Origin, part_of
from truegauge.archive.intake.rows import Rows, hashes, stacked
from truegauge.archive.series import Series
from truegauge.archive.store import Archive
from truegauge.readers.table import READERS_VERSION, Table

# Apart from the time zone, only these options can change a row's time.
DATING = ("date_order", "map")


@contextmanager
def incoming_versions(
    archive: Archive, series: Series, files: dict[int, tuple[Origin, Table]]
) -> Iterator[tuple[Rows, pd.DataFrame]]:
    """Hold the files' rows as `incoming`, and fill `versions` with a row for each file. Give both, the latter by id."""
    known = Files(archive, among("role", [series.role]))
    previous = dict(zip(files, known.before([origin for origin, _ in files.values()]), strict=True))
    tables, grown = {file_id: table.rows for file_id, (_, table) in files.items()}, {}
    for file_id, whole in tables.items():
        if since := unchanged_before(archive, files[file_id][0], whole, previous[file_id]):
            tables[file_id], grown[file_id] = whole[whole["time"] >= since], whole["time"].min()
    rows = stacked(series, tables)
    with rows.held(archive):
        versions = _gather_versions(archive, rows, files, known, previous, grown)
        yield rows, versions


def _gather_versions(
    archive: Archive,
    rows: Rows,
    files: dict[int, tuple[Origin, Table]],
    known: Files,
    previous: dict[int, Version | None],
    grown: dict[int, pd.Timestamp],
) -> pd.DataFrame:
    spans = rows.frame.groupby("file_id")["time"].agg(first_time="min", last_time="max")
    strangers = {file_id: files[file_id][0].part for file_id, version in previous.items() if not version}
    if strangers:
        first, last = spans["first_time"].min().tz_localize("UTC"), spans["last_time"].max().tz_localize("UTC")
        followed, parts = set(previous.values()), set(strangers.values())
        overlapping = [
            version
            for (_, part), version in known.taken.items()
            if part in parts and version not in followed and version.first_time and version.last_time
            if version.first_time <= last and version.last_time >= first
        ]
        previous |= _moved_and_changed(archive, rows, strangers, known.gone(overlapping))
    facts = [_facts(file_id, *files[file_id], previous[file_id]) for file_id in files]
    versions = pd.DataFrame(facts).astype({"previous_id": "Int64", "checksum": "str"}).join(spans, on="file_id")
    versions["grown"] = versions["file_id"].isin(grown)
    with archive.holding("described", versions):
        archive.execute("""
            CREATE OR REPLACE TEMP TABLE versions AS
            SELECT v.*, if(grown, NULL, f.first_time) AS earlier_first_time, f.last_time AS earlier_last_time
            FROM described v LEFT JOIN files f ON f.file_id = v.previous_id""")
    versions = versions.set_index("file_id")
    versions.loc[list(grown), "first_time"] = list(grown.values())
    return versions


def _moved_and_changed(
    archive: Archive, rows: Rows, parts: dict[int, str], gone: Sequence[Version]
) -> dict[int, Version]:
    """A file that is gone lives on in the one that gives most of its readings."""
    if not gone:
        return {}
    left, found = {version.first_file_id: version for version in gone}, {}
    shared = archive.rows(
        f"""SELECT i.file_id, first_file_id, count(*) FROM (
            SELECT first_file_id, r.{rows.series.name} AS name, time, {hashes(rows.series)}
            FROM sightings s JOIN files f USING (file_id) JOIN {rows.series.table} r USING (reading_id)
            WHERE first_file_id IN (SELECT unnest($gone)) AND withdrawn_by IS NULL
        ) JOIN incoming i USING (name, time, measure) GROUP BY ALL ORDER BY 3 DESC, 1, 2 DESC""",
        gone=list(left),
    )
    for file_id, first_file_id, count in shared:
        version = left.get(first_file_id)
        same_part = version and parts.get(file_id) == part_of(version.role, version.options)
        if version and same_part and count > version.readings / 2 and file_id not in found:
            found[file_id] = left.pop(first_file_id)
    return found


def _facts(file_id: int, origin: Origin, table: Table, previous: Version | None) -> dict[str, object]:
    old, new = (json.loads(options) for options in (previous.options if previous else "{}", origin.stored_options))
    upgraded = previous is not None and previous.readers_version != READERS_VERSION
    return {
        "file_id": file_id,
        "first_file_id": previous.first_file_id if previous else file_id,
        "previous_id": previous.file_id if previous else None,
        "same_bytes": previous is not None and previous.sha256 == origin.sha256,
        "reread": previous is not None and not previous.is_read_as(origin),
        "upgraded": upgraded,
        "checksum": checksum(table.rows),
        "redated": upgraded or any(old.get(option) != new.get(option) for option in DATING),
        "timezone": origin.options.timezone,
        "local": any(sheet.local for sheet in table.layout.sheets),
    }
