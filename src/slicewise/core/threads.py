"""Parallel work whose result does not depend on the number of threads.

Rounding in BLAS and OpenMP code changes with the thread count, and discrete choices amplify
it. So each task runs on one native thread, and the parallelism is over tasks.
"""

import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice

import numpy as np
from joblib import effective_n_jobs
from sklearn import config_context, get_config
from threadpoolctl import ThreadpoolController

from slicewise.core.arrays import Array, Matrix, blocks

_this_thread = threading.local()


@lru_cache(maxsize=1)
def _scan_libraries(n_modules: int) -> ThreadpoolController:
    return ThreadpoolController()


def _pools(user_api: str) -> ThreadpoolController:
    # A scan takes milliseconds, and only an import can bring a new library.
    return _scan_libraries(len(sys.modules)).select(user_api=user_api)


class _SharedBlasLimit:
    """BLAS has one setting a process: the first caller lowers it, the last restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                self._limit = _pools("blas").limit(limits=1)
            self._callers += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._limit.restore_original_limits()


_one_blas_thread = _SharedBlasLimit()


def _inside_task() -> bool:
    return getattr(_this_thread, "inside_task", False)


@contextmanager
def one_native_thread() -> Iterator[None]:
    if _inside_task():
        yield
        return
    _this_thread.inside_task = True
    try:
        with _one_blas_thread, _pools("openmp").limit(limits=1):
            yield
    finally:
        _this_thread.inside_task = False


def thread_count(n_jobs: int | None) -> int:
    """Resolve `n_jobs`. None takes the threads that BLAS may use, so outer limits apply."""
    if _inside_task():
        return 1
    if n_jobs is not None:
        return int(effective_n_jobs(n_jobs))
    allowed = [pool.num_threads for pool in _pools("blas").lib_controllers]
    return int(min(allowed, default=effective_n_jobs(-1)))


def parallel_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None = None
) -> list[Result]:
    items = list(items)
    n_threads = min(thread_count(n_jobs), len(items)) if len(items) > 1 else 1
    if n_threads == 1:
        with one_native_thread():
            return [function(item) for item in items]
    settings = get_config()

    def run(item: Item) -> Result:
        with one_native_thread(), config_context(**settings):
            return function(item)

    with _one_blas_thread, ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(run, items))


def in_blocks(
    function: Callable[[Matrix], Array], X: Matrix, n_jobs: int | None, n_rows: int = 1024
) -> Array:
    """Apply a row-wise function to blocks that fit the cache, in parallel."""
    parts = parallel_map(lambda block: function(X[block]), blocks(X.shape[0], n_rows), n_jobs)
    return np.concatenate(parts)


def read_ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    """The same items. Another thread makes the next one while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        following = pool.submit(list, islice(items, 1))
        while ready := following.result():
            following = pool.submit(list, islice(items, 1))
            yield ready.pop()
