"""Run one function over many items, here or on a cluster, with flat memory and crashes contained."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Generic, TypeVar

from steadywhite._parallel.cluster import ClusterPool
from steadywhite._parallel.pools import Crashed, LocalPool, Pool
from steadywhite.errors import SteadywhiteError, collect_notices

Item = TypeVar("Item")
Value = TypeVar("Value")

_QUEUED_PER_WORKER = 4
# Quick jobs travel together, so that sending them costs little beside running them.
_SECONDS_PER_CHUNK = 0.1
_LARGEST_CHUNK = 64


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
    work: Callable[[Item], Value], items: Iterable[Item], *, workers: int, cluster: str | None = None
) -> Generator[Outcome[Item, Value], None, None]:
    """The outcome of `work(item)` for each item, in order.

    Jobs run on the Dask scheduler at `cluster`, or else in `workers` processes; 0 is this process. In any
    other, an item that crashes its worker costs only itself, but the jobs beside it may run twice.
    `work` may be a closure, and the caller needs no `__main__` guard.
    """
    if workers == 0 and cluster is None:
        yield from (attempt(work, item) for item in items)
        return
    with closing(LocalPool(workers) if cluster is None else ClusterPool(cluster)) as pool:
        waiting, size = iter(items), 1
        pending: deque[tuple[list[Item], Any]] = deque()
        while True:
            while len(pending) < pool.size * _QUEUED_PER_WORKER and (chunk := list(islice(waiting, size))):
                pending.append((chunk, pool.submit(_attempt_all, work, chunk)))
            if not pending:
                return
            chunk, future = pending.popleft()
            try:
                outcomes, seconds = pool.result(future)
            except Crashed:
                # A crash takes other jobs with it. Only a run alone shows which one caused it.
                pool.settle([other for _, other in pending])
                outcomes = [_attempt_alone(pool, work, item) for item in chunk]
            else:
                size = (
                    int(min(_SECONDS_PER_CHUNK * len(chunk) / max(seconds, 1e-6), 2 * size, _LARGEST_CHUNK))
                    or 1
                )
            yield from (replace(outcome, item=item) for item, outcome in zip(chunk, outcomes, strict=True))


def _attempt_all(work: Callable[[Any], Any], items: list[Any]) -> tuple[list[Outcome[Any, Any]], float]:
    """Runs in a worker. The items do not travel back."""
    start = time.perf_counter()
    return [replace(attempt(work, item), item=None) for item in items], time.perf_counter() - start


def _attempt_alone(pool: Pool, work: Callable[[Item], Value], item: Item) -> Outcome[Item, Value]:
    try:
        (outcome,), _ = pool.result(pool.submit(_attempt_all, work, [item]))
    except Crashed:
        return Outcome(
            item, error=SteadywhiteError("crashed its worker: it is damaged, or too big for memory")
        )
    return replace(outcome, item=item)  # type: ignore[no-any-return]
