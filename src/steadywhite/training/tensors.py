"""Colour arithmetic and batched augmentation on tensors. Images are N x C x H x W, lights N x 3."""

import math
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from steadywhite.training.examples import Examples

_VALIDATION_BATCH = 64
# A resampled pixel with less of a valid one in it than this is masked.
_LEAST_COVER = 0.3


def angle(estimate: Tensor, truth: Tensor) -> Tensor:
    """The recovery error in degrees, with a gradient that stays finite at zero."""
    along = (estimate * truth).sum(1)
    across = torch.linalg.cross(estimate, truth).square().sum(1)
    return torch.rad2deg(torch.atan2((across + 1e-9 * along.square() + 1e-30).sqrt(), along))


def error_figures(estimate: Callable[[Tensor], Tensor], examples: Examples) -> dict[str, float]:
    """The mean and median error of a function from float32 planes to lights; nothing without examples."""
    if not len(examples):
        return {}
    lights = torch.cat(
        [estimate(planes.float()) for planes in torch.split(examples.planes, _VALIDATION_BATCH)]
    )
    errors = angle(lights, examples.lights)
    return {"mean": float(errors.mean()), "median": float(errors.median())}


def to_chroma(colors: Tensor) -> Tensor:
    """Along axis 1, from R, G, B to log(R/G), log(B/G)."""
    logs = colors.log()
    return logs[:, ::2] - logs[:, 1:2]


def from_chroma(chroma: Tensor) -> Tensor:
    return torch.stack([chroma[:, 0], torch.zeros_like(chroma[:, 0]), chroma[:, 1]], 1).exp()


def mixed(matrices: Tensor, images: Tensor) -> Tensor:
    """Each image's colours times its own 3 x 3 matrix."""
    return (matrices @ images.flatten(2)).view(images.shape)


def uniform(like: Tensor, low: float, high: float) -> Tensor:
    """One random number for each item of a batch."""
    return torch.empty(len(like), device=like.device).uniform_(low, high)


def normal(like: Tensor, *shape: int) -> Tensor:
    return torch.randn(len(like), *shape, device=like.device)


def chance(like: Tensor, probability: float) -> Tensor:
    return uniform(like, 0, 1) < probability


def random_crops(planes: Tensor, side: int, smallest: float, mode: str = "bilinear") -> Tensor:
    """A random part of each, at least `smallest` of its side, as a square: tilted, mirrored or turned."""
    scale, aspect = uniform(planes, smallest, 1), uniform(planes, -0.15, 0.15).exp()
    wide, high = (scale * aspect).clamp(max=1), (scale / aspect).clamp(max=1)
    x, y = (1 - wide) * uniform(planes, -1, 1), (1 - high) * uniform(planes, -1, 1)
    wide = torch.where(chance(planes, 0.5), wide, -wide)
    quarter_turns = chance(planes, 0.2) * uniform(planes, 0, 4).floor()
    turn = 0.3 * (1 - scale) * normal(planes) + quarter_turns * math.pi / 2
    cos, sin = turn.cos(), turn.sin()
    maps = torch.stack([wide * cos, wide * sin, -high * sin, high * cos, x, y], 1).view(-1, 3, 2)
    line = (torch.arange(side, device=planes.device) + 0.5) * 2 / side - 1
    points = torch.stack([line.repeat(side), line.repeat_interleave(side), line.new_ones(side * side)], 1)
    grid = (points @ maps).view(-1, side, side, 2)
    return remasked(
        functional.grid_sample(planes, grid, mode, padding_mode="reflection", align_corners=False)
    )


def remasked(planes: Tensor) -> Tensor:
    """Planes after any linear resampling, with the masked pixels' black taken out of their neighbours."""
    cover = planes[:, 3:]
    return planes * ((cover > _LEAST_COVER) / cover.clamp(min=_LEAST_COVER))


def random_masks(planes: Tensor, probability: float) -> Tensor:
    """Some of the planes with a rectangle masked, so that a chart's hole tells a network nothing."""
    line = torch.linspace(0, 1, planes.shape[-1], device=planes.device)

    def span() -> Tensor:
        return (line - uniform(planes, 0, 1)[:, None]).abs() < uniform(planes, 0.04, 0.25)[:, None]

    hole = (span() & chance(planes, probability)[:, None])[:, :, None] & span()[:, None]
    return planes * (1 - hole[:, None].float())


def resized(planes: Tensor, side: int) -> Tensor:
    """Square planes as area means of their valid pixels, like a picture's thumbnail."""
    edges = torch.linspace(0, planes.shape[-1], side + 1, device=planes.device)[:, None]
    starts = torch.arange(planes.shape[-1], device=planes.device)
    overlap = (edges[1:].minimum(starts + 1) - edges[:-1].maximum(starts)).clamp(min=0)
    overlap /= overlap.sum(1, keepdim=True)
    return remasked(overlap @ planes @ overlap.T)


def per_image(values: Tensor) -> Tensor:
    """One number or one colour for each item of a batch, shaped to multiply its images."""
    return values.view(len(values), -1, 1, 1)


def keeping_grey(leaks: Tensor) -> Tensor:
    """Matrices with these entries off the diagonal, and rows that sum to 1."""
    return leaks + torch.diag_embed(1 - leaks.sum(2))


def chroma_distance(first: Tensor, second: Tensor) -> Tensor:
    """Along axis 1: about the angle in degrees between two lights, once one of them is made grey."""
    red, blue = (first - second).unbind(1)
    return math.degrees(1) * (2 / 9 * (red * red - red * blue + blue * blue) + 1e-7).sqrt()
