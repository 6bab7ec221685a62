"""The one way in which a loop is compiled, and a way to hear that compiling has begun."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Lock
from typing import Any, TypeVar

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

if sys.platform == "win32" and not numba.config.CACHE_LOCATOR_CLASSES:
    # numba would first try the package's own folder, and on Windows that hangs where an access list denies writing.
    numba.config.CACHE_LOCATOR_CLASSES = "UserProvidedCacheLocator,UserWideCacheLocator"


def kernel(function: Function, **options: Any) -> Function:
    """Compile at the first call, keep the result on disk, and release the GIL.

    Division by zero gives inf or NaN, as in NumPy. A read-only or strided array compiles a kernel again,
    so callers pass fresh contiguous arrays.
    """
    njit: Any = partial(numba.njit, function, nogil=True, error_model="numpy", **options)
    try:
        return njit(cache=True)
    except RuntimeError:  # No folder can be written to, so each process compiles for itself.
        return njit()


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be taken in any order, as vector instructions need."""
    return kernel(function, fastmath={"reassoc"})


@contextmanager
def on_first_compile(notify: Callable[[], object]) -> Iterator[None]:
    """Call `notify` once, from any thread, if a kernel has to be compiled within the block."""
    with event.install_listener("numba:compile", _FirstCompile(notify)):
        yield


class _FirstCompile(event.Listener):
    def __init__(self, notify: Callable[[], object]) -> None:
        self.tell = notify
        self.told = Lock()

    def on_start(self, _: event.Event) -> None:
        if self.told.acquire(blocking=False):
            self.tell()

    def on_end(self, _: event.Event) -> None:
        pass
