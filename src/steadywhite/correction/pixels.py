"""Apply a `Correction` to an array."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from steadywhite._kernels.bands import in_bands
from steadywhite._kernels.compile import kernel, read_only
from steadywhite._kernels.simd import BYTES, LANES, PIXELS, below, load, next_channel, scale_bytes, store
from steadywhite.arrays import Array, Floats
from steadywhite.color.curves import LINEAR, Curve
from steadywhite.correction.highlights import kept_highlight, stored_ramp
from steadywhite.correction.value import Correction
from steadywhite.pixels.curve_tables import curve_table, interpolated
from steadywhite.pixels.encoding import KERNEL_TYPES, TABLE_TYPES, decoding_table, row_chunks
from steadywhite.pixels.picture import Picture

_Ramp = tuple[np.float32, np.float32, np.float32]


def apply(correction: Correction, picture: Picture, *, in_place: bool = False) -> Array:
    """Corrected pixels of the picture's type and shape. Clipped highlights stay white."""
    pixels, gains = picture.pixels, correction.gains
    if gains is None or correction.gain_map is not None or correction.behind_tone_curve:
        return _apply_in_linear(picture, correction.curve, _change_of(correction, picture), in_place)
    if (
        picture.encoding.curve == LINEAR
        and pixels.dtype in KERNEL_TYPES
        and picture.width >= PIXELS
        and not in_place
    ):
        rows = np.empty_like(picture.rows)
        work = partial(_scale_rows, picture.rows, *_scaling(picture, gains), _ramp(picture), rows)
        in_bands(work, picture.height, 3 * picture.width)
        return rows.reshape(pixels.shape)
    if pixels.dtype in TABLE_TYPES and pixels.size > 256**pixels.itemsize:
        out = pixels if in_place else np.empty(pixels.shape, pixels.dtype)
        work = partial(_look_up_rows, read_only(pixels), _tables(picture, gains), _ramp(picture), out)
        in_bands(work, picture.height, 6 * picture.width)
        return out
    row = np.tile(gains, picture.width).reshape(-1, 3)
    return _apply_in_linear(
        picture, correction.curve, lambda light, _: light * row.astype(light.dtype), in_place
    )


def _change_of(correction: Correction, picture: Picture) -> Callable[[Floats, slice], Floats]:
    def mixed(light: Floats, rows: slice) -> Floats:
        return light.reshape(-1, 3) @ correction.matrix.T.astype(light.dtype)

    if correction.gain_map is None:
        return mixed
    from steadywhite.correction.gain_maps import StretchedMap

    gains = StretchedMap(correction.gain_map, picture.height, picture.width)
    return lambda light, rows: mixed(light * gains[rows], rows)


def _apply_in_linear(
    picture: Picture, curve: Curve, change: Callable[[Floats, slice], Floats], in_place: bool
) -> Array:
    """Any correction: `change(light, rows)` maps the linear light of some rows. Slower than gains."""
    pixels, encoding = picture.pixels, replace(picture.encoding, curve=curve)
    out = pixels if in_place else np.empty(pixels.shape, pixels.dtype)
    wider = np.dtype(np.float32 if pixels.itemsize <= 2 else np.float64)
    working = pixels.dtype if pixels.dtype in KERNEL_TYPES else wider
    # Double precision is encoded exactly, before the kernel. The kernel encodes the rest from a table.
    exact = working == np.float64
    table = curve_table(LINEAR if exact else encoding.curve, encodes=True)
    levels = (1.0, 0.0) if exact else (encoding.span, encoding.black)
    low, slope, half = _ramp(picture)
    ramp = (low, slope, half if working.kind == "u" else np.float32(0))

    def correct_band(start: int, stop: int) -> None:
        for rows in row_chunks(start, stop, 3 * picture.width):
            before = pixels[rows].astype(working, order="C")
            with np.errstate(all="ignore"):
                light = change(encoding.decode(before), rows)
                light = encoding.encode(light) if exact else light.astype(np.float32, copy=False)
                _store(light.ravel(), table, *levels, *_limits(picture), ramp, before.reshape(-1))
                out[rows] = np.rint(before) if half and working.kind == "f" else before

    in_bands(correct_band, picture.height, 60 * picture.width)
    return out


