"""How a pipeline hands its stages to whatever runs them, and what it gives back.

Each pipeline is written once. In memory its batches run on threads; in a flow each batch is a Prefect task.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import pandas as pd

T = TypeVar("T")


class Runner(Protocol):
    """Calls `function(*batch)` for each batch of a named stage, and returns the results in order.

    A batch may be run twice or on another machine: the function stands at module level and changes no argument.
    """

    def __call__(self, stage: str, function: Callable[..., T], batches: Sequence[tuple[Any, ...]]) -> list[T]: ...


def on_threads(stage: str, function: Callable[..., T], batches: Sequence[tuple[Any, ...]]) -> list[T]:
    """Run a stage in this process, a thread to each core."""
    if len(batches) == 1:
        return [function(*batches[0])]
    with ThreadPoolExecutor(os.cpu_count(), thread_name_prefix=stage) as pool:
        return list(pool.map(lambda batch: function(*batch), batches))


@dataclass(frozen=True)
class Findings:
    """What a pipeline found.

    `flags` has a row for each input row, in order. In a stage's table, `row` is a position in the input.
    """

    flags: pd.DataFrame
    events: pd.DataFrame
    tables: dict[str, pd.DataFrame]
