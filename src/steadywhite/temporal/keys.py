"""A track that the user supplies: lights at some frames, with those between filled in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import UsageError
from steadywhite.temporal.chroma import to_chroma, to_light
from steadywhite.temporal.track import LightTrack


@dataclass(frozen=True, eq=False)
class Keys:
    """The `lights` at rising `frames`. `cuts` is true for a key that starts a shot.

    `exposures` and `adaptations`, if given, have an entry for each key, and mean what a `LightTrack`'s do.
    """

    frames: Array
    lights: Floats
    cuts: Array
    space: ColorSpace
    exposures: Floats | None = None
    adaptations: Sequence[str | None] | None = None

    @classmethod
    def of(cls, track: LightTrack, space: ColorSpace) -> "Keys":
        frames = np.arange(len(track))
        same = track.space == space
        lights = track.lights if same else np.array([track[i].in_space(space).rgb for i in range(len(track))])
        adaptations = track.adaptations and [track.adaptation_at(frame) for frame in range(len(track))]
        return cls(frames, lights, np.isin(frames, track.starts), space, track.exposures, adaptations)

    def light_at(self, frame: int) -> Illuminant:
        """Blended between two keys of one shot, and otherwise held."""
        key, share = self._place(frame)
        if not share:
            return Illuminant.of(self.lights[key], self.space)
        return Illuminant.of(to_light([1 - share, share] @ to_chroma(self.lights[key : key + 2])), self.space)

    def exposure_at(self, frame: int) -> float:
        if self.exposures is None:
            return 1.0
        key, share = self._place(frame)
        return float(self.exposures[key] ** (1 - share) * self.exposures[key + bool(share)] ** share)

    def adaptation_at(self, frame: int) -> str | None:
        """None also for "camera" in a space that has no tone curve, as when a proxy's track is applied."""
        adaptation = None if self.adaptations is None else self.adaptations[self._place(frame)[0]]
        return None if adaptation == "camera" and not self.space.is_standard_range else adaptation

    def _place(self, frame: int) -> tuple[int, float]:
        """The key that holds at a frame, and the share of the next one that is blended in."""
        after = int(np.searchsorted(self.frames, frame, side="right"))
        before = max(after - 1, 0)
        if after in (0, len(self.frames)) or self.cuts[after]:
            return before, 0.0
        return before, float((frame - self.frames[before]) / (self.frames[after] - self.frames[before]))

    def check_length(self, count: int) -> None:
        """Refuse a track that was made for a longer sequence, or that has every frame of a shorter one."""
        last = int(self.frames[-1])
        if last >= count or (len(self.frames) == last + 1 and 2 < len(self.frames) < count):
            raise UsageError(f"has frames 0 to {count - 1}, but the track ends at frame {last}")

    def track(self, count: int) -> LightTrack:
        self.check_length(count)
        lights = np.array([self.light_at(frame).rgb for frame in range(count)])
        starts = tuple(sorted({0, *self.frames[1:][self.cuts[1:]].tolist()}))
        exposures = None if self.exposures is None else np.array([*map(self.exposure_at, range(count))])
        adaptations = None if self.adaptations is None else tuple(map(self.adaptation_at, starts))
        return LightTrack(lights, self.space, starts, exposures=exposures, adaptations=adaptations)
