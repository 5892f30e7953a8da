"""Transfer curves as tables over all of float32: many times as fast as powers, and finer than 16 bits.

A float's sign, exponent and first nine bits number its cell, so cells are finest near zero, where the curves
bend most, and no value lies outside the table.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from steadywhite._kernels.compile import read_only
from steadywhite.arrays import Array, Floats
from steadywhite.color.curves import Curve

# The bits of a float below those of its cell.
PLACE_BITS = 14
# The cells from 2^-40 to 2^24 follow the curve. Those nearer to zero share a line, as do those farther out.
_FIRST, _LAST, _CELLS = (127 - 40) << 9, (127 + 24) << 9, 256 << 9


def _knots(place: int = 0) -> Floats:
    """2 x N: a positive and a negative number for each tabulated cell, at this place within it."""
    sizes = ((np.arange(_FIRST, _LAST + 1, dtype=np.int32) << PLACE_BITS) + place).view(np.float32)
    return np.array([sizes, -sizes], np.float64)


def _all_cells(tabulated: Array) -> Array:
    return read_only(
        np.pad(tabulated, ((0, 0), (_FIRST, _CELLS - _FIRST - tabulated.shape[1])), "edge").ravel()
    )


@lru_cache(maxsize=16)
def line_table(curve: Curve, *, encodes: bool) -> Array:
    """Each cell's straight line: its value at zero and its slope, two float32 in one float64."""
    knots = _knots()
    knots[:, 0] = 0
    with np.errstate(all="ignore"):
        values = np.clip((curve.encode if encodes else curve.decode)(knots), -1e30, 1e30)
    slopes = np.diff(values) / np.diff(knots)
    # Some slope, so that what is infinite stays so.
    slopes[:, -1] = np.maximum(slopes[:, -1], 1e-30)
    lines = np.stack([values[:, :-1] - slopes * knots[:, :-1], slopes], axis=-1).astype(np.float32)
    return _all_cells(lines.view(np.float64)[..., 0])


def middle_table(function: Callable[[Floats], Array]) -> Array:
    """A function's value in the middle of each cell, which is fine enough for 8 bits."""
    with np.errstate(all="ignore"):
        return _all_cells(function(_knots(1 << PLACE_BITS - 1).astype(np.float32)))


def interpolated(table: Array, values: Array) -> Floats:
    """A `line_table`'s curve at float32 values. What is not finite stays as it is."""
    lines = table.take(values.view(np.uint32) >> PLACE_BITS).view(np.complex64)
    with np.errstate(all="ignore"):
        return np.asarray(lines.imag * values + lines.real)
