"""Write docs/settings.md and docs/findings.md from the code, so that each thing is described in one place."""

import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.catalogue import CATALOGUE, OWN_UNIT, Urgency
from truegauge.detectors.dam.settings import DamSettings
from truegauge.readers.open_meteo_options import OpenMeteoOptions
from truegauge.readers.site import Schedule, Site

SETTINGS = """\
# Settings

You should seldom need to change a default. For a dam, try `sensitivity` first.
Each heading below is a table of `truegauge.toml`, the file that `truegauge init` writes.
A key that is not listed here is an error, and the message names it.
In Python the same keys are keyword arguments: `check_dam(readings, sensitivity=1.5)`.

Sources and their reading options are in [Input files](input-files.md) and [A site](site.md).
`python docs/make_pages.py` writes this page from the code.
"""
FINDINGS = """\
# Flags, reasons and events

Each reading has one flag, on the QARTOD scale. No value is ever changed, deleted or filled in.

| Flag | Meaning |
|---|---|
| 1 | Passed |
| 2 | Not evaluated. This is never shown as a pass |
| 3 | For a person to review. It may be real movement, or it cannot be judged yet |
| 4 | Gross error |
| 9 | Missing: a blank, a logger's no-data code, or no position |

Every flag other than 1 has a **reason** from the tables below, and a sentence that gives the figures.
If two reasons fit one reading, it gets the one that is listed first.
An **event** is something that happened at a point or buoy. It has a start, an end and a size.

A reading with flag 3, or an event with an urgency, is a **matter** for a person; see [Review](review.md).
From the most urgent down, the urgencies are alarm, change, fault and doubt.
`python docs/make_pages.py` writes this page from the code.
"""


def tables(heading: str, model: type[BaseModel], *, nested: bool = True) -> Iterator[str]:
    groups = {name: type(field.default) for name, field in model.model_fields.items()}
    groups = {name: group for name, group in groups.items() if issubclass(group, BaseModel)}
    yield f"## {heading}\n\n| Key | Default | Meaning |\n|---|---|---|"
    for name, field in model.model_fields.items():
        if name not in groups:
            default = field.get_default(call_default_factory=True)
            shown = "none" if default is None else f"`{json.dumps(default, default=Path.as_posix)}`"
            yield f"| `{name}` | {shown} | {field.description} |"
    yield ""
    for name, group in groups.items() if nested else ():
        yield from tables(f"{heading.removesuffix(']`')}.{name}]`", group)


def settings_page() -> str:
    parts = [
        *tables("Top level", Site, nested=False),
        *tables("`[schedule]`", Schedule),
        *tables("`[dam.settings]`", DamSettings),
        *tables("`[buoy.settings]`", BuoySettings),
        *tables("`[buoy.open_meteo]`", OpenMeteoOptions),
    ]
    return "\n".join([SETTINGS, *parts])


def findings_page() -> str:
    lines = [FINDINGS]
    for kind, heading in (("dam", "Dams"), ("buoy", "Buoys")):
        entries = [
            (entry, "" if entry.urgency is Urgency.NONE else entry.urgency.name.lower())
            for entry in CATALOGUE[kind].values()
        ]
        lines.append(f"## {heading}: reasons\n\n| Reason | Flag | Urgency | Meaning |\n|---|---|---|---|")
        for entry, urgency in entries:
            if entry.flags:
                lines.append(f"| `{entry.name}` | {' or '.join(map(str, entry.flags))} | {urgency} | {entry.meaning} |")
        lines.append(f"\n## {heading}: events\n\n| Kind | Urgency | Size | Unit | Meaning |\n|---|---|---|---|---|")
        for entry, urgency in entries:
            if entry.size:
                unit = "the point's" if entry.unit == OWN_UNIT else entry.unit
                meaning = "As above." if entry.flags else entry.meaning
                lines.append(f"| `{entry.name}` | {urgency} | {entry.size} | {unit} | {meaning} |")
        lines.append("")
    return "\n".join(lines)


PAGES = {"settings.md": settings_page, "findings.md": findings_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(__file__).with_name(name).write_text(page(), encoding="utf-8")
