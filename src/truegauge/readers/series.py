"""Guards against the worst misread of a long table: several points or buoys taken for one."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from truegauge.readers import headings
from truegauge.readers.channels import DRY
from truegauge.readers.grid import Grid
from truegauge.readers.numbers import PLACEHOLDER
from truegauge.readers.sheet import SheetError, distinct
from truegauge.readers.times import looks_like_clock, looks_like_date

SAMPLED_TIMES = 500
ABOUT_THE_ROW = re.compile(r"status|state|qual|flag|qc|mode|fix|valid|状态|质量")


def refuse_hidden_names(grid: Grid, role: str, series: np.ndarray, times: np.ndarray) -> None:
    """Stop if one series has several rows at most times, and a column that was not read tells them apart."""
    values = grid.find("value")
    columns = [column for column in grid.free() if column not in values and _may_name(grid, column)]
    if not columns or (times[1:] > times[:-1]).all():
        return
    chosen = times[:: max(1, len(times) // SAMPLED_TIMES)]
    rows = np.flatnonzero(pd.Series(times, copy=False).isin(chosen).to_numpy() & grid.kept)
    moments = pd.DataFrame({"name": series[rows], "time": times[rows]})
    repeats = moments.duplicated().sum()
    if repeats < max(2, 0.1 * len(rows)):
        return
    for column in sorted(columns, key=grid.is_numeric):
        codes, texts = distinct(grid.cells(column).take(rows))
        few = len(texts) <= max(len(rows) / 2, 0 if grid.is_numeric(column) else np.inf)
        if few and moments.assign(other=codes).duplicated().sum() <= repeats / 2:
            raise _part_of_name(grid, role, column, f"times repeat, and {grid.label(column)!r} tells those rows apart")


def refuse_mixed_channels(grid: Grid, names: pd.Categorical) -> None:
    """Stop if one point has readings of several quantities, directions or units."""
    for column in grid.find("channel"):
        if not grid.is_numeric(column):
            codes, _ = distinct(pc.utf8_lower(grid.cells(column)))
            given = grid.kept & (codes >= 0)
            pairs = pd.Series(names.codes[given].astype(np.int64) << 32 | codes[given]).value_counts()
            if (pairs.index[pairs > 1] // 2**32).has_duplicates:
                raise _part_of_name(grid, "point", column, f"a point has more than one {grid.label(column)!r}")


def renamed_apart(grid: Grid, names: pd.Categorical, ids: pd.Categorical, form: str) -> pd.Categorical:
    """A name that goes with several ids takes the id too, in this form. Where none does, `names` is given back."""
    codes, pairs = pd.factorize(names.codes.astype(np.int64) << 32 | (ids.codes.astype(np.int64) + 1))
    name_of, id_of = pairs >> 32, (pairs & 0xFFFFFFFF) - 1
    counted = (np.bincount(codes[grid.kept], minlength=len(pairs)) > 0) & (id_of >= 0) & (name_of >= 0)
    shared = counted & (np.bincount(name_of[counted], minlength=len(names.categories))[name_of] > 1)
    if not shared.any():
        return names
    renamed = pd.Categorical.from_codes(name_of, names.categories).astype(object)
    for pair in np.flatnonzero(shared):
        renamed[pair] = form.format(renamed[pair], ids.categories[id_of[pair]])
    examples = ", ".join(sorted(renamed[shared])[:4])
    grid.notes.append(f"One name goes with several ids, so these are kept apart: {examples}.")
    return pd.Categorical(pd.array(renamed, dtype="str")).take(codes)


def _part_of_name(grid: Grid, role: str, column: int, problem: str) -> SheetError:
    joined = "+".join(map(grid.label, [*grid.used.get(role, []), column]))
    return grid.error(f"{problem}. If it is part of the name, give --map {role}={joined}; if not, --layout long.")


def unread_labels(grid: Grid) -> dict[int, np.ndarray]:
    """The codes of each unread text column that sorts all rows into a few groups, as a column of names does."""
    labels = {}
    for column in grid.free():
        if _may_name(grid, column) and not grid.is_numeric(column):
            if grid.headings[column].endswith("_cd"):  # an agency's mark on the value beside it
                continue
            codes = distinct(grid.cells(column))[0][grid.kept]
            if (codes >= 0).all() and 2 <= len(pd.unique(codes)) <= max(2, len(codes) / 2):
                labels[column] = codes
    return labels


def _may_name(grid: Grid, column: int) -> bool:
    heading = grid.headings[column]
    coded = headings.is_identifier(heading) or headings.spaced(heading).endswith(("code", " cd"))
    if (headings.why_no_point(heading) and not coded) or ABOUT_THE_ROW.search(headings.folded(heading)):
        return False
    sample = grid.sample(column)
    if not sample or headings.is_a(heading, "source", "off_position"):
        return False
    if grid.is_numeric(column):
        return sum(cell.isdigit() for cell in sample) > 0.9 * len(sample)
    no_name = re.compile(f"{PLACEHOLDER}|{DRY.removeprefix('(?i)')}")
    return not any(looks_like_date(cell) or looks_like_clock(cell) or no_name.search(cell) for cell in sample)
