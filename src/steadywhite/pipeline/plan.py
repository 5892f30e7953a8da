"""Which file each input becomes. Every conflict is found here, before any work."""

import os
import sys
from collections.abc import Collection
from pathlib import Path

import numpy as np

from steadywhite.errors import UsageError, notify, unknown_name
from steadywhite.io.formats import (
    HEIF_SUFFIXES,
    PHOTO_SUFFIXES,
    RAW_SUFFIXES,
    WRITABLE_FORMATS,
)
from steadywhite.io.video import CONTAINERS, is_video
from steadywhite.pipeline.inputs import Skipped, find_inputs
from steadywhite.pipeline.options import PathLike
from steadywhite.pipeline.task import Task, Tasks

_PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".jpg")
INPUT_SUFFIXES = PHOTO_SUFFIXES | set(CONTAINERS)


def plan(
    inputs: list[Path],
    output: PathLike | None,
    *,
    to: str | None = None,
    pictures: PathLike | None = None,
    plots: PathLike | None = None,
    luts: PathLike | None = None,
    sequence: bool = False,
    suffixes: Collection[str] = INPUT_SUFFIXES,
    skipped: Skipped | None = None,
) -> Tasks:
    """`output` and `pictures` are each a file, for one input file, or a folder that mirrors the inputs."""
    single = len(inputs) == 1 and not inputs[0].is_dir()
    one_video = single and is_video(inputs[0])
    wanted = None if to is None else "." + to.lower().lstrip(".")
    if wanted is not None and wanted not in (formats := (*WRITABLE_FORMATS, *CONTAINERS)):
        raise unknown_name("format", to, (suffix[1:] for suffix in formats))
    target_file = _as_file(output, single, CONTAINERS if one_video else WRITABLE_FORMATS)
    picture_file = _as_file(pictures, single, [*WRITABLE_FORMATS, *(CONTAINERS if one_video else ())])
    plot_file = _as_file(plots, single or sequence, _PLOT_SUFFIXES)
    if target_file and wanted:
        raise UsageError("the output file's suffix sets its format; --to is for a folder")
    folders = [Path(place) for place in (output, pictures, plots, luts) if place]
    skipped = Skipped() if skipped is None else skipped
    sequences = set()

    def task_of(source: Path, name: Path) -> Task:
        video = is_video(source)
        suffix = wanted if wanted and (wanted in CONTAINERS) == video else _suffix_to_write(source, video)
        target = target_file or (Path(output, name.with_suffix(suffix)) if output else None)
        preview = name.with_name(f"{name.name}.preview{'.mp4' if video else '.jpg'}")
        picture = picture_file or (Path(pictures, preview) if pictures else None)
        in_place = target is not None and _replaces(target, source)
        task = Task(
            source, video, target, picture, in_place=in_place, resumes=bool(output and not target_file)
        )
        if (
            target
            and source.suffix.lower() in HEIF_SUFFIXES
            and suffix != source.suffix
            and not (target_file or wanted)
        ):
            task = task._replace(copy_target=target.with_suffix(source.suffix))
        if not (video or (sequence and sequence_of(source) not in sequences)):
            return task
        sequences.add(sequence_of(source))
        stem = name if video else name.with_name(source.resolve().parent.name + source.suffix)
        plot = plot_file or (Path(plots, f"{stem}.track.png") if plots else None)
        return task._replace(plot=plot, luts=Path(luts, stem) if luts else None)

    tasks = Tasks(task_of(*found) for found in find_inputs(inputs, suffixes, folders, skipped))
    skipped.tell()
    if not tasks:
        raise UsageError(f"nothing to read in {', '.join(map(str, inputs)) or 'an empty list of inputs'}")
    if wanted is not None:
        tasks = _in_wanted_format(tasks, wanted)
    _refuse_conflicts(tasks)
    return tasks


def _in_wanted_format(tasks: Tasks, wanted: str) -> Tasks:
    """Videos alone become folders of frames. Among photos and videos, a format is for its own kind."""
    option, photos = f"--to {wanted[1:]}", len(tasks) - tasks.videos
    if wanted in CONTAINERS and not tasks.videos:
        raise UsageError(f"{option} is for videos; to make one of a folder of frames, pass -o clip{wanted}")
    if photos and tasks.videos:
        notify(
            f"{option} is for the {'videos' if wanted in CONTAINERS else 'photos'}; the others keep theirs"
        )
    elif tasks.videos and wanted not in CONTAINERS:
        return Tasks(
            task._replace(
                target=task.target and task.target.with_suffix(""), frame_suffix=wanted, in_place=False
            )
            for task in tasks
        )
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
    if os.fspath(place) == "-":
        raise UsageError(
            "- is not a name for an output, as nothing is written to standard output; name a file"
        )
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
    if path.exists() or suffix in (*INPUT_SUFFIXES, *suffixes):
        raise UsageError(f"{path} must be a folder" + ("" if single else ", as there may be several inputs"))
    return None


def _suffix_to_write(source: Path, video: bool) -> str:
    if video:
        return source.suffix
    suffix = source.suffix.lower()
    if suffix in HEIF_SUFFIXES:
        from steadywhite.io.photo.heif import suffix_to_write

        return suffix_to_write(source)
    return source.suffix if suffix in WRITABLE_FORMATS else ".tif" if suffix in RAW_SUFFIXES else ".png"


def _identity(path: Path) -> str:
    # The usual file systems of macOS and Windows ignore letter case.
    name = os.path.realpath(path)
    return name if sys.platform == "linux" else name.casefold()


def _replaces(target: Path, source: Path) -> bool:
    """Whether writing the target replaces the source. A link to it elsewhere is only replaced itself."""
    same_name = (_identity(target.parent), target.name) == (_identity(source.parent), source.name)
    return same_name or (not os.path.islink(target) and _identity(target) == _identity(source))  # noqa: PTH114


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
