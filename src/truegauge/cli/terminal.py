"""What the commands show: progress, summaries and tables."""

import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd
    from rich.progress import Progress


def printable(text: str) -> str:
    """Names come from users' files, and must not be able to steer the terminal."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def say(text: str) -> None:
    click.echo(printable(text))


def show(table: "pd.DataFrame", timezone: str, most: int | None = None) -> None:
    """Print a tidy table with its times in a zone. The last column runs on, so that no sentence is cut."""
    from rich.cells import cell_len

    from truegauge.readers.options import zone_of

    shown = table.iloc[:most]
    columns = []
    for heading, column in shown.items():
        if column.dtype.kind == "M":
            column = column.dt.tz_localize("UTC").dt.tz_convert(zone_of(timezone)).dt.strftime("%Y-%m-%d %H:%M:%S")
        cells = [str(heading), *(_cell(value) for value in column.astype(object).where(column.notna(), ""))]
        width = max(map(cell_len, cells))
        columns.append([cell + " " * (width - cell_len(cell)) for cell in cells])
    say("\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True)))
    if len(table) > len(shown):
        say(f"... and {len(table) - len(shown):,} more; --all lists every one.")


def _cell(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else " ".join(str(value).split("\n"))


@contextmanager
def progress(first_step: str) -> Iterator[None]:
    """Show each step that the flows log: on one live line at a terminal, and a line each elsewhere."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    logger = logging.getLogger("truegauge")
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        handler = _Steps(bar)
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        logger.propagate = False
        logger.info(first_step)
        try:
            yield
        finally:
            logger.removeHandler(handler)


class _Steps(logging.Handler):
    def __init__(self, bar: "Progress") -> None:
        super().__init__()
        self.bar, self.task, self.step = bar, bar.add_task("", total=None), ""

    def emit(self, record: logging.LogRecord) -> None:
        message = printable(record.getMessage())
        if record.levelno > logging.INFO:
            print(message, file=sys.stderr)
            return
        done, total = getattr(record, "progress", (0, 1))
        self.bar.update(self.task, description=message, completed=done, total=total)
        if self.bar.disable and message != self.step:
            print(f"... {message}", file=sys.stderr)
        self.step = message
