"""For traced kernels: eight pixels at a time, as a vector for each channel."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from steadywhite._kernels.vectors import Memory, Operand, Value, interleaved, loop, maximum, minimum
from steadywhite.arrays import Array
from steadywhite.pixels.curve_tables import PLACE_BITS

BLOCK = 8
CHANNELS = range(3)


@contextmanager
def blocks(width: Value) -> Iterator[Value]:
    """Loop over the start of each block of a row. The last may overlap the one before."""
    with loop(0, width, BLOCK) as first:
        yield minimum(first, width - BLOCK)


def load_pixels(pixels: Memory) -> list[Value]:
    """From N x 3 values, as floats."""
    if pixels.is_packed:
        values = pixels.load(3 * BLOCK)
        return [values[channel::3].astype(np.float32) for channel in CHANNELS]
    return [pixels[:, channel].load(BLOCK).astype(np.float32) for channel in CHANNELS]


def store_pixels(pixels: Memory, channels: Sequence[Value]) -> None:
    """Floats for an integer type are truncated, and limited to its range."""
    channels = [fitted(values, pixels.dtype) for values in channels]
    if pixels.is_packed:
        pixels[:] = interleaved(*channels)
    else:
        for channel in CHANNELS:
            pixels[:, channel] = channels[channel]


def fitted(values: Value, dtype: np.dtype[np.generic], top: Operand = None) -> Value:
    """Floats as an array's type. Integers are limited to 0 and `top`, by default the type's largest."""
    if dtype.kind == "f":
        return values
    top = 256**dtype.itemsize - 1 if top is None else top
    whole: Value = minimum(maximum(values.astype(np.int32), 0), top)
    return whole.astype(dtype)


def weighted_sum(weights: Sequence[Value], values: Sequence[Value]) -> Operand:
    return sum((weights[i] * values[i] for i in range(1, len(values))), weights[0] * values[0])


def as_numbers(array: Array) -> tuple[Any, ...]:
    """Nested tuples of floats, which a kernel holds in registers, where it would read an array again."""
    return tuple(map(tuple, array.tolist())) if array.ndim == 2 else tuple(array.tolist())


def looked_up(table: Memory, codes: Memory) -> Value:
    return table.take([codes[i] for i in range(BLOCK)])


def on_curve(lines: Memory, places: Memory, values: Value) -> Operand:
    """A `line_table`'s curve at the `values`. Their cells are read from `places`, where they lie."""
    bits = places.view(np.uint32)
    # In this order the two halves of each line come apart with the fewest shuffles.
    pairs = lines.take([bits[i] >> PLACE_BITS for i in (0, 1, 4, 5, 2, 3, 6, 7)]).view(np.float32)
    starts = (0, 2, 8, 10, 4, 6, 12, 14)
    return pairs[starts] + pairs[[start + 1 for start in starts]] * values
