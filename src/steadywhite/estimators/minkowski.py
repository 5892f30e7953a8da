"""The weighted Minkowski norm of a response, row by row, over the pixels that count."""

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.pixels.states import CLIPPED, MASKED
from steadywhite.runtime.kernels import kernel

_EXPONENT_BITS = 5


@kernel
def counted_row(states: Array, weights: Array, y: int, margin: int, out: Array) -> None:
    """Each pixel's weight: 0 if masked, within `margin` of a side, or next to a clipped pixel."""
    above, here, below = states[y - 1], states[y], states[y + 1]
    inner = out[1:]
    for x in range(here.size - 2):
        around = above[x] | above[x + 1] | above[x + 2] | here[x] | here[x + 1] | here[x + 2]
        around |= below[x] | below[x + 1] | below[x + 2]
        inner[x] = np.uint8((around & CLIPPED) | (here[x + 1] & MASKED)) == 0
    out[:margin], out[out.size - margin :] = 0, 0
    if weights.size:
        row = weights[y]
        for x in range(out.size):
            out[x] *= row[x]


@kernel
def _peak(values: Array) -> np.float32:
    # Floats that are not negative sort as their bits do, and an integer maximum vectorises.
    bits, peak = values.view(np.int32), np.int32(0)
    for i in range(bits.size):
        peak = max(peak, bits[i])
    return np.int32(peak).view(np.float32)


@kernel
def _power_sum(values: Array, weights: Array, scale: np.float32, p: float) -> np.float32:
    total, one = np.float32(0), np.float32(1)
    if p != int(p) or p >= 2**_EXPONENT_BITS:
        for x in range(values.size):
            total += weights[x] * (values[x] * scale) ** np.float32(p)
        return total
    # Smaller values add nothing, and their powers would be slow denormal numbers.
    whole, floor = int(p), np.float32(1e-24 ** (1 / p))
    for x in range(values.size):
        base, power = values[x] * scale, one
        base = base if base > floor else floor
        for bit in range(_EXPONENT_BITS - 1, -1, -1):
            power *= power * (base if whole >> bit & 1 else one)
        total += weights[x] * power
    return total


@kernel
def row_norm(response: Array, weights: Array, p: float, planes: Array, peaks: Array, sums: Array) -> None:
    """Each channel's peak and sum of w (F / peak)^p. For infinite p the peak is the largest w F."""
    zero = np.float32(0)
    if p == 1:
        r, g, b = zero, zero, zero
        for x in range(weights.size):
            r += weights[x] * response[3 * x]
            g += weights[x] * response[3 * x + 1]
            b += weights[x] * response[3 * x + 2]
        peaks[:], sums[0], sums[1], sums[2] = 1, r, g, b
        return
    red, green, blue = planes[0], planes[1], planes[2]
    for x in range(weights.size):
        factor = weights[x] if p == np.inf else np.float32(weights[x] > 0)
        red[x], green[x] = factor * response[3 * x], factor * response[3 * x + 1]
        blue[x] = factor * response[3 * x + 2]
    for channel in range(3):
        peaks[channel] = peak = _peak(planes[channel])
        if p < np.inf and peak > 1e-30:
            sums[channel] = _power_sum(planes[channel], weights, np.float32(1) / peak, p)


@kernel
def total_norm(peaks: Array, sums: Array, p: float) -> Floats:
    """The norm over all rows."""
    norm = np.zeros(3)
    for channel in range(3):
        peak, total = peaks[:, channel].max(), 0.0
        if p < np.inf and peak > 0:
            for y in range(len(peaks)):
                total += sums[y, channel] * (1.0 if p == 1 else (peaks[y, channel] / peak) ** p)
        norm[channel] = peak * total ** (1 / p) if p < np.inf else peak
    return norm
