"""Transfer curves: between stored values and linear light, both 0 to 1.

Negative values are mirrored, and the power curves carry on above 1, so float data survives a round trip.
float32 stays float32.

>>> round(float(SRGB.decode(0.5)), 4)
0.214
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Array, Floats


def _floats(values: ArrayLike) -> Floats:
    array = np.asarray(values)
    return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)


class Curve(ABC):
    def decode(self, stored: ArrayLike) -> Floats:
        """Linear light."""
        values = _floats(stored)
        return np.asarray(np.copysign(self._decode(np.abs(values)), values), values.dtype)

    def encode(self, light: ArrayLike) -> Floats:
        """The values to store."""
        values = _floats(light)
        return np.asarray(np.copysign(self._encode(np.abs(values)), values), values.dtype)

    @abstractmethod
    def _decode(self, stored: Array) -> Array: ...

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

    def _decode(self, stored: Array) -> Array:
        return np.where(stored <= 0.5, stored**2 / 3, (np.exp((stored - self.C) / self.A) + self.B) / 12)

    def _encode(self, light: Array) -> Array:
        logarithmic = self.A * np.log(np.maximum(12 * light, 1) - self.B) + self.C
        return np.asarray(np.where(light <= 1 / 12, np.sqrt(3 * light), logarithmic))


LINEAR = PowerCurve(1.0)
SRGB = PowerCurve(2.4, 0.055, 12.92, 0.04045)
# The constants of BT.2020, which are BT.709's with enough digits for the two pieces to meet.
BT709 = PowerCurve(1 / 0.45, 0.09929682680944, 4.5, 4.5 * 0.018053968510807)
ADOBE_RGB = PowerCurve(563 / 256)
PROPHOTO = PowerCurve(1.8, 0.0, 16.0, 1 / 32)
PQ = PerceptualQuantizer()
HLG = HybridLogGamma()
HDR_CURVES = (PQ, HLG)
