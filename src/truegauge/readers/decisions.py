"""A reviewer's decisions, as the report saves them or as typed into a spreadsheet."""

from pathlib import Path

import numpy as np
import pandas as pd

from truegauge.detectors.flags import FLAG_NAMES
from truegauge.readers.grid import Grid
from truegauge.readers.options import ReadOptions
from truegauge.readers.reading import read_table
from truegauge.readers.strict import numbers_in, refuse, refuse_ragged, texts_in, times_in
from truegauge.readers.table import Table

DECISIONS = {"accept": "accept", "accepted": "accept", "接受": "accept"}
DECISIONS |= {"reject": "reject", "rejected": "reject", "剔除": "reject"}


def read_decisions(path: Path, options: ReadOptions) -> Table:
    """Columns name, start, end, decision, who and why; and flag, value and run, NA where not given."""
    return read_table(path, options, ("point", "buoy", "start", "end", "decision", "who", "why"), _tidy_decisions)


def _tidy_decisions(grid: Grid) -> pd.DataFrame:
    refuse_ragged(grid)
    names = pd.Series(texts_in(grid, "point")).fillna(pd.Series(texts_in(grid, "buoy")))
    start, end = times_in(grid, "start"), times_in(grid, "end", day_ends=True)
    end = np.where(np.isnat(end), times_in(grid, "start", day_ends=True), end)
    decision = pd.Series(texts_in(grid, "decision")).str.casefold().map(DECISIONS).astype("str")
    signed = {role: texts_in(grid, role) for role in ("who", "why")}
    for role in ("buoy" if "buoy" in grid.used else "point", "start", "decision", *signed):
        if role not in grid.used:
            raise grid.lacks(role)
    flag, value, run = (numbers_in(grid, role) for role in ("flag", "value", "run"))
    for rows, problem in (
        (names.isna(), "there is no point or buoy. Name it"),
        (np.isnat(start), "there is no start. Give the time of the first reading"),
        (end < start, "the end is before the start. Swap them"),
        (decision.isna(), "the decision is neither accept nor reject. Write one of them, or drop the row"),
        *((pd.isna(texts), f"{role} is blank. Fill it in") for role, texts in signed.items()),
        (~np.isnan(flag) & ~np.isin(flag, list(FLAG_NAMES)), "the flag is unknown"),
        ((run % 1 > 0) | (np.abs(run) > 2**31), "the run is no run's number"),
    ):
        refuse(grid, np.asarray(rows), problem)
    flag, run = (pd.array(np.where(grid.kept, column, np.nan), dtype="Int64") for column in (flag, run))
    seen = {"flag": flag, "value": value, "run": run}
    decided = {"name": pd.Categorical(names), "start": start, "end": end, "decision": decision.array}
    return grid.frame(decided | signed | seen)
