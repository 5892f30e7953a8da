"""Which pixels can be believed: each is usable, masked or clipped."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from steadywhite._kernels.compile import inlined, kernel
from steadywhite._kernels.simd import EVERY_LANE, PIXELS, below, load
from steadywhite.arrays import Array

USABLE, MASKED, CLIPPED = 0, 1, 2


class ValidityInputs(NamedTuple):
    """What decides a picture's states. Each part but `rows` is empty where it does not apply.

    A level is an array of the rows' type, so that 8-bit rows are compared in 8 bits. `given` states, those of
    a reduced picture, overrule the rest.
    """

    rows: Array
    blank: Array
    white: Array
    mask: Array
    given: Array

    @property
    def levels(self) -> tuple[float | None, float | None]:
        """`blank` and `white` as numbers."""
        return float(self.blank[0]) if self.blank.size else None, float(
            self.white[0]
        ) if self.white.size else None


def states_of(channels: Sequence[Any], blank: Any, white: Any, mask: Any, *, floats: bool) -> Any:
    """From red, green and blue, as arrays or a traced kernel's vectors. What does not apply is None.

    Masked: not finite, outside the mask, or no channel above `blank`. Clipped: some channel reaches `white`.
    """
    top = reduce(np.maximum, channels)
    states = np.where(top >= (np.inf if white is None else white), CLIPPED, USABLE)
    if floats:
        # Only what is finite gives 0.
        states = np.where(sum(values * 0 for values in channels) == 0, states, MASKED)
    if blank is not None:
        states = np.where(top <= blank, MASKED, states)
    return states if mask is None else np.where(mask > 0, states, MASKED)


def classified(validity: ValidityInputs, part: slice) -> Array:
    """The states of some rows, with no kernel to load."""
    rows, _, _, mask, given = validity
    if given.size:
        return given[part]
    channels = [rows[part, channel::3] for channel in range(3)]
    with np.errstate(invalid="ignore"):
        states: Array = states_of(
            channels, *validity.levels, mask[part] if mask.size else None, floats=rows.dtype.kind == "f"
        )
    return states


@kernel
def classify(validity: ValidityInputs, states: Array, first: int) -> bool:
    """`states_of` for Numba's kernels, from row `first` on. It tells if a value is below 0 or not finite."""
    (rows, blank, white, mask, given), negative = validity, False
    low = max(np.float32(blank[0]) if blank.size else np.float32(-1), np.float32(-1e-37))
    high = np.float32(white[0]) if white.size else np.float32(np.inf)
    for y in range(first, first + len(states)):
        row, out = rows[y], states[y - first]
        if given.size:
            for x in range(out.size):
                out[x] = given[y, x]
            continue
        done = _clipped_floats(row, low, high, out) if rows.itemsize == 4 else 0
        negative |= _classify_row(row[3 * done :], blank, white, out[done:])
        for x in range(mask.shape[1]):
            out[x] = out[x] if mask[y, x] else MASKED
    return negative


@inlined
def _clipped_floats(row: Array, low: np.float32, high: np.float32, out: Array) -> int:
    """The quick way along a row, up to a value that may be masked. Returns the pixels done."""
    done = out.size - out.size % PIXELS
    for x in range(done):
        out[x] = USABLE
    for x in range(0, done, PIXELS):
        values = load(row, 3 * x)
        unclipped = below(values, high)
        if below(low, values) & unclipped != EVERY_LANE:
            if below(low, values) & below(values, np.inf) != EVERY_LANE:
                return x
            for pixel in range(PIXELS):
                out[np.uint64(x + pixel)] = USABLE if (unclipped >> 3 * pixel) & 7 == 7 else CLIPPED
    return done


@inlined
def _classify_row(row: Array, blank: Array, white: Array, out: Array) -> bool:
    has_blank, has_white, negative = blank.size > 0, white.size > 0, False
    low, high = blank[0] if has_blank else row.dtype.type(0), white[0] if has_white else row.dtype.type(0)
    for x in range(out.size):
        r, g, b = row[3 * x], row[3 * x + 1], row[3 * x + 2]
        broken = (r - r != 0) | (g - g != 0) | (b - b != 0)
        masked = broken | (has_blank & (r <= low) & (g <= low) & (b <= low))
        clipped = has_white & ((r >= high) | (g >= high) | (b >= high))
        out[x] = np.uint8(MASKED if masked else CLIPPED if clipped else USABLE)
        negative |= broken | (r < 0) | (g < 0) | (b < 0)
    return negative
