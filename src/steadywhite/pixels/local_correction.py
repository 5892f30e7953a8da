"""Remove a light that varies over the picture."""

from dataclasses import dataclass, field

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.color.adaptation import adaptation_matrix, von_kries_gains
from steadywhite.color.angles import unit
from steadywhite.color.illuminant import Illuminant
from steadywhite.pixels.correction import apply_in_linear, apply_matrix
from steadywhite.pixels.picture import Picture


@dataclass(frozen=True, kw_only=True)
class LocalLight(Illuminant):
    """The mean light, and its `variation`: a small h x w x 3 map of factors that covers the picture."""

    variation: Floats = field(compare=False, repr=False)

    def map(self, height: int, width: int) -> Floats:
        """Height x width x 3: the light at each pixel, of unit length."""
        return unit(_stretched(self.variation, height, width) * self.rgb)


def without_light(
    picture: Picture, light: Illuminant, strength: float, adaptation: str, *, in_place: bool = False
) -> Array:
    """Corrected pixels of the picture's type and shape, for one light or a `LocalLight`."""
    rgb, space = np.array(light.rgb), picture.space
    matrix = adaptation_matrix(rgb, space, strength, adaptation)
    if not isinstance(light, LocalLight) or not strength:
        return apply_matrix(picture, matrix, in_place=in_place)
    gains = von_kries_gains(light.variation * rgb, space, strength)
    if adaptation == "von-kries":
        return _apply_gain_map(picture, gains, None, in_place)
    return _apply_gain_map(picture, gains / von_kries_gains(rgb, space, strength), matrix, in_place)


def _apply_gain_map(picture: Picture, gains: Floats, then: Floats | None, in_place: bool) -> Array:
    wide = _stretched(gains, len(gains), picture.width)
    steps = np.diff(wide, axis=0, append=wide[-1:])
    places = np.clip((np.arange(picture.height) + 0.5) * len(wide) / picture.height - 0.5, 0, len(wide) - 1)
    above, parts = places.astype(int), (places % 1).astype(np.float32)[:, None, None]

    def change(light: Floats, rows: slice) -> Floats:
        evened: Floats = light * (wide[above[rows]] + parts[rows] * steps[above[rows]])
        return evened if then is None else evened.reshape(-1, 3) @ then.T.astype(evened.dtype)

    return apply_in_linear(picture, change, in_place=in_place)


def _stretched(values: Floats, height: int, width: int) -> Floats:
    import cv2

    return np.asarray(cv2.resize(np.ascontiguousarray(values, np.float32), (width, height)), np.float32)
