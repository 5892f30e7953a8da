"""The paper's masks: one set for each stage, whatever the picture."""

from collections.abc import Sequence

import cv2
import numpy as np

from steadywhite.arrays import Floats
from steadywhite.geometry.templates import Layout, indicators

_SIDE = 64


def soft_masks(layouts: Sequence[Layout], side: int = _SIDE) -> Floats:
    """Equation 4. Segments x side x side: the share of the layouts that put each position in each segment."""
    total = sum(layout.masks(side, side) for layout in layouts)
    return np.asarray(total / len(layouts), np.float32)


def hard_masks(soft: Floats) -> Floats:
    """Equation 5: 1 for the likeliest segment at each position. A tie goes to the nearer segment."""
    return indicators(soft.argmax(axis=0), len(soft))


def stretched(masks: Floats, height: int, width: int) -> Floats:
    return np.stack([cv2.resize(mask, (width, height)) for mask in masks])
