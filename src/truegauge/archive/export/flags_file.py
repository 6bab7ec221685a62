"""All flags as one CSV file, made of pieces: the rows of one name in one span of time.

A piece that has not changed is copied from the earlier file, which is far quicker than writing its rows again.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from truegauge.archive import flag_counts
from truegauge.archive.export.files import draft_of, replacing
from truegauge.archive.export.queries import in_order
from truegauge.archive.export.tables import csv_header, write_rows
from truegauge.archive.flag_counts import SPAN, SPAN_OF_TIME
from truegauge.archive.inputs import among, between
from truegauge.archive.series import Kind
from truegauge.archive.store import Archive
from truegauge.detectors.stages import in_batches

ROWS_AT_ONCE = 1_500_000
# Besides the results and the decisions, only these tables bear on a row.
SHARED = ("adjustments", "units", "registers")


def write_flags(archive: Archive, kind: Kind, path: Path, zone: str) -> pd.DataFrame:
    """Write the file. Return its pieces, which `note_written` can keep for the next time."""
    pieces = _pieces(archive, kind, zone)
    with replacing(archive, path) as draft, draft_of(path) as scratch, ExitStack() as files:
        file, places = files.enter_context(draft.open("wb")), {}
        if path.is_file() and os.access(path, os.R_OK):
            earlier = files.enter_context(path.open("rb"))
            noted = "SELECT digest, (start, size) FROM written_flags WHERE stamp = $stamp"
            places = dict(archive.rows(noted, stamp=_stamp(earlier)))
        digests = pieces["digest"].tolist()
        changed = _rows_of(archive, kind, pieces.loc[[digest not in places for digest in digests]], scratch, zone)
        sizes = [file.write(csv_header(archive.column(f"DESCRIBE {kind.kind}_flags")).encode())]
        for digest in digests:
            if digest in places:
                start, size = places[digest]
                earlier.seek(start)
                sizes.append(file.write(earlier.read(size)))
            else:
                sizes.append(file.write(next(changed)))
        file.flush()
        return pieces.assign(start=np.cumsum(sizes)[:-1], size=sizes[1:], stamp=_stamp(file))


def note_written(archive: Archive, kind: Kind, pieces: pd.DataFrame) -> None:
    with archive.transaction():
        archive.execute("DELETE FROM written_flags WHERE kind = $kind", kind=kind.kind)
        archive.insert("written_flags", pieces[["stamp", "digest", "start", "size"]], kind=kind.kind)


def _pieces(archive: Archive, kind: Kind, zone: str) -> pd.DataFrame:
    """Each `name` and `span` in order, with its number of `readings` and a `digest` of all that its rows depend on."""
    shared = ", ".join(f"(SELECT bit_xor(hash(t)) FROM {table} t)" for table in SHARED)
    return archive.frame(
        f"""SELECT name, span, sum(readings)::BIGINT AS readings,
               hash(name, span, max(counted), max(decided), $about, {shared}) AS digest
        FROM {flag_counts.of(kind)} LEFT JOIN (
            SELECT r.{kind.name} AS name, {SPAN_OF_TIME} AS span, bit_xor(hash(o)) AS decided
            FROM overrides o JOIN {kind.kind}_results r USING (reading_id) GROUP BY ALL
        ) USING (name, span) GROUP BY name, span ORDER BY name, span""",
        about=f"{kind.kind} {zone} {version('truegauge')}",
    )


def _rows_of(archive: Archive, kind: Kind, pieces: pd.DataFrame, scratch: Path, zone: str) -> Iterator[memoryview]:
    """The text of each piece. A batch at a time is sorted in memory, so the time grows no faster than the rows."""
    for part in in_batches(pieces["readings"].tolist(), ROWS_AT_ONCE):
        batch = pieces.iloc[part]
        period = between(batch["span"].min() * SPAN, (batch["span"].max() + 1) * SPAN)
        rows = f"""FROM {kind.kind}_flags WHERE {period} AND {among(kind.name, batch["name"].unique().tolist())}
            AND ({kind.name}, {SPAN_OF_TIME}) IN (SELECT (name::VARCHAR, span) FROM pieces)"""
        with archive.holding("pieces", batch):
            write_rows(archive, in_order(kind, rows), scratch, zone, "\n")
        text = np.fromfile(scratch, np.uint8)
        quotes, ends = np.flatnonzero(text == ord('"')), np.flatnonzero(text == ord("\n"))
        ends = ends[quotes.searchsorted(ends) % 2 == 0] + 1  # a line end within quotes is part of a cell
        yield from (text.data[start:end] for start, end in pairwise(ends[np.r_[0, batch["readings"].cumsum()]]))


def _stamp(file: IO[bytes]) -> str:
    """It changes if anything else writes to the file."""
    status = os.fstat(file.fileno())
    return f"{status.st_size} {status.st_mtime_ns}"
