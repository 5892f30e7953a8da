"""Points that ride on the surfaces of a scene, each remembering its colour when it was first seen.

Each step of the light is trimmed against those memories, so errors add up only as fast as the points are
replaced: hardly at all under a still camera.
"""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.temporal.chroma import EDITOR, both_readings
from steadywhite.temporal.motion import Motion
from steadywhite.temporal.shifts import (
    FEWEST_POINTS,
    SURFACE_ERROR,
    Shift,
    closeness,
    common_shift,
    curve_evidence,
)
from steadywhite.temporal.view import UNUSABLE, View

_SPACING = 3
_X, _Y, _TRUST, _AGE, _FIRST_VARIANCE, _LAST_VARIANCE = range(6)
# Both readings of a point's colour: when it was first seen, less the light then; and in the last frame.
_FIRST, _LAST, _FIRST_LIGHT, _ROWS = slice(6, 12), slice(12, 18), slice(18, 21), 21


@dataclass(frozen=True)
class Landmarks:
    """The points in `view`. `light` is 2 x 3 as a `Shift` is, and counts from where measuring began."""

    view: View
    light: Floats
    points: Floats

    @classmethod
    def start(cls, view: View) -> Self:
        light = np.zeros((2, 3), np.float32)
        return cls(view, light, _replenished(np.empty((_ROWS, 0), np.float32), view, light))

    def follow(self, view: View, motion: Motion) -> "tuple[Landmarks, Shift, float] | None":
        """The points in the next frame, their shift, and the share of the view that was lost on the way.

        None if too few of them can be read there.
        """
        if self.points.shape[1] < FEWEST_POINTS:
            return None
        points, (height, width) = self.points.copy(), view.grey.shape
        x, y = points[:2] = _sample(motion.targets, points)
        inside = (x >= 0) & (x <= width - 1) & (y >= 0) & (y <= height - 1)
        seen = _sample(view.colors, points)
        colors, variance = both_readings(seen[:3], view.space), seen[3]
        since_first, since_last = variance + points[_FIRST_VARIANCE], variance + points[_LAST_VARIANCE]
        readable = inside & (since_first < 1)
        if np.count_nonzero(readable & (since_last < 1)) < FEWEST_POINTS:
            return None
        trust = readable * points[_TRUST]
        shift = common_shift(
            points[_LAST].reshape(2, 3, -1),
            colors,
            since_last,
            trust * (since_last < 1) / (since_last + SURFACE_ERROR**2),
            2 * (y > height / 2) + (x > width / 2),
        )
        off = colors - points[_FIRST].reshape(2, 3, -1) - (self.light + shift.common)[..., None]
        fits, weights = closeness(off, since_first), trust / (since_first + SURFACE_ERROR**2)
        say = fits * weights
        trim = (off @ say[..., None])[..., 0] / (say.sum(axis=1, keepdims=True) + 0.01 * weights.sum())
        light = self.light + shift.common + trim
        change = light[EDITOR, :, None] - points[_FIRST_LIGHT]
        curve = curve_evidence(
            off[EDITOR] - trim[EDITOR, :, None], change, colors[EDITOR] - change / 2, say.max(axis=0)
        )
        shift = replace(shift, common=shift.common + trim, curve=curve)
        # A point first seen in the dark gives way to a better one.
        kept = inside & ~(readable & (~fits.any(axis=0) | (points[_FIRST_VARIANCE] > 4 * variance)))
        points[_AGE] += 1
        points[_LAST], points[_LAST_VARIANCE] = colors.reshape(6, -1), variance
        # While old points last, the view is the same, however many young ones come and go.
        gone = float(points[_AGE] @ ~kept / points[_AGE].sum())
        return Landmarks(view, light, _replenished(points.compress(kept, axis=1), view, light)), shift, gone


def _sample(image: Floats, points: Floats) -> Floats:
    x, y = points[_X : _X + 1], points[_Y : _Y + 1]
    return np.ascontiguousarray(
        cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0].T
    )


def _replenished(points: Floats, view: View, light: Floats) -> Floats:
    """With a new point in each empty cell of a grid. Where points crowd, the oldest stay."""
    rows, columns = (side // _SPACING for side in view.grey.shape)
    x, y = (points[:2] / _SPACING).astype(np.intp)
    cells = np.minimum(y, rows - 1) * columns + np.minimum(x, columns - 1)
    if cells.size > 2 * rows * columns:
        points = points[:, np.sort(np.unique(cells, return_index=True)[1])]
    empty = np.flatnonzero(np.bincount(cells, minlength=rows * columns) == 0)
    places: Array = np.array(np.divmod(empty, columns)) * _SPACING + _SPACING // 2
    y, x = places[:, view.colors[places[0], places[1], 3] < UNUSABLE]
    seen = view.colors[y, x].T
    colors = both_readings(seen[:3], view.space).reshape(6, -1)
    new = np.vstack(
        [
            x,
            y,
            view.trust[y, x],
            0 * x,
            seen[3],
            seen[3],
            colors - light.reshape(6, 1),
            colors,
            light[EDITOR, :, None] + 0 * x,
        ]
    )
    return np.concatenate([points, new], axis=1, dtype=np.float32)
