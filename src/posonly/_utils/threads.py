"""Independent pieces of work on several cores, with results that do not depend on how many.

Each piece gets one thread of BLAS and of OpenMP, which share out small arrays badly. The threads
here take the place of OpenMP's, so they obey its limit, from OMP_NUM_THREADS or threadpoolctl.
"""

import threading
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 8  # each holds a copy of the rows, and more would mostly wait for Python's lock

_worker = threading.local()
_one_caller = threading.RLock()  # the limits are the whole process's, so callers take turns


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def _n_threads() -> int:
    limits = [each["num_threads"] for each in _libraries().select(user_api="openmp").info()]
    return min(_MOST_THREADS, cpu_count(), *limits)


def map_in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return each item's result. The items are started in order, so put the longest first."""
    with _one_caller:
        n_threads = _n_threads()
        # scikit-learn sets warning filters and restores them, which threads may do out of order.
        with _libraries().limit(limits=1), warnings.catch_warnings():
            if n_threads == 1:
                return [function(item) for item in items]
            return _map_in_pool(function, items, n_threads)


def _map_in_pool(
    function: Callable[[Item], Result], items: Sequence[Item], n_threads: int
) -> list[Result]:
    is_over = threading.Event()  # as after an error or Ctrl-C

    def start_worker() -> None:
        _worker.pool = pool
        _worker.is_over = is_over
        _libraries().limit(limits=1, user_api="openmp")  # OpenMP limits each thread apart

    pool = ThreadPoolExecutor(n_threads, initializer=start_worker)
    try:
        return list(pool.map(function, items))
    finally:
        is_over.set()
        pool.shutdown(cancel_futures=True)


def map_with_help(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return each item's result. Within `map_in_threads`, idle threads take some of the items."""
    pool: ThreadPoolExecutor | None = getattr(_worker, "pool", None)
    if pool is None:
        return [function(item) for item in items]
    offers = [pool.submit(function, item) for item in items]
    # This thread takes back each item that no other has started, so it never waits for the queue.
    own = {}
    for place, offer in enumerate(offers):
        if offer.cancel():
            if _worker.is_over.is_set():
                raise CancelledError
            own[place] = function(items[place])
    return [own[place] if place in own else offer.result() for place, offer in enumerate(offers)]
