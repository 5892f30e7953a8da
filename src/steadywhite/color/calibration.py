"""How a camera sees colour under each light, after chapter 6 of the DNG specification.

>>> canon = Calibration.of([[0.703, -0.080, -0.101], [-0.442, 1.256, 0.206], [-0.085, 0.199, 0.576]])
>>> CameraSpace.of([canon]).light_from_xyz(xy_to_xyz(D65)).round(2).tolist()
[0.48, 1.06, 0.75]
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Floats
from steadywhite.color import curves
from steadywhite.color.cones import adapt_xyz
from steadywhite.color.spaces import D65, SRGB, Chromaticity, ColorSpace, xy_to_xyz
from steadywhite.color.temperature import nearest_temperature


@dataclass(frozen=True)
class Calibration:
    """A camera as measured under one light. Both matrices are flattened row by row.

    Attributes:
        mired: A million over that light's temperature in kelvin.
        from_xyz: From the XYZ of colours under that light to sensor values.
        to_srgb: From sensor values, balanced so that the light is (1, 1, 1), to linear sRGB.
    """

    mired: float
    from_xyz: tuple[float, ...]
    to_srgb: tuple[float, ...]

    @classmethod
    def of(cls, from_xyz: ArrayLike, white: Chromaticity = D65, forward: ArrayLike | None = None) -> Self:
        """`forward` takes balanced sensor values to XYZ with any white. By default it is derived."""
        matrix, light = np.reshape(from_xyz, (3, 3)), xy_to_xyz(white)
        if not (np.isfinite(matrix).all() and np.linalg.cond(matrix) < 1e4 and (matrix @ light > 0).all()):
            raise ValueError("its colour matrix is not that of a camera")
        to_xyz = np.linalg.inv(matrix) * (matrix @ light) if forward is None else np.reshape(forward, (3, 3))
        to_srgb = np.linalg.solve(SRGB.to_xyz, adapt_xyz(to_xyz.sum(axis=1), xy_to_xyz(D65)) @ to_xyz)
        return cls(_mired(light), tuple(matrix.ravel().tolist()), tuple(to_srgb.ravel().tolist()))


@dataclass(frozen=True)
class CameraSpace(ColorSpace):
    """A sensor's RGB. `matrix` is that for D65; between calibrations, matrices are linear in mired."""

    calibrations: tuple[Calibration, ...] = field(default=(), repr=False)

    @classmethod
    def of(cls, calibrations: Iterable[Calibration]) -> Self:
        ordered = tuple(sorted({each.mired: each for each in calibrations}.values(), key=lambda c: c.mired))
        to_xyz = np.linalg.inv(_between(ordered, _mired(xy_to_xyz(D65)))[0])
        return cls("camera", curves.LINEAR, tuple(to_xyz.ravel().tolist()), "camera", calibrations=ordered)

    def light_from_xyz(self, xyz: ArrayLike) -> Floats:
        return np.asarray(_between(self.calibrations, _mired(xyz))[0] @ np.asarray(xyz))

    def light_to_xyz(self, rgb: ArrayLike) -> Floats:
        return np.linalg.solve(self._matrices_for(rgb)[0], np.asarray(rgb))

    def balanced_to_srgb(self, light: ArrayLike) -> Floats:
        """The matrix to linear sRGB from sensor values that have been divided by this light."""
        return self._matrices_for(light)[1]

    def _matrices_for(self, light: ArrayLike) -> tuple[Floats, Floats]:
        """Those at the temperature that they themselves give the light."""
        low, high = self.calibrations[0].mired, self.calibrations[-1].mired
        while high - low > 0.01:
            middle = (low + high) / 2
            xyz = np.linalg.solve(_between(self.calibrations, middle)[0], np.asarray(light))
            low, high = (middle, high) if _mired(xyz) > middle else (low, middle)
        return _between(self.calibrations, (low + high) / 2)


def _between(calibrations: Sequence[Calibration], mired: float) -> tuple[Floats, Floats]:
    mireds = [each.mired for each in calibrations]
    weights = [np.interp(mired, mireds, one) for one in np.eye(len(mireds))]
    from_xyz, to_srgb = np.reshape(np.dot(weights, [c.from_xyz + c.to_srgb for c in calibrations]), (2, 3, 3))
    return from_xyz, to_srgb


def _mired(xyz: ArrayLike) -> float:
    return 1e6 / nearest_temperature(xyz)[0]
