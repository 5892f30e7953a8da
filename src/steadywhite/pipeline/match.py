"""Make each input look as one clip or photo does."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from steadywhite.choices import Mode
from steadywhite.color.illuminant import Illuminant
from steadywhite.errors import FileError, UsageError
from steadywhite.io.video import is_video
from steadywhite.io.video.settings import WHOLE, Span
from steadywhite.pipeline.batch import Batch
from steadywhite.pipeline.options import Progress, Settings
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.sequence import decide_sequences, decision_for, policy_of
from steadywhite.pipeline.sources import masked, open_photo
from steadywhite.pipeline.task import Task, Tasks
from steadywhite.pipeline.worker import failing_alone
from steadywhite.temporal.change import ChangeMeter
from steadywhite.temporal.matching import Reference, Samples
from steadywhite.temporal.solving import Analysis
from steadywhite.temporal.tracking import analyse


def decide_matching(tasks: list[Task], settings: Settings, batch: Batch) -> list[Result[Illuminant] | None]:
    if settings.mode in (Mode.DEFLICKER, Mode.PER_FRAME):
        raise UsageError(f"--mode {settings.mode} does not go with --match; use follow, shot or file")
    reference = _reference(settings)
    decided = (
        decide_sequences(tasks, settings, batch, reference) if settings.sequence else [None for _ in tasks]
    )
    alone = Tasks(task for task, found in zip(tasks, decided, strict=True) if found is None)
    results = iter([*batch.results(partial(_match, reference=reference, settings=settings), alone)])
    return [found or next(results) for found in decided]


def _reference(settings: Settings) -> Reference:
    """The mask and the span are the inputs'."""
    assert settings.match is not None
    path = Path(settings.match)
    try:
        return Reference.of(*_look_at(path, is_video(path), replace(settings, mask=None), WHOLE))
    except UsageError as error:
        raise FileError(path, str(error)) from None


def _match(task: Task, reference: Reference, settings: Settings, progress: Progress) -> Result[Illuminant]:
    with failing_alone(task.source, settings):
        track = reference.track_for(*_look_at(task.source, task.is_video, settings))
    if task.is_video:
        return Result(task.source, task.target, track=track)
    return Result(task.source, task.target, decision=decision_for(track, 0, settings))


def _look_at(
    path: Path, video: bool, settings: Settings, span: Span | None = None
) -> tuple[Analysis, Samples]:
    if video:
        from steadywhite.pipeline.first_reading import small_pictures

        pictures = small_pictures(path, settings, span)
    else:
        pictures = iter([masked(open_photo(path, settings).picture, settings)])
    samples = Samples()
    return analyse(pictures, settings.estimator, policy_of(settings), meter=ChangeMeter(samples.add)), samples
