"""Angle-Retaining Chromaticity (Buzzelli, Bianco and Schettini 2020).

A point's distance from the origin is the colour's angle to grey, in degrees.

>>> rgb_to_arc([0.5, 1, 0.25]).round(3).tolist()
[-5.315, 27.619]
"""

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Floats

# Two opponent axes, then grey.
_AXES = np.array([[2, -1, -1], [0, 1, -1], [1, 1, 1]]) / np.sqrt([[6], [2], [3]])


def rgb_to_arc(rgb: ArrayLike) -> Floats:
    """(..., 3) linear RGB to (..., 2) X and Y in degrees."""
    a, b, grey = np.moveaxis(np.asarray(rgb, dtype=np.float64) @ _AXES.T, -1, 0)
    azimuth, radius = np.arctan2(b, a), np.degrees(np.arctan2(np.hypot(a, b), grey))
    return np.stack([radius * np.cos(azimuth), radius * np.sin(azimuth)], axis=-1)


def arc_to_rgb(arc: ArrayLike) -> Floats:
    """(..., 2) X and Y in degrees to (..., 3) linear RGB of unit length."""
    x, y = np.moveaxis(np.radians(np.asarray(arc, dtype=np.float64)), -1, 0)
    radius = np.hypot(x, y)
    shrink = np.sinc(radius / np.pi)
    return np.asarray(np.stack([x * shrink, y * shrink, np.cos(radius)], axis=-1) @ _AXES)
