"""The one kind of task that the flows use."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar
from uuid import uuid4

from prefect import Task, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun

from truegauge.detectors.errors import InputError, RunError
from truegauge.tasks.interrupts import passing_on_interrupts

log = logging.getLogger(__name__)
Parameters = ParamSpec("Parameters")
T = TypeVar("T")

BACKOFF_SECONDS = [1.0, 3.0, 9.0]


class Call:
    """A function with its arguments. Prefect and Dask search what they are given, but cannot see into this."""

    def __init__(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> None:
        self.function, self.arguments, self.options = function, arguments, options
        self.token = uuid4().hex

    def __dask_tokenize__(self) -> str:
        """Without a name of its own, Dask would pickle and hash every array to make one."""
        return self.token


class _LocalCall(Call):
    """A call that stays in this process, as it may hold the open archive."""

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        """Prefect sends a task's arguments to the Dask workers along with each task that it starts."""
        return str, (self.token,)


def task_named(name: str) -> Task[[Call], Any]:
    """A task that makes a call, and makes it again after a passing fault."""
    return _make_call.with_options(name=name)


def retryable(name: str) -> Callable[[Callable[Parameters, T]], Callable[Parameters, T]]:
    """Run each call of the function as a task, in the calling thread: it never leaves the flow's process."""

    def decorate(function: Callable[Parameters, T]) -> Callable[Parameters, T]:
        @wraps(function)
        def run(*arguments: Parameters.args, **options: Parameters.kwargs) -> T:
            log.info(name)
            result: T = task_named(name)(_LocalCall(function, *arguments, **options))
            return result

        return run

    return decorate


def _may_pass(_task: Task[..., Any], _run: TaskRun, state: State) -> bool:
    return not isinstance(state.result(raise_on_failure=False), InputError | RunError)


@task(
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=len(BACKOFF_SECONDS),
    retry_delay_seconds=BACKOFF_SECONDS,
    retry_condition_fn=_may_pass,
)
def _make_call(call: Call) -> Any:
    with passing_on_interrupts():
        return call.function(*call.arguments, **call.options)
