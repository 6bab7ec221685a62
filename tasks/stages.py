"""Running the detectors' stages as tasks: one for each batch, on this machine's cores or on Dask workers."""

import asyncio
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from truegauge.detectors.errors import InputError, RunError
from truegauge.detectors.stages import Runner
from truegauge.tasks.history import send_what_is_queued
from truegauge.tasks.method import TASKS
from truegauge.tasks.retrying import Call

log = logging.getLogger(__name__)
T = TypeVar("T")


class _Parcel:
    """A task's result, to be taken out once. Prefect keeps each task's arguments and result until the flow ends."""

    def __init__(self, content: Any) -> None:
        self.content = content

    @classmethod
    def of(cls, function: Callable[..., Any], *batch: Any) -> "_Parcel":
        return cls(function(*batch))

    def opened(self) -> Any:
        content, self.content = self.content, None
        return content


@contextmanager
def stage_tasks(dask_scheduler: str | None) -> Iterator[Runner]:
    """Give the runner that a pipeline uses within a flow."""
    with _workers(dask_scheduler) as workers:

        def run(stage: str, function: Callable[..., T], batches: Sequence[tuple[Any, ...]]) -> list[T]:
            task = TASKS[stage]
            calls = [Call(_Parcel.of, function, *batch) for batch in batches]
            futures = [workers.submit(task, {"call": call}) for call in calls]
            results: list[T] = []
            for call, future in zip(calls, futures, strict=True):
                log.info(stage, extra={"progress": (len(results), len(batches))})
                try:
                    results.append(future.result().opened())
                except (InputError, RunError):
                    raise
                except Exception as error:  # It has had its retries, so the check around it must not have them too.
                    raise RunError(f"The {stage} stage failed again and again: {error!r}") from error
                call.arguments = ()
            return results

        yield run


@contextmanager
def _workers(scheduler: str | None) -> Iterator[TaskRunner[Any]]:
    if not scheduler:
        with ThreadPoolTaskRunner[Any](os.cpu_count()) as threads:
            yield threads
        return
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise InputError("dask_scheduler is set, but Dask is not installed. Install the `dask` extra.") from None
    with DaskTaskRunner(address=scheduler) as workers:
        try:
            workers.client.wait_for_workers(1, timeout=60)
        except OSError as error:
            raise RunError(f"No Dask worker answers at {scheduler}: {error}") from None
        # Workers outlive a command's own server, and must neither hold its history back nor keep its address.
        workers.client.run(_let_go_of_the_server, on_error="ignore")
        yield workers
        workers.client.run(_let_go_of_the_server, on_error="ignore")


async def _let_go_of_the_server() -> None:
    await asyncio.to_thread(send_what_is_queued)
