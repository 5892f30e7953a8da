"""Separable filters, one output row at a time, so that what follows can be fused with them."""

import math
from functools import lru_cache, partial

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.runtime.bands import in_bands
from steadywhite.runtime.kernels import kernel, read_only

# Taps are applied three pairs at a time, which saves two thirds of the stores.
_UNROLL = 3


def half_taps(*kernels: Floats) -> Array:
    """The right halves, centre first, of the smoothing, first and second derivative kernels."""
    radius = len(kernels[0]) // 2
    taps = np.zeros((len(kernels), 1 + _UNROLL * max(1, -(-radius // _UNROLL))), np.float32)
    taps[:, : radius + 1] = np.array(kernels)[:, radius:]
    return read_only(taps)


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


@kernel
def _correlate(source: Array, offsets: Array, taps: Array, order: int, out: Array) -> None:
    """`out[i]` is the sum over t of tap t times `source[offsets[t] + i]`."""
    radius, centre = taps.shape[1] - 1, taps[order, 0]
    sign = np.float32(-1 if order == 1 else 1)
    middle = source[offsets[radius] :]
    for t in range(1, radius + 1, _UNROLL):
        k0, k1, k2 = taps[order, t], taps[order, t + 1], taps[order, t + 2]
        a0, b0 = source[offsets[radius + t] :], source[offsets[radius - t] :]
        a1, b1 = source[offsets[radius + t + 1] :], source[offsets[radius - t - 1] :]
        a2, b2 = source[offsets[radius + t + 2] :], source[offsets[radius - t - 2] :]
        for i in range(out.size):
            so_far = centre * middle[i] if t == 1 else out[i]
            out[i] = so_far + (
                k0 * (a0[i] + sign * b0[i]) + k1 * (a1[i] + sign * b1[i]) + k2 * (a2[i] + sign * b2[i])
            )


@kernel
def filter_scratch(image: Array, taps: Array) -> Array:
    """Working space for `response_row`."""
    return np.zeros((4, (image.shape[1] + 2 * taps.shape[1]) * image.shape[2]), image.dtype)


@kernel
def response_row(
    image: Array, y: int, taps: Array, order: int, wrap: bool, scratch: Array, out: Array
) -> None:
    """Row `y` of the smoothed image (order 0), its gradient magnitude (1) or its curvature (2).

    `image` is contiguous H x W x C, float32 or float64. Borders repeat the edge pixel, or else wrap around.
    """
    height, width, channels = image.shape
    radius, length = taps.shape[1] - 1, width * channels
    down, across = np.empty(2 * radius + 1, np.int64), np.empty(2 * radius + 1, np.int64)
    for t in range(2 * radius + 1):
        source = y + t - radius
        down[t] = length * (source % height if wrap else min(max(source, 0), height - 1))
        across[t] = t * channels
    padded = scratch[3]
    inner = padded[radius * channels : radius * channels + length]
    for vertical in range(order + 1):
        _correlate(image.reshape(-1), down, taps, vertical, inner)
        for t in range(1, radius + 1):
            left, right = (-t % width, (t - 1) % width) if wrap else (0, width - 1)
            for c in range(channels):
                padded[(radius - t) * channels + c] = inner[left * channels + c]
                padded[(radius + width - 1 + t) * channels + c] = inner[right * channels + c]
        _correlate(padded, across, taps, order - vertical, scratch[vertical][:length] if order else out)
    first, second, third = scratch[0], scratch[1], scratch[2]
    if order == 1:
        for i in range(length):
            out[i] = np.sqrt(first[i] * first[i] + second[i] * second[i])
    elif order == 2:
        for i in range(length):
            # The authors weigh the mixed term by 4, where a Frobenius norm has 2.
            out[i] = np.sqrt(
                first[i] * first[i] + np.float32(4) * second[i] * second[i] + third[i] * third[i]
            )


@kernel
def _response_rows(
    image: Array, taps: Array, order: int, wrap: bool, out: Array, start: int, stop: int
) -> None:
    scratch = filter_scratch(image, taps)
    for y in range(start, stop):
        response_row(image, y, taps, order, wrap, scratch, out[y])


def filter_cost(image: Array, taps: Array, order: int) -> int:
    """The `row_cost` of a response."""
    return int(image[0].size * taps.shape[1] * (order + 1) // 2)


def response(image: Floats, taps: Array, order: int, *, wrap: bool = False) -> Floats:
    """The whole response of an H x W x C image."""
    source = read_only(np.ascontiguousarray(image))
    out = np.empty((len(source), source[0].size), source.dtype)
    in_bands(
        partial(_response_rows, source, taps, order, wrap, out), len(out), filter_cost(source, taps, order)
    )
    return out.reshape(image.shape)
