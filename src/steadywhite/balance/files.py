"""The jobs on files and folders: what the command line does, for Python."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from steadywhite.balance.plan import Task, as_paths, plan
from steadywhite.balance.settings import PathLike, Settings
from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import FileError, SteadywhiteError, UsageError, notify
from steadywhite.media.formats import WRITABLE_FORMATS
from steadywhite.runtime.atomic import refuse_existing
from steadywhite.runtime.bands import core_count
from steadywhite.runtime.jobs import run_jobs

Progress: TypeAlias = Callable[[float, float | None], None]


@dataclass(frozen=True)
class Result:
    """What became of one input. With neither `light` nor `error`, its output was already there."""

    source: Path
    target: Path | None
    light: Illuminant | None
    error: FileError | None
    notices: tuple[str, ...]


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
    workers: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> list[Result]:
    """The light of each file. `evidence` is a file or folder for pictures of where the method looked."""
    return list(estimated(inputs, Settings(**options), evidence=evidence, workers=workers, progress=progress))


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
    if settings.measures_once:
        from steadywhite.balance.light import measured_once

        settings = measured_once(settings, tasks[0].source)
    resumes = len(paths) > 1 or paths[0].is_dir()
    return _run(partial(_correct, settings=settings, resumes=resumes), tasks, workers, progress)


def estimated(
    inputs: PathLike | Iterable[PathLike],
    settings: Settings,
    *,
    evidence: PathLike | None,
    workers: int | None,
    progress: Progress | None,
) -> Iterator[Result]:
    """`estimate_files`, one result at a time."""
    tasks = plan(as_paths(inputs), None, pictures=evidence)
    return _run(partial(_estimate, settings=settings), tasks, workers, progress)


def _run(
    work: Callable[[Task], Illuminant | None],
    tasks: list[Task],
    workers: int | None,
    progress: Progress | None,
) -> Iterator[Result]:
    if workers is not None and workers < 0:
        raise UsageError(f"workers is 0 or more; got {workers}")
    count = 0 if len(tasks) == 1 else min(len(tasks), core_count() if workers is None else workers)
    for done, outcome in enumerate(run_jobs(work, tasks, workers=count), 1):
        task, error = outcome.item, outcome.error
        if isinstance(error, UsageError):
            raise error
        if error is not None and not isinstance(error, FileError):
            error = FileError(task.source, str(error))
        if progress is not None:
            progress(done, len(tasks))
        yield Result(task.source, task.target, outcome.value, error, outcome.notices)


def _raised(result: Result) -> Result:
    if result.error is not None:
        raise result.error
    for notice in result.notices:
        notify(f"{result.source}: {notice}")
    return result


# The two jobs run in the workers. They import what they need there, so the driver never loads it.


def _correct(task: Task, settings: Settings, resumes: bool) -> Illuminant | None:
    source, target = task.source, task.target
    assert target is not None
    if resumes and not settings.overwrite and _is_finished(source, target):
        return None
    refuse_existing(target, settings.overwrite)

    from steadywhite.balance.light import estimator_of
    from steadywhite.balance.photo import correct_photo

    estimator = estimator_of(settings)
    with _failing_alone(source):
        light = correct_photo(source, target, task.picture, settings, estimator)
    if resumes and source.suffix.lower() not in WRITABLE_FORMATS:
        notify(f"its own format cannot be written, so it became {target.name}")
    return light


def _estimate(task: Task, settings: Settings) -> Illuminant:
    from steadywhite.balance.light import estimator_of
    from steadywhite.balance.photo import estimate_photo

    estimator = estimator_of(settings)
    with _failing_alone(task.source):
        return estimate_photo(task.source, task.picture, settings, estimator)


def _is_finished(source: Path, target: Path) -> bool:
    """Outputs appear whole or not at all, so one that is newer than its input is from an earlier run."""
    try:
        return (
            target.is_file()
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
