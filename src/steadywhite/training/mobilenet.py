"""MobileNetV3-Large (Howard et al. 2019), to be fine-tuned. Its weights have the names that timm uses."""

from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from steadywhite.errors import FileError

# The blocks of each stage: kernel, inner channels, output channels, squeezed channels and stride.
STAGES = (
    ((3, 16, 16, 0, 1),),
    ((3, 64, 24, 0, 2), (3, 72, 24, 0, 1)),
    ((5, 72, 40, 24, 2), (5, 120, 40, 32, 1), (5, 120, 40, 32, 1)),
    ((3, 240, 80, 0, 2), (3, 200, 80, 0, 1), (3, 184, 80, 0, 1), (3, 184, 80, 0, 1)),
    ((3, 480, 112, 120, 1), (3, 672, 112, 168, 1)),
    ((5, 672, 160, 168, 2), (5, 960, 160, 240, 1), (5, 960, 160, 240, 1)),
)
CHANNELS = (40, 112, 960)


def _convolution(inputs: int, outputs: int, kernel: int = 1, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)


def _folded(convolution: nn.Conv2d, norm: nn.BatchNorm2d) -> tuple[Tensor, Tensor]:
    gain = norm.weight / (norm.get_buffer("running_var") + norm.eps).sqrt()
    return convolution.weight * gain.view(-1, 1, 1, 1), norm.bias - gain * norm.get_buffer("running_mean")


def _normed(x: Tensor, convolution: nn.Conv2d, norm: nn.BatchNorm2d) -> Tensor:
    """With the stored statistics folded into the weights, which is faster and suits small batches."""
    weight, bias = _folded(convolution, norm) if norm.track_running_stats else (convolution.weight, norm.bias)
    return functional.conv2d(x, weight, bias, convolution.stride, convolution.padding, 1, convolution.groups)


class _Excitation(nn.Module):
    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        self.conv_reduce, self.conv_expand = (
            nn.Conv2d(channels, squeezed, 1),
            nn.Conv2d(squeezed, channels, 1),
        )

    def forward(self, x: Tensor) -> Tensor:
        squeezed = self.conv_reduce(functional.adaptive_avg_pool2d(x, 1)).relu()
        return x * functional.hardsigmoid(self.conv_expand(squeezed))


class _FirstBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv_dw, self.bn1 = _convolution(16, 16, 3, groups=16), nn.BatchNorm2d(16)
        self.conv_pw, self.bn2 = _convolution(16, 16), nn.BatchNorm2d(16)

    def forward(self, x: Tensor) -> Tensor:
        return x + _normed(_normed(x, self.conv_dw, self.bn1).relu_(), self.conv_pw, self.bn2)


class _Block(nn.Module):
    def __init__(self, inputs: int, shape: tuple[int, ...], activation: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        kernel, inner, outputs, squeezed, stride = shape
        self.activation, self.residual = activation, stride == 1 and inputs == outputs
        self.conv_pw, self.bn1 = _convolution(inputs, inner), nn.BatchNorm2d(inner)
        self.conv_dw, self.bn2 = _convolution(inner, inner, kernel, stride, inner), nn.BatchNorm2d(inner)
        self.se = _Excitation(inner, squeezed) if squeezed else nn.Identity()
        self.conv_pwl, self.bn3 = _convolution(inner, outputs), nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        y = self.activation(_normed(x, self.conv_pw, self.bn1))
        y = self.activation(_normed(y, self.conv_dw, self.bn2))
        y = _normed(self.se(y), self.conv_pwl, self.bn3)
        return x + y if self.residual else y


class _LastBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv, self.bn1 = _convolution(160, CHANNELS[2]), nn.BatchNorm2d(CHANNELS[2])

    def forward(self, x: Tensor) -> Tensor:
        return functional.hardswish(_normed(x, self.conv, self.bn1))


class MobileNet(nn.Module):
    """From standardised sRGB to features at an 8th, a 16th and a 32nd of its size."""

    def __init__(self) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = _convolution(3, 16, 3, 2), nn.BatchNorm2d(16)
        self.blocks, inputs = nn.Sequential(nn.Sequential(_FirstBlock())), 16
        for number, shapes in enumerate(STAGES[1:], 1):
            stage = nn.Sequential()
            for shape in shapes:
                stage.append(_Block(inputs, shape, torch.relu_ if number < 3 else functional.hardswish))
                inputs = shape[2]
            self.blocks.append(stage)
        self.blocks.append(nn.Sequential(_LastBlock()))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, found = functional.hardswish(_normed(x, self.conv_stem, self.bn1)), []
        for stage in self.blocks:
            found.append(x := stage(x))
        return found[2], found[4], found[6]

    def adopt(self, file: Path) -> None:
        """Take the weights of timm/mobilenetv3_large_100.ra_in1k, from its safetensors file."""
        try:
            weights = load_file(file)
            self.load_state_dict({name: weights[name] for name in self.state_dict()})
        except (OSError, KeyError, RuntimeError, SafetensorError) as error:
            raise FileError(file, "cannot be read as the weights of timm's mobilenetv3_large_100") from error

    def fold(self) -> None:
        """Fold the norms into the weights for good, so that a model file opens faster."""
        with torch.no_grad():
            for before, norm in pairwise(self.modules()):
                if (
                    isinstance(before, nn.Conv2d)
                    and isinstance(norm, nn.BatchNorm2d)
                    and norm.track_running_stats
                ):
                    before.weight[:], norm.bias[:] = _folded(before, norm)
                    norm.track_running_stats = False

    def freeze(self, stages: int) -> None:
        for part in (self.conv_stem, self.bn1, *list(self.blocks)[:stages]):
            part.requires_grad_(False)
