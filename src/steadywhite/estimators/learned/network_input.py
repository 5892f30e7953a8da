"""A picture as a network reads it, in training and in use alike."""

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.spaces import SRGB, ColorSpace
from steadywhite.pixels.picture import Picture

_LINEAR_SRGB = SRGB.linear
_DIFFUSE_WHITE, _DARKEST_PEAK = 0.97, 0.25


def network_space(picture: Picture) -> ColorSpace:
    """Camera data stays as it is. Whatever is rendered is read in linear sRGB."""
    return picture.space.linear if picture.space.domain == "camera" else _LINEAR_SRGB


def picked_planes(picture: Picture, side: int) -> Floats:
    """`network_planes` of at most `side` x `side` single pixels, whose colours are not mixed by averaging."""
    picked = picture.sampled(side, side)
    return network_planes(picked, picked.height, picked.width)


def network_planes(picture: Picture, height: int, width: int) -> Floats:
    """4 x height x width float32: linear R, G and B in `network_space`, from 0 to 1, then 1 where valid.

    Masked pixels are 0. Camera data is divided by its maximum. A rendered picture keeps its exposure,
    unless it is very dark or brighter than white.
    """
    small = picture.thumbnail(height, width)
    matrix = picture.space.matrix_to(network_space(picture)).astype(np.float32)
    planes = np.empty((4, height * width), np.float32)
    light = np.maximum(matrix @ np.nan_to_num(small.linear.reshape(-1, 3).T), 0, out=planes[:3])
    if picture.space.domain == "camera":
        light /= float(light.max()) or 1
    else:
        light[:] = exposed(light / picture.space.curve.diffuse_white)
    planes[3] = small.valid.ravel()
    return planes.reshape(4, height, width)


def exposed(light: Floats) -> Floats:
    """3 x N rendered light from 0 to 1: as it is, unless it is very dark or brighter than white."""
    peak = float(light.max())
    if peak < _DARKEST_PEAK:
        return light / ((peak or 1) / _DARKEST_PEAK)
    if peak > 1:
        return (light / max(1.0, float(np.quantile(light.max(0), _DIFFUSE_WHITE)))).clip(max=1)
    return light
