"""The light of each part of a picture.

A network finds how the light varies. With that taken out the scene is under one light, as every estimator
assumes, and any of them can find it.
"""

import os
from collections.abc import Callable

import cv2
import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.correction.value import Correction
from steadywhite.errors import FileError
from steadywhite.estimators.caution import believed, believed_share
from steadywhite.estimators.learned.network_input import network_planes, network_space
from steadywhite.model_files import Model, load_model
from steadywhite.pixels.flatness import is_flat
from steadywhite.pixels.picture import Picture

KIND = "light-map"
SIDE = 32
# How far apart two lights lie in a camera's RGB, as a share of their distance in sRGB.
CAMERA_SATURATION = 0.62
# Log odds of mixed light, and how much of the map then applies: a wrong map does more harm than none.
# It takes higher odds to disturb a photo that looks right as it is.
_WITH_A_CAST, _LOOKING_RIGHT = ((-1.5, 1.5), (0.0, 0.75)), ((2.0, 3.0), (0.0, 0.75))
_LEAST_SHARE, _STRONGEST_TINT = 0.05, 0.7
_EVENED_SIDE = 720


def local_light(
    picture: Picture,
    mean_light: Callable[[Picture], Illuminant],
    caution: str,
    model: str | os.PathLike[str] | None = None,
    *,
    always: bool = False,
) -> tuple[Illuminant, Floats | None]:
    """The mean light to remove, and h x w x 3 factors on it; None where the picture shows only one light.

    With `always` the light is taken to be mixed.
    """
    single = mean_light(picture)
    if min(picture.height, picture.width) < SIDE // 2 or is_flat(picture) or not single.confidence:
        return believed(single, caution), None
    tint, odds = _answer(picture, load_model(model, KIND))
    with_a_cast = believed_share(single, caution) * np.interp(odds, *_WITH_A_CAST)
    earned = max(with_a_cast, np.interp(odds, *_LOOKING_RIGHT))
    if (share := 1.0 if always else float(earned)) < _LEAST_SHARE:
        return believed(single, caution), None
    variation = _variation(share * tint, picture)
    light = mean_light(_evened(picture, variation))
    if not light.confidence:
        return light, None
    # Caution holds back on a photo that looks right as it is. One under mixed light does not.
    mean = np.power(believed(light, caution).rgb, 1 - share) * np.power(light.rgb, share)
    return Illuminant.of(mean, picture.space, confidence=light.confidence), variation


def _variation(tint: Floats, picture: Picture) -> Floats:
    """A small, smooth H x W x 3 map of the light over its mean, in the picture's primaries."""
    tint = np.clip(tint, -_STRONGEST_TINT, _STRONGEST_TINT)
    smooth = cv2.GaussianBlur(cv2.resize(tint, (SIDE, SIDE)), (0, 0), 1.2, borderType=cv2.BORDER_REPLICATE)
    variation = np.exp(smooth) @ network_space(picture).matrix_to(picture.space).T
    return np.asarray(np.maximum(variation, np.exp(-_STRONGEST_TINT)), np.float32)


def _answer(picture: Picture, network: Model) -> tuple[Floats, float]:
    """The logarithms of the map and the log odds of mixed light, averaged with those of the mirror image."""
    planes = network_planes(picture, SIDE, SIDE)
    saturation = np.full(2, CAMERA_SATURATION if picture.space.domain == "camera" else 1, np.float32)
    tint, odds = network(planes=np.stack([planes, planes[..., ::-1]]), saturation=saturation)
    if tint.ndim != 4 or tint.shape[:2] != (2, 3) or not np.isfinite(tint.sum() + odds.sum()):
        raise FileError(network.path, "is damaged: it gives no usable map")
    return (tint[0] + tint[1, ..., ::-1]).transpose(1, 2, 0) / 2, float(odds.mean())


def _evened(picture: Picture, variation: Floats) -> Picture:
    """A copy to estimate on, as it would look under its mean light alone."""
    small = picture.within(_EVENED_SIDE)
    # As floats: rounding to the file's own codes would undo the gains in a dark picture.
    small = small.resized(small.height, small.width) if small is picture else small
    pixels = Correction.removing((1, 1, 1), small.space, adaptation="von-kries", variation=variation)(small)
    mask = small.valid if small.has_masked else None
    return Picture(pixels, small.space, levels=small.levels, mask=mask, as_shot=small.as_shot)