@kernel
def _store(
    light: Array,
    table: Array,
    span: float,
    black: float,
    lowest: float,
    highest: float,
    ramp: _Ramp,
    pixels: Array,
) -> None:
    """Replace flat pixels with their corrected light: encoded, limited, and with highlights kept."""
    low, slope, half = ramp
    for i in range(light.size):
        value = (interpolated(table, np.float32(light[i])) if table.size else light[i]) * span + black
        light[i] = lowest if value < lowest else highest if value > highest else value
    for x in range(light.size // 3):
        r, g, b = pixels[3 * x], pixels[3 * x + 1], pixels[3 * x + 2]
        new_r, new_g, new_b = light[3 * x], light[3 * x + 1], light[3 * x + 2]
        if max(r, g, b) > low:
            top = max(new_r, new_g, new_b)
            new_r = kept_highlight(light.dtype.type(r), new_r, top, low, slope)
            new_g = kept_highlight(light.dtype.type(g), new_g, top, low, slope)
            new_b = kept_highlight(light.dtype.type(b), new_b, top, low, slope)
        pixels[3 * x], pixels[3 * x + 1], pixels[3 * x + 2] = new_r + half, new_g + half, new_b + half


def _limits(picture: Picture) -> tuple[float, float]:
    dtype, white = picture.pixels.dtype, picture.encoding.white
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    return float(limits.min), min(np.inf if white is None else white, float(limits.max))


def _ramp(picture: Picture) -> _Ramp:
    half = np.float32(0 if picture.pixels.dtype.kind == "f" else 0.5)
    if picture.encoding.white is None:
        return np.float32(np.inf), np.float32(0), half
    return *stored_ramp(picture.encoding), half


def _scaling(picture: Picture, gains: Floats) -> tuple[Array, np.float32, np.float32]:
    encoding = picture.encoding
    pattern = np.array(gains.tolist() * PIXELS, np.float32)
    return (
        pattern,
        np.float32(encoding.black),
        np.float32(np.inf if encoding.white is None else encoding.white),
    )


def _tables(picture: Picture, gains: Floats) -> Array:
    encoding = picture.encoding
    light = gains.astype(np.float32)[:, None] * decoding_table(encoding, picture.pixels.dtype)
    return np.rint(np.clip(encoding.encode(light), *_limits(picture))).astype(picture.pixels.dtype)


@kernel
def _scale_rows(
    rows: Array,
    gains: Array,
    black: np.float32,
    white: np.float32,
    ramp: _Ramp,
    out: Array,
    start: int,
    stop: int,
) -> None:
    (low, slope, half), gain, length = ramp, load(gains, 0), rows.shape[1]
    offset, fixed_gains = black + half - gain * black, np.empty(BYTES, np.uint16)
    for i in range(BYTES):
        fixed_gains[i] = gains[i % 3] * 4096 + 0.5
    plain_bytes = rows.itemsize == 1 and black == 0 and white == 255 and gains.max() < 15
    for y in range(start, stop):
        source, target = rows[y], out[y]
        for block in range(0, length, BYTES):
            # Only highlights need floats.
            whole = plain_bytes and block + BYTES <= length
            if whole and not scale_bytes(source, fixed_gains, target, block, np.uint8(low)):
                continue
            for first in range(block, min(block + BYTES, length), LANES):
                i = min(first, length - LANES)
                before = load(source, i)
                bright = below(low, before)
                if whole and not bright:
                    continue
                after = min(before * gain + offset, white + half)
                if bright:
                    turned = next_channel(after)
                    top = max(max(after, turned), next_channel(turned))
                    after = kept_highlight(before + half, after, top, low + half, slope)
                store(target, i, after)


@kernel
def _look_up_rows(pixels: Array, tables: Array, ramp: _Ramp, out: Array, start: int, stop: int) -> None:
    """Table lookups do not vectorise, so any strides will do, and `out` may be `pixels`."""
    (low, slope, half), red, green, blue = ramp, tables[0], tables[1], tables[2]
    safe = int(min(float(low), len(red)))
    for y in range(start, stop):
        source, target = pixels[y], out[y]
        for x in range(len(source)):
            r, g, b = source[x, 0], source[x, 1], source[x, 2]
            new_r, new_g, new_b = red[r], green[g], blue[b]
            target[x, 0], target[x, 1], target[x, 2] = new_r, new_g, new_b
            if max(r, g, b) > safe:
                top = np.float32(max(new_r, new_g, new_b))
                target[x, 0] = kept_highlight(np.float32(r), np.float32(new_r), top, low, slope) + half
                target[x, 1] = kept_highlight(np.float32(g), np.float32(new_g), top, low, slope) + half
                target[x, 2] = kept_highlight(np.float32(b), np.float32(new_b), top, low, slope) + half
