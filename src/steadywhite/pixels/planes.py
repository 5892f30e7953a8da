"""A picture as three planes of codes, as video and JPEG store it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.color.spaces import ColorSpace

DisplayMatrix: TypeAlias = tuple[int, ...] | None

# Colour matrices, by their numbers in ITU-T H.273.
RGB, BT709, UNSPECIFIED, BT601 = 0, 1, 2, 6
RED_AND_BLUE_IN_LUMA = {
    1: (0.2126, 0.0722),
    4: (0.30, 0.11),
    5: (0.299, 0.114),
    6: (0.299, 0.114),
    7: (0.212, 0.087),
    9: (0.2627, 0.0593),
}


@dataclass(frozen=True)
class Coding:
    matrix: int
    full_range: bool
    bits: int
    space: ColorSpace

    @cached_property
    def to_rgb(self) -> Floats:
        """3 x 4: from the codes of the three planes, and 1, to encoded RGB in 0 to 1."""
        top, step = 2**self.bits - 1, 2 ** (self.bits - 8)
        black, luma, chroma = (0, top, top) if self.full_range else (16 * step, 219 * step, 224 * step)
        if self.matrix == RGB:
            from_rgb, zero = luma * np.eye(3)[[1, 2, 0]], [black] * 3
        else:
            red, blue = RED_AND_BLUE_IN_LUMA[self.matrix]
            y = np.array([red, 1 - red - blue, blue])
            cb, cr = (np.eye(3)[2] - y) / (2 - 2 * blue), (np.eye(3)[0] - y) / (2 - 2 * red)
            from_rgb, zero = np.array([luma * y, chroma * cb, chroma * cr]), [black, 128 * step, 128 * step]
        inverse = np.linalg.inv(from_rgb)
        return np.column_stack([inverse, -inverse @ zero])


@dataclass(frozen=True)
class Planes:
    """The rows of `codes` may carry on past `width`.

    `across` and `down` are 1 where chroma has half the resolution. With `fields`, its rows take turns
    between the two fields of an interlaced frame.
    """

    codes: tuple[Array, ...]
    width: int
    across: int
    down: int
    fields: bool
    coding: Coding
    display_matrix: DisplayMatrix
    time: float

    @property
    def widths(self) -> tuple[int, int, int]:
        """The samples in a row of each plane."""
        chroma = -(-self.width >> self.across)
        return self.width, chroma, chroma

    def chroma_rows(self, rows: Array) -> Array:
        paired = rows // 4 * 2 + rows % 2 if self.fields else rows >> self.down
        return np.asarray(np.minimum(paired, len(self.codes[1]) - 1))

    def to_rgb(self) -> Array:
        """H x W x 3 encoded RGB that spans the codes' type, as stored: the display matrix is not applied."""
        from steadywhite.pixels.plane_conversion import to_rgb

        return to_rgb(self)

    def padded(self, block: int) -> tuple[Array, ...]:
        """The codes, in rows of a whole number of blocks of chroma: views where the rows reach that far."""
        count = -(-self.width // (block << self.across)) * block
        lengths = (count << self.across, count, count)
        fits = all(plane.shape[1] >= length for plane, length in zip(self.codes, lengths, strict=True))
        # With an odd width, the last chroma sample needs its one column of luma twice.
        if fits and not self.width % (1 << self.across):
            return tuple(plane[:, :length] for plane, length in zip(self.codes, lengths, strict=True))
        parts = zip(self.codes, self.widths, lengths, strict=True)
        return tuple(np.pad(plane[:, :n], ((0, 0), (0, length - n)), "edge") for plane, n, length in parts)

    def sampled(self, max_side: int) -> "Planes":
        """A copy from evenly picked pixels. A frame that is nearly as small is kept whole."""
        height = len(self.codes[0])
        scale = max_side / max(height, self.width)
        if scale > 0.8:
            return replace(self, codes=tuple(plane.copy() for plane in self.codes))
        ys, xs = (_evenly(side, max(1, round(side * scale))) for side in (height, self.width))
        places = [(ys, xs), *[(self.chroma_rows(ys), xs >> self.across)] * 2]
        codes = tuple(plane[y].take(x, axis=1) for plane, (y, x) in zip(self.codes, places, strict=True))
        return replace(self, codes=codes, width=xs.size, across=0, down=0, fields=False)


def _evenly(length: int, count: int) -> Array:
    return (2 * np.arange(count) + 1) * length // (2 * count)
