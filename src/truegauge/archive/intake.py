"""Taking files in. Readings are only ever appended.

A sighting says that a file gave a reading. A file read again withdraws its own sightings of the values that it now
gives otherwise, and a reading that no file stands behind any more is superseded. The order of files does not matter.
"""

import hashlib
import json
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from truegauge.archive.series import KIND_OF_ROLE, KINDS, SERIES, Kind, Series
from truegauge.archive.store import Archive, quoted
from truegauge.detectors.errors import InputError
from truegauge.readers.options import ReadOptions
from truegauge.readers.table import Table

# Options that choose a part of a file. A change in any other corrects how the file was understood.
SELECTING = ("sheet", "only")
WIDEST_ZONE_SHIFT = timedelta(hours=26)


@dataclass(frozen=True)
class Origin:
    """Where rows came from: a file as it was when read, or a service."""

    role: str
    path: Path | str
    sha256: str
    options: ReadOptions

    def stored_path(self, archive: Archive) -> str:
        """Relative under the archive's folder, so that a site can be moved whole."""
        folder = archive.path.resolve().parent
        if isinstance(self.path, Path) and self.path.is_relative_to(folder):
            return self.path.relative_to(folder).as_posix()
        return str(self.path)

    @property
    def stored_options(self) -> str:
        return json.dumps(self.options.model_dump(mode="json", exclude_defaults=True), sort_keys=True)


@dataclass(frozen=True)
class Receipt:
    """What became of a file's rows."""

    role: str
    readings: int = 0
    added: int = 0
    repeated: int = 0
    superseded: int = 0
    set_aside: int = 0


def origin_of(role: str, path: Path, options: ReadOptions) -> Origin:
    try:
        with path.open("rb") as content:
            return Origin(role, path.resolve(), hashlib.file_digest(content, "sha256").hexdigest(), options)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None


def unread(archive: Archive, origins: list[Origin]) -> list[Origin]:
    """Those that differ, in content or options, from the last time that the same part of the same path was read."""
    latest = {
        _part(role, path, options): (sha256, options)
        for role, path, sha256, options in archive.rows(
            "SELECT role, path, sha256, options FROM files WHERE problem IS NULL ORDER BY file_id"
        )
    }
    # Where two sources match one file, the later holds: else each run would undo the other's reading of it.
    by_part = {_part(origin.role, origin.stored_path(archive), origin.stored_options): origin for origin in origins}
    return [origin for part, origin in by_part.items() if latest.get(part) != (origin.sha256, origin.stored_options)]


def last_local_zone(archive: Archive, kind: Kind) -> str:
    """The zone in which times without one were last read. A file whose layout does not say may have had some."""
    zone: str | None = archive.value(
        """SELECT options ->> 'timezone' FROM files WHERE role = $role AND problem IS NULL
        AND coalesce(list_bool_or((layout ->> '$.sheets[*].local')::BOOLEAN[]), true) ORDER BY file_id DESC LIMIT 1""",
        role=kind.readings.role,
    )
    return zone or "UTC"


def take_in(archive: Archive, run_id: int, origin: Origin, table: Table) -> Receipt:
    """Add one file in one transaction, and mark what it touches as pending."""
    with archive.transaction():
        file_id = _next_file_id(archive)
        if origin.role in SERIES:
            added, superseded = _add_readings(archive, run_id, file_id, origin, table.rows)
        else:
            added, superseded = _add_register(archive, file_id, origin.role, table.rows), 0
        if len(table.set_aside):
            archive.insert("rows_set_aside", table.set_aside, file_id=file_id)
        rows = len(table.rows)
        receipt = Receipt(origin.role, rows, added, rows - added, superseded, len(table.set_aside))
        layout = json.dumps(asdict(table.layout), ensure_ascii=False)
        archive.record(
            "files", file_id=file_id, run_id=run_id, layout=layout, **_described(archive, origin) | vars(receipt)
        )
    return receipt


def set_aside(archive: Archive, run_id: int, origin: Origin, problem: str) -> bool:
    """Record why a file could not be read. False if the archive knew already."""
    described = _described(archive, origin) | {"problem": problem}
    if archive.value(f"FROM files WHERE {' AND '.join(f'{key} = ${key}' for key in described)}", **described):
        return False
    archive.record("files", file_id=_next_file_id(archive), run_id=run_id, **described)
    return True


