"""The command that runs a site's schedule."""

from pathlib import Path

import click

from truegauge.cli import options
from truegauge.cli.terminal import say


@click.command()
@options.site
def serve(site: Path | None) -> None:
    """Run a site's schedule on this machine, until interrupted."""
    from truegauge.flows.server import prefect_api

    located = options.located(site)
    with prefect_api(lambda: None, scheduling=True):
        from truegauge.flows.schedule import serve_site

        serve_site(located, say)


COMMANDS = [serve]
