"""Parquet files. The column names count as line 1."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa

from truegauge.readers import sheet as limits
from truegauge.readers.options import ReadOptions
from truegauge.readers.sheet import Book, Cells, Sheet, check_size


def read(content: bytes, options: ReadOptions, *, preview: bool) -> Book:
    import pyarrow.parquet as pq

    stored = pq.ParquetFile(pa.BufferReader(content))
    names, count = stored.schema_arrow.names, stored.metadata.num_rows
    check_size(count, len(names))
    partial = preview and count * len(names) > limits.PREVIEW_CELLS
    table = pa.table(next(stored.iter_batches(limits.PREVIEW_CELLS // len(names)))) if partial else stored.read()
    columns = map(_cells, table.schema, table.columns)
    return Book("Parquet", [Sheet.of("", columns, np.arange(1, len(table) + 2), partial=partial)])


def _cells(field: pa.Field, column: pa.ChunkedArray) -> Cells:
    if frequency := _period(field):
        counts = column.cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
        column = pa.chunked_array([pa.array(pd.PeriodIndex.from_ordinals(counts, freq=frequency).to_timestamp())])
    if pa.types.is_nested(column.type):
        column = pa.chunked_array([pa.nulls(len(column))])
    elif pa.types.is_timestamp(column.type):
        column = column.cast(pa.timestamp("us", column.type.tz), safe=False)
    heading = "" if field.name.startswith("__index_level_") else field.name
    return pa.chunked_array([pa.array([heading]), *column.cast(pa.string()).chunks])


def _period(field: pa.Field) -> str | None:
    """pandas stores a period as a count since 1970. Arrow knows the type only once pandas has registered it."""
    metadata = field.metadata or {}
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        return str(json.loads(metadata[b"ARROW:extension:metadata"])["freq"])
    return getattr(field.type, "freq", None)
