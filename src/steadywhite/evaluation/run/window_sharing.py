"""An edge-based method on all 25 windows, with the answers of 25 runs for a fraction of their work.

A window's response is the frame's own, except within a filter's reach of the window's sides and of masked
pixels, which each window fills for itself. So the frame is filtered once and its norm taken tile by tile.
A window's norm then joins those of the tiles that it shares, and of the strips that it must filter anew.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from steadywhite._kernels.compile import kernel, read_only
from steadywhite._kernels.simd import LANES
from steadywhite.arrays import Array, Floats
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.classical.edge_based import EdgeBased
from steadywhite.estimators.classical.minkowski import count_row, counted_scratch, total_norm, weighted_norm
from steadywhite.evaluation.metrics.boxes import Box, window_boxes
from steadywhite.pixels.filters import gaussian_taps, response, response_rows
from steadywhite.pixels.picture import Picture

# Below this share of the picture's level a response may be rounding error, which the method itself judges.
_FAINT = 1e-5


class _Plan(NamedTuple):
    """The edges of the tiles; and for each window, its runs of tiles and its own strips, as N x 4 boxes."""

    ys: Array
    xs: Array
    tiles: list[Array]
    strips: list[Array]


class SharedNorms:
    """Call it with the number of a window, and the window."""

    def __init__(self, estimator: EdgeBased, frame: Picture) -> None:
        self.estimator, self.p = estimator, float(estimator.p)
        self.radius, self.taps = math.floor(3 * estimator.sigma + 0.5), gaussian_taps(estimator.sigma)
        self.fills = bool(estimator.sigma) and not estimator.authors
        hole = frame.shared("hole", lambda: _hole(frame)) if self.fills else None
        self.plan = _plan(frame.height, frame.width, self.radius, estimator.margin, hole)
        self.boxes = window_boxes(frame.height, frame.width)
        self.counted = frame.shared("counted", lambda: _counted(frame.states, frame.weight_rows))
        # The shared tiles are out of the reach of masked pixels, so the frame needs no filling.
        whole = response(frame.linear, self.taps, estimator.order) if estimator.sigma else frame.linear
        self.tiles = _tile_norms(read_only(whole), self.counted, self.plan.ys, self.plan.xs, self.p)
        self.faintest = 0.0
        if estimator.order == 2:
            most = float(self.counted.sum()) * 2 + frame.height * frame.width
            self.faintest = _FAINT / estimator.sigma**2 * float(frame.linear.max()) * most ** (1 / self.p)

    def __call__(self, number: int, window: Picture) -> Floats | None:
        """None where the method must be asked after all."""
        strips, box = self.plan.strips[number], self.boxes[number]
        norms = _gathered(self.tiles, self.plan.tiles[number], len(strips))
        if len(strips):
            light, order = window.filled if self.fills else window.linear, self.estimator.order
            _strip_norms(
                light, self.counted, box.top, box.left, strips, self.radius, self.taps, order, self.p, norms
            )
        # The norm of the parts' norms is the norm of the whole.
        norm = norms.sum(axis=0) if self.p == 1 else total_norm(norms, np.ones_like(norms), self.p)
        return norm / math.hypot(*norm) if self.faintest < max(norm) < math.inf else None


def windowed(picture: Picture, estimator: Estimator) -> Picture:
    """The picture that the windows are cut from.

    The edge-based methods get it at their working size, as in the paper, so that sigma covers the same part
    of the scene in every window.
    """
    return picture.within(estimator.max_side) if isinstance(estimator, EdgeBased) else picture


def shortcut(estimator: Estimator, frame: Picture) -> SharedNorms | None:
    """A quicker way to the same estimates of the frame's windows, if the method has one."""
    return SharedNorms(estimator, frame) if type(estimator) is EdgeBased else None


def _hole(frame: Picture) -> tuple[Box, bool] | None:
    """The box around all masked pixels, and whether they fill it."""
    if not frame.has_masked:
        return None
    ys, xs = (np.flatnonzero(~frame.valid.all(axis=axis)).tolist() for axis in (1, 0))
    box = Box(ys[0], ys[-1] + 1, xs[0], xs[-1] + 1)
    return box, not frame.valid[box.top : box.bottom, box.left : box.right].any()


