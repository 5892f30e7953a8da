"""What is put on a picture afterwards, and must not be taken for its light."""

import torch
from torch import Tensor

from steadywhite.training.synthetic.scenes import smooth_noise
from steadywhite.training.tensors import chance, per_image, uniform


def boxes(like: Tensor, widths: tuple[float, float], heights: tuple[float, float]) -> Tensor:
    """N x 1 x H x W, true in one rectangle each, which often touches an edge. Sizes are shares of a side."""
    line = torch.linspace(0, 1, like.shape[-1], device=like.device)

    def span(sizes: tuple[float, float]) -> Tensor:
        size = uniform(like, *sizes)[:, None]
        start = (1 - size) * uniform(like, -0.3, 1.3).clamp(0, 1)[:, None]
        return (line >= start) & (line <= start + size)

    return (span(heights)[:, :, None] & span(widths)[:, None])[:, None]


def overlaid(code: Tensor) -> Tensor:
    """Some of the sRGB pictures with a black, grey or white border, bars or caption."""
    edge = torch.linspace(-0.5, 0.5, code.shape[-1], device=code.device).abs()
    rows, columns = (edge > 0.5 - uniform(code, -0.04, 0.08)[:, None] for _ in range(2))
    border = (rows[:, :, None] | columns[:, None])[:, None] & per_image(chance(code, 0.07))
    ink = smooth_noise(code, 1, 64) > per_image(uniform(code, -1.5, 0.7))
    caption = boxes(code, (0.1, 0.9), (0.03, 0.15)) & ink & per_image(chance(code, 0.15))
    return torch.where(border | caption, per_image(uniform(code, -1, 2.2).clamp(0, 1)), code)
