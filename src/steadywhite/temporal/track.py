"""The light of every frame of a sequence."""

from bisect import bisect_right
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
        confidence: For each frame, from 0 (no evidence) to 1.
        estimates: N x 3, what the method said of each frame alone; NaN where it was not asked.
        times: When each frame of a video is shown, in seconds.
        exposures: For each frame, the factor on its brightness that removes flicker.
        adaptations: For each shot, "camera" if its light changed behind a tone curve, "von-kries" if it
            changed after it, and None if nothing showed which: then the space's usual one applies.

    >>> from steadywhite.color.spaces import SRGB
    >>> track = LightTrack(np.full((4, 3), 3**-0.5), SRGB, starts=(0, 3), adaptations=(None, "camera"))
    >>> track.shot_of(2), track.adaptation_at(3), track.exposure_at(3), track.changes_nothing
    (0, 'camera', 1.0, True)
    """

    lights: Floats
    space: ColorSpace
    starts: tuple[int, ...] = (0,)
    confidence: Floats | None = None
    estimates: Floats | None = None
    times: Floats | None = None
    exposures: Floats | None = None
    adaptations: tuple[str | None, ...] | None = None

    def __len__(self) -> int:
        return len(self.lights)

    def __getitem__(self, frame: int) -> Illuminant:
        return Illuminant.of(self.lights[frame], self.space, confidence=self._confidence(frame))

    def __array__(self, dtype: np.dtype[np.generic] | None = None, copy: bool | None = None) -> Array:
        return (np.array if copy else np.asarray)(self.lights, dtype)

    @property
    def shots(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise((*self.starts, len(self)))]

    @property
    def changes_nothing(self) -> bool:
        """Whether every light is exactly grey and every exposure 1."""
        steady = self.exposures is None or bool((self.exposures == 1).all())
        return steady and bool(np.ptp(self.lights, axis=1).max() < 1e-9)

    def exposure_at(self, frame: int) -> float:
        return 1.0 if self.exposures is None else float(self.exposures[frame])

    def adaptation_at(self, frame: int) -> str | None:
        return None if self.adaptations is None else self.adaptations[self.shot_of(frame)]

    def shot_of(self, frame: int) -> int:
        return bisect_right(self.starts, frame) - 1

    def typical(self, frames: slice = slice(None)) -> Illuminant:
        """The median light."""
        return Illuminant.of(
            np.median(self.lights[frames], axis=0), self.space, confidence=self._confidence(frames)
        )

    def _confidence(self, frames: int | slice) -> float:
        return 1.0 if self.confidence is None else float(np.mean(self.confidence[frames]))
