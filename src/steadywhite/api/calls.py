"""`estimate`, `correct` and `relight`."""

from dataclasses import replace
from types import EllipsisType
from typing import Any, Literal, TypeAlias, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from steadywhite.api.images import Images, as_array, calibrated, open_images
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.correction.value import Correction
from steadywhite.errors import UsageError, checks_keywords, notify
from steadywhite.estimators.base import Method
from steadywhite.pipeline.decide import GRAYSCALE, Decision, correction_for, decide, decide_many
from steadywhite.pipeline.options import PathLike, Settings

# An array, a PyTorch tensor or a Pillow image.
Image = TypeVar("Image")
Lights: TypeAlias = Illuminant | ArrayLike | list[Any]


@checks_keywords
def estimate(
    image: object,
    method: str | Method = "auto",
    *,
    caution: str = "normal",
    space: str | ColorSpace | None = None,
    xyz_to_camera: ArrayLike | None = None,
    levels: tuple[float, float | None] | None = None,
    mask: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    max_side: int | EllipsisType | None = ...,
    channel_axis: int | None = -1,
) -> Any:
    """The colour of the light that `correct` would remove from an image.

    Args:
        image: An array, a PyTorch tensor or a Pillow image: RGB, RGBA or greyscale. Arrays and tensors may
            have any leading dimensions, which make a batch.
        method: A name, with optional parameters after a colon, or a callable that takes a `Picture`.
        caution: How sure the method must be of a cast: "high", "normal", or "none" for the bare measurement.
        space: "srgb", "linear-srgb", "camera" or another named space. Only uint8 has a default, sRGB; a
            Pillow image has that of its profile.
        xyz_to_camera: For camera data, the sensor's 3 x 3 matrix for D65, as in a DNG.
        levels: (black, white) in stored values. By default an integer type's range. Floats have white at 1
            if they have a display's curve and lie from 0 to 1, and otherwise no white level.
        mask: H x W, true where a pixel is evidence; for a batch, one for all or one for each.
        weights: Likewise, how much each pixel counts.
        max_side: The working size in pixels; None for every pixel. By default the method's own.
        channel_axis: Where the channels are: -3 if they come first, None for a batch of grey images.

    Returns:
        An `Illuminant`. For a batch, lists of them nested as it is, of which `np.asarray` makes (..., 3).

    >>> shading = np.random.default_rng(0).random((48, 64, 1))
    >>> light = estimate(shading * [0.8, 0.6, 0.0], "gray-world", space="linear-srgb")
    >>> np.asarray(light).round(3).tolist()
    [0.8, 0.6, 0.0]
    """
    settings = Settings(method=method, caution=caution, max_side=max_side)
    images = open_images(image, channel_axis, calibrated(space, xyz_to_camera), levels, mask, weights)
    lights = np.empty(len(images.pictures), object)
    for place, decision in enumerate(_decisions(images, settings)):
        lights[place] = decision.light
    return lights.reshape(images.shape).tolist()


