"""Text files of the US National Data Buoy Center: weather, and the tracks in .drift files. All are in UTC."""

from truegauge.readers.sheet import Sheet

YEARS = ("#YY", "#YYYY", "YY", "YYYY")
OWN_HEADINGS = {"WDIR", "WD", "WSPD", "WVHT", "PRES", "BAR", "ATMP", "WTMP", "OTMP", "HEIGHT", "DEP01", "SRAD1"}


def table(sheet: Sheet) -> list[Sheet]:
    if sheet.columns[0][0].as_py() not in YEARS:
        return []
    names, *below = sheet.part(slice(2)).rows()
    if names[1:3] != ["MM", "DD"] or not (names[0].startswith("#") or OWN_HEADINGS & {*names}):
        return []
    units = [row for row in below if row[0] == "#yr"]  # files before 2007 have none
    body = sheet.part(slice(1 + len(units), None))
    names = names if sheet.widths is None else names[: sheet.widths[0]]
    return [body.headed(names, units[0] if units else (), int(sheet.lines[0]), zone="UTC")]
