"""Apply a `Correction` from YUV to YUV in one pass, with no RGB picture between.

For the pixels that share a chroma sample, the kernel finds how far their mean moves in RGB, and adds that
move to the stored codes. So a small correction makes a small change: nothing is resampled, and codes
outside the RGB cube are not clipped.
"""

from functools import cache, lru_cache, partial

import numpy as np

from steadywhite._kernels.bands import in_bands
from steadywhite._kernels.compile import inlined, kernel
from steadywhite.arrays import Array
from steadywhite.color.curves import Curve
from steadywhite.correction.highlights import kept_highlight, stored_ramp
from steadywhite.correction.value import Correction
from steadywhite.pixels.encoding import Encoding
from steadywhite.pixels.planes import Planes

# RGB is counted in table steps, four to each 8-bit or 10-bit code.
_STEPS_8_BIT, _STEPS_DEEP = 1023, 4095
_ROOT_STEPS = 16383
_DITHER_CELL = 4
_NO_MIX = np.empty((0, 3), np.float32)


def apply_to_planes(correction: Correction, planes: Planes) -> None:
    """Correct writable planes in place. Clipped highlights stay white."""
    matrix, curve, coding = correction.matrix, correction.curve, planes.coding
    steps = _STEPS_8_BIT if coding.bits == 8 else _STEPS_DEEP
    light, from_root = _tables(curve, steps)
    if np.count_nonzero(matrix) == 3:
        corrected = curve.encode(np.minimum(matrix.diagonal().astype(np.float32)[:, None] * light, 1))
        tables, mix = corrected * np.float32(steps) - np.arange(steps + 1, dtype=np.float32), _NO_MIX
    else:
        tables, mix = light, matrix.astype(np.float32)
    to_rgb = coding.to_rgb * steps
    conversion = to_rgb.astype(np.float32), np.linalg.inv(to_rgb[:, :3]).astype(np.float32)
    ramp = stored_ramp(Encoding(correction.space.curve, 0, steps))
    layout = (planes.width, planes.across, planes.down, planes.fields, np.float32(2**coding.bits - 1))
    work = partial(
        _correct_rows, planes.codes, layout, *conversion, tables, mix, from_root, ramp, _dither(planes.width)
    )
    in_bands(work, len(planes.codes[1]), 3 * planes.width)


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
def _correct_rows(
    planes: tuple[Array, ...],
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
    count, last = ((width - 1) >> across) + 1, np.int32(tables.shape[1] - 1)
    mean, lift, shift = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count, np.float32)
    steps, moves = np.empty((3, count), np.uint16), np.empty((3, count), np.float32)
    for row in range(start, stop):
        upper = row // 2 * 4 + row % 2 if fields else row << down
        lower = min(upper + (2 if fields else down), len(luma) - 1)
        _pool_luma(luma[upper], luma[lower], width, across, to_rgb[0, 0], mean, lift)
        peak = np.int32(0)
        for c in range(3):
            peak = max(
                peak, _find_steps(mean, lift, planes[1][row], planes[2][row], to_rgb[c], last, steps[c])
            )
        for c in range(3):
            if mix.size:
                _mix(steps, c, tables[0], mix[c], from_root, moves[c])
            else:
                _look_up(steps[c], tables[c], moves[c])
        if peak > ramp[0]:
            _keep_highlights(steps, lift, np.float32(last), ramp[0], ramp[1], moves)
        for k in range(2):
            _project(moves, from_rgb[k + 1], shift)
            _move_chroma(shift, dither[k, row % dither.shape[1]], top, planes[k + 1][row])
        _project(moves, from_rgb[0], shift)
        _move_luma(shift, width, across, top, luma[upper])
        if lower != upper:
            _move_luma(shift, width, across, top, luma[lower])


@inlined
def _pool_luma(
    upper: Array, lower: Array, width: int, across: int, gain: np.float32, mean: Array, lift: Array
) -> None:
    """`lift` is how many steps the brightest of the pixels lies above their mean."""
    pairs = width // 2 if across else 0
    for x in range(pairs):
        a, b, c, d = (
            np.int32(upper[2 * x]),
            np.int32(upper[2 * x + 1]),
            np.int32(lower[2 * x]),
            np.int32(lower[2 * x + 1]),
        )
        level = np.float32(np.int32(a + b + c + d)) * np.float32(0.25)
        mean[x], lift[x] = level, gain * (np.float32(max(a, b, c, d)) - level)
    upper, lower, mean, lift = upper[2 * pairs :], lower[2 * pairs :], mean[pairs:], lift[pairs:]
    for x in range(mean.size):
        first, second = np.float32(upper[x]), np.float32(lower[x])
        level = (first + second) * np.float32(0.5)
        mean[x], lift[x] = level, gain * (max(first, second) - level)


