"""What JPEG and video coding do to colour.

They remove its fine detail, which otherwise shows a cast well. A network that has not seen this finds only
three quarters of the cast in a small compressed photo.
"""

import math

import torch
from torch import Tensor

from steadywhite.training.tensors import chance, uniform

_BLOCK = 8
_TO_YCBCR = ((0.299, 0.587, 0.114), (-0.1687, -0.3313, 0.5), (0.5, -0.4187, -0.0813))
_COMPRESSED_SHARE = 0.75


def compressed(pixels: Tensor) -> Tensor:
    """Square linear pictures, most with their chroma blurred and quantised as at JPEG quality 85 to 97."""
    side, to_ycbcr = pixels.shape[-1], pixels.new_tensor(_TO_YCBCR)
    order = torch.arange(_BLOCK, device=pixels.device)
    cosines = torch.cos(math.pi / _BLOCK * order[:, None] * (order + 0.5))
    transform = torch.kron(torch.eye(side // _BLOCK).to(cosines), cosines / cosines.norm(dim=1, keepdim=True))
    order = order.repeat(side // _BLOCK)
    # Close to the chroma table of the JPEG standard, and to halving the chroma and enlarging it again.
    table = (17 + 3.3 * (order[:, None] + order).square()).clamp(max=99) / 255
    blur = torch.cos(math.pi / (4 * _BLOCK) * order) ** 4
    steps = table * uniform(pixels, 0.06, 0.3).view(-1, 1, 1, 1)

    codes = pixels.sqrt().flatten(2)
    detail = transform @ (to_ycbcr[1:] @ codes).view(-1, 2, side, side) @ transform.T
    lost = (detail * (blur[:, None] * blur) / steps).round() * steps - detail
    lost = (transform.T @ lost @ transform).flatten(2) * chance(pixels, _COMPRESSED_SHARE).view(-1, 1, 1)
    changed: Tensor = codes + to_ycbcr.inverse()[:, 1:] @ lost
    return changed.clamp(0, 1).square().view(pixels.shape)
