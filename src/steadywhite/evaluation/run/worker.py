"""The job on a few files. Each is decoded once, for all the methods that the cache cannot answer for."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from steadywhite._kernels.compile import read_only
from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.datasets import Sample
from steadywhite.errors import FileError, SteadywhiteError
from steadywhite.evaluation.measurements import NO_CORRECTION, Problem
from steadywhite.evaluation.metrics.boxes import SCALES, WINDOWS_PER_SCALE, window_boxes
from steadywhite.evaluation.metrics.differences import DIFFERENCES, corrected, picture_differences
from steadywhite.evaluation.metrics.windows import WINDOW_MEASURES, window_measures
from steadywhite.evaluation.run.cache import CacheFile
from steadywhite.evaluation.run.fingerprint import sample_key
from steadywhite.evaluation.run.methods import MethodUnderTest
from steadywhite.evaluation.run.window_sharing import shortcut, windowed
from steadywhite.pipeline.decide import Decision, decide
from steadywhite.pixels.picture import Picture

_WINDOWS = len(SCALES) * WINDOWS_PER_SCALE
_LARGE_BLOCK = 31 << 20
# How many numbers of each kind are kept for one method and frame.
_SIZES = {"light": 3, "windows": 3 * _WINDOWS, "seconds": 1, "differences": len(DIFFERENCES)}


@dataclass(frozen=True)
class JobFile:
    """Sample `index` of a data set. Windows and timing are done on one frame in so many; 0 is never."""

    index: int
    sample: Sample
    window_step: int = 0
    timing_step: int = 0


@dataclass(frozen=True)
class Job:
    dataset: int
    files: tuple[JobFile, ...]
    truth_gamma: float = 1.0


@dataclass(frozen=True)
class FileResult:
    """The arrays have a row for each frame, and a column for each method.

    `lights` is NaN where a method failed. `seconds` has rows for the timed frames only, and `differences` for
    a picture with a right version. `failed_windows` is each method's count.
    """

    index: int
    space: str
    size: tuple[int, int]
    lights: Floats
    windows: Floats
    failed_windows: Floats
    seconds: Floats
    differences: Floats


@dataclass
class JobResult:
    files: list[FileResult] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class Worker:
    """Called with each job, in any process."""

    methods: tuple[MethodUnderTest, ...]
    cache: Path | None
    max_side: int | None

    def __call__(self, job: Job) -> JobResult:
        # Once a block this large has been freed, glibc keeps the memory of each window for the next, in
        # place of faulting it in anew. That saves a fifth of the time.
        np.empty(_LARGE_BLOCK, np.uint8)
        result = JobResult()
        for file in job.files:
            meter = _FileMeter(self, file, job.truth_gamma)
            try:
                result.files.append(meter.measure())
            except SteadywhiteError as error:
                named = error if isinstance(error, FileError) else FileError(file.sample.path, str(error))
                result.problems.append(Problem(str(named)))
            else:
                result.problems += meter.problems.values()
        return result


class _FileMeter:
    """Measures one photo or video."""

    def __init__(self, worker: Worker, file: JobFile, truth_gamma: float) -> None:
        self.methods, self.max_side, self.truth_gamma = worker.methods, worker.max_side, truth_gamma
        self.file, self.sample = file, file.sample
        key = "" if worker.cache is None else sample_key(file.sample, worker.max_side)
        self.cache = CacheFile(worker.cache if key else None, key)
        self.rows: dict[str, list[Floats]] = {kind: [] for kind in _SIZES}
        self.failed_windows = np.zeros(len(self.methods))
        self.problems: dict[str, Problem] = {}

    def measure(self) -> FileResult:
        space, size = self.cache.text("space"), self.cache.numbers("size")
        if space and size is not None and all(map(self._is_cached, range(int(size[0])))):
            count, width, height = map(int, size)
            for frame in range(count):
                self._add_frame(frame, None)
        else:
            space, width, height = self._measure_frames()
            if size is None:
                self.cache.put("space", space)
                self.cache.put("size", (len(self.rows["light"]), width, height))
            self.cache.save()
        lights, windows, seconds, differences = (
            np.reshape(self.rows[kind], (-1, len(self.methods), *shape))
            for kind, shape in zip(_SIZES, ([3], [len(SCALES), len(WINDOW_MEASURES)], [], [3]), strict=True)
        )
        windows = windows.astype(np.float32)
        return FileResult(
            self.file.index,
            space,
            (width, height),
            lights,
            windows,
            self.failed_windows,
            seconds,
            differences,
        )

    def _measure_frames(self) -> tuple[str, int, int]:
        described = None
        for frame, picture in enumerate(self.sample.pictures()):
            described = picture.space.name, picture.width, picture.height
            self._add_frame(frame, picture)
            if self.sample.is_video:
                self.cache.save()
        if described is None:
            raise FileError(self.sample.path, "holds no frames")
        return described

    def _wanted(self, frame: int) -> Iterator[str]:
        steps = (1, self.file.window_step, self.file.timing_step, self.sample.right_version is not None)
        return (kind for kind, step in zip(_SIZES, steps, strict=True) if step and frame % step == 0)

    def _cached(self, method: MethodUnderTest, frame: int, kind: str) -> Floats | None:
        found = self.cache.numbers(f"{method.key} {frame} {kind}")
        return found if found is not None and found.size == _SIZES[kind] else None

    def _is_cached(self, frame: int) -> bool:
        return all(
            self._cached(m, frame, kind) is not None for kind in self._wanted(frame) for m in self.methods
        )

    def _add_frame(self, frame: int, original: Picture | None) -> None:
        found: dict[str, Floats] = {}
        for kind in self._wanted(frame):
            found[kind], missing = np.empty((len(self.methods), _SIZES[kind])), []
            for column, method in enumerate(self.methods):
                if (cached := self._cached(method, frame, kind)) is None:
                    missing.append(column)
                else:
                    found[kind][column] = cached
            if missing and original is not None:
                methods = [self.methods[column] for column in missing]
                found[kind][missing] = self._compute(kind, methods, original, found["light"][missing])
            for column in missing:
                # A failure may not come again, so nothing that rests on one is kept.
                if (
                    self.methods[column].key
                    and not np.isnan([*found[kind][column], *found["light"][column]]).any()
                ):
                    self.cache.put(f"{self.methods[column].key} {frame} {kind}", found[kind][column])
        found["windows"] = self._window_measures(found.get("windows"))
        for kind, numbers in found.items():
            self.rows[kind].append(numbers)

    def _window_measures(self, lights: Floats | None) -> Floats:
        if lights is None:
            return np.broadcast_to(np.nan, (len(self.methods), len(SCALES), len(WINDOW_MEASURES)))
        lights = lights.reshape(-1, _WINDOWS, 3)
        self.failed_windows += np.isnan(lights[..., 0]).sum(axis=1)
        encoded = np.nan_to_num(lights, nan=NO_CORRECTION) ** (1 / self.truth_gamma)
        return window_measures(encoded, np.array(self.sample.truth or [np.nan] * 3))

    def _compute(
        self, kind: str, methods: list[MethodUnderTest], original: Picture, lights: Floats
    ) -> Floats:
        if kind == "differences":
            return self._differences(methods, original, lights)
        picture = original.within(self.max_side)
        picture.pixels = read_only(picture.pixels)  # one method must not change what the next one sees
        if kind == "light":
            return np.array([self._light(method, picture) for method in methods])
        if kind == "seconds":
            # The first run may load or compile.
            return np.array([[min(_seconds(method, picture) for _ in range(2))] for method in methods])
        return self._windows(methods, picture)

    def _light(self, method: MethodUnderTest, picture: Picture) -> tuple[float, float, float]:
        """What `estimate` gives. A method's failure costs only that light."""
        try:
            return decide(picture, method.settings).light.rgb
        except Exception as error:
            self.problems.setdefault(method.label, method.failure(error, self.sample.name))
            return np.nan, np.nan, np.nan

    def _windows(self, methods: list[MethodUnderTest], picture: Picture) -> Floats:
        lights, sources = np.empty((len(methods), _WINDOWS, 3)), dict[Picture, list[int]]()
        for row, method in enumerate(methods):
            sources.setdefault(windowed(picture, method.estimator), []).append(row)
        for source, rows in sources.items():
            shortcuts = {row: shortcut(methods[row].estimator, source) for row in rows}
            for place, box in enumerate(window_boxes(source.height, source.width)):
                window = source.cropped(*box)
                for row, shared in shortcuts.items():
                    light = (
                        shared(place, window)
                        if shared and methods[row].estimator.has_evidence(window)
                        else None
                    )
                    lights[row, place] = self._light(methods[row], window) if light is None else light
        return lights.reshape(len(methods), -1)

    def _differences(self, methods: list[MethodUnderTest], picture: Picture, lights: Floats) -> Floats:
        right, rows = self.sample.load_right_version(), []
        for method, light in zip(methods, np.nan_to_num(lights, nan=NO_CORRECTION), strict=True):
            result = corrected(picture, Decision(Illuminant.of(light, picture.space)), method.settings)
            rows.append(picture_differences(result, right, self.sample.blank_pixels))
        return np.array(rows)


def _seconds(method: MethodUnderTest, picture: Picture) -> float:
    """On a picture that shares nothing with other methods; NaN if the method fails."""
    fresh = Picture(
        picture.pixels, picture.space, levels=picture.levels, mask=picture.mask, as_shot=picture.as_shot
    )
    start = time.perf_counter()
    try:
        method.estimator(fresh)
    except Exception:
        return np.nan
    return time.perf_counter() - start
