"""Which file each input becomes. Every conflict is found here, before any work."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from steadywhite.balance.settings import PathLike
from steadywhite.errors import UsageError, unknown_name
from steadywhite.media.formats import (
    HEIF_SUFFIXES,
    PHOTO_SUFFIXES,
    RAW_SUFFIXES,
    WRITABLE_FORMATS,
    find_files,
)


class Task(NamedTuple):
    """One input. `picture` is its preview or its map of evidence, if one is wanted."""

    source: Path
    target: Path | None = None
    picture: Path | None = None


def as_paths(inputs: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(inputs)] if isinstance(inputs, str | os.PathLike) else [Path(path) for path in inputs]


def plan(
    inputs: list[Path], output: PathLike | None, *, to: str | None = None, pictures: PathLike | None = None
) -> list[Task]:
    """`output` and `pictures` are each a file, for one input file, or a folder that mirrors the inputs."""
    single = len(inputs) == 1 and not inputs[0].is_dir()
    wanted = None if to is None else "." + to.lower().lstrip(".")
    if wanted is not None and wanted not in WRITABLE_FORMATS:
        raise unknown_name("format", to, (suffix[1:] for suffix in WRITABLE_FORMATS))
    target_file, picture_file = (_as_file(place, single) for place in (output, pictures))
    if target_file and wanted:
        raise UsageError("the output file's suffix sets its format; --to is for a folder")
    tasks = []
    for source, name in _sources(inputs, Path(output) if output else None):
        target = Path(output, name.with_suffix(wanted or _suffix_to_write(source))) if output else None
        picture = Path(pictures, name.with_name(f"{name.name}.preview.jpg")) if pictures else None
        tasks.append(Task(source, target_file or target, picture_file or picture))
    if not tasks:
        raise UsageError(f"nothing to read in {', '.join(map(str, inputs)) or 'an empty list of inputs'}")
    _refuse_conflicts(tasks)
    return tasks


def _as_file(place: PathLike | None, single: bool) -> Path | None:
    """The path, if it means a file and not a folder."""
    if place is None:
        return None
    if not os.fspath(place):
        raise UsageError("the output's name is empty")
    path = Path(place)
    if path.is_dir() or os.fspath(place).endswith(("/", os.sep)):
        return None
    suffix = path.suffix.lower()
    if single and suffix:
        if suffix not in WRITABLE_FORMATS:
            raise UsageError(
                f"cannot write {suffix} files: use {', '.join(WRITABLE_FORMATS)}, or end a folder with /"
            )
        return path
    if path.exists() or suffix in PHOTO_SUFFIXES:
        raise UsageError(f"{path} must be a folder" + ("" if single else ", as there may be several inputs"))
    return None


def _sources(inputs: list[Path], outside: Path | None) -> Iterator[tuple[Path, Path]]:
    """Each input file once, with its name under an output folder."""
    for path in dict.fromkeys(inputs):
        if path.is_dir():
            yield from (
                (file, file.relative_to(path)) for file in find_files(path, PHOTO_SUFFIXES, outside=outside)
            )
        else:
            yield path, Path(path.name)


def _suffix_to_write(source: Path) -> str:
    suffix = source.suffix.lower()
    if suffix in HEIF_SUFFIXES:
        from steadywhite.media.stills.heif import suffix_to_write

        return suffix_to_write(source)
    return source.suffix if suffix in WRITABLE_FORMATS else ".tif" if suffix in RAW_SUFFIXES else ".png"


def _identity(path: Path) -> str:
    # The usual file systems of macOS and Windows ignore letter case.
    name = os.path.realpath(path)
    return name if sys.platform == "linux" else name.casefold()


def _refuse_conflicts(tasks: list[Task]) -> None:
    readers = {_identity(task.source): task for task in tasks if task.target or task.picture}
    writers: dict[str, Task] = {}
    for task in tasks:
        for written in filter(None, (task.target, task.picture)):
            name = _identity(written)
            if name in writers:
                raise UsageError(
                    f"{writers[name].source} and {task.source} would both be written to {written}"
                )
            # Only a file's own corrected version may replace it, and only with --overwrite.
            if name in readers and (readers[name] is not task or written is task.picture):
                raise UsageError(
                    f"{written} is an input, and would be replaced by an output of {task.source}"
                )
            writers[name] = task
