"""Colours as points of a plane, in which a change of light or of balance is the same step for every surface.

It is the log chroma of a sensor, scaled so that short distances are degrees. A rendered picture is taken
back to the virtual camera's sensor first.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SRGB, ColorSpace
from steadywhite.color.virtual_camera import rendered_light, sensor_light

# Towards warm, and towards green.
_AXES = np.array([[1, 0, -1], [-1, 2, -1]]) / np.sqrt([[2], [6]])
_DEGREES = float(np.degrees(3**-0.5))
_DIMMEST_CHANNEL = 1e-3
# A camera's matrix and tone curve widen a cast by about this much.
_RENDERED_WIDENING = 1.8


def points_of(sensor: ArrayLike) -> Floats:
    """Of sensor colours (..., 3)."""
    return np.asarray(_DEGREES * np.log(np.maximum(sensor, _DIMMEST_CHANNEL)) @ _AXES.T)


def point_of(light: Illuminant) -> Floats:
    return points_of(
        light.rgb if light.space.domain == "camera" else sensor_light(light.in_space(SRGB), SRGB)
    )


def moved_to(light: Illuminant, point: Floats) -> Illuminant:
    """The light with the colour of a point."""
    sensor = np.exp(point @ _AXES / _DEGREES)
    if light.space.domain == "camera":
        return replace(light, rgb=Illuminant.of(sensor).rgb)
    return replace(light, rgb=Illuminant.of(rendered_light(sensor, SRGB)).in_space(light.space).rgb)


def widening(space: ColorSpace) -> float:
    """The degrees in a space's own RGB for each degree of the plane."""
    return 1.0 if space.domain == "camera" else _RENDERED_WIDENING
