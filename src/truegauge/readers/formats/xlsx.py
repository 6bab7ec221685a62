"""What an .xlsx file's XML shows and calamine does not: the date system, stray cells and formulas never worked out."""

import re
import zipfile
from functools import reduce
from xml.etree import ElementTree

from truegauge.readers.sheet import SheetError, is_nearly_empty

WORKBOOK = "xl/workbook.xml"
_CELL = rb'<(?:\w+:)?c [^>]*?\br="([A-Z]+)(\d+)"([^>/]*)>(?!</)'
_FORMULA = re.compile(_CELL + rb"<f\b(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v>([^<]*)</v>)?")


class Package:
    def __init__(self, package: zipfile.ZipFile) -> None:
        self.package = package
        workbook = ElementTree.fromstring(package.read(WORKBOOK))
        links = ElementTree.fromstring(package.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        self.parts = {
            sheet.get("name"): targets.get(link, "")
            for sheet in workbook.iterfind(".//{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id")
        }
        switched_on = {key for element in workbook for key, value in element.items() if value in ("1", "true")}
        self.days_from_1904 = "date1904" in switched_on
        self.to_be_calculated = "fullCalcOnLoad" in switched_on

    def examine(self, name: str) -> list[tuple[int, int]]:
        """Refuse a sheet that is nearly all empty. Give the row and column, from 0, of each formula with no value."""
        wanted = f"/{self.parts.get(name, '').lstrip('/').lower()}"
        part = next((part for part in self.package.namelist() if f"/{part.lower()}".endswith(wanted)), None)
        xml = self.package.read(part) if part else b""
        _refuse_stray_cells(xml, name)
        formulas = _FORMULA.findall(xml) if b"<f>" in xml or b"<f " in xml else []
        # A program that writes formulas and cannot work them out leaves them blank, or all 0.
        all_zero = self.to_be_calculated and all(value == b"0" for *_, value in formulas)
        return [
            (int(row) - 1, _column_number(letters) - 1)
            for letters, row, attributes, value in formulas
            if all_zero or not (value or b't="str"' in attributes)
        ]


def _refuse_stray_cells(xml: bytes, name: str) -> None:
    last_row = re.compile(rb'r="[A-Z]*(\d+)"').search(xml, max(xml.rfind(b"<row "), xml.rfind(b":row "), 0))
    compact = last_row and int(last_row[1]) <= 2 * xml.count(b"row>") and not re.search(rb' r="[A-Z]{3}', xml)
    if compact or not (cells := re.findall(_CELL, xml)):
        return
    lowest = cells[-1]
    rightmost = max(cells, key=lambda cell: (len(cell[0]), cell[0]))
    if is_nearly_empty(int(lowest[1]), _column_number(rightmost[0]), len(cells)):
        corners = " and ".join(dict.fromkeys((cell[0] + cell[1]).decode() for cell in (lowest, rightmost)))
        problem = f"sheet {name!r} is nearly empty but reaches as far as {corners}"
        raise SheetError(f"{problem}. Delete the stray cell, or choose other sheets with --sheet.")


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)
