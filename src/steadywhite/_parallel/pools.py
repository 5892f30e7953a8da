"""The two places where jobs run: processes on this machine, and a Dask cluster."""

import io
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from steadywhite._kernels.bands import THREADS_VARIABLE, core_count
from steadywhite.errors import SteadywhiteError, UsageError
from steadywhite.io.atomic import discard_partial_outputs
from steadywhite.version import __version__

_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER = 10, 60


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


class ClusterPool:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise UsageError("a cluster needs Dask: install the extra, steadywhite[cluster]") from None
        self._dask, self._address = distributed, address
        try:
            self._client: Any = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SteadywhiteError(f"no Dask scheduler answers at {address}: {error}") from error
        try:
            self.size = self._wait_for_workers()
        except BaseException:
            self.close()
            raise

    def _wait_for_workers(self) -> int:
        deadline = time.monotonic() + _SECONDS_FOR_A_WORKER
        while not (threads := sum(self._client.nthreads().values())):
            if time.monotonic() > deadline:
                raise SteadywhiteError(f"the cluster at {self._address} has had no worker for a minute")
            time.sleep(0.2)
        return int(threads)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._client.submit(
            _run_remotely, __version__, _with_absolute_paths((function, arguments)), pure=False
        )

    def result(self, future: Any) -> Any:
        try:
            while not future.done():
                try:
                    future.exception(timeout=5)
                except TimeoutError:
                    self.size = self._wait_for_workers()
            return future.result()
        except self._dask.KilledWorker:
            raise Crashed from None
        except (CancelledError, ConnectionError, self._dask.comm.CommClosedError) as error:
            raise SteadywhiteError(f"the cluster at {self._address} was lost; run again to finish") from error

    def settle(self, futures: list[Any]) -> None:
        for future in futures:
            with suppress(Crashed):
                self.result(future)

    def close(self) -> None:
        self._client.close()


def _with_absolute_paths(job: object) -> bytes:
    """Pickled for workers that share the file system, but not the current folder."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, value: object) -> Any:
            return (
                (Path, (str(value.absolute()),))
                if isinstance(value, Path)
                else super().reducer_override(value)
            )

    Pickler(content := io.BytesIO()).dump(job)
    return content.getvalue()


def _run_remotely(version: str, job: bytes) -> Any:
    if version != __version__:
        raise UsageError(
            f"a worker has steadywhite {__version__}, but this is {version}; install the same on all"
        )
    function, arguments = pickle.loads(job)
    return function(*arguments)
