"""Vectors of 24 floats, eight RGB pixels, for use inside Numba's kernels.

Left to itself, LLVM takes interleaved RGB apart with shuffles and keeps a filter's sums in memory. A
multiple of three lanes holds each channel in fixed lanes, so neither is needed. Lanes support + - * **, min
and max, also with a number on one side. The functions are only declared here, so that importing them needs
no Numba.

No index is checked: `load` and `store` must have 24 values of a contiguous array from their index on.
"""

from typing import Any, TypeAlias

from steadywhite._kernels.compile import intrinsic
from steadywhite.arrays import Array

LANES = 24
PIXELS = LANES // 3
EVERY_LANE = 2**LANES - 1

Lanes: TypeAlias = Any


@intrinsic
def load(array: Array, index: int) -> Lanes:
    """24 values as floats."""


@intrinsic
def weighted(lanes: Lanes, counts: Array, weights: Array, pixel: int) -> Lanes:
    """Times the count (a byte, mostly 1) and the weight of each of eight pixels. `weights` may be empty.

    As a function of Numba's, it would count references to its arrays at every call.
    """


@intrinsic
def store(array: Array, index: int, lanes: Lanes) -> None:
    """Into an array of floats."""


@intrinsic
def below(a: Lanes, b: Lanes) -> Any:
    """One bit a lane, set where `a < b`, which NaN never is. One of the two may be a number."""


@intrinsic
def square_root(lanes: Lanes) -> Lanes:
    """Of each lane."""
