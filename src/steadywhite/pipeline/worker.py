"""What a worker does with one task. It imports what it needs there, so the driver never loads it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import FileError, SteadywhiteError
from steadywhite.pipeline.options import Progress, Settings
from steadywhite.pipeline.outputs import Outputs
from steadywhite.pipeline.preparing import preparing
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.task import Task


def process(task: Task, settings: Settings, options: str, progress: Progress) -> Result[Illuminant]:
    """`options` is the job's `options_digest`."""
    outputs = Outputs(task, settings, options)
    if outputs.are_done() and (task.in_place or settings.review is None):
        return Result(task.source, task.target)
    if task.is_video:
        from steadywhite.pipeline.first_reading import first_reading

        with first_reading(task, settings) as reading:
            from steadywhite.pipeline.video import process_video

            with failing_alone(task.source, settings):
                return process_video(task, reading, settings, outputs, progress)
    from steadywhite.pipeline.photo import process_photo

    with failing_alone(task.source, settings), preparing(task, settings):
        return process_photo(task, settings, outputs)


@contextmanager
def failing_alone(source: Path, settings: Settings) -> Iterator[None]:
    """Options that do not suit one file are that file's failure. A wrong method is the whole job's."""
    if settings.method != "auto" or settings.max_side is not ...:
        _ = settings.estimator
    try:
        yield
    except FileError:
        raise
    except SteadywhiteError as error:
        raise FileError(source, str(error)) from error
