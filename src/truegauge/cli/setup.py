"""Commands for getting started."""

from importlib.resources import files
from pathlib import Path
from typing import Any

import click

from truegauge.cli import options
from truegauge.cli.options import PATH
from truegauge.cli.running import orchestrated
from truegauge.cli.terminal import say
from truegauge.detectors.errors import InputError

TEMPLATES = files("truegauge.cli")


@click.command()
@click.option("--out", type=PATH, default="truegauge-demo", metavar="DIR", show_default=True, help="Where it all goes.")
def demo(out: Path) -> None:
    """Simulate a dam and a fleet, and check them from end to end."""
    simulated, site = out / "simulated", out / "truegauge.toml"
    taken = ("truegauge.toml", "archive.duckdb", "flags.csv", "report.html")
    if not simulated.is_dir() and any((out / name).exists() for name in taken):
        raise InputError(
            f"{out} holds a site of yours, and simulated readings must stay out of it. Choose another --out."
        )
    with orchestrated("flows.dam", "flows.buoy", "detectors.dam.pipeline", "detectors.buoy.pipeline"):
        from truegauge.flows.buoy import buoy
        from truegauge.flows.dam import dam
        from truegauge.simulate.samples import write_samples
        from truegauge.tasks.outputs import require_writable

        require_writable(simulated)
        write_samples(simulated)
        site.write_bytes(TEMPLATES.joinpath("demo.toml").read_bytes())
        of_dam = dam([simulated / "dam.csv"], site=site, loads=[simulated / "loads.csv"])
        of_fleet = buoy([simulated / "fleet.csv"], site=site)
    say("\n".join(["A simulated dam:", *of_dam.lines, "", "A simulated fleet:", *of_fleet.lines, ""]))
    say(f"Open the reports, or go to {out} and try `truegauge review`.")


@click.command()
@click.argument("folder", type=PATH, default=".")
def init(folder: Path) -> None:
    """Write a commented truegauge.toml for a site."""
    site = folder / "truegauge.toml"
    if site.exists():
        raise InputError(f"{site} is there already, and was left as it is.")
    folder.mkdir(parents=True, exist_ok=True)
    site.write_bytes(TEMPLATES.joinpath("site.toml").read_bytes())
    say(f"Wrote {site}. Set its time zone and sources, then run `truegauge reprocess`.")


@click.command()
@click.argument("file", type=click.Path(path_type=Path, readable=False))
@click.option(
    "--kind",
    type=click.Choice(["dam", "loads", "register", "buoy", "weather", "moorings", "service"]),
    help="What the file holds. Dam readings, buoy fixes and weather are told by their headings.",
)
@options.reading
def inspect(file: Path, kind: str | None, **reading: Any) -> None:
    """Show how a file will be read, and its lines for truegauge.toml."""
    from truegauge.readers.inspection import describe

    say(describe(file, options.reading_options(reading), kind))


COMMANDS = [demo, init, inspect]
