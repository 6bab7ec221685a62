"""Tables out of the archive, as CSV, Parquet or Excel. A file appears whole or not at all."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timezone
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from truegauge.archive.history import flags_as_of
from truegauge.archive.publication import Scope
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive, quoted
from truegauge.detectors.errors import InputError
from truegauge.detectors.flags import GROSS_ERROR, MISSING
from truegauge.readers.options import zone_of

FORMATS = (".csv", ".parquet", ".xlsx")
EXCEL_ROWS, EXCEL_COLUMNS = 1_048_575, 16_384
MOST_WIDE_CELLS = 200_000_000
# A spreadsheet runs a CSV cell that starts like this, unless an apostrophe comes first.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def replacing(archive: Archive, path: Path) -> Iterator[Path]:
    """Give a path to write to, and move it over `path` once it is complete."""
    sources = {archive.path.resolve().parent / source for source in archive.column("SELECT DISTINCT path FROM files")}
    if path.resolve() in {archive.path.resolve(), *sources}:
        raise InputError(f"{path} holds raw readings, and will not be overwritten. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}.")
    draft = path.with_name(f".{path.name}.part")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def flags_query(archive: Archive, kind: Kind, scope: Scope, *, kept: bool = False, as_of: int | None = None) -> str:
    flags = f"FROM {kind.kind}_flags" if as_of is None else flags_as_of(archive, kind, as_of)
    only_kept = f"AND flag NOT IN ({GROSS_ERROR}, {MISSING})" if kept else ""
    order = ", ".join([kind.name, "time", *kind.values])
    return f"FROM ({flags}) WHERE {scope.holds(kind.name)} {only_kept} ORDER BY {order}"


def write_table(archive: Archive, query: str, path: Path, zone: str, headings: list[str] | None = None) -> int:
    """Write a query's rows in the format that the path names, with times in `zone`. Return how many."""
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise InputError(f"{path}: the name must end in one of {', '.join(FORMATS)}.")
    with replacing(archive, path) as draft:
        if suffix == ".csv":
            return _write_csv(archive, query, draft, zone, headings)
        if suffix == ".xlsx":
            rows, columns = archive.value(f"SELECT count(*) FROM ({query})"), len(archive.column(f"DESCRIBE {query}"))
            if rows > EXCEL_ROWS or columns > EXCEL_COLUMNS:
                raise InputError(
                    f"{path}: {rows:,} rows by {columns:,} columns do not fit an Excel sheet. "
                    "Choose a period with --from and --to, or write .csv or .parquet."
                )
        write = _write_excel if suffix == ".xlsx" else _write_parquet
        return write(_batches(archive, query, zone, headings), draft)


def write_wide(archive: Archive, kind: Kind, query: str, path: Path, zone: str) -> int:
    """Write a row for each time and a column for each point. A conflicting value takes a row of its own."""
    long = archive.frame(f"SELECT {kind.name}, time, {', '.join(kind.values)} FROM ({query})")
    repeat = long.groupby([kind.name, "time"], observed=True).cumcount()
    rows = pd.DataFrame({"time": long["time"], "repeat": repeat}).groupby(["time", "repeat"])
    names = long[kind.name].cat.categories
    if rows.ngroups * len(names) * len(kind.values) > MOST_WIDE_CELLS:
        raise InputError(f"{path}: a wide table would pass {MOST_WIDE_CELLS:,} cells. Export it long, or in parts.")
    cells = np.full((len(names), len(kind.values), rows.ngroups), np.nan)
    cells[long[kind.name].cat.codes, :, rows.ngroup()] = long[list(kind.values)]
    headings = [name if len(kind.values) == 1 else f"{name} {value}" for name in names for value in kind.values]
    # Columns go by number, as SQL would take two names that differ only in case for one.
    wide = pd.DataFrame(cells.reshape(len(headings), rows.ngroups).T).add_prefix("column_")
    wide.insert(0, "time", rows.size().index.get_level_values("time"))
    with archive.holding("wide", wide):
        return write_table(archive, "FROM wide", path, zone, ["time", *headings])


