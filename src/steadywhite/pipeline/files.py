"""The jobs on files and folders: what the command line does, for Python."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import UsageError, notify
from steadywhite.io.formats import PHOTO_SUFFIXES, RAW_SUFFIXES
from steadywhite.io.video import is_video
from steadywhite.pipeline.batch import Batch
from steadywhite.pipeline.inputs import Skipped, as_paths
from steadywhite.pipeline.options import PathLike, Progress, Settings
from steadywhite.pipeline.plan import INPUT_SUFFIXES, plan
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.run import run
from steadywhite.pipeline.unused import refuse_unused
from steadywhite.temporal.track import LightTrack


def correct_file(source: PathLike, target: PathLike | None = None, **options: Any) -> Result[Illuminant]:
    """Correct one photo, RAW file or video, in this process.

    A failure is raised as `FileError`, and each notice is also a `Notice` warning.

    Args:
        source: The file to read.
        target: The file to write, whose suffix sets the format. None with `sidecar` or `dry_run`.
        options: Those of `correct_files`.

    >>> correct_file("photo.jpg", "balanced.png", kelvin=3200, strength=0.8).target.name
    'balanced.png'
    """
    if Path(source).is_dir():
        raise UsageError(f"{source} is a folder; correct_files takes those")
    (result,) = correct_files(source, target, **options)
    return _raised(result)


def estimate_file(source: PathLike, **options: Any) -> Illuminant:
    """The light of one file; for a video, the median. A failure is raised as `FileError`.

    Args:
        source: A photo, RAW file or video.
        options: Those of `estimate_files`.

    >>> estimate_file("photo.jpg", method="gray-world").space.name
    'srgb'
    """
    if Path(source).is_dir():
        raise UsageError(f"{source} is a folder; estimate_files takes those")
    (result,) = estimate_files(source, **options)
    light = _raised(result).light
    assert light is not None
    return light


def estimate_track(source: PathLike, **options: Any) -> LightTrack:
    """The light of each frame.

    Args:
        source: A video, or a folder of photos that follow one another.
        options: Those of `estimate_files`, such as `mode`.

    >>> len(estimate_track("shoot", method="gray-world", workers=0))
    2
    """
    results = [_raised(result) for result in estimate_files(source, sequence=True, **options)]
    track = results[0].track
    if track is None or any(result.track is not track for result in results):
        raise UsageError(f"{source} holds more than one video or sequence; estimate_files takes those")
    return track


def correct_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    to: str | None = None,
    preview: PathLike | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> list[Result[Illuminant]]:
    """Correct files and folders in parallel. A file that fails has an `error`, and stops no other.

    Args:
        inputs: Files, and folders to search.
        output: For one input file, a file whose suffix sets the format; or a folder.
        to: The format in that folder, such as "jpg". By default each input's own, where it can be written.
        preview: Where to put before-and-after pictures: likewise a file or a folder.
        workers: Processes; by default one for each core. 0 works in this process.
        cluster: The address of a Dask scheduler, whose workers do the work instead.
        progress: Called with the work done and the total.
        options: The fields of `steadywhite.Settings`.

    Returns:
        A `Result` for each input, in order.

    >>> [result.changed for result in correct_files("shoot", "balanced", kelvin=3200, workers=0)]
    [True, True]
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
) -> list[Result[Illuminant]]:
    """The light that `correct_files` would remove from each file, as a `Result` for each.

    Args:
        inputs: Files, and folders to search.
        evidence: A file or folder for pictures of where the method looked.
        plot: A file or folder for plots of each light track.
        luts: A folder for a .cube LUT of each shot.
        workers, cluster, progress, options: As for `correct_files`.

    >>> [result.source.name for result in estimate_files("shoot", workers=0)]
    ['1.jpg', '2.jpg']
    """
    batch = Batch(workers, cluster, progress)
    return list(estimated(inputs, Settings(**options), evidence=evidence, plot=plot, luts=luts, batch=batch))


def corrected(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike | None,
    settings: Settings,
    *,
    to: str | None,
    preview: PathLike | None,
    batch: Batch,
    skipped: Skipped | None = None,
) -> Iterator[Result[Illuminant]]:
    """`correct_files`, one result at a time."""
    paths = as_paths(inputs)
    _check_review(settings)
    if settings.sidecar is not None and (output is not None or to is not None):
        raise UsageError("--sidecar writes beside each RAW file, so it takes no -o and no --to")
    if output is None and not (settings.sidecar or settings.dry_run):
        raise UsageError("say where to write with -o; only --sidecar and --dry-run need no output")
    if output is not None and is_video(Path(output)) and len(paths) == 1 and paths[0].is_dir():
        from steadywhite.pipeline.frames import frames_to_video

        if to is not None:
            raise UsageError("the output file's suffix sets its format; --to is for a folder")
        frames = plan(paths, None, sequence=True, suffixes=PHOTO_SUFFIXES, skipped=skipped)
        return iter([frames_to_video(list(frames), Path(output), preview, settings, batch)])
    suffixes = RAW_SUFFIXES if settings.sidecar else INPUT_SUFFIXES
    tasks = plan(paths, output, to=to, pictures=preview, suffixes=suffixes, skipped=skipped)
    refuse_unused(settings, tasks)
    return _reviewed(run(tasks, settings, batch), settings)


def estimated(
    inputs: PathLike | Iterable[PathLike],
    settings: Settings,
    *,
    evidence: PathLike | None,
    plot: PathLike | None,
    luts: PathLike | None,
    batch: Batch,
    skipped: Skipped | None = None,
) -> Iterator[Result[Illuminant]]:
    """`estimate_files`, one result at a time."""
    _check_review(settings)
    tasks = plan(
        as_paths(inputs),
        None,
        pictures=evidence,
        plots=plot,
        luts=luts,
        sequence=settings.sequence,
        skipped=skipped,
    )
    if (plot is not None or luts is not None) and not (tasks.videos or settings.sequence):
        raise UsageError("plots and LUTs need a video, or --sequence for a folder of frames")
    refuse_unused(settings, tasks)
    return _reviewed(run(tasks, settings, batch), settings)


def _check_review(settings: Settings) -> None:
    if settings.review is not None:
        from steadywhite.pipeline.review import check_review

        check_review(settings)


def _reviewed(results: Iterator[Result[Illuminant]], settings: Settings) -> Iterator[Result[Illuminant]]:
    if settings.review is None:
        return results
    from steadywhite.pipeline.review import with_review

    return with_review(results, settings)


def _raised(result: Result[Illuminant]) -> Result[Illuminant]:
    if result.error is not None:
        raise result.error
    for notice in result.notices:
        notify(f"{result.source}: {notice}")
    return result
