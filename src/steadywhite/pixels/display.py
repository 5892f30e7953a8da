"""Any picture as small sRGB, for the eye."""

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color import curves
from steadywhite.color.spaces import SRGB
from steadywhite.pixels.picture import Picture

PREVIEW_SIDE = 800


def for_display(picture: Picture, max_side: int = PREVIEW_SIDE) -> Floats:
    """H x W x 3 sRGB values, 0 to 1. Camera and unbounded data is exposed by its brightest percent."""
    space, unmasked = picture.space, Picture(picture.pixels, picture.space, levels=picture.levels)
    light = unmasked.within(max_side).linear
    if space.domain == "rendered":
        light = light @ space.matrix_to(SRGB).T.astype(np.float32)
    if space.curve.diffuse_white < 1:
        light = np.maximum(light / space.curve.diffuse_white, 0)
        # A shoulder, for the highlights that HDR and log hold above white.
        light /= np.sqrt(np.sqrt(1 + np.square(light * light)))
    elif space.domain == "camera" or picture.encoding.white is None:
        light = light / max(float(np.quantile(light[::4, ::4], 0.99)), 1e-9)
    return curves.SRGB.encode(np.clip(light, 0, 1))
