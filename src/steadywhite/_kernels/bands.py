"""Run a kernel over bands of rows, on a thread pool that survives a fork."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, partial
from queue import SimpleQueue
from threading import Lock, Thread

THREADS_VARIABLE = "STEADYWHITE_THREADS"
# Below this many simple operations, waking a thread costs more than it saves.
_SMALLEST_BAND = 400_000
_BANDS_PER_THREAD = 8
# Filters take this many rows together, so that the many rows under a wide kernel are fetched once for all.
ROW_BATCH = 8
# Work inside a band is not split again.
_working = ContextVar("working", default=False)


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def thread_count() -> int:
    return max(1, int(os.environ.get(THREADS_VARIABLE) or core_count()))


@cache
def _queue() -> SimpleQueue[Callable[[], None]]:
    """Starts the threads. A bare queue hands work over sooner than an executor does."""
    queue: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            queue.get()()

    for _ in range(thread_count() - 1):
        Thread(target=serve, name="steadywhite", daemon=True).start()
    return queue


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_queue.cache_clear)


def in_bands(work: Callable[[int, int], object], rows: int, row_cost: int) -> None:
    """Call `work(start, stop)` on bands that cover `rows`. `row_cost` is roughly the operations in a row."""
    threads = min(thread_count(), rows, rows * row_cost // _SMALLEST_BAND)
    if threads < 2 or _working.get():
        work(0, rows)
        return
    # Many bands, as a thread that has slept can take half a millisecond to join in.
    height = -(-rows // min(threads * _BANDS_PER_THREAD, rows * row_cost // _SMALLEST_BAND))
    height += -height % ROW_BATCH if rows > threads * ROW_BATCH else 0
    # Bands that run together lie far apart, so that two threads do not wait for one new page of memory.
    part = -(-rows // (height * threads)) * height
    starts = iter(sorted(range(0, rows, height), key=lambda start: start % part))
    turns, faults = [Lock() for _ in range(threads - 1)], list[BaseException]()

    def drain() -> None:
        token = _working.set(True)
        try:
            for start in starts:
                work(start, min(start + height, rows))
        finally:
            _working.reset(token)

    def help_out(turn: Lock) -> None:
        if turn.acquire(blocking=False):
            try:
                drain()
            except BaseException as fault:
                faults.append(fault)
            finally:
                turn.release()

    for turn in turns:
        _queue().put(partial(help_out, turn))
    try:
        # The caller works too, so busy threads can delay nothing.
        drain()
    finally:
        # This waits for a helper that has begun, and shuts out one that has not.
        for turn in turns:
            turn.acquire()
    if faults:
        raise faults[0]
