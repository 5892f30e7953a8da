"""Make a picture smaller: by picking pixels, or by averaging in linear light."""

from functools import lru_cache

import numpy as np

from steadywhite._kernels.compile import kernel
from steadywhite.arrays import Array
from steadywhite.pixels.encoding import Decoder, decode_row
from steadywhite.pixels.states import CLIPPED, MASKED, USABLE

_GOLDEN_RATIO = 0.6180339887498949


@lru_cache(maxsize=64)
def spread_positions(length: int, count: int) -> Array:
    """At most `count` positions, one in each equal part, staggered so that stripes cannot alias."""
    if length <= count:
        return np.arange(length)
    parts = np.arange(count)
    return np.asarray((parts + (0.5 + parts * _GOLDEN_RATIO) % 1) * (length / count), dtype=np.int64)


def picked(pixels: Array, ys: Array, xs: Array) -> Array:
    """A copy of the pixels at the crossings of `ys` and `xs`, whatever their strides."""
    if pixels.flags.c_contiguous:
        return np.asarray(pixels.reshape(-1, 3).take(ys[:, None] * pixels.shape[1] + xs, axis=0))
    return np.stack([pixels[..., channel][ys[:, None], xs] for channel in range(3)], axis=-1)


@kernel
def _overlap(source: int, target: int, sources: int, targets: int) -> np.float32:
    """The share of a target cell that a source cell covers."""
    shared = min((source + 1) * targets, (target + 1) * sources) - max(source * targets, target * sources)
    return np.float32(shared) / np.float32(sources)


@kernel
def average(
    rows: Array,
    decoder: Decoder,
    states: Array,
    weights: Array,
    out: Array,
    out_states: Array,
    out_weights: Array,
    start: int,
    stop: int,
) -> None:
    """Area means of the valid pixels. A cell is clipped if any of them is, and masked if it has none."""
    (height, width), (out_height, out_width) = states.shape, out_states.shape
    light, sums = np.empty(3 * width, np.float32), np.empty(3 * width, np.float32)
    area, weight, seen = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, np.uint8)
    edges = np.arange(out_width + 1) * width
    firsts, lasts = edges[:-1] // out_width, (edges[1:] - 1) // out_width
    zero = np.float32(0)
    for i in range(start, stop):
        sums[:], area[:], weight[:], seen[:] = 0, 0, 0, 0
        for y in range(i * height // out_height, ((i + 1) * height - 1) // out_height + 1):
            share, state, found = _overlap(y, i, height, out_height), states[y], np.uint8(0)
            decode_row(rows[y], decoder, light)
            for x in range(width):
                found = np.uint8(found | state[x])
                seen[x] |= state[x]
                area[x] += zero if state[x] == MASKED else share
            if found & MASKED:
                for x in range(width):
                    if state[x] == MASKED:
                        light[3 * x], light[3 * x + 1], light[3 * x + 2] = zero, zero, zero
            for k in range(3 * width):
                sums[k] += share * light[k]
            if weights.size:
                for x in range(width):
                    weight[x] += zero if state[x] == MASKED else share * weights[y, x]
        for j in range(out_width):
            r, g, b, covered, weighed, found = zero, zero, zero, zero, zero, np.uint8(0)
            for column in range(firsts[j], lasts[j] + 1):
                share, at, at3 = (
                    _overlap(column, j, width, out_width),
                    np.uint64(column),
                    np.uint32(3 * column),
                )
                r += share * sums[at3]
                g += share * sums[at3 + np.uint32(1)]
                b += share * sums[at3 + np.uint32(2)]
                covered += share * area[at]
                weighed += share * weight[at]
                found = np.uint8(found | seen[at])
            scale = np.float32(1) / covered if covered > 0 else zero
            out[i, j, 0], out[i, j, 1], out[i, j, 2] = r * scale, g * scale, b * scale
            out_states[i, j] = MASKED if covered <= 0 else CLIPPED if found & CLIPPED else USABLE
            if weights.size:
                out_weights[i, j] = weighed * scale
