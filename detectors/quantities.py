"""What every layer must agree on: which names stand for loads, and what weather is believable."""

import re
from typing import Final, Literal

Load = Literal["", "level", "tailwater", "temperature", "rain", "other"]

HIGHEST_WIND: Final = 90.0  # m/s. More is a sensor's fault or a no-data code.
HIGHEST_WAVE: Final = 30.0  # m

_UNIT = r"( ?[(\[].*| (m|masl|ft))?$"
_LOAD_NAMES: Final[dict[Load, str]] = {
    "temperature": r"temperature|(?<![a-z])temp(?![a-z])|[气水]温|温度",
    "rain": r"(?<![a-z])(rain(fall)?|precip(itation)?)(?![a-z])|降[雨水]|雨量",
    "tailwater": r"tail ?water|downstream (water ?)?level|下游水位|尾水位",
    # A bare "water level" is the reservoir's. With a name before it, it is a standpipe's.
    "level": r"reservoir|head ?water|(upstream|lake|pool|river) ?(water ?)?level|(?<![a-z])rwl(?![a-z])"
    rf"|库水位|上游水位|坝前水位|^((water ?)?level|水位){_UNIT}",
    "other": r"^load$",
}


def load_named(text: str) -> Load:
    """The load that a point's name, or its `kind` in the register, stands for. Empty if it is none."""
    words = re.sub(r"[_\s-]+", " ", text.lower()).strip()
    return next((load for load, names in _LOAD_NAMES.items() if re.search(names, words)), "")
