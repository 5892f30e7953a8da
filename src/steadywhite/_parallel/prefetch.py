"""Run a generator on another thread, some items ahead of its reader."""

import threading
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from contextvars import copy_context
from queue import SimpleQueue
from typing import TypeVar

Item = TypeVar("Item")


@contextmanager
def read_ahead(items: Generator[Item, None, None], limit: int) -> Iterator[Iterator[Item]]:
    """It starts at once. Its error is raised to the reader, after the items that came before."""
    ready: SimpleQueue[tuple[Item] | BaseException | None] = SimpleQueue()
    room, unwanted = threading.Semaphore(limit), threading.Event()

    def produce() -> None:
        try:
            with closing(items):
                for item in items:
                    ready.put((item,))
                    room.acquire()
                    if unwanted.is_set():
                        break
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    def consume() -> Iterator[Item]:
        while isinstance(entry := ready.get(), tuple):
            room.release()
            yield entry[0]
        if entry is not None:
            raise entry

    # In a copy of the context, so that notices reach the reader's collector.
    thread = threading.Thread(target=copy_context().run, args=(produce,), name="steadywhite-ahead")
    thread.start()
    try:
        yield consume()
    finally:
        unwanted.set()
        room.release()
        thread.join()
