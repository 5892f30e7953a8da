"""Points that ride on the surfaces of a scene, each remembering its colour when it was first seen.

The light is measured against those memories and not against the last frame, so errors add up only as
fast as the points are replaced: hardly at all under a still camera.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from steadywhite.arrays import Floats
from steadywhite.temporal.motion import Motion
from steadywhite.temporal.view import UNUSABLE, View

_SPACING = 3
_X, _Y, _WARM, _COOL, _VARIANCE, _BRIGHTNESS, _TRUST, _AGE = range(8)
# A point that strays from the rest by this many standard deviations is on another surface.
_STRAY = 4.0
_STRAY_BRIGHTNESS = 0.2
_RESHADED = 0.12
# However bright, a surface may change its colour by this much as the view of it changes.
_SURFACE_ERROR = 0.06
_FEWEST_POINTS = 12
_ROUNDS = 3


@dataclass(frozen=True)
class Reading:
    """`noise` is the error of one typical point. The others are shares of the points, weighted by age:
    those that were lost, and those whose brightness has moved apart from the rest.
    """

    noise: float
    gone: float
    reshaded: float


@dataclass(frozen=True)
class Landmarks:
    """The points in `view`. `light` is log-chroma and log-brightness, relative to where measuring began."""

    view: View
    light: Floats
    points: Floats

    @classmethod
    def start(cls, view: View, light: Floats) -> Self:
        return cls(view, light, _replenished(np.empty((8, 0), np.float32), view, light))

    def follow(self, view: View, motion: Motion) -> "tuple[Landmarks, Reading] | None":
        """The points in the next frame, or None if too few of them can be read there."""
        if self.points.shape[1] < _FEWEST_POINTS:
            return None
        points, (height, width) = self.points.copy(), view.grey.shape
        points[:2] = _sample(motion.targets, points)
        x, y = points[:2]
        inside = (x >= 0) & (x <= width - 1) & (y >= 0) & (y <= height - 1)
        warm, cool, variance, brightness = _sample(view.colors, points)
        shifts = np.stack([warm - points[_WARM], cool - points[_COOL], brightness - points[_BRIGHTNESS]])
        both = variance + points[_VARIANCE]
        readable = inside & (both < 1)
        if np.count_nonzero(readable) < _FEWEST_POINTS:
            return None
        weights = readable * points[_TRUST] / (both + _SURFACE_ERROR**2)
        light, strays = _common_shift(shifts, both, weights)
        # A point first seen in the dark gives way to a better one.
        kept = inside & ~(readable & ((strays >= 1) | (points[_VARIANCE] > 4 * variance)))
        points[_AGE] += 1
        # While old points last, the coming and going of young ones costs no accuracy.
        memory = (
            points[_AGE] * points[_TRUST] / (np.where(inside, both, points[_VARIANCE]) + _SURFACE_ERROR**2)
        )
        reading = Reading(
            noise=float(np.sqrt(weights @ np.minimum(both, 1) / weights.sum())),
            gone=float(memory @ ~kept / memory.sum()),
            reshaded=float(memory @ (readable & (np.abs(shifts[2] - light[2]) > _RESHADED)) / memory.sum()),
        )
        return Landmarks(view, light, _replenished(points[:, kept], view, light)), reading


def _sample(image: Floats, points: Floats) -> Floats:
    x, y = points[_X : _X + 1], points[_Y : _Y + 1]
    return np.ascontiguousarray(
        cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0].T
    )


def _common_shift(shifts: Floats, variance: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Tukey's biweight mean from a start at the median, and how far each point is from it: 1 is too far."""
    typical = shifts[:, weights >= weights.mean() / 2]
    middle = typical.shape[1] // 2
    centre = np.partition(typical, middle, axis=1)[:, middle]
    for _ in range(_ROUNDS):
        off = (shifts - centre[:, None]) ** 2
        strays = (off[0] + off[1]) / (_STRAY**2 * variance) + off[2] / (_STRAY_BRIGHTNESS**2 + 9 * variance)
        say = weights * np.maximum(1 - strays, 0) ** 2
        if say.any():
            centre = shifts @ say / say.sum()
    return centre, strays


def _replenished(points: Floats, view: View, light: Floats) -> Floats:
    """With a new point in each empty cell of a grid. Where points crowd, the oldest stay."""
    rows, columns = (side // _SPACING for side in view.grey.shape)
    x, y = (points[:2] / _SPACING).astype(np.intp)
    cells = np.minimum(y, rows - 1) * columns + np.minimum(x, columns - 1)
    if cells.size > 2 * rows * columns:
        points = points[:, np.sort(np.unique(cells, return_index=True)[1])]
    empty = np.flatnonzero(np.bincount(cells, minlength=rows * columns) == 0)
    y, x = np.array(np.divmod(empty, columns)) * _SPACING + _SPACING // 2
    warm, cool, variance, brightness = view.colors[y, x].T
    trust = view.trust[y, x]
    new = np.array(
        [x, y, warm - light[0], cool - light[1], variance, brightness - light[2], trust, 0 * x], np.float32
    )
    return np.concatenate([points, new[:, variance < UNUSABLE]], axis=1)
