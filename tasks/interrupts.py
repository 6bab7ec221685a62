"""Ctrl-C during a query."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def passing_on_interrupts() -> Iterator[None]:
    """DuckDB turns Ctrl-C into an ordinary error, after which a task would be tried again."""
    try:
        yield
    except RuntimeError as error:
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise
