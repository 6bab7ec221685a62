"""Time zones as files state them: in a cell, a heading or a line above the headings."""

import re
from datetime import timedelta, timezone, tzinfo

from truegauge.readers.options import zone_of

# fmt: off
HOURS = {
    "Z": 0, "UTC": 0, "GMT": 0, "UT": 0, "TU": 0, "WET": 0, "WEST": 1, "CET": 1, "MET": 1, "MEZ": 1, "MET/CET": 1,
    "CEST": 2, "MEST": 2, "MESZ": 2, "EET": 2, "EEST": 3, "SAST": 2, "MSK": 3, "HKT": 8, "SGT": 8, "AWST": 8, "JST": 9,
    "KST": 9, "ACST": 9.5, "ACDT": 10.5, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRT": -3, "EDT": -4,
    "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "AKDT": -8, "AKST": -9, "HST": -10, "北京时间": 8,
    "COORDINATED UNIVERSAL TIME": 0, "GREENWICH MEAN TIME": 0, "CHINA STANDARD TIME": 8, "CENTRAL EUROPEAN TIME": 1,
    "EASTERN STANDARD TIME": -5, "CENTRAL STANDARD TIME": -6, "MOUNTAIN STANDARD TIME": -7, "PACIFIC STANDARD TIME": -8,
    "EASTERN DAYLIGHT TIME": -4, "CENTRAL DAYLIGHT TIME": -5, "MOUNTAIN DAYLIGHT TIME": -6, "PACIFIC DAYLIGHT TIME": -7,
}
WITH_SUMMER_TIME = {
    "GMT/BST": "Europe/London", "CET/CEST": "Europe/Berlin", "MEZ/MESZ": "Europe/Berlin", "EET/EEST": "Europe/Athens",
    "EST/EDT": "America/New_York", "CST/CDT": "America/Chicago", "MST/MDT": "America/Denver",
    "PST/PDT": "America/Los_Angeles", "AEST/AEDT": "Australia/Sydney", "NZST/NZDT": "Pacific/Auckland",
}
# fmt: on
SEVERAL_MEANINGS = ("CST", "PST", "IST", "BST", "AST", "ADT", "GST", "SST")
LOCAL = re.compile(r"(?i)local.*|lt|lst|ldt|lst.ldt|uhr|hrs|ortszeit|")
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-]?) ?(\d\d?)(?::?([0-5]\d)(?::00)?|[.,](\d+))? ?H?")
_LETTERS = sorted({*HOURS, *WITH_SUMMER_TIME, *SEVERAL_MEANINGS} - {"Z", "UT", "TU"}, key=len, reverse=True)
_STATED = re.compile(
    r"(?<![A-Za-z])(?:Africa|America|Asia|Atlantic|Australia|Europe|Pacific|Etc)/[\w/+-]+"
    r"|(?:(?<![A-Za-z])(?i:utc|gmt)|UTC|GMT)(?![a-z/]) ?(?:[+−-] ?\d\d?(?::?\d\d|\.\d+)?)?"
    rf"|(?<![A-Z])(?:{'|'.join(_LETTERS)})(?![A-Za-z])|(?<=[(\[])[+-]\d\d:\d\d(?=[)\]])"
    r"|(?<=[_(])(?:[ecmp][sd]t|ces?t|ae[sd]t|nz[sd]t|bst)\b"
)


def zone_in(text: str) -> str:
    """The words that state a zone, in a heading such as `Time (UTC+8)`."""
    found = _STATED.search(text)
    return found[0].strip() if found else ""


def zone_named(text: str) -> tzinfo | None:
    """None for a name that is unknown or has several meanings."""
    name = " ".join(text.upper().replace("−", "-").split())
    if name in HOURS:
        return timezone(timedelta(hours=HOURS[name]))
    if offset := _OFFSET.fullmatch(name):
        sign, hours, minutes, fraction = offset.groups()
        ahead = timedelta(hours=float(f"{hours}.{fraction or 0}"), minutes=int(minutes or 0))
        return timezone(-ahead if sign == "-" else ahead) if ahead <= timedelta(hours=14) else None
    try:
        return zone_of(WITH_SUMMER_TIME.get(name, text.strip())) if "/" in name else None
    except ValueError:
        return None


def unsettled(text: str) -> str:
    return (
        f"the time zone {text!r} is unknown or has several meanings. Give --timezone, such as +08:00 or Europe/Paris."
    )
