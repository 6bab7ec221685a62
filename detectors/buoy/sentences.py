"""Quantities as they are written in explanations."""

import numpy as np

from truegauge.detectors.buoy.projection import wrapped
from truegauge.detectors.verdicts import Event

KNOT = 1852 / 3600  # m/s
LAST_POSITION = " Its last position"


def length(metres: float) -> str:
    if metres < 2000:
        return f"{metres:,.0f} m"
    return f"{metres / 1000:,.{1 if metres < 100_000 else 0}f} km"


def bearing(degrees: float) -> str:
    return f"{round(degrees) % 360:03}°T"


def position(lat: float, lon: float) -> str:
    """Degrees and decimal minutes, as a chart plotter takes them.

    >>> position(-33.99999999, 208.7)
    '34°00.000′S 151°18.000′W'
    """

    def part(degrees: float, digits: int, sides: str) -> str:
        whole, thousandths = divmod(round(abs(degrees) * 60_000), 60_000)
        return f"{whole:0{digits}}°{thousandths / 1000:06.3f}′{sides[int(degrees < 0)]}"

    return f"{part(lat, 2, 'NS')} {part(wrapped(lon), 3, 'EW')}"


def located(event: Event, lat: float, lon: float, time: int, where: str = "") -> Event:
    """The event with the buoy's last position, in its explanation and in its columns."""
    text, when = position(lat, lon), np.datetime64(int(time), "us")
    sentence = f"{LAST_POSITION}{where} was {text} at {str(when)[:16].replace('T', ' ')} UTC."
    details = {"position": text, "position_time": int(time), "lat": lat, "lon": lon, **event.details}
    return event._replace(explanation=event.explanation + sentence, details=details)


def weather(wind: float, wave: float) -> str:
    """A clause for the end of a sentence, empty where the weather is not known."""
    known = [f"wind of {wind:.0f} m/s"] * bool(wind >= 0) + [f"waves of {wave:.1f} m"] * bool(wave >= 0)
    return ", in " + " and ".join(known) if known else ""
