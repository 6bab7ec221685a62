"""Van Essen MON and Solinst LEV files: sections of settings, then `[Data]`, a count, and a line for each time."""

import re

import numpy as np

from truegauge.readers.formats.delimited import read_delimited, spaced_sheet
from truegauge.readers.formats.text import Text
from truegauge.readers.options import ReadOptions
from truegauge.readers.preamble import facts_in
from truegauge.readers.sheet import Book, SheetError, matches


def read(text: Text, options: ReadOptions) -> Book | None:
    data = re.search(r"(?im)^\[data\]", text.start.replace("\r", "\n")) if "[" in text.start else None
    settings = text.start[: data.start()] if data else ""
    if not (channels := _channels(settings)):
        return None
    above = re.split(r"\r\n|\r|\n", settings)
    lines = text.lines()[len(above) :]
    if matches(lines[:3], r"(?i)date.*[,;\t]|^\d{4}\D.*;").any():  # the same settings head a CSV export
        return read_delimited(text, options)
    entries = ~matches(lines, r"(?i)^\s*(\d*$|date\b|end of data)")
    if not entries.any():
        raise SheetError("there are no readings under [Data]. Download the logger again.", len(above))
    numbers = len(above) + 1 + np.flatnonzero(entries)
    sheet = spaced_sheet(lines.filter(entries), numbers, unfinished=text.unfinished and bool(entries[-1]))
    facts = facts_in([[line.strip()] for line in above], range(len(above)), channels=True)
    names, units = ["Date", "Time", *channels], ["", "", *channels.values()]
    stated = {"location": facts.location, "serial": facts.serial, "zone": facts.zone}
    return Book("Diver or Levelogger text", [sheet.headed(names, units, len(above), channels=True, **stated)])


def _channels(settings: str) -> dict[str, str]:
    """Each channel's name and unit. They are listed twice, and the second list is that of the readings."""
    found = {}
    for number, section in re.findall(r"(?i)\[channel (\d+)[^\]]*\]([^\[]*)", settings):
        name = re.search(r"(?i)identification *=(?: *\d: )?([^\r\n]*)", section)
        unit = re.search(r"(?i)unit *=([^\r\n]*)|(?:range|reference[ a-z]*) *= *[-\d.,]+ +([^\r\n]*)", section)
        found[int(number)] = (
            (name and name[1].strip()) or f"Channel {number}",
            (unit[1] or unit[2] or "") if unit else "",
        )
    channels: dict[str, str] = {}
    for number, (heading, stated) in sorted(found.items()):
        channels[f"{heading} {number}" if heading in channels else heading] = stated.strip()
    return channels
