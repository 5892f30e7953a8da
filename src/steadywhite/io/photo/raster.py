"""A decoded still, and what must travel with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from steadywhite.arrays import Array
from steadywhite.color.spaces import ColorSpace

ANIMATION = "is an animation; convert it to a video or to single frames"
CREDENTIALS = "its content credentials (C2PA) were left out, as they hold only for the original's pixels"
GAIN_MAP = "HDR gain map"


@dataclass(frozen=True, kw_only=True)
class Raster:
    """`pixels` is H x W x C as stored: grey or RGB, then alpha if there is one, then any other channels.

    Attributes:
        bits: How many the file stores, where they were widened to fill the pixels' type.
        lossless: Whether the file stores its pixels exactly.
        space: None where the file states none.
        narrow_range: Whether black is 16 and white 235, of 255.
        exif: From its TIFF header on.
        photoshop: Photoshop's image resources.
        native: What only the writer of the same `format` understands.
        extras: Names what another format would lose by that.
        losses: Sentences on what no output can hold, whatever its format.
    """

    format: str
    pixels: Array
    colors: int = 3
    has_alpha: bool = False
    premultiplied: bool = False
    bits: int | None = None
    lossless: bool = False
    space: ColorSpace | None = None
    narrow_range: bool = False
    orientation: int = 1
    icc: bytes | None = None
    exif: bytes | None = None
    xmp: bytes | None = None
    iptc: bytes | None = None
    photoshop: bytes | None = None
    dpi: tuple[float, float] | None = None
    native: Mapping[str, Any] = field(default_factory=dict)
    extras: tuple[str, ...] = ()
    losses: tuple[str, ...] = ()

    @property
    def rgb(self) -> Array:
        """A view of the colour channels; grey is repeated."""
        if self.colors == 1:
            return np.broadcast_to(self.pixels[..., :1], (*self.pixels.shape[:2], 3))
        return self.pixels[..., :3]

    @property
    def alpha(self) -> Array | None:
        return self.pixels[..., self.colors] if self.has_alpha else None

    @property
    def depth(self) -> int:
        return self.bits or 8 * self.pixels.itemsize


def present(found: Mapping[str, object]) -> tuple[str, ...]:
    """The keys whose values are true."""
    return tuple(name for name, value in found.items() if value)


def upright(pixels: Array, orientation: int) -> Array:
    """A view of the pixels as a viewer shows them, given the EXIF orientation."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    return pixels[:: -1 if orientation in (3, 4, 7, 8) else 1, :: -1 if orientation in (2, 3, 6, 7) else 1]


def as_stored(shown: Array, orientation: int) -> Array:
    """The inverse of `upright`. Only the two quarter turns do not undo themselves."""
    return upright(shown, {6: 8, 8: 6}.get(orientation, orientation))


def full_scale(dtype: np.dtype[Any]) -> float:
    return 1.0 if dtype.kind == "f" else float(np.iinfo(dtype).max)


def rescaled(codes: Array, bits: int, new_bits: int) -> Array:
    """Codes of another depth, as uint8 or uint16. White stays the largest."""
    if bits == new_bits:
        return codes
    table = np.rint(np.linspace(0, 2**new_bits - 1, 2**bits)).astype(np.uint8 if new_bits <= 8 else np.uint16)
    return np.asarray(table[codes])
