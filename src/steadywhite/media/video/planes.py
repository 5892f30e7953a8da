"""Frames as three planes of codes."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from av import VideoFrame
from av.codec import find_best_pix_fmt_of_list
from av.video.reformatter import Interpolation

from steadywhite.arrays import Array
from steadywhite.media.video.coding import Coding, coding_of
from steadywhite.media.video.side_data import DisplayMatrix, display_matrix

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


@dataclass(frozen=True)
class Planes:
    """The rows of `codes` may carry on past `width`.

    `across` and `down` are 1 where chroma has half the resolution. With `fields`, its rows take turns
    between the two fields of an interlaced frame.
    """

    codes: tuple[Array, ...]
    width: int
    across: int
    down: int
    fields: bool
    coding: Coding
    display_matrix: DisplayMatrix
    time: float

    def chroma_rows(self, rows: Array) -> Array:
        return rows // 4 * 2 + rows % 2 if self.fields else rows >> self.down

    def sampled(self, max_side: int) -> "Planes":
        """A copy from evenly picked pixels. A frame that is nearly as small is kept whole."""
        height = len(self.codes[0])
        scale = max_side / max(height, self.width)
        if scale > 0.8:
            return replace(self, codes=tuple(plane.copy() for plane in self.codes))
        ys, xs = (_evenly(side, max(1, round(side * scale))) for side in (height, self.width))
        places = [(ys, xs), *[(self.chroma_rows(ys), xs >> self.across)] * 2]
        codes = tuple(plane[y].take(x, axis=1) for plane, (y, x) in zip(self.codes, places, strict=True))
        return replace(self, codes=codes, width=xs.size, across=0, down=0, fields=False)


def _evenly(length: int, count: int) -> Array:
    return (2 * np.arange(count) + 1) * length // (2 * count)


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
