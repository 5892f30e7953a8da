"""A generic camera. Taken back through its tone curve and matrix, a rendered picture is sensor data again.

The light of a rendered picture is the linear colour that a mid-grey surface has in it. Darker and lighter
greys have other colours, as the camera erred before its tone curve.

>>> from steadywhite.color.spaces import SRGB
>>> rendered_light(sensor_light([1.3, 1.0, 0.6], SRGB), SRGB).round(2).tolist()
[1.26, 0.97, 0.58]
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Array, Floats
from steadywhite.color.curves import Curve
from steadywhite.color.spaces import SRGB, ColorSpace

# From balanced sensor values to linear sRGB: the mean of thirteen cameras' matrices, 15% weaker.
# That, and this curve, best undo the casts of many simulated cameras.
SENSOR_TO_SRGB = np.array([[1.61, -0.60, -0.01], [-0.13, 1.49, -0.36], [0.02, -0.39, 1.37]])
CONTRAST, SHOULDER = 1.27, 2.8
# The displayed luminance of mid-grey. About here the tone curve neither stretches nor flattens a cast.
MID_GRAY = 0.25


def toned(scene: Array) -> Array:
    """Displayed light from scene light, which is not negative. Above 1 it is unchanged."""
    steep = np.minimum(scene, 1) ** CONTRAST
    return np.asarray(steep * (1 + SHOULDER) / (1 + SHOULDER * steep) + np.maximum(scene - 1, 0))


def untoned(displayed: Array) -> Array:
    """The inverse of `toned`."""
    shown = np.minimum(displayed, 1)
    return np.asarray((shown / (1 + SHOULDER * (1 - shown))) ** (1 / CONTRAST) + np.maximum(displayed - 1, 0))


@dataclass(frozen=True)
class SceneCurve(Curve):
    """From stored values to scene light: back through the display's curve, and then the camera's."""

    display: Curve

    def _decode(self, stored: Array) -> Array:
        return untoned(self.display.decode(stored))

    def _encode(self, light: Array) -> Array:
        return self.display.encode(toned(light))


def sensor_matrix(space: ColorSpace) -> Floats:
    """From balanced sensor values to scene light in the space's primaries."""
    return np.asarray(SRGB.matrix_to(space) @ SENSOR_TO_SRGB)


def sensor_light(light: ArrayLike, space: ColorSpace) -> Floats:
    """A rendered picture's light (..., 3) on the sensor: dividing by it makes mid-grey grey again."""
    color = np.maximum(np.asarray(light, np.float64), 0)
    scene = untoned(MID_GRAY * color / np.maximum(color @ space.luminance, 1e-12)[..., None])
    return np.asarray(scene @ np.linalg.inv(sensor_matrix(space)).T / untoned(np.array(MID_GRAY)))


def rendered_light(sensor: ArrayLike, space: ColorSpace) -> Floats:
    """The inverse of `sensor_light`, for a light (..., 3) of any strength. Its luminance is 1."""
    scene = np.maximum(np.asarray(sensor, np.float64) @ sensor_matrix(space).T, 0)
    scene = scene * untoned(np.array(MID_GRAY)) / np.maximum(scene @ space.luminance, 1e-12)[..., None]
    for _ in range(4):
        scene = scene * MID_GRAY / np.maximum(toned(scene) @ space.luminance, 1e-12)[..., None]
    return np.asarray(toned(scene) / MID_GRAY)
