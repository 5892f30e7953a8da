"""One camera's picture as another camera might have taken it."""

import torch
from torch import Tensor
from torch.nn import functional

from steadywhite.training.tensors import chance, from_chroma, keeping_grey, mixed, normal, uniform

# How much each channel (row) takes from each other one: neighbours in the spectrum overlap most.
_OVERLAP = ((0, 1, 0.3), (0.7, 0, 0.7), (0.3, 1, 0))
_SHARED_OVERLAP = ((0, 1, 0.1), (0.5, 0, 0.5), (0.1, 1, 0))
_MIXING = 0.08
# Added to the training cameras' own variety, this gives about the spread of white points among the 52
# cameras measured by rawtoaces. A few pictures get far more, for phones, scanners and odd sensors.
_GAINS = (0.12, 0.09)
_ODD_SHARE, _ODD_GAINS = 0.06, 4
_TO_GREY = (0.8, 0.45)


def softened(planes: Tensor) -> Tensor:
    """Half of a batch blurred a little, as data sets differ in how well they were reduced."""
    half = len(planes) // 2
    blurred = functional.avg_pool2d(functional.pad(planes[:half], (1, 0, 1, 0), "replicate"), 2, 1)
    return torch.cat([blurred, planes[half:]])


def with_test_patterns(planes: Tensor, lights: Tensor) -> Tensor:
    """The last few pictures replaced by patches of random colours under their light.

    Real scenes are yellower than grey on average. Charts and graphics are not, and must not be judged so.
    """
    count, side = max(1, len(planes) // 16), planes.shape[-1]
    few, patches = planes[-count:], int(torch.randint(3, 13, ()))
    saturation = uniform(few, 0, 0.6).view(-1, 1, 1, 1)
    colors = 0.5 * normal(few, 1, patches, patches) + saturation * normal(few, 3, patches, patches)
    texture = uniform(few, 0, 0.1).view(-1, 1, 1, 1) * normal(few, 1, side, side)
    pixels = (functional.interpolate(colors, side) + texture).exp() * lights[-count:, :, None, None]
    return torch.cat([planes[:-count], functional.pad(pixels, (0, 0, 0, 0, 0, 1), value=1)])


def prescaled(planes: Tensor, lights: Tensor) -> tuple[Tensor, Tensor]:
    """A fifth of a batch with red and blue raised, some all the way to grey.

    Most sensors see daylight as green, but the measured ones range from there to neutral, and some cameras
    and converters scale the channels before they store them.
    """
    way = chance(planes, 0.2) * uniform(planes, 0.25, 1)
    gains = from_chroma(way[:, None] * (planes.new_tensor(_TO_GREY) + 0.15 * normal(planes, 2)))
    return planes * functional.pad(gains, (0, 1), value=1)[..., None, None], lights * gains


def other_camera(planes: Tensor, lights: Tensor, variety: float) -> tuple[Tensor, Tensor]:
    """Other colour filters, white point, clipping and noise. `variety` is 1 for any camera, 0 for this."""
    leaks = normal(planes, 3, 3) * planes.new_tensor(_OVERLAP)
    leaks += normal(planes, 1, 1) * planes.new_tensor(_SHARED_OVERLAP)
    spread = torch.where(chance(planes, _ODD_SHARE), _ODD_GAINS, 1)[:, None] * planes.new_tensor(_GAINS)
    new_lights = lights * from_chroma(variety * spread * normal(planes, 2))
    matrices = new_lights[:, :, None] * keeping_grey(variety * _MIXING * leaks) / lights[:, None]
    pixels = mixed(matrices, planes[:, :3])
    peak = pixels.amax((1, 2, 3), keepdim=True)
    white = torch.where(chance(planes, 0.15), uniform(planes, 0.4, 1), 1).view_as(peak) * peak
    noise = chance(planes, 0.2) * uniform(planes, 0, 0.02)
    pixels += torch.randn_like(pixels[:1]) * noise.view_as(peak) * pixels.mean((1, 2, 3), keepdim=True)
    valid = planes[:, 3:]
    return torch.cat([pixels.minimum(white).clamp(min=0) * valid, valid], 1), new_lights
