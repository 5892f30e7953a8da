"""Where each part of one frame went in the next, and how alike the two are once aligned."""

from dataclasses import dataclass
from functools import lru_cache
from typing import cast

import cv2
import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.temporal.view import View

# Frames of one shot are more alike than this, and frames across a cut less.
MATCHED = 0.42
_WELL_MATCHED = 0.65
# The mean square of a texture that is only noise. Two frames with no more than that are alike.
_NO_TEXTURE = 0.02


@dataclass(frozen=True)
class Motion:
    """`targets` is H x W x 2: the (x, y) that each pixel moved to. `likeness` is at most 1."""

    targets: Floats
    likeness: float


def find_motion(before: View, after: View) -> Motion:
    motion = _aligned(before, after, np.zeros(2, np.float32))
    if motion.likeness >= _WELL_MATCHED:
        return motion
    # A fast pan is beyond the reach of optical flow alone.
    shifted = _aligned(before, after, _best_shift(before.texture, after.texture))
    return shifted if shifted.likeness > motion.likeness else motion


def _best_shift(before: Floats, after: Floats) -> Floats:
    """The (x, y) at the peak of the two textures' correlation."""
    spectrum = cv2.mulSpectrums(cv2.dft(after), cv2.dft(before), 0, conjB=True)
    peak = cv2.minMaxLoc(cv2.idft(spectrum, flags=cv2.DFT_REAL_OUTPUT))[3]
    size = np.array(before.shape[::-1])
    return np.asarray((peak + size // 2) % size - size // 2, np.float32)


def _aligned(before: View, after: View, shift: Floats) -> Motion:
    grid = pixel_grid(*before.grey.shape)
    grey = after.grey
    if shift.any():
        grey = cv2.remap(grey, grid + shift, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    # The object is cheap to make, and one of them must not serve two threads.
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    flow.setFinestScale(1)
    targets: Array = flow.calc(before.grey, grey, cast(Array, None)) + grid
    if shift.any():
        targets += shift
    found = cv2.remap(after.texture, targets, None, cv2.INTER_LINEAR)
    sought = before.texture * (found != 0)
    floor = _NO_TEXTURE * found.size
    agreement, own, other = (
        float(np.einsum("ij,ij", a, b)) + floor
        for a, b in ((sought, found), (sought, sought), (found, found))
    )
    return Motion(targets, agreement / max(own, other))


@lru_cache(maxsize=8)
def pixel_grid(height: int, width: int) -> Array:
    return np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
