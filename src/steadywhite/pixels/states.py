"""Which pixels can be believed: each is usable, masked or clipped."""

import numpy as np

from steadywhite.arrays import Array
from steadywhite.runtime.kernels import kernel

USABLE, MASKED, CLIPPED = 0, 1, 2


@kernel
def classify(rows: Array, blank: Array, white: Array, states: Array, start: int, stop: int) -> None:
    """Masked: not finite, or no channel above `blank`. Clipped: some channel at `white` or above.

    Each level is an array of the rows' type, empty where it does not apply, so that 8-bit rows are
    compared in 8 bits.
    """
    has_blank, has_white = blank.size > 0, white.size > 0
    low = blank[0] if has_blank else rows[0, 0]
    high = white[0] if has_white else rows[0, 0]
    for y in range(start, stop):
        row, out = rows[y], states[y]
        for x in range(out.size):
            r, g, b = row[3 * x], row[3 * x + 1], row[3 * x + 2]
            broken = (r - r != 0) | (g - g != 0) | (b - b != 0)
            masked = broken | (has_blank & (r <= low) & (g <= low) & (b <= low))
            clipped = has_white & ((r >= high) | (g >= high) | (b >= high))
            out[x] = np.uint8(MASKED if masked else CLIPPED if clipped else USABLE)
