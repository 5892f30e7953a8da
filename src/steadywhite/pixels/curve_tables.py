"""Transfer curves on float32, by interpolation: several times as fast as powers, and finer than 16 bits.

A float's leading bits number its cell, so cells are finest near zero, where the curves bend most.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from steadywhite._kernels.compile import inlined, kernel, read_only
from steadywhite.arrays import Array, Floats
from steadywhite.color.curves import LINEAR, Curve

# Of a float's 23 bits of mantissa, 9 choose the cell and these the place within it.
_PLACE_BITS = 14
# The cells span 2^-40 to 2^24. Below is a straight line to zero, and above the last value.
_FIRST, _LAST = (127 - 40) << 9, (127 + 24) << 9
_IDENTITY = read_only(np.empty(0, np.float32))


def _tabulate(function: Callable[[Floats], Floats]) -> Array:
    knots = (np.arange(_FIRST, _LAST + 2, dtype=np.int32) << _PLACE_BITS).view(np.float32)
    with np.errstate(all="ignore"):
        return read_only(np.minimum(function(knots.astype(np.float64)), 1e38).astype(np.float32))


@lru_cache(maxsize=16)
def curve_table(curve: Curve, *, encodes: bool) -> Array:
    return _IDENTITY if curve == LINEAR else _tabulate(curve.encode if encodes else curve.decode)


@inlined
def interpolated(table: Array, value: np.float32) -> np.float32:
    """Mirrored for negative values, as the curves are. What is not finite stays as it is."""
    if not table.size or value - value != 0:
        return value
    bits = int(np.float32(abs(value)).view(np.int32))
    cell = min(bits >> _PLACE_BITS, _LAST) - _FIRST
    if cell < 0:
        return np.float32(value * np.float32(2.0**40) * table[0])
    low, high = table[np.uint64(cell)], table[np.uint64(cell + 1)]
    result = np.float32(
        low + (high - low) * np.float32(bits & (2**_PLACE_BITS - 1)) * np.float32(2.0**-_PLACE_BITS)
    )
    return np.float32(-result) if value < 0 else result


@kernel
def decode_floats(stored: Array, black: np.float32, scale: np.float32, table: Array, out: Array) -> None:
    """Both arrays are flat."""
    for i in range(stored.size):
        out[i] = interpolated(table, (stored[i] - black) * scale)
