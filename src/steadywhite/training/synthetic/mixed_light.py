"""Scenes under two lights, made from scenes under one."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from steadywhite.training.tensors import chance, normal, uniform

# Along the black-body locus and across it, as logarithms of linear sRGB.
_WARMTH, _TINT = (0.62, -0.04, -0.78), (-0.41, 0.82, -0.41)
_COLORED_SHARE = 0.25


def relit(planes: Tensor, mixed: Tensor, saturation: Tensor) -> tuple[Tensor, Tensor]:
    """Square planes with a second light where `mixed`, and the logarithm of each pixel's added tint.

    `saturation` is 1 for sRGB, and less for camera data, whose colours lie closer together.
    """
    share = _second_light_share(planes) - 0.5
    share = share * mixed.view(-1, 1, 1, 1)
    difference = (_difference(planes) * saturation[:, None])[..., None, None]
    # Lights add. One is usually the brighter, which is a cue to where they meet.
    stops = 0.45 * normal(planes, 1, 1, 1)
    first, second = (-difference / 2 - stops).exp(), (difference / 2 + stops).exp()
    light = (first + second) / 2 + share * (second - first)
    # The picture may be balanced for either light, or for anything between.
    light = light * (difference * uniform(planes, -0.8, 0.8).clamp(-0.5, 0.5).view(-1, 1, 1, 1)).exp()
    light = light / light.mean((1, 2, 3), keepdim=True)
    light = torch.where(mixed.view(-1, 1, 1, 1), light, 1)
    tint = light.log()
    return torch.cat([planes[:, :3] * light, planes[:, 3:]], 1), tint - tint.mean(1, keepdim=True)


def _difference(like: Tensor) -> Tensor:
    """Mostly lamps against daylight; sometimes any two colours."""
    direction = torch.where(chance(like, _COLORED_SHARE), uniform(like, 0, math.pi), 0.2 * normal(like))
    direction += math.pi * chance(like, 0.5)
    axes = torch.stack([direction.cos(), direction.sin()], 1) @ like.new_tensor([_WARMTH, _TINT])
    return axes * uniform(like, 0.25, 1.2)[:, None]


def _second_light_share(planes: Tensor) -> Tensor:
    """From one side, as a pool, or in patches; and often following the picture's own light and shade."""
    side = planes.shape[-1]
    line = torch.linspace(-1, 1, side, device=planes.device)

    def number(low: float, high: float) -> Tensor:
        return uniform(planes, low, high).view(-1, 1, 1, 1)

    turn, kind = number(0, 2 * math.pi), number(0, 1)
    slope = turn.cos() * line + turn.sin() * line[:, None]
    pool = ((line - number(-1, 1)).square() + (line[:, None] - number(-1, 1)).square()).sqrt()
    patches = functional.interpolate(normal(planes, 1, 4, 4), side, mode="bicubic", align_corners=True)
    brightness = planes[:, :3].mean(1, keepdim=True)
    shade = (brightness + 0.1 * brightness.mean((2, 3), keepdim=True) + 1e-6).log()
    shade = functional.avg_pool2d(shade, 3, 1, 1, count_include_pad=False)
    field = _standard(torch.where(kind < 0.55, slope, torch.where(kind < 0.85, pool, patches)))
    field = _standard(field + number(0, 0.5) * patches + number(-0.8, 1.2).clamp(min=0) * _standard(shade))
    return ((field + number(-0.7, 0.7)) * number(0.2, 2.2).exp()).sigmoid()


def _standard(field: Tensor) -> Tensor:
    centred = field - field.mean((2, 3), keepdim=True)
    return centred * (centred.square().mean((2, 3), keepdim=True) + 1e-6).rsqrt()
