"""Readings with a row for each time and columns for each point or buoy, made a part at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from truegauge.archive.export.excel import DRY, Sheet, require_fits, write_workbook
from truegauge.archive.export.tables import CELLS_AT_ONCE, format_of, write_table
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive, quoted
from truegauge.detectors.errors import InputError
from truegauge.detectors.flags import FLAG_NAMES, PASSED

MOST_CELLS = 1_000_000_000
READINGS_AT_ONCE = 1_000_000


def write_wide(archive: Archive, kind: Kind, flags: str, path: Path, zone: str) -> int:
    """Write the readings of a query in the format that the path names. Return the number of rows."""
    excel = format_of(path) == ".xlsx"
    with wide_sheet(archive, kind, flags, path, "truegauge") as sheet:
        if excel:
            return write_workbook(archive, [sheet], path, zone)[0]
        return write_table(archive, sheet.query, path, zone, sheet.headings)


@contextmanager
def wide_sheet(archive: Archive, kind: Kind, flags: str, path: Path, title: str) -> Iterator[Sheet]:
    """The wide table that is to be written to `path`. A second value at one time takes a row of its own.

    Each name has its values, its corrected value if any differs, and a note on each reading that is not plainly good.
    """
    import pyarrow.parquet

    flags = _with_optional_columns(archive, kind, flags)
    subjects = archive.rows(
        f"""SELECT {kind.name}, max(unit), bool_or(corrected <> {kind.values[0]}) FROM ({flags})
        GROUP BY ALL ORDER BY 1"""
    )
    headings, fields, notes = ["time"], list[list[str]](), {}
    for name, unit, corrected in subjects:
        own, first = [*kind.values, *["corrected"] * bool(corrected)], len(headings)
        labels = [name if column == "value" else f"{name} {column}" for column in own]
        headings += [*(f"{label} ({unit})" if unit else label for label in labels), f"{name} note"]
        notes[len(headings) - 1] = range(first, len(headings))
        fields.append([*own, "note"])
    _require_room(path, archive.value(f"SELECT count(DISTINCT time) FROM ({flags})"), len(headings))
    readings = archive.connection.sql(_in_order_of_time(kind, flags)).to_arrow_reader(READINGS_AT_ONCE)
    # Columns go by number, as SQL would take two names that differ only in case for one.
    columns = ["time", *(column for own in fields for column in own)]
    schema = pa.schema((f"column_{at}", readings.schema.field(column).type) for at, column in enumerate(columns))
    with TemporaryDirectory() as folder:
        scratch = Path(folder, "wide.parquet")
        with pyarrow.parquet.ParquetWriter(scratch, schema) as writer:
            for part in _whole_times(readings):
                for cells in _spread(part, fields, CELLS_AT_ONCE // len(columns)):
                    writer.write(pa.table(cells, schema=schema))
        yield Sheet(title, f"FROM read_parquet({quoted(str(scratch))})", headings, notes)


def _with_optional_columns(archive: Archive, kind: Kind, flags: str) -> str:
    """Fixes have no unit or correction, and are never dry."""
    held = archive.column(f"DESCRIBE {flags}")
    defaults = {"unit": "NULL::VARCHAR", "corrected": "NULL::DOUBLE", "dry": "false", "read_as": kind.name}
    defaults["moment"] = "time"  # they differ where the rows are days
    added = "".join(f", {default} AS {column}" for column, default in defaults.items() if column not in held)
    return f"SELECT *{added} FROM ({flags})"


def _require_room(path: Path, rows: int, columns: int) -> None:
    if path.suffix.lower() == ".xlsx":
        require_fits(path, rows, columns)
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"{path}: {rows:,} rows by {columns:,} columns pass {MOST_CELLS:,} cells. "
            "Export it without --wide, or choose a part with --from, --to or --only."
        )


def _in_order_of_time(kind: Kind, flags: str) -> str:
    name, values = kind.name, ", ".join(kind.values)
    states = " ".join(f"WHEN {flag} THEN '{state}: ' || reason" for flag, state in FLAG_NAMES.items() if flag != PASSED)
    return f"""
        WITH gauges AS (SELECT {name}, read_as, min(moment) AS since FROM ({flags}) GROUP BY ALL),
        subjects AS (
            SELECT *, dense_rank() OVER (ORDER BY {name}) - 1 AS subject,
                   lag(read_as) OVER (PARTITION BY {name} ORDER BY since, read_as) AS earlier
            FROM gauges
        )
        SELECT time, subject, {values}, corrected, nullif(concat_ws('; ',
            CASE flag {states} END,
            if(dry OR reason = 'dry', '{DRY}', NULL),
            if(moment = since, 'join: ' || read_as || ' follows ' || earlier, NULL)
        ), '') AS note
        FROM ({flags}) JOIN subjects USING ({name}, read_as) ORDER BY time, subject, moment, {values}"""


def _whole_times(readings: pa.RecordBatchReader) -> Iterator[pa.Table]:
    """The readings in parts that do not divide those of one time."""
    rest = readings.schema.empty_table()
    for batch in readings:
        part = pa.concat_tables([rest, pa.table(batch)])
        cut = pc.index(part["time"], part["time"][-1]).as_py()
        rest = part[cut:]
        if cut:
            yield part[:cut]
    if len(rest):
        yield rest


def _spread(part: pa.Table, fields: list[list[str]], rows_at_once: int) -> Iterator[list[pa.ChunkedArray]]:
    """The columns of the wide table for these readings, some rows at a time."""
    part = part.combine_chunks()
    time, subject, number = part["time"].to_numpy(), part["subject"].to_numpy(), np.arange(len(part))
    new_time = np.r_[True, time[1:] != time[:-1]]
    repeat = number - np.maximum.accumulate(number * (new_time | np.r_[True, subject[1:] != subject[:-1]]))
    heights = np.maximum.reduceat(repeat, np.flatnonzero(new_time)) + 1
    row = (heights.cumsum() - heights)[new_time.cumsum() - 1] + repeat
    order = np.argsort(row, kind="stable")
    for readings in np.split(order, np.searchsorted(row[order], np.arange(rows_at_once, heights.sum(), rows_at_once))):
        rows = row[readings] - row[readings[0]]
        cells = np.full((len(fields), rows[-1] + 1), -1)
        cells[subject[readings], rows] = readings
        columns = [part["time"].take(cells.max(axis=0))]
        for own, taken in zip(fields, cells, strict=True):
            places = pa.array(taken, mask=taken < 0)
            columns += [part[column].take(places) for column in own]
        yield columns
