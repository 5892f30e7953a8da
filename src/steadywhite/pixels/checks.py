"""Checks on the arrays that users pass in, with errors that say how to fix them."""

import math

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.arrays import Array, Floats, Mask
from steadywhite.color.spaces import SRGB, ColorSpace, color_space
from steadywhite.errors import UsageError


def checked_pixels(image: ArrayLike) -> Array:
    pixels = np.asarray(image)
    if pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise UsageError(
            f"an image is a non-empty H x W x 3 RGB array; got shape {pixels.shape}. "
            "Drop alpha with image[..., :3], or put channels last with np.moveaxis(image, 0, -1)"
        )
    if pixels.dtype.kind not in "uif":
        raise UsageError(f"an image holds integers or floats; got {pixels.dtype}")
    return pixels


def checked_space(space: str | ColorSpace | None, pixels: Array) -> ColorSpace:
    if space is not None:
        return color_space(space)
    if pixels.dtype == np.uint8:
        return SRGB
    raise UsageError(
        f"say what the {pixels.dtype} values mean: pass space='srgb' for an ordinary picture, "
        "space='linear-srgb' for linear light, or space='camera' for linear sensor data"
    )


def checked_levels(levels: tuple[float, float | None] | None, pixels: Array) -> tuple[float, float | None]:
    top = None if pixels.dtype.kind == "f" else float(np.iinfo(pixels.dtype).max)
    if levels is None:
        if pixels.dtype.itemsize == 8 and top is not None:
            raise UsageError(f"{pixels.dtype} has no usual range: pass levels=(black, white)")
        return 0.0, top
    try:
        black, white = levels
        black, white = float(black), top if white is None else float(white)
    except (TypeError, ValueError):
        raise UsageError(f"levels is (black, white); got {levels!r}") from None
    if not math.isfinite(black) or (white is not None and not black < white < math.inf):
        raise UsageError(f"levels is (black, white), with black below white; got {levels!r}")
    return black, white


def check_max_side(max_side: int | None) -> None:
    if max_side is not None and not (isinstance(max_side, int | np.integer) and max_side > 0):
        raise UsageError(f"max_side is a whole number of pixels, or None for all; got {max_side!r}")


def _per_pixel(name: str, values: ArrayLike, pixels: Array) -> Array:
    array = np.asarray(values)
    if array.shape != pixels.shape[:2] or array.dtype.kind not in "buif":
        raise UsageError(
            f"{name} has one number for each pixel, shape {pixels.shape[:2]}; "
            f"got {array.dtype} of shape {array.shape}"
        )
    return array


def checked_mask(mask: ArrayLike, pixels: Array) -> Mask:
    return _per_pixel("mask", mask, pixels).astype(bool, copy=False)


def checked_weights(weights: ArrayLike, pixels: Array) -> Floats:
    array = np.ascontiguousarray(_per_pixel("weights", weights, pixels), dtype=np.float32)
    if not 0 <= array.min() <= array.max() < math.inf:
        raise UsageError("weights must be finite and not negative")
    return array
