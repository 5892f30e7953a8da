"""Keep clipped highlights white.

A clipped channel is only a lower bound on the light. Scaling it down would tint every highlight, so it
stays as high as the pixel's brightest corrected channel, but never rises above where it was.
"""

import numpy as np

from steadywhite.arrays import Array
from steadywhite.pixels.encoding import Encoding
from steadywhite.runtime.kernels import kernel

# In linear light. The effect fades in between the two, as compression scatters clipped values downwards.
HIGHLIGHT_RAMP = (0.90, 0.98)
_BLOCK = 3 * 128


def stored_ramp(encoding: Encoding) -> tuple[np.float32, np.float32]:
    """The stored value at which the ramp starts, and its slope."""
    low, high = encoding.encode(np.array(HIGHLIGHT_RAMP))
    return np.float32(low), np.float32(1 / (high - low))


@kernel
def kept_highlight(
    before: np.float32, after: np.float32, brightest: np.float32, low: np.float32, slope: np.float32
) -> np.float32:
    """One channel's final value. `brightest` is the pixel's largest corrected channel."""
    share = min(max((before - low) * slope, np.float32(0)), np.float32(1))
    return np.float32(after + share * max(min(before, brightest) - after, np.float32(0)))


@kernel
def keep_highlights(source: Array, out: Array, low: np.float32, slope: np.float32, half: np.float32) -> None:
    """Mend a corrected row in place. `half` is 0.5 for integers, which round by truncation."""
    for first in range(0, source.size, _BLOCK):
        before, after = source[first : first + _BLOCK], out[first : first + _BLOCK]
        peak = before[0]
        for i in range(before.size):
            peak = max(peak, before[i])
        if peak <= low:
            continue
        for x in range(before.size // 3):
            r, g, b = np.float32(after[3 * x]), np.float32(after[3 * x + 1]), np.float32(after[3 * x + 2])
            brightest = max(r, g, b)
            after[3 * x] = kept_highlight(np.float32(before[3 * x]), r, brightest, low, slope) + half
            after[3 * x + 1] = kept_highlight(np.float32(before[3 * x + 1]), g, brightest, low, slope) + half
            after[3 * x + 2] = kept_highlight(np.float32(before[3 * x + 2]), b, brightest, low, slope) + half
