"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

import click
from pydantic import ValidationError

from truegauge.detectors.errors import InputError, explain
from truegauge.readers.options import ReadOptions

if TYPE_CHECKING:
    from truegauge.readers.site import Site

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
# Flows may run in another folder, so they are given absolute paths.
PATH = click.Path(path_type=Path, resolve_path=True, readable=False)
METAVARS = {"map": "ROLE=COLUMN", "only": "GLOB", "sheet": "NAME", "header_row": "N"}


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _reading_option(name: str) -> Decorator:
    field = ReadOptions.model_fields[name]
    choices = [value for part in get_args(field.annotation) if get_origin(part) is Literal for value in get_args(part)]
    form: dict[str, Any] = {"is_flag": True} if field.annotation is bool else {"metavar": METAVARS.get(name)}
    if choices:
        form["type"] = click.Choice(choices, case_sensitive=False)
    several = get_origin(field.annotation) in (tuple, dict)
    return click.option(f"--{name.replace('_', '-')}", multiple=several, help=field.description, **form)


reading = together(*map(_reading_option, ReadOptions.model_fields))
site = click.option("--site", type=PATH, metavar="FILE", help="The site's truegauge.toml; else the one in this folder.")
place = together(
    site,
    click.option("--archive", type=PATH, metavar="FILE", help="The DuckDB file; else the site's, or the one in --out."),
    click.option("--out", type=PATH, metavar="DIR", help="The folder of results: flags, events, report and archive."),
)
period = together(
    click.option("--from", "start", metavar="DATE", help="The first day, month or moment, such as 2024-03-01."),
    click.option("--to", "end", metavar="DATE", help="The last day, month or moment; it is included."),
)
only = click.option("--only", multiple=True, metavar="GLOB", help="Only these points or buoys, such as 'PZ*'.")
method = click.option("--method", help="Dams: zoned, paper, fcm-lof or fcm-dbscan. Buoys: adaptive or dbscan.")
sensitivity = click.option(
    "--sensitivity", type=float, help="Dams: above 1 finds smaller errors; below 1, only larger."
)
fail_on_review = click.option("--fail-on-review", is_flag=True, help="Exit with 3 if something awaits review.")
every_row = click.option("--all", "every_row", is_flag=True, help="List every row, however many.")
kind = click.option("--kind", type=click.Choice(["dam", "buoy"]), help="Which, if there could be either.")


def given(**values: Any) -> dict[str, Any]:
    """The options that the user gave."""
    return {name: value for name, value in values.items() if value is not None and value is not False and value != ()}


def reading_options(values: dict[str, Any]) -> ReadOptions:
    chosen = given(**values)
    for pair in chosen.get("map", ()):
        if "=" not in pair:
            raise InputError(f"--map {pair}: write it as ROLE=COLUMN, such as --map time=Date.")
    if "map" in chosen:
        chosen["map"] = dict(pair.split("=", 1) for pair in chosen["map"])
    try:
        return ReadOptions(**chosen)
    except ValidationError as error:
        raise InputError(explain(error)) from None


def site_file(named: Path | None) -> Path | None:
    here = Path("truegauge.toml").absolute()
    return named or (here if here.is_file() else None)


def located(site: Path | None, archive: Path | None = None, out: Path | None = None) -> "Site":
    from truegauge.readers.site import locate

    return locate(site_file(site), archive, out)
