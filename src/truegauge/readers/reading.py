"""The one way through a file: open it, read each sheet that holds a table, and join what they gave."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from truegauge.readers.formats import open_book
from truegauge.readers.grid import Grid, tidy_name
from truegauge.readers.options import ReadOptions
from truegauge.readers.sheet import NoTableError, SheetError
from truegauge.readers.table import Layout, SheetLayout, Table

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
    parts, skipped = [], {}
    with _naming(path):
        book = open_book(path, options, content=content, preview=preview)
        for sheet in book.sheets:
            named_by_sheet = book.size > 1 and not NAMES_NO_POINT.fullmatch(sheet.name.strip())
            given = options.name or (sheet.name if named_by_sheet else "")
            try:
                grid = Grid(sheet, options, roles, tidy_name(given or stem_of(path)))
                parts.append(_part(grid, tidy, named=bool(given)))
            except SheetError as error:
                if not isinstance(error, NoTableError) or book.size == 1 or options.sheet:
                    raise error.placed(path, sheet.name) from None
                skipped[sheet.name] = (len(sheet), error)
    if not parts:
        name = max(skipped, key=lambda name: skipped[name][0], default="")
        raise (skipped[name][1] if skipped else SheetError("it has no worksheet.")).placed(path, name)
    if "time" in parts[0].rows:
        _part_namesakes(parts)
    ignored = {f"sheet {name}": str(error) for name, (_, error) in skipped.items()}
    for part in parts:
        prefix = f"{part.layout.sheet}: " if len(parts) > 1 else ""
        ignored |= {prefix + column: why for column, why in part.ignored.items()}
    notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))
    named = all(part.named for part in parts)
    layout = Layout(book.format, tuple(part.layout for part in parts), named, ignored, notes)
    return Table(_stacked([part.rows for part in parts]), _stacked([part.set_aside for part in parts]), layout)


def require_opens(path: Path, options: ReadOptions) -> None:
    """Refuse a file whose size or first bytes already show that it cannot be read."""
    with _naming(path):
        open_book(path, options, preview=True)


def stem_of(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except SheetError as error:
        raise error.placed(path) from None


def _part(grid: Grid, tidy: Callable[[Grid], pd.DataFrame], *, named: bool) -> Part:
    rows, set_aside = tidy(grid), grid.rows_set_aside()
    if rows.empty:
        first = set_aside.iloc[0]
        problem = f"no row gave a reading; this one was set aside ({first['reason']})"
        raise NoTableError(f"{problem}. `truegauge inspect` shows how a file is read.", first["line"])
    return Part(rows, set_aside, grid.layout(), grid.columns_ignored(), named or not grid.uses_owner, grid.notes)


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


def _stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    if len(frames) == 1:
        return frames[0]
    names = frames[0].select_dtypes("category").columns
    stacked = pd.concat([frame.drop(columns=names) for frame in frames], ignore_index=True)
    stacked = stacked.assign(**{name: union_categoricals([frame[name] for frame in frames]) for name in names})
    return stacked[list(dict.fromkeys([*frames[0].columns, *stacked.columns]))]
