"""The command that serves the report for review in a browser."""

import secrets
import webbrowser
from contextlib import suppress
from typing import Any

import click

from truegauge.cli import options
from truegauge.cli.terminal import say
from truegauge.detectors.errors import InputError


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The port; else any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.place
def web(port: int, no_browser: bool, **place: Any) -> None:
    """Review in a browser, on this machine only."""
    from waitress import create_server

    from truegauge.archive.matters import apply_queued
    from truegauge.archive.store import open_archive
    from truegauge.tasks.correction_check import check_corrected
    from truegauge.tasks.outputs import refresh_stale
    from truegauge.web.access import ArchiveBusy, SiteAccess
    from truegauge.web.app import LOOPBACK, create_app

    site, token = options.located(**place), secrets.token_urlsafe(24)
    access = SiteAccess(site)
    with suppress(ArchiveBusy):  # the page will say so
        for kind in access.kinds():
            access.page(kind)  # so that it opens at once, and also during a run
    try:
        # Requests take turns at the archive, so a few of them waiting is no cause for a warning.
        server = create_server(create_app(access, token), host=LOOPBACK, port=port, threads=16)
    except OSError as error:
        raise InputError(f"Port {port} cannot be used ({error.strerror}). Choose another, or leave it out.") from None
    address = f"http://{LOOPBACK}:{server.effective_port}/{token}/"
    say(f"Open {address}\nAnyone on this machine who has that address can decide. Ctrl-C stops.")
    if not no_browser:
        webbrowser.open(address)
    server.run()
    # Writing the outputs takes long on a large site, so it is left until no page is being served.
    if access.decided:
        say("Writing the outputs again, with your decisions.")
        with open_archive(site.archive, write=True, wait=site.wait) as archive:
            delivered = [receipt.message for receipt in apply_queued(archive)]
            for sentence in (*delivered, *check_corrected(site, archive), *refresh_stale(site, archive)):
                say(sentence)


COMMANDS = [web]
