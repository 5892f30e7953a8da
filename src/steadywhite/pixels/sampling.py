"""Make a picture smaller by picking pixels."""

from functools import lru_cache

import numpy as np

from steadywhite.arrays import Array
from steadywhite.pixels.encoding import KERNEL_TYPES

_WORTH_A_KERNEL = 2000
_GOLDEN_RATIO = 0.6180339887498949


@lru_cache(maxsize=64)
def spread_positions(length: int, count: int) -> Array:
    """At most `count` positions, one in each equal part, staggered so that stripes cannot alias."""
    if length <= count:
        return np.arange(length)
    parts = np.arange(count)
    return np.asarray((parts + (0.5 + parts * _GOLDEN_RATIO) % 1) * (length / count), dtype=np.int64)


def picked(pixels: Array, ys: Array, xs: Array) -> Array:
    """A copy of the pixels at the crossings of `ys` and `xs`, whatever their strides."""
    if ys.size * xs.size < _WORTH_A_KERNEL or pixels.dtype not in KERNEL_TYPES:
        return np.asarray(pixels[ys[:, None], xs])
    from steadywhite.pixels.reading import gathered

    return gathered(pixels, ys, xs)
