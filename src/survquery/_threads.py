"""Run kernels side by side. They release the GIL, so threads are enough."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

from joblib import effective_n_jobs
from threadpoolctl import ThreadpoolController

from survquery._kernel import compiling_stopped

Task = TypeVar("Task")
Result = TypeVar("Result")


def thread_count(n_jobs: int | None) -> int:
    """Threads for ``n_jobs`` as scikit-learn reads it: None is 1 outside a joblib context, -1 every core."""
    return 1 if n_jobs == 1 else effective_n_jobs(n_jobs)


def map_threads(function: Callable[[Task], Result], tasks: Sequence[Task], n_threads: int) -> list[Result]:
    """Results in the order of ``tasks``. joblib polls every 10 ms, which is longer than a small fit."""
    if min(n_threads, len(tasks)) <= 1:
        return [function(task) for task in tasks]
    with ThreadPoolExecutor(n_threads) as threads:
        try:
            return list(threads.map(function, tasks))
        except KeyboardInterrupt:
            with compiling_stopped():
                threads.shutdown(cancel_futures=True)
            raise


def blocks(n: int, longest: int, n_threads: int = 1) -> list[slice]:
    """Cut ``range(n)`` into even blocks of at most ``longest``, the same number for each thread."""
    count = min(n, -(-n // (max(longest, 1) * n_threads)) * n_threads)
    return [slice(n * block // count, n * (block + 1) // count) for block in range(count)]


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def single_threaded_blas() -> AbstractContextManager[object]:
    """Keep matrix products on one thread, since their last digits depend on the number of threads."""
    return _blas().limit(limits=1)
