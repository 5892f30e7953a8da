"""The one way through: first what must be decided from many sources at once, and then each by itself."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from steadywhite.color.illuminant import Illuminant
from steadywhite.pipeline.batch import Batch
from steadywhite.pipeline.options import Settings
from steadywhite.pipeline.outputs import options_digest
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.resuming import decided_earlier, remember_decisions
from steadywhite.pipeline.task import Task, Tasks
from steadywhite.pipeline.worker import process

# For each task: a result with its `decision` or a video's `track`, or its error; None if it is on its own.
Decided: TypeAlias = list[Result[Illuminant] | None]
Decider: TypeAlias = Callable[[list[Task], Settings, Batch], Decided]

# Roughly the share of a job's time that goes to looking at every source first.
_ANALYSIS_SHARE = 0.35


def run(tasks: Tasks, settings: Settings, batch: Batch) -> Iterator[Result[Illuminant]]:
    """A result for each task, in order."""
    options = options_digest(settings)
    if batch.cluster is not None and "method" in settings.chosen:
        # A cluster's workers know neither this run's plugins nor where a model's relative path starts.
        settings = replace(settings, method=settings.estimator)
    work = partial(process, settings=settings, options=options)
    if (decider := decider_for(settings)) is None:
        return batch.results(work, tasks)
    listed = list(tasks)
    share = _ANALYSIS_SHARE if listed[0].target else 1.0
    # What a table or a file to match says does not depend on the other inputs.
    interdependent = settings.lights is None and settings.match is None
    if not interdependent or (decided := decided_earlier(listed, settings, options)) is None:
        decided = decider(listed, settings, batch.part(0, share))
        if interdependent and not settings.dry_run:
            remember_decisions(listed, decided, options)
    return _carry_out(listed, decided, settings, partial(batch.part(share, 1).results, work))


def decider_for(settings: Settings) -> Decider | None:
    if settings.lights is not None:
        from steadywhite.pipeline.light_tables import decide_from_table

        return decide_from_table
    if settings.together:
        from steadywhite.pipeline.groups import decide_together

        return decide_together
    if settings.match is not None:
        from steadywhite.pipeline.match import decide_matching

        return decide_matching
    if settings.measures_once:
        from steadywhite.pipeline.reference import decide_by_reference

        return decide_by_reference
    if settings.sequence and not settings.gives_light:
        from steadywhite.pipeline.sequence import decide_sequences

        return decide_sequences
    return None


def _carry_out(
    tasks: list[Task],
    decided: Decided,
    settings: Settings,
    work: Callable[[Tasks], Iterator[Result[Illuminant]]],
) -> Iterator[Result[Illuminant]]:
    def is_final(task: Task, found: Result[Illuminant] | None) -> bool:
        writes = task.target or task.picture or settings.review or settings.sidecar or task.is_video
        return found is not None and (found.error is not None or (found.light is not None and not writes))

    def told(task: Task, found: Result[Illuminant] | None) -> Task:
        if found is None:
            return task
        return task._replace(decision=found.decision, track=found.track if task.is_video else None)

    pairs = list(zip(tasks, decided, strict=True))
    results = work(Tasks(told(*pair) for pair in pairs if not is_final(*pair)))
    for task, found in pairs:
        result = found if found and is_final(task, found) else next(results)
        if found is None or result is found:
            yield result
        else:
            notices = tuple(dict.fromkeys((*found.notices, *result.notices)))
            track = result.track or found.track
            yield replace(result, notices=notices, track=track, frame=found.frame, group=found.group)
    # Lets the workers go.
    next(results, None)
