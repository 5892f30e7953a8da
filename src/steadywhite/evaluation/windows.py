"""The spatial protocol: a window in each corner and one in the centre, at five sizes."""

from collections.abc import Iterator

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.angles import recovery_error, reproduction_error
from steadywhite.color.arc import rgb_to_arc
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.edge_based import EdgeBased
from steadywhite.pixels.picture import Picture

SCALES = (50, 60, 70, 80, 90)
WINDOWS_PER_SCALE = 5
WINDOW_MEASURES = ("std", "recovery", "reproduction")


def window_boxes(height: int, width: int) -> Iterator[tuple[int, int, int, int]]:
    """Top, bottom, left and right of the 25 windows, scale by scale.

    >>> list(window_boxes(240, 360))[-5:-3]
    [(0, 216, 0, 324), (0, 216, 36, 360)]
    """
    for percent in SCALES:
        rows, columns = (max(1, (side * percent + 50) // 100) for side in (height, width))
        down, across = height - rows, width - columns
        for top, left in ((0, 0), (0, across), (down, 0), (down, across), (down // 2, across // 2)):
            yield top, top + rows, left, left + columns


def windowed(picture: Picture, estimator: Estimator) -> Picture:
    """The picture that the windows are cut from.

    The edge-based methods get it at their working size, as in the paper, so that sigma covers the same part
    of the scene in every window.
    """
    return picture.within(estimator.max_side) if isinstance(estimator, EdgeBased) else picture


def window_measures(lights: Floats, truth: Floats) -> Floats:
    """From (..., 25, 3) estimates to (..., scales, measures). The errors are means over the five windows."""
    grouped = lights.reshape(*lights.shape[:-2], len(SCALES), WINDOWS_PER_SCALE, 3)
    spread = np.sqrt(rgb_to_arc(grouped).var(axis=-2).sum(axis=-1))
    errors = (error(grouped, truth).mean(axis=-1) for error in (recovery_error, reproduction_error))
    return np.stack([spread, *errors], axis=-1)
