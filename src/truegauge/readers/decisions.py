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
DECISIONS |= {"acknowledge": "acknowledge", "acknowledged": "acknowledge", "知悉": "acknowledge"}
HEADINGS = ("matter", "point", "buoy", "start", "end", "decision", "who", "why")


def read_decisions(path: Path, options: ReadOptions) -> Table:
    """Columns decision, who and why, with either matter and revision, or name, start, end, flag, value and run."""
    return read_table(path, options, HEADINGS, _tidy_decisions)


def _tidy_decisions(grid: Grid) -> pd.DataFrame:
    refuse_ragged(grid)
    numbers = {role: numbers_in(grid, role) for role in ("matter", "revision", "flag", "run")}
    names = pd.Series(texts_in(grid, "point")).fillna(pd.Series(texts_in(grid, "buoy")))
    start, end = times_in(grid, "start"), times_in(grid, "end", day_ends=True)
    end = np.where(np.isnat(end), times_in(grid, "start", day_ends=True), end)
    decision = pd.Series(texts_in(grid, "decision")).str.casefold().map(DECISIONS).astype("str")
    signed = {role: texts_in(grid, role) for role in ("who", "why")}
    about = () if "matter" in grid.used else ("buoy" if "buoy" in grid.used else "point", "start")
    for role in (*about, "decision", *signed):
        if role not in grid.used:
            raise grid.lacks(role)
    by_name, flag = np.isnan(numbers["matter"]), numbers["flag"]
    for rows, problem in (
        (by_name & names.isna(), "there is no matter, point or buoy. Name one"),
        (by_name & np.isnat(start), "there is no start. Give the time of the first reading"),
        (end < start, "the end is before the start. Swap them"),
        (decision.isna(), "the decision is not accept, reject or acknowledge. Write one of them, or drop the row"),
        (by_name & (decision == "acknowledge"), "there is no matter to acknowledge. Give its number"),
        *((pd.isna(texts), f"{role} is blank. Fill it in") for role, texts in signed.items()),
        (~np.isnan(flag) & ~np.isin(flag, list(FLAG_NAMES)), "the flag is unknown"),
        *(
            ((column < 0) | (column >= 2**31) | (np.floor(column) < column), f"the {role} is no {role}'s number")
            for role, column in numbers.items()
        ),
    ):
        refuse(grid, np.asarray(rows), problem)
    whole = {role: pd.array(np.where(grid.kept, column, np.nan), dtype="Int64") for role, column in numbers.items()}
    decided = {"name": pd.Categorical(names), "start": start, "end": end, "decision": decision.array}
    return grid.frame(decided | signed | whole | {"value": numbers_in(grid, "value")})
