"""Apply a `Correction` to an array."""

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from steadywhite._kernels.bands import in_bands
from steadywhite._kernels.tracing import for_each_row
from steadywhite.arrays import Array, Floats
from steadywhite.color.curves import LINEAR
from steadywhite.correction.highlights import kept_highlights, stored_ramp
from steadywhite.correction.mixing import Steps, correct_row
from steadywhite.correction.scaling import scale_row, scaling_of
from steadywhite.correction.value import Correction
from steadywhite.pixels.blocks import BLOCK, as_numbers
from steadywhite.pixels.curve_tables import line_table, middle_table
from steadywhite.pixels.encoding import KERNEL_TYPES, TABLE_TYPES, Encoding, decoding_table, row_chunks
from steadywhite.pixels.picture import Picture

if TYPE_CHECKING:
    from steadywhite.correction.gain_maps import StretchedMap


def apply(correction: Correction, picture: Picture, *, in_place: bool = False) -> Array:
    """Corrected pixels of the picture's type and shape. Clipped highlights stay white."""
    pixels, height, width = picture.pixels, picture.height, picture.width
    if in_place and not pixels.flags.writeable:
        raise ValueError("a read-only array cannot be corrected in place")
    out = pixels if in_place else np.empty(pixels.shape, pixels.dtype)
    gains = None if correction.behind_tone_curve or correction.gain_map is not None else correction.gains
    ramp, paler = stored_ramp(picture.encoding), correction.behind_tone_curve
    if width < BLOCK or (pixels.itemsize > 2 and pixels.dtype != np.float32):
        _in_double_precision(correction, picture, out)
    elif gains is not None and correction.curve == LINEAR and pixels.dtype in KERNEL_TYPES and not in_place:
        packed = picture.rows.reshape(pixels.shape)
        for_each_row(scale_row, height, 3 * width, packed, out, width, scaling_of(picture, gains), ramp)
    elif gains is not None and pixels.dtype in TABLE_TYPES:
        for_each_row(
            correct_row, height, 6 * width, pixels, out, width, _by_tables(picture, gains), paler=paler
        )
    elif pixels.dtype in TABLE_TYPES or (
        pixels.dtype == np.float32 and picture.levels in ((0, 1), (0, None))
    ):
        for_each_row(
            correct_row,
            height,
            9 * width,
            pixels,
            out,
            width,
            _steps(correction, picture, _limits(picture, correction)),
            paler=paler,
        )
    else:
        _as_floats(correction, picture, out)
    return out


def _by_tables(picture: Picture, gains: Floats) -> Steps:
    """With gains alone, each channel's result depends on its own code."""
    encoding, dtype = picture.encoding, picture.pixels.dtype
    light = gains.astype(np.float32)[:, None] * decoding_table(encoding, dtype)
    tables = np.rint(np.clip(encoding.encode(light), *_limits(picture))).astype(dtype)
    return Steps(tables, None, None, None, None, stored_ramp(encoding), _bright(tables, encoding))


def _steps(correction: Correction, picture: Picture, limits: tuple[float, float]) -> Steps:
    encoding, dtype = replace(picture.encoding, curve=correction.curve), picture.pixels.dtype
    curved = correction.curve != LINEAR
    # Gains leave the other channels of a pixel alone where one is not finite.
    matrix = as_numbers(correction.matrix if correction.gains is None else correction.gains)
    if dtype in TABLE_TYPES:
        decoding: Array | None = np.broadcast_to(decoding_table(encoding, dtype), (3, 256**dtype.itemsize))
        bright = _bright(np.asarray(decoding), picture.encoding)
    else:
        decoding, bright = line_table(encoding.curve, encodes=False) if curved else None, None
    if dtype == np.uint8:
        table: object = _byte_tables(encoding, limits)
    else:
        table = line_table(encoding.curve, encodes=True) if curved else None
    levels = (float(encoding.span), float(encoding.black), *limits)
    return Steps(
        decoding, _gain_map(correction, picture), matrix, table, levels, stored_ramp(picture.encoding), bright
    )


@lru_cache(maxsize=16)
def _byte_tables(encoding: Encoding, limits: tuple[float, float]) -> tuple[Array, Array]:
    unrounded = middle_table(lambda light: np.clip(encoding.encode(light), *limits))
    return np.rint(unrounded).astype(np.uint8), unrounded


def _bright(tables: Array, encoding: Encoding) -> tuple[float, ...] | None:
    ramp = stored_ramp(encoding)
    return ramp and tuple(map(float, tables[:, min(max(int(ramp.low) + 1, 0), tables.shape[1] - 1)]))


def _gain_map(correction: Correction, picture: Picture) -> "StretchedMap | None":
    if correction.gain_map is None:
        return None
    from steadywhite.correction.gain_maps import stretched

    return stretched(correction.gain_map, picture.height, picture.width)


def _limits(picture: Picture, correction: Correction | None = None) -> tuple[float, float]:
    """The least and the greatest value to store. Floats for a display are not mixed to below black."""
    dtype, (black, white) = picture.pixels.dtype, picture.levels
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    mixes = correction is not None and correction.gains is None
    floored = mixes and dtype.kind == "f" and white is not None and picture.space.is_standard_range
    return black if floored else float(limits.min), min(np.inf if white is None else white, float(limits.max))


def _as_floats(correction: Correction, picture: Picture, out: Array) -> None:
    """Any other short type, or levels: some rows at a time go through the kernel as float32 from 0 to 1."""
    (black, white), span, width = picture.levels, picture.encoding.span, picture.width
    shape = np.broadcast_to(np.float32(0), picture.pixels.shape)
    least, greatest = ((limit - black) / span for limit in _limits(picture, correction))
    scaled = Picture(shape, picture.space, levels=(0, None if white is None else 1))
    steps = _steps(correction, scaled, (least, greatest))

    def correct_band(start: int, stop: int) -> None:
        for rows in row_chunks(start, stop, width):
            part = (picture.pixels[rows].astype(np.float32, order="C") - np.float32(black)) / np.float32(span)
            own = steps._replace(gain_map=steps.gain_map and steps.gain_map.of(rows))
            for_each_row(
                correct_row, len(part), 0, part, part, width, own, paler=correction.behind_tone_curve
            )
            part = np.clip(part * np.float32(span) + np.float32(black), *_limits(picture))
            out[rows] = part if out.dtype.kind == "f" else np.rint(part)

    in_bands(correct_band, picture.height, 30 * width)


def _in_double_precision(correction: Correction, picture: Picture, out: Array) -> None:
    """The exact curves, in NumPy."""
    encoding, ramp = replace(picture.encoding, curve=correction.curve), stored_ramp(picture.encoding)
    gain_map, gains = _gain_map(correction, picture), correction.gains

    def correct_band(start: int, stop: int) -> None:
        for rows in row_chunks(start, stop, 3 * picture.width):
            before = picture.pixels[rows].astype(np.float64)
            with np.errstate(all="ignore"):
                light = encoding.decode(before) * (gain_map.of(rows).gains() if gain_map else 1)
                light = light @ correction.matrix.T if gains is None else light * gains
                after = np.clip(encoding.encode(light), *_limits(picture, correction))
                if ramp:
                    bright = (before > ramp.low).any(axis=2) & ~np.isnan(after).any(axis=2)
                    kept = kept_highlights(
                        list(before[bright].T),
                        list(after[bright].T),
                        ramp,
                        paler=correction.behind_tone_curve,
                    )
                    after[bright] = np.transpose(kept)
                out[rows] = after if out.dtype.kind == "f" else np.rint(after)

    in_bands(correct_band, picture.height, 60 * picture.width)
