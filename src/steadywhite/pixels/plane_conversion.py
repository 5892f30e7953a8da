"""From planes of codes to RGB pixels."""

import numpy as np

from steadywhite._kernels.tracing import for_each_row
from steadywhite._kernels.vectors import Memory, Value, loop
from steadywhite.arrays import Array
from steadywhite.pixels.blocks import BLOCK, CHANNELS, as_numbers, store_pixels, weighted_sum
from steadywhite.pixels.planes import Planes


def to_rgb(planes: Planes) -> Array:
    codes, height = planes.padded(BLOCK), len(planes.codes[0])
    width, dtype = codes[0].shape[1], codes[0].dtype
    matrix = as_numbers(planes.coding.to_rgb * np.iinfo(dtype).max)
    out, chroma_rows = np.empty((height, width, 3), dtype), planes.chroma_rows(np.arange(height))
    for_each_row(
        _convert_row, height, 3 * width, codes, chroma_rows, matrix, out, width, across=planes.across
    )
    return np.ascontiguousarray(out[:, : planes.width])


def _convert_row(
    y: Value,
    codes: tuple[Memory, ...],
    chroma_rows: Memory,
    matrix: tuple[tuple[Value, ...], ...],
    out: Memory,
    width: Value,
    *,
    across: int,
) -> None:
    luma, chromas = codes[0][y], [plane[chroma_rows[y]] for plane in codes[1:]]
    repeated = [lane >> across for lane in range(BLOCK)]
    with loop(0, width, BLOCK) as x:
        stored = [
            luma[x:].load(BLOCK),
            *(row[x >> across :].load(BLOCK >> across)[repeated] for row in chromas),
        ]
        yuv = [values.astype(np.float32) for values in stored]
        store_pixels(out[y, x:], [weighted_sum(matrix[c], yuv) + (matrix[c][3] + 0.5) for c in CHANNELS])
