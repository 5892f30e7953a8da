"""The kernels behind a `Picture`: its samples, its linear light, its states and its area means."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from steadywhite._kernels.bands import in_bands
from steadywhite._kernels.tracing import compiled_rows, for_each_row
from steadywhite._kernels.vectors import Memory, Operand, Value, loop, maximum, minimum, where
from steadywhite.arrays import Array, Floats
from steadywhite.color.curves import LINEAR
from steadywhite.pixels.blocks import BLOCK, CHANNELS, blocks, load_pixels, looked_up, on_curve, store_pixels
from steadywhite.pixels.curve_tables import line_table
from steadywhite.pixels.encoding import TABLE_TYPES, Encoding, decoding_table
from steadywhite.pixels.states import CLIPPED, MASKED, USABLE, ValidityInputs, states_of

# The sums of a cell are those of red, green and blue, and then these.
_AREA, _WEIGHT, _CLIPPED_AREA, _SUMS = 3, 4, 5, 6


class _Source(NamedTuple):
    """Pixels, with the light of each code; or else with their levels and, unless linear, a `line_table`."""

    pixels: Any
    table: Any
    black: Any
    scale: Any
    lines: Any


def _widened(array: Array) -> Array:
    """At least a block wide."""
    if array.shape[1] >= BLOCK:
        return array
    return array.take(np.arange(BLOCK), axis=1, mode="clip")


def _source(rows: Array, encoding: Encoding) -> _Source:
    pixels, curved = _widened(rows.reshape(len(rows), -1, 3)), encoding.curve != LINEAR
    if curved and rows.dtype in TABLE_TYPES:
        return _Source(pixels, decoding_table(encoding, rows.dtype), None, None, None)
    lines = line_table(encoding.curve, encodes=False) if curved else None
    return _Source(pixels, None, float(encoding.black), 1 / encoding.span, lines)


def _light(source: _Source, y: Value, x: Value) -> list[Value]:
    """What is negative or not finite becomes 0."""
    pixels = source.pixels[y, x:]
    if source.table is not None:
        return [maximum(looked_up(source.table, pixels[:, c]), 0) for c in CHANNELS]
    light = [(values - source.black) * source.scale for values in load_pixels(pixels)]
    if source.lines is not None:
        places = Memory.scratch(np.float32, 3, BLOCK)
        for c in CHANNELS:
            places[c] = light[c]
        light = [on_curve(source.lines, places[c], light[c]) for c in CHANNELS]
    return [where((values > 0) & (values < np.inf), values, 0) for values in light]


def gathered(pixels: Array, ys: Array, xs: Array) -> Array:
    """A copy of the pixels at the crossings of `ys` and `xs`."""
    out = np.empty((ys.size, xs.size, 3), pixels.dtype)
    for_each_row(_gather_row, ys.size, 6 * xs.size, pixels, ys, xs, out, xs.size)
    return out


def _gather_row(i: Value, pixels: Memory, ys: Memory, xs: Memory, out: Memory, count: Value) -> None:
    source, target = pixels[ys[i]], out[i]
    with loop(0, count) as j:
        pixel = source[xs[j]]
        for c in CHANNELS:
            target[j, c] = pixel[c]


def linear_light(rows: Array, encoding: Encoding) -> Floats:
    """H x W x 3 float32, from H x 3W rows."""
    source = _source(rows, encoding)
    light = np.empty(source.pixels.shape, np.float32)
    for_each_row(_decode_row, len(rows), rows.shape[1], source, light, light.shape[1])
    return np.ascontiguousarray(light[:, : rows.shape[1] // 3])


def _decode_row(y: Value, source: _Source, out: Memory, width: Value) -> None:
    with blocks(width) as x:
        store_pixels(out[y, x:], _light(source, y, x))


def find_states(validity: ValidityInputs) -> tuple[Array, bool]:
    """The states, and whether any value is negative or not finite."""
    rows, mask, levels = validity.rows, validity.mask, validity.levels
    pixels = _widened(rows.reshape(len(rows), -1, 3))
    states, odd = np.empty(pixels.shape[:2], np.uint8), np.zeros(len(rows), np.uint32)
    mask_rows = _widened(mask) if mask.size else None
    for_each_row(
        _classify_row, len(rows), pixels.shape[1], pixels, levels, mask_rows, states, odd, pixels.shape[1]
    )
    return np.ascontiguousarray(states[:, : rows.shape[1] // 3]), bool(odd.any())


def _classify_row(
    y: Value,
    pixels: Memory,
    levels: tuple[Operand, Operand],
    mask: Memory | None,
    out: Memory,
    odd: Memory,
    width: Value,
) -> None:
    with blocks(width) as x:
        values, floats = load_pixels(pixels[y, x:]), pixels.dtype.kind == "f"
        allowed = None if mask is None else mask[y, x:].load(BLOCK)
        out[y, x:] = states_of(values, *levels, allowed, floats=floats)
        if floats:
            ordinary = reduce(np.bitwise_and, [(part >= 0) & (part < np.inf) for part in values])
            odd[y] = odd[y] | 2**BLOCK - 1 - ordinary.bits()


def area_means(
    rows: Array, encoding: Encoding, states: Array, weights: Array | None, height: int, width: int
) -> tuple[Floats, Array, Floats | None]:
    """The light, states and weights of the valid pixels' means, at a new size.

    A cell is clipped if any of its pixels is, and masked if it has none.
    """
    source = _source(rows, encoding)
    given = (source, _widened(states), None if weights is None else _widened(weights))
    light, new_states = np.empty((height, width, 3), np.float32), np.empty((height, width), np.uint8)
    means = (light, new_states, None if weights is None else np.empty((height, width), np.float32))
    sizes = (*states.shape, height, width)

    def average_band(start: int, stop: int) -> None:
        columns = np.empty((_SUMS, source.pixels.shape[1]), np.float32)
        compiled_rows(_average_row, given, means, sizes, columns)(start, stop)

    in_bands(average_band, height, 2 * rows.shape[1] * -(-len(rows) // height))
    return means


def _average_row(
    i: Value, given: tuple[Any, ...], means: tuple[Any, ...], sizes: tuple[Value, ...], columns: Memory
) -> None:
    """Down the rows of a cell first, and then across its columns."""
    (source, states, weights), (height, width, new_height, new_width) = given, sizes
    sums, rows = Memory.scratch(np.float32, _SUMS, BLOCK), _span(i, height, new_height)
    with blocks(maximum(width, BLOCK)) as x:
        sums.clear(_SUMS * BLOCK)
        with loop(*rows) as y:
            state, share = states[y, x:].load(BLOCK).astype(np.int32), _overlap(y, i, height, new_height)
            area = where(state == MASKED, 0, share)
            weight = 0 if weights is None else weights[y, x:].load(BLOCK)
            parts = [*_light(source, y, x), 1, weight, (state == CLIPPED).astype(np.float32)]
            for k, part in enumerate(parts):
                sums[k] = sums[k].load(BLOCK) + area * part
        for k in range(_SUMS):
            columns[k, x:] = sums[k].load(BLOCK)
    with loop(0, new_width) as j:
        sums.clear(BLOCK)
        with loop(*_span(j, width, new_width)) as x:
            column = columns[:, x].take([k % _SUMS for k in range(BLOCK)])
            sums[0] = sums[0].load(BLOCK) + _overlap(x, j, width, new_width) * column
        cell = sums[0].load(BLOCK)
        mean = cell * where(cell[_AREA] > 0, 1 / cell[_AREA], 0)
        for c in CHANNELS:
            means[0][i, j, c] = mean[c]
        means[1][i, j] = where(cell[_AREA] > 0, where(cell[_CLIPPED_AREA] > 0, CLIPPED, USABLE), MASKED)
        if weights is not None:
            means[2][i, j] = mean[_WEIGHT]


def _span(target: Value, sources: Value, targets: Value) -> tuple[Value, Value]:
    """The range of source cells that a target cell touches."""
    return target * sources // targets, ((target + 1) * sources - 1) // targets + 1


def _overlap(source: Value, target: Value, sources: Value, targets: Value) -> Operand:
    """The share of a target cell that a source cell covers."""
    shared = minimum((source + 1) * targets, (target + 1) * sources) - maximum(
        source * targets, target * sources
    )
    return shared.astype(np.float32) / sources.astype(np.float32)
