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
from steadywhite.temporal.view import UNUSABLE, View, texture_of

# A feature's match must be this much nearer than its next best, and so many must fit one mapping.
_CLEARLY, _FEWEST_FEATURES, _LARGEST_ZOOM = 0.85, 6, 4.0
# A logo may be all that two scenes share. So the whole overlap must be this alike, and this much of it
# must shift together.
_ALIGNED, _FITTING = 0.3, 0.4
# A palette has this many cells a side, each of one degree, for each of three levels of brightness.
_CELLS, _REACH = 96, 24


@dataclass(frozen=True)
class PaletteMatch:
    """`shift` is 2 x 2, of log-chroma in both readings. `overlap` is 1 if the palettes then coincide."""

    shift: Floats
    overlap: float


def shift_between(first: View, second: View) -> Shift | None:
    """From the points that both show, if one is a closer, shifted or turned view of the other."""
    if (mapping := _mapping(first, second)) is None:
        return None
    if np.hypot(*mapping[0, :2]) <= 1:
        return _aligned_shift(*_overlaid(first, second, mapping))
    return _aligned_shift(*_overlaid(second, first, cv2.invertAffineTransform(mapping))[::-1])


def _mapping(first: View, second: View) -> Array | None:
    """2 x 3, from places in one view to those in the other."""
    (places, looks), (other_places, other_looks) = first.features, second.features
    if min(len(places), len(other_places)) < _FEWEST_FEATURES:
        return None
    nearest = cv2.BFMatcher().knnMatch(looks, other_looks, k=2)
    pairs = {
        best.trainIdx: best.queryIdx for best, rival in nearest if best.distance < _CLEARLY * rival.distance
    }
    if len(pairs) < _FEWEST_FEATURES:
        return None
    mapping, fitting = cv2.estimateAffinePartial2D(
        places[list(pairs.values())], other_places[list(pairs)], ransacReprojThreshold=2
    )
    found = mapping is not None and fitting.sum() >= _FEWEST_FEATURES
    return mapping if found and 1 / _LARGEST_ZOOM < np.hypot(*mapping[0, :2]) < _LARGEST_ZOOM else None


def _overlaid(close: View, wide: View, mapping: Array) -> tuple[View, View]:
    """Both in the frame of the wide one. What only one of them shows is unusable."""
    softening = 0.6 / np.hypot(*mapping[0, :2]) - 0.5

    def moved(image: Array) -> Array:
        return cv2.warpAffine(cv2.GaussianBlur(image, (0, 0), softening), mapping, wide.grey.shape[::-1])

    shared = moved(np.ones_like(close.trust)) > 0.999
    colors = np.where(shared[..., None], moved(close.colors), np.float32(UNUSABLE))
    grey = np.where(shared, moved(close.grey), wide.grey)
    inner = cv2.erode(shared.view(np.uint8), np.ones((7, 7), np.uint8))
    overlaid = View(grey, texture_of(grey)[0] * inner, colors, moved(close.trust), wide.space)
    return overlaid, replace(wide, texture=wide.texture * inner)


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
    if weights @ fits < _FITTING * weights.sum():
        return None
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
