"""Find cuts: places where the pattern of the picture changes at once, whatever the light does."""

from collections.abc import Iterable

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.pixels.picture import Picture
from steadywhite.temporal.change import Change, measure_changes
from steadywhite.temporal.motion import MATCHED

# In fast motion likeness sinks over several frames. At a cut it drops by this much from one to the next.
_SUDDEN = 0.3


def is_cut(likeness: Floats | float, neighbour: Floats | float) -> Array:
    """Whether a frame starts a shot, given the likeness of the frame before or after it."""
    return np.asarray((likeness < MATCHED) & (neighbour - likeness > _SUDDEN))


def without_flashes(changes: Floats) -> Floats:
    """A copy in which the frames of each flash show nothing, and keep the light from before it."""
    cleaned, flashes = changes.copy(), changes[:, Change._fields.index("flash")].astype(int)
    for frame in np.flatnonzero(flashes):
        first = frame - flashes[frame]
        cleaned[first:frame] = Change(*cleaned[first - 1, :2])
    return cleaned


def shot_starts(changes: Floats) -> list[int]:
    """The first frame of each shot, 0 included."""
    likeness = without_flashes(changes)[:, Change._fields.index("likeness")]
    shown = np.flatnonzero(~np.isnan(likeness))
    around = np.pad(likeness[shown], 1)
    return [0, *shown[is_cut(around[1:-1], np.maximum(around[:-2], around[2:]))].tolist()]


def find_cuts(pictures: Iterable[Picture]) -> list[int]:
    """The frames, counted from 0, that come right after a cut."""
    return shot_starts(measure_changes(pictures))[1:]
