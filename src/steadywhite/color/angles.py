"""Angular errors in degrees, between colours in the last axis.

>>> round(float(recovery_error([1, 1, 1], [1, 0, 0])), 3)
54.736
"""

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Floats


def unit(colors: ArrayLike) -> Floats:
    vectors = np.asarray(colors, dtype=np.float64)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def recovery_error(estimate: ArrayLike, truth: ArrayLike) -> Floats:
    """The angle between the two (Hordley and Finlayson 2006)."""
    a, b = np.asarray(estimate, dtype=np.float64), np.asarray(truth, dtype=np.float64)
    # An arccosine would lose small angles.
    return np.asarray(np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1))))


def reproduction_error(estimate: ArrayLike, truth: ArrayLike) -> Floats:
    """The angle between truth / estimate and grey (Finlayson and Zakizadeh 2014)."""
    return recovery_error(np.asarray(truth) / np.maximum(unit(estimate), 1e-12), np.ones(3))
