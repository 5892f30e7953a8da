"""The spatial protocol: a window in each corner and one in the centre, at five sizes."""

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.angles import recovery_error, reproduction_error
from steadywhite.color.arc import rgb_to_arc
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.classical.edge_based import EdgeBased
from steadywhite.evaluation.metrics.boxes import SCALES, WINDOWS_PER_SCALE
from steadywhite.evaluation.run.window_sharing import SharedNorms
from steadywhite.pixels.picture import Picture

WINDOW_MEASURES = ("std", "recovery", "reproduction")


def windowed(picture: Picture, estimator: Estimator) -> Picture:
    """The picture that the windows are cut from.

    The edge-based methods get it at their working size, as in the paper, so that sigma covers the same part
    of the scene in every window.
    """
    return picture.within(estimator.max_side) if isinstance(estimator, EdgeBased) else picture


def shortcut(estimator: Estimator, frame: Picture) -> SharedNorms | None:
    """A quicker way to the same estimates of the frame's windows, if the method has one."""
    return SharedNorms(estimator, frame) if type(estimator) is EdgeBased else None


def window_measures(lights: Floats, truth: Floats) -> Floats:
    """From (..., 25, 3) estimates to (..., scales, measures). The errors are means over the five windows."""
    grouped = lights.reshape(*lights.shape[:-2], len(SCALES), WINDOWS_PER_SCALE, 3)
    spread = np.sqrt(rgb_to_arc(grouped).var(axis=-2).sum(axis=-1))
    errors = (error(grouped, truth).mean(axis=-1) for error in (recovery_error, reproduction_error))
    return np.stack([spread, *errors], axis=-1)
