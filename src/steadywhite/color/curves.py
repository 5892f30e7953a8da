"""Transfer curves: between stored values and linear light, both 0 to 1.

Negative stored values are mirrored, and the power and log curves carry on above 1, so float data survives a
round trip. float32 stays float32.

>>> round(float(SRGB.decode(0.5)), 4)
0.214
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Array, Floats


def _floats(values: ArrayLike) -> Floats:
    array = np.asarray(values)
    return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)


class Curve(ABC):
    @property
    def lowest(self) -> float:
        """The light of a stored 0. It is negative where a curve leaves room for noise below black."""
        return 0.0

    @property
    def diffuse_white(self) -> float:
        """The light of a white sheet in a well exposed picture. What lies above it is room for highlights."""
        return 1.0

    def decode(self, stored: ArrayLike) -> Floats:
        """Linear light."""
        values = _floats(stored)
        light = np.copysign(self._decode(np.abs(values)), values)
        return np.asarray(light + self.lowest if self.lowest else light, values.dtype)

    def encode(self, light: ArrayLike) -> Floats:
        """The values to store."""
        values = _floats(light)
        values = values - values.dtype.type(self.lowest) if self.lowest else values
        return np.asarray(np.copysign(self._encode(np.abs(values)), values), values.dtype)

    @abstractmethod
    def _decode(self, stored: Array) -> Array:
        """Of values that are not negative, to the light above `lowest`."""

    @abstractmethod
    def _encode(self, light: Array) -> Array: ...


@dataclass(frozen=True)
class PowerCurve(Curve):
    """`((x + offset) / (1 + offset)) ** gamma`, with a straight toe `x / slope` below `knee`."""

    gamma: float
    offset: float = 0.0
    slope: float = 1.0
    knee: float = 0.0

    def _decode(self, stored: Array) -> Array:
        power = ((stored + self.offset) / (1 + self.offset)) ** self.gamma
        return np.where(stored < self.knee, stored / self.slope, power)

    def _encode(self, light: Array) -> Array:
        power = (1 + self.offset) * light ** (1 / self.gamma) - self.offset
        return np.where(light < self.knee / self.slope, light * self.slope, power)


@dataclass(frozen=True)
class SampledCurve(Curve):
    """Rising light at evenly spaced stored values, as ICC profiles give it."""

    samples: tuple[float, ...] = field(repr=False)

    def _decode(self, stored: Array) -> Array:
        return np.asarray(np.interp(stored, np.linspace(0, 1, len(self.samples)), self.samples))

    def _encode(self, light: Array) -> Array:
        return np.asarray(np.interp(light, self.samples, np.linspace(0, 1, len(self.samples))))


@dataclass(frozen=True)
class PerceptualQuantizer(Curve):
    """SMPTE ST 2084. Linear 1 is 10,000 cd/m2."""

    M1, M2 = 2610 / 16384, 2523 / 32
    C1, C2, C3 = 3424 / 4096, 2413 / 128, 2392 / 128

    @property
    def diffuse_white(self) -> float:
        """203 cd/m2, by ITU-R BT.2408."""
        return 0.0203

    def _decode(self, stored: Array) -> Array:
        root = np.minimum(stored, 1, dtype=np.float64) ** (1 / self.M2)
        return np.asarray((np.maximum(root - self.C1, 0) / (self.C2 - self.C3 * root)) ** (1 / self.M1))

    def _encode(self, light: Array) -> Array:
        power = light.astype(np.float64) ** self.M1
        return np.asarray(((self.C1 + self.C2 * power) / (1 + self.C3 * power)) ** self.M2)


@dataclass(frozen=True)
class HybridLogGamma(Curve):
    """ITU-R BT.2100 HLG, to scene light."""

    A, B, C = 0.17883277, 0.28466892, 0.55991073

    @property
    def diffuse_white(self) -> float:
        """A signal of 75%, by ITU-R BT.2408."""
        return float(self.decode(0.75))

    def _decode(self, stored: Array) -> Array:
        return np.where(stored <= 0.5, stored**2 / 3, (np.exp((stored - self.C) / self.A) + self.B) / 12)

    def _encode(self, light: Array) -> Array:
        logarithmic = self.A * np.log(np.maximum(12 * light, 1) - self.B) + self.C
        return np.asarray(np.where(light <= 1 / 12, np.sqrt(3 * light), logarithmic))


@dataclass(frozen=True)
class LogCurve(Curve):
    """A camera's `slope * log10(gain * x + offset) + level` of reflectance x, with a toe below `knee`.

    The toe is the straight line `toe_slope * x + black`. As with every curve, a stored 1 is linear 1, which
    is a reflectance of many times white: divide by `diffuse_white` to get the maker's scale.
    """

    slope: float
    gain: float
    offset: float
    level: float
    knee: float
    toe_slope: float
    black: float

    @cached_property
    def diffuse_white(self) -> float:
        return 1 / float(self._reflectance(np.ones(())))

    @cached_property
    def lowest(self) -> float:
        return float(self._reflectance(np.zeros(()))) * self.diffuse_white

    def _decode(self, stored: Array) -> Array:
        return self._reflectance(stored.astype(np.float64)) * self.diffuse_white - self.lowest

    def _encode(self, light: Array) -> Array:
        x = (light.astype(np.float64) + self.lowest) / self.diffuse_white
        return np.where(x < self.knee, self._toe(x), self._logarithm(np.maximum(x, self.knee)))

    def _reflectance(self, stored: Array) -> Array:
        in_toe = stored < self._logarithm(np.asarray(self.knee))
        return np.where(in_toe, self._from_toe(stored), self._exponential(stored))

    def _logarithm(self, x: Array) -> Array:
        return np.asarray(self.slope * np.log10(self.gain * x + self.offset) + self.level)

    def _exponential(self, stored: Array) -> Array:
        # No float32 is larger.
        return np.asarray(
            (10 ** np.minimum((stored - self.level) / self.slope, 36) - self.offset) / self.gain
        )

    def _toe(self, x: Array) -> Array:
        return self.toe_slope * x + self.black

    def _from_toe(self, stored: Array) -> Array:
        return (stored - self.black) / self.toe_slope


LINEAR = PowerCurve(1.0)
SRGB = PowerCurve(2.4, 0.055, 12.92, 0.04045)
# The constants of BT.2020, which are BT.709's with enough digits for the two pieces to meet.
BT709 = PowerCurve(1 / 0.45, 0.09929682680944, 4.5, 4.5 * 0.018053968510807)
ADOBE_RGB = PowerCurve(563 / 256)
PROPHOTO = PowerCurve(1.8, 0.0, 16.0, 1 / 32)
PQ = PerceptualQuantizer()
HLG = HybridLogGamma()
HDR_CURVES = (PQ, HLG)
