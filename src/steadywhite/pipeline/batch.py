"""Spread tasks over workers, and report on each as it ends."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar

from steadywhite._kernels.bands import core_count
from steadywhite._parallel.jobs import Outcome, run_jobs
from steadywhite.errors import FileError, UsageError
from steadywhite.io.atomic import remove_abandoned
from steadywhite.pipeline.options import Progress
from steadywhite.pipeline.result import Light, Result
from steadywhite.pipeline.task import Task, Tasks

Value = TypeVar("Value")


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

    def part(self, first: float, last: float) -> Self:
        """The same, for a step that takes the progress from one share of the whole to another."""
        progress = self.progress or _unseen
        return replace(
            self, progress=lambda done, total: progress(first * (total or 0) + (last - first) * done, total)
        )

    def outcomes(self, work: Callable[..., Value], tasks: Tasks) -> Iterator[Outcome[Task, Value]]:
        """Of `work(task, progress=...)` for each task, in order."""
        progress = self.progress or _unseen
        # A video by itself shows its progress in frames.
        alone = len(tasks) == tasks.videos == 1 and self.cluster is None
        workers = core_count() if self.workers is None else self.workers
        job, count = partial(work, progress=progress if alone else _unseen), len(tasks)
        begun = deque[Task]()

        def handed_out() -> Iterator[Task]:
            for task in tasks:
                begun.append(task)
                yield task

        outcomes = run_jobs(
            job, handed_out(), workers=min(count, workers) * (count > 1), cluster=self.cluster
        )
        try:
            for done, outcome in enumerate(outcomes, 1):
                if outcome.error is not None:
                    _clear_up(outcome.item)
                begun.popleft()
                if not alone:
                    progress(done, count)
                yield outcome
        finally:
            outcomes.close()
            for task in begun:
                _clear_up(task)

    def results(self, work: Callable[..., Result[Light]], tasks: Tasks) -> Iterator[Result[Light]]:
        for outcome in self.outcomes(work, tasks):
            task, result = outcome.item, outcome.value
            if result is None:
                yield failure(outcome)
                continue
            # A cluster's workers answer with absolute paths.
            target = result.target and (task.target or task.source).with_name(result.target.name)
            yield replace(result, source=task.source, target=target, notices=outcome.notices)


def _clear_up(task: Task) -> None:
    """A worker that crashed or was stopped may have had no time to."""
    for path in task.outputs:
        remove_abandoned(path.resolve() if task.in_place else path)


def failure(outcome: Outcome[Task, Any]) -> Result[Any]:
    """The result of a task that ended in an error. Wrong use ends the whole job."""
    task, error = outcome.item, outcome.error
    if isinstance(error, UsageError):
        raise error
    named = error if isinstance(error, FileError) else FileError(task.source, str(error))
    return Result(task.source, task.target, error=named)
