"""Wrong balances as cameras make them: gains on the sensor's values, before its matrix and curve."""

import math

import torch
from torch import Tensor

from steadywhite.training.synthetic.rendering import Cameras
from steadywhite.training.synthetic.scenes import WARMER
from steadywhite.training.tensors import chance, from_chroma, normal, per_image, to_chroma, uniform

_LUMINANCE = (0.25, 0.65, 0.1)


def random_casts(like: Tensor) -> Tensor:
    """As log(R/G) and log(B/G): mostly along the colours of black bodies, and a few of any hue."""
    size = torch.where(chance(like, 0.48), uniform(like, 0.1, 0.38), uniform(like, 0.3, 0.9))
    warmth = torch.where(chance(like, 0.52), size, -size)
    locus = warmth[:, None] * like.new_tensor(WARMER) + (0.035 + 0.06 * size[:, None]) * normal(like, 1)
    hue = uniform(like, 0, 2 * math.pi)
    any_hue = torch.stack([hue.cos() + 0.58 * hue.sin(), 1.15 * hue.sin()], 1)
    return torch.where(chance(like, 0.2)[:, None], uniform(like, 0.1, 0.85)[:, None] * any_hue, locus)


def dim_lamp_casts(like: Tensor) -> Tensor:
    """From tungsten to candlelight, as a camera set to daylight shows them."""
    return uniform(like, 0.5, 1.1)[:, None] * like.new_tensor(WARMER) + 0.06 * normal(like, 1)


def water_casts(like: Tensor) -> Tensor:
    """Water takes away red, and if it is green some blue."""
    return torch.stack([uniform(like, -0.6, -0.15), uniform(like, -0.45, 0.15)], 1)


def miscast(scenes: Tensor, casts: Tensor, cameras: Cameras) -> Tensor:
    """The sRGB pictures. A camera keeps green or its smallest gain, or else the brightness."""
    gains = from_chroma(casts)
    level = torch.where(chance(casts, 0.3), gains.amin(1), gains @ gains.new_tensor(_LUMINANCE))
    sensor = scenes * per_image(gains / level[:, None])
    # Where the sensor itself is full, most cameras show white whatever the balance.
    full = (4 * scenes.amin(1, True) - 4).clamp(0, 1) * per_image(chance(casts, 0.6))
    return cameras.develop((sensor + full).clamp(max=1))


def shown_casts(right: Tensor, wrong: Tensor) -> Tensor:
    """The virtual camera's gains between two sRGB pictures, judged on their unclipped, greyish pixels."""
    before, after = (Cameras.virtual(right).undevelop(code).clamp(min=0) + 1e-3 for code in (right, wrong))
    weight = (before.amin(1, True) / before.amax(1, True)).square() * before[:, 1:2].sqrt()
    weight = weight * (1.002 - right.maximum(wrong).amax(1, True)).clamp(0, 0.1)
    return to_chroma((((after / before).log() * weight).sum((2, 3)) / weight.sum((2, 3))).exp())
