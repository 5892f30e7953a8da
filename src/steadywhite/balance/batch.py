"""Spread tasks over workers, and report on each as it ends."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from steadywhite.balance.dispatch import Found
from steadywhite.balance.plan import sequence_of
from steadywhite.balance.result import Result
from steadywhite.balance.settings import Progress, Settings
from steadywhite.balance.task import Task, Tasks
from steadywhite.errors import FileError, UsageError, collect_notices
from steadywhite.media.video import is_video
from steadywhite.runtime.bands import core_count
from steadywhite.runtime.jobs import Outcome, run_jobs
from steadywhite.temporal.track import LightTrack

# Roughly the share of the time to correct a sequence that its first reading takes.
_ANALYSIS_SHARE = 0.35


def _unseen(done: float, total: float | None) -> None:
    """Progress that nobody watches."""


@dataclass(frozen=True)
class Batch:
    """Where the tasks run, and who hears of their progress."""

    workers: int | None = None
    cluster: str | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 0:
            raise UsageError(f"workers is 0 or more; got {self.workers}")

    def portable(self, settings: Settings) -> Settings:
        """A cluster's workers know neither this run's plugins nor where a model's relative path starts."""
        if self.cluster is None:
            return settings
        from steadywhite.estimators.registry import make_estimator

        return replace(settings, method=make_estimator(settings.method))

    def run(self, work: Callable[..., Found], tasks: Tasks) -> Iterator[Result]:
        progress = self.progress or _unseen
        # A video by itself shows its progress in frames.
        alone = len(tasks) == 1 and self.cluster is None and is_video(next(iter(tasks)).source)
        job = partial(work, progress=progress if alone else _unseen)
        for done, outcome in enumerate(
            run_jobs(job, tasks, workers=self._count(len(tasks)), cluster=self.cluster), 1
        ):
            if not alone:
                progress(done, len(tasks))
            yield _result(outcome)

    def run_sequences(self, work: Callable[..., Found], tasks: Tasks, settings: Settings) -> Iterator[Result]:
        """First the videos, and then each sequence of photos: its track, and the work on its frames."""
        sequences: dict[object, list[Task]] = {}
        for task in tasks:
            sequences.setdefault(None if is_video(task.source) else sequence_of(task.source), []).append(task)
        if None in sequences:
            yield from self.run(work, Tasks(sequences.pop(None)))
        for frames in sequences.values():
            yield from self._run_sequence(work, frames, settings)

    def _count(self, tasks: int) -> int:
        return 0 if tasks == 1 else min(tasks, core_count() if self.workers is None else self.workers)

    def _run_sequence(
        self, work: Callable[..., Found], frames: list[Task], settings: Settings
    ) -> Iterator[Result]:
        from steadywhite.balance.sequence import sequence_track

        progress, share = self.progress or _unseen, 1.0 if frames[0].target is None else _ANALYSIS_SHARE
        with collect_notices() as notices:
            track, errors = sequence_track(
                frames,
                settings,
                self._count(len(frames)),
                self.cluster,
                lambda done, total: progress(share * done, total),
            )
        for index, error in errors.items():
            yield _result(Outcome(frames[index], error=error))
        if track is None:
            return
        places = [index for index in range(len(frames)) if index not in errors]
        rest = replace(
            self if share < 1 else Batch(workers=0),
            progress=lambda done, _: progress(share * len(frames) + (1 - share) * done, len(frames)),
        )
        results = rest.run(work, Tasks(frames[index]._replace(light=track[index]) for index in places))
        for index, result in zip(places, results, strict=True):
            yield replace(result, notices=(*notices, *result.notices), track=track, frame=index)
            notices.clear()


def _result(outcome: Outcome[Task, Found]) -> Result:
    task, found, error = outcome.item, outcome.value, outcome.error
    if isinstance(error, UsageError):
        raise error
    if error is not None and not isinstance(error, FileError):
        error = FileError(task.source, str(error))
    if isinstance(found, LightTrack):
        return Result(task.source, task.target, found.typical(), error, outcome.notices, found)
    return Result(task.source, task.target, found, error, outcome.notices)
