"""The two calls on arrays."""

import os
from dataclasses import replace
from types import EllipsisType
from typing import Literal

import numpy as np  # noqa: F401 (the examples use it)
from numpy.typing import ArrayLike

from steadywhite.arrays import Array
from steadywhite.color.adaptation import check_correction
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import UsageError, notify
from steadywhite.estimators.base import Estimator, Method
from steadywhite.estimators.registry import make_estimator
from steadywhite.estimators.unchanged import AsShot, DoNothing
from steadywhite.pixels.flatness import is_flat
from steadywhite.pixels.local_correction import without_light
from steadywhite.pixels.picture import Picture


def estimate(
    image: ArrayLike,
    method: str | Method = "auto",
    *,
    space: str | ColorSpace | None = None,
    levels: tuple[float, float | None] | None = None,
    mask: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    max_side: int | EllipsisType | None = ...,
) -> Illuminant:
    """The colour of the light in an H x W x 3 RGB image.

    Args:
        method: A name, with optional parameters after a colon, or a callable that takes a `Picture`.
        space: "srgb", "linear-srgb", "camera" or another named space. Only uint8 has a default, sRGB.
        levels: (black, white). By default an integer type's range; floats have no white level.
        mask: H x W, true where a pixel is valid.
        weights: H x W, how much each pixel counts.
        max_side: The working size; None for every pixel. By default the method's own.

    >>> shading = np.random.default_rng(0).random((48, 64, 1))
    >>> light = estimate(shading * [0.8, 0.6, 0.0], "gray-world", space="linear-srgb")
    >>> np.asarray(light).round(3).tolist()
    [0.8, 0.6, 0.0]
    """
    estimator = make_estimator(method)
    if max_side is not ...:
        estimator = replace(estimator, max_side=max_side)
    return estimator(Picture(image, space, levels=levels, mask=mask, weights=weights))


def correct(
    image: ArrayLike,
    illuminant: Illuminant | ArrayLike | None = None,
    *,
    method: str | Method = "auto",
    space: str | ColorSpace | None = None,
    levels: tuple[float, float | None] | None = None,
    mask: ArrayLike | None = None,
    strength: float = 1.0,
    adaptation: str = "von-kries",
    local: bool | Literal["always"] = False,
    local_model: str | os.PathLike[str] | None = None,
) -> Array:
    """A white-balanced copy of an H x W x 3 RGB image, of the same type and shape.

    Grey keeps its luminance, clipped highlights stay white, and gains are bounded.

    Args:
        illuminant: The light to remove, in linear RGB. Without it `method` estimates it from the pixels in
            `mask`, and a picture with no evidence is returned as it is, with a `Notice` warning.
        strength: 0 changes nothing, 1 removes the light, up to 2 overshoots.
        adaptation: "von-kries", "bradford" or "cat16".
        local: Remove a smooth map of the light, for a scene under several; `illuminant` is then their mean.
            True does so if the light looks mixed, and "always" regardless.
        local_model: A file from `steadywhite train light-map`.

    >>> correct(np.full((1, 1, 3), [150, 128, 100], np.uint8), [0.305, 0.2159, 0.1274]).tolist()
    [[[131, 131, 131]]]
    """
    check_correction(strength, adaptation)
    picture, estimator = Picture(image, space, levels=levels, mask=mask), make_estimator(method)
    known = None if illuminant is None else given_light(illuminant, picture.space)
    return remove_light(
        picture, found_light(picture, estimator, known, local, local_model), strength, adaptation
    )


def found_light(
    picture: Picture,
    estimator: Estimator,
    known: Illuminant | None,
    local: bool | Literal["always"],
    model: str | os.PathLike[str] | None,
) -> Illuminant:
    """The light to remove: with `local`, also how it varies."""

    def mean_light(scene: Picture) -> Illuminant:
        return known or automatic_light(scene, estimator)

    if local not in (False, True, "always"):
        raise UsageError(f'local is True, False or "always"; got {local!r}')
    if not local and model is None:
        return mean_light(picture)
    from steadywhite.estimators.light_map import local_light

    return local_light(picture, mean_light, model, always=local == "always")


def automatic_light(picture: Picture, estimator: Estimator) -> Illuminant:
    """The light that it is safe to remove: none, with a notice, where the picture holds no evidence."""
    if isinstance(estimator, AsShot | DoNothing):
        return estimator(picture)
    light = Illuminant.unknown(picture.space) if is_flat(picture) else estimator(picture)
    if light.confidence == 0:
        notify("no evidence of the light (black, clipped, masked, tiny or one flat colour): left as it is")
    return light


def given_light(illuminant: Illuminant | ArrayLike, space: ColorSpace) -> Illuminant:
    """An `Illuminant` is converted to the space; three plain numbers are taken to be in it."""
    return (
        illuminant.in_space(space) if isinstance(illuminant, Illuminant) else Illuminant.of(illuminant, space)
    )


def remove_light(picture: Picture, light: Illuminant, strength: float, adaptation: str) -> Array:
    return without_light(picture, light, strength, adaptation)
