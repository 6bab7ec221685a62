"""ZRXP files of WISKI: for each series, lines of keywords that start with `#`, then its times and values."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from truegauge.readers.formats.delimited import spaced_sheet
from truegauge.readers.formats.text import Text
from truegauge.readers.options import ReadOptions
from truegauge.readers.sheet import Book, Facts, Sheet, matches

SEPARATOR = re.compile(r"\|\*\||;\*;")
KEYWORD = re.compile(r"(SANR|SNAME|CNAME|CNR|TSNAME|TSPATH|REXCHANGE|CUNIT|RINVAL|TZ|LAYOUT)(.*)")


def read(text: Text, options: ReadOptions) -> Book | None:
    if not (text.start.lstrip().startswith("#") and SEPARATOR.search(text.start[:2000])):
        return None
    lines = text.lines()
    numbers = 1 + np.flatnonzero(matches(lines, r"\S") & ~matches(lines, r"^\s*##"))
    lines = lines.take(numbers - 1)
    keywords = matches(lines, r"^\s*#")
    starts = np.flatnonzero(keywords & ~np.r_[False, keywords[:-1]])
    sheets, zone = [], ""
    for start, end in pairwise([*starts, len(lines)]):
        first = start + int(keywords[start:end].sum())
        fields = (field for line in lines[start:first].to_pylist() for field in SEPARATOR.split(line.lstrip(" #")))
        said = {found[1]: found[2].strip() for field in fields if (found := KEYWORD.fullmatch(field.strip()))}
        zone = said.get("TZ", zone)  # often given once for the file
        if first < end:
            entries = pc.replace_substring_regex(lines[first:end], r'\s+".*', "")  # a remark may hold spaces
            sheet = spaced_sheet(entries, numbers[first:end], unfinished=text.unfinished and end == len(lines))
            sheets.append(_series(sheet, said, zone, int(numbers[first - 1]), alone=len(starts) == 1))
    return Book("ZRXP", sheets)


def _series(sheet: Sheet, said: dict[str, str], zone: str, line: int, *, alone: bool) -> Sheet:
    layout = re.findall(r"\w+", said.get("LAYOUT", "").lower())
    place = layout.index("value") if "value" in layout else 1
    written = (
        sheet.columns[place] if place < len(sheet.columns) else pa.chunked_array([[None] * len(sheet)], pa.string())
    )
    # The file's own code for no value stays as the reading's text.
    code = re.escape(re.sub(r"\.0*$", "", said.get("RINVAL", "-777")))
    values = pc.replace_substring_regex(written, rf"^{code}([.,]0*)?$", r"#invalid \0")
    times = sheet.columns[layout.index("timestamp") if "timestamp" in layout else 0]
    name = _name(said) or ("" if alone else said.get("CNAME") or said.get("TSNAME") or f"series at line {line}")
    sheet = replace(sheet, columns=[times, values], widths=None)
    return sheet.headed(["time", "value"], ["", said.get("CUNIT", "")], line, location=name, zone=zone)


def _name(said: dict[str, str]) -> str:
    """The station, its parameter and its series; else a key that stands for all three."""
    key = "" if said.get("SANR") else said.get("REXCHANGE") or said.get("TSPATH")
    station = Facts(location=said.get("SNAME", ""), serial=said.get("SANR", "")).name
    parts = (station, said.get("CNAME") or said.get("CNR"), said.get("TSNAME"))
    return key or (station and " ".join(filter(None, parts)))
