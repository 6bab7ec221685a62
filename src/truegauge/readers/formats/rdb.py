"""RDB files of the US Geological Survey: comments, then headings and a row of formats, again for each site."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from truegauge.readers.sheet import Sheet, matches

FORMAT = r"^\d+[sdnSDN]$"
SEARCHED_ROWS = 5000  # the comments list every site
# Elsewhere these letters have other meanings too.
ZONES = {"AST": "-04:00", "CST": "-06:00", "PST": "-08:00", "MST": "-07:00", "CDT": "-05:00", "GST": "+10:00"}
UNITS = {"feet": "ft", "meters": "m", "inches": "in", "cubic feet per second": "ft3/s", "degrees Celsius": "°C"}
FIXED_UNITS = {"peak_va": "ft3/s", "gage_ht": "ft", "lev_va": "ft", "sl_lev_va": "ft"}


def tables(sheet: Sheet) -> list[Sheet]:
    if len(sheet.columns) < 3 or not matches(sheet.columns[2][:SEARCHED_ROWS], FORMAT).any():
        return []
    comments = matches(sheet.columns[0], "^#")
    about, sheet = "\n".join(sheet.where(comments).row_texts().to_pylist()), sheet.where(~comments)
    formats = np.sum([matches(cells, FORMAT) for cells in sheet.columns], axis=0)
    starts = np.flatnonzero(formats[1:] > 2)
    found = []
    for start, end in pairwise([*starts, len(sheet)]):
        names = sheet.part(slice(start, start + 1)).rows()[0][: None if sheet.widths is None else sheet.widths[start]]
        body = sheet.part(slice(start + 2, end))
        columns = list(body.columns)
        for column in (column for column, name in enumerate(names) if name.endswith("tz_cd")):
            names[column] = "tz_cd"
            for letters, offset in ZONES.items():
                columns[column] = pc.if_else(pc.equal(columns[column], letters), offset, columns[column])
        body = replace(body, columns=columns, unfinished=sheet.unfinished and end == len(sheet))
        units = [_unit(name, about) for name in names]
        found.append(body.headed(names, units, int(sheet.lines[start]), channels=True))
    return found


def _unit(name: str, comments: str) -> str:
    """A comment such as `40346  00060  Discharge, cubic feet per second` describes the column 40346_00060."""
    numbers = re.match(r"(\d+)_(\d+)(_\d+)?$", name)
    line = numbers and re.search(rf"(?m)^#\s+{numbers[1]}\s+{numbers[2]}\s.*", comments)
    unit = line and re.search(rf",\s(?:in )?({'|'.join(UNITS)})\b(?! per)", line[0])
    return UNITS[unit[1]] if unit else FIXED_UNITS.get(name, "")
