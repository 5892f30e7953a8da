"""The colour of a light."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from steadywhite.arrays import Array, Floats
from steadywhite.color.spaces import SRGB, ColorSpace, color_space
from steadywhite.color.temperature import temperature_to_xyz, xyz_to_temperature
from steadywhite.errors import UsageError

# A light outside a space's gamut is brought to its edge, as no gain can undo a channel of zero.
_DIMMEST_CHANNEL = 1e-4


@dataclass(frozen=True)
class Illuminant:
    """Linear RGB of unit length in the primaries of `space`; `np.asarray` gives the three numbers.

    Attributes:
        confidence: From 0, no evidence, to 1.
        evidence: A 2-D map of any size that covers the picture, and shows where that evidence lay.
        uncertainty: The error to expect, in degrees.
        cast_odds: The log odds that a rendered picture has a cast at all.

    The last three are None where the method does not give them.

    >>> round(Illuminant.of([1, 1, 1], "srgb").kelvin, -1)
    6500.0
    """

    rgb: tuple[float, float, float]
    space: ColorSpace = SRGB
    confidence: float = 1.0
    evidence: Floats | None = field(default=None, compare=False, repr=False)
    uncertainty: float | None = field(default=None, compare=False, repr=False)
    cast_odds: float | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(
        cls,
        rgb: ArrayLike,
        space: str | ColorSpace = SRGB,
        *,
        confidence: float = 1.0,
        evidence: Floats | None = None,
        uncertainty: float | None = None,
        cast_odds: float | None = None,
    ) -> Self:
        """From linear RGB of any length."""
        try:
            r, g, b = np.asarray(rgb, dtype=np.float64).ravel().tolist()
        except (TypeError, ValueError):
            r = g = b = math.nan
        length = math.hypot(r, g, b)
        if not 0 < length < math.inf or min(r, g, b) < 0:
            raise UsageError(f"an illuminant is three finite numbers, none negative, not all 0; got {rgb!r}")
        unit = (r / length, g / length, b / length)
        return cls(unit, color_space(space), confidence, evidence, uncertainty, cast_odds)

    @staticmethod
    def given(light: "Illuminant | ArrayLike", space: ColorSpace) -> "Illuminant":
        """An `Illuminant` is converted to the space; three plain numbers are taken to be in it."""
        if not isinstance(light, Illuminant):
            return Illuminant.of(light, space)
        # With no matrix to tell two sensors apart, they are taken to be one.
        one_sensor = space.domain == light.space.domain and None in (space.matrix, light.space.matrix)
        return replace(light, space=space) if one_sensor else light.in_space(space)

    @classmethod
    def unknown(cls, space: ColorSpace) -> Self:
        """What a method returns when it has no evidence: grey, which changes nothing."""
        return cls.of((1, 1, 1), space, confidence=0.0)

    @classmethod
    def from_kelvin(cls, kelvin: float, tint: float | None = None, space: str | ColorSpace = SRGB) -> Self:
        """Without a tint: a black body up to 4000 K, daylight from 5000 K, and a blend between."""
        target = color_space(space)
        return cls.of(_in_gamut(target.light_from_xyz(temperature_to_xyz(kelvin, tint))), target)

    def in_space(self, space: ColorSpace) -> "Illuminant":
        """The same light in other primaries."""
        if space.domain != self.space.domain:
            raise UsageError(
                "a light measured on camera data and one measured on a rendered picture do not carry "
                "over, as the rendering already holds a white balance"
            )
        if space.matrix == self.space.matrix:
            return replace(self, space=space)
        rgb = _in_gamut(space.light_from_xyz(self.space.light_to_xyz(self.rgb)))
        return replace(self, rgb=self.of(rgb).rgb, space=space)

    @cached_property
    def _temperature(self) -> tuple[float, float] | None:
        return None if self.space.matrix is None else xyz_to_temperature(self.space.light_to_xyz(self.rgb))

    @property
    def kelvin(self) -> float | None:
        """The correlated colour temperature; None if far from any white, or for an unknown camera."""
        return None if self._temperature is None else self._temperature[0]

    @property
    def tint(self) -> float | None:
        """3000 times the distance Duv from the black-body locus. Positive is a green light."""
        return None if self._temperature is None else self._temperature[1]

    def __array__(self, dtype: DTypeLike | None = None, copy: Any = None) -> Array:
        return np.array(self.rgb, dtype=dtype)


def _in_gamut(rgb: Floats) -> Floats:
    return np.asarray(np.maximum(rgb, _DIMMEST_CHANNEL * np.abs(rgb).max()))
