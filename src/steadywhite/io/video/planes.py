"""Frames as three planes of codes."""

from dataclasses import replace
from functools import cache

import numpy as np
from av import VideoFormat, VideoFrame
from av.codec import find_best_pix_fmt_of_list
from av.video.reformatter import Colorspace, Interpolation

from steadywhite.arrays import Array
from steadywhite.io.video.coding import FULL_RANGE, LIMITED_RANGE, coding_of
from steadywhite.io.video.matroska import Crop
from steadywhite.pixels.planes import BT601, RGB, Coding, Planes

# Without these flags a conversion darkens the picture by about two codes.
EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_PLANAR = [
    *("yuv440p", "yuvj420p", "yuvj422p", "yuvj444p", "yuva420p", "yuva444p", "gbrap"),
    *("yuva420p10le", "yuva444p10le", "yuva444p12le", "yuva444p16le", "gbrap16le"),
    *(
        f"{base}{depth}"
        for base in ("yuv420p", "yuv422p", "yuv444p", "gbrp")
        for depth in ("", "10le", "12le", "16le")
    ),
]


@cache
def planar_layout(name: str) -> str:
    """The layout itself, or else the nearest that the kernels read."""
    # The "j" layouts would change the range.
    return name if name in _PLANAR else nearest_layout(name, [other for other in _PLANAR if "j" not in other])


def nearest_layout(name: str, choices: list[str]) -> str:
    best, _ = find_best_pix_fmt_of_list(choices, name, has_alpha=True)
    return best.name if best else choices[0]


def has_alpha(layout: VideoFormat) -> bool:
    return len(layout.components) in (2, 4)


def converted(
    frame: VideoFrame, layout: str, coding: Coding | None = None, size: tuple[int, int] | None = None
) -> VideoFrame:
    """The same colours in a layout, and with the matrix and range of `coding`. It may be the frame itself."""
    own, size = coding_of(frame), size or (frame.width, frame.height)
    coding = coding or own
    same_coding = (own.matrix, own.full_range) == (coding.matrix, coding.full_range)
    if same_coding and (layout, size) == (frame.format.name, (frame.width, frame.height)):
        return frame
    old, new = (Colorspace.ITU601 if c.matrix in (BT601, RGB) else c.matrix for c in (own, coding))
    is_rgb = VideoFormat(layout).is_rgb
    result = frame.reformat(
        *size,
        layout,
        src_colorspace=old,
        dst_colorspace=new,
        src_color_range=FULL_RANGE if own.full_range else LIMITED_RANGE,
        dst_color_range=FULL_RANGE if coding.full_range or is_rgb else LIMITED_RANGE,
        interpolation=EXACT,
    )
    # A missing tag stays so, where players will assume the same as before.
    is_assumed = own.matrix == coding.matrix and size == (frame.width, frame.height)
    result.colorspace = RGB if is_rgb else frame.colorspace if is_assumed else coding.matrix
    return result


def codes_of(frame: VideoFrame) -> tuple[Array, ...]:
    """Views of a planar frame's planes, alpha included. Their rows may carry on past the frame's width."""
    dtype = np.uint8 if frame.format.components[0].bits == 8 else np.uint16
    return tuple(np.frombuffer(memoryview(plane), dtype).reshape(plane.height, -1) for plane in frame.planes)


def planes_of(frame: VideoFrame) -> Planes:
    """Views of a planar frame's colour, as it is stored."""
    layout = frame.format
    across, down = 2 - layout.chroma_width(2), 2 - layout.chroma_height(2)
    fields = bool(down and frame.interlaced_frame and frame.height % 4 == 0)
    return Planes(
        codes_of(frame)[:3], frame.width, across, down, fields, coding_of(frame), None, frame.time or 0.0
    )


def cropped(planes: Planes, crop: Crop) -> Planes:
    if not any(crop):
        return planes
    luma, *chroma = planes.codes
    # Past an odd edge, chroma is half a sample off, which no estimate shows.
    rest = [plane[crop.top >> planes.down :, crop.left >> planes.across :].copy() for plane in chroma]
    luma = luma[crop.top : len(luma) - crop.bottom, crop.left :].copy()
    return replace(planes, codes=(luma, *rest), width=planes.width - crop.left - crop.right, fields=False)
