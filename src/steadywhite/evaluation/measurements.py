"""What was estimated on a data set, frame by frame. All figures are computed from this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from steadywhite.arrays import Array, Floats, Mask
from steadywhite.datasets import Sample

# What a failure is scored as. Leaving it out would reward a method for giving up on hard images.
NO_CORRECTION = 3**-0.5


@dataclass(frozen=True)
class Frames:
    """One entry for each photo or video frame; those of a sequence are adjacent and in order.

    `numbers` counts within the sequence. `truth` is N x 3, and NaN where there is none. `cuts` is true at a
    frame that follows a cut. `samples` is empty for estimates that were made elsewhere.
    """

    files: Sequence[str]
    numbers: Array
    sequences: Sequence[str | None]
    cameras: Sequence[str | None]
    truth: Floats
    cuts: Mask
    samples: Sequence[Sample] = ()

    def __len__(self) -> int:
        return len(self.files)


@dataclass(frozen=True)
class Estimates:
    """One method's N x 3 lights, encoded as the ground truth is. Where it `failed`, the light is grey.

    `tracked` is the same through the light track. `windows` is N x scales x measures, as `window_measures`
    gives them. `differences` is N x 3, from each corrected picture to its right version. NaN is not measured.
    """

    lights: Floats
    failed: Mask
    tracked: Floats | None = None
    windows: Floats | None = None
    failed_windows: int = 0
    differences: Floats | None = None
    milliseconds: float = float("nan")
    trained_on_test_set: bool = False

    @classmethod
    def with_failures(cls, lights: Floats) -> Self:
        """From lights of unit length that are NaN where the method failed. Those are changed in place."""
        failed = np.isnan(lights[:, 0])
        lights[failed] = NO_CORRECTION
        return cls(lights, failed)


@dataclass(frozen=True)
class Problem:
    """An image or row that could not be read, or a failure of a `method`."""

    message: str
    method: str | None = None
    file: str | None = None

    def __str__(self) -> str:
        return f"{self.file}: {self.method} failed: {self.message}" if self.method else self.message


@dataclass(frozen=True)
class Measurements:
    name: str
    frames: Frames = field(repr=False)
    methods: Mapping[str, Estimates] = field(repr=False)
    facts: Mapping[str, str] = field(repr=False)
    problems: Sequence[Problem] = field(default=(), repr=False)
    truth_gamma: float = 1.0
