"""From a sequence of pictures to its light track, for any estimator."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import UsageError, notify
from steadywhite.estimators.base import Estimator, Method
from steadywhite.estimators.registry import make_estimator
from steadywhite.pixels.picture import Picture
from steadywhite.temporal.change import Change, ChangeMeter
from steadywhite.temporal.chroma import to_chroma, to_light
from steadywhite.temporal.cuts import shot_starts, without_flashes
from steadywhite.temporal.fusion import flicker, follow_light, held_still
from steadywhite.temporal.modes import Mode, checked_mode
from steadywhite.temporal.motion import MATCHED
from steadywhite.temporal.track import LightTrack

# Deflickering keeps what is slower than about six times this many frames.
_DEFLICKER_SPREAD = 15.0
_NOT_ASKED = (np.nan, np.nan, np.nan, 0.0)


def light_track(
    pictures: Iterable[Picture], method: str | Method = "auto", *, mode: str = Mode.FOLLOW, every: int = 1
) -> LightTrack:
    """The light of each picture. They are read once, in order, and none is kept.

    Args:
        mode: "follow" the light, one balance for each "shot", "deflicker" only, or "per-frame" estimates.
        every: Ask the method about one frame in this many, unless the mode is "per-frame".
    """
    estimator, mode = make_estimator(method), checked_mode(mode)
    meter, changes, estimates, space = ChangeMeter(), array("d"), array("d"), None
    due = 0
    for picture in pictures:
        space = space or picture.space
        change = meter(picture)
        changes.extend(change)
        due -= 1
        if mode == Mode.PER_FRAME or (
            mode != Mode.DEFLICKER and not change.blank and (due <= 0 or change.likeness < MATCHED)
        ):
            estimates.extend(_estimate(estimator, picture, space, every))
            due = every
        else:
            estimates.extend(_NOT_ASKED)
    if space is None:
        raise UsageError("a light track needs at least one frame")
    return _track(np.reshape(changes, (-1, len(Change._fields))), np.reshape(estimates, (-1, 4)), space, mode)


def stabilise(changes: Floats, estimates: Sequence[Illuminant], *, mode: str = Mode.FOLLOW) -> LightTrack:
    """The track from `measure_changes` and an estimate for each frame: many methods can share the former."""
    if len(changes) != len(estimates) or not estimates:
        raise UsageError(f"give one estimate for each frame; got {len(estimates)} for {len(changes)} frames")
    rows = np.array([(*light.rgb, light.confidence) for light in estimates])
    return _track(changes, rows, estimates[0].space, checked_mode(mode))


def _estimate(estimator: Estimator, picture: Picture, space: ColorSpace, frames: int) -> tuple[float, ...]:
    light = estimator(picture).in_space(space)
    return *light.rgb, light.confidence * frames


def _track(changes: Floats, estimates: Floats, space: ColorSpace, mode: Mode) -> LightTrack:
    starts, lights = shot_starts(changes), estimates[:, :3]
    if mode != Mode.PER_FRAME:
        changes = without_flashes(changes)
        shots = [slice(*ends) for ends in pairwise((*starts, len(changes)))]
        lights = to_light(np.concatenate([_shot(changes[shot], estimates[shot], mode) for shot in shots]))
    return LightTrack(lights, space, tuple(starts), estimates[:, :3])


def _shot(changes: Floats, estimates: Floats, mode: Mode) -> Floats:
    measured, (drift, noise, likeness) = changes[:, :2], changes[:, 2:5].T
    if mode == Mode.DEFLICKER:
        return flicker(held_still(measured, noise), _DEFLICKER_SPREAD)
    weights = np.where(np.isnan(likeness), 0, estimates[:, 3])
    if not weights.any():
        notify("a shot with no evidence of the light (black, clipped or one flat colour) is left as it is")
        return np.zeros_like(measured)
    chroma = follow_light(measured, drift, noise, np.nan_to_num(to_chroma(estimates[:, :3])), weights)
    return np.broadcast_to(np.median(chroma, axis=0), chroma.shape) if mode == Mode.SHOT else chroma
