"""The command line. Each command imports what it needs when it runs, so that `--help` is quick."""

import pkgutil
import sys
from importlib import import_module

import click

from truegauge.cli.terminal import printable
from truegauge.detectors.errors import InputError, RunError
from truegauge.tasks.interrupts import passing_on_interrupts


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="truegauge")
def truegauge() -> None:
    """Find gross errors in dam readings and buoy positions, and keep real movement.

    Start with `truegauge demo`. Exit status: 0 finished, 1 failed, 2 bad input, 3 something awaits review
    (with --fail-on-review).
    """


for _module in pkgutil.iter_modules(__path__):
    for _command in getattr(import_module(f"{__name__}.{_module.name}"), "COMMANDS", ()):
        truegauge.add_command(_command)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        with passing_on_interrupts():
            truegauge(prog_name="truegauge")
    except KeyboardInterrupt:
        sys.exit("Aborted!")  # as click ends any other Ctrl-C
    except InputError as error:
        _fail(2, str(error))
    except RunError as error:
        _fail(1, str(error))
    except Exception as error:
        import duckdb

        if not isinstance(error, OSError | duckdb.OperationalError | duckdb.FatalException):
            raise
        _fail(1, f"{error}\nThe archive keeps its readings and its last good flags. Mend the cause and run again.")


def _fail(status: int, message: str) -> None:
    click.echo(f"Error: {printable(message)}", err=True)
    sys.exit(status)
