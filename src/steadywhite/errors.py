"""The exceptions, and notices: what the user should know about a job that succeeded."""

import inspect
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from functools import wraps
from typing import Any, TypeVar, cast

Called = TypeVar("Called", bound=Callable[..., Any])


class SteadywhiteError(Exception):
    """The base of every error that steadywhite raises on purpose.

    >>> issubclass(UsageError, SteadywhiteError) and issubclass(FileError, SteadywhiteError)
    True
    """


class UsageError(SteadywhiteError, ValueError):
    """An argument is wrong. The message says what to pass.

    >>> import steadywhite as sw
    >>> sw.Settings(strength=3)
    Traceback (most recent call last):
    steadywhite.errors.UsageError: strength runs from 0 (no change) through 1 (full) to 2; got 3
    """


class FileError(SteadywhiteError):
    """One file cannot be read or written. The message is one line: the file, then the cause.

    Attributes:
        path: The file.
        cause: What is wrong with it.

    >>> import steadywhite as sw
    >>> sw.estimate_file("missing.jpg")
    Traceback (most recent call last):
    steadywhite.errors.FileError: missing.jpg: no such file
    """

    def __init__(self, path: str | os.PathLike[str], cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = path, " ".join(cause.split())

    def __str__(self) -> str:
        return f"{os.fspath(self.path)}: {self.cause}"


class Notice(UserWarning):
    """The job succeeded, but not quite as asked.

    >>> import numpy as np, steadywhite as sw
    >>> with warnings.catch_warnings(action="ignore", category=sw.Notice):
    ...     black = sw.correct(np.zeros((8, 8, 3), np.uint8))
    """


_collected: ContextVar[list[str] | None] = ContextVar("notices", default=None)


def notify(message: str) -> None:
    """Tell the user: through the enclosing `collect_notices`, or else as a `Notice` warning."""
    notices = _collected.get()
    if notices is None:
        # The warning names the user's own line.
        level, frame = 1, inspect.currentframe()
        while frame and frame.f_globals.get("__name__", "").startswith("steadywhite."):
            level, frame = level + 1, frame.f_back
        warnings.warn(message, Notice, stacklevel=level)
    elif message not in notices:
        notices.append(message)


class _Loss(str):
    """A notice of something that the input holds and the output does not."""


def notify_loss(message: str) -> None:
    """`notify`, for something that the output will lack. The output then never replaces the original."""
    notify(_Loss(message))


def take_notices() -> list[str]:
    """Remove those gathered so far from the enclosing `collect_notices`."""
    notices = _collected.get() or []
    taken, notices[:] = notices.copy(), []
    return taken


def told_losses() -> list[str]:
    """The losses within the enclosing `collect_notices` so far."""
    return [notice for notice in _collected.get() or () if isinstance(notice, _Loss)]


@contextmanager
def collect_notices() -> Iterator[list[str]]:
    """Gather this thread's notices, each once, in place of warnings."""
    notices: list[str] = []
    token = _collected.set(notices)
    try:
        yield notices
    finally:
        _collected.reset(token)


def unknown_name(kind: str, name: object, valid: Iterable[str]) -> UsageError:
    """The error for a name that is not among the valid ones."""
    names = list(valid)
    hint = "".join(f" Did you mean {close!r}?" for close in get_close_matches(str(name), names, n=1))
    return UsageError(f"unknown {kind} {name!r}.{hint} Valid: {', '.join(names) or 'none'}")


class KeywordError(UsageError, TypeError):
    """A call was given a keyword that it does not have."""


def checks_keywords(called: Called) -> Called:
    """Make a function or a class answer a mistyped keyword with the right one."""
    function = inspect.getattr_static(called, "__init__") if isinstance(called, type) else called
    names = [name for name in inspect.signature(function).parameters if name != "self"]

    @wraps(function)
    def checked(*args: Any, **keywords: Any) -> Any:
        for name in keywords.keys() - names:
            raise KeywordError(str(unknown_name("keyword", name, names)))
        return function(*args, **keywords)

    if isinstance(called, type):
        called.__init__ = checked  # type: ignore[misc]
        return called
    return cast(Called, checked)
