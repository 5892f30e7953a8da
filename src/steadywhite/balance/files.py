"""The jobs on files and folders: what the command line does, for Python."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from steadywhite.balance.plan import Task, as_paths, plan, sequence_of
from steadywhite.balance.settings import PathLike, Progress, Settings
from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import FileError, SteadywhiteError, UsageError, collect_notices, notify
from steadywhite.media.formats import WRITABLE_FORMATS
from steadywhite.media.video import is_video
from steadywhite.runtime.atomic import refuse_existing
from steadywhite.runtime.bands import core_count
from steadywhite.runtime.jobs import Outcome, run_jobs
from steadywhite.temporal.modes import Mode, checked_mode
from steadywhite.temporal.track import LightTrack

Found: TypeAlias = Illuminant | LightTrack | None

# Roughly the share of the time to correct a sequence that its first reading takes.
_ANALYSIS_SHARE = 0.35


@dataclass(frozen=True)
class Result:
    """What became of one input. With neither `light` nor `error`, its output was already there.

    A video has a `track`, and `light` is its median. A photo in a sequence is `frame` of the `track`.
    """

    source: Path
    target: Path | None
    light: Illuminant | None
    error: FileError | None
    notices: tuple[str, ...]
    track: LightTrack | None = None
    frame: int | None = None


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
    progress: Progress | None = None,
    **options: Any,
) -> list[Result]:
    """Correct files and folders in parallel. A file that fails has an `error`, and stops no other.

    Args:
        output: For one input file, a file whose suffix sets the format; or a folder.
        to: The format in that folder, such as "jpg". By default each input's own, where it can be written.
        preview: Where to put before-and-after pictures: likewise a file or a folder.
        workers: Processes; by default one for each core. 0 works in this process.
        progress: Called with the work done and the total.
        options: The fields of `steadywhite.Settings`.
    """
    return list(
        corrected(
            inputs, output, Settings(**options), to=to, preview=preview, workers=workers, progress=progress
        )
    )


def estimate_files(
    inputs: PathLike | Iterable[PathLike],
    *,
    evidence: PathLike | None = None,
    plot: PathLike | None = None,
    luts: PathLike | None = None,
    workers: int | None = None,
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
    return list(estimated(inputs, Settings(**options), **outputs, workers=workers, progress=progress))


def corrected(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    settings: Settings,
    *,
    to: str | None,
    preview: PathLike | None,
    workers: int | None,
    progress: Progress | None,
) -> Iterator[Result]:
    """`correct_files`, one result at a time."""
    paths = as_paths(inputs)
    tasks = plan(paths, output, to=to, pictures=preview)
    _check_track_options(tasks, settings)
    if settings.measures_once:
        from steadywhite.balance.light import measured_once

        settings = measured_once(settings, tasks[0].source)
    resumes = len(paths) > 1 or paths[0].is_dir()
    work = partial(_correct, settings=settings, resumes=resumes)
    finished = resumes and not settings.overwrite and settings.sequence and all(map(_is_finished, tasks))
    if settings.sequence and settings.illuminant is None and settings.kelvin is None and not finished:
        return _run_sequences(work, tasks, settings, workers, progress or _unseen)
    return _run(work, tasks, workers, progress or _unseen)


def estimated(
    inputs: PathLike | Iterable[PathLike],
    settings: Settings,
    *,
    evidence: PathLike | None,
    plot: PathLike | None,
    luts: PathLike | None,
    workers: int | None,
    progress: Progress | None,
) -> Iterator[Result]:
    """`estimate_files`, one result at a time."""
    tasks = plan(as_paths(inputs), None, pictures=evidence, plots=plot, luts=luts, sequence=settings.sequence)
    _check_track_options(tasks, settings, plot is not None or luts is not None)
    work = partial(_estimate, settings=settings)
    if settings.sequence:
        return _run_sequences(work, tasks, settings, workers, progress or _unseen)
    return _run(work, tasks, workers, progress or _unseen)


def _check_track_options(tasks: list[Task], settings: Settings, has_outputs: bool = False) -> None:
    needs_track = has_outputs or settings.track is not None or checked_mode(settings.mode) != Mode.FOLLOW
    if needs_track and not settings.sequence and not any(is_video(task.source) for task in tasks):
        raise UsageError("modes, tracks, plots and LUTs need a video, or --sequence for a folder of frames")


def _unseen(done: float, total: float | None) -> None:
    """Progress that nobody watches."""


def _worker_count(tasks: list[Task], workers: int | None) -> int:
    if workers is not None and workers < 0:
        raise UsageError(f"workers is 0 or more; got {workers}")
    return 0 if len(tasks) == 1 else min(len(tasks), core_count() if workers is None else workers)


def _run(
    work: Callable[..., Found], tasks: list[Task], workers: int | None, progress: Progress
) -> Iterator[Result]:
    # A video by itself shows its progress in frames.
    alone = len(tasks) == 1 and is_video(tasks[0].source)
    job = partial(work, progress=progress if alone else _unseen)
    for done, outcome in enumerate(run_jobs(job, tasks, workers=_worker_count(tasks, workers)), 1):
        if not alone:
            progress(done, len(tasks))
        yield _result(outcome)


def _result(outcome: Outcome[Task, Found]) -> Result:
    task, found, error = outcome.item, outcome.value, outcome.error
    if isinstance(error, UsageError):
        raise error
    if error is not None and not isinstance(error, FileError):
        error = FileError(task.source, str(error))
    if isinstance(found, LightTrack):
        return Result(task.source, task.target, found.typical(), error, outcome.notices, found)
    return Result(task.source, task.target, found, error, outcome.notices)


def _run_sequences(
    work: Callable[..., Found], tasks: list[Task], settings: Settings, workers: int | None, progress: Progress
) -> Iterator[Result]:
    """First the videos, and then each sequence of photos: its track, and the work on its frames."""
    videos = [task for task in tasks if is_video(task.source)]
    sequences: dict[object, list[Task]] = {}
    for task in tasks:
        if not is_video(task.source):
            sequences.setdefault(sequence_of(task.source), []).append(task)
    if videos:
        yield from _run(work, videos, workers, progress)
    for frames in sequences.values():
        yield from _run_sequence(work, frames, settings, workers, progress)


def _run_sequence(
    work: Callable[..., Found],
    frames: list[Task],
    settings: Settings,
    workers: int | None,
    progress: Progress,
) -> Iterator[Result]:
    from steadywhite.balance.sequence import sequence_track

    share = 1.0 if frames[0].target is None else _ANALYSIS_SHARE
    with collect_notices() as notices:
        track, errors = sequence_track(
            frames,
            settings,
            _worker_count(frames, workers),
            lambda done, total: progress(share * done, total),
        )
    for index, error in errors.items():
        yield _result(Outcome(frames[index], error=error))
    if track is None:
        return
    places = [index for index in range(len(frames)) if index not in errors]
    lit = [frames[index]._replace(light=track[index]) for index in places]
    results = _run(
        work,
        lit,
        workers if share < 1 else 0,
        lambda done, _: progress(share * len(frames) + (1 - share) * done, len(frames)),
    )
    for index, result in zip(places, results, strict=True):
        yield replace(result, notices=(*notices, *result.notices), track=track, frame=index)
        notices.clear()


def _raised(result: Result) -> Result:
    if result.error is not None:
        raise result.error
    for notice in result.notices:
        notify(f"{result.source}: {notice}")
    return result


# The two jobs run in the workers. They import what they need there, so the driver never loads it.


def _correct(task: Task, settings: Settings, resumes: bool, progress: Progress) -> Found:
    source, target = task.source, task.target
    assert target is not None
    if resumes and not settings.overwrite and _is_finished(task):
        return None
    refuse_existing(target, settings.overwrite)

    if is_video(source):
        return _on_video(task, settings, progress)

    from steadywhite.balance.light import estimator_of
    from steadywhite.balance.photo import correct_photo

    estimator = estimator_of(settings)
    if task.light is not None:
        settings = replace(settings, illuminant=task.light, mode=Mode.FOLLOW, track=None)
    elif settings.track is not None:
        raise FileError(source, "a track applies to a photo only as a frame of a --sequence")
    with _failing_alone(source):
        light = correct_photo(source, target, task.picture, settings, estimator)
    if resumes and source.suffix.lower() not in WRITABLE_FORMATS:
        notify(f"its own format cannot be written, so it became {target.name}")
    return light


def _estimate(task: Task, settings: Settings, progress: Progress) -> Found:
    if is_video(task.source):
        return _on_video(task, settings, progress)
    if task.light is not None and task.picture is None:
        return task.light

    from steadywhite.balance.light import estimator_of
    from steadywhite.balance.photo import estimate_photo

    estimator = estimator_of(settings)
    with _failing_alone(task.source):
        own = estimate_photo(task.source, task.picture, settings, estimator)
    return task.light or own


def _on_video(task: Task, settings: Settings, progress: Progress) -> LightTrack:
    from steadywhite.balance.first_reading import first_reading

    with first_reading(task.source, settings) as reading:
        from steadywhite.balance.light import estimator_of
        from steadywhite.balance.video import correct_video, estimate_video

        estimator, job = estimator_of(settings), estimate_video if task.target is None else correct_video
        with _failing_alone(task.source):
            return job(task, reading, settings, estimator, progress)


def _is_finished(task: Task) -> bool:
    """Outputs appear whole or not at all, so one that is newer than its input is from an earlier run."""
    source, target = task.source, task.target
    try:
        return (
            target is not None
            and target.is_file()
            and not target.samefile(source)
            and target.stat().st_mtime >= source.stat().st_mtime
        )
    except OSError:
        return False


@contextmanager
def _failing_alone(source: Path) -> Iterator[None]:
    """Options that do not suit one file are that file's failure, not the batch's."""
    try:
        yield
    except FileError:
        raise
    except SteadywhiteError as error:
        raise FileError(source, str(error)) from error
