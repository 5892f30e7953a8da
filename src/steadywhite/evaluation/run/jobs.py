"""Divide data sets into jobs, run them, and put what they return in order."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from steadywhite._parallel.jobs import run_jobs
from steadywhite.arrays import Floats, Mask
from steadywhite.color.angles import unit
from steadywhite.color.illuminant import Illuminant
from steadywhite.datasets import Dataset
from steadywhite.errors import collect_notices, notify
from steadywhite.estimators.base import Custom, Estimator
from steadywhite.estimators.classical.unchanged import DoNothing
from steadywhite.evaluation.measurements import Estimates, Frames, Measurements, Problem
from steadywhite.evaluation.metrics.boxes import SCALES
from steadywhite.evaluation.metrics.windows import WINDOW_MEASURES
from steadywhite.evaluation.protocol import VIDEO_WINDOW_STEP, Protocol
from steadywhite.evaluation.run.fingerprint import method_key
from steadywhite.evaluation.run.worker import Contender, Job, JobResult, SampleWork, Worker
from steadywhite.temporal.cuts import shot_starts
from steadywhite.temporal.tracking import stabilise

Progress = Callable[[float, float | None], None]

_PHOTOS_PER_JOB = 32
_TIMED_PHOTOS = 12
_VIDEO_TIMING_STEP = 100
_SHORT_SEQUENCE = 64
_CLUSTER_SHARES = 64


def measure(
    datasets: Sequence[Dataset],
    estimators: Mapping[str, Estimator],
    protocol: Protocol,
    *,
    cache: Path | None,
    workers: int,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> list[Measurements]:
    contenders = tuple(_contender(label, estimator, cache) for label, estimator in estimators.items())
    worker, harvests = Worker(contenders, cache, protocol.max_side), [_Harvest() for _ in datasets]
    total, done = sum(len(dataset.samples) for dataset in datasets), 0
    plans = [job for number, dataset in enumerate(datasets) for job in _jobs(number, dataset, protocol)]
    shares = _CLUSTER_SHARES if cluster else max(1, workers)
    # A sequence is followed as it is decoded, unless its length would leave the other workers idle.
    longest = max(_SHORT_SEQUENCE, total // shares)
    batch = max(1, min(_PHOTOS_PER_JOB, total // (4 * shares)))
    queue = [
        part
        for job in sorted(plans, key=lambda job: -len(job.tasks) * job.follow)
        for part in ([job] if job.follow and len(job.tasks) <= longest else _split(job, batch))
    ]
    while queue:
        running, queue = queue, []
        for outcome in run_jobs(worker, running, workers=min(workers, len(running)), cluster=cluster):
            job, harvest = outcome.item, harvests[outcome.item.dataset]
            for notice in outcome.notices:
                notify(notice)
            if outcome.value is not None:
                harvest.add(job, outcome.value)
            elif len(job.tasks) > 1:  # only a job of its own shows which file is to blame
                queue += _split(job, 1)
                continue
            else:
                harvest.problems.append(Problem(f"{job.tasks[0].sample.path}: {outcome.error}"))
            done += len(job.tasks)
            if progress is not None:
                progress(done, total)
    late = [rest for job in plans if job.follow and (rest := harvests[job.dataset].unfollowed(job))]
    for outcome in run_jobs(
        replace(worker, contenders=()),
        late,
        workers=min(workers, len(late)),
        cluster=cluster if late else None,
    ):
        harvests[outcome.item.dataset].add_changes(outcome.item, outcome.value, outcome.error)
    return [harvests.pop(0).finish(dataset, estimators, protocol) for dataset in datasets]


def _contender(label: str, estimator: Estimator, cache: Path | None) -> Contender:
    key = None if cache is None else method_key(estimator)
    if cache is not None and key is None:
        notify(f"{label} is not cached, as it holds something opaque; give it a `fingerprint` attribute")
    return Contender(label, estimator, key)


def _jobs(number: int, dataset: Dataset, protocol: Protocol) -> Iterator[Job]:
    """One for each video and sequence, and one for the single photos."""
    timing_step, tasks = -(-len(dataset.samples) // _TIMED_PHOTOS), []
    for index, sample in enumerate(dataset.samples):
        if sample.is_video:
            steps = protocol.window_step or VIDEO_WINDOW_STEP, _VIDEO_TIMING_STEP
        else:
            steps = int(index % (protocol.window_step or 1) == 0), int(index % timing_step == 0)
        tasks.append(SampleWork(index, sample, steps[0] * protocol.windows, steps[1]))
    for sequence, members in groupby(tasks, lambda task: task.sample.run):
        run = tuple(members)
        follow = protocol.track or protocol.finds_cuts(dataset, run[0].sample.is_video)
        yield Job(number, run, sequence is not None and follow, dataset.truth_gamma)


def _split(job: Job, size: int) -> list[Job]:
    return [replace(job, tasks=job.tasks[i : i + size], follow=False) for i in range(0, len(job.tasks), size)]


@dataclass
class _Harvest:
    """What the jobs of one data set have returned. `changes` is by the first sample of each sequence."""

    yields: list[JobResult] = field(default_factory=list)
    frame_counts: dict[int, int] = field(default_factory=dict)
    changes: dict[int, Floats] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)

    def add(self, job: Job, result: JobResult) -> None:
        self.yields.append(result)
        self.frame_counts |= result.frame_counts
        self.problems += result.problems
        if result.changes is not None and result.frame_counts:
            self.changes[min(result.frame_counts)] = result.changes

    def unfollowed(self, job: Job) -> Job | None:
        """The job that measures a sequence's changes alone, if that is still to do."""
        tasks = tuple(
            SampleWork(task.index, task.sample) for task in job.tasks if task.index in self.frame_counts
        )
        return replace(job, tasks=tasks) if tasks and tasks[0].index not in self.changes else None

    def add_changes(self, job: Job, result: JobResult | None, error: object) -> None:
        if result is not None and result.changes is not None and not result.problems:
            self.changes[job.tasks[0].index] = result.changes
        else:
            cause = error if result is None else result.problems[0]
            self.problems.append(Problem(f"{job.tasks[0].sample.run} has no light track: {cause}"))

    def finish(
        self, dataset: Dataset, estimators: Mapping[str, Estimator], protocol: Protocol
    ) -> Measurements:
        self.yields = sorted((y for y in self.yields if y.frame_counts), key=lambda y: min(y.frame_counts))
        indices = sorted(self.frame_counts)
        samples = [dataset.samples[index] for index in indices for _ in range(self.frame_counts[index])]
        starts = dict(
            zip(indices, np.cumsum([0, *map(self.frame_counts.get, indices)]).tolist(), strict=False)
        )
        runs = [(slice(starts[index], starts[index] + len(c)), c) for index, c in self.changes.items()]
        cuts: Mask = np.zeros(len(samples), bool)
        for span, changes in runs:
            if protocol.finds_cuts(dataset, samples[span.start].is_video):
                cuts[span][shot_starts(changes)] = True
        sequences = [sample.run for sample in samples]
        numbers = [n * (name is not None) for name, run in groupby(sequences) for n, _ in enumerate(run)]
        frames = Frames(
            [sample.name for sample in samples],
            np.array(numbers, dtype=int),
            sequences,
            [sample.camera for sample in samples],
            np.reshape([sample.truth or (np.nan,) * 3 for sample in samples], (-1, 3)),
            cuts,
            samples,
        )
        methods = {
            label: self._estimates(column, estimator, dataset, runs if protocol.track else [])
            for column, (label, estimator) in enumerate(estimators.items())
        }
        problems = [*(Problem(str(error)) for error in dataset.problems), *self.problems]
        facts = {"Layout": dataset.layout, **self._pixel_facts(), **dataset.facts}
        return Measurements(dataset.name, frames, methods, facts, problems, dataset.truth_gamma)

    def _estimates(
        self, column: int, estimator: Estimator, dataset: Dataset, runs: list[tuple[slice, Floats]]
    ) -> Estimates:
        no_windows = np.empty((0, len(SCALES), len(WINDOW_MEASURES)), np.float32)
        lights = np.concatenate([np.empty((0, 4)), *(found.lights[:, column] for found in self.yields)])
        windows = np.concatenate([no_windows, *(found.windows[:, column] for found in self.yields)])
        seconds = [row[column] for found in self.yields for row in found.seconds if not np.isnan(row[column])]
        tracked = np.full((len(lights), 3), np.nan)
        for span, changes in runs:
            is_idle = isinstance(estimator, DoNothing)  # the track would follow the light even for it
            tracked[span] = lights[span, :3] if is_idle else _through_track(changes, lights[span])
        origin = estimator.function if isinstance(estimator, Custom) else estimator
        seen, names = getattr(origin, "trained_on", ()), {*dataset.tags, dataset.name.lower()}
        return Estimates(
            unit(lights[:, :3] ** (1 / dataset.truth_gamma)),
            unit(tracked ** (1 / dataset.truth_gamma)) if runs else None,
            None if np.isnan(windows).all() else windows,
            1000 * float(np.median(seconds)) if seconds else np.nan,
            any(str(tag).lower() in names for tag in ([seen] if isinstance(seen, str) else seen)),
        )

    def _pixel_facts(self) -> dict[str, str]:
        described = {description for found in self.yields for description in found.descriptions}
        sizes = sorted({(width * height, f"{width} x {height}") for _, width, height in described})
        spaces = sorted({"linear camera RGB" if space == "camera" else space for space, _, _ in described})
        size_range = " to ".join(dict.fromkeys(size for _, size in sizes[:1] + sizes[-1:]))
        return {"Pixels read as": ", ".join(spaces), "Image size": size_range} if described else {}


def _through_track(changes: Floats, lights: Floats) -> Floats:
    """NaN throughout for a method that gave no estimate at all."""
    failed = np.isnan(lights[:, 0])
    if failed.all():
        return lights[:, :3]
    rows = np.where(failed[:, None], (1, 1, 1, 0), lights).tolist()
    with collect_notices():  # a shot with no evidence stays grey, which the figures show
        return stabilise(changes, [Illuminant((r, g, b), confidence=c) for r, g, b, c in rows]).lights
