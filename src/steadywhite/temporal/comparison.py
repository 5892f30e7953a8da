"""Whether two views show one scene, and by how much their light differs."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.temporal.chroma import DEGREE, EDITOR, both_readings
from steadywhite.temporal.motion import find_motion
from steadywhite.temporal.shifts import (
    FEWEST_POINTS,
    MISFIT,
    SURFACE_ERROR,
    Shift,
    closeness,
    common_shift,
    curve_evidence,
)
from steadywhite.temporal.view import View, texture_of

_ZOOMS = 1.09 ** np.arange(15)
# The correlation of a part with its place in the whole, and their likeness once they are aligned.
_FOUND, _ALIGNED = 0.5, 0.6
_FEWEST_PIXELS = 400
# A palette has this many cells a side, each of one degree, for each of three levels of brightness.
_CELLS, _REACH = 96, 24
# The overlap from which two palettes are those of one scene.
SAME_PALETTE = 0.8


@dataclass(frozen=True)
class PaletteMatch:
    """`shift` is 2 x 2, of log-chroma in both readings. `overlap` is 1 if the palettes then coincide."""

    shift: Floats
    overlap: float


def shift_between(first: View, second: View) -> Shift | None:
    """From the points that both show, if one is a closer or a shifted view of the other."""
    forward, backward = _best_place(first, second), _best_place(second, first)
    (score, placing), swapped = max(forward, backward, key=lambda found: found[0]), backward[0] > forward[0]
    if score < _FOUND:
        return None
    close, wide = (second, first) if swapped else (first, second)
    zoom, left, top = placing
    shrunk = _shrunk(close, zoom)
    height, width = shrunk.shape[:2]
    box = np.s_[max(top, 0) : top + height, max(left, 0) : left + width]
    wide_part = np.dstack([wide.colors[box], wide.grey[box], wide.trust[box]])
    close_part = shrunk[max(-top, 0) :, max(-left, 0) :][: wide_part.shape[0], : wide_part.shape[1]]
    views = [_view(part, first) for part in (close_part, wide_part)]
    return _aligned_shift(*(views[::-1] if swapped else views))


def _best_place(close: View, wide: View) -> tuple[float, tuple[float, int, int]]:
    """The correlation, and the zoom and corner at which one view lies in the other."""
    best = 0.0, (1.0, 0, 0)
    for zoom in _ZOOMS:
        grey = cv2.resize(close.grey, None, fx=1 / zoom, fy=1 / zoom, interpolation=cv2.INTER_AREA)
        top, left = (side // 6 for side in grey.shape)
        part = texture_of(grey)[0][top:-top, left:-left]
        if part.size < _FEWEST_PIXELS or np.greater(part.shape, wide.texture.shape).any():
            continue
        # A margin lets the two overlap only in part.
        down, across = (side // 3 for side in part.shape)
        whole = np.pad(wide.texture, ((down, down), (across, across)))
        energy = cv2.boxFilter(whole * whole, -1, part.shape[::-1], anchor=(0, 0), normalize=False)
        products = cv2.matchTemplate(whole, part, cv2.TM_CCORR)
        floor = 0.02 * part.size
        energy = np.abs(energy[: products.shape[0], : products.shape[1]]) + floor
        _, score, _, (x, y) = cv2.minMaxLoc(products / np.sqrt(energy * (float((part * part).sum()) + floor)))
        # A small part fits somewhere by chance more easily.
        if (score := score - 3 / part.size**0.5) > best[0]:
            best = score, (float(zoom), x - across - left, y - down - top)
    return best


def _shrunk(view: View, zoom: float) -> Floats:
    parts = view.colors, view.grey, view.trust
    return np.dstack(
        [cv2.resize(p, None, fx=1 / zoom, fy=1 / zoom, interpolation=cv2.INTER_AREA) for p in parts]
    )


def _view(layers: Floats, like: View) -> View:
    """At the size of another, as optical flow needs some room."""
    colors, grey, trust = (
        cv2.resize(np.ascontiguousarray(part), like.grey.shape[::-1])
        for part in (layers[..., :4], layers[..., 4].astype(np.uint8), layers[..., 5])
    )
    return View(grey, texture_of(grey)[0], np.asarray(colors), np.asarray(trust), like.space)


def _aligned_shift(first: View, second: View) -> Shift | None:
    motion = find_motion(first, second)
    found: Array = cv2.remap(second.colors, motion.targets, None, cv2.INTER_LINEAR, borderValue=(1, 1, 1, 1))
    variance = first.colors[..., 3] + found[..., 3]
    y, x = np.nonzero(variance < 1)
    if motion.likeness < _ALIGNED or y.size < 9 * FEWEST_POINTS:
        return None
    before, after = (both_readings(colors[y, x, :3].T, first.space) for colors in (first.colors, found))
    weights = first.trust[y, x] / (variance[y, x] + SURFACE_ERROR**2)
    quarters = 2 * (y > variance.shape[0] / 2) + (x > variance.shape[1] / 2)
    shift = common_shift(before, after, variance[y, x], weights, quarters)
    change, middle = shift.common[EDITOR, :, None], (before[EDITOR] + after[EDITOR]) / 2
    off = after[EDITOR] - before[EDITOR] - change
    fits = closeness(off, variance[y, x], MISFIT * change[:, 0])
    return replace(shift, curve=curve_evidence(off, change, middle, weights * fits))


def palette_of(view: View) -> Array:
    """For both readings, the square root of a histogram of chroma, at three levels of brightness."""
    usable = view.colors[..., 3] < 0.1**2
    colors = both_readings(view.colors[usable][:, :3].T, view.space)
    # Levels count from the picture's bright parts, so that its exposure does not matter.
    top = np.quantile(colors[EDITOR, 2], 0.95) if usable.any() else 0.0
    level = np.digitize(colors[EDITOR, 2] - top, (-1.6, -0.7))
    palettes = []
    for a, b in np.clip(colors[:, :2] / DEGREE + _CELLS / 2, 0, _CELLS - 1).astype(int):
        counts = np.bincount((a * _CELLS + b) * 3 + level, minlength=3 * _CELLS**2).reshape(_CELLS, _CELLS, 3)
        palettes.append(np.sqrt(cv2.GaussianBlur(counts.astype(np.float32) / max(a.size, 1), (0, 0), 0.8)))
    return np.array(palettes)


def match_palettes(first: Array, second: Array) -> PaletteMatch:
    """The shift that best lays the colours of one view on those of another, whatever their places."""
    shifts, overlaps = [], []
    for one, other in zip(first, second, strict=True):
        padded = np.pad(other, ((_REACH, _REACH), (_REACH, _REACH), (0, 0)))
        scores = cv2.matchTemplate(padded, one, cv2.TM_CCORR)
        peak = np.maximum(scores - 0.97 * scores.max(), 0) + 1e-12
        shifts.append([np.average(axis, weights=peak) - _REACH for axis in np.indices(peak.shape)])
        overlaps.append(float(scores.max()))
    return PaletteMatch(DEGREE * np.array(shifts), max(overlaps))
