"""One table as a CSV, Parquet or Excel file."""

import csv
import io
from collections.abc import Sequence
from datetime import timezone
from pathlib import Path

import pyarrow as pa

from truegauge.archive.export.excel import Sheet, write_workbook
from truegauge.archive.export.files import replacing
from truegauge.archive.store import Archive, quoted
from truegauge.detectors.errors import InputError
from truegauge.readers.options import zone_of

FORMATS = (".csv", ".parquet", ".xlsx")
# A spreadsheet runs a CSV cell that starts like this, unless an apostrophe comes first.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# Without it, Excel reads UTF-8 as the local code page, and garbles names.
BYTE_ORDER_MARK = "\ufeff"
CELLS_AT_ONCE = 4_000_000


def format_of(path: Path) -> str:
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: the name must end in one of {', '.join(FORMATS)}.")
    return path.suffix.lower()


def write_table(archive: Archive, query: str, path: Path, zone: str, headings: Sequence[str] | None = None) -> int:
    """Write a query's rows in the format that the path names, with times in `zone`. Return how many."""
    suffix = format_of(path)
    if suffix == ".xlsx":
        return write_workbook(archive, [Sheet("truegauge", query, headings)], path, zone)[0]
    headings = headings or archive.column(f"DESCRIBE {query}")
    with replacing(archive, path) as draft:
        if suffix == ".csv":
            return write_rows(archive, query, draft, zone, csv_header(headings))
        return _write_parquet(archive, query, draft, zone, headings)


def csv_header(headings: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(f"'{name}" if name.startswith(FORMULA_STARTS) else name for name in headings)
    return BYTE_ORDER_MARK + line.getvalue().removesuffix("\r\n") + "\n"


def write_rows(archive: Archive, query: str, path: Path, zone: str, header: str) -> int:
    """Write a query's rows as CSV, after a header. Return how many."""
    columns = archive.rows(f"DESCRIBE {query}")
    cells = ", ".join(_as_csv_cell(f'"{column}"', sql_type, zone) for column, sql_type, *_ in columns)
    rows: int = archive.value(
        f"""COPY (SELECT {cells} FROM ({query})) TO {quoted(str(path))}
        (FORMAT csv, PRESERVE_ORDER, COMPRESSION none, HEADER false, PREFIX {quoted(header)}, SUFFIX E'\\n')"""
    )
    if not rows:  # the suffix would stand as an empty line
        path.write_text(header, encoding="utf-8", newline="")
    return rows


def _as_csv_cell(column: str, sql_type: str, zone: str) -> str:
    if sql_type == "VARCHAR" or sql_type.startswith("ENUM"):
        # Not IN: DuckDB makes a join of it, after which only one thread can write the rows in their order.
        starts = quoted("".join(FORMULA_STARTS))
        return f"if(contains({starts}, chr(ascii({column}::VARCHAR))), '''' || {column}, {column}::VARCHAR)"
    if sql_type != "TIMESTAMP WITH TIME ZONE":
        return column
    utc, minutes = f"make_timestamp(epoch_us({column}))", minutes_ahead(column, zone)
    offset = f"printf('%s%02d:%02d', if({minutes} < 0, '-', '+'), abs({minutes}) // 60, abs({minutes}) % 60)"
    return f"replace(({utc} + to_minutes({minutes}))::VARCHAR, ' ', 'T') || {offset}"


def minutes_ahead(column: str, zone: str) -> str:
    """SQL for how far the zone's clock is ahead of UTC at a time."""
    tzinfo = zone_of(zone)
    if isinstance(tzinfo, timezone):
        return f"({int(tzinfo.utcoffset(None).total_seconds()) // 60})"
    return f"(date_diff('second', make_timestamp(epoch_us({column})), timezone({quoted(zone)}, {column})) // 60)"


def _write_parquet(archive: Archive, query: str, path: Path, zone: str, headings: Sequence[str]) -> int:
    import pyarrow.parquet

    batches = archive.connection.sql(query).to_arrow_reader(CELLS_AT_ONCE // len(headings))
    zoned = pa.timestamp("us", zone_of(zone))
    schema = pa.schema(
        (heading, zoned if pa.types.is_timestamp(field.type) else field.type)
        for field, heading in zip(batches.schema, headings, strict=True)
    )
    rows = 0
    with pyarrow.parquet.ParquetWriter(path, schema, compression="zstd") as writer:
        for batch in batches:
            writer.write(pa.record_batch(batch.columns, schema=schema))
            rows += len(batch)
    return rows
