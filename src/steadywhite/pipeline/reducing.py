"""A small copy of a photo."""

import cv2
import numpy as np

from steadywhite.arrays import Floats
from steadywhite.pixels.encoding import TABLE_TYPES
from steadywhite.pixels.picture import Picture


def reduced(picture: Picture, max_side: int) -> Floats:
    """Linear light. Stored values are averaged, as viewers do, so that fine detail looks the same."""
    scale = min(1, max_side / max(picture.height, picture.width))
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    pixels = picture.pixels if picture.pixels.dtype in TABLE_TYPES else picture.pixels.astype(np.float32)
    small = cv2.resize(np.ascontiguousarray(pixels), size, interpolation=cv2.INTER_AREA)
    return Picture(small, picture.space, levels=picture.levels).linear
