"""Campbell Scientific loggers: TOA5 tables, and the arrays of the CR10X and its kin, which have no headings."""

import re
from dataclasses import replace

import numpy as np

from truegauge.readers.sheet import Sheet, distinct, matches

YEAR = r"^(19|20)\d\d$"
# The array's number or a Geokon logger's name, the year, the day of the year and hhmm.
ARRAY_START = re.compile(r"[\w-]{1,16},(19|20)\d\d,([12]?\d?\d|3[0-6]\d),([12]?\d?[0-5]\d|\d)")


def toa5(sheet: Sheet) -> list[Sheet]:
    """A line about the logger, then names, units and how each value was worked out."""
    if len(sheet) < 4 or sheet.columns[0][0].as_py() != "TOA5":
        return []
    about, names, units, _ = sheet.part(slice(4)).rows()
    station, _, serial = [*about, "", "", ""][1:4]
    width = len(names) if sheet.widths is None else sheet.widths[1]
    body = sheet.part(slice(4, None))
    logger = f"{station} ({serial})" if station and serial not in ("", station) else station or serial
    return [body.headed(names[:width], units, int(sheet.lines[1]), channels=True, logger=logger)]


def arrays(sheet: Sheet) -> list[Sheet]:
    """Each array is a table of its own. Its columns are named by their place, as `60#5` is the fifth of array 60."""
    if len(sheet.columns) < 5 or not matches(sheet.columns[1][:10], YEAR).any():
        return []
    starts = [",".join(row[:4]) for row in sheet.part(slice(20)).rows()]
    if any(sum(cell[:1].isalpha() for cell in start.split(",")) > 2 for start in starts):  # it has headings
        return []
    if sum(bool(ARRAY_START.fullmatch(start)) for start in starts) <= len(starts) / 2:
        return []
    hours = [int(start.rpartition(",")[2]) for start in starts if ARRAY_START.fullmatch(start)]
    if all(0 < hour <= 31 for hour in hours):  # the day of a month
        return []
    codes, numbers = distinct(sheet.columns[0])
    damaged = ~matches(sheet.columns[1], YEAR) | (codes < 0)  # these go with the first array, to be set aside there
    tables: list[Sheet] = []
    for code in np.unique(codes[~damaged]):
        number, rows = numbers[code].as_py(), sheet.where(np.where(damaged, not tables, codes == code))
        width = len(rows.columns) if rows.widths is None else int(sorted(rows.widths)[len(rows) // 2])
        names = ["array id", "year", "day of year", "hhmm", *(f"{number}#{place + 1}" for place in range(4, width))]
        unfinished = sheet.unfinished and rows.lines[-1] == sheet.lines[-1]
        tables.append(replace(rows, name=number, unfinished=unfinished).headed(names, numbered=True))
    return tables if len(tables) > 1 else [replace(table, name=sheet.name) for table in tables]
