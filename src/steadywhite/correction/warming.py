"""Compile ahead of need."""

import numpy as np

from steadywhite.correction.value import Correction


def warm_up(channels: int = 4) -> None:
    """Compile the default correction of 8-bit sRGB. It is meant for a thread, while a photo is decoded.

    Args:
        channels: The bytes from one pixel to the next: 4 as a JPEG is decoded, 3 in a plain array.
    """
    Correction.removing([1.1, 1.0, 0.9])(np.zeros((2, 8, channels), np.uint8)[..., :3], in_place=True)
