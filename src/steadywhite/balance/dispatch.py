"""What a worker does with one task. It imports what it needs there, so the driver never loads it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from steadywhite.balance.settings import Progress, Settings
from steadywhite.balance.task import Task
from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import FileError, SteadywhiteError, notify
from steadywhite.media.formats import WRITABLE_FORMATS
from steadywhite.media.video import is_video
from steadywhite.runtime.atomic import refuse_existing
from steadywhite.temporal.modes import Mode
from steadywhite.temporal.track import LightTrack

Found: TypeAlias = Illuminant | LightTrack | None


def correct_task(task: Task, settings: Settings, resumes: bool, progress: Progress) -> Found:
    source, target = task.source, task.target
    assert target is not None
    if task.was_replaced() or (resumes and not settings.overwrite and task.is_finished()):
        return None
    refuse_existing(target, settings.overwrite)

    if is_video(source):
        if settings.local:
            raise FileError(
                source, "is a video, in which a map of the light would flicker; local is for photos"
            )
        return _on_video(task, settings, progress)

    from steadywhite.balance.light import estimator_of
    from steadywhite.balance.photo import correct_photo

    estimator = estimator_of(settings)
    if task.light is not None:
        settings = replace(settings, illuminant=task.light, mode=Mode.FOLLOW, track=None)
    elif settings.track is not None:
        raise FileError(source, "a track applies to a photo only as a frame of a --sequence")
    with failing_alone(source):
        light = correct_photo(source, target, task.picture, settings, estimator)
    if resumes and source.suffix.lower() not in WRITABLE_FORMATS:
        notify(f"its own format cannot be written, so it became {target.name}")
    return light


def estimate_task(task: Task, settings: Settings, progress: Progress) -> Found:
    if is_video(task.source):
        return _on_video(task, settings, progress)
    if task.light is not None and task.picture is None:
        return task.light

    from steadywhite.balance.light import estimator_of
    from steadywhite.balance.photo import estimate_photo

    estimator = estimator_of(settings)
    with failing_alone(task.source):
        own = estimate_photo(task.source, task.picture, settings, estimator)
    return task.light or own


def _on_video(task: Task, settings: Settings, progress: Progress) -> LightTrack:
    from steadywhite.balance.first_reading import first_reading

    with first_reading(task.source, settings) as reading:
        from steadywhite.balance.light import estimator_of
        from steadywhite.balance.video import correct_video, estimate_video

        estimator, job = estimator_of(settings), estimate_video if task.target is None else correct_video
        with failing_alone(task.source):
            return job(task, reading, settings, estimator, progress)


@contextmanager
def failing_alone(source: Path) -> Iterator[None]:
    """Options that do not suit one file are that file's failure, not the batch's."""
    try:
        yield
    except FileError:
        raise
    except SteadywhiteError as error:
        raise FileError(source, str(error)) from error
