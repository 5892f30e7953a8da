"""A correction as a value: what is to be done to the pixels, with no trace of why."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Array, Floats
from steadywhite.color.adaptation import MAX_GAIN, adaptation_matrix, von_kries_gains
from steadywhite.color.curves import Curve
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import SRGB, ColorSpace, color_space
from steadywhite.color.virtual_camera import SceneCurve
from steadywhite.errors import UsageError

if TYPE_CHECKING:
    from steadywhite.pixels.picture import Picture


@dataclass(frozen=True, eq=False)
class Correction:
    """Stored values are decoded by `curve`, multiplied by `gain_map` and `matrix`, and encoded again.

    It is small and can be pickled. Call it with a picture to get the corrected pixels.

    Attributes:
        space: The colour space of the pictures that it applies to.
        matrix: 3 x 3, on linear RGB. It is diagonal for plain gains.
        behind_tone_curve: Whether the matrix acts on scene light, before a camera's tone curve.
        gain_map: h x w x 3 gains, stretched over the whole picture; or None.

    >>> warm = Correction.removing([0.305, 0.2159, 0.1274], "srgb", adaptation="von-kries")
    >>> warm(np.full((1, 1, 3), [150, 128, 100], np.uint8)).tolist()
    [[[131, 131, 131]]]
    """

    space: ColorSpace
    matrix: Floats
    behind_tone_curve: bool = False
    gain_map: Floats | None = None

    @classmethod
    def removing(
        cls,
        light: Illuminant | ArrayLike,
        space: str | ColorSpace = SRGB,
        *,
        strength: float = 1.0,
        adaptation: str | None = None,
        variation: Floats | None = None,
        max_gain: float = MAX_GAIN,
    ) -> Self:
        """The correction that makes a light grey, and keeps the luminance of grey.

        Args:
            light: An `Illuminant`, or three numbers of linear RGB in the space's primaries.
            space: The colour space of the pictures.
            strength: 0 changes nothing, 1 removes the light, up to 2 overshoots.
            adaptation: "camera", "von-kries", "bradford" or "cat16". By default the one that suits the space.
            variation: h x w x 3 factors on the light, where it varies over the picture.
            max_gain: No channel is multiplied or divided by more.
        """
        space = color_space(space)
        adaptation, rgb = adaptation or space.usual_adaptation, np.array(Illuminant.given(light, space))
        matrix = adaptation_matrix(rgb, space, strength, adaptation, max_gain)
        gain_map = None
        if variation is not None and strength:
            overall = von_kries_gains(rgb, space, strength, max_gain)
            gain_map = von_kries_gains(variation * rgb, space, strength, max_gain) / overall
        return cls(space, matrix, adaptation == "camera", gain_map)

    @property
    def curve(self) -> Curve:
        """Between stored values and the light that the matrix acts on."""
        return SceneCurve(self.space.curve) if self.behind_tone_curve else self.space.curve

    @property
    def gains(self) -> Floats | None:
        """The gain of each channel, if the matrix does nothing more."""
        return self.matrix.diagonal() if np.count_nonzero(self.matrix) == 3 else None

    @property
    def changes_nothing(self) -> bool:
        return self.gain_map is None and bool(np.abs(self.matrix - np.eye(3)).max() < 1e-6)

    def scaled(self, exposure: float) -> Self:
        """The same, with all light multiplied by a factor."""
        return replace(self, matrix=self.matrix * exposure)

    def __call__(self, image: "Picture | ArrayLike", *, in_place: bool = False) -> Array:
        """The corrected pixels of a `Picture` or an H x W x 3 array, of the same type and shape."""
        from steadywhite.pixels.picture import Picture

        picture = image if isinstance(image, Picture) else Picture(image, self.space)
        if (picture.space.matrix, picture.space.curve) != (self.space.matrix, self.space.curve):
            raise UsageError(f"this correction is for {self.space.name}, not for {picture.space.name}")
        if self.changes_nothing:
            return picture.pixels if in_place else picture.pixels.copy()
        from steadywhite.correction.pixels import apply

        return apply(self, picture, in_place=in_place)
