"""Between a raster's stored values and plain ones, which a colour space and two levels describe in full."""

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.color.curves import LINEAR
from steadywhite.color.spaces import SRGB, ColorSpace
from steadywhite.io.metadata import icc
from steadywhite.io.photo.raster import Raster, full_scale
from steadywhite.pixels.picture import Picture

_PIXELS_AT_ONCE = 500_000


class Values:
    """`picture` is not turned, and is a view of the raster's own pixels wherever those are plain.

    They are not under a profile of three curves or of a table, nor if premultiplied after a curve.
    `space` and `levels` override what the file states.
    """

    def __init__(
        self,
        raster: Raster,
        space: ColorSpace | None = None,
        levels: tuple[float, float | None] | None = None,
    ) -> None:
        self._raster, self._top = raster, full_scale(raster.pixels.dtype)
        floats = raster.pixels.dtype.kind == "f"
        profile = ruling_profile(raster)
        self._mapping = profile.mapping if profile and not space else None
        if levels is None and is_narrow(raster):
            step = 1 / 255 if floats else (self._top + 1) / 256
            levels = 16 * step, 235 * step
        space = space or raster.space or (SRGB.linear if floats else SRGB)
        self._divides = raster.premultiplied and raster.has_alpha and space.curve != LINEAR
        pixels, (height, width) = raster.rgb, raster.pixels.shape[:2]
        step = max(1, _PIXELS_AT_ONCE // width)
        mapped = self._mapping or self._divides
        self._bands = [slice(row, row + step) for row in range(0, height, step)] if mapped else []
        if mapped:
            pixels, levels = np.empty(pixels.shape, np.float32), levels or (0, None if floats else self._top)
        for rows in self._bands:
            straight = self._straight(rows)
            pixels[rows] = self._top * (self._mapping.to_plain(straight) if self._mapping else straight)
        self.picture = Picture(pixels, space, levels=levels)

    def store(self) -> None:
        """Put changes to the picture's pixels into the raster."""
        stored = self._raster.rgb
        for rows in self._bands:
            values: Floats = self.picture.pixels[rows] / np.float32(self._top)
            if self._mapping:
                values = self._mapping.to_stored(values, self._straight(rows))
            values = values * self._cover(rows) * self._top
            stored[rows] = values if stored.dtype.kind == "f" else np.rint(np.clip(values, 0, self._top))

    def _straight(self, rows: slice) -> Floats:
        return np.asarray(
            self._raster.rgb[rows].astype(np.float32) / np.float32(self._top) / self._cover(rows)
        )

    def _cover(self, rows: slice) -> Array:
        alpha = self._raster.alpha
        if not self._divides or alpha is None:
            return np.ones((), np.float32)
        return np.where(alpha[rows] > 0, alpha[rows] / np.float32(self._top), np.float32(1))[..., None]


def ruling_profile(raster: Raster) -> icc.Profile | None:
    """What its ICC profile says, unless other tags outrank that."""
    profile = icc.read_profile(raster.icc)
    return profile if profile and profile.space == raster.space and raster.colors == 3 else None


def is_narrow(raster: Raster) -> bool:
    profile = ruling_profile(raster)
    return raster.narrow_range or bool(profile and profile.narrow_range)
