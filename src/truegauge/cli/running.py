"""Running flows from the command line."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from truegauge.cli.terminal import progress, say
from truegauge.detectors.errors import InputError

if TYPE_CHECKING:
    from truegauge.flows.summary import Summary

log = logging.getLogger(__name__)


@contextmanager
def orchestrated(*modules: str, first: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Have a Prefect server at hand and show progress. While it starts, call `first` and import the modules."""
    from truegauge.flows.server import prefect_api

    def prepare() -> None:
        first()
        for module in modules:
            import_module(f"truegauge.{module}")

    # The server keeps Prefect's log; the terminal gets our own few lines.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    with progress("starting"), prefect_api(prepare):
        from truegauge.detectors.kernel import on_first_compile

        with on_first_compile(lambda: log.warning("Compiling the detectors. This happens once, after installing.")):
            yield


def conclude(summary: "Summary", *, fail_on_review: bool = False) -> None:
    say("\n".join(summary.lines))
    if summary.problems:
        raise InputError("\n".join(["The run finished, but these need your attention:", *summary.problems]))
    if fail_on_review and summary.awaiting:
        sys.exit(3)
