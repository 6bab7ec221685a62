"""Logs of NMEA sentences, for the aid-to-navigation reports in them (AIS message 21)."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from truegauge.readers.formats.text import Text
from truegauge.readers.options import ReadOptions
from truegauge.readers.sheet import Book, Cells, Sheet, SheetError, matches
from truegauge.readers.times import looks_like_date

START = r"![A-Z]{2}VD[MO],"
SENTENCE = re.compile(START + r"(\d),(\d),(\d*),(\w?),([^,]*),\d\*[0-9A-Fa-f]{2}")
# A payload's first letter is its type, and E is 21. A later part of a message has no type.
AID_OR_LATER_PART = START + r"(\d,1,\d*,\w?,E|\d,[2-9],)"
EPOCH = r"\d{10}(?:\d{3})?(?:\.\d+)?"


class Report(NamedTuple):
    buoy: str
    mmsi: str
    lat: str
    lon: str
    off_position: str
    virtual: bool


def read(text: Text, options: ReadOptions) -> Book | None:
    first = re.search(START, text.start[:20_000])
    if not first or re.search(r"(?i)\blat(itude)?\b", text.start[: first.start()]):  # else it is decoded already
        return None
    lines = text.lines()
    sentences, candidates = matches(lines, START), matches(lines, AID_OR_LATER_PART)
    others = {"not an AIS sentence": matches(lines, r"\S") & ~sentences, "not from an aid": sentences & ~candidates}
    left = {reason: np.flatnonzero(rows).tolist() for reason, rows in others.items()}
    rows, numbers = [], []
    for parts, time, report in _reports(lines, np.flatnonzero(candidates), left):
        if report.virtual and not options.virtual_aids:
            left.setdefault(f"the virtual aid {report.buoy} ({report.mmsi})", []).extend(parts)
        else:
            rows.append((time, *report[:-1]))
            numbers.append(parts[0] + 1)
    if not rows:
        raise SheetError("in its start, " * text.partial + _no_aid(left))
    if not any(time for time, *_ in rows):
        problem = "the sentences have no times, and an AIS message holds none"
        raise SheetError(f"{problem}. Log them with a tag block (c:) or a column of times.", numbers[0])
    # A receiver's log is nearly all ships, so lines that are left out are counted, not listed.
    aside = tuple(
        (min(found) + 1, reason, f"{len(found):,} in all, such as {lines[min(found)].as_py()[:200]}")
        for reason, found in left.items()
        if found
    )
    columns = (pa.chunked_array([column], pa.string()) for column in zip(*rows, strict=True))
    sheet = Sheet.of("", columns, np.array(numbers), delimiter=",").headed(["time", *Report._fields[:-1]])
    return Book("AIS sentences", [replace(sheet, aside=aside)])


def _reports(lines: Cells, chosen: np.ndarray, left: dict[str, list[int]]) -> Iterator[tuple[list[int], str, Report]]:
    """Each whole report, with its rows and its time. Other rows are added to `left`."""
    waiting: dict[tuple[str, ...], list[tuple[int, str, str]]] = {}
    damaged = left.setdefault("a damaged or incomplete sentence", [])
    for row, line in zip(chosen.tolist(), lines.take(chosen).to_pylist(), strict=True):
        if not (found := SENTENCE.search(line)):
            damaged.append(row)
            continue
        count, part, message = int(found[1]), int(found[2]), (found[1], found[3], found[4])
        parts = waiting.pop(message, [])
        if parts and (part == 1 or row - parts[-1][0] > 20):  # the number of a message is soon used again
            damaged += [earlier for earlier, *_ in parts]
            parts = []
        if part > 1 and not parts:
            left["not from an aid"].append(row)
            continue
        parts.append((row, found[0], _time(line[: found.start()], line[found.end() :])))
        if part < count:
            waiting[message] = parts
            continue
        rows, sentences, times = zip(*parts, strict=True)
        if report := _decoded(sentences):
            yield list(rows), next(filter(None, times), ""), report
        else:
            damaged += rows
    damaged += [row for parts in waiting.values() for row, *_ in parts]


@lru_cache(maxsize=2**14)  # an aid on station repeats itself
def _decoded(sentences: tuple[str, ...]) -> Report | None:
    import pyais
    from pyais.exceptions import AISBaseException

    try:
        said = pyais.decode(*sentences, error_if_checksum_invalid=True)
    except (AISBaseException, ValueError):
        return None
    if not isinstance(said, pyais.messages.MessageType21) or said.virtual_aid is None:
        return None
    # A time stamp of 60 or more means that the aid has no fix, and then it cannot know that it is on position.
    off_position = "1" if said.off_position else "0" * (said.second < 60)
    mmsi = f"{said.mmsi:09}"
    name = said.full_name.strip(" @") or mmsi
    return Report(name, mmsi, str(said.lat), str(said.lon), off_position, said.virtual_aid)


def _time(before: str, after: str) -> str:
    """From a tag block, or from a cell on either side of the sentence."""
    if tag := re.search(rf"[\\,]c:({EPOCH})", before):
        return tag[1]
    cells = [cell.strip(" \"'[]") for cell in re.split(r"[,;|\t\\]", f"{before},{after}")]
    dated = (cell for cell in cells if re.fullmatch(rf"{EPOCH}|\d{{14}}", cell) or looks_like_date(cell))
    time = next(dated, "")
    clock = next((cell for cell in cells if re.fullmatch(r"\d\d?:\d\d(:[\d.]+)?Z?", cell)), "")
    return f"{time} {clock}".strip() if time else ""


def _no_aid(left: dict[str, list[int]]) -> str:
    counts = Counter({reason: len(rows) for reason, rows in left.items() if rows})
    listed = "; ".join(f"{count:,} {reason}" for reason, count in counts.most_common(8))
    virtual = any("virtual" in reason for reason in counts)
    fix = "A virtual aid has no buoy to drift; give --virtual-aids to read it all the same" * virtual
    return f"no line is a report from a real aid to navigation ({listed}). {fix or 'Log AIS message 21'}."
