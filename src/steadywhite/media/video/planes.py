"""Frames as three planes of codes, and as pictures."""

from functools import cache, partial

import numpy as np
from av import VideoFrame
from av.codec import find_best_pix_fmt_of_list
from av.video.reformatter import Interpolation

from steadywhite.arrays import Array
from steadywhite.media.video.coding import coding_of
from steadywhite.media.video.side_data import as_shown
from steadywhite.pixels.picture import Picture
from steadywhite.pixels.reduction import spread_positions
from steadywhite.runtime.bands import in_bands
from steadywhite.runtime.kernels import kernel, read_only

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


def planes_of(frame: VideoFrame) -> tuple[Array, Array, Array]:
    """Views of a planar frame's codes. Their rows carry on past the picture's width."""
    dtype = np.uint8 if frame.format.components[0].bits == 8 else np.uint16
    first, second, third = (
        np.frombuffer(memoryview(plane), dtype).reshape(plane.height, -1) for plane in frame.planes[:3]
    )
    return first, second, third


def subsampling(frame: VideoFrame) -> tuple[int, int, bool]:
    """The shifts from a column and a row to those of chroma, and whether chroma rows alternate by field."""
    across, down = (
        3 - side.bit_length() for side in (frame.format.chroma_width(4), frame.format.chroma_height(4))
    )
    return across, down, bool(down and frame.interlaced_frame and frame.height % 4 == 0)


def picture_of(frame: VideoFrame, max_side: int | None = None) -> Picture:
    """A planar frame as RGB, the right way up. `max_side` picks pixels and does not average."""
    coding, (across, down, fields) = coding_of(frame), subsampling(frame)
    scale = 1.0 if max_side is None else max_side / max(frame.height, frame.width)
    ys, xs = (spread_positions(side, max(1, round(side * scale))) for side in (frame.height, frame.width))
    chroma_ys = ys // 4 * 2 + ys % 2 if fields else ys >> down
    out = np.empty((ys.size, 3 * xs.size), np.uint16)
    top = np.float32(np.iinfo(out.dtype).max)
    planes = tuple(map(read_only, planes_of(frame)))
    to_rgb = (coding.to_rgb * top).astype(np.float32)
    work = partial(_to_rgb, planes, ys, chroma_ys, xs.astype(np.uint32), across, to_rgb, top, out)
    in_bands(work, ys.size, 3 * xs.size)
    return Picture(as_shown(out.reshape(ys.size, -1, 3), frame), coding.space)


@kernel
def _to_rgb(
    planes: tuple[Array, ...],
    ys: Array,
    chroma_ys: Array,
    xs: Array,
    across: int,
    to_rgb: Array,
    top: np.float32,
    out: Array,
    start: int,
    stop: int,
) -> None:
    a, b, c = np.empty(xs.size, np.float32), np.empty(xs.size, np.float32), np.empty(xs.size, np.float32)
    half, zero = np.float32(0.5), np.float32(0)
    r0, r1, r2, r3 = to_rgb[0, 0], to_rgb[0, 1], to_rgb[0, 2], to_rgb[0, 3] + half
    g0, g1, g2, g3 = to_rgb[1, 0], to_rgb[1, 1], to_rgb[1, 2], to_rgb[1, 3] + half
    b0, b1, b2, b3 = to_rgb[2, 0], to_rgb[2, 1], to_rgb[2, 2], to_rgb[2, 3] + half
    for i in range(start, stop):
        first, second, third, row = planes[0][ys[i]], planes[1][chroma_ys[i]], planes[2][chroma_ys[i]], out[i]
        for j in range(xs.size):
            x = np.uint32(xs[j] >> across)
            a[j], b[j], c[j] = first[xs[j]], second[x], third[x]
        for j in range(xs.size):
            row[3 * j] = np.int32(min(max(r0 * a[j] + r1 * b[j] + r2 * c[j] + r3, zero), top))
            row[3 * j + 1] = np.int32(min(max(g0 * a[j] + g1 * b[j] + g2 * c[j] + g3, zero), top))
            row[3 * j + 2] = np.int32(min(max(b0 * a[j] + b1 * b[j] + b2 * c[j] + b3, zero), top))
