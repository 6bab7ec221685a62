"""OpenDocument spreadsheets, in which a few bytes can stand for a million empty rows."""

import re

from truegauge.readers.sheet import SheetError, is_nearly_empty

CONTENT = "content.xml"
_REPEATED = re.compile(rb'number-(?:rows|columns)-repeated="(\d+)"')


def refuse_stray_cells(xml: bytes) -> None:
    if not re.search(rb'-repeated="\d{4}', xml):
        return
    for table in xml.split(b"<table:table ")[1:]:
        rows = height = width = cells = 0
        for row in table.split(b"<table:table-row")[1:]:
            start, *written = re.split(rb"<table:(?:covered-)?table-cell", row)
            rows, columns = rows + _repeats(start), 0
            for cell in written:
                columns += _repeats(cell)
                if b"value-type" in cell:
                    height, width, cells = rows, max(width, columns), cells + 1
        if is_nearly_empty(height, width, cells):
            problem = f"a sheet is nearly empty but reaches as far as row {height:,} and column {width:,}"
            raise SheetError(f"{problem}. Delete the stray cell.")


def _repeats(element: bytes) -> int:
    repeated = _REPEATED.search(element)
    return int(repeated[1]) if repeated else 1
