"""Separable filters, one output row at a time, so that what follows can be fused with them."""

import math
from functools import lru_cache, partial

import numpy as np

from steadywhite._kernels.bands import ROW_BATCH, in_bands
from steadywhite._kernels.compile import inlined, kernel, read_only
from steadywhite._kernels.simd import LANES, PIXELS, Lanes, load, square_root, store
from steadywhite.arrays import Array, Floats

Shape = tuple[int, int, int]


def half_taps(*kernels: Floats) -> Array:
    """The right halves, centre first, of the smoothing, first and second derivative kernels."""
    return read_only(np.array(kernels, np.float32)[:, len(kernels[0]) // 2 :].copy())


@lru_cache(maxsize=64)
def gaussian_taps(sigma: float) -> Array:
    """The kernels of van de Weijer, Gevers and Gijsenij (2007)."""
    radius = math.floor(3 * sigma + 0.5)
    if radius == 0:
        return half_taps(np.ones(1))
    t = np.arange(-radius, radius + 1.0)
    gaussian = np.exp(-(t**2) / (2 * sigma**2))
    curvature = (t**2 / sigma**4 - 1 / sigma**2) * gaussian
    curvature -= curvature.mean()
    return half_taps(
        gaussian / gaussian.sum(), t * gaussian / (t**2 @ gaussian), curvature / (t**2 @ curvature / 2)
    )


def filter_source(image: Floats) -> tuple[Array, Shape]:
    """An H x W x C image, float32 or float64, as `response_row` reads it."""
    flat, (height, width, channels) = np.ascontiguousarray(image).reshape(-1), image.shape
    # A row shorter than a vector is read past its end.
    return read_only(flat if width * channels >= LANES else np.pad(flat, (0, LANES))), (
        height,
        width,
        channels,
    )


def filter_cost(shape: Shape, taps: Array, order: int) -> int:
    """The `row_cost` of a response."""
    return int(shape[1] * shape[2] * taps.shape[1] * (order + 1) // 2)


@kernel
def filter_scratch(source: Array, shape: Shape, taps: Array) -> tuple[Array, Array, Array]:
    """Working space for `response_row`, and the row that it fills, padded to whole vectors."""
    (_, width, channels), reach = shape, 2 * taps.shape[1]
    lines = np.zeros((ROW_BATCH, 3, (width + reach) * channels + LANES), source.dtype)
    return lines, np.empty(reach + ROW_BATCH, np.int64), np.zeros(width * channels + LANES, source.dtype)


@kernel
def response_row(
    source: Array,
    shape: Shape,
    top: int,
    y: int,
    taps: Array,
    order: int,
    wrap: bool,
    scratch: tuple[Array, Array, Array],
) -> None:
    """Row `y` of the smoothed image (order 0), its gradient magnitude (1) or its curvature (2).

    Call it for one row after another, from `top` on. Borders repeat the edge pixel, or else wrap around.
    """
    (height, width, channels), (batch, offsets, out), radius = shape, scratch, taps.shape[1] - 1
    length, pad, lines = width * channels, radius * channels, batch[(y - top) % ROW_BATCH]
    if (y - top) % ROW_BATCH == 0:
        for t in range(offsets.size):
            row = y - radius + t
            offsets[t] = length * (row % height if wrap else min(max(row, 0), height - 1))
        # A constant order gives each case a loop of its own, free of branches.
        if order == 0:
            _down(source, offsets, taps, 0, batch, pad, length)
        elif order == 1:
            _down(source, offsets, taps, 1, batch, pad, length)
        else:
            _down(source, offsets, taps, 2, batch, pad, length)
    for line in range(order + 1):
        _extend(lines[line], width, channels, radius, wrap)
    smooth, slope, bend = lines[0], lines[1], lines[2]
    for i in range(0, length, LANES):
        at = pad + i
        if order == 0:
            store(out, i, _across(smooth, at, channels, taps, 0))
        elif order == 1:
            dx, dy = _across(smooth, at, channels, taps, 1), _across(slope, at, channels, taps, 0)
            store(out, i, square_root(dx * dx + dy * dy))
        else:
            dxx, dyy = _across(smooth, at, channels, taps, 2), _across(bend, at, channels, taps, 0)
            dxy = _across(slope, at, channels, taps, 1)
            # The authors weigh the mixed term by 4, where a Frobenius norm has 2.
            store(out, i, square_root(dxx * dxx + 4 * dxy * dxy + dyy * dyy))


@inlined
def _down(
    source: Array, offsets: Array, taps: Array, order: int, batch: Array, pad: int, length: int
) -> None:
    """Apply the kernels up to `order` along y, for a batch of rows."""
    radius = taps.shape[1] - 1
    # Vectors load twice as fast from a multiple of their size, and NumPy aligns an array to half of that.
    skew = np.int64(source.ctypes.data) // source.itemsize % PIXELS
    for first in range(-skew, length, LANES):
        i = max(0, min(first, length - LANES))
        for row in range(ROW_BATCH):
            centre = load(source, offsets[np.uint64(row + radius)] + i)
            smooth, slope, bend = centre * taps[0, 0], centre * 0, centre * 0
            for t in range(1, radius + 1):
                below = load(source, offsets[np.uint64(row + radius + t)] + i)
                above = load(source, offsets[np.uint64(row + radius - t)] + i)
                smooth += (below + above) * taps[0, np.uint64(t)]
                if order > 0:
                    slope += (below - above) * taps[1, np.uint64(t)]
                if order > 1:
                    bend += (below + above) * taps[2, np.uint64(t)]
            store(batch[row, 0], pad + i, smooth)
            if order > 0:
                store(batch[row, 1], pad + i, slope)
            if order > 1:
                store(batch[row, 2], pad + i, bend + centre * taps[2, 0])


@inlined
def _extend(line: Array, width: int, channels: int, radius: int, wrap: bool) -> None:
    """Fill the `radius` pixels at each end of a line."""
    for t in range(1, radius + 1):
        left, right = (-t % width, (t - 1) % width) if wrap else (0, width - 1)
        for c in range(radius * channels, (radius + 1) * channels):
            line[np.uint64(c - t * channels)] = line[np.uint64(c + left * channels)]
            line[np.uint64(c + (width - 1 + t) * channels)] = line[np.uint64(c + right * channels)]


@inlined
def _across(line: Array, at: int, step: int, taps: Array, order: int) -> Lanes:
    total = load(line, at) * taps[order, 0]
    for t in range(1, taps.shape[1]):
        right, left = load(line, at + t * step), load(line, at - t * step)
        total += (right - left if order == 1 else right + left) * taps[order, np.uint64(t)]
    return total


@kernel
def response_rows(
    source: Array, shape: Shape, taps: Array, order: int, wrap: bool, out: Array, start: int, stop: int
) -> None:
    scratch = filter_scratch(source, shape, taps)
    for y in range(start, stop):
        response_row(source, shape, start, y, taps, order, wrap, scratch)
        row, target = scratch[2], out[y]
        for i in range(target.size):
            target[i] = row[i]


def response(image: Floats, taps: Array, order: int, *, wrap: bool = False) -> Floats:
    """The whole response of an H x W x C image."""
    source, shape = filter_source(image)
    out = np.empty((len(image), image[0].size), source.dtype)
    in_bands(
        partial(response_rows, source, shape, taps, order, wrap, out),
        len(out),
        filter_cost(shape, taps, order),
    )
    return out.reshape(shape)