def _add_readings(archive: Archive, run_id: int, file_id: int, origin: Origin, rows: pd.DataFrame) -> tuple[int, int]:
    series = SERIES[origin.role]
    name, columns = series.name, [*series.identity, *series.carried]
    absent = {column: None for column in (*series.labels, "off_position") if column in columns and column not in rows}
    rows = _distinct(rows.assign(**absent), series)
    channels = [c for c in rows if c not in (name, "time", *columns, "sheet", "line", "unit", "other_time")]
    given = ", ".join([name, "time", *columns])
    with archive.holding("file_rows", _with_channels(rows, channels)):
        telemetry = f", {_telemetry_sql(channels)} AS telemetry" if "telemetry" in columns else ""
        archive.execute(f"CREATE OR REPLACE TEMP VIEW incoming AS SELECT * {telemetry} FROM file_rows")
        _gather_known(archive, series, origin, rows)
        superseded = _withdraw(archive, series, run_id, file_id)
        same_reading = _equal([name, "time", *series.identity])
        archive.execute(
            f"""INSERT INTO sightings SELECT k.reading_id, $file_id, i.sheet, i.line, NULL, i.line, NULL
            FROM incoming i JOIN known k ON {same_reading} WHERE NOT k.from_here""",
            file_id=file_id,
        )
        last_id = archive.value("SELECT coalesce(max(reading_id), 0) FROM sightings")
        any_known = archive.value("SELECT count(*) FROM known")
        unknown = f"ANTI JOIN known k ON {same_reading} ORDER BY i.position" if any_known else ""
        # Without the join and the window, DuckDB stores the rows in their order on all cores.
        number = "row_number() OVER ()" if any_known else "position + 1"
        added: int = archive.value(
            f"""INSERT INTO {series.table} BY NAME
            SELECT $last_id::BIGINT + {number} AS reading_id, $file_id AS file_id, * EXCLUDE position
            FROM (SELECT {given}, sheet, line, i.position FROM incoming i {unknown})""",
            last_id=last_id,
            file_id=file_id,
        )
    archive.execute(
        f"""INSERT INTO sightings SELECT reading_id, file_id, sheet, line, NULL, line, NULL FROM {series.table}
        WHERE reading_id > $last_id""",
        last_id=last_id,
    )
    if added or superseded:
        _mark_pending(archive, series, last_id)
    return added, superseded


def _gather_known(archive: Archive, series: Series, origin: Origin, rows: pd.DataFrame) -> None:
    """Fill `known` with the current readings that this file could repeat or correct."""
    path, options = origin.stored_path(archive), origin.stored_options
    earlier = archive.rows(
        "SELECT file_id, sha256, options FROM files WHERE role = $role AND path = $path AND problem IS NULL",
        role=origin.role,
        path=path,
    )
    # Read again under another time zone, date order or name, its readings move. The first ones must not stay too.
    part = _part(origin.role, path, options)
    misread = [file for file in earlier if file[2] != options and _part(origin.role, path, file[2]) == part]
    same_content = [file_id for file_id, sha256, _ in misread if sha256 == origin.sha256]
    rezoned = any(json.loads(former).get("timezone", "UTC") != origin.options.timezone for *_, former in misread)
    shift = WIDEST_ZONE_SHIFT if rezoned else timedelta(0)
    archive.execute(
        f"""CREATE OR REPLACE TEMP TABLE known AS
        WITH standing AS (FROM sightings WHERE withdrawn_by IS NULL AND file_id IN (SELECT unnest($earlier::INT[])))
        SELECT r.*, s.file_id AS sighted_in, s.sheet AS sighted_sheet, s.file_id IS NOT NULL AS from_here,
               coalesce(s.file_id IN $misread::INT[], false) AS misread
        FROM {series.table} r ANTI JOIN superseded USING (reading_id) LEFT JOIN standing s USING (reading_id)
        WHERE r.time BETWEEN $first AND $last AND r.{series.name} IN (SELECT unnest($names))
              {f"OR s.file_id IN {same_content}" if same_content else ""}""",
        earlier=[file_id for file_id, *_ in earlier],
        misread=[file_id for file_id, *_ in misread],
        first=rows["time"].min().tz_localize("UTC") - shift,
        last=rows["time"].max().tz_localize("UTC") + shift,
        names=list(rows[series.name].unique()),
    )


