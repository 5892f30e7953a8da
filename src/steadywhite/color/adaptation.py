"""The linear map that removes a light.

>>> from steadywhite.color.spaces import SRGB
>>> von_kries_gains([1.0, 0.5, 0.25], SRGB).round(3).tolist()
[0.588, 1.177, 2.353]
"""

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Floats
from steadywhite.color.cones import CONES, adapt_xyz
from steadywhite.color.spaces import ColorSpace
from steadywhite.color.virtual_camera import rendered_light, sensor_light, sensor_matrix
from steadywhite.errors import UsageError, unknown_name

ADAPTATIONS = ("camera", "von-kries", *CONES)
# Three stops: enough for a 2400 K lamp in sRGB. Beyond it a channel holds little but noise.
MAX_GAIN = 8.0
MAX_STRENGTH = 2.0


def check_correction(strength: float, adaptation: str | None = None) -> None:
    if not 0 <= strength <= MAX_STRENGTH:
        raise UsageError(f"strength runs from 0 (no change) through 1 (full) to 2; got {strength}")
    if adaptation is not None and adaptation not in ADAPTATIONS:
        raise unknown_name("adaptation", adaptation, ADAPTATIONS)


def von_kries_gains(
    light: ArrayLike, space: ColorSpace, strength: float = 1.0, max_gain: float = MAX_GAIN
) -> Floats:
    """Bounded gains (..., 3) that make the light (..., 3) a grey of the same luminance."""

    def bounded(color: Floats) -> Floats:
        luminance = np.maximum(color @ space.luminance, 1e-12)[..., None]
        return np.asarray(np.minimum(np.maximum(color / luminance, 1 / max_gain), max_gain))

    full = bounded(np.asarray(light, dtype=np.float64))
    return 1 / (full if strength == 1 else bounded(full**strength))


def adaptation_matrix(
    light: ArrayLike,
    space: ColorSpace,
    strength: float = 1.0,
    adaptation: str = "von-kries",
    max_gain: float = MAX_GAIN,
) -> Floats:
    """The 3 x 3 matrix on the space's linear RGB; for "camera", on the scene light behind a tone curve.

    It is diagonal for von Kries.
    """
    check_correction(strength, adaptation)
    if adaptation == "camera":
        return _camera_matrix(light, space, strength, max_gain)
    gains = von_kries_gains(light, space, strength, max_gain)
    if adaptation == "von-kries":
        return np.diag(gains)
    to_xyz = space.to_xyz
    if space.domain == "camera":
        raise UsageError(f"{adaptation} needs rendered RGB; camera data is balanced with von-kries")
    return np.linalg.solve(to_xyz, adapt_xyz(to_xyz @ (1 / gains), to_xyz.sum(axis=1), adaptation) @ to_xyz)


def _camera_matrix(light: ArrayLike, space: ColorSpace, strength: float, max_gain: float) -> Floats:
    if not space.is_standard_range:
        raise UsageError(
            f"the camera adaptation undoes a tone curve, and {space.name} has none; use von-kries"
        )
    sensor = np.clip(sensor_light(light, space), 1 / max_gain, max_gain)
    if strength != 1:
        sensor = np.clip(sensor_light(rendered_light(sensor**strength, space), space), 1 / max_gain, max_gain)
    to_scene = sensor_matrix(space)
    return np.asarray(to_scene / sensor @ np.linalg.inv(to_scene)) if np.ptp(sensor) > 1e-9 else np.eye(3)
