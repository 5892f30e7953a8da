"""Run one function over many items in worker processes, with flat memory and crashes contained."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from steadywhite.errors import SteadywhiteError, collect_notices
from steadywhite.runtime.bands import THREADS_VARIABLE, core_count

Item = TypeVar("Item")
Value = TypeVar("Value")

_QUEUED_PER_WORKER = 8


@dataclass(frozen=True)
class Outcome(Generic[Item, Value]):
    """What became of one item: a value or an error, and any notices."""

    item: Item
    value: Value | None = None
    error: SteadywhiteError | None = None
    notices: tuple[str, ...] = ()


def attempt(work: Callable[[Item], Value], item: Item) -> Outcome[Item, Value]:
    """Run one job here. An error that steadywhite foresees becomes part of the outcome."""
    with collect_notices() as notices:
        try:
            return Outcome(item, work(item), notices=tuple(notices))
        except SteadywhiteError as error:
            return Outcome(item, error=error)
        except MemoryError:
            return Outcome(item, error=SteadywhiteError("not enough memory"))


def run_jobs(
    work: Callable[[Item], Value], items: Iterable[Item], *, workers: int
) -> Iterator[Outcome[Item, Value]]:
    """The outcome of `work(item)` for each item, in order.

    With `workers=0` the jobs run in this process. Otherwise an item that crashes its worker costs only
    itself. `work` may be a closure, and the caller needs no `__main__` guard.
    """
    if workers == 0:
        yield from (attempt(work, item) for item in items)
        return
    pool = _Pool(work, workers)
    try:
        for item in items:
            pool.submit(item)
            if len(pool.pending) > workers * _QUEUED_PER_WORKER:
                yield pool.next_outcome()
        while pool.pending:
            yield pool.next_outcome()
    finally:
        pool.close()


class _Pool(Generic[Item, Value]):
    def __init__(self, work: Callable[[Item], Value], workers: int) -> None:
        self.work, self.workers = work, workers
        self.pending: deque[tuple[Item, Future[Outcome[Item, Value]]]] = deque()
        self.executor = self._start()

    def _start(self) -> Executor:
        from loky import ProcessPoolExecutor

        threads = str(max(1, core_count() // self.workers))
        limits = dict.fromkeys([THREADS_VARIABLE, "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], threads)
        return cast(Executor, ProcessPoolExecutor(self.workers, env=limits))

    def _future(self, item: Item) -> Future[Outcome[Item, Value]]:
        try:
            return self.executor.submit(attempt, self.work, item)
        except BrokenExecutor:
            self.executor.shutdown()
            self.executor = self._start()
            return self.executor.submit(attempt, self.work, item)

    def submit(self, item: Item) -> None:
        self.pending.append((item, self._future(item)))

    def next_outcome(self) -> Outcome[Item, Value]:
        item, future = self.pending.popleft()
        try:
            return future.result()
        except BrokenExecutor:
            pass
        # A crash takes every running job with it. Only a run alone shows whether this one caused it.
        for _, other in self.pending:
            other.exception()
        try:
            return self._future(item).result()
        except BrokenExecutor:
            return Outcome(item, error=SteadywhiteError("crashed its worker: damaged, or too big for memory"))

    def close(self) -> None:
        for _, future in self.pending:
            future.cancel()
        self.executor.shutdown()
