"""Solinst XLE files: XML with a header for each channel and a `Log` element for each time."""

import re
from xml.parsers import expat

import numpy as np
import pyarrow as pa

from truegauge.readers.formats.text import Text
from truegauge.readers.options import ReadOptions
from truegauge.readers.sheet import Book, Sheet, SheetError


def read(text: Text, options: ReadOptions) -> Book | None:
    if "<Body_xle" not in text.start[:1000]:
        return None
    about, logs, lines = _elements(text)
    numbers = [found[1] for key in about if (found := re.fullmatch(r"Ch(\d+)_data_header/Identification", key))]
    if not (logs and numbers):
        raise SheetError("it holds no readings. Download the logger again.")
    tags = ["Date", "Time", "ms", *(f"ch{number}" for number in numbers)]
    columns = (pa.chunked_array([[log.get(tag, "") for log in logs]], pa.string()) for tag in tags)
    sheet = Sheet.of("", columns, np.array(lines), delimiter="|").headed(
        [*tags[:3], *(about[f"Ch{number}_data_header/Identification"] or f"Channel {number}" for number in numbers)],
        ["", "", "", *(about.get(f"Ch{number}_data_header/Unit", "") for number in numbers)],
        location=about.get("Instrument_info_data_header/Location", ""),
        serial=about.get("Instrument_info/Serial_number", ""),
        channels=True,
    )
    return Book("Solinst XLE", [sheet])


def _elements(text: Text) -> tuple[dict[str, str], list[dict[str, str]], list[int]]:
    """The text of each header element by `parent/name`, that of each `Log`'s children, and each `Log`'s line."""
    about: dict[str, str] = {}
    logs: list[dict[str, str]] = []
    lines: list[int] = []
    path, pieces = [""], [""]
    parser = expat.ParserCreate("utf-8")

    def opened(name: str, attributes: dict[str, str]) -> None:
        path.append(name)
        pieces.clear()
        if name == "Log":
            logs.append({})
            lines.append(parser.CurrentLineNumber)

    def closed(name: str) -> None:
        path.pop()
        if path[-1] == "Log":
            logs[-1][name] = "".join(pieces)
        else:
            about[f"{path[-1]}/{name}"] = "".join(pieces).strip()

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = opened, closed, pieces.append
    try:
        # The logger's software leaves an ampersand in a location as it is.
        parser.Parse(re.sub(rb"&(?!#?\w+;)", b"&amp;", text.content.rstrip(b"\0\x1a")), not text.partial)
    except expat.ExpatError as error:
        raise SheetError(f"its XML is broken ({expat.ErrorString(error.code)}). Copy it again.", error.lineno) from None
    return about, logs[:-1] if text.partial else logs, lines[:-1] if text.partial else lines
