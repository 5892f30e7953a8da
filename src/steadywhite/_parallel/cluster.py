"""The workers of a Dask cluster as a pool."""

import ctypes
import io
import logging
import pickle
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from steadywhite._parallel.pools import Crashed
from steadywhite.errors import SteadywhiteError, UsageError, notify
from steadywhite.version import __version__

_SECONDS_TO_CONNECT, _SECONDS_FOR_A_WORKER, _SECONDS_TO_STOP = 10, 60, 60


class ClusterPool:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise UsageError("a cluster needs Dask: install the extra, steadywhite[cluster]") from None
        self._dask, self._address, self._run = distributed, address, uuid.uuid4().hex
        self._unanswered: set[Any] = set()
        self._is_lost = False
        try:
            self._client: Any = distributed.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SteadywhiteError(f"no Dask scheduler answers at {address}: {error}") from error
        # Dask logs a traceback for a loss that is reported here in one line.
        self._log = logging.getLogger("distributed")
        self._loggers = {log: log.level for log in (self._log, self._log.getChild("client"))}
        for log in self._loggers:
            log.setLevel(logging.CRITICAL)
        try:
            self.size = self._wait_for_workers()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except (SteadywhiteError, Crashed):
            raise
        except Exception as error:
            from_dask = isinstance(error, ConnectionError) or type(error).__module__.startswith("distributed")
            if self._client.status == "running" and not from_dask and "connect" not in str(error):
                raise
            self._is_lost = True
            raise SteadywhiteError(f"the cluster at {self._address} was lost; run again to finish") from error

    def _wait_for_workers(self) -> int:
        deadline = time.monotonic() + _SECONDS_FOR_A_WORKER
        with self._connected():
            while not (threads := sum(self._client.nthreads().values())):
                if time.monotonic() > deadline:
                    raise SteadywhiteError(f"the cluster at {self._address} has had no worker for a minute")
                time.sleep(0.2)
        return int(threads)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        job = _with_absolute_paths((function, arguments))
        with self._connected():
            future = self._client.submit(_run_remotely, __version__, job, self._run, pure=False)
        self._unanswered.add(future)
        return future

    def result(self, future: Any) -> Any:
        with self._connected():
            while not future.done():
                try:
                    future.exception(timeout=5)
                except TimeoutError:
                    self.size = self._wait_for_workers()
            self._unanswered.discard(future)
            try:
                return future.result()
            except self._dask.KilledWorker:
                raise Crashed from None

    def settle(self, futures: list[Any]) -> None:
        for future in futures:
            with suppress(Crashed):
                self.result(future)

    def close(self) -> None:
        try:
            if self._unanswered and not self._is_lost and not self._stop_workers():
                notify("some workers did not answer, and may still finish the files that they had begun")
        finally:
            with suppress(Exception):
                self._client.close()
            for log, level in self._loggers.items():
                log.setLevel(level)

    def _stop_workers(self) -> bool:
        """Dask drops only the jobs that have not begun."""
        deadline = time.monotonic() + _SECONDS_TO_STOP
        with suppress(Exception):
            while time.monotonic() < deadline:
                if not any(self._client.run(_stop, self._run).values()):
                    return True
                time.sleep(0.05)
        return False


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


# The rest runs on the workers.

_lock = threading.Lock()
_stopped_runs: set[str] = set()
_run_of_thread: dict[int, str] = {}


class _Stopped(BaseException):
    """Unwinds a job as Ctrl-C does in a process of one's own."""


def _run_remotely(version: str, job: bytes, run: str) -> Any:
    if version != __version__:
        raise UsageError(
            f"a worker has steadywhite {__version__}, but this is {version}; install the same on all"
        )
    thread = threading.get_ident()
    try:
        try:
            with _lock:
                if run in _stopped_runs:
                    return None
                _run_of_thread[thread] = run
            function, arguments = pickle.loads(job)
            return function(*arguments)
        finally:
            with _lock:
                _run_of_thread.pop(thread, None)
    except _Stopped:
        _run_of_thread.pop(thread, None)
        return None


def _stop(run: str) -> int:
    """Interrupt a run's jobs on this worker, and return how many have yet to end."""
    with _lock:
        threads = [thread for thread, its_run in list(_run_of_thread.items()) if its_run == run]
        if run not in _stopped_runs:
            _stopped_runs.add(run)
            for thread in threads:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(_Stopped))
        return len(threads)
