"""Log-chroma, in which a change of light is the same shift for every surface.

Its two axes run from blue to red and from green to magenta. A camera changes its balance behind its tone
curve and an editor after it, so every colour is read in two ways, which are numbered EDITOR and CAMERA.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Floats
from steadywhite.color.angles import unit
from steadywhite.color.spaces import ColorSpace
from steadywhite.color.virtual_camera import rendered_light, sensor_light, sensor_matrix, untoned

EDITOR, CAMERA = 0, 1
# Near grey, the distance in log-chroma that makes an angle of one degree.
DEGREE = np.sqrt(3) * np.pi / 180
# From log RGB to the two axes of chroma and to log-brightness.
OPPONENT = np.array([[1, 0, -1], [1, -2, 1], [1, 1, 1]]) / np.array([[2**0.5], [6**0.5], [3]])
_OPPONENT_32 = OPPONENT.astype(np.float32)
# An estimate with an empty channel must not outweigh all others.
_DIMMEST_CHANNEL = 1e-2
_LARGEST_CHROMA = 10.0
_LEAST_CURVE_EVIDENCE, _CURVED = 1e-6, 0.35


def to_chroma(lights: ArrayLike) -> Floats:
    return np.asarray(np.log(np.maximum(unit(lights), _DIMMEST_CHANNEL)) @ OPPONENT[:2].T)


def to_light(chroma: Floats) -> Floats:
    """Linear RGB of unit length."""
    return unit(np.exp(np.clip(chroma, -_LARGEST_CHROMA, _LARGEST_CHROMA) @ OPPONENT[:2]))


@dataclass(frozen=True)
class Basis:
    """The way to read a scene's colours that suits its `adaptation`: None is the space's usual one."""

    space: ColorSpace
    adaptation: str | None = None

    @classmethod
    def shown_by(cls, curve: Floats, space: ColorSpace, usual: str | None = None) -> "Basis":
        """From the sum of the `curve` of some shifts."""
        if usual or not space.is_standard_range or curve[1] < _LEAST_CURVE_EVIDENCE:
            return cls(space, usual)
        return cls(space, "camera" if curve[0] > _CURVED * curve[1] else "von-kries")

    @property
    def index(self) -> int:
        behind = self.space.is_standard_range and self.adaptation in (None, "camera")
        return CAMERA if behind else EDITOR

    def chroma(self, lights: ArrayLike) -> Floats:
        if self.index == EDITOR:
            return to_chroma(lights)
        return np.asarray(to_chroma(sensor_light(lights, self.space)) @ _stretch(self.space)[:2, :2].T)

    def light(self, chroma: Floats) -> Floats:
        rgb = to_light(self._of_gains(chroma))
        return unit(rendered_light(rgb, self.space)) if self.index == CAMERA else rgb

    def log_luminance(self, chroma: Floats) -> Floats:
        """Of a grey whose log-brightness is 0, under lights of this chroma."""
        weights = self.space.luminance @ (sensor_matrix(self.space) if self.index == CAMERA else np.eye(3))
        gains = np.exp(self._of_gains(chroma) @ OPPONENT[:2])
        return np.asarray(np.log(np.maximum(gains @ weights, _DIMMEST_CHANNEL)))

    def _of_gains(self, chroma: Floats) -> Floats:
        return chroma @ np.linalg.inv(_stretch(self.space)[:2, :2]).T if self.index == CAMERA else chroma


def both_readings(light: Floats, space: ColorSpace) -> Floats:
    """2 x 3 x N: the log-chroma and log-brightness of 3 x N positive colours, for EDITOR and for CAMERA."""
    plain = _OPPONENT_32 @ np.log(light)
    if not space.is_standard_range:
        return np.array([plain, plain])
    to_sensor, to_axes = _camera_matrices(space)
    return np.array([plain, to_axes @ np.log(np.maximum(to_sensor @ untoned(light), 1e-12))])


@cache
def _stretch(space: ColorSpace) -> Floats:
    """A sensor's chroma is paler. This gives it the scale of the picture's, so that a degree stays one."""
    stretch = np.eye(3)
    stretch[:2, :2] = OPPONENT[:2] @ sensor_matrix(space) @ OPPONENT[:2].T
    return stretch


@cache
def _camera_matrices(space: ColorSpace) -> Floats:
    return np.array([np.linalg.inv(sensor_matrix(space)), _stretch(space) @ OPPONENT], np.float32)


def length(chroma: Floats) -> Floats:
    return np.asarray(np.hypot(chroma[..., 0], chroma[..., 1]))


def ramp(value: ArrayLike, low: float, high: float) -> Floats:
    """0 up to `low`, 1 from `high`, and a straight line between."""
    return np.asarray(np.clip((np.asarray(value) - low) / (high - low), 0, 1))
