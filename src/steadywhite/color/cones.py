"""Chromatic adaptation of XYZ, as a scaling of cone-like responses."""

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Floats

CONES = {
    # Lam 1985.
    "bradford": np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]]),
    # Li et al. 2017.
    "cat16": np.array(
        [[0.401288, 0.650173, -0.051461], [-0.250268, 1.204414, 0.045854], [-0.002079, 0.048952, 0.953127]]
    ),
}


def adapt_xyz(source_white: ArrayLike, target_white: ArrayLike, cones: str = "bradford") -> Floats:
    """The XYZ to XYZ matrix that takes one white to another."""
    to_cones = CONES[cones]
    gains = (to_cones @ np.asarray(target_white)) / (to_cones @ np.asarray(source_white))
    return np.linalg.solve(to_cones, gains[:, None] * to_cones)
