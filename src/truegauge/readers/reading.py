"""The one way through a file: open it, read each sheet that holds a table, and join what they gave."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from pandas.api.types import union_categoricals

from truegauge.readers.formats import BINARY, across, open_book, read_bytes
from truegauge.readers.grid import Grid
from truegauge.readers.options import ReadOptions
from truegauge.readers.sheet import UNSAVED, NoTableError, SheetError
from truegauge.readers.table import Layout, SheetLayout, Table
from truegauge.readers.texts import tidy_name

# A sheet named so is a page of the file, or a period. Any other name is that of its point or buoy.
NAMES_NO_POINT = re.compile(
    r"(sheet|table|tabelle|feuil|hoja|planilha|foglio|blad|лист|工作表)? ?\d?|(sheet|工作表) ?\d+"
    r"|data|readings|export|数据"
    r"|(19|20)\d\d([-_. 年]?\d\d?)?[年月]?|\d\d?月|q[1-4].*"
    r"|(jan|feb|mar|apr|may|june?|july?|aug|sept?|oct|nov|dec)(uary|ruary|ch|il|ust|ember|ober)?[-_ ]?\d*",
    re.IGNORECASE,
)


@dataclass
class Part:
    """What one sheet gave."""

    rows: pd.DataFrame
    set_aside: pd.DataFrame
    layout: SheetLayout
    ignored: dict[str, str]
    named: bool
    logger: str
    notes: list[str]


def read_table(
    path: Path,
    options: ReadOptions,
    roles: Sequence[str],
    tidy: Callable[[Grid], pd.DataFrame],
    *,
    content: bytes | None = None,
    preview: bool = False,
) -> Table:
    """Read each sheet with `tidy`, whose first column holds the names. `roles` are the columns that mark the header."""
    parts: list[Part] = []
    skipped: dict[str, tuple[int, SheetError]] = {}
    with _naming(path):
        book = open_book(read_bytes(path, preview=preview) if content is None else content, options, preview=preview)
        for sheet in book.sheets:
            tab = sheet.name if book.size > 1 and not NAMES_NO_POINT.fullmatch(sheet.name.strip()) else ""
            if {"time", "value"} <= {*roles} and len(sheet) and not sheet.facts.headings:
                sheet = across.as_long(sheet)
            try:
                parts.append(_part(Grid(sheet, options, roles, stem_of(path), tab), tidy))
            except SheetError as error:
                # A text file may hold several tables too, and one with no readings need not stop the others.
                if not isinstance(error, NoTableError) or (options.sheet and book.size > 1):
                    raise error.placed(path, sheet.name) from None
                skipped[sheet.name or f"at line {error.line}"] = (len(sheet), error)
    if not parts:
        name = max(skipped, key=lambda name: skipped[name][0], default="")
        raise (skipped[name][1] if skipped else SheetError("it has no table.")).placed(
            path, name.partition("at line")[0]
        )
    if "time" in parts[0].rows and parts[0].layout.sheet:
        _part_namesakes(parts)
    ignored = {f"sheet {name}": str(error) for name, (_, error) in skipped.items()}
    for part in parts:
        prefix = f"{part.layout.sheet}: " if len(parts) > 1 and part.layout.sheet else ""
        ignored |= {prefix + column: why for column, why in part.ignored.items()}
    rows = stacked([part.rows for part in parts])
    notes = (*_guess(rows, book.guessed), *dict.fromkeys(note for part in parts for note in part.notes))
    named, logger = all(part.named for part in parts), parts[0].logger if len(parts) == 1 else ""
    layout = Layout(book.format, tuple(part.layout for part in parts), named, ignored, logger, notes)
    return Table(rows, stacked([part.set_aside for part in parts]), layout)


def require_opens(path: Path, options: ReadOptions) -> None:
    """Refuse a file whose size or first bytes already show that it cannot be read."""
    with _naming(path):
        content = read_bytes(path, preview=True)
        if content[:4] in BINARY or not content:
            open_book(content, options, preview=True)


def stem_of(path: Path) -> str:
    """Bytes of a name that are not UTF-8 reach Python as surrogates, which no output can hold: take them as Latin-1."""
    stem = Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem
    return re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), stem)


def _guess(rows: pd.DataFrame, encoding: str) -> list[str]:
    """A wrong guess at the encoding shows only in the names."""
    names = [name for name in rows.iloc[:, 0].cat.categories if not name.isascii()] if encoding else []
    if not names:
        return []
    shown = ", ".join(names[:5]) + ", ..." * (len(names) > 5)
    return [
        f"Its encoding was guessed to be {encoding}, which gives the names {shown}. If they are wrong, give --encoding."
    ]


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except SheetError as error:
        raise error.placed(path) from None


def _part(grid: Grid, tidy: Callable[[Grid], pd.DataFrame]) -> Part:
    try:
        rows, set_aside = tidy(grid), grid.rows_set_aside()
    except NoTableError:
        _refuse_unsaved(grid)
        raise
    _refuse_unsaved(grid)
    if rows.empty:
        first = set_aside.iloc[0]
        problem = f"no row gave a reading; this one was set aside ({first['reason']})"
        raise NoTableError(f"{problem}. `truegauge inspect` shows how a file is read.", first["line"])
    return Part(
        rows,
        set_aside,
        grid.layout(),
        grid.columns_ignored(),
        not (grid.uses_owner and grid.owner_is_stem),
        grid.logger,
        grid.notes,
    )


def _refuse_unsaved(grid: Grid) -> None:
    """Read as blank, a column of formulas that were never worked out would vanish."""
    if grid.body.delimiter or "time" not in grid.used:
        return
    unread = [column for column, why in grid.ignored.items() if why == "no numbers"]
    for column in [*(column for columns in grid.used.values() for column in columns), *unread]:
        rows = pc.fill_null(pc.equal(grid.cells(column), UNSAVED), False).to_numpy()
        if (rows := rows & (grid.kept | (column in grid.used["time"]))).any():
            problem = f"the formulas under {grid.label(column)!r} have no saved value"
            raise SheetError(
                f"{problem}. Open the workbook in a spreadsheet and save it.", grid.body.lines[rows.argmax()]
            )


def _part_namesakes(parts: list[Part]) -> None:
    """Sheets of different periods continue a point. The same heading over the same period is another point."""
    unnamed = [part for part in parts if part.layout.shape == "wide" or not part.named]
    if len(unnamed) < 2:
        return
    name = parts[0].rows.columns[0]
    spans = pd.concat(part.rows.groupby(name, observed=True)["time"].agg(["min", "max"]) for part in unnamed)
    shared = set()
    for heading, span in spans.groupby(level=0, observed=True):
        span = span.sort_values("min")
        overlap = np.minimum(span["max"].cummax().shift(), span["max"]) - span["min"]
        if (overlap > (span["max"] - span["min"]) / 2).any() and not _agree(unnamed, name, heading):
            shared.add(heading)
    for part in unnamed:
        renamed = {heading: f"{tidy_name(part.layout.sheet)} {heading}" for heading in shared}
        part.rows[name] = part.rows[name].cat.rename_categories(renamed)


def _agree(parts: list[Part], name: str, heading: str) -> bool:
    """Whether the sheets copy one series, as each may copy the reservoir level."""
    rows = pd.concat(part.rows[part.rows[name] == heading] for part in parts)
    values = rows.groupby("time")["value" if "value" in rows else "lat"].agg(["size", "nunique"]).query("size > 1")
    return len(values) > 0 and (values["nunique"] <= 1).mean() > 0.9


def stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    """One under another. Text stays in categories, also in a column that only some of them have."""
    if len(frames) == 1:
        return frames[0]
    texts = {name for frame in frames for name, dtype in frame.dtypes.items() if dtype == "category"}
    columns: dict[str, object] = {}
    for name in dict.fromkeys(name for frame in frames for name in frame.columns):
        pieces = [
            frame[name] if name in frame else pd.Series(index=frame.index, dtype=_dtype(frames, name))
            for frame in frames
        ]
        if name in texts:
            pieces = [
                piece if piece.dtype == "category" else piece.astype("str").astype("category") for piece in pieces
            ]
        columns[name] = union_categoricals(pieces) if name in texts else pd.concat(pieces, ignore_index=True)
    return pd.DataFrame(columns, copy=False)


def _dtype(frames: list[pd.DataFrame], name: str) -> object:
    return next(frame[name].dtype for frame in frames if name in frame)
