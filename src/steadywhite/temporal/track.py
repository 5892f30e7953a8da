"""The light of every frame of a sequence."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace


@dataclass(frozen=True, eq=False)
class LightTrack:
    """`track[i]` is the `Illuminant` of frame i, and `np.asarray(track)` is `lights`.

    Attributes:
        lights: N x 3 linear RGB of unit length, in the primaries of `space`.
        starts: The first frame of each shot, 0 included.
        estimates: N x 3, what the method said of each frame alone; NaN where it was not asked.
        times: When each frame of a video is shown, in seconds.
    """

    lights: Floats
    space: ColorSpace
    starts: tuple[int, ...] = (0,)
    estimates: Floats | None = None
    times: Floats | None = None

    def __len__(self) -> int:
        return len(self.lights)

    def __getitem__(self, frame: int) -> Illuminant:
        return Illuminant.of(self.lights[frame], self.space)

    def __array__(self, dtype: np.dtype[np.generic] | None = None, copy: bool | None = None) -> Array:
        return np.array(self.lights, dtype=dtype, copy=copy)

    @property
    def shots(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise((*self.starts, len(self)))]
