"""Keep clipped highlights white.

A clipped channel is only a lower bound on the light. Scaling it down would tint every highlight, so it
stays as high as the pixel's brightest corrected channel, but never rises above where it was.
"""

from functools import lru_cache

import numpy as np

from steadywhite._kernels.compile import inlined
from steadywhite._kernels.simd import Lanes
from steadywhite.pixels.encoding import Encoding

# In linear light. The effect fades in between the two, as compression scatters clipped values downwards.
HIGHLIGHT_RAMP = (0.90, 0.98)


@lru_cache(maxsize=32)
def stored_ramp(encoding: Encoding) -> tuple[np.float32, np.float32]:
    """The stored value at which the ramp starts, and its slope."""
    low, high = encoding.encode(np.array(HIGHLIGHT_RAMP))
    return np.float32(low), np.float32(1 / (high - low))


@inlined
def kept_highlight(
    before: Lanes, after: Lanes, brightest: Lanes, low: np.float32, slope: np.float32
) -> Lanes:
    """A channel's final value, as a number or in lanes. `brightest` is its pixel's largest corrected one."""
    share = min(max((before - low) * slope, np.float32(0)), np.float32(1))
    return after + share * max(min(before, brightest) - after, np.float32(0))
