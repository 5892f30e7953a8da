"""What JPEG and video coding do to colour.

They remove its fine detail, which otherwise shows a cast well, and make faint colours exactly grey.
"""

import cv2
import numpy as np
import torch
from torch import Tensor

from steadywhite.color.curves import SRGB
from steadywhite.pixels.encoding import Encoding, decoding_table
from steadywhite.training.tensors import chance, uniform

_STEPS = 2**14
_CODES = np.rint(255 * SRGB.encode(np.arange(_STEPS + 1) / _STEPS)).astype(np.uint8)
_LIGHT = decoding_table(Encoding(SRGB, 0, 255), np.dtype(np.uint8))


def compressed(pixels: Tensor, share: float, lowest_quality: int) -> Tensor:
    """Linear pictures in 8 bits, a `share` of them saved as JPEG, mostly at a high quality."""
    qualities = (98 - (98 - lowest_quality) * uniform(pixels, 0, 1).square()) * chance(pixels, share)
    steps = (pixels.flip(1).clamp(0, 1) * _STEPS + 0.5).short().permute(0, 2, 3, 1).contiguous()
    pictures = _CODES.take(steps.cpu().numpy())
    for picture, quality in zip(pictures, qualities.int().tolist(), strict=True):
        if quality:
            jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
            picture[:] = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
    light = cv2.LUT(pictures.reshape(-1, pictures.shape[2], 3), _LIGHT).reshape(pictures.shape)
    return torch.from_numpy(light).to(pixels.device).permute(0, 3, 1, 2).flip(1).contiguous()
