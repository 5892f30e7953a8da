"""Pictures for tests."""

import numpy as np
from matplotlib import cbook
from PIL import Image

from steadywhite.color.curves import SRGB

WARM = np.array([1.0, 0.72, 0.45])


def patchwork(height=96, width=128, seed=0):
    """Linear light, 0 to 0.8: textured patches whose colours average to grey."""
    rng = np.random.default_rng(seed)
    patches = rng.uniform(0.2, 0.8, (8, 8, 1)) * rng.uniform(0.7, 1, (8, 8, 3))
    grid = patches[np.arange(height)[:, None] * 8 // height, np.arange(width) * 8 // width]
    return grid * rng.uniform(0.7, 1, (height, width, 1))


def portrait():
    """A real photo, 8-bit sRGB."""
    with Image.open(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)) as photo:
        return np.array(photo)


def to_srgb8(light):
    return np.rint(255 * SRGB.encode(np.clip(light, 0, 1))).astype(np.uint8)


def to_linear(pixels):
    return SRGB.decode(pixels / 255)
