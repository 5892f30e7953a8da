"""Pictures that say nothing about the light: black, white, or one flat colour."""

import numpy as np

from steadywhite.pixels.encoding import row_chunks
from steadywhite.pixels.picture import Picture
from steadywhite.pixels.states import USABLE, classified

# Noise and compression make a flat colour vary by about this much: of its level, or in 8-bit codes.
_RELATIVE_NOISE = 0.02
_CODE_NOISE = 2.0
_SAMPLES = 16


def is_flat(picture: Picture) -> bool:
    """Whether the usable pixels, if there are any, differ by no more than noise."""
    # Nearly every real picture shows its variety in a few pixels.
    return picture.shared(
        "is flat", lambda: not (_varies(picture.sampled(_SAMPLES, _SAMPLES)) or _varies(picture))
    )


def _varies(picture: Picture) -> bool:
    count, sums, squares = 0, np.zeros(3), np.zeros(3)
    for rows in row_chunks(0, picture.height, picture.width):
        usable = classified(picture.validity, rows).ravel() == USABLE
        values = picture.rows[rows].reshape(-1, 3).compress(usable, axis=0).T.astype(np.float64, order="C")
        count, sums, squares = (
            count + values.shape[1],
            sums + values.sum(axis=1),
            squares + (values**2).sum(axis=1),
        )
    means = sums / max(count, 1)
    level, variance = max(means.max(), 0), max((squares / max(count, 1) - means**2).max(), 0)
    codes = _CODE_NOISE if picture.pixels.dtype == np.uint8 else 0.0
    return bool(variance**0.5 > max(_RELATIVE_NOISE * (level - picture.encoding.black), codes))
