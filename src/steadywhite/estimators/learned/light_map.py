"""The light of each part of a picture.

A small network finds roughly how the light varies. With that taken out, the network of `auto` looks at
overlapping parts of the picture, and knows from what it sees there how much is left. The sum is made to
follow the picture's edges. What then remains is one light, which any estimator can find.
"""

import os
from collections.abc import Callable
from itertools import product

import cv2
import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.correction.value import Correction
from steadywhite.errors import FileError
from steadywhite.estimators.caution import believed
from steadywhite.estimators.learned.auto import Auto
from steadywhite.estimators.learned.network_input import network_planes, network_space
from steadywhite.model_files import Model, load_model
from steadywhite.pixels.flatness import is_flat
from steadywhite.pixels.guided_filter import guided
from steadywhite.pixels.picture import Picture

KIND = "light-map"
SIDE = 32
# How far apart two lights lie in a camera's RGB, as a share of their distance in sRGB.
CAMERA_SATURATION = 0.62
# The log odds of mixed light over which the map comes to apply: a wrong map does more harm than none.
# Half of the log odds of a cast are added, up to a point, so a photo that looks right is harder to disturb.
_NONE_TO_ALL, _SURE_OF_A_CAST = (0.0, 4.5), 2.0
_LEAST_SHARE, _STRONGEST_TINT = 0.05, 0.7
_ROUGH_SHARE, _PARTS_SHARE = 0.8, 0.5
_EVENED_SIDE, _MAP_SIDE = 720, 384
_EDGE_SPREAD, _EDGE_SOFTNESS, _BRIGHTNESS_IN_GUIDE = 1.5, 0.02, 0.4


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
    rough, odds = _answer(picture, load_model(model, KIND))
    if single.cast_odds is not None:
        odds += (_SURE_OF_A_CAST if caution == "none" else min(single.cast_odds, _SURE_OF_A_CAST)) / 2
    if (share := 1.0 if always else float(np.interp(odds, _NONE_TO_ALL, (0, 1)))) < _LEAST_SHARE:
        return believed(single, caution), None
    small = _working_copy(picture)
    tint = _ROUGH_SHARE * cv2.resize(rough, (SIDE, SIDE))
    tint += _PARTS_SHARE * _tint_of_parts(_evened(small, _variation(tint, picture)))
    tint = _along_edges(tint, small)
    light = mean_light(_evened(small, _variation(tint, picture)))
    if not light.confidence:
        return believed(single, caution), None
    # Caution holds back on a photo that looks right as it is. One under mixed light does not.
    mean = np.power(believed(single, caution).rgb, 1 - share) * np.power(light.rgb, share)
    return Illuminant.of(mean, picture.space, confidence=light.confidence), _variation(share * tint, picture)


def _tint_of_parts(picture: Picture) -> Floats:
    """As logarithms, what `auto` makes of three rows of three windows, each half as high and as wide."""
    rows, columns = (
        [(n * side // 4, (n + 2) * side // 4) for n in range(3)] for side in picture.pixels.shape[:2]
    )
    lights = Auto().many([picture.cropped(*down, *across) for down, across in product(rows, columns)])
    known = np.array([light.confidence > 0 for light in lights])
    logs = np.log(np.maximum([light.in_space(network_space(picture)).rgb for light in lights], 1e-3))
    logs -= logs.mean(axis=1, keepdims=True)
    logs = (logs - logs[known].sum(axis=0) / max(known.sum(), 1)) * known[:, None]
    return np.asarray(cv2.resize(logs.reshape(3, 3, 3).astype(np.float32), (SIDE, SIDE)))


def _along_edges(tint: Floats, picture: Picture) -> Floats:
    light = picture.within(_MAP_SIDE).filled
    logs = np.log(light + np.float32(0.02 * light.mean() + 1e-12))
    guide = logs - (1 - _BRIGHTNESS_IN_GUIDE) * logs.mean(axis=2, keepdims=True)
    return guided(tint, guide - guide.mean(axis=(0, 1)), _EDGE_SPREAD, _EDGE_SOFTNESS)


def _variation(tint: Floats, picture: Picture) -> Floats:
    """A map of the light over its mean, in the picture's primaries."""
    tint = np.clip(tint, -_STRONGEST_TINT, _STRONGEST_TINT)
    variation = np.exp(tint) @ network_space(picture).matrix_to(picture.space).T.astype(np.float32)
    return np.asarray(np.maximum(variation, np.exp(-_STRONGEST_TINT)), np.float32)


def _answer(picture: Picture, network: Model) -> tuple[Floats, float]:
    """The logarithms of the map and the log odds of mixed light, averaged with those of the mirror image."""
    planes = network_planes(picture, SIDE, SIDE)
    saturation = np.full(2, CAMERA_SATURATION if picture.space.domain == "camera" else 1, np.float32)
    tint, odds = network(planes=np.stack([planes, planes[..., ::-1]]), saturation=saturation)
    if tint.ndim != 4 or tint.shape[:2] != (2, 3) or not np.isfinite(tint.sum() + odds.sum()):
        raise FileError(network.path, "is damaged: it gives no usable map")
    return (tint[0] + tint[1, ..., ::-1]).transpose(1, 2, 0) / 2, float(odds.mean())


def _working_copy(picture: Picture) -> Picture:
    """As floats: rounding to the file's own codes would undo the gains in a dark picture."""
    scale = min(1, _EVENED_SIDE / max(picture.height, picture.width))
    height, width = (max(4, round(scale * side)) for side in (picture.height, picture.width))
    return picture.thumbnail(height, width, samples=2)


def _evened(small: Picture, variation: Floats) -> Picture:
    """As it would look under its mean light alone."""
    pixels = Correction.removing((1, 1, 1), small.space, adaptation="von-kries", variation=variation)(small)
    mask = small.valid if small.has_masked else None
    return Picture(pixels, small.space, levels=small.levels, mask=mask, as_shot=small.as_shot)
