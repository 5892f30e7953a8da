"""Correlated colour temperature and tint, measured in the CIE 1960 (u, v) diagram.

>>> kelvin, tint = xyz_to_temperature([1.0985, 1.0, 0.3558])  # illuminant A
>>> round(kelvin, -1), round(abs(tint))
(2860.0, 0)
"""

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from steadywhite.arrays import Floats
from steadywhite.errors import UsageError

MIN_KELVIN, MAX_KELVIN = 1000.0, 100_000.0
TINT_PER_DUV = 3000.0
# The CIE defines no colour temperature beyond a Duv of 0.05.
MAX_TINT = 150.0
_DAYLIGHT_TINT = 9.6

# The black-body locus of the 1931 observer: Chebyshev series over 10 to 1000 mired, good to 1e-5.
_LOCUS = np.array(
    [
        [0.30842216, 0.334356562],
        [0.141320287, 0.03903383],
        [0.00393442, -0.025249056],
        [-0.007479485, 0.006954165],
        [0.002142373, 0.00031604],
        [-0.000293056, -0.001351442],
        [-0.000105028, 0.000797838],
        [0.000112108, -0.00030099],
        [-5.952e-05, 6.8633e-05],
        [2.371e-05, 6.371e-06],
        [-5.773e-06, -2.1203e-05],
        [-2.15e-07, 1.477e-05],
        [2.025e-06, -8.46e-06],
    ]
)


def _locus(mired: ArrayLike) -> tuple[Floats, Floats]:
    """Points on the locus, and unit tangents towards warmer light."""
    position = (np.asarray(mired) - 505) / 495
    tangent = chebyshev.chebval(position, chebyshev.chebder(_LOCUS)).T
    return chebyshev.chebval(position, _LOCUS).T, tangent / np.linalg.norm(tangent, axis=-1, keepdims=True)


_MIREDS = np.linspace(1e6 / MAX_KELVIN - 1, 1e6 / MIN_KELVIN + 1, 993)
_POINTS, _TANGENTS = _locus(_MIREDS)


def nearest_temperature(xyz: ArrayLike) -> tuple[float, float]:
    """The kelvin of the most similar black body, however unlike it, and the tint: NaN past either end."""
    x, y, z = np.asarray(xyz, dtype=np.float64)
    if y <= 0 or x + 15 * y + 3 * z <= 0:
        return 1e6 / float(_MIREDS[0]), np.nan
    offsets = np.array([4 * x, 6 * y]) / (x + 15 * y + 3 * z) - _POINTS
    nearest = int(np.argmin(np.einsum("ij,ij->i", offsets, offsets)))
    if nearest in (0, len(_MIREDS) - 1):
        return 1e6 / float(_MIREDS[nearest]), np.nan
    around = [nearest + 1, nearest, nearest - 1]
    along = (offsets[around] * _TANGENTS[around]).sum(axis=1)
    (du, dv), (tangent_u, tangent_v) = offsets[nearest], _TANGENTS[nearest]
    tint = float(TINT_PER_DUV * (dv * tangent_u - du * tangent_v))
    return 1e6 / float(np.interp(0, along, _MIREDS[around])), tint


def xyz_to_temperature(xyz: ArrayLike) -> tuple[float, float] | None:
    """(kelvin, tint), or None for a colour that has no temperature in the range."""
    kelvin, tint = nearest_temperature(xyz)
    return (kelvin, tint) if abs(tint) <= MAX_TINT else None


def temperature_to_xyz(kelvin: float, tint: float | None = None) -> Floats:
    """XYZ with Y = 1. The default tint is a black body's up to 4000 K and daylight's from 5000 K."""
    if not MIN_KELVIN <= kelvin <= MAX_KELVIN:
        raise UsageError(f"kelvin runs from {MIN_KELVIN:.0f} to {MAX_KELVIN:.0f}; got {kelvin:g}")
    if tint is None:
        tint = float(np.interp(kelvin, (4000, 5000), (0, _DAYLIGHT_TINT)))
    if not abs(tint) <= MAX_TINT:
        raise UsageError(f"tint runs from {-MAX_TINT:.0f} to {MAX_TINT:.0f}; got {tint:g}")
    point, (tangent_u, tangent_v) = _locus(1e6 / kelvin)
    u, v = point + tint / TINT_PER_DUV * np.array([-tangent_v, tangent_u])
    return np.array([1.5 * u / v, 1.0, (4 - u - 10 * v) / (2 * v)])
