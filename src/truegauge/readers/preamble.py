"""What the lines above the headings say: where the logger is, its serial number, the time zone and the units."""

import re
from collections.abc import Iterable, Iterator

from truegauge.readers.headings import squeezed
from truegauge.readers.sheet import Facts
from truegauge.readers.zones import zone_in, zone_named

# Within each list the earlier key wins. Keys are as `squeezed` leaves them.
# fmt: off
SERIALS = (
    "serialnumber", "serialno", "serial", "devicesn", "deviceserialnumber", "loggerserialnumber", "loggersn", "sn",
    "seriennummer", "numerodeserie", "nodeid", "loggerid", "deviceid", "sensorid", "instrumentid", "stationnumber",
    "stationno", "stationid", "stationcode", "sitenumber", "siteno", "siteid", "sitecode", "messstellennr",
    "messstellennummer", "仪器编号",
)
NAMES = (
    "wellname", "wellid", "boreholeid", "pointname", "pointid", "测点编号", "测点名称", "locationname", "stationname",
    "messstellenname", "messstelle", "timeseriesidentifier",
)
# These may be the whole dam's. They name a point only beside a serial number, or where they hold a number.
PLACES = ("well", "borehole", "piezometer", "point", "测点", "location", "station")
SITES = ("sitename", "site")  # only beside a serial number
ZONES = ("timezone", "tz", "zeitzone", "zeitbezug", "时区", "utcoffset", "gmtoffset", "timeoffset", "timezoneoffset")
UNITS = ("unit", "units", "valueunits", "unitsymbol", "tsunitsymbol", "einheit", "单位")
# fmt: on
_PAIR = re.compile(r"[#\s]*([^:=：]{1,40})[:=：]\s*(.*)")
_OF_ALL_TIMES = re.compile(r"(?i)\b(?:times|time ?stamps?|time|dates)\b\D{0,20}?\b(?:in|are|is)\b(.*)")


def facts_in(rows: list[list[str]], lines: Iterable[int], *, channels: bool = False) -> Facts:
    """With `channels`, the file is known to be a logger's, so its location is the logger's own."""
    cells = {int(line): list(filter(None, row)) for line, row in zip(lines, rows, strict=False)}
    pairs = list(_pairs(cells))
    said = {key: value for _, key, value in reversed(pairs) if squeezed(value) not in ("", "unknown", "none", "na")}

    def first(keys: tuple[str, ...]) -> str:
        return next((said[key] for key in keys if key in said), "")

    serial = re.sub(r"^\.+\w{0,3}-(\w+)\b.*", r"\1", first(SERIALS))  # a Diver writes ..00-AB123  215.
    place = first(PLACES + SITES * bool(serial))
    own_place = channels or serial or re.search(r"\d", place) or "instrumentnumber" in {key for _, key, _ in pairs}
    # Solinst gives each channel's name on a line, and its unit on the next.
    units = {" ".join(cells.get(line - 1, [])): value for line, key, value in pairs if key in UNITS}
    return Facts(
        location=first(NAMES) or (place if own_place else ""),
        serial=serial,
        zone=_zone(said, first(ZONES), cells.values()),
        date_format=first(("dateformat", "datetimeformat", "timeformat", "datumsformat")),
        unit=next(iter(units.values())) if len(units) == 1 else "",
        channel_units=units,
    )


def _pairs(cells: dict[int, list[str]]) -> Iterator[tuple[int, str, str]]:
    """The value may follow its key in the same cell, in the next cell, or on the next line."""
    for line, row in cells.items():
        below = cells.get(line + 1, [])
        if len(row) > 2 and len(below) == len(row) and any(squeezed(cell) in ZONES for cell in row):
            yield from ((line, squeezed(key), value) for key, value in zip(row, below, strict=True))
        elif len(row) == 2 and not _PAIR.fullmatch(row[0]):
            yield line, squeezed(row[0]), row[1]
        for column, cell in enumerate(row):
            if pair := _PAIR.fullmatch(cell):
                following = row[column + 1 :] or (below if len(row) == len(below) == 1 and ":" in cell else [])
                value = pair[2] or next((text for text in following[:1] if not text.endswith(":")), "")
                yield line, squeezed(pair[1]), value.strip()


def _zone(said: dict[str, str], stated: str, rows: Iterable[list[str]]) -> str:
    seconds = said.get("utcoffsetseconds", "")  # Open-Meteo shifts all its times by this, summer and winter
    if re.fullmatch(r"-?\d+", seconds):
        return f"{int(seconds) / 3600:+}"
    if stated:
        return stated
    if (diver := zone_in(said.get("instrumentnumber", ""))) and zone_named(diver):
        return diver
    sentences = (found[1] for row in rows if (found := _OF_ALL_TIMES.search(" ".join(row))))
    return next(filter(None, (zone_in(words) for words in sentences if not re.search(r"\d{4}\D\d", words))), "")
