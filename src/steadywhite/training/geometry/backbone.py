"""The frozen layers of MobileNetV3-Large (Howard et al. 2019), with weights stored as 8-bit integers."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

# Each block's place in timm's model, kernel, inner channels, output channels, squeezed channels and stride.
_BLOCKS = (
    ("0.0", 3, 16, 16, 0, 1),
    ("1.0", 3, 64, 24, 0, 2),
    ("1.1", 3, 72, 24, 0, 1),
    ("2.0", 5, 72, 40, 24, 2),
    ("2.1", 5, 120, 40, 32, 1),
    ("2.2", 5, 120, 40, 32, 1),
    ("3.0", 3, 240, 80, 0, 2),
    ("3.1", 3, 200, 80, 0, 1),
    ("3.2", 3, 184, 80, 0, 1),
    ("3.3", 3, 184, 80, 0, 1),
    ("4.0", 3, 480, 112, 120, 1),
    ("4.1", 3, 672, 112, 168, 1),
    ("5.0", 5, 672, 160, 168, 2),
    ("5.1", 5, 960, 160, 240, 1),
    ("5.2", 5, 960, 160, 240, 1),
)
MIDDLE_CHANNELS, LAST_CHANNELS = 112, 960
_MEAN, _DEVIATION = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


class _Convolution(nn.Module):
    """With the batch norm after it folded in. `source` and `norm` name its weights in timm's file."""

    codes: Tensor
    scales: Tensor
    bias: Tensor

    def __init__(
        self, source: str, norm: str | None, inputs: int, outputs: int, kernel: int = 1, stride: int = 1
    ) -> None:
        super().__init__()
        self.source, self.norm, self.stride, self.padding = source, norm, stride, kernel // 2
        self.groups = inputs if source.endswith("dw") else 1
        shape = (outputs, inputs // self.groups, kernel, kernel)
        self.register_buffer("codes", torch.zeros(shape, dtype=torch.int8))
        self.register_buffer("scales", torch.zeros(outputs, 1, 1, 1))
        self.register_buffer("bias", torch.zeros(outputs))

    def adopt(self, weights: Mapping[str, Tensor]) -> None:
        weight = weights[f"{self.source}.weight"]
        if self.norm is None:
            self.bias = weights[f"{self.source}.bias"]
        else:
            gain = weights[f"{self.norm}.weight"] * (weights[f"{self.norm}.running_var"] + 1e-5).rsqrt()
            self.bias = weights[f"{self.norm}.bias"] - gain * weights[f"{self.norm}.running_mean"]
            weight = weight * gain[:, None, None, None]
        self.scales = weight.abs().amax((1, 2, 3), keepdim=True).clamp(min=1e-12) / 127
        self.codes = (weight / self.scales).round().to(torch.int8)

    def forward(self, x: Tensor) -> Tensor:
        weight = self.codes.float() * self.scales
        return functional.conv2d(x, weight, self.bias, self.stride, self.padding, groups=self.groups)


class _Block(nn.Module):
    def __init__(
        self, inputs: int, place: str, kernel: int, inner: int, outputs: int, squeezed: int, stride: int
    ) -> None:
        super().__init__()
        name, expands = f"blocks.{place}.", inner != inputs
        self.activation = functional.relu if place < "3" else functional.hardswish
        self.residual = stride == 1 and inputs == outputs
        self.expand = _Convolution(name + "conv_pw", name + "bn1", inputs, inner) if expands else None
        self.filter = _Convolution(name + "conv_dw", f"{name}bn{1 + expands}", inner, inner, kernel, stride)
        self.project = _Convolution(
            name + "conv_pw" + "l" * expands, f"{name}bn{2 + expands}", inner, outputs
        )
        self.gate = None
        if squeezed:
            self.gate = nn.Sequential(
                nn.AdaptiveAvgPool2d(1),
                _Convolution(name + "se.conv_reduce", None, inner, squeezed),
                nn.ReLU(),
                _Convolution(name + "se.conv_expand", None, squeezed, inner),
                nn.Hardsigmoid(),
            )

    def forward(self, x: Tensor) -> Tensor:
        y = self.activation(self.filter(x if self.expand is None else self.activation(self.expand(x))))
        out: Tensor = self.project(y if self.gate is None else y * self.gate(y))
        return x + out if self.residual else out


class Backbone(nn.Module):
    """From N x 3 x H x W sRGB, 0 to 255, to features at a 16th and a 32nd of that size."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = _Convolution("conv_stem", "bn1", 3, 16, 3, 2)
        inputs = [16, *(block[3] for block in _BLOCKS)]
        blocks = [_Block(count, *block) for count, block in zip(inputs, _BLOCKS, strict=False)]
        self.early, self.late = nn.Sequential(*blocks[:12]), nn.Sequential(*blocks[12:])
        self.last = _Convolution("blocks.6.0.conv", "blocks.6.0.bn1", 160, LAST_CHANNELS)

    def adopt(self, weights: Mapping[str, Tensor]) -> None:
        """Take the weights of timm/mobilenetv3_large_100.ra_in1k."""
        for layer in self.modules():
            if isinstance(layer, _Convolution):
                layer.adopt(weights)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        mean, deviation = (pixels.new_tensor(values)[:, None, None] for values in (_MEAN, _DEVIATION))
        middle = self.early(functional.hardswish(self.stem((pixels - mean) / deviation)))
        return middle, functional.hardswish(self.last(self.late(middle)))
