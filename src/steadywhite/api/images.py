"""Images as people hold them, turned into pictures, and the results turned back."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from steadywhite._kernels.bands import in_bands
from steadywhite.arrays import Array
from steadywhite.color import curves
from steadywhite.color.spaces import CAMERA, ColorSpace, color_space
from steadywhite.correction.value import Correction
from steadywhite.errors import UsageError
from steadywhite.pixels.encoding import row_chunks
from steadywhite.pixels.picture import Picture

# Resampling leaves floats a little outside their range.
_OVERSHOOT = 1e-3


@dataclass(frozen=True)
class Images:
    """One `Picture` for each image of a batch of this `shape`, which is () for a single image.

    `corrected` takes a correction for each, and gives the same kind of thing as the user passed.
    """

    pictures: list[Picture]
    shape: tuple[int, ...]
    is_gray: bool
    corrected: Callable[[list[Correction]], Any]


def open_images(
    image: Any,
    channel_axis: int | None,
    space: str | ColorSpace | None,
    levels: tuple[float, float | None] | None,
    mask: ArrayLike | None = None,
    weights: ArrayLike | None = None,
) -> Images:
    if _is_instance(image, "PIL.Image", "Image"):
        from steadywhite.api.pillow_images import open_pillow

        return open_pillow(
            image, space, lambda pixels, own: open_images(pixels, -1, own, levels, mask, weights)
        )
    array = as_array(image)
    pixels = _channels_last(array, channel_axis)
    shape, channels = pixels.shape[:-3], pixels.shape[-1]
    places = list(np.ndindex(shape))
    masks, weighings = _for_each("mask", mask, pixels), _for_each("weights", weights, pixels)

    def picture_at(place: tuple[int, ...]) -> Picture:
        one, valid = pixels[place], None if masks is None else masks[place]
        rgb = one[..., :3] if channels >= 3 else np.broadcast_to(one[..., :1], (*one.shape[:2], 3))
        if channels == 4 and not one[..., 3].all():
            valid = one[..., 3] > 0 if valid is None else np.logical_and(one[..., 3] > 0, valid)
        weight = None if weighings is None else weighings[place]
        return Picture(rgb, space, levels=levels or _own_levels(rgb, space), mask=valid, weights=weight)

    pictures = [picture_at(place) for place in places]

    def corrected(corrections: list[Correction]) -> Any:
        if channels == 3 and not shape and pixels.shape == array.shape and channel_axis in (-1, 2):
            return _like(image, corrections[0](pictures[0]))
        result = np.empty(array.shape, array.dtype)
        out = _channels_last(result, channel_axis)

        def correct_some(start: int, stop: int) -> None:
            for index in range(start, stop):
                one = out[places[index]]
                one[..., :3] = corrections[index](pictures[index])[..., :channels]
                one[..., 3 if channels > 2 else 1 :] = pixels[places[index]][..., 3 if channels > 2 else 1 :]

        in_bands(correct_some, len(places), pixels[places[0]].size * 10 if places else 0)
        return _like(image, result)

    return Images(pictures, shape, channels < 3, corrected)


def calibrated(space: str | ColorSpace | None, xyz_to_camera: ArrayLike | None) -> str | ColorSpace | None:
    """The space of a sensor with this matrix, if one is given."""
    if xyz_to_camera is None:
        return space
    if space is not None and color_space(space).domain != "camera":
        raise UsageError("xyz_to_camera describes a sensor, so it goes with space='camera'")
    matrix = as_array(xyz_to_camera)
    if matrix.shape not in ((3, 3), (9,)) or matrix.dtype.kind not in "uif" or not np.isfinite(matrix).all():
        raise UsageError("xyz_to_camera is a 3 x 3 matrix of finite numbers, from XYZ to the sensor's RGB")
    matrix = matrix.reshape(3, 3).astype(np.float64)
    if np.linalg.cond(matrix) > 1e4 or (matrix @ color_space("srgb").to_xyz.sum(axis=1)).min() <= 0:
        raise UsageError(
            "xyz_to_camera is no sensor's matrix: it must be invertible, and see daylight in R, G and B"
        )
    return ColorSpace(CAMERA.name, curves.LINEAR, tuple(np.linalg.inv(matrix).ravel().tolist()), "camera")


def is_tensor(value: object) -> bool:
    return _is_instance(value, "torch", "Tensor")


def as_array(value: Any) -> Array:
    if is_tensor(value):
        # NumPy has no bfloat16.
        return np.asarray((value.float() if "bfloat" in str(value.dtype) else value).numpy(force=True))
    try:
        return np.asarray(value)
    except ValueError:
        raise UsageError("the images of a batch must all have one shape") from None


def _is_instance(value: object, module: str, name: str) -> bool:
    """Without importing the library: if the value is one of its own, it is loaded already."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _like(image: Any, result: Array) -> Any:
    if not is_tensor(image):
        return result
    return sys.modules["torch"].from_numpy(result).to(image.device, image.dtype).as_subclass(type(image))


def _channels_last(array: Array, channel_axis: int | None) -> Array:
    """A view of shape (..., H, W, C)."""
    if array.ndim == 2 or (channel_axis is None and array.ndim > 2):
        return array[..., None]
    if array.ndim < 2 or channel_axis is None or not -array.ndim <= channel_axis < array.ndim:
        raise UsageError(f"an image is H x W x C; got shape {array.shape} and channel_axis={channel_axis}")
    if not 1 <= array.shape[channel_axis] <= 4:
        hint = "; if channels come first, pass channel_axis=-3" * (1 <= array.shape[-3] <= 4)
        raise UsageError(
            f"an image has 1 to 4 channels, but axis {channel_axis} of shape {array.shape} has "
            f"{array.shape[channel_axis]}{hint}"
        )
    return np.moveaxis(array, channel_axis, -1)


def _for_each(name: str, values: ArrayLike | None, pixels: Array) -> Array | None:
    if values is None:
        return None
    array, size = as_array(values), pixels.shape[-3:-1]
    if array.shape not in (size, pixels.shape[:-1]):
        batch = f" or {pixels.shape[:-1]}" * (pixels.ndim > 3)
        raise UsageError(f"{name} has one number for each pixel, shape {size}{batch}; got {array.shape}")
    return np.broadcast_to(array, pixels.shape[:-1])


def _own_levels(rgb: Array, space: str | ColorSpace | None) -> tuple[float, float] | None:
    """Floats from 0 to 1 under a display's curve are a finished picture, whose white is 1."""
    if rgb.dtype.kind != "f" or space is None or not rgb.size:
        return None
    own = color_space(space)
    if not own.is_standard_range and own.curve not in curves.HDR_CURVES:
        return None
    outside = []

    def check(start: int, stop: int) -> None:
        # In chunks that stay in the cache from the minimum to the maximum.
        parts = (rgb[rows] for rows in row_chunks(start, stop, rgb[0].size))
        outside.append(not all(-_OVERSHOOT <= part.min() <= part.max() <= 1 + _OVERSHOOT for part in parts))

    in_bands(check, len(rgb), rgb[0].size)
    return None if any(outside) else (0.0, 1.0)
