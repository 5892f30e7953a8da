"""Pixels together with all that is needed to read them."""

import math
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from steadywhite._kernels.compile import read_only
from steadywhite.arrays import Array, Floats, Mask
from steadywhite.color.curves import LINEAR
from steadywhite.color.spaces import ColorSpace
from steadywhite.pixels import checks
from steadywhite.pixels.encoding import KERNEL_TYPES, LINEAR_LIGHT, TABLE_TYPES, Decoder, Encoding
from steadywhite.pixels.filling import fill_masked
from steadywhite.pixels.sampling import picked, spread_positions
from steadywhite.pixels.states import CLIPPED, MASKED, USABLE, ValidityInputs

Shared = TypeVar("Shared")

_NO_WEIGHTS = read_only(np.empty((0, 0), np.float32))
_NO_BYTES = read_only(np.empty((0, 0), np.uint8))


class Picture:
    """What an estimator sees: `linear` pixels, which of them are `valid`, and their `weights` (or None).

    These are computed on first use and kept, so methods that are given the same picture share the work.

    Args:
        pixels: H x W x 3 RGB as stored. It is neither copied nor changed.
        space: What the values mean, such as "srgb", "linear-srgb" or "camera". For uint8, sRGB is assumed.
        levels: The stored values of black and white. By default an integer's range; floats have no white.
        mask: H x W, true where a pixel is valid. Pixels that are not finite, and black pixels of camera data,
            are masked too.
        weights: H x W, not negative: how much each pixel counts.
        as_shot: The light that the camera chose, as linear RGB, where a RAW file records it.

    >>> picture = Picture(np.uint8([[[188, 137, 99], [255, 240, 200]]]))
    >>> [round(light, 2) for light in picture.linear[0, 0].tolist()]
    [0.5, 0.25, 0.12]
    >>> picture.clipped.tolist()
    [[False, True]]
    """

    def __init__(
        self,
        pixels: ArrayLike,
        space: str | ColorSpace | None = None,
        *,
        levels: tuple[float, float | None] | None = None,
        mask: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        as_shot: tuple[float, float, float] | None = None,
    ) -> None:
        self.pixels = checks.checked_pixels(pixels)
        self.space = checks.checked_space(space, self.pixels)
        self.levels = checks.checked_levels(levels, self.pixels)
        self.mask = None if mask is None else checks.checked_mask(mask, self.pixels)
        self.weights = None if weights is None else checks.checked_weights(weights, self.pixels)
        self.as_shot = as_shot
        self.height, self.width = cast(tuple[int, int], self.pixels.shape[:2])
        self.encoding = Encoding(self.space.curve, *self.levels)
        self._shared: dict[Hashable, object] = {}
        self._given_states: Array | None = None

    def __repr__(self) -> str:
        return f"<Picture {self.width} x {self.height} {self.pixels.dtype} {self.space.name}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: Any = None) -> Array:
        return (np.array if copy else np.asarray)(self.linear, dtype)

    def shared(self, key: Hashable, compute: Callable[[], Shared]) -> Shared:
        """`compute()`, run only the first time that this picture is asked for `key`."""
        if key not in self._shared:
            self._shared[key] = compute()
        return cast(Shared, self._shared[key])

    # What estimators read.

    @property
    def linear(self) -> Floats:
        """H x W x 3 float32 linear light, read-only: 0 is the black level and 1 the white level."""
        return self.shared("linear", self._decode)

    @property
    def filled(self) -> Floats:
        """`linear` with masked pixels replaced from their surroundings: what a filter should read."""
        if not self.has_masked:
            return self.linear
        return self.shared("filled", lambda: read_only(fill_masked(self.linear, self.valid)))

    @property
    def valid(self) -> Mask:
        """H x W, true where a pixel is not masked. It may still be clipped."""
        return self.shared("valid", lambda: read_only(self.states != MASKED))

    @property
    def clipped(self) -> Mask:
        """H x W, true where a valid pixel has a channel at the white level."""
        return self.shared("clipped", lambda: read_only(self.states == CLIPPED))

    @property
    def usable(self) -> Mask:
        """H x W, true where a pixel is valid, is not clipped, and has some weight."""

        def find() -> Mask:
            usable = self.states == USABLE
            return read_only(usable if self.weights is None else usable & (self.weights > 0))

        return self.shared("usable", find)

    @property
    def has_masked(self) -> bool:
        return self.shared("has masked", lambda: not self.valid.all())

    # What kernels read.

    @property
    def rows(self) -> Array:
        """The stored values as contiguous H x 3W rows of uint8, uint16 or float32."""
        return self.shared("rows", self._pack)

    @property
    def decodable(self) -> tuple[Array, Decoder]:
        """Rows, and the decoder with which `decode_row` reads them."""
        if self.rows.dtype == np.float32 and self.encoding.curve != LINEAR:
            return LINEAR_LIGHT.for_kernels(self.linear.reshape(self.height, -1))
        return self.shared("decodable", lambda: self.encoding.for_kernels(self.rows))

    @property
    def states(self) -> Array:
        """H x W uint8: USABLE, MASKED or CLIPPED."""
        return self._classified[0]

    @property
    def validity(self) -> ValidityInputs:
        """For a kernel that finds the states itself, a few rows at a time."""
        return self.shared("validity", self._validity)

    @property
    def _classified(self) -> tuple[Array, bool]:
        """The states, and whether any value is negative or not finite."""
        return self.shared("states", self._classify)

    @property
    def weight_rows(self) -> Array:
        """`weights`, or an empty array."""
        return _NO_WEIGHTS if self.weights is None else read_only(self.weights)

    # Other views of the same scene.

    def cropped(self, top: int, bottom: int, left: int, right: int) -> "Picture":
        box = np.s_[top:bottom, left:right]
        return self._part(self.pixels[box], box)

    def weighted(self, weights: ArrayLike | None) -> "Picture":
        """The same pixels with other weights, sharing the decoding."""
        other = self._part(self.pixels, np.s_[:, :])
        other.weights = None if weights is None else checks.checked_weights(weights, self.pixels)
        for name in ("rows", "decodable", "states", "linear", "filled", "valid", "has masked"):
            if name in self._shared:
                other._shared[name] = self._shared[name]
        return other

    def sampled(self, height: int, width: int) -> "Picture":
        """At most `height` x `width` pixels, picked evenly and not averaged."""
        if self.height <= height and self.width <= width:
            return self
        ys, xs = spread_positions(self.height, height), spread_positions(self.width, width)
        return self._part(picked(self.pixels, ys, xs), (ys[:, None], xs))

    def within(self, max_side: int | None) -> "Picture":
        """Averaged down so that no side exceeds `max_side`; never enlarged."""
        if max_side is None:
            return self
        checks.check_max_side(max_side)
        scale = max_side / max(self.height, self.width)
        if scale >= 1:
            return self
        return self.resized(max(1, round(self.height * scale)), max(1, round(self.width * scale)))

    def thumbnail(self, height: int, width: int, samples: int = 8) -> "Picture":
        """`resized` from at most `samples` x `samples` pixels a cell: as quick for any size of picture."""
        return self.shared(
            ("thumbnail", height, width, samples),
            lambda: self.sampled(height * samples, width * samples)._average(height, width),
        )

    def resized(self, height: int, width: int) -> "Picture":
        """Linear float32 area means of the valid pixels. A mean that holds a clipped pixel is clipped."""
        return self.shared(("resized", height, width), lambda: self._average(height, width))

    def _part(self, pixels: Array, where: Any) -> "Picture":
        part = Picture(pixels, self.space, levels=self.levels, as_shot=self.as_shot)
        part.mask = None if self.mask is None else self.mask[where]
        part.weights = None if self.weights is None else np.ascontiguousarray(self.weights[where])
        part._given_states = None if self._given_states is None else self._given_states[where]
        return part

    def _average(self, height: int, width: int) -> "Picture":
        from steadywhite.pixels.reading import area_means

        light, states, weights = area_means(
            self.rows, self.encoding, self.states, self.weights, height, width
        )
        white = None if self.encoding.white is None else 1.0
        small = Picture(light, self.space.linear, levels=(0, white), as_shot=self.as_shot)
        small.weights = weights
        small._given_states = states
        small._shared["linear"] = read_only(light)
        return small

    def _pack(self) -> Array:
        pixels = self.pixels
        native = pixels.dtype.newbyteorder("=")
        if pixels.dtype not in KERNEL_TYPES:
            with np.errstate(over="ignore"):
                pixels = pixels.astype(native if native in TABLE_TYPES else np.float32, order="C")
        elif pixels.strides[1:] != (3 * pixels.itemsize, pixels.itemsize):
            pixels = picked(pixels, np.arange(self.height), np.arange(self.width))
        return read_only(np.ascontiguousarray(pixels).reshape(self.height, -1))

    def _decode(self) -> Floats:
        plain = self.encoding.curve == LINEAR and self.encoding.black == 0 and self.encoding.span == 1
        if plain and self.rows.dtype == np.float32 and not self._classified[1]:
            return self.rows.reshape(self.pixels.shape)
        from steadywhite.pixels.reading import linear_light

        return read_only(linear_light(self.rows, self.encoding))

    def _validity(self) -> ValidityInputs:
        rows, (black, white) = self.rows, self.levels
        blank = [black] if self.space.domain == "camera" else []
        clip = [] if white is None else [white]
        if rows.dtype in TABLE_TYPES:
            top = 256**rows.itemsize - 1
            blank = [min(math.floor(level), top) for level in blank if level >= 0]
            clip = [max(math.ceil(level), 0) for level in clip if level <= top]
        mask, given = (
            _NO_BYTES if part is None else read_only(np.ascontiguousarray(part).view(np.uint8))
            for part in (self.mask, self._given_states)
        )
        return ValidityInputs(rows, np.array(blank, rows.dtype), np.array(clip, rows.dtype), mask, given)

    def _classify(self) -> tuple[Array, bool]:
        validity = self.validity
        if validity.given.size:
            return validity.given, False
        from steadywhite.pixels.reading import find_states

        states, odd = find_states(validity)
        return read_only(states), odd
