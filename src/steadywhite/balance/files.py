"""The jobs on files and folders: what the command line does, for Python."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from steadywhite.balance.batch import Batch
from steadywhite.balance.dispatch import correct_task, estimate_task
from steadywhite.balance.plan import as_paths, plan
from steadywhite.balance.result import Result
from steadywhite.balance.settings import PathLike, Progress, Settings
from steadywhite.balance.task import Task, Tasks
from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import UsageError, notify
from steadywhite.media.video import is_video
from steadywhite.temporal.modes import Mode, checked_mode
from steadywhite.temporal.track import LightTrack


def correct_file(source: PathLike, target: PathLike, **options: Any) -> Result:
    """Correct one file, in this process. Takes the options of `correct_files`.

    A failure is raised as `FileError`, and each notice is also a `Notice` warning.
    """
    if Path(source).is_dir():
        raise UsageError(f"{source} is a folder; correct_files takes those")
    (result,) = correct_files(source, target, **options)
    return _raised(result)


def estimate_file(source: PathLike, **options: Any) -> Illuminant:
    """The light of one file. Takes the options of `estimate_files`."""
    if Path(source).is_dir():
        raise UsageError(f"{source} is a folder; estimate_files takes those")
    (result,) = estimate_files(source, **options)
    light = _raised(result).light
    assert light is not None
    return light


def estimate_track(source: PathLike, **options: Any) -> LightTrack:
    """The light of each frame of a video, or of a folder of photos. Takes the options of `estimate_files`."""
    results = [_raised(result) for result in estimate_files(source, sequence=True, **options)]
    track = results[0].track
    if track is None or any(result.track is not track for result in results):
        raise UsageError(f"{source} holds more than one video or sequence; estimate_files takes those")
    return track


def correct_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    to: str | None = None,
    preview: PathLike | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> list[Result]:
    """Correct files and folders in parallel. A file that fails has an `error`, and stops no other.

    Args:
        output: For one input file, a file whose suffix sets the format; or a folder.
        to: The format in that folder, such as "jpg". By default each input's own, where it can be written.
        preview: Where to put before-and-after pictures: likewise a file or a folder.
        workers: Processes; by default one for each core. 0 works in this process.
        cluster: The address of a Dask scheduler, whose workers do the work instead.
        progress: Called with the work done and the total.
        options: The fields of `steadywhite.Settings`.
    """
    return list(
        corrected(
            inputs,
            output,
            Settings(**options),
            to=to,
            preview=preview,
            batch=Batch(workers, cluster, progress),
        )
    )


def estimate_files(
    inputs: PathLike | Iterable[PathLike],
    *,
    evidence: PathLike | None = None,
    plot: PathLike | None = None,
    luts: PathLike | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> list[Result]:
    """The light of each file.

    Args:
        evidence: A file or folder for pictures of where the method looked.
        plot: A file or folder for plots of each light track.
        luts: A folder for a .cube LUT of each shot.
    """
    outputs = {"evidence": evidence, "plot": plot, "luts": luts}
    return list(estimated(inputs, Settings(**options), **outputs, batch=Batch(workers, cluster, progress)))


def corrected(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    settings: Settings,
    *,
    to: str | None,
    preview: PathLike | None,
    batch: Batch,
) -> Iterator[Result]:
    """`correct_files`, one result at a time."""
    paths, settings = as_paths(inputs), batch.portable(settings)
    tasks = plan(paths, output, to=to, pictures=preview)
    _check_track_options(tasks, settings)
    if settings.measures_once:
        from steadywhite.balance.light import measured_once

        settings = measured_once(settings, next(iter(tasks)).source)
    resumes = len(paths) > 1 or paths[0].is_dir()
    work = partial(correct_task, settings=settings, resumes=resumes)
    finished = resumes and not settings.overwrite and settings.sequence and all(map(Task.is_finished, tasks))
    if settings.sequence and settings.illuminant is None and settings.kelvin is None and not finished:
        return batch.run_sequences(work, tasks, settings)
    return batch.run(work, tasks)


def estimated(
    inputs: PathLike | Iterable[PathLike],
    settings: Settings,
    *,
    evidence: PathLike | None,
    plot: PathLike | None,
    luts: PathLike | None,
    batch: Batch,
) -> Iterator[Result]:
    """`estimate_files`, one result at a time."""
    tasks = plan(as_paths(inputs), None, pictures=evidence, plots=plot, luts=luts, sequence=settings.sequence)
    _check_track_options(tasks, settings, plot is not None or luts is not None)
    settings = batch.portable(settings)
    work = partial(estimate_task, settings=settings)
    if settings.sequence:
        return batch.run_sequences(work, tasks, settings)
    return batch.run(work, tasks)


def _check_track_options(tasks: Tasks, settings: Settings, has_outputs: bool = False) -> None:
    needs_track = has_outputs or settings.track is not None or checked_mode(settings.mode) != Mode.FOLLOW
    if needs_track and not settings.sequence and not any(is_video(task.source) for task in tasks):
        raise UsageError("modes, tracks, plots and LUTs need a video, or --sequence for a folder of frames")


def _raised(result: Result) -> Result:
    if result.error is not None:
        raise result.error
    for notice in result.notices:
        notify(f"{result.source}: {notice}")
    return result
