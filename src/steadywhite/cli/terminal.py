"""What every command does alike: messages, progress, tables and the exit status."""

import re
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec

import typer

from steadywhite.errors import SteadywhiteError, UsageError, collect_notices, take_notices
from steadywhite.io.atomic import discard_partial_outputs

Parameters = ParamSpec("Parameters")

# A file name must not be able to break a line or steer the terminal.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: object) -> str:
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def tell(kind: str, message: object) -> None:
    """One line on standard error; `kind` is "error", "notice" or "done"."""
    print(f"{kind}: {printable(message)}", file=sys.stderr)


def tell_notices() -> None:
    """Those that concern the whole job."""
    for notice in take_notices():
        tell("notice", notice)


def _stop_on_signals() -> None:
    """Being terminated, or losing the terminal, cleans up as Ctrl-C does."""
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


def reporting_errors(command: Callable[Parameters, None]) -> Callable[Parameters, None]:
    """Print notices, and make each foreseen error one line: status 2 for wrong use, else 1."""

    @wraps(command)
    def run(*args: Parameters.args, **kwargs: Parameters.kwargs) -> None:
        if threading.current_thread() is threading.main_thread():
            _stop_on_signals()
        with collect_notices():
            try:
                command(*args, **kwargs)
            except SteadywhiteError as error:
                tell("error", error)
                raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None
            except KeyboardInterrupt as interrupt:
                # Dropping the job's generators stops its workers, which must happen before we say so.
                traceback.clear_frames(interrupt.__traceback__)
                discard_partial_outputs()
                tell_notices()
                tell("error", "interrupted; unfinished output was removed")
                raise typer.Exit(130) from None
            finally:
                tell_notices()

    return run


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float, float | None], None]]:
    """Yields `show(done, total)`: a bar with the time left, where standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    with progress.Progress(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task(printable(description), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns on standard output. None shows as a dash."""
    lines = [["-" if cell is None else printable(cell) for cell in row] for row in (columns, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
