"""Frames as three planes of codes."""

from functools import cache

import numpy as np
from av import VideoFrame
from av.codec import find_best_pix_fmt_of_list
from av.video.reformatter import Interpolation

from steadywhite.io.video.coding import coding_of
from steadywhite.io.video.side_data import display_matrix
from steadywhite.pixels.planes import Planes

# Without these flags a conversion darkens the picture by about two codes.
EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_PLANAR = [
    *("yuv440p", "yuvj420p", "yuvj422p", "yuvj444p", "yuva420p", "yuva444p", "gbrap"),
    *("yuva444p10le", "yuva444p12le", "gbrap16le"),
    *(
        f"{base}{depth}"
        for base in ("yuv420p", "yuv422p", "yuv444p", "gbrp")
        for depth in ("", "10le", "12le", "16le")
    ),
]


def planar(frame: VideoFrame) -> VideoFrame:
    """The frame itself, or else a copy in the nearest layout that the kernels read."""
    name = _planar_layout(frame.format.name)
    return frame if name == frame.format.name else frame.reformat(format=name, interpolation=EXACT)


@cache
def _planar_layout(name: str) -> str:
    return name if name in _PLANAR else nearest_layout(name, _PLANAR)


def nearest_layout(name: str, choices: list[str]) -> str:
    best, _ = find_best_pix_fmt_of_list(choices, name, has_alpha=True)
    return best.name if best else choices[0]


def planes_of(frame: VideoFrame) -> Planes:
    """Views of a planar frame's codes."""
    coding, layout = coding_of(frame), frame.format
    dtype = np.uint8 if coding.bits == 8 else np.uint16
    codes = tuple(
        np.frombuffer(memoryview(plane), dtype).reshape(plane.height, -1) for plane in frame.planes[:3]
    )
    across, down = 2 - layout.chroma_width(2), 2 - layout.chroma_height(2)
    fields = bool(down and frame.interlaced_frame and frame.height % 4 == 0)
    return Planes(codes, frame.width, across, down, fields, coding, display_matrix(frame), frame.time or 0.0)
