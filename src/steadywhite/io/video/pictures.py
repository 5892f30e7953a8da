"""Frames as RGB pictures."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from steadywhite._kernels.bands import in_bands
from steadywhite._kernels.compile import kernel, read_only
from steadywhite.arrays import Array
from steadywhite.io.video.reader import read_planes
from steadywhite.io.video.settings import WHOLE, Span
from steadywhite.io.video.side_data import as_shown
from steadywhite.pixels.picture import Picture
from steadywhite.pixels.planes import Planes


def read_pictures(path: Path, max_side: int | None = None, span: Span = WHOLE) -> Iterator[Picture]:
    """Each frame of a video in its own colour space, the right way up. `max_side` picks pixels evenly."""
    return map(picture_of, read_planes(path, max_side, span))


def picture_of(planes: Planes) -> Picture:
    codes = tuple(map(read_only, planes.codes))
    height, dtype = len(codes[0]), codes[0].dtype
    out, top = np.empty((height, 3 * planes.width), dtype), np.iinfo(dtype).max
    to_rgb = (planes.coding.to_rgb * top).astype(np.float32)
    rows = planes.chroma_rows(np.arange(height))
    in_bands(
        partial(_to_rgb, codes, rows, planes.across, to_rgb, np.float32(top), out), height, 3 * planes.width
    )
    return Picture(as_shown(out.reshape(height, -1, 3), planes.display_matrix), planes.coding.space)


@kernel
def _to_rgb(
    codes: tuple[Array, ...],
    chroma_rows: Array,
    across: int,
    to_rgb: Array,
    top: np.float32,
    out: Array,
    start: int,
    stop: int,
) -> None:
    width, half, zero = out.shape[1] // 3, np.float32(0.5), np.float32(0)
    cb, cr = np.empty(width, np.float32), np.empty(width, np.float32)
    r0, r1, r2, r3 = to_rgb[0, 0], to_rgb[0, 1], to_rgb[0, 2], to_rgb[0, 3] + half
    g0, g1, g2, g3 = to_rgb[1, 0], to_rgb[1, 1], to_rgb[1, 2], to_rgb[1, 3] + half
    b0, b1, b2, b3 = to_rgb[2, 0], to_rgb[2, 1], to_rgb[2, 2], to_rgb[2, 3] + half
    for y in range(start, stop):
        luma, second, third, row = codes[0][y], codes[1][chroma_rows[y]], codes[2][chroma_rows[y]], out[y]
        if across:
            for x in range(width):
                cb[x], cr[x] = second[x // 2], third[x // 2]
        else:
            for x in range(width):
                cb[x], cr[x] = second[x], third[x]
        for x in range(width):
            level = np.float32(luma[x])
            row[3 * x] = np.int32(min(max(r0 * level + r1 * cb[x] + r2 * cr[x] + r3, zero), top))
            row[3 * x + 1] = np.int32(min(max(g0 * level + g1 * cb[x] + g2 * cr[x] + g3, zero), top))
            row[3 * x + 2] = np.int32(min(max(b0 * level + b1 * cb[x] + b2 * cr[x] + b3, zero), top))
