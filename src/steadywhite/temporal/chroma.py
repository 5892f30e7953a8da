"""Log-chroma, (log R/G, log B/G), in which a change of light is the same shift for every surface."""

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Floats
from steadywhite.color.angles import unit

# An estimate with an empty channel must not outweigh all others.
_DIMMEST_CHANNEL = 1e-2
_LARGEST_CHROMA = 10.0


def to_chroma(lights: ArrayLike) -> Floats:
    logs = np.log(np.maximum(unit(lights), _DIMMEST_CHANNEL))
    return np.asarray(logs[..., ::2] - logs[..., 1:2])


def to_light(chroma: Floats) -> Floats:
    """Linear RGB of unit length."""
    return unit(np.exp(np.insert(np.clip(chroma, -_LARGEST_CHROMA, _LARGEST_CHROMA), 1, 0, axis=-1)))
