"""Apply a `Correction` from YUV to YUV in one pass, with no RGB picture between.

For the pixels that share a chroma sample, the kernel finds how far their mean moves in RGB, and adds that
move to the stored codes. So a small correction makes a small change: nothing is resampled, and codes
outside the RGB cube are not clipped.
"""

from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from steadywhite._kernels.tracing import for_each_row
from steadywhite._kernels.vectors import Memory, Value, loop, maximum, minimum, when
from steadywhite.arrays import Array
from steadywhite.color.curves import Curve
from steadywhite.correction.highlights import Ramp, kept_highlights, stored_ramp
from steadywhite.correction.value import Correction
from steadywhite.pixels.blocks import BLOCK, CHANNELS, as_numbers, fitted, looked_up, on_curve, weighted_sum
from steadywhite.pixels.curve_tables import line_table
from steadywhite.pixels.encoding import Encoding
from steadywhite.pixels.planes import Planes

# RGB is counted in table steps, four to each 8-bit or 10-bit code.
_STEPS_8_BIT, _STEPS_DEEP = 1023, 4095
_STRIP = 128
_BAYER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]])
# Offsets within half a code, for chroma. Rounded alike, a flat wall would flip by a code at once,
# which is a degree of colour. The pattern is still, and coarse enough to survive encoding.
_DITHER = ((_BAYER.repeat(4, axis=0).repeat(4, axis=1) - 7.5) / 16).astype(np.float32)


class _Tables(NamedTuple):
    """From codes to steps (3 x 4), to light, through the matrix, to encoded RGB, and to codes (3 x 3)."""

    to_steps: Any
    light: Any
    matrix: Any
    encoding: Any
    from_steps: Any
    ramp: Any
    dither: Any


def apply_to_planes(correction: Correction, planes: Planes) -> None:
    """Correct writable planes in place. Clipped highlights stay white."""
    if correction.gain_map is not None or not all(plane.flags.writeable for plane in planes.codes):
        raise ValueError("planes must be writable, and take no gain map")
    coding, padded = planes.coding, planes.padded(BLOCK)
    steps = _STEPS_8_BIT if coding.bits == 8 else _STEPS_DEEP
    to_steps = coding.to_rgb * steps
    tables = _Tables(
        as_numbers(to_steps),
        _light_table(correction.curve, steps),
        as_numbers(correction.matrix),
        line_table(correction.curve, encodes=True),
        as_numbers(np.linalg.inv(to_steps[:, :3])),
        stored_ramp(Encoding(correction.space.curve, 0, steps)),
        _DITHER,
    )
    for_each_row(
        _correct_row,
        len(padded[1]),
        3 * planes.width,
        padded,
        len(padded[0]),
        padded[1].shape[1],
        tables,
        layout=(planes.across, planes.down, planes.fields),
        ranges=(steps, 2**coding.bits - 1),
        paler=correction.behind_tone_curve,
    )
    for plane, corrected, width in zip(planes.codes, padded, planes.widths, strict=True):
        if not np.may_share_memory(plane, corrected):
            plane[:, :width] = corrected[:, :width]


@lru_cache(maxsize=8)
def _light_table(curve: Curve, steps: int) -> Array:
    return curve.decode(np.linspace(0, 1, steps + 1)).astype(np.float32)


