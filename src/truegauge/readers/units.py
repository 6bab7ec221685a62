"""The units that files are written in, and what each is in metres or in metres a second."""

import re

from truegauge.readers.headings import UNITS, squeezed

KNOT = 1852 / 3600


def _spelt(factors: dict[str, float]) -> dict[str, float]:
    return {word: factor for words, factor in factors.items() for word in words.split()}


# Spelt as `headings.unit_words` gives them: `km/h` is `kmh`, and `miles per hour` holds `milesper`.
_LENGTHS = _spelt({"ft feet foot 英尺": 0.3048, "cm centimetres centimeters 厘米": 0.01})
HEIGHTS = _LENGTHS | _spelt({"mm millimetres millimeters 毫米": 0.001, "inch inches": 0.0254})
CHAINS_AND_DEPTHS = _LENGTHS | _spelt({"fm fathom fathoms": 1.8288, "shackle shackles 节": 27.5})
SPEEDS = _spelt(
    {
        "kn kt kts knot knots 节": KNOT,
        "kmh kph kmhr kmph kmper kilometresper kilometersper kmhour kilometreshour kilometershour 公里小时": 1 / 3.6,
        "mph milesper mileshour mileshr milesh mih mihr milehour": 0.44704,
        "fts fps ftsec feetper feetsecond feetsec ftper": 0.3048,
        "cms cmsec": 0.01,
    }
)


# Beyond the units that may be dropped from a heading to leave a name.
_MORE_UNITS = frozenset(
    [
        "cmh2o",
        "mmh2o",
        "fth2o",
        "inhg",
        "mmhg",
        "mscm",
        "uscm",
        "μscm",
        "cfs",
        "ft3s",
        "maod",
        "mahd",
        "ohms",
        "м",
        "мм",
    ]
)
# After a plain space or an underscore, a letter such as C or W is more often part of a name.
_LAST_WORD = re.compile(
    r"(?:-in-|(?<=[a-z])In|[ _,-])"
    r"(?:(?i:(mm|cm|ft|feet|kpa|hpa|mpa|psi|mbar|hz|deg ?[cf]|°[cf]|digits?|ohms|mh2o|masl))|(m|м|мм))"
    r"(?=$|[ _-])"
)


def unit_in(heading: str) -> str:
    """The unit that a heading states, as in `Level (m)`, `Temp, °C (S/N 1)`, `Depth_ft` or `Pressure-in-mbar`."""
    for stated in re.findall(r"[(\[（【]([^()\[\]（）【】]+)[)\]）】]|, ([^(,]+)", heading):
        unit = "".join(stated).strip()
        over_datum = re.match(r"(m|cm|mm|ft) \D+$", unit)  # as in `m AOD`
        if unit == "%" or over_datum or (squeezed(unit) in UNITS | _MORE_UNITS and unit not in ("N", "S", "W")):
            return tidy_unit(unit)
    found = _LAST_WORD.search(heading)
    return tidy_unit(found[1] or found[2]) if found else ""


def tidy_unit(unit: str) -> str:
    """One spelling for degrees, and nothing for a dash."""
    unit = unit.strip().strip("()[]（）") if re.fullmatch(r"[(\[（].*[)\]）]", unit.strip()) else unit.strip()
    degrees = re.fullmatch(r"(?i)(?:deg(?:rees)?[ _.]?|[°º˚])?([cf])", unit)
    return f"°{degrees[1].upper()}" if degrees else unit if unit == "%" or squeezed(unit) or unit == "°" else ""


def factor_of(words: set[str], factors: dict[str, float]) -> float:
    """A column that states none of these units is metric already."""
    return next((factor for unit, factor in factors.items() if unit in words), 1.0)
