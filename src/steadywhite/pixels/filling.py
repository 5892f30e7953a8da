"""Replace masked pixels, so that a filter sees neither their content nor their outline."""

import numpy as np

from steadywhite.arrays import Array, Floats, Mask

_MARGIN = 8


def fill_masked(light: Floats, valid: Mask) -> Floats:
    """A copy in which each hole is a smooth continuation of the valid pixels around it."""
    filled = light.copy()
    ys, xs = np.flatnonzero(~valid.all(axis=1)), np.flatnonzero(~valid.all(axis=0))
    if ys.size:
        box = np.s_[
            max(0, ys[0] - _MARGIN) : ys[-1] + 1 + _MARGIN, max(0, xs[0] - _MARGIN) : xs[-1] + 1 + _MARGIN
        ]
        coverage = valid[box].astype(np.float32)
        filled[box] = _from_coarser(light[box] * coverage[..., None], coverage)
    return filled


def _from_coarser(sums: Floats, coverage: Floats) -> Floats:
    """Halve the picture until no hole is left, and fill each size from the next smaller one."""
    import cv2

    means = sums / np.maximum(coverage, 1e-20)[..., None]
    holes, (height, width) = coverage == 0, coverage.shape
    if holes.any() and holes.size > 1:
        half = (-(-width // 2), -(-height // 2))
        halved: list[Array] = [cv2.resize(a, half, interpolation=cv2.INTER_AREA) for a in (sums, coverage)]
        coarse = _from_coarser(*halved)
        cv2.copyTo(cv2.resize(coarse, (width, height)), holes.view(np.uint8), means)
    return np.asarray(means)
