"""Which file each input becomes. Every conflict is found here, before any work."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import numpy as np

from steadywhite.balance.settings import PathLike
from steadywhite.balance.task import Task, Tasks, modified_at
from steadywhite.errors import UsageError, unknown_name
from steadywhite.media.formats import (
    HEIF_SUFFIXES,
    PHOTO_SUFFIXES,
    RAW_SUFFIXES,
    WRITABLE_FORMATS,
    find_files,
)
from steadywhite.media.video import CONTAINERS, is_video

_PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".jpg")
_INPUT_SUFFIXES = PHOTO_SUFFIXES | set(CONTAINERS)


def as_paths(inputs: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(inputs)] if isinstance(inputs, str | os.PathLike) else [Path(path) for path in inputs]


def plan(
    inputs: list[Path],
    output: PathLike | None,
    *,
    to: str | None = None,
    pictures: PathLike | None = None,
    plots: PathLike | None = None,
    luts: PathLike | None = None,
    sequence: bool = False,
) -> Tasks:
    """`output` and `pictures` are each a file, for one input file, or a folder that mirrors the inputs."""
    single = len(inputs) == 1 and not inputs[0].is_dir()
    wanted = None if to is None else "." + to.lower().lstrip(".")
    if wanted is not None and wanted not in (formats := (*WRITABLE_FORMATS, *CONTAINERS)):
        raise unknown_name("format", to, (suffix[1:] for suffix in formats))
    target_file = _as_file(output, single, CONTAINERS if single and is_video(inputs[0]) else WRITABLE_FORMATS)
    picture_file = _as_file(pictures, single, WRITABLE_FORMATS)
    if target_file and wanted:
        raise UsageError("the output file's suffix sets its format; --to is for a folder")
    plot_file = _as_file(plots, single or sequence, _PLOT_SUFFIXES)

    def each_task() -> Iterator[Task]:
        sequences = set()
        for source, name in _sources(inputs, Path(output) if output else None):
            suffix = (
                wanted if wanted and (wanted in CONTAINERS) == is_video(source) else _suffix_to_write(source)
            )
            target = Path(output, name.with_suffix(suffix)) if output else None
            picture = Path(pictures, name.with_name(f"{name.name}.preview.jpg")) if pictures else None
            task = Task(source, target_file or target, picture_file or picture)
            if is_video(source) or (sequence and sequence_of(source) not in sequences):
                sequences.add(sequence_of(source))
                stem = (
                    name if is_video(source) else name.with_name(source.resolve().parent.name + source.suffix)
                )
                plot = plot_file or (Path(plots, f"{stem}.track.png") if plots else None)
                task = task._replace(plot=plot, luts=Path(luts, stem) if luts else None)
            in_place = task.target is not None and _same_file(task.target, source)
            yield task._replace(original=modified_at(source)) if in_place else task

    tasks = Tasks(each_task())
    if not tasks:
        raise UsageError(f"nothing to read in {', '.join(map(str, inputs)) or 'an empty list of inputs'}")
    _refuse_conflicts(tasks)
    return tasks


def sequence_of(frame: Path) -> tuple[Path, str]:
    """Photos follow one another if they share a folder and a format: a camera may save each in two."""
    return frame.parent, WRITABLE_FORMATS.get(frame.suffix.lower(), frame.suffix.lower())


def _as_file(place: PathLike | None, single: bool, suffixes: Collection[str]) -> Path | None:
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
        if suffix not in suffixes:
            raise UsageError(
                f"cannot write {suffix} files: use {', '.join(suffixes)}, or end a folder with /"
            )
        return path
    if path.exists() or suffix in (*_INPUT_SUFFIXES, *suffixes):
        raise UsageError(f"{path} must be a folder" + ("" if single else ", as there may be several inputs"))
    return None


def _sources(inputs: list[Path], outside: Path | None) -> Iterator[tuple[Path, Path]]:
    """Each input file once, with its name under an output folder."""
    for path in dict.fromkeys(inputs):
        if path.is_dir():
            yield from (
                (file, file.relative_to(path)) for file in find_files(path, _INPUT_SUFFIXES, outside=outside)
            )
        else:
            yield path, Path(path.name)


def _suffix_to_write(source: Path) -> str:
    suffix = source.suffix.lower()
    if is_video(source):
        return source.suffix
    if suffix in HEIF_SUFFIXES:
        from steadywhite.media.stills.heif import suffix_to_write

        return suffix_to_write(source)
    return source.suffix if suffix in WRITABLE_FORMATS else ".tif" if suffix in RAW_SUFFIXES else ".png"


def _identity(path: Path) -> str:
    # The usual file systems of macOS and Windows ignore letter case.
    name = os.path.realpath(path)
    return name if sys.platform == "linux" else name.casefold()


def _same_file(a: Path, b: Path) -> bool:
    try:
        return a.samefile(b)
    except OSError:
        return False


def _refuse_conflicts(tasks: Tasks) -> None:
    def names(task: Task) -> list[str]:
        # Only a file's own corrected version may replace it, and only with --overwrite.
        source, *outputs = (_identity(path) for path in (task.source, *task.outputs))
        return outputs if not outputs or (task.target and source == outputs[0]) else [source, *outputs]

    # Hashes take little memory. Only the few names that share one are then compared.
    hashes = np.sort(np.fromiter((hash(name) for task in tasks for name in names(task)), np.int64))
    shared = set(hashes[1:][hashes[1:] == hashes[:-1]].tolist())
    suspects = [task for task in tasks if not shared.isdisjoint(map(hash, names(task)))] if shared else []
    readers, writers = {_identity(task.source): task for task in suspects}, dict[str, Task]()
    for task in suspects:
        for written in task.outputs:
            name = _identity(written)
            if name in writers:
                raise UsageError(
                    f"{writers[name].source} and {task.source} would both be written to {written}"
                )
            if name in readers and (readers[name] is not task or written is not task.target):
                raise UsageError(
                    f"{written} is an input, and would be replaced by an output of {task.source}"
                )
            writers[name] = task
