"""Run a kernel over bands of rows, on a thread pool that survives a fork."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

THREADS_VARIABLE = "STEADYWHITE_THREADS"
# Below this many simple operations, waking a thread costs more than it saves.
_SMALLEST_BAND = 400_000
_BANDS_PER_THREAD = 4


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def thread_count() -> int:
    return max(1, int(os.environ.get(THREADS_VARIABLE) or core_count()))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), thread_name_prefix="steadywhite")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def in_bands(work: Callable[[int, int], object], rows: int, row_cost: int) -> None:
    """Call `work(start, stop)` on bands that cover `rows`. `row_cost` is roughly the operations in a row."""
    threads = min(thread_count(), rows, rows * row_cost // _SMALLEST_BAND)
    if threads < 2:
        work(0, rows)
        return
    count = threads * max(1, min(_BANDS_PER_THREAD, rows * row_cost // (4 * threads * _SMALLEST_BAND)))
    height = -(-rows // count)
    starts = iter(range(0, rows, height))

    def drain() -> None:
        for start in starts:
            work(start, min(start + height, rows))

    helpers = [_pool().submit(drain) for _ in range(threads - 1)]
    try:
        # The caller works too, so a busy pool can delay nothing and nested calls cannot deadlock.
        drain()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