def _write_csv(archive: Archive, query: str, path: Path, zone: str, headings: list[str] | None) -> int:
    columns = archive.rows(f"DESCRIBE {query}")
    cells = ", ".join(_as_csv_cell(f'"{column}"', sql_type, zone) for column, sql_type, *_ in columns)
    names = [f"'{name}" if name.startswith(FORMULA_STARTS) else name for name in headings or [c[0] for c in columns]]
    header = io.StringIO()
    pd.DataFrame(columns=names).to_csv(header, index=False, lineterminator="\n")
    rows: int = archive.value(
        f"""COPY (SELECT {cells} FROM ({query})) TO {quoted(str(path))}
        (FORMAT csv, PRESERVE_ORDER, COMPRESSION none, HEADER false,
        PREFIX {quoted(header.getvalue())}, SUFFIX E'\\n')"""
    )
    if not rows:  # the suffix would stand as an empty line
        path.write_text(header.getvalue(), encoding="utf-8", newline="")
    return rows


def _as_csv_cell(column: str, sql_type: str, zone: str) -> str:
    if sql_type == "VARCHAR" or sql_type.startswith("ENUM"):
        # Not IN: DuckDB makes a join of it, after which only one thread can write the rows in their order.
        starts = quoted("".join(FORMULA_STARTS))
        return f"if(contains({starts}, chr(ascii({column}::VARCHAR))), '''' || {column}, {column}::VARCHAR)"
    if sql_type != "TIMESTAMP WITH TIME ZONE":
        return column
    utc, tzinfo = f"make_timestamp(epoch_us({column}))", zone_of(zone)
    if isinstance(tzinfo, timezone):
        seconds = str(int(tzinfo.utcoffset(None).total_seconds()))
    else:
        seconds = f"date_diff('second', {utc}, timezone({quoted(zone)}, {column}))"
    minutes = f"({seconds} // 60)"
    offset = f"printf('%s%02d:%02d', if({minutes} < 0, '-', '+'), abs({minutes}) // 60, abs({minutes}) % 60)"
    return f"replace(({utc} + to_minutes({minutes}))::VARCHAR, ' ', 'T') || {offset}"


def _batches(archive: Archive, query: str, zone: str, headings: list[str] | None) -> pa.RecordBatchReader:
    reader = archive.connection.sql(query).to_arrow_reader(250_000)
    zoned = pa.timestamp("us", zone_of(zone))
    fields = [field.with_type(zoned) if pa.types.is_timestamp(field.type) else field for field in reader.schema]
    schema = pa.schema(
        field.with_name(name) for field, name in zip(fields, headings or reader.schema.names, strict=True)
    )
    return pa.RecordBatchReader.from_batches(
        schema, (pa.record_batch(batch.columns, schema=schema) for batch in reader)
    )


def _write_parquet(batches: pa.RecordBatchReader, path: Path) -> int:
    import pyarrow.parquet

    rows = 0
    with pyarrow.parquet.ParquetWriter(path, batches.schema, compression="zstd") as writer:
        for batch in batches:
            writer.write(batch)
            rows += len(batch)
    return rows


def _write_excel(batches: pa.RecordBatchReader, path: Path) -> int:
    import xlsxwriter

    options = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "remove_timezone": True,  # Excel has no zones, so times are the site's wall clock
        "default_date_format": "yyyy-mm-dd hh:mm:ss",
    }
    rows = 0
    with path.open("wb") as file, xlsxwriter.Workbook(file, options) as workbook:
        sheet = workbook.add_worksheet("truegauge")
        # The general `write` takes {=...} for a formula whatever the options say.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(batches.schema) - 1, 19)
        sheet.write_row(0, 0, batches.schema.names)
        for batch in batches:
            for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                rows += 1
                sheet.write_row(rows, 0, cells)
    return rows
