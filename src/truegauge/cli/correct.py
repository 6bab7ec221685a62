"""The command by which people put right an instrument's datum, scale or drift."""

from pathlib import Path
from typing import Any

import click

from truegauge.cli import options
from truegauge.cli.review import deciding, signed, tell


@click.command()
@click.argument("point")
@click.option("--from", "start", required=True, metavar="DATE", help="The first day, month or moment to correct.")
@click.option(
    "--to", "end", metavar="DATE", help="The last one, which is included. Else it holds for new readings too."
)
@click.option("--offset", type=float, help="Add this, in the point's unit.")
@click.option("--scale", type=float, help="Multiply by this, before any offset is added.")
@click.option("--drift", type=float, help="Add this much for each year since --from.")
@click.option("--hold", is_flag=True, help="After --to, go on adding what the drift has reached.")
@options.together(signed, options.place)
def correct(
    point: str, start: str, end: str | None, site: Path | None, archive: Path | None, out: Path | None, **change: Any
) -> None:
    """Correct a point's readings over a period, and check it again.

    The raw values stay as they are, and the outputs gain corrected ones. `truegauge review undo` takes it back.
    """
    from truegauge.archive import matters
    from truegauge.readers.period import bounds_of

    with deciding({"site": site, "archive": archive, "out": out}) as (found, held):
        first, last = bounds_of(start, end, found.timezone)
        request = matters.Request.of(action="correct", name=point, start=first, end=last, **change)
        tell(matters.decide(held, [request]))


COMMANDS = [correct]
