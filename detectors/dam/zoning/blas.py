"""Matrix products on one thread.

On a busy machine BLAS threads wait for each other at every product, which made zoning fifteen times slower.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import RLock

from threadpoolctl import ThreadpoolController

# The limit holds for the whole process, so threads take turns, or the last to leave would restore the wrong one.
_turn = RLock()
_libraries = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _turn, _libraries().limit(limits=1, user_api="blas"):
        yield
