"""Columns of the short tables in which a bad cell is an error: registers and decisions."""

import numpy as np
import pandas as pd

from truegauge.readers.grid import Grid
from truegauge.readers.sequence import to_utc
from truegauge.readers.sheet import SheetError, filled, matches
from truegauge.readers.texts import as_text, tidy_mmsi, tidy_name
from truegauge.readers.times import NOT_A_TIME
from truegauge.readers.timing import stamps_in, stated_zone

NOT_GIVEN = r"(?i)^([-/—–]+|n/?a|nan|nat|null|none|无)$"


def refuse(grid: Grid, rows: np.ndarray, problem: str) -> None:
    """Stop at the first of these rows."""
    if (rows := rows & grid.kept).any():
        row = int(rows.argmax())
        text = grid.body.part(slice(row, row + 1)).row_texts()[0].as_py()
        raise SheetError(f"in {text!r}, {problem}.", grid.body.lines[row])


def names_in(grid: Grid, role: str, *, optional: bool = False) -> pd.Categorical:
    refuse_ragged(grid)
    columns = grid.name_columns(role)
    if not columns and not optional:
        raise grid.lacks(role)
    if columns:
        refuse(grid, ~filled(grid.labels(columns[0])), f"there is no {role}. Name it")
    names = grid.names(columns)
    grid.select(names)
    return names


def refuse_ragged(grid: Grid) -> None:
    """Also sets comment lines aside, as they may hold any number of separators."""
    comments = matches(grid.cells(0), r"^#(\s|$)")
    for _, line, reason, _ in grid.rows_set_aside().itertuples(index=False):
        if not comments[grid.body.lines == line].any():
            raise SheetError(f"{reason}. Quote a cell that holds the separator, and end the last line.", line)
    grid.set_aside(comments, "a comment")


def texts_in(grid: Grid, role: str) -> pd.api.extensions.ExtensionArray:
    column = grid.take(role)
    if column is None:
        return pd.array([None] * len(grid), dtype="str")
    return pd.Series(as_text(grid.labels(column))).map(tidy_name, na_action="ignore").astype("str").array


def mmsis_in(grid: Grid) -> pd.api.extensions.ExtensionArray:
    mmsis = pd.Series(texts_in(grid, "mmsi")).map(lambda text: tidy_mmsi(text) or None, na_action="ignore")
    for column in grid.used.get("mmsi", []):
        refuse(grid, mmsis.isna().to_numpy() & _given(grid, column), "the MMSI is not nine digits. Mend it")
    return mmsis.astype("str").array


def numbers_in(grid: Grid, role: str) -> np.ndarray:
    column = grid.take(role)
    if column is None:
        return np.full(len(grid), np.nan)
    values = grid.numbers(column).values
    refuse(
        grid, np.isnan(values) & _given(grid, column), f"{grid.label(column)} is no number. Mend it or leave it blank"
    )
    return values


def times_in(grid: Grid, role: str, *, day_ends: bool = False) -> np.ndarray:
    """With `day_ends`, a date with no clock time gives its last instant instead of its first."""
    column = grid.take(role)
    if column is None:
        return np.full(len(grid), NOT_A_TIME)
    stamps = stamps_in(grid, grid.cells(column), [column])
    if day_ends:
        midnight = stamps.times == stamps.times.astype("datetime64[D]")
        days = midnight & ~stamps.absolute & ~matches(grid.cells(column), r"\d[:h时点]")
        stamps.times[days] += np.timedelta64(1, "D") - np.timedelta64(1, "us")
    times = to_utc(stamps, stated_zone(grid, [column]) or grid.options.zone)
    refuse(grid, np.isnat(times) & _given(grid, column), f"{grid.label(column)} is no date. Write one like 2020-04-03")
    return times


def _given(grid: Grid, column: int) -> np.ndarray:
    return filled(grid.cells(column)) & ~matches(grid.cells(column), NOT_GIVEN)
