"""Quantities as they are written in explanations."""

from truegauge.detectors.buoy.track import DAY, HOUR

COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


def length(metres: float) -> str:
    if metres < 2000:
        return f"{metres:,.0f} m"
    return f"{metres / 1000:,.{1 if metres < 100_000 else 0}f} km"


def duration(seconds: float) -> str:
    if seconds < 2 * HOUR:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / HOUR:.0f} h" if seconds < 3 * DAY else f"{seconds / DAY:,.0f} days"


def direction(bearing: float) -> str:
    return COMPASS[round(bearing / 45) % 8]


def counted(number: int) -> str:
    return "1 fix" if number == 1 else f"{number:,} fixes"


def weather(wind: float, wave: float) -> str:
    """A clause for the end of a sentence, empty where the weather is not known."""
    known = [f"wind of {wind:.0f} m/s"] * bool(wind >= 0) + [f"waves of {wave:.1f} m"] * bool(wave >= 0)
    return ", in " + " and ".join(known) if known else ""
