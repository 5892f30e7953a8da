"""A decoded still, and what must travel with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from steadywhite.arrays import Array
from steadywhite.color.spaces import ColorSpace


@dataclass(frozen=True, kw_only=True)
class Raster:
    """`pixels` is H x W x C as stored: grey or RGB, then alpha if there is one, then any other channels.

    `space` is None where the file states none. `exif` starts at its TIFF header. `native` holds what only
    the writer of the same `format` understands; `extras` names what another format would lose by that.
    """

    format: str
    pixels: Array
    colors: int = 3
    has_alpha: bool = False
    premultiplied: bool = False
    space: ColorSpace | None = None
    orientation: int = 1
    icc: bytes | None = None
    exif: bytes | None = None
    xmp: bytes | None = None
    dpi: tuple[float, float] | None = None
    native: Mapping[str, Any] = field(default_factory=dict)
    extras: tuple[str, ...] = ()
    # True once the pixels are no longer those of the file, as after CMYK to RGB.
    converted: bool = False

    @property
    def rgb(self) -> Array:
        """A view of the colour channels; grey is repeated."""
        if self.colors == 1:
            return np.broadcast_to(self.pixels[..., :1], (*self.pixels.shape[:2], 3))
        return self.pixels[..., :3]

    @property
    def alpha(self) -> Array | None:
        return self.pixels[..., self.colors] if self.has_alpha else None


def upright(pixels: Array, orientation: int) -> Array:
    """A view of the pixels as a viewer shows them, given the EXIF orientation."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def full_scale(dtype: np.dtype[Any]) -> float:
    return 1.0 if dtype.kind == "f" else float(np.iinfo(dtype).max)
