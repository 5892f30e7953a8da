"""Move a light by so much warmth and tint."""

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SRGB
from steadywhite.color.temperature import MAX_KELVIN, MAX_TINT, MIN_KELVIN
from steadywhite.color.virtual_camera import SENSOR_TO_SRGB

# Steps of mireds scale the channels alike from any light, and from this one they can go far both ways.
MIDDLE_MIRED = 250.0


def nudged(light: Illuminant, mireds: float, tint: float) -> Floats:
    """Linear RGB of a light that is warmer by `mireds` and greener by `tint`."""
    if light.kelvin is not None and light.tint is not None:
        mired = 1e6 / light.kelvin + mireds
        if 1e6 / MAX_KELVIN <= mired <= 1e6 / MIN_KELVIN and abs(light.tint + tint) <= MAX_TINT:
            return np.array(Illuminant.from_kelvin(1e6 / mired, light.tint + tint, light.space))
    space = SRGB if light.space.matrix is None else light.space
    start = np.array(Illuminant.from_kelvin(1e6 / MIDDLE_MIRED, 0, space))
    end = np.array(Illuminant.from_kelvin(1e6 / (MIDDLE_MIRED + mireds), tint, space))
    if light.space.matrix is None:
        start, end = (np.linalg.solve(SENSOR_TO_SRGB, color) for color in (start, end))
    return np.asarray(np.array(light) * end / start)
