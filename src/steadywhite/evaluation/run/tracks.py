"""The job on a sequence: its cuts, and each method through the light track that `correct` uses."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from steadywhite._kernels.compile import read_only
from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.datasets import Sample
from steadywhite.errors import collect_notices
from steadywhite.evaluation.measurements import Problem
from steadywhite.evaluation.run.cache import CacheFile
from steadywhite.evaluation.run.fingerprint import digest, sample_key
from steadywhite.evaluation.run.methods import MethodUnderTest
from steadywhite.pipeline.first_reading import TRACK_SIDE
from steadywhite.pixels.picture import Picture
from steadywhite.temporal.change import ChangeMeter
from steadywhite.temporal.cuts import shot_starts
from steadywhite.temporal.estimates import Schedule
from steadywhite.temporal.tracking import stabilise


@dataclass
class Tracks:
    """The first frame of each shot, and N x 3 `lights` by the method's label."""

    starts: list[int]
    lights: dict[str, Floats]
    problems: list[Problem] = field(default_factory=list)


@dataclass(frozen=True)
class TrackWorker:
    """Called with one video or the photos of one sequence, in any process. The methods share one reading."""

    methods: tuple[MethodUnderTest, ...]
    cache: Path | None
    max_side: int | None

    def __call__(self, samples: Sequence[Sample]) -> Tracks:
        keys = [sample_key(sample, self.max_side) for sample in samples if self.cache is not None]
        cache = CacheFile(self.cache if all(keys) else None, digest("track", *keys))
        known = {method.label: cache.numbers(f"{method.key} track") for method in self.methods}
        lights = {label: found.reshape(-1, 3) for label, found in known.items() if found is not None}
        missing, starts = [m for m in self.methods if m.label not in lights], cache.numbers("starts")
        if starts is not None and not missing:
            return Tracks(starts.astype(int).tolist(), lights)
        tracks = self._followed(samples, missing)
        cache.put("starts", tracks.starts)
        for method in missing:
            if method.key and all(problem.method != method.label for problem in tracks.problems):
                cache.put(f"{method.key} track", tracks.lights[method.label])
        cache.save()
        return replace(tracks, lights=lights | tracks.lights)

    def _followed(self, samples: Sequence[Sample], methods: list[MethodUnderTest]) -> Tracks:
        meter, schedule, changes, unknown = ChangeMeter(), Schedule(), [], None
        estimates, problems = {method.label: list[Illuminant]() for method in methods}, dict[str, Problem]()
        for name, picture in _frames(samples):
            changes.append(change := meter(picture))
            unknown = unknown or Illuminant.unknown(picture.space)
            is_due = schedule.is_due(change)
            # The frames of a video are small already.
            shown = picture.within(self.max_side) if is_due and not samples[0].is_video else picture
            shown.pixels = read_only(shown.pixels)
            for method in methods:
                try:
                    light = replace(method.estimator.measure(shown), evidence=None) if is_due else unknown
                except Exception as error:
                    problems.setdefault(method.label, method.failure(error, name))
                    light = Illuminant.of((1, 1, 1), shown.space)
                estimates[method.label].append(Illuminant.given(light, unknown.space) if is_due else light)
        rows = np.array(changes)
        with collect_notices():  # a shot with no evidence stays grey, which the figures show
            lights = {
                m.label: stabilise(rows, estimates[m.label], estimator=m.estimator, caution=m.caution).lights
                for m in methods
            }
        return Tracks(list(shot_starts(rows)), lights, list(problems.values()))


def _frames(samples: Sequence[Sample]) -> Iterator[tuple[str, Picture]]:
    return ((sample.name, picture) for sample in samples for picture in sample.pictures(TRACK_SIDE))
