"""What the numbers in a frame mean: its matrix, range, transfer curve and primaries (ITU-T H.273)."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from av import VideoFrame

from steadywhite.arrays import Floats
from steadywhite.color.code_points import space_of_code_points
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import SteadywhiteError

RGB, BT709, UNSPECIFIED, BT601 = 0, 1, 2, 6
LIMITED_RANGE, FULL_RANGE = 1, 2
_RED_AND_BLUE_IN_LUMA = {
    1: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    6: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
}
# Standard-range video is decoded as a screen shows it, which the sRGB curve describes. BT.709's own
# curve is the camera's, and no display inverts it.
_CAMERA_CURVES, _SRGB_CURVE = (1, 6, 14, 15), 13
# BT.601's primaries are so near sRGB's that players show them alike.
_BT601_PRIMARIES = (5, 6)


@dataclass(frozen=True)
class Coding:
    matrix: int
    full_range: bool
    bits: int
    space: ColorSpace

    @cached_property
    def to_rgb(self) -> Floats:
        """3 x 4: from the codes of the three planes, and 1, to encoded RGB in 0 to 1."""
        top, step = 2**self.bits - 1, 2 ** (self.bits - 8)
        black, luma, chroma = (0, top, top) if self.full_range else (16 * step, 219 * step, 224 * step)
        if self.matrix == RGB:
            from_rgb, zero = luma * np.eye(3)[[1, 2, 0]], [black] * 3
        else:
            red, blue = _RED_AND_BLUE_IN_LUMA[self.matrix]
            y = np.array([red, 1 - red - blue, blue])
            cb, cr = (np.eye(3)[2] - y) / (2 - 2 * blue), (np.eye(3)[0] - y) / (2 - 2 * red)
            from_rgb, zero = np.array([luma * y, chroma * cb, chroma * cr]), [black, 128 * step, 128 * step]
        inverse = np.linalg.inv(from_rgb)
        return np.column_stack([inverse, -inverse @ zero])


def coding_of(frame: VideoFrame) -> Coding:
    """Where a tag is missing, what players assume: BT.709 for HD, BT.601 below, and limited range."""
    layout, matrix = frame.format, frame.colorspace
    if layout.is_rgb:
        matrix = RGB
    elif matrix in (RGB, UNSPECIFIED, 3):
        wide = frame.color_primaries == 9
        matrix = 9 if wide else BT709 if frame.width >= 1280 or frame.height > 576 else BT601
    elif matrix not in _RED_AND_BLUE_IN_LUMA:
        raise SteadywhiteError(f"its colour matrix (H.273 number {matrix}) is not BT.601, 709 or 2020")
    full_range = layout.is_rgb or frame.color_range == FULL_RANGE or layout.name.startswith("yuvj")
    primaries = 9 if frame.color_primaries == UNSPECIFIED and matrix == 9 else frame.color_primaries
    return _coding(matrix, full_range, layout.components[0].bits, primaries, frame.color_trc)


@cache
def _coding(matrix: int, full_range: bool, bits: int, primaries: int, transfer: int) -> Coding:
    space = space_of_code_points(
        BT709 if primaries in _BT601_PRIMARIES else primaries,
        _SRGB_CURVE if transfer in _CAMERA_CURVES else transfer,
    )
    return Coding(matrix, full_range, bits, space)
