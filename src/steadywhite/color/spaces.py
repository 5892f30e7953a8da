"""Colour spaces: a transfer curve, primaries, and whether the data is a camera's or rendered.

>>> color_space("srgb").luminance.round(4).tolist()
[0.2126, 0.7152, 0.0722]
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Floats
from steadywhite.color import curves
from steadywhite.color.cones import adapt_xyz
from steadywhite.color.log_spaces import LOG_SPACES, REC709, REC2020, log_space_name
from steadywhite.errors import UsageError, unknown_name

Chromaticity: TypeAlias = tuple[float, float]
Domain: TypeAlias = Literal["camera", "rendered"]

D65: Chromaticity = (0.3127, 0.3290)
D50: Chromaticity = (0.3457, 0.3585)


def xy_to_xyz(xy: Chromaticity) -> Floats:
    x, y = xy
    return np.array([x / y, 1, (1 - x - y) / y])


@dataclass(frozen=True)
class ColorSpace:
    """`matrix` takes linear RGB to XYZ, row by row; it is None for an unknown camera.

    Every rendered space is adapted so that equal R, G and B is D65. Neutral thus means the same in all.
    """

    name: str
    curve: curves.Curve = field(repr=False)
    matrix: tuple[float, ...] | None = field(repr=False)
    domain: Domain = "rendered"

    @classmethod
    def rendered(cls, name: str, curve: curves.Curve, to_xyz: ArrayLike) -> Self:
        """From an RGB to XYZ matrix with any white."""
        matrix = np.asarray(to_xyz, dtype=np.float64)
        adapted = adapt_xyz(matrix.sum(axis=1), xy_to_xyz(D65)) @ matrix
        return cls(name, curve, tuple(adapted.ravel().tolist()))

    @classmethod
    def from_primaries(
        cls, name: str, curve: curves.Curve, primaries: ArrayLike, white: Chromaticity = D65
    ) -> Self:
        """From the xy chromaticities of red, green and blue."""
        x, y = np.reshape(primaries, (3, 2)).T
        corners = np.array([x, y, 1 - x - y])
        return cls.rendered(name, curve, corners * np.linalg.solve(corners, xy_to_xyz(white)))

    @cached_property
    def to_xyz(self) -> Floats:
        if self.matrix is None:
            raise UsageError(
                "this camera data has no colour matrix, so kelvin, Bradford, CAT16 and lights from "
                "other spaces do not apply to it"
            )
        return np.reshape(self.matrix, (3, 3))

    @cached_property
    def luminance(self) -> Floats:
        """The weight of each channel in luminance. A camera's channels count as sRGB's do."""
        return (self if self.domain == "rendered" else SRGB).to_xyz[1, :]

    @cached_property
    def linear(self) -> "ColorSpace":
        """The same primaries with no curve."""
        if self.curve == curves.LINEAR:
            return self
        return replace(self, name=f"linear-{self.name}", curve=curves.LINEAR)

    @property
    def is_standard_range(self) -> bool:
        """Whether its pictures are finished for an ordinary display: not linear, HDR, log or a camera's."""
        displayed = isinstance(self.curve, curves.PowerCurve | curves.SampledCurve)
        return self.domain == "rendered" and displayed and self.curve != curves.LINEAR

    @property
    def usual_adaptation(self) -> str:
        return "camera" if self.is_standard_range else "von-kries"

    def light_to_xyz(self, rgb: ArrayLike) -> Floats:
        """The XYZ of a light. A camera's matrix may depend on the light itself."""
        return np.asarray(self.to_xyz @ np.asarray(rgb))

    def light_from_xyz(self, xyz: ArrayLike) -> Floats:
        return np.linalg.solve(self.to_xyz, np.asarray(xyz, np.float64))

    def matrix_to(self, other: "ColorSpace") -> Floats:
        """The matrix from this space's linear RGB to the other's."""
        return np.eye(3) if self.matrix == other.matrix else np.linalg.solve(other.to_xyz, self.to_xyz)


_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
_PROPHOTO = (0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001)
_ACES_CG = (0.713, 0.293, 0.165, 0.830, 0.128, 0.044)

SRGB = ColorSpace.from_primaries("srgb", curves.SRGB, REC709)
CAMERA = ColorSpace("camera", curves.LINEAR, None, "camera")
_ENCODED = [
    SRGB,
    ColorSpace.from_primaries("display-p3", curves.SRGB, _P3),
    ColorSpace.from_primaries("adobe-rgb", curves.ADOBE_RGB, (0.64, 0.33, 0.21, 0.71, 0.15, 0.06)),
    ColorSpace.from_primaries("prophoto", curves.PROPHOTO, _PROPHOTO, D50),
    ColorSpace.from_primaries("bt709", curves.BT709, REC709),
    ColorSpace.from_primaries("bt2020", curves.BT709, REC2020),
]
SPACES = {
    space.name: space
    for space in [
        CAMERA,
        *_ENCODED,
        *(encoded.linear for encoded in _ENCODED),
        ColorSpace.from_primaries("bt2100-pq", curves.PQ, REC2020),
        ColorSpace.from_primaries("bt2100-hlg", curves.HLG, REC2020),
        ColorSpace.from_primaries("acescg", curves.LINEAR, _ACES_CG, (0.32168, 0.33767)),
        *(ColorSpace.from_primaries(name, curve, xy) for name, (curve, xy, _) in LOG_SPACES.items()),
    ]
}


def color_space(space: str | ColorSpace) -> ColorSpace:
    """The space of a name in `SPACES`. A log space may also be spelt as its maker spells it.

    >>> color_space("Sony S-Log3").name
    's-log3'
    """
    if isinstance(space, ColorSpace):
        return space
    name = str(space).strip().lower()
    if found := SPACES.get(name) or SPACES.get(log_space_name(name) or ""):
        return found
    raise unknown_name("colour space", space, SPACES)
