"""A track that the user supplies: lights at some frames, with those between filled in."""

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
    """The `lights` at rising `frames`. `cuts` is true for a key that starts a shot."""

    frames: Array
    lights: Floats
    cuts: Array
    space: ColorSpace

    @classmethod
    def of(cls, track: LightTrack, space: ColorSpace) -> "Keys":
        frames = np.arange(len(track))
        same = track.space == space
        lights = track.lights if same else np.array([track[i].in_space(space).rgb for i in range(len(track))])
        return cls(frames, lights, np.isin(frames, track.starts), space)

    def light_at(self, frame: int) -> Illuminant:
        """Blended between two keys of one shot, and otherwise held."""
        after = int(np.searchsorted(self.frames, frame, side="right"))
        before = max(after - 1, 0)
        if after in (0, len(self.frames)) or self.cuts[after] or self.frames[before] == frame:
            return Illuminant.of(self.lights[before], self.space)
        share = (frame - self.frames[before]) / (self.frames[after] - self.frames[before])
        return Illuminant.of(
            to_light([1 - share, share] @ to_chroma(self.lights[before : after + 1])), self.space
        )

    def check_length(self, count: int) -> None:
        """Refuse a track that was made for a longer sequence, or that has every frame of a shorter one."""
        last = int(self.frames[-1])
        if last >= count or (len(self.frames) == last + 1 and 2 < len(self.frames) < count):
            raise UsageError(f"has frames 0 to {count - 1}, but the track ends at frame {last}")

    def track(self, count: int) -> LightTrack:
        self.check_length(count)
        lights = np.array([self.light_at(frame).rgb for frame in range(count)])
        return LightTrack(lights, self.space, tuple(sorted({0, *self.frames[1:][self.cuts[1:]].tolist()})))
