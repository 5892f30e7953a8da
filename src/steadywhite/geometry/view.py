"""A picture as the stage classifiers read it: the same for camera data and photos, under any light."""

import cv2
import numpy as np

from steadywhite.arrays import Array
from steadywhite.color import curves
from steadywhite.color.spaces import SRGB
from steadywhite.pixels.picture import Picture

SIDE = 192

_LEVELS = 4096
_ENCODED = np.rint(255 * curves.SRGB.encode(np.linspace(0, 1, _LEVELS))).astype(np.uint8)
# Camera RGB is paler than sRGB. This is near the matrix of most cameras.
TYPICAL_CAMERA = np.array([[1.7, -0.6, -0.1], [-0.2, 1.5, -0.3], [0.0, -0.5, 1.5]], np.float32)
_BRIGHTEST_SHARE, _WHITE = 0.03, 0.85
_STRONGEST_CAST = 6


def stage_view(picture: Picture, side: int = SIDE) -> Array:
    """side x side x 3 uint8 sRGB, roughly balanced and exposed, with masked pixels filled in."""
    small = picture.thumbnail(min(picture.height, side), min(picture.width, side), samples=3)
    camera = picture.space.domain == "camera"
    light = small.filled if camera else cv2.transform(small.filled, picture.space.matrix_to(SRGB))
    return normalised(light, side, camera=camera)


def normalised(light: Array, side: int = SIDE, *, camera: bool = False) -> Array:
    """`stage_view` of H x W x 3 linear sRGB, or camera RGB."""
    sample = np.maximum(light[::3, ::3].reshape(-1, 3).T, 0, dtype=np.float64, order="C")
    cast = np.sqrt(np.sqrt(np.square(np.square(sample)).mean(axis=1)))
    if not 1e-30 < cast.max() < 1e30:
        return np.zeros((side, side, 3), np.uint8)
    cast = np.maximum(cast, cast.max() / _STRONGEST_CAST)
    brightness = (sample / cast[:, None]).max(axis=0)
    rank = int((1 - _BRIGHTEST_SHARE) * (len(brightness) - 1))
    gains = (_LEVELS - 1) * _WHITE / (cast * max(np.partition(brightness, rank)[rank], 0.1))
    levels = cv2.transform(light, (TYPICAL_CAMERA if camera else np.eye(3)) * gains)
    pixels = _ENCODED.take(np.clip(levels, 0, _LEVELS - 1).astype(np.uint16))
    return cv2.resize(pixels, (side, side), interpolation=cv2.INTER_LINEAR)
