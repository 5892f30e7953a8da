"""Correct a frame from YUV to YUV in one pass, with no RGB picture between.

The kernel finds how far each pixel's RGB moves, and adds that move to the stored codes. So a small
correction makes a small change: nothing is resampled, and codes outside the RGB cube are not clipped.
"""

from functools import cache, lru_cache, partial

import numpy as np
from av import VideoFrame

from steadywhite.arrays import Array, Floats
from steadywhite.color.curves import Curve
from steadywhite.media.video.coding import coding_of
from steadywhite.media.video.planes import planes_of, subsampling
from steadywhite.pixels.correction import changes_nothing
from steadywhite.pixels.encoding import Encoding
from steadywhite.pixels.highlights import kept_highlight, stored_ramp
from steadywhite.runtime.bands import in_bands
from steadywhite.runtime.kernels import kernel

# RGB is counted in table steps, four to each 8-bit or 10-bit code.
_STEPS_8_BIT, _STEPS_DEEP = 1023, 4095
_ROOT_STEPS = 16383
_DITHER_CELL = 4
_NO_MIX = np.empty((0, 3), np.float32)


def relight(frame: VideoFrame, matrix: Floats, curve: Curve) -> None:
    """Apply a linear-light matrix to a planar frame, in place. Clipped highlights stay white."""
    if changes_nothing(matrix):
        return
    # The decoder still predicts later frames from this one.
    frame.make_writable()
    coding = coding_of(frame)
    steps = _STEPS_8_BIT if coding.bits == 8 else _STEPS_DEEP
    light, from_root = _tables(curve, steps)
    if np.count_nonzero(matrix) == 3:
        corrected = curve.encode(np.minimum(matrix.diagonal().astype(np.float32)[:, None] * light, 1))
        tables, mix = corrected * np.float32(steps) - np.arange(steps + 1, dtype=np.float32), _NO_MIX
    else:
        tables, mix = light, matrix.astype(np.float32)
    to_rgb = coding.to_rgb * steps
    conversion = to_rgb.astype(np.float32), np.linalg.inv(to_rgb[:, :3]).astype(np.float32)
    planes, ramp = planes_of(frame), stored_ramp(Encoding(curve, 0, steps))
    layout = (frame.width, *subsampling(frame), np.float32(2**coding.bits - 1))
    work = partial(
        _relight_rows, planes, layout, *conversion, tables, mix, from_root, ramp, _dither(frame.width)
    )
    in_bands(work, len(planes[1]), 6 * frame.width)


@lru_cache(maxsize=4)
def _dither(width: int) -> Array:
    """Offsets within half a code, for the two chroma planes, that repeat downwards.

    Rounded alike, a whole flat wall would flip by a code at once, which is a degree of colour. The
    pattern is still, and so coarse that it survives encoding and costs few bits.
    """
    bayer = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]])
    rows, columns = np.arange(4 * _DITHER_CELL) // _DITHER_CELL, np.arange(width) // _DITHER_CELL % 4
    offsets = ((bayer[rows][:, columns] - 7.5) / 16).astype(np.float32)
    return np.stack([offsets, -offsets])


@cache
def _tables(curve: Curve, steps: int) -> tuple[Array, Array]:
    """The light of each step, as one row; and the step of each fourth root of light."""
    light = curve.decode(np.linspace(0, 1, steps + 1))
    from_root = steps * curve.encode(np.linspace(0, 1, _ROOT_STEPS + 1) ** 4)
    return light[None].astype(np.float32), from_root.astype(np.float32)


@kernel
def _relight_rows(
    planes: tuple[Array, Array, Array],
    layout: tuple[int, int, int, bool, np.float32],
    to_rgb: Array,
    from_rgb: Array,
    tables: Array,
    mix: Array,
    from_root: Array,
    ramp: tuple[np.float32, np.float32],
    dither: Array,
    start: int,
    stop: int,
) -> None:
    """`start` and `stop` count rows of chroma."""
    luma, (width, across, down, fields, top) = planes[0], layout
    padded = (((width - 1) >> across) + 1) << across
    tints, moves = np.empty((3, padded), np.float32), np.empty((3, width), np.float32)
    steps, sums = np.empty((3, width), np.uint16), np.empty((2, padded), np.float32)
    for row in range(start, stop):
        _spread_chroma(planes[1][row], planes[2][row], across, to_rgb, tints)
        sums[:] = 0
        count, peak = 0, 0
        for k in range(1 << down):
            y = row // 2 * 4 + row % 2 + 2 * k if fields else (row << down) + k
            if y >= len(luma):
                break
            peak = _find_steps(luma[y], tints, to_rgb, np.float32(tables.shape[1] - 1), steps)
            if mix.size:
                _mix(steps, tables[0], mix, from_root, moves)
            else:
                _look_up(steps, tables, moves)
            if peak > ramp[0]:
                _keep_highlights(steps, ramp[0], ramp[1], moves)
            _move_luma(moves, from_rgb, top, luma[y], sums[0], sums[1])
            count += 1
        for k in range(2):
            for x in range(width, padded):
                sums[k, x] = sums[k, width - 1]
            _move_chroma(
                sums[k],
                across,
                np.float32(1 / (count << across)),
                dither[k, row % dither.shape[1]],
                top,
                planes[k + 1][row],
            )


