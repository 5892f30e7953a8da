"""The files that a task writes: never over another's, never twice, and never at the cost of the original."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import cached_property
from pathlib import Path

import numpy as np

from steadywhite.errors import FileError, told_losses
from steadywhite.io.atomic import atomic_folder, atomic_output, refuse_existing
from steadywhite.pipeline.ledger import Entry, digest, entries_for, file_digest, record
from steadywhite.pipeline.options import Settings
from steadywhite.pipeline.task import Task

_NO_BEARING_ON_OUTPUT = {"overwrite", "dry_run", "review"}
# These may be among the files that a run in place replaces. Elsewhere, the light that they give counts.
_KNOWN_BY_NAME = {"reference", "match"}


def options_digest(settings: Settings) -> str:
    """It changes with any option that bears on a result, and with the content of any file that one names."""
    import cloudpickle

    def described(value: object) -> object:
        if isinstance(value, Path):
            return file_digest(value) if value.is_file() else None
        if isinstance(value, str):
            return str(value)
        if isinstance(value, int | float):
            return float(value)
        if isinstance(value, tuple | list):
            return [described(part) for part in value]
        return digest(cloudpickle.dumps(value))

    chosen = {
        name: getattr(settings, name).name if name in _KNOWN_BY_NAME else described(getattr(settings, name))
        for name in settings.chosen
        if name not in _NO_BEARING_ON_OUTPUT
    }
    if "method" in chosen:
        values = (getattr(settings.estimator, item.name) for item in fields(settings.estimator))
        chosen["method's files"] = [described(value) for value in values if isinstance(value, Path)]
    return digest(ascii(sorted(chosen.items())).encode())


def was_replaced(task: Task, options: str) -> bool:
    """Whether the source is itself the result of a run in place with these options."""
    if not task.in_place:
        return False
    place = task.source.resolve()
    results = {e.output for e in entries_for(place) if e.options == options and e.levels_up is None}
    return bool(results) and file_digest(place) in results


class Outputs:
    """`options` is the job's `options_digest`."""

    def __init__(self, task: Task, settings: Settings, options: str) -> None:
        self._task, self._overwrite, self._options = task, settings.overwrite, options
        self._done: set[Path] = set()
        # What other inputs decided for it bears on it too. In place, those inputs do not stay as they were.
        if not task.in_place and (decided := task.track or task.decision) is not None:
            light = task.decision.light if task.decision else decided
            self._options = digest(options.encode() + (np.asarray(light).round(6) + 0.0).tobytes())

    def are_done(self) -> bool:
        """Whether an earlier run made them all. Any other file in their way is an error, unless it may go."""
        task = self._task
        if was_replaced(task, self._options):
            return True
        copied = (
            task.copy_target is not None and task.copy_target.is_file() and self._is_ours(task.copy_target)
        )
        wanted = [
            path for path in (task.copy_target if copied else task.target, task.picture, task.plot) if path
        ]
        if task.resumes and not self._overwrite:
            self._done = {path for path in wanted if os.path.exists(path) and self._is_ours(path)}  # noqa: PTH110
        for path in set(wanted) - self._done:
            if task.resumes and not self._overwrite and os.path.isfile(path) and not task.in_place:  # noqa: PTH113
                made = f"already exists, and was not made from {task.source} with these options"
                raise FileError(path, f"{made}; choose another folder, or pass --overwrite to replace it")
            if not (task.frame_suffix and path is task.target):
                refuse_existing(path, self._overwrite)
        return bool(wanted) and len(self._done) == len(wanted)

    def is_done(self, path: Path) -> bool:
        return path in self._done

    @contextmanager
    def file(self, path: Path) -> Iterator[Path]:
        """A hidden file to write, which gets the path's name if the block succeeds."""
        task = self._task
        in_place = task.in_place and path is task.target
        place = path.resolve() if in_place else path
        overwrite = self._overwrite or path in self._done
        with atomic_output(place, overwrite=overwrite, allowed=self._permissions, keeps=in_place) as partial:
            try:
                yield partial
            except FileError as error:
                raise FileError(path, error.cause) if error.path == partial else error from error.__cause__
            if in_place:
                self.refuse_loss()
            self._record(place, partial, in_place)

    def refuse_loss(self) -> None:
        """An original is never replaced by a result that holds less."""
        if self._task.in_place and (losses := told_losses()):
            cause = f"was not replaced, as the result cannot hold all of it ({losses[0]})"
            raise FileError(self._task.source, f"{cause}; write to another place with -o")

    @contextmanager
    def folder(self, path: Path, replaceable: Callable[[str], bool]) -> Iterator[Path]:
        """Likewise a folder. Only files with `replaceable` names are ever removed from an old one."""
        overwrite = self._overwrite or path in self._done
        with atomic_folder(path, replaceable, overwrite=overwrite, allowed=self._permissions) as partial:
            yield partial
            self._record(path, partial, in_place=False)

    def _record(self, place: Path, partial: Path, in_place: bool) -> None:
        """Before the file gets its name, so that no result is ever there without its line."""
        if self._task.resumes:
            levels_up = None if in_place else _levels_up(place, self._task.source)
            entry = Entry(place.name, self._options, self._source, file_digest(partial), levels_up)
            record(place.parent, [entry], durably=in_place)

    @cached_property
    def _source(self) -> str:
        return file_digest(self._task.source)

    @cached_property
    def _permissions(self) -> int:
        """What is made of a private file is as private."""
        try:
            return stat.S_IMODE(self._task.source.stat().st_mode) | 0o600
        except OSError:
            return 0o600

    def _is_ours(self, path: Path) -> bool:
        entries = [entry for entry in entries_for(path) if entry.options == self._options]
        made = {entry.output for entry in entries if entry.source == self._source}
        return bool(made) and file_digest(path) in made


def _levels_up(output: Path, source: Path) -> int:
    folder, origin = output.parent.resolve(), source.parent.resolve()
    holders = [folder, *folder.parents]
    return next(
        (count for count, holder in enumerate(holders) if origin.is_relative_to(holder)), len(holders)
    )
