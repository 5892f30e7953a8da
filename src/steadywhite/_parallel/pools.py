"""What a pool of workers is, and the pool of processes on this machine."""

import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import Any, Protocol

from steadywhite._kernels.bands import THREADS_VARIABLE, core_count
from steadywhite.io.atomic import discard_partial_outputs


class Crashed(Exception):
    """The process that ran a job died."""


class Pool(Protocol):
    """`size` is how many jobs run at once."""

    size: int

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """A future."""

    def result(self, future: Any) -> Any:
        """Waits for the value, or raises `Crashed`."""

    def settle(self, futures: list[Any]) -> None:
        """Waits until none of them runs."""

    def close(self) -> None:
        """Drops the jobs that are left."""


class LocalPool:
    def __init__(self, size: int) -> None:
        self.size = size
        self._start()

    def _start(self) -> None:
        from loky import ProcessPoolExecutor
        from loky.backend.context import get_context

        threads = str(max(1, core_count() // self.size))
        limits = dict.fromkeys([THREADS_VARIABLE, "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], threads)
        # The workers see this pipe close when the driver closes it, or dies in any way.
        self._watched, self._lifeline = get_context().Pipe(duplex=False)
        self._executor = ProcessPoolExecutor(
            self.size, env=limits, initializer=_serve, initargs=(self._watched,)
        )

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return self._executor.submit(function, *arguments)
        except BrokenExecutor:
            self.close()
            self._start()
            return self._executor.submit(function, *arguments)

    def result(self, future: Any) -> Any:
        if isinstance(future.exception(), BrokenExecutor):
            raise Crashed
        return future.result()

    def settle(self, futures: list[Any]) -> None:
        for future in futures:
            future.exception()

    def close(self) -> None:
        # Leaving at once also spares each worker the slow exit of its libraries.
        self._lifeline.close()
        self._executor.shutdown()
        self._watched.close()


def _serve(lifeline: Any) -> None:
    """Set up a worker: the driver alone answers Ctrl-C, and no worker outlives it."""

    def leave_with_driver() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        discard_partial_outputs()
        os._exit(0)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=leave_with_driver, daemon=True).start()
