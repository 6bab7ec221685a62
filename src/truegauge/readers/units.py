"""The units that files are written in, and what each is in metres or in metres a second."""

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
        "kmh kph kmhr kmph kmper kilometresper kilometersper 公里小时": 1 / 3.6,
        "mph milesper": 0.44704,
        "fts fps": 0.3048,
        "cms": 0.01,
    }
)


def factor_of(words: set[str], factors: dict[str, float]) -> float:
    """A column that states none of these units is metric already."""
    return next((factor for unit, factor in factors.items() if unit in words), 1.0)
