"""The spatial protocol: a window in each corner and one in the centre, at five sizes."""

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.angles import recovery_error, reproduction_error
from steadywhite.color.arc import rgb_to_arc
from steadywhite.evaluation.metrics.boxes import SCALES, WINDOWS_PER_SCALE

WINDOW_MEASURES = ("std", "recovery", "reproduction")


def window_measures(lights: Floats, truth: Floats) -> Floats:
    """From (..., 25, 3) estimates to (..., scales, measures). The errors are means over the five windows."""
    grouped = lights.reshape(*lights.shape[:-2], len(SCALES), WINDOWS_PER_SCALE, 3)
    spread = np.sqrt(rgb_to_arc(grouped).var(axis=-2).sum(axis=-1))
    errors = (error(grouped, truth).mean(axis=-1) for error in (recovery_error, reproduction_error))
    return np.stack([spread, *errors], axis=-1)
