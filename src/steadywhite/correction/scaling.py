"""The kernel for gains on linear pixels, which needs no table and leaves the channels interleaved."""

from typing import Any, NamedTuple

import numpy as np

from steadywhite._kernels.vectors import Memory, Operand, Value, loop, maximum, minimum, when
from steadywhite.arrays import Floats
from steadywhite.correction.highlights import Ramp, kept_highlights
from steadywhite.pixels.blocks import BLOCK, CHANNELS, blocks, fitted, load_pixels, store_pixels
from steadywhite.pixels.picture import Picture

# Bytes are multiplied as integers, three times as fast as floats, in runs of this many pixels.
_RUN = 4 * BLOCK


class Scaling(NamedTuple):
    """A value becomes `min(value * gains + offsets, ceiling)`. The arrays repeat for a run of pixels.

    `fixed_gains` are in 4096ths, for bytes that span their whole range; else None.
    """

    gains: Any
    offsets: Any
    ceiling: Any
    fixed_gains: Any


def scaling_of(picture: Picture, gains: Floats) -> Scaling:
    (black, white), half = picture.levels, 0.5 * (picture.pixels.dtype.kind == "u")
    pattern = np.array(gains.tolist() * _RUN, np.float32).astype(np.float64)
    plain_bytes = picture.pixels.itemsize == 1 and (black, white) == (0, 255) and gains.max() < 15
    return Scaling(
        pattern.astype(np.float32),
        (black + half - pattern * black).astype(np.float32),
        np.inf if white is None else white + half,
        (pattern * 4096 + 0.5).astype(np.uint16) if plain_bytes and picture.width >= _RUN else None,
    )


def scale_row(
    y: Value, pixels: Memory, out: Memory, width: Value, scaling: Scaling, ramp: Ramp | None
) -> None:
    """Both arrays are packed and apart, and the width is at least one block."""
    source, target = pixels[y], out[y]
    if scaling.fixed_gains is None or ramp is None:
        with blocks(width) as x:
            _scale_block(source, target, x, scaling, ramp)
        return
    end = width // _RUN * _RUN
    with loop(0, end, _RUN) as x:
        bright = _scale_bytes(source[x:], target[x:], scaling.fixed_gains, ramp.low)
        with when(bright), loop(x, x + _RUN, BLOCK) as first:
            _keep_highlights(source[first:], target[first:], scaling, ramp)
    with when(end < width), loop(end, width, BLOCK) as first:
        _scale_block(source, target, minimum(first, width - BLOCK), scaling, ramp)


def _scale_bytes(source: Memory, target: Memory, gains: Memory, low: Value) -> Operand:
    """Returns whether a byte was above `low`."""
    source, target = (Memory(part.address, part.dtype, (1,)) for part in (source, target))
    found: Operand = None
    for first in range(0, 3 * _RUN, _RUN):
        values = source[first:].load(_RUN)
        raised = (values.astype(np.uint16) << 8).astype(np.uint32)
        sixteenths = (raised * gains[first:].load(_RUN) >> 16).astype(np.uint16)
        target[first:] = minimum((sixteenths + 8 >> 4).view(np.int16), 255)
        found = values if found is None else maximum(found, values)
    return (found > low.astype(np.int32).astype(np.uint8)).any()


def _scale_block(source: Memory, target: Memory, x: Value, scaling: Scaling, ramp: Ramp | None) -> None:
    before = source[x:].load(3 * BLOCK).astype(np.float32)
    after = before * scaling.gains.load(3 * BLOCK) + scaling.offsets.load(3 * BLOCK)
    target[x:] = fitted(minimum(after, scaling.ceiling), target.dtype)
    if ramp:
        _keep_highlights(source[x:], target[x:], scaling, ramp)


def _keep_highlights(source: Memory, target: Memory, scaling: Scaling, ramp: Ramp) -> None:
    values = source.load(3 * BLOCK).astype(np.float32)
    with when(
        (
            (values[:BLOCK] > ramp.low)
            | (values[BLOCK : 2 * BLOCK] > ramp.low)
            | (values[2 * BLOCK :] > ramp.low)
        ).any()
    ):
        before, half = load_pixels(source), 0.5 * (source.dtype.kind == "u")
        after = [
            minimum(before[c] * scaling.gains[c] + scaling.offsets[c], scaling.ceiling) for c in CHANNELS
        ]
        raised = ramp._replace(low=ramp.low + half)
        store_pixels(target, kept_highlights([old + half for old in before], after, raised, paler=False))
