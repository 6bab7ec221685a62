"""How a pipeline hands its stages to whatever runs them, and what it gives back.

Each pipeline is written once. In memory its batches run in turn; in a flow each batch is a Prefect task.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Protocol, TypeVar

import pandas as pd

T = TypeVar("T")

# A Prefect task costs about as much as checking a small dam, so a batch holds many points or buoys.
BATCH_READINGS = 250_000


class Runner(Protocol):
    """Calls `function(*batch)` for each batch of a named stage, and returns the results in order.

    A batch may be run twice or on another machine: the function stands at module level and changes no argument.
    """

    def __call__(self, stage: str, function: Callable[..., T], batches: Sequence[tuple[Any, ...]]) -> list[T]: ...


def in_turn(stage: str, function: Callable[..., T], batches: Sequence[tuple[Any, ...]]) -> list[T]:
    """Run a stage in this thread. A stage makes many short calls, so threads would mostly wait for the interpreter."""
    return [function(*batch) for batch in batches]


def in_batches(sizes: Sequence[int], most: int | None = None) -> list[slice]:
    """Cut points or buoys with so many readings, in order, into batches. There is always one batch at least."""
    starts, held = [0], 0
    for at, size in enumerate(sizes):
        if held and held + size > (most or BATCH_READINGS):
            starts.append(at)
            held = 0
        held += size
    return [slice(*ends) for ends in pairwise([*starts, len(sizes)])]


@dataclass(frozen=True)
class Batched:
    """Runs a function of one point or buoy as a stage. `sizes` has the number of readings of each."""

    run: Runner
    sizes: Sequence[int]

    def __call__(self, stage: str, function: Callable[..., T], *columns: Sequence[Any], settings: Any) -> list[T]:
        """Each of `columns` holds one argument for every point or buoy; `settings` is the last argument for all."""
        arguments = list(zip(*columns, strict=True))
        batches = [(function, arguments[batch], settings) for batch in in_batches(self.sizes)]
        return [result for results in self.run(stage, _each, batches) for result in results]


def _each(function: Callable[..., T], batch: Sequence[tuple[Any, ...]], settings: Any) -> list[T]:
    return [function(*arguments, settings) for arguments in batch]


@dataclass(frozen=True)
class Findings:
    """What a pipeline found.

    `flags` has a row for each input row, in order. In a stage's table, `row` is a position in the input.
    """

    flags: pd.DataFrame
    events: pd.DataFrame
    tables: dict[str, pd.DataFrame]
