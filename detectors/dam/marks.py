"""Carrying the verdicts on whole days back to their readings."""

import numpy as np
import pandas as pd

from truegauge.detectors.blocks import ALL_DAYS, day_of
from truegauge.detectors.catalogue import CATALOGUE
from truegauge.detectors.flags import PASSED, REVIEW

COLUMNS = ["flag", "reason", "explanation", "expected"]
RANKS = pd.Index(list(CATALOGUE["dam"]))


def marked(flags: pd.DataFrame, readings: pd.DataFrame, marks: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Give each kept reading its day's mark, where that has precedence. Return the flags, and the rows that changed.

    `marks` has a `point`, a `time` on the day, and COLUMNS. `readings` has each flag's `point` and `time`.
    """
    if marks.empty:
        return flags, np.empty(0, np.intp)
    names = pd.Index(marks["point"].unique().astype(str))
    codes = _positions(readings["point"], names)
    rows = np.flatnonzero((codes >= 0) & np.isin(flags["flag"], (PASSED, REVIEW)))
    days = pd.Index(_positions(marks["point"], names) * 2 * ALL_DAYS + day_of(marks["time"]))
    mark = days.get_indexer(codes[rows] * 2 * ALL_DAYS + day_of(readings["time"])[rows])
    rows, mark = rows[mark >= 0], mark[mark >= 0]
    own = _positions(flags["reason"].iloc[rows], RANKS)
    yields = ((own < 0) | (_positions(marks["reason"], RANKS)[mark] < own)) & (own != RANKS.get_loc("dry"))
    rows, given = rows[yields], marks.iloc[mark[yields]]
    return flags.assign(**{column: _replaced(flags[column], rows, given[column]) for column in COLUMNS}), rows


def _positions(texts: pd.Series, among: pd.Index) -> np.ndarray:
    labels = texts.astype("category").cat
    return np.append(among.get_indexer(labels.categories), -1)[labels.codes.to_numpy()]


def _replaced(column: pd.Series, rows: np.ndarray, given: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        texts = pd.CategoricalDtype(column.cat.categories.union(given.cat.categories).astype("str"))
        column, given = column.astype(texts), given.astype(texts)
    column = column.copy()
    column.iloc[rows] = given.array
    return column