@inlined
def _find_steps(
    mean: Array, lift: Array, cb: Array, cr: Array, to_rgb: Array, last: np.int32, out: Array
) -> np.int32:
    """One channel of RGB. Returns the highest step of any pixel."""
    gain, blue, red, offset, peak = to_rgb[0], to_rgb[1], to_rgb[2], to_rgb[3] + np.float32(0.5), np.int32(0)
    for x in range(out.size):
        value = gain * mean[x] + blue * np.float32(cb[x]) + red * np.float32(cr[x]) + offset
        out[x] = min(max(np.int32(value), np.int32(0)), last)
        peak = max(peak, np.int32(value + lift[x]))
    return peak


@inlined
def _look_up(steps: Array, table: Array, move: Array) -> None:
    for x in range(steps.size):
        move[x] = table[steps[x]]


@inlined
def _mix(steps: Array, channel: int, light: Array, mix: Array, from_root: Array, move: Array) -> None:
    for x in range(move.size):
        move[x] = mix[0] * light[steps[0, x]] + mix[1] * light[steps[1, x]] + mix[2] * light[steps[2, x]]
    for x in range(move.size):
        root = np.sqrt(np.sqrt(min(max(move[x], np.float32(0)), np.float32(1))))
        move[x] = root * np.float32(_ROOT_STEPS) + np.float32(0.5)
    for x in range(move.size):
        move[x] = from_root[np.uint32(move[x])] - np.float32(steps[channel, x])


@inlined
def _keep_highlights(
    steps: Array, lift: Array, last: np.float32, low: np.float32, slope: np.float32, moves: Array
) -> None:
    """Judged on the brightest pixel, so that thin white lettering stays white too."""
    red, green, blue = steps[0], steps[1], steps[2]
    move_red, move_green, move_blue = moves[0], moves[1], moves[2]
    for x in range(red.size):
        r = min(np.float32(red[x]) + lift[x], last)
        g = min(np.float32(green[x]) + lift[x], last)
        b = min(np.float32(blue[x]) + lift[x], last)
        new_r, new_g, new_b = (
            min(r + move_red[x], last),
            min(g + move_green[x], last),
            min(b + move_blue[x], last),
        )
        brightest = max(new_r, new_g, new_b)
        move_red[x] = kept_highlight(r, new_r, brightest, low, slope) - r
        move_green[x] = kept_highlight(g, new_g, brightest, low, slope) - g
        move_blue[x] = kept_highlight(b, new_b, brightest, low, slope) - b


@inlined
def _project(moves: Array, from_rgb: Array, shift: Array) -> None:
    red, green, blue, r, g, b = moves[0], moves[1], moves[2], from_rgb[0], from_rgb[1], from_rgb[2]
    for x in range(shift.size):
        shift[x] = r * red[x] + g * green[x] + b * blue[x] + np.float32(0.5)


@inlined
def _move_chroma(shift: Array, dither: Array, top: np.float32, chroma: Array) -> None:
    for x in range(shift.size):
        chroma[x] = _code(np.float32(chroma[x]) + shift[x] + dither[x], top)


@inlined
def _move_luma(shift: Array, width: int, across: int, top: np.float32, luma: Array) -> None:
    pairs = width // 2 if across else 0
    for x in range(pairs):
        left, right = np.float32(luma[2 * x]) + shift[x], np.float32(luma[2 * x + 1]) + shift[x]
        luma[2 * x], luma[2 * x + 1] = _code(left, top), _code(right, top)
    luma, shift = luma[2 * pairs :], shift[pairs:]
    for x in range(shift.size):
        luma[x] = _code(np.float32(luma[x]) + shift[x], top)


@inlined
def _code(value: np.float32, top: np.float32) -> np.int32:
    return min(max(np.int32(value), np.int32(0)), np.int32(top))
