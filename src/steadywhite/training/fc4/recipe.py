"""`steadywhite train fc4`"""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn import functional

from steadywhite.errors import notify
from steadywhite.training.examples import Sources
from steadywhite.training.fc4.network import FC4
from steadywhite.training.objective import Objective
from steadywhite.training.optimizers import Muon
from steadywhite.training.presets import PresetRecipe, network_task, varied_batch
from steadywhite.training.tensors import angle, chance, remasked, uniform

_STEPS, _PUBLISHED_EPOCHS = 2000, 6000
_HEAD_DECAY = 5.7e-5
# Below this input size the last pooling would leave a grid of under 3 x 3.
_SMALLEST_POOLED = 112


@dataclass(frozen=True, kw_only=True)
class FC4Recipe(PresetRecipe):
    """`backbone` is an .npz file of SqueezeNet 1.1 trained on ImageNet. `width` is that of the head."""

    presets: ClassVar = {
        "thumbnails": {"side": 64, "width": 64, "batch": 48, "rate": 2e-3, "variety": 1},
        "published": {"side": 512, "width": 64, "batch": 16, "rate": 3e-4, "variety": 1},
    }
    limits: ClassVar = {
        "side": (32, 1024),
        "width": (4, 1024),
        "batch": (1, 4096),
        "rate": (1e-9, 1),
        "variety": (0, 2),
    }

    backbone: str | None = None
    side: int | None = None
    width: int | None = None
    batch: int | None = None
    rate: float | None = None
    variety: float | None = None

    @property
    def fine_tunes_below(self) -> int:  # type: ignore[override]
        # An untrained SqueezeNet needs about this many.
        return 100_000 if self.backbone is None and self.setting("width") == 64 else 0

    def prepare(self, sources: Sources, *, fine_tuning: bool) -> Objective:
        side, batch, rate = self.setting("side"), self.setting("batch"), self.learning_rate(fine_tuning)
        network = FC4(
            self.setting("width"),
            last_pool=side >= _SMALLEST_POOLED,
            dropout=0.5 * self.published,
            levels=not self.published,
        )
        if self.backbone is not None:
            network.backbone.load(Path(self.backbone).expanduser())
        elif not fine_tuning:
            notify("SqueezeNet starts untrained; fc4:backbone=FILE or --start shipped does better")
        network.to(sources.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        # The paper tests on whole images at half size, which is about 4/3 by 2 crops.
        size = (4 * side // 3, 2 * side) if self.published else (side, side)
        training, validation = sources.camera_examples(*size)
        variety = self.camera_variety(fine_tuning)

        def loss(step: int) -> Tensor:
            if self.published:
                planes, lights = published_augmentation(*training.draw(batch), side, variety)
            else:
                planes, lights = varied_batch(training, batch, side, variety)
            error = angle(network(planes, planes[:, 3:])[0], lights).mean()
            return error + _HEAD_DECAY / 2 * sum(
                k.weight.square().sum() for k in (network.hidden, network.vote)
            )

        if self.published:
            optimizer = torch.optim.Adam(network.parameters(), rate)
            steps = _PUBLISHED_EPOCHS * -(-len(training) // batch)
            task = network_task("fc4", network, optimizer, loss, training, validation, steps=steps)
            return replace(task, rate=lambda progress: 1)
        steps = self.fine_tuning_steps(training) if fine_tuning else _STEPS
        return network_task("fc4", network, Muon(network, rate, 0), loss, training, validation, steps=steps)


def published_augmentation(
    planes: Tensor, lights: Tensor, side: int, variety: float
) -> tuple[Tensor, Tensor]:
    """A square of a tenth to all of the short side, tilted and cut upright, mirrored, under random gains."""
    height, width = planes.shape[2:]
    square = (min(height, width) * uniform(planes, math.log(0.1), 0).exp()).clamp(min=10)
    x, y = ((1 - square / length) * uniform(planes, -1, 1) for length in (width, height))
    tilt = uniform(planes, -math.pi / 6, math.pi / 6)
    inner = square / (tilt.cos() + tilt.sin().abs())
    cos, sin, mirror = inner * tilt.cos(), inner * tilt.sin(), torch.where(chance(planes, 0.5), -1, 1)
    maps = torch.stack([mirror * cos / width, -sin / width, x, mirror * sin / height, cos / height, y], 1)
    grid = functional.affine_grid(maps.view(-1, 2, 3), [len(planes), 4, side, side], align_corners=False)
    planes = remasked(functional.grid_sample(planes, grid, padding_mode="border", align_corners=False))
    gains = 1 + 0.4 * variety * (2 * torch.rand_like(lights) - 1)
    pixels = (planes[:, :3] * gains[..., None, None]).clamp(max=1)
    return torch.cat([pixels, planes[:, 3:]], 1), lights * gains
