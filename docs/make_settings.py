"""Print docs/settings.md from the typed settings, so that each is described in one place."""

import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from truegauge.detectors.buoy.settings import BuoySettings
from truegauge.detectors.dam.settings import DamSettings
from truegauge.readers.open_meteo_options import OpenMeteoOptions
from truegauge.readers.site import Schedule, Site

INTRODUCTION = """\
# Settings

The defaults are meant to be left alone; for a dam, `sensitivity` is the one to try. Each heading below is a table
of `truegauge.toml`, which `truegauge init` writes. A key that is not listed here is an error that names it.
In Python the same keys are keyword arguments: `check_dam(readings, sensitivity=1.5, movement={"burst_days": 3})`.

Sources and their reading options are in [Input files](input-files.md) and [Operating](operating.md#a-site).
`python docs/make_settings.py > docs/settings.md` makes this page.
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


def page() -> str:
    parts = [
        *tables("Top level", Site, nested=False),
        *tables("`[schedule]`", Schedule),
        *tables("`[dam.settings]`", DamSettings),
        *tables("`[buoy.settings]`", BuoySettings),
        *tables("`[buoy.open_meteo]`", OpenMeteoOptions),
    ]
    return "\n".join([INTRODUCTION, *parts])


if __name__ == "__main__":
    print(page(), end="")
