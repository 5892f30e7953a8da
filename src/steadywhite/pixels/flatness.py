"""Pictures that say nothing about the light: black, white, or one flat colour."""

import numpy as np

from steadywhite._kernels.compile import kernel
from steadywhite.arrays import Array
from steadywhite.pixels.picture import Picture
from steadywhite.pixels.states import USABLE

# Noise and compression make a flat colour vary by about this much: of its level, or in 8-bit codes.
_RELATIVE_NOISE = 0.02
_CODE_NOISE = 2.0
_SAMPLES = 16


def is_flat(picture: Picture) -> bool:
    """Whether the usable pixels, if there are any, differ by no more than noise."""

    def varies(part: Picture) -> bool:
        level, deviation = _level_and_deviation(part.rows, part.states)
        codes = _CODE_NOISE if part.pixels.dtype == np.uint8 else 0.0
        return deviation > max(_RELATIVE_NOISE * (level - part.encoding.black), codes)

    # Nearly every real picture shows its variety in a few pixels.
    return picture.shared(
        "is flat",
        lambda: not (varies(picture.sampled(_SAMPLES, _SAMPLES)) or varies(picture)),
    )


@kernel
def _level_and_deviation(rows: Array, states: Array) -> tuple[float, float]:
    """The largest mean and the largest standard deviation among the channels."""
    level, variance = 0.0, 0.0
    for channel in range(3):
        count, total, squares = 0.0, 0.0, 0.0
        for y in range(states.shape[0]):
            row, state = rows[y, channel:], states[y]
            for x in range(state.size):
                if state[x] == USABLE:
                    value = float(row[3 * x])
                    count, total, squares = count + 1, total + value, squares + value * value
        mean = total / max(count, 1.0)
        level, variance = max(level, mean), max(variance, squares / max(count, 1.0) - mean * mean)
    return level, variance**0.5
