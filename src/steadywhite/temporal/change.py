"""Measure how the light changes from frame to frame, with no look-ahead and bounded state."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.pixels.picture import Picture
from steadywhite.temporal.landmarks import Landmarks, Reading
from steadywhite.temporal.motion import MATCHED, find_motion
from steadywhite.temporal.view import View, view_of, view_size

# When the scene returns within this many frames, what came between was a flash and no cut.
LONGEST_FLASH = 4
# The variance by which the light may move unseen in a frame that cannot be matched.
_UNSEEN = 0.02**2
# The error of handing over to a whole new set of points, as a share of one point's error.
_HANDOVER = 0.15
_USUALLY_RESHADED, _DOUBT = 0.27, 120.0
_SMOOTHING, _FASTEST_DISSOLVE = 0.2, 0.04


class Change(NamedTuple):
    """What one frame shows of the light.

    Attributes:
        warm, cool: Its log-chroma, up to an offset that estimates must fix.
        drift: The variance that this frame adds to that offset.
        noise: The error of one typical point of the frame.
        likeness: To the last frame that showed something; NaN for a frame that shows nothing.
        flash: How many frames before this one turned out to be a flash.
    """

    warm: float
    cool: float
    drift: float = 0.0
    noise: float = 0.0
    likeness: float = np.nan
    flash: int = 0

    @property
    def blank(self) -> bool:
        return bool(np.isnan(self.likeness))


class ChangeMeter:
    """Call it with each frame in turn."""

    def __init__(self) -> None:
        self._size: tuple[int, int] | None = None
        self._scene: Landmarks | None = None
        self._interrupted: Landmarks | None = None
        self._interrupted_for = 0
        self._velocity = np.zeros((2, 2))

    def __call__(self, picture: Picture) -> Change:
        self._size = self._size or view_size(picture)
        view = view_of(picture, self._size)
        self._interrupted_for += 1
        if self._interrupted_for > LONGEST_FLASH:
            self._interrupted = None
        light = np.zeros(3, np.float32) if self._scene is None else self._scene.light
        if view is None:
            return Change(*light[:2].tolist())
        if self._scene is None:
            self._scene = Landmarks.start(view, light)
            return Change(0.0, 0.0, likeness=1.0)
        likeness, change = self._follow(self._scene, view)
        if change is None and self._interrupted is not None:
            _, change = self._follow(self._interrupted, view)
            if change is not None:
                change, self._interrupted = change._replace(flash=self._interrupted_for), None
        if change is not None:
            return change
        if self._interrupted is None:
            self._interrupted, self._interrupted_for = self._scene, 0
        self._scene = Landmarks.start(view, light)
        return Change(float(light[0]), float(light[1]), _UNSEEN, 0.0, likeness)

    def _follow(self, scene: Landmarks, view: View) -> tuple[float, Change | None]:
        motion = find_motion(scene.view, view)
        followed = scene.follow(view, motion) if motion.likeness >= MATCHED else None
        if followed is None:
            return motion.likeness, None
        self._scene, reading = followed
        warm, cool = self._scene.light[:2].tolist()
        # Limited and smoothed twice, neither flicker nor a switched lamp has much speed.
        step = np.clip(self._scene.light[:2] - scene.light[:2], -_FASTEST_DISSOLVE, _FASTEST_DISSOLVE)
        self._velocity[0] += _SMOOTHING * (step - self._velocity[0])
        self._velocity[1] += _SMOOTHING * (self._velocity[0] - self._velocity[1])
        drift = _drift(reading, float(np.hypot(*self._velocity[1])))
        return motion.likeness, Change(warm, cool, drift, reading.noise, motion.likeness)


def _drift(reading: Reading, speed: float) -> float:
    # A steady change of colour is the scene's own, as in a dissolve, if its shading changes too.
    doubt = _DOUBT * speed * max(reading.reshaded - _USUALLY_RESHADED, 0)
    return reading.gone * (_HANDOVER * reading.noise) ** 2 + doubt**2


def measure_changes(pictures: Iterable[Picture]) -> Floats:
    """One row for each frame, with the fields of `Change`."""
    return np.fromiter(map(ChangeMeter(), pictures), np.dtype((np.float64, len(Change._fields))))
