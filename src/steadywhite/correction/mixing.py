"""The kernel for any correction of uint8, uint16 or float32 pixels: decode, mix, encode, keep highlights.

A strip of a row is read whole before any of it is written, so the pixels may be corrected in place, and the
last block may overlap the one before. Two short loops also keep a processor busier than one long one.
"""

from functools import reduce
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from steadywhite._kernels.vectors import Memory, Operand, Value, loop, maximum, minimum, when, where
from steadywhite.correction.highlights import Ramp, kept_highlights
from steadywhite.pixels.blocks import (
    BLOCK,
    CHANNELS,
    load_pixels,
    looked_up,
    on_curve,
    store_pixels,
    weighted_sum,
)
from steadywhite.pixels.curve_tables import PLACE_BITS

if TYPE_CHECKING:
    from steadywhite.correction.gain_maps import StretchedMap

_STRIP = 256


class Steps(NamedTuple):
    """What is done to each pixel. A step that is None is left out.

    Attributes:
        decoding: For integers, 3 x N: each channel's value for each code. For floats, a `line_table`.
        matrix: 3 x 3, or three gains.
        encoding: For uint8, two `middle_table`s: of codes, and of the same unrounded. Else a `line_table`.
        levels: The span and black level of encoded values, and the least and greatest to store.
        bright: For each channel, the decoded value from which a code may be a highlight. Floats need none.
    """

    decoding: Any
    gain_map: "StretchedMap | None"
    matrix: Any
    encoding: Any
    levels: tuple[Any, Any, Any, Any] | None
    ramp: Ramp | None
    bright: Any


def correct_row(y: Value, pixels: Memory, out: Memory, width: Value, steps: Steps, *, paler: bool) -> None:
    """The width is at least one block."""
    light, before = (Memory.scratch(np.float32, 3, _STRIP + BLOCK) for _ in range(2))
    marked = Memory.scratch(np.uint8, _STRIP + BLOCK)
    by_cells = steps.encoding is not None and out.dtype == np.uint8
    with loop(0, width - (BLOCK - 1), _STRIP) as left:
        count = where(width - left < _STRIP + BLOCK, width - left, _STRIP)
        with loop(0, count, BLOCK) as i:
            x = left + minimum(i, count - BLOCK)
            decoded, bright = _decoded(pixels[y, x:], steps)
            for channel, values in enumerate(_mixed(decoded, y, x, steps)):
                light[channel, i:] = (
                    (values.view(np.uint32) >> PLACE_BITS).view(np.float32) if by_cells else values
                )
            if steps.ramp:
                marked[i] = bright
                with when(bright):
                    for channel, values in enumerate(load_pixels(pixels[y, x:])):
                        before[channel, i:] = values
        with loop(0, count, BLOCK) as i:
            target, half = out[y, left + minimum(i, count - BLOCK) :], 0.5 * (out.dtype.kind == "u")
            if by_cells:
                cells = light[:, i:].view(np.uint32)
                for pixel, channel in np.ndindex(BLOCK, 3):
                    target[pixel, channel] = steps.encoding[0][cells[channel, pixel]]
            else:
                after = [_encoded(light[channel, i:], steps) for channel in CHANNELS]
                store_pixels(target, [values + half for values in after] if half else after)
            if steps.ramp:
                with when(marked[i] > 0):
                    if by_cells:
                        after = [looked_up(steps.encoding[1], cells[channel]) for channel in CHANNELS]
                    old = [before[channel, i:].load(BLOCK) for channel in CHANNELS]
                    store_pixels(
                        target,
                        [values + half for values in kept_highlights(old, after, steps.ramp, paler=paler)],
                    )


def _decoded(source: Memory, steps: Steps) -> tuple[list[Value], Operand]:
    """A block's light, and whether it may hold a highlight."""
    if source.dtype.kind == "u":
        light = [looked_up(steps.decoding[c], source[:, c]).astype(np.float32) for c in CHANNELS]
        high = [light[c] >= steps.bright[c] for c in CHANNELS] if steps.ramp else []
    else:
        light = load_pixels(source)
        high = [values > steps.ramp.low for values in light] if steps.ramp else []
        if steps.decoding is not None:
            light = [on_curve(steps.decoding, source[:, c], light[c]) for c in CHANNELS]
    return light, reduce(np.bitwise_or, high).any() if high else None


def _mixed(light: list[Value], y: Value, x: Value, steps: Steps) -> list[Value]:
    if steps.gain_map:
        rows, slopes, above, parts = steps.gain_map
        row, slope = rows[above[y], :, x:], slopes[above[y], :, x:]
        light = [light[c] * (row[c].load(BLOCK) + parts[y] * slope[c].load(BLOCK)) for c in CHANNELS]
    if steps.matrix is None:
        return light
    if isinstance(steps.matrix[0], Value):
        return [steps.matrix[c] * light[c] for c in CHANNELS]
    return [weighted_sum(steps.matrix[c], light) for c in CHANNELS]


def _encoded(light: Memory, steps: Steps) -> Operand:
    values = light.load(BLOCK)
    if steps.encoding is not None:
        values = on_curve(steps.encoding, light, values)
    if steps.levels is None:
        return values
    span, black, least, greatest = steps.levels
    return minimum(maximum(values * span + black, least), greatest)
