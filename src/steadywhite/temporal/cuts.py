"""Find cuts, where the pattern of the picture changes at once, and the shots that show one scene."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.pixels.picture import Picture
from steadywhite.temporal.change import SUDDEN, as_changes, measure_changes
from steadywhite.temporal.motion import MATCHED
from steadywhite.temporal.transitions import dissolves

# A shot may take this many frames to settle, and only then be recognised.
_FIRST_FRAMES = 8


def without_flashes(changes: Array) -> Array:
    """A copy in which the frames of each flash show nothing."""
    cleaned = changes.copy()
    for frame in np.flatnonzero(changes["flash"]):
        flash = cleaned[max(frame - int(changes["flash"][frame]), 0) : frame]
        flash["likeness"] = np.nan
        for name in ("step", "presence", "gone", "seen", "blend"):
            flash[name] = 0
    return cleaned


def starts_in(changes: Array) -> list[int]:
    """The first frame of each shot, 0 included. In a dissolve it is the middle one."""
    likeness = changes["likeness"]
    shown = np.flatnonzero(~np.isnan(likeness))
    before, own, after = (np.pad(likeness[shown], 1)[i : i + shown.size] for i in range(3))
    starts = np.zeros(len(changes), bool)
    starts[shown[(own < MATCHED) & (np.maximum(before, after) - own > SUDDEN)]] = True
    for frames in dissolves(changes):
        starts[frames] = False
        starts[frames[len(frames) // 2]] = True
    return [0, *(1 + np.flatnonzero(starts[1:])).tolist()]


def scenes_in(changes: Array, starts: Sequence[int]) -> list[list[tuple[range, int | None]]]:
    """The shots that show one scene under one light, each with the earlier frame that it resembles."""
    scenes: list[list[tuple[range, int | None]]] = []
    scene_of = np.zeros(len(changes), int)
    for start, stop in pairwise((*starts, len(changes))):
        frames = np.arange(start, min(start + _FIRST_FRAMES, stop))
        seen = (frames - changes["seen"][frames].astype(int)).tolist()
        earlier = next((frame for frame in seen if 0 <= frame < start), None)
        if earlier is None:
            scenes.append([])
        scene_of[start:stop] = len(scenes) - 1 if earlier is None else scene_of[earlier]
        scenes[scene_of[start]].append((range(start, stop), earlier))
    return scenes


def shot_starts(rows: Floats) -> list[int]:
    """From a meter's rows."""
    return starts_in(without_flashes(as_changes(rows)))


def find_cuts(pictures: Iterable[Picture]) -> list[int]:
    """The frames, counted from 0, that come right after a cut."""
    return shot_starts(measure_changes(pictures))[1:]
