"""Apply a linear-light matrix to stored pixels."""

from collections.abc import Callable
from functools import partial

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.color.curves import LINEAR
from steadywhite.pixels.encoding import TABLE_TYPES, Encoding, decoding_table, row_chunks
from steadywhite.pixels.highlights import keep_highlights, stored_ramp
from steadywhite.pixels.picture import Picture
from steadywhite.runtime.bands import in_bands
from steadywhite.runtime.kernels import kernel, read_only

_Ramp = tuple[np.float32, np.float32, np.float32]


def apply_matrix(picture: Picture, matrix: Floats) -> Array:
    """New pixels of the picture's type and shape. Clipped highlights stay white."""
    if np.abs(matrix - np.eye(3)).max() < 1e-9:
        return picture.pixels.copy()
    gains = matrix.diagonal()
    diagonal = np.count_nonzero(matrix) == 3
    if diagonal and picture.rows.dtype == picture.pixels.dtype:
        if picture.encoding.curve == LINEAR:
            return _in_rows(picture, _scale_rows, *_scaling(picture, gains))
        if picture.pixels.dtype in TABLE_TYPES and picture.rows.size > 3 * 256**picture.rows.itemsize:
            return _in_rows(picture, _look_up_rows, _tables(picture, gains))
    if diagonal:
        return apply_in_linear(picture, lambda light, _: light * gains.astype(light.dtype))
    return apply_in_linear(picture, lambda light, _: light @ matrix.T.astype(light.dtype))


def apply_in_linear(picture: Picture, change: Callable[[Floats, slice], Floats]) -> Array:
    """Any correction: `change(light, rows)` maps the linear light of some rows. Slower than gains."""
    pixels, encoding = picture.pixels, picture.encoding
    out = np.empty(pixels.shape, pixels.dtype)
    exact = np.float32 if pixels.dtype.itemsize <= 2 or pixels.dtype == np.float32 else np.float64
    low, slope, half = _ramp(picture)

    def correct_band(start: int, stop: int) -> None:
        for rows in row_chunks(start, stop, 3 * picture.width):
            before = pixels[rows].astype(exact, order="C")
            with np.errstate(all="ignore"):
                if pixels.dtype in TABLE_TYPES:
                    light = decoding_table(encoding, pixels.dtype).take(pixels[rows])
                else:
                    light = encoding.decode(before)
                after = np.clip(encoding.encode(change(light, rows)), *_limits(picture), order="C")
            if encoding.white is not None:
                keep_highlights(read_only(before.reshape(-1)), after.reshape(-1), low, slope, np.float32(0))
            out[rows] = np.rint(after) if half else after

    in_bands(correct_band, picture.height, 60 * picture.width)
    return out


def _limits(picture: Picture) -> tuple[float, float]:
    dtype, white = picture.pixels.dtype, picture.encoding.white
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    return float(limits.min), float(limits.max) if white is None else min(white, float(limits.max))


def _ramp(picture: Picture) -> _Ramp:
    half = np.float32(0 if picture.pixels.dtype.kind == "f" else 0.5)
    if picture.encoding.white is None:
        return np.float32(np.inf), np.float32(0), half
    return *stored_ramp(picture.encoding), half


def _in_rows(picture: Picture, correct_rows: Callable[..., None], *mapping: object) -> Array:
    out = np.empty_like(picture.rows)
    work = partial(correct_rows, picture.rows, *mapping, _ramp(picture), out)
    in_bands(work, picture.height, 3 * picture.width)
    return out.reshape(picture.pixels.shape)


def _scaling(picture: Picture, gains: Floats) -> tuple[Array, np.float32, np.float32, np.float32]:
    pattern = np.tile(gains.astype(np.float32), picture.width)
    lowest, highest = _limits(picture)
    return pattern, np.float32(picture.encoding.black), np.float32(lowest), np.float32(highest)


def _tables(picture: Picture, gains: Floats) -> Array:
    encoding: Encoding = picture.encoding
    light = gains.astype(np.float32)[:, None] * decoding_table(encoding, picture.pixels.dtype)
    return np.rint(np.clip(encoding.encode(light), *_limits(picture))).astype(picture.pixels.dtype)


@kernel
def _scale_rows(
    rows: Array,
    gains: Array,
    black: np.float32,
    lowest: np.float32,
    highest: np.float32,
    ramp: _Ramp,
    out: Array,
    start: int,
    stop: int,
) -> None:
    low, slope, half = ramp
    for y in range(start, stop):
        source, target = rows[y], out[y]
        for i in range(source.size):
            value = (np.float32(source[i]) - black) * gains[i] + (black + half)
            target[i] = lowest if value < lowest else highest if value > highest else value
        if slope:
            keep_highlights(source, target, low, slope, half)


@kernel
def _look_up_rows(rows: Array, tables: Array, ramp: _Ramp, out: Array, start: int, stop: int) -> None:
    red, green, blue = tables[0], tables[1], tables[2]
    for y in range(start, stop):
        source, target = rows[y], out[y]
        for x in range(source.size // 3):
            target[3 * x] = red[source[3 * x]]
            target[3 * x + 1] = green[source[3 * x + 1]]
            target[3 * x + 2] = blue[source[3 * x + 2]]
        keep_highlights(source, target, *ramp)
