"""Templates that escape by default, and the few ways in which they write numbers and draw strips."""

import json
import math
from functools import cache
from itertools import groupby
from urllib.parse import quote

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template, select_autoescape

from truegauge.detectors.catalogue import entry_of
from truegauge.detectors.flags import FLAG_NAMES
from truegauge.detectors.wording import counted
from truegauge.report.completeness import COVERED, NO_DATA, PARTLY


@cache
def template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader("truegauge.report"),
        autoescape=select_autoescape(disabled_extensions=["txt"], default=True),
        undefined=StrictUndefined,
        optimized=False,  # each is rendered once, and folding constants costs more than it saves
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": number, "percent": percent, "counted": counted, "words": words, "strip": strip}
    environment.filters |= {"options": options, "done": done, "component": component}
    environment.globals |= {"FLAG_NAMES": FLAG_NAMES, "entry_of": entry_of}
    return environment.get_template(name)


def number(value: float | None, decimals: int = 0) -> str:
    return "–" if value is None or math.isnan(value) else f"{value:,.{decimals}f}"


def percent(share: float | None) -> str:
    """Never 100% while anything is lacking, nor 0% while there is something."""
    if share is None or math.isnan(share):
        return "–"
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.001), 0.999):.1%}"


def words(code: str) -> str:
    return code.replace("-", " ").replace("_", " ").capitalize()


def done(action: str) -> str:
    """`accept` as "Accepted", and `undo 3` as "Undid no. 3"."""
    return action.replace("undo", "Undid no.") if action.startswith("undo") else f"{words(action).removesuffix('e')}ed"


def component(name: str) -> str:
    """A name within an address, exactly as the scripts' encodeURIComponent writes it."""
    return quote(name, safe="!*'()")


def options(stored: str | None) -> str:
    """A file's reading options, which the archive keeps as JSON."""
    given = json.loads(stored or "{}")
    return ", ".join(f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in given.items())


def strip(stretches: np.ndarray) -> list[tuple[str, str]]:
    """A class and an SVG path for each state of a coverage strip. The states differ in height as well as colour."""
    shapes = {COVERED: ("covered", 0), PARTLY: ("partly", 4), NO_DATA: ("no-data", 8)}
    paths, left = dict.fromkeys(shapes, ""), 0
    for state, run in groupby(stretches.tolist()):
        width = len(list(run))
        if state in shapes:
            paths[state] += f"M{left} {shapes[state][1]}h{width}V10H{left}z"
        left += width
    return [(shapes[state][0], path) for state, path in paths.items() if path]
