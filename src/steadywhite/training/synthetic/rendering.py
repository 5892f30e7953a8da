"""How cameras turn balanced sensor values into a finished picture, and the way back."""

from dataclasses import dataclass
from typing import Self

import cv2
import torch
from torch import Tensor

from steadywhite.color import virtual_camera
from steadywhite.training.tensors import chance, keeping_grey, mixed, normal, per_image, uniform


def power(values: Tensor, exponent: Tensor | float) -> Tensor:
    """Several times as fast as `**` on a processor."""
    return (values.clamp(min=1e-7).log() * exponent).exp()


def to_code(light: Tensor) -> Tensor:
    """The sRGB curve, from 0 to 1."""
    light = light.clamp(0, 1)
    return (12.92 * light).minimum((1.055 * power(light, 1 / 2.4) - 0.055).clamp(min=0.04045))


def to_light(code: Tensor) -> Tensor:
    return (code / 12.92).maximum(power((code + 0.055) / 1.055, 2.4) * (code > 0.04045))


@dataclass(frozen=True)
class Cameras:
    """One for each picture: a matrix, a curve on linear light, and an S-curve on the encoded values."""

    matrix: Tensor
    contrast: Tensor | float
    shoulder: Tensor | float
    bend: Tensor | float = 0.0
    pivot: Tensor | float = 0.0

    @classmethod
    def virtual(cls, like: Tensor) -> Self:
        """The camera that a correction assumes."""
        return cls(
            like.new_tensor(virtual_camera.SENSOR_TO_SRGB), virtual_camera.CONTRAST, virtual_camera.SHOULDER
        )

    @classmethod
    def random(cls, like: Tensor) -> Self:
        """Most have a film-like curve or an S-curve. A few have no matrix or curve, like an editor."""
        real, filmic = chance(like, 0.9), chance(like, 0.55)
        leaks = like.new_tensor(virtual_camera.SENSOR_TO_SRGB) * uniform(like, 0.55, 1.3)[:, None, None]
        leaks = (leaks + 0.07 * normal(like, 3, 3)) * real[:, None, None]
        steepness = uniform(like, 0.05, 0.5) * (real & filmic)
        return cls(
            keeping_grey(leaks * (1 - torch.eye(3, device=like.device))),
            per_image(1 + steepness),
            per_image(steepness * uniform(like, 5, 22)),
            per_image(uniform(like, 0.2, 1.2) * (real & ~filmic)),
            per_image(uniform(like, 0.1, 0.5)),
        )

    def develop(self, sensor: Tensor) -> Tensor:
        """To sRGB values from 0 to 1."""
        steep = power(mixed(self.matrix, sensor).clamp(max=1), self.contrast)
        code = to_code(steep * (1 + self.shoulder) / (1 + self.shoulder * steep))
        return code + self._bent(code)

    def undevelop(self, code: Tensor) -> Tensor:
        """The S-curve is undone only roughly."""
        light = to_light((code - self._bent(code)).clamp(0, 1))
        return mixed(
            self.matrix.inverse(), power(light / (1 + self.shoulder * (1 - light)), 1 / self.contrast)
        )

    def _bent(self, code: Tensor) -> Tensor:
        return self.bend * code * (1 - code) * (code - self.pivot)


def saved(code: Tensor, share: float, lowest_quality: int) -> Tensor:
    """sRGB values in 8 bits, and a `share` of the pictures as JPEG, mostly at a high quality.

    Compression removes the fine detail of colour, which shows a cast well, and makes faint colours grey.
    """
    qualities = (98 - (98 - lowest_quality) * uniform(code, 0, 1).square()) * chance(code, share)
    pictures = (255 * code.flip(1).clamp(0, 1) + 0.5).byte().permute(0, 2, 3, 1).contiguous().cpu().numpy()
    for picture, quality in zip(pictures, qualities.int().tolist(), strict=True):
        if quality:
            jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
            picture[:] = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
    return torch.from_numpy(pictures).to(code.device).permute(0, 3, 1, 2).flip(1).contiguous() / 255
