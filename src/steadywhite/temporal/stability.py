"""How steady a sequence of lights is, in degrees (Buzzelli and Erba 2021, Eq. 1 and 3).

>>> lights = [[1, 1, 1], [1, 1, 1], [1, 1, 0], [1, 1, 0]]
>>> round(max_illuminant_change(lights), 2), round(standard_distance(lights), 2)
(35.26, 17.63)
"""

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.color.angles import recovery_error
from steadywhite.color.arc import rgb_to_arc


def max_illuminant_change(lights: ArrayLike) -> float:
    """MIC: the largest angle between consecutive lights, N x 3. It is 0 for one light."""
    rgb = np.asarray(lights, dtype=np.float64)
    return float(recovery_error(rgb[1:], rgb[:-1]).max(initial=0.0))


def standard_distance(lights: ArrayLike) -> float:
    """STD: the root-mean-square distance of the lights, N x 3, from their mean in the ARC diagram."""
    return float(np.sqrt(rgb_to_arc(lights).var(axis=0).sum()))
