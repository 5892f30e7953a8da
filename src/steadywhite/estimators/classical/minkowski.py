"""The weighted Minkowski norm of a response, row by row, over the pixels that count."""

import numpy as np

from steadywhite._kernels.compile import inlined, kernel
from steadywhite._kernels.simd import LANES, PIXELS, Lanes, load, store, weighted
from steadywhite.arrays import Array, Floats
from steadywhite.pixels.states import CLIPPED, MASKED

# For one row, padded to whole vectors: 1 where a pixel counts, the pixels' weights (or nothing), and two
# vectors: one spare, one of ones.
Counted = tuple[Array, Array, Array]


@kernel
def counted_scratch(states: Array, weights: Array) -> Counted:
    counts = np.zeros(-(-states.shape[1] // PIXELS) * PIXELS, np.uint8)
    row_weights = np.zeros(counts.size if weights.size else 0, np.float32)
    return counts, row_weights, np.ones(2 * LANES, np.float32)


@inlined
def count_row(states: Array, weights: Array, y: int, margin: int, counted: Counted) -> None:
    """A pixel counts unless it is masked, within `margin` of a side, or next to a clipped pixel."""
    above, here, below = states[y - 1, margin - 1 :], states[y, margin - 1 :], states[y + 1, margin - 1 :]
    counts, row_weights = counted[0][margin:], counted[1]
    for x in range(states.shape[1] - 2 * margin):
        around = above[x] | above[x + 1] | above[x + 2] | here[x] | here[x + 1] | here[x + 2]
        around |= below[x] | below[x + 1] | below[x + 2]
        counts[x] = np.uint8((around & CLIPPED) | (here[x + 1] & MASKED)) == 0
    for x in range(weights.shape[1]):
        row_weights[x] = weights[y, x]


@inlined
def row_norm(response: Array, counted: Counted, p: float, peaks: Array, sums: Array) -> None:
    """Each channel's peak and sum of w (F / peak)^p. For infinite p the peak is the largest w F.

    `response` is read up to a whole number of vectors.
    """
    counts, weights, spare = counted
    width, one = counts.size, load(spare, LANES)
    total = top = zero = one * 0
    if p == 1:
        for x in range(0, width, PIXELS):
            total += weighted(load(response, 3 * x), counts, weights, x)
        peaks[0] = peaks[1] = peaks[2] = 1
    else:
        for x in range(0, width, PIXELS):
            if p == np.inf or not weights.size:
                top = max(top, weighted(load(response, 3 * x), counts, weights, x))
            else:
                top = max(top, load(response, 3 * x) * min(weighted(one, counts, weights, x) * 1e30, 1))
        store(spare, 0, top)
        for channel in range(3):
            peak = spare[channel]
            for lane in range(channel, LANES, 3):
                peak = max(peak, spare[lane])
            peaks[channel], scale = peak, np.float32(1) / max(peak, np.float32(1e-30))
            for lane in range(channel, LANES, 3):
                spare[lane] = scale
        if p < np.inf:
            total = _power_sum(response, counted, load(spare, 0), p, zero)
    store(spare, 0, total)
    for channel in range(3):
        added = np.float32(0)
        for lane in range(channel, LANES, 3):
            added += spare[lane]
        sums[channel] = added


@inlined
def _power_sum(values: Array, counted: Counted, scale: Lanes, p: float, total: Lanes) -> Lanes:
    # Smaller values add nothing, and their powers would be slow denormal numbers.
    floor, whole, top_bit = np.float32(1e-24 ** (1 / p)), int(p), 1
    while 2 * top_bit <= whole:
        top_bit *= 2
    counts, weights, _ = counted
    for x in range(0, counts.size, PIXELS):
        power = base = min(max(load(values, 3 * x) * scale, floor), 1)
        if p != whole:
            power = base**p
        else:
            bit = top_bit >> 1
            while bit:
                power *= power
                if whole & bit:
                    power *= base
                bit >>= 1
        total += weighted(power, counts, weights, x)
    return total


@inlined
def _power(base: float, p: float) -> float:
    return base ** int(p) if p == int(p) else float(base**p)


@kernel
def total_norm(peaks: Array, sums: Array, p: float) -> Floats:
    """The norm over all rows."""
    norm = np.zeros(3)
    for channel in range(3):
        peak, total = peaks[:, channel].max(), 0.0
        if p < np.inf and peak > 0:
            for y in range(len(peaks)):
                total += sums[y, channel] * _power(peaks[y, channel] / peak, p)
        norm[channel] = peak * total ** (1 / p) if p < np.inf else peak
    return norm


@kernel
def weighted_norm(values: Array, weights: Array, p: float) -> Floats:
    """The norm of contiguous RGB values with a weight for each pixel, taken as one long row."""
    flat_values, flat_weights = values.reshape(-1), weights.reshape(1, -1)
    counted = counted_scratch(flat_weights, flat_weights)
    counts, row_weights, response = counted[0], counted[1], np.zeros(3 * counted[0].size, np.float32)
    for x in range(weights.size):
        counts[x], row_weights[x] = 1, flat_weights[0, x]
    for i in range(values.size):
        response[i] = flat_values[i]
    peaks, sums = np.zeros((1, 3)), np.zeros((1, 3))
    row_norm(response, counted, p, peaks[0], sums[0])
    return total_norm(peaks, sums, p)