def _withdraw(archive: Archive, series: Series, run_id: int, file_id: int) -> int:
    """Withdraw what this path gave before and now gives otherwise. Return how many readings that supersedes."""
    moment = [series.name, "time"]
    archive.execute(f"""
        CREATE OR REPLACE TEMP TABLE withdrawn AS
        SELECT reading_id, sighted_in, {series.name} AS name FROM known k
        WHERE from_here
          AND (misread OR EXISTS (FROM incoming i WHERE {_equal(moment)} AND i.sheet = k.sighted_sheet))
          AND NOT EXISTS (FROM incoming i WHERE {_equal([*moment, *series.identity, *series.carried])})
    """)
    archive.execute(
        """UPDATE sightings s SET withdrawn_by = $file_id FROM withdrawn w
        WHERE s.reading_id = w.reading_id AND s.file_id = w.sighted_in""",
        file_id=file_id,
    )
    superseded: int = archive.value(
        """INSERT INTO superseded SELECT DISTINCT reading_id, $run_id FROM withdrawn
        ANTI JOIN (FROM sightings WHERE withdrawn_by IS NULL) USING (reading_id)""",
        run_id=run_id,
    )
    archive.execute("DELETE FROM known WHERE reading_id IN (SELECT reading_id FROM superseded)")
    archive.execute("UPDATE known SET from_here = false WHERE reading_id IN (SELECT reading_id FROM withdrawn)")
    return superseded


def _mark_pending(archive: Archive, series: Series, last_id: int) -> None:
    touched = archive.column(
        f"SELECT {series.name} FROM {series.table} WHERE reading_id > $last_id UNION SELECT name FROM withdrawn",
        last_id=last_id,
    )
    kind = KINDS[series.kind]
    if series is kind.readings:
        archive.execute(
            """INSERT INTO subjects SELECT $kind, name, NULL, true
            FROM (SELECT unnest($touched) AS name EXCEPT SELECT name FROM subjects WHERE kind = $kind)""",
            kind=kind.kind,
            touched=touched,
        )
    archive.execute(
        "UPDATE subjects SET pending = true WHERE kind = $kind AND ($everything OR name IN (SELECT unnest($touched)))",
        kind=kind.kind,
        everything=not kind.independent or "" in touched,  # weather with no name is the whole fleet's
        touched=touched,
    )


def _add_register(archive: Archive, file_id: int, role: str, rows: pd.DataFrame) -> int:
    table = f"{KIND_OF_ROLE[role].kind}_{role}"
    archive.insert(table, rows.filter(archive.column(f"DESCRIBE {table}")), file_id=file_id)
    return len(rows)


def _distinct(rows: pd.DataFrame, series: Series) -> pd.DataFrame:
    """Each reading once, in order of name and time, which compresses well and lets queries skip other names."""
    names, times = rows[series.name].cat.codes.to_numpy(), rows["time"].to_numpy().view(np.int64)
    order = np.lexsort((times, names))
    same_moment = (np.diff(names[order]) == 0) & (np.diff(times[order]) == 0)
    shared = np.flatnonzero(np.r_[False, same_moment] | np.r_[same_moment, False])
    repeats = rows.iloc[order[shared]].duplicated([series.name, "time", *series.identity]).to_numpy()
    return rows.take(np.delete(order, shared[repeats]))


def _with_channels(rows: pd.DataFrame, channels: list[str]) -> pd.DataFrame:
    """Telemetry goes by number: its headings are users' text, and may differ only in case."""
    numbered = rows.rename(columns={channel: f"channel_{number}" for number, channel in enumerate(channels)})
    return numbered.assign(position=np.arange(len(rows), dtype=np.int32))


def _telemetry_sql(channels: list[str]) -> str:
    if not channels:
        return "NULL::JSON"
    keys = [quoted(json.dumps(channel, ensure_ascii=False) + ":") for channel in channels]
    pairs = ", ".join(f"{key} || to_json(channel_{at})" for at, key in enumerate(keys))
    return f"'{{' || concat_ws(',', {pairs}) || '}}'"


def _equal(columns: list[str]) -> str:
    return " AND ".join(f'i."{column}" IS NOT DISTINCT FROM k."{column}"' for column in columns)


def _part(role: str, path: str, options: str) -> str:
    """Which part of which file was read."""
    if role not in SERIES:
        return role  # there is one register, whatever its path
    chosen = json.loads(options)
    return json.dumps([role, path, *(chosen.get(key) for key in SELECTING), chosen.get("map", {}).get("value")])


def _described(archive: Archive, origin: Origin) -> dict[str, str]:
    return {
        "role": origin.role,
        "path": origin.stored_path(archive),
        "sha256": origin.sha256,
        "options": origin.stored_options,
    }


def _next_file_id(archive: Archive) -> int:
    file_id: int = archive.value("SELECT coalesce(max(file_id), 0) + 1 FROM files")
    return file_id
