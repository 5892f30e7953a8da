"""Divide data sets into jobs, run them, and put what they return in order."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from steadywhite._parallel.jobs import run_jobs
from steadywhite.arrays import Floats
from steadywhite.color.angles import unit
from steadywhite.datasets import Dataset, Sample
from steadywhite.errors import notify
from steadywhite.estimators.base import Custom, Estimator
from steadywhite.evaluation.measurements import Estimates, Frames, Measurements, Problem
from steadywhite.evaluation.metrics.boxes import SCALES
from steadywhite.evaluation.metrics.windows import WINDOW_MEASURES
from steadywhite.evaluation.protocol import VIDEO_WINDOW_STEP, Protocol
from steadywhite.evaluation.run.fingerprint import digest, method_key
from steadywhite.evaluation.run.methods import MethodUnderTest
from steadywhite.evaluation.run.tracks import Tracks, TrackWorker
from steadywhite.evaluation.run.worker import FileResult, Job, JobFile, Worker

Progress = Callable[[float, float | None], None]

_PHOTOS_PER_JOB = 32
_TIMED_PHOTOS = 12
_VIDEO_TIMING_STEP = 100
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
    """First each file by itself, and then each sequence of the files that could be read."""
    methods = tuple(_under_test(label, estimator, protocol, cache) for label, estimator in estimators.items())
    worker, results = Worker(methods, cache, protocol.max_side), [_Results(dataset) for dataset in datasets]
    total, done = sum(len(dataset.samples) for dataset in datasets), 0
    size = max(1, min(_PHOTOS_PER_JOB, total // (4 * (_CLUSTER_SHARES if cluster else max(1, workers)))))
    queue = [job for number, dataset in enumerate(datasets) for job in _jobs(number, dataset, protocol, size)]
    while queue:
        running, queue = queue, []
        for outcome in run_jobs(worker, running, workers=min(workers, len(running)), cluster=cluster):
            job, found = outcome.item, results[outcome.item.dataset]
            for notice in outcome.notices:
                notify(notice)
            if outcome.value is not None:
                found.files |= {file.index: file for file in outcome.value.files}
                found.problems += outcome.value.problems
            elif len(job.files) > 1:  # only a job of its own shows which file is to blame
                queue += [replace(job, files=(file,)) for file in job.files]
                continue
            else:
                found.problems.append(Problem(f"{job.files[0].sample.path}: {outcome.error}"))
            done += len(job.files)
            if progress is not None:
                progress(done, total)
    follower = TrackWorker(methods if protocol.track else (), cache, protocol.max_side)
    if sequences := [(found, *one) for found in results for one in found.sequences(protocol)]:
        jobs = [samples for _, _, samples in sequences]
        outcomes = run_jobs(follower, jobs, workers=min(workers, len(jobs)), cluster=cluster)
        for (found, span, samples), followed in zip(sequences, outcomes, strict=True):
            if followed.value is None:
                found.problems.append(Problem(f"{samples[0].run} has no light track: {followed.error}"))
            else:
                found.add_tracks(span, followed.value)
    return [results.pop(0).measurements(estimators, protocol) for _ in datasets]


def _under_test(label: str, estimator: Estimator, protocol: Protocol, cache: Path | None) -> MethodUnderTest:
    key = None if cache is None else method_key(estimator)
    if cache is not None and key is None:
        notify(f"{label} is not cached, as it holds something opaque; give it a `fingerprint` attribute")
    return MethodUnderTest(label, estimator, protocol.caution, key and digest(key, protocol.caution))


def _jobs(number: int, dataset: Dataset, protocol: Protocol, size: int) -> Iterator[Job]:
    """One for each video, and one for each `size` photos."""
    timing_step, photos = -(-len(dataset.samples) // _TIMED_PHOTOS), []
    for index, sample in enumerate(dataset.samples):
        if sample.is_video:
            window_step = (protocol.window_step or VIDEO_WINDOW_STEP) * protocol.windows
            yield Job(number, (JobFile(index, sample, window_step, _VIDEO_TIMING_STEP),), dataset.truth_gamma)
        else:
            windows = protocol.windows and index % (protocol.window_step or 1) == 0
            photos.append(JobFile(index, sample, int(windows), int(index % timing_step == 0)))
    for start in range(0, len(photos), size):
        yield Job(number, tuple(photos[start : start + size]), dataset.truth_gamma)


@dataclass
class _Results:
    """What the jobs of one data set have returned. `tracks` come with the span of their frames."""

    dataset: Dataset
    files: dict[int, FileResult] = field(default_factory=dict)
    tracks: list[tuple[slice, Tracks]] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def _in_order(self) -> list[FileResult]:
        return [self.files[index] for index in sorted(self.files)]

    def sequences(self, protocol: Protocol) -> Iterator[tuple[slice, list[Sample]]]:
        """Those that need a track or a search for cuts, each after the span of its frames."""
        start = 0
        for name, members in groupby(self._in_order(), lambda file: self.dataset.samples[file.index].run):
            files = list(members)
            samples, stop = (
                [self.dataset.samples[f.index] for f in files],
                start + sum(len(f.lights) for f in files),
            )
            if name is not None and (
                protocol.track or protocol.finds_cuts(self.dataset, samples[0].is_video)
            ):
                yield slice(start, stop), samples
            start = stop

    def add_tracks(self, span: slice, tracks: Tracks) -> None:
        self.tracks.append((span, tracks))
        if tracks.problems:  # most are failures that the frames by themselves have shown already
            told = {(problem.method, problem.file) for problem in self.problems}
            self.problems += [
                problem for problem in tracks.problems if (problem.method, problem.file) not in told
            ]

    def measurements(self, estimators: Mapping[str, Estimator], protocol: Protocol) -> Measurements:
        dataset, files = self.dataset, self._in_order()
        samples = [dataset.samples[file.index] for file in files for _ in file.lights]
        cuts = np.zeros(len(samples), bool)
        for span, tracks in self.tracks:
            cuts[span][tracks.starts] = protocol.finds_cuts(dataset, samples[span.start].is_video)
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
            label: self._estimates(files, column, label, estimator)
            for column, (label, estimator) in enumerate(estimators.items())
        }
        problems = [*(Problem(str(error)) for error in dataset.problems), *self.problems]
        facts = {"Layout": dataset.layout, **_pixel_facts(files), **dataset.facts}
        return Measurements(dataset.name, frames, methods, facts, problems, dataset.truth_gamma)

    def _estimates(self, files: list[FileResult], column: int, label: str, estimator: Estimator) -> Estimates:
        def joined(kind: str, *shape: int) -> Floats:
            return np.concatenate([getattr(f, kind)[:, column] for f in files] or [np.empty((0, *shape))])

        lights, windows = joined("lights", 3), joined("windows", len(SCALES), len(WINDOW_MEASURES))
        differences, seconds = joined("differences", 3), joined("seconds")
        seconds, tracked = seconds[~np.isnan(seconds)], np.full_like(lights, np.nan)
        for span, tracks in self.tracks:
            tracked[span] = tracks.lights.get(label, np.nan)
        origin = estimator.function if isinstance(estimator, Custom) else estimator
        seen, names = getattr(origin, "trained_on", ()), {*self.dataset.tags, self.dataset.name.lower()}
        encoding = 1 / self.dataset.truth_gamma
        return replace(
            Estimates.with_failures(unit(lights**encoding)),
            tracked=None if np.isnan(tracked).all() else unit(tracked**encoding),
            windows=None if np.isnan(windows).all() else windows,
            failed_windows=int(sum(file.failed_windows[column] for file in files)),
            differences=differences if differences.size else None,
            milliseconds=1000 * float(np.median(seconds)) if seconds.size else np.nan,
            trained_on_test_set=any(
                str(tag).lower() in names for tag in ([seen] if isinstance(seen, str) else seen)
            ),
        )


def _pixel_facts(files: Sequence[FileResult]) -> dict[str, str]:
    sizes = sorted((width * height, f"{width} x {height}") for width, height in {file.size for file in files})
    spaces = sorted({"linear camera RGB" if file.space == "camera" else file.space for file in files})
    size_range = " to ".join(dict.fromkeys(size for _, size in sizes[:1] + sizes[-1:]))
    return {"Pixels read as": ", ".join(spaces), "Image size": size_range} if files else {}
