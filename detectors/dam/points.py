"""What is known of each point apart from its readings: from the register, or else from its name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from truegauge.detectors.quantities import Load, load_named

DESCRIPTION = re.compile(r"^(.*\d\S*)(?: [^\d\s]+)+$")
LAST_PART = re.compile(r"(?<=\w)[-_./:| ]+[^-_./:| ]+$")


@dataclass(frozen=True)
class Point:
    """One measured quantity. Points of one `line` share an instrument or a logger, and may fail together."""

    name: str
    line: str
    unit: str = ""
    line_is_given: bool = False
    """Whether the register names the line. If not, it is only a guess from the point's name."""
    load: Load = ""
    same_as: str = ""
    """The point that is this gauge in other units, if the register says so."""
    dry_level: float = -np.inf
    """At or below this, a piezometer is dry."""
    range_min: float = -np.inf
    range_max: float = np.inf
    least_error: float = 0.0
    action_min: float = -np.inf
    action_max: float = np.inf
    resets: tuple[int, ...] = ()
    """The times at which it was re-zeroed or replaced."""
    retired: int | None = None

    def amount(self, size: float) -> str:
        """A difference in this point's unit, to three figures."""
        return f"{_figures(abs(size), 3)} {self.unit}".rstrip()

    def reading(self, value: float) -> str:
        """A value in this point's unit, in full."""
        return f"{value:.10g} {self.unit}".rstrip()


def line_of(name: str) -> str:
    """The name without its last part: PL5-3 hangs on line PL5, and "IP2 radial mm" on IP2.

    A name in one part is a line of its own.
    """
    described = DESCRIPTION.match(name)
    return described[1] if described else LAST_PART.sub("", name)


def describe_points(names: Sequence[str], register: pd.DataFrame | None) -> list[Point]:
    """A `Point` for each name. Of several rows for one point, the last that gives a field counts."""
    entries: dict[str, dict[str, Any]] = {}
    if register is not None:
        for row in register.sort_values("reset", na_position="first", kind="stable").to_dict("records"):
            entry = entries.setdefault(str(row.pop("point")), {})
            if pd.notna(reset := row.pop("reset")):
                entry["resets"] = (*entry.get("resets", ()), _time(reset))
            if pd.notna(retired := row.pop("retired", None)):
                entry["retired"] = _time(retired)
            entry.update({str(key): given for key, given in row.items() if pd.notna(given) and given != ""})
    return [_point(name, entries.get(name, {})) for name in names]


def _point(name: str, entry: dict[str, Any]) -> Point:
    given = {key: entry[key] for key in Point.__dataclass_fields__ if key in entry}
    known = {"name": name, "line_is_given": "line" in given, "load": load_named(entry.get("kind", name))}
    return Point(**{"line": line_of(name), **given, **known})


def _time(moment: pd.Timestamp) -> int:
    return int(np.datetime64(moment, "us").astype(np.int64))


def _figures(number: float, count: int) -> str:
    return f"{float(f'{number:.{count}g}'):.10g}"
