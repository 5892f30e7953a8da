"""What the numbers in a frame mean: its matrix, range, transfer curve and primaries (ITU-T H.273)."""

from functools import cache

from av import VideoFrame

from steadywhite.color.code_points import space_of_code_points
from steadywhite.errors import SteadywhiteError
from steadywhite.pixels.planes import BT601, BT709, RED_AND_BLUE_IN_LUMA, RGB, UNSPECIFIED, Coding

LIMITED_RANGE, FULL_RANGE = 1, 2
# Standard-range video is decoded as a screen shows it, which the sRGB curve describes. BT.709's own
# curve is the camera's, and no display inverts it.
_CAMERA_CURVES, _SRGB_CURVE = (1, 6, 14, 15), 13
# BT.601's primaries are so near sRGB's that players show them alike.
_BT601_PRIMARIES = (5, 6)
_BT470 = 5


def coding_of(frame: VideoFrame, sized_as: VideoFrame | None = None) -> Coding:
    """Where a tag is missing, what players assume: BT.709 for HD, BT.601 below, and limited range."""
    layout, matrix, size = frame.format, frame.colorspace, sized_as or frame
    if layout.is_rgb:
        matrix = RGB
    elif matrix in (RGB, UNSPECIFIED, 3):
        wide = frame.color_primaries == 9
        matrix = 9 if wide else BT709 if size.width >= 1280 or size.height > 576 else BT601
    elif matrix not in RED_AND_BLUE_IN_LUMA:
        raise SteadywhiteError(f"its colour matrix (H.273 number {matrix}) is not BT.601, 709 or 2020")
    # Two numbers name the same matrix.
    matrix = BT601 if matrix == _BT470 else matrix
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