@checks_keywords
def correct(
    image: Image,
    illuminant: Lights | None = None,
    *,
    method: str | Method = "auto",
    caution: str = "normal",
    space: str | ColorSpace | None = None,
    xyz_to_camera: ArrayLike | None = None,
    levels: tuple[float, float | None] | None = None,
    mask: ArrayLike | None = None,
    strength: float = 1.0,
    warmer: float = 0.0,
    tint_shift: float = 0.0,
    adaptation: str | None = None,
    local: bool | Literal["always"] = False,
    local_model: PathLike | None = None,
    channel_axis: int | None = -1,
) -> Image:
    """A white-balanced copy of an image or a batch: the same kind of thing, type, shape and device.

    Grey keeps its luminance, clipped highlights stay white, gains are bounded, and alpha is kept. A picture
    that looks right is returned unchanged. So is one with no evidence, with a `Notice` warning.

    Args:
        image, method, caution, space, xyz_to_camera, levels, mask, channel_axis: As for `estimate`.
        illuminant: The light to remove: an `Illuminant` or linear RGB; for a batch, one for all or one for
            each. Without it, `method` estimates the light.
        strength: 0 changes nothing, 1 removes the light, up to 2 overshoots.
        warmer: Make the result warmer by so many mireds; cooler if negative.
        tint_shift: Make it more magenta by so many units of tint; greener if negative.
        adaptation: "camera", "von-kries", "bradford" or "cat16". By default "camera" for a finished
            picture, and "von-kries" for linear, HDR, log and camera data.
        local: Remove a map of the light, for a scene under several; `illuminant` is then their mean.
            True does so if the light looks mixed, and "always" regardless.
        local_model: A file from `steadywhite train light-map`.

    >>> correct(np.full((1, 1, 3), [160, 135, 105], np.uint8), [0.352, 0.242, 0.141]).tolist()
    [[[139, 139, 139]]]
    """
    settings = Settings(
        method=method,
        caution=caution,
        strength=strength,
        warmer=warmer,
        tint_shift=tint_shift,
        adaptation=adaptation,
        local=local,
        local_model=local_model,
    )
    images = open_images(image, channel_axis, calibrated(space, xyz_to_camera), levels, mask)
    decisions = _decisions(images, settings, illuminant)
    for remark in dict.fromkeys(decision.remark for decision in decisions if decision.remark):
        places = [place for place, decision in enumerate(decisions) if decision.remark == remark]
        which = f"{len(places)} of the batch, from image {places[0]}: " if images.shape else ""
        notify(which + remark.replace("--caution none", 'caution="none"'))
    return cast(Image, images.corrected(_corrections(images, decisions, settings)))


@checks_keywords
def relight(
    image: Image,
    light: Lights,
    *,
    space: str | ColorSpace | None = None,
    levels: tuple[float, float | None] | None = None,
    adaptation: str | None = None,
    channel_axis: int | None = -1,
) -> Image:
    """A copy of an image with the cast that a camera would give it under a light. `correct` undoes it.

    Args:
        light: An `Illuminant` or linear RGB; for a batch, one for all or one for each.
        image, space, levels, adaptation, channel_axis: As for `correct`.

    >>> relight(np.full((1, 1, 3), 139, np.uint8), [0.352, 0.242, 0.141]).tolist()
    [[[160, 135, 105]]]
    """
    settings, images = Settings(adaptation=adaptation), open_images(image, channel_axis, space, levels)
    corrections = _corrections(images, _decisions(images, settings, light), settings)
    return cast(
        Image, images.corrected([replace(one, matrix=np.linalg.inv(one.matrix)) for one in corrections])
    )


def _decisions(images: Images, settings: Settings, lights: Lights | None = None) -> list[Decision]:
    if images.is_gray:
        return [Decision(Illuminant.unknown(picture.space), remark=GRAYSCALE) for picture in images.pictures]
    if lights is None:
        return decide_many(images.pictures, settings)
    given = _one_for_each(lights, images.shape)
    return [
        decide(picture, settings, known=light) for picture, light in zip(images.pictures, given, strict=True)
    ]


def _one_for_each(lights: Any, shape: tuple[int, ...]) -> list[Any]:
    if not isinstance(lights, Illuminant | list | tuple):
        lights = as_array(lights)
    if not shape or isinstance(lights, Illuminant) or as_array(lights).ndim <= 1:
        return [lights] * int(np.prod(shape))
    if as_array(lights).shape != (*shape, 3):
        raise UsageError(f"give one light, or one for each image: {(*shape, 3)}; got {np.shape(lights)}")
    return [light for part in lights for light in _one_for_each(part, shape[1:])]


def _corrections(images: Images, decisions: list[Decision], settings: Settings) -> list[Correction]:
    pairs = zip(decisions, images.pictures, strict=True)
    return [correction_for(decision, picture.space, settings, picture=picture) for decision, picture in pairs]
