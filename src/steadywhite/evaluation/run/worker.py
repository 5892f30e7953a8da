"""One job: a few files, each decoded once and shown to every method that the cache cannot answer for."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from steadywhite._kernels.compile import read_only
from steadywhite.arrays import Floats
from steadywhite.color.spaces import color_space
from steadywhite.datasets import Sample
from steadywhite.errors import FileError, SteadywhiteError
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.plugins import describe_failure
from steadywhite.evaluation.measurements import Problem
from steadywhite.evaluation.metrics.boxes import SCALES, WINDOWS_PER_SCALE, window_boxes
from steadywhite.evaluation.metrics.windows import WINDOW_MEASURES, shortcut, window_measures, windowed
from steadywhite.evaluation.run.cache import CacheFile
from steadywhite.evaluation.run.fingerprint import digest, file_digest, library_digest
from steadywhite.pixels.picture import Picture
from steadywhite.temporal.change import ROW_SIZE, ChangeMeter

_WINDOWS = len(SCALES) * WINDOWS_PER_SCALE
_LARGE_BLOCK = 31 << 20
_SIZES = {"light": 4, "windows": 3 * _WINDOWS, "seconds": 1}


@dataclass(frozen=True)
class Contender:
    """A method, its name in the tables, and its key in the cache if it can have one."""

    label: str
    estimator: Estimator
    key: str | None


@dataclass(frozen=True)
class SampleWork:
    """A file. Windows and timing are done on every frame whose number the step divides; 0 is never."""

    index: int
    sample: Sample
    window_step: int = 0
    timing_step: int = 0


@dataclass(frozen=True)
class Job:
    """With `follow`, the tasks are one whole sequence, whose changes of light are measured too."""

    dataset: int
    tasks: tuple[SampleWork, ...]
    follow: bool = False
    truth_gamma: float = 1.0


@dataclass
class JobResult:
    """Arrays with a row for each frame of the files that could be read, and a column for each method."""

    frame_counts: dict[int, int] = field(default_factory=dict)
    descriptions: set[tuple[str, int, int]] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)
    lights: Floats = field(default_factory=lambda: np.empty(0))
    windows: Floats = field(default_factory=lambda: np.empty(0))
    seconds: list[Floats] = field(default_factory=list)
    changes: Floats | None = None


@dataclass(frozen=True)
class Worker:
    """Called with each job, in any process."""

    contenders: tuple[Contender, ...]
    cache: Path | None
    max_side: int | None

    def __call__(self, job: Job) -> JobResult:
        # Once a block this large has been freed, glibc keeps the memory of each window for the next, in
        # place of faulting it in anew. That saves a fifth of the time.
        np.empty(_LARGE_BLOCK, np.uint8)
        result, lights, windows, changes = JobResult(), [], [], []
        contents = [self._content(task.sample) for task in job.tasks]
        motion = CacheFile(self.cache if job.follow else None, digest(*contents))
        known_changes = motion.numbers("changes")
        meter = ChangeMeter() if job.follow and known_changes is None else None
        for task, content in zip(job.tasks, contents, strict=True):
            file = _File(self, task, CacheFile(self.cache if content else None, content), job.truth_gamma)
            try:
                file.measure(meter)
            except SteadywhiteError as error:
                named = error if isinstance(error, FileError) else FileError(task.sample.path, str(error))
                result.problems.append(Problem(str(named)))
                continue
            lights += file.lights
            windows += file.windows
            changes += file.changes
            result.frame_counts[task.index] = len(file.lights)
            result.descriptions.add(file.description)
            result.problems += file.problems.values()
            result.seconds += file.seconds
        shape = (len(lights), len(self.contenders))
        result.lights = np.reshape(lights, (*shape, 4))
        result.windows = np.reshape(windows, (*shape, len(SCALES), len(WINDOW_MEASURES))).astype(np.float32)
        if meter is not None and not any(problem.method is None for problem in result.problems):
            motion.put("changes", changes)
            motion.save()
        if job.follow:
            result.changes = np.reshape(changes if known_changes is None else known_changes, (-1, ROW_SIZE))
        return result

    def _content(self, sample: Sample) -> str:
        if self.cache is None:
            return ""
        try:
            content = file_digest(sample.path)
        except OSError:  # reading it will fail too, and say why
            return ""
        space = sample.reading.space and color_space(sample.reading.space)
        meaning = (sample.reading, sample.path.suffix.lower(), space and (space.curve, space.matrix))
        return digest(content, meaning, self.max_side, library_digest())


class _File:
    """The measuring of one photo or video."""

    def __init__(self, worker: Worker, task: SampleWork, shelf: CacheFile, truth_gamma: float) -> None:
        self.worker, self.task, self.shelf, self.truth_gamma = worker, task, shelf, truth_gamma
        self.description = ("", 0, 0)
        self.lights: list[Floats] = []
        self.windows: list[Floats] = []
        self.seconds: list[Floats] = []
        self.changes: list[Floats] = []
        self.problems: dict[str, Problem] = {}

    def measure(self, meter: ChangeMeter | None) -> None:
        space, size = self.shelf.text("space"), self.shelf.numbers("size")
        if meter is None and space and size is not None and all(map(self._is_cached, range(int(size[0])))):
            self.description = space, int(size[1]), int(size[2])
            for frame in range(int(size[0])):
                self._add_frame(frame, None)
            return
        for frame, original in enumerate(self.task.sample.pictures()):
            picture = original.within(self.worker.max_side)
            picture.pixels = read_only(picture.pixels)  # one method must not change what the next one sees
            self.description = original.space.name, original.width, original.height
            self._add_frame(frame, picture)
            if meter is not None:
                self.changes.append(meter(picture))
            if self.task.sample.is_video:
                self.shelf.save()
        if size is None:
            self.shelf.put("space", self.description[0])
            self.shelf.put("size", (len(self.lights), *self.description[1:]))
        self.shelf.save()

    def _wanted(self, frame: int) -> Iterator[str]:
        steps = {"light": 1, "windows": self.task.window_step, "seconds": self.task.timing_step}
        return (kind for kind, step in steps.items() if step and frame % step == 0)

    def _cached(self, contender: Contender, frame: int, kind: str) -> Floats | None:
        found = self.shelf.numbers(f"{contender.key} {frame} {kind}")
        return found if found is not None and found.size == _SIZES[kind] else None

    def _is_cached(self, frame: int) -> bool:
        entries = ((contender, kind) for kind in self._wanted(frame) for contender in self.worker.contenders)
        return all(self._cached(contender, frame, kind) is not None for contender, kind in entries)

    def _add_frame(self, frame: int, picture: Picture | None) -> None:
        contenders, found = self.worker.contenders, {}
        for kind in self._wanted(frame):
            found[kind], missing = np.empty((len(contenders), _SIZES[kind])), []
            for column, contender in enumerate(contenders):
                if (cached := self._cached(contender, frame, kind)) is None:
                    missing.append(column)
                else:
                    found[kind][column] = cached
            if missing and picture is not None:
                compute = {"light": self._lights, "windows": self._windows, "seconds": self._seconds}[kind]
                found[kind][missing] = compute([contenders[column] for column in missing], picture)
            for column in missing:
                if contenders[column].key and not np.isnan(found[kind][column]).any():
                    self.shelf.put(f"{contenders[column].key} {frame} {kind}", found[kind][column])
        self.lights.append(found["light"])
        if "seconds" in found:
            self.seconds.append(found["seconds"][:, 0])
        if "windows" in found:
            encoded = found["windows"].reshape(-1, _WINDOWS, 3) ** (1 / self.truth_gamma)
            self.windows.append(window_measures(encoded, np.array(self.task.sample.truth or [np.nan] * 3)))
        else:
            self.windows.append(np.broadcast_to(np.nan, (len(contenders), len(SCALES), len(WINDOW_MEASURES))))

    def _estimate(self, contender: Contender, picture: Picture) -> tuple[float, float, float, float]:
        """R, G, B and the confidence. A method's failure costs only that estimate."""
        try:
            light = contender.estimator(picture)
        except Exception as error:
            cause = str(error) if isinstance(error, SteadywhiteError) else describe_failure(error)
            self.problems.setdefault(contender.label, Problem(cause, contender.label, self.task.sample.name))
            return np.nan, np.nan, np.nan, np.nan
        return *light.rgb, light.confidence

    def _lights(self, contenders: list[Contender], picture: Picture) -> Floats:
        return np.array([self._estimate(contender, picture) for contender in contenders])

    def _windows(self, contenders: list[Contender], picture: Picture) -> Floats:
        lights, sources = np.empty((len(contenders), _WINDOWS, 3)), dict[Picture, list[int]]()
        for row, contender in enumerate(contenders):
            sources.setdefault(windowed(picture, contender.estimator), []).append(row)
        for source, rows in sources.items():
            shortcuts = {row: shortcut(contenders[row].estimator, source) for row in rows}
            for place, box in enumerate(window_boxes(source.height, source.width)):
                window = source.cropped(*box)
                for row, shared in shortcuts.items():
                    light = None if shared is None else shared(place, window)
                    lights[row, place] = (
                        self._estimate(contenders[row], window)[:3] if light is None else light
                    )
        return lights.reshape(len(contenders), -1)

    def _seconds(self, contenders: list[Contender], picture: Picture) -> Floats:
        """On a picture that shares nothing with other methods. The first run may load or compile."""

        def once(contender: Contender) -> float:
            fresh = Picture(
                picture.pixels,
                picture.space,
                levels=picture.levels,
                mask=picture.mask,
                as_shot=picture.as_shot,
            )
            start = time.perf_counter()
            failed = np.isnan(self._estimate(contender, fresh)[0])
            return np.nan if failed else time.perf_counter() - start

        return np.array([[min(once(contender), once(contender))] for contender in contenders])