@kernel
def _spread_chroma(cb: Array, cr: Array, across: int, to_rgb: Array, tints: Array) -> None:
    for c in range(3):
        blue, red, offset, tint = to_rgb[c, 1], to_rgb[c, 2], to_rgb[c, 3] + np.float32(0.5), tints[c]
        if across == 1:
            for x in range(tint.size // 2):
                tint[2 * x] = tint[2 * x + 1] = blue * np.float32(cb[x]) + red * np.float32(cr[x]) + offset
        else:
            for x in range(tint.size):
                tint[x] = blue * np.float32(cb[x >> across]) + red * np.float32(cr[x >> across]) + offset


@kernel
def _find_steps(luma: Array, tints: Array, to_rgb: Array, last: np.float32, steps: Array) -> int:
    """Returns the highest step in the row."""
    peak = np.int32(0)
    for c in range(3):
        gain, tint, out = to_rgb[c, 0], tints[c], steps[c]
        for x in range(out.size):
            step = np.int32(
                min(max(np.int32(gain * np.float32(luma[x]) + tint[x]), np.int32(0)), np.int32(last))
            )
            out[x] = step
            peak = max(peak, step)
    return int(peak)


@kernel
def _look_up(steps: Array, tables: Array, moves: Array) -> None:
    for c in range(3):
        step, table, move = steps[c], tables[c], moves[c]
        for x in range(step.size):
            move[x] = table[step[x]]


@kernel
def _mix(steps: Array, light: Array, mix: Array, from_root: Array, moves: Array) -> None:
    for c in range(3):
        m0, m1, m2, move = mix[c, 0], mix[c, 1], mix[c, 2], moves[c]
        for x in range(move.size):
            move[x] = m0 * light[steps[0, x]] + m1 * light[steps[1, x]] + m2 * light[steps[2, x]]
        for x in range(move.size):
            root = np.sqrt(np.sqrt(min(max(move[x], np.float32(0)), np.float32(1))))
            move[x] = root * np.float32(_ROOT_STEPS) + np.float32(0.5)
        for x in range(move.size):
            move[x] = from_root[np.uint32(move[x])] - np.float32(steps[c, x])


@kernel
def _keep_highlights(steps: Array, low: np.float32, slope: np.float32, moves: Array) -> None:
    red, green, blue, move_red, move_green, move_blue = (
        steps[0],
        steps[1],
        steps[2],
        moves[0],
        moves[1],
        moves[2],
    )
    for x in range(red.size):
        r, g, b = np.float32(red[x]), np.float32(green[x]), np.float32(blue[x])
        new_r, new_g, new_b = r + move_red[x], g + move_green[x], b + move_blue[x]
        brightest = max(new_r, new_g, new_b)
        move_red[x] = kept_highlight(r, new_r, brightest, low, slope) - r
        move_green[x] = kept_highlight(g, new_g, brightest, low, slope) - g
        move_blue[x] = kept_highlight(b, new_b, brightest, low, slope) - b


@kernel
def _move_luma(moves: Array, from_rgb: Array, top: np.float32, luma: Array, cb: Array, cr: Array) -> None:
    """Also adds each pixel's move of chroma to `cb` and `cr`."""
    red, green, blue = moves[0], moves[1], moves[2]
    y0, y1, y2 = from_rgb[0, 0], from_rgb[0, 1], from_rgb[0, 2]
    b0, b1, b2 = from_rgb[1, 0], from_rgb[1, 1], from_rgb[1, 2]
    r0, r1, r2 = from_rgb[2, 0], from_rgb[2, 1], from_rgb[2, 2]
    for x in range(red.size):
        r, g, b = red[x], green[x], blue[x]
        luma[x] = _code(np.float32(luma[x]) + y0 * r + y1 * g + y2 * b, top)
        cb[x] += b0 * r + b1 * g + b2 * b
        cr[x] += r0 * r + r1 * g + r2 * b


@kernel
def _move_chroma(
    sums: Array, across: int, share: np.float32, dither: Array, top: np.float32, chroma: Array
) -> None:
    if across == 1:
        for x in range(sums.size // 2):
            chroma[x] = _code(
                np.float32(chroma[x]) + dither[x] + share * (sums[2 * x] + sums[2 * x + 1]), top
            )
        return
    for x in range(sums.size >> across):
        total = np.float32(0)
        for k in range(1 << across):
            total += sums[(x << across) + k]
        chroma[x] = _code(np.float32(chroma[x]) + dither[x] + share * total, top)


@kernel
def _code(value: np.float32, top: np.float32) -> np.int32:
    return np.int32(min(max(np.int32(value + np.float32(0.5)), np.int32(0)), np.int32(top)))