def _correct_row(
    row: Value,
    planes: tuple[Memory, Memory, Memory],
    height: Value,
    width: Value,
    tables: _Tables,
    *,
    layout: tuple[int, int, bool],
    ranges: tuple[int, int],
    paler: bool,
) -> None:
    """`row` and `width` count chroma samples. Short loops over a strip keep the processor busy."""
    (across, down, fields), (last, top) = layout, ranges
    upper = (row >> 1 << 2) + (row & 1) if fields else row << down
    ys = [minimum(upper + offset, height - 1) for offset in ((0, 2) if fields else range(1 << down))]
    lumas, chromas = [planes[0][y] for y in ys], [plane[row] for plane in planes[1:]]
    steps, lifts = Memory.scratch(np.int32, 3, _STRIP), Memory.scratch(np.float32, _STRIP)
    light, moves = (Memory.scratch(np.float32, 3, _STRIP) for _ in range(2))
    with loop(0, width, _STRIP) as left:
        count = minimum(width - left, _STRIP)
        with loop(0, count, BLOCK) as i:
            codes = [part for luma in lumas for part in _load_luma(luma, left + i, across)]
            mean = sum(codes[1:], codes[0]).astype(np.float32) * (1 / len(codes))
            # How many steps the brightest of the pixels lies above their mean.
            lifts[i:] = (reduce(maximum, codes).astype(np.float32) - mean) * tables.to_steps[0][0]
            yuv = [mean, *(chroma[left + i :].load(BLOCK).astype(np.float32) for chroma in chromas)]
            for c in CHANNELS:
                exact = weighted_sum(tables.to_steps[c], yuv) + (tables.to_steps[c][3] + 0.5)
                steps[c, i:] = fitted(exact, steps.dtype, last)
        with loop(0, count, BLOCK) as i:
            decoded = [looked_up(tables.light, steps[c, i:].view(np.uint32)) for c in CHANNELS]
            for c in CHANNELS:
                light[c, i:] = weighted_sum(tables.matrix[c], decoded)
        with loop(0, count, BLOCK) as i:
            before = [steps[c, i:].load(BLOCK).astype(np.float32) for c in CHANNELS]
            for c in CHANNELS:
                encoded = on_curve(tables.encoding, light[c, i:], light[c, i:].load(BLOCK))
                moves[c, i:] = minimum(maximum(encoded, 0), 1) * last - before[c]
            _keep_highlights(before, lifts[i:].load(BLOCK), last, tables.ramp, paler, moves[:, i:])
        with loop(0, count, BLOCK) as i:
            x, move = left + i, [moves[c, i:].load(BLOCK) for c in CHANNELS]
            shift, blue, red = (weighted_sum(tables.from_steps[c], move) + 0.5 for c in CHANNELS)
            dither = tables.dither[row & 15, x & 15 :].load(BLOCK)
            for chroma, change in zip(chromas, (blue + dither, red - dither), strict=True):
                chroma[x:] = fitted(chroma[x:].load(BLOCK).astype(np.float32) + change, chroma.dtype, top)
            _move_luma(lumas, x, across, shift, top)


def _keep_highlights(
    before: list[Value], lift: Value, last: int, ramp: Ramp, paler: bool, moves: Memory
) -> None:
    """Judged on the brightest pixel, so that thin white lettering stays white too."""
    with when((reduce(maximum, before) + lift > ramp.low).any()):
        old = [minimum(steps + lift, last) for steps in before]
        new = [minimum(old[c] + moves[c].load(BLOCK), last) for c in CHANNELS]
        for c, kept in enumerate(kept_highlights(old, new, ramp, paler=paler)):
            moves[c] = kept - old[c]


def _load_luma(luma: Memory, x: Value, across: int) -> list[Value]:
    """For a block of chroma samples: the code of each one's first pixel in this row, and of its second."""
    codes = luma[x << across :].load(BLOCK << across)
    if not across:
        return [codes.astype(np.int32)]
    pairs, bits = codes.view(f"u{2 * codes.dtype.itemsize}").astype(np.int32), 8 * codes.dtype.itemsize
    return [pairs & 2**bits - 1, pairs >> bits]


def _move_luma(lumas: list[Memory], x: Value, across: int, shift: Value, top: int) -> None:
    # Truncation rounds down only what is positive.
    whole = (shift + (top + 1)).astype(np.int32) - (top + 1)
    wide = np.dtype(np.int16 if top < 2**14 else np.int32)
    shifts = whole.astype(wide)[[lane >> across for lane in range(BLOCK << across)]]
    # All are read first, as the last row of an odd height is there twice.
    codes = [luma[x << across :].load(BLOCK << across).astype(wide) for luma in lumas]
    for luma, old in zip(lumas, codes, strict=True):
        luma[x << across :] = minimum(maximum(old + shifts, 0), top)
