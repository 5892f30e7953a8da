"""What the stage network sees in a picture. Nothing here is trained, so it is computed once for each view."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from steadywhite.training.geometry.backbone import Backbone

DIRECTIONS = 16
_SCHARR = torch.tensor([[-3.0, 0, 3], [-10, 0, 10], [-3, 0, 3]]) / 32
# The squared gradient, in 8-bit levels, of an edge that counts half.
_FAINT = 4.0


class Features(nn.Module):
    """From N x H x W x 3 uint8: straight edges by direction, and two backbone layers; channels last."""

    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone()

    def forward(self, view: Tensor) -> tuple[Tensor, ...]:
        pixels = view.permute(0, 3, 1, 2).float()
        middle, last = self.backbone(pixels)
        maps = _straight_edges(pixels), functional.avg_pool2d(middle, 2), functional.avg_pool2d(last, 2)
        return tuple(one.permute(0, 2, 3, 1) for one in maps)


def _straight_edges(pixels: Tensor) -> Tensor:
    """Perspective shows in the slant of lines, to which a network that names objects is nearly blind."""
    slopes = torch.stack([_SCHARR, _SCHARR.T])[:, None].to(pixels.device)
    dx, dy = functional.conv2d(pixels[:, 1:2], slopes).chunk(2, 1)
    products = functional.avg_pool2d(torch.cat([dx * dx, dy * dy, dx * dy], 1), 6, 4, 2)
    xx, yy, xy = products.chunk(3, 1)
    # The doubled angle of the structure tensor, of unit length where all gradients agree.
    direction = torch.cat([xx - yy, 2 * xy], 1) / (xx + yy + _FAINT)
    angles = torch.arange(DIRECTIONS, device=pixels.device) * (2 * torch.pi / DIRECTIONS)
    match = functional.conv2d(direction, torch.stack([angles.cos(), angles.sin()], 1)[..., None, None]).relu()
    for _ in range(4):
        match = match * match
    return functional.avg_pool2d(match, 8).sqrt()