@lru_cache(maxsize=32)
def _plan(height: int, width: int, radius: int, margin: int, hole: tuple[Box, bool] | None) -> _Plan:
    frame, shared, own = Box(0, height, 0, width), [], []
    for window in window_boxes(height, width):
        counted = window.grown(-margin)
        # At a side of the frame, the window repeats the same edge pixels as the frame does.
        sides = zip(window, frame, counted, window.grown(-radius), strict=True)
        core = counted & Box(*(near if side == edge else far for side, edge, near, far in sides))
        tiles, strips = core.without(None), counted.without(core)
        if hole is not None:
            box, is_solid = hole
            tiles = core.without(box.grown(radius))
            strips += (core & box.grown(radius)).without(None)
            strips = [part for strip in strips for part in strip.without(box if is_solid else None)]
        shared.append(np.array(tiles, np.int64).reshape(-1, 4))
        own.append(np.array(strips, np.int64).reshape(-1, 4) - np.repeat([window.top, window.left], 2))
    ys, xs = (np.union1d(np.concatenate(shared)[:, pair], [0]) for pair in ([0, 1], [2, 3]))
    runs = [np.hstack([np.searchsorted(ys, b[:, :2]), np.searchsorted(xs, b[:, 2:])]) for b in shared]
    return _Plan(ys, xs, runs, own)


@kernel
def _counted(states: Array, weights: Array) -> Array:
    counted, scratch = np.zeros(states.shape, np.float32), counted_scratch(states, weights)
    for y in range(1, len(states) - 1):
        count_row(states, weights, y, 1, scratch)
        for x in range(states.shape[1]):
            counted[y, x] = scratch[0][x] * (weights[y, x] if weights.size else np.float32(1))
    return counted


@kernel
def _cut(image: Array, channels: int, top: int, bottom: int, left: int, right: int, turned: bool) -> Array:
    """A copy of a box of an H x (W channels) image; `turned` makes its columns the rows."""
    height, width, step = bottom - top, right - left, np.uint64(channels)
    if not turned:
        out = np.empty((height, width * channels), np.float32)
        for y in range(height):
            source, target = image[top + y, left * channels :], out[y]
            for i in range(target.size):
                target[i] = source[i]
        return out
    out = np.empty((width, height * channels), np.float32)
    for y in range(height):
        source, at = image[top + y, left * channels :], np.uint64(y) * step
        for x in range(np.uint64(width)):
            out[x, at] = source[x * step]
            if channels == 3:
                out[x, at + np.uint64(1)] = source[x * step + np.uint64(1)]
                out[x, at + np.uint64(2)] = source[x * step + np.uint64(2)]
    return out


@kernel
def _tile_norms(whole: Array, counted: Array, ys: Array, xs: Array, p: float) -> Array:
    norms, rows = np.zeros((len(ys) - 1, len(xs) - 1, 3)), whole.reshape(len(whole), -1)
    for i in range(len(ys) - 1):
        for j in range(len(xs) - 1):
            values = _cut(rows, 3, ys[i], ys[i + 1], xs[j], xs[j + 1], False)
            norms[i, j] = weighted_norm(
                values, _cut(counted, 1, ys[i], ys[i + 1], xs[j], xs[j + 1], False), p
            )
    return norms


@kernel
def _gathered(tiles: Array, runs: Array, room: int) -> Array:
    """The norms of the tiles in the runs, after `room` empty rows, and before one."""
    norms = np.zeros((room + 1 + ((runs[:, 1] - runs[:, 0]) * (runs[:, 3] - runs[:, 2])).sum(), 3))
    for top, bottom, left, right in runs:
        for i in range(top, bottom):
            for j in range(left, right):
                norms[room, 0], norms[room, 1], norms[room, 2] = (
                    tiles[i, j, 0],
                    tiles[i, j, 1],
                    tiles[i, j, 2],
                )
                room += 1
    return norms


@kernel
def _strip_norms(
    light: Array,
    counted: Array,
    down: int,
    across: int,
    strips: Array,
    radius: int,
    taps: Array,
    order: int,
    p: float,
    norms: Array,
) -> None:
    """`light` is a window, which lies `down` and `across` in the frame's `counted`."""
    for number, (top, bottom, left, right) in enumerate(strips):
        # Every response is the same for a transposed picture, and filters are quick along long rows.
        turned = bottom - top > right - left
        weights = _cut(counted, 1, down + top, down + bottom, across + left, across + right, turned)
        y, x = max(0, top - radius), max(0, left - radius)
        y_end, x_end = min(light.shape[0], bottom + radius), min(light.shape[1], right + radius)
        rows = _cut(light.reshape(len(light), -1), 3, y, y_end, x, x_end, turned)
        first_row, first_column = (left - x, top - y) if turned else (top - y, left - x)
        source = rows.reshape(-1)
        if rows.shape[1] < LANES:
            source = np.concatenate((source, np.zeros(LANES, np.float32)))
        shape, out, last_row = (
            (len(rows), rows.shape[1] // 3, 3),
            np.empty_like(rows),
            first_row + len(weights),
        )
        response_rows(source, shape, taps, order, False, out, first_row, last_row)
        values = _cut(out, 3, first_row, last_row, first_column, first_column + weights.shape[1], False)
        norms[number] = weighted_norm(values, weights, p)
