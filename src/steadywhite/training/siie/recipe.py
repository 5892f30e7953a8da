"""`steadywhite train siie`"""

from dataclasses import dataclass, replace
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from steadywhite.training.examples import Sources
from steadywhite.training.objective import Objective
from steadywhite.training.optimizers import Muon
from steadywhite.training.presets import PresetRecipe, network_task, varied_batch
from steadywhite.training.siie.network import SIIE
from steadywhite.training.tensors import angle

_STEPS = 5000
_PUBLISHED_EPOCHS, _EPOCHS_TO_HALVE = 60, 5
# A histogram needs few pixels, and they are most of the cost of a step.
_TRAINING_SIDE = 24


@dataclass(frozen=True, kw_only=True)
class SIIERecipe(PresetRecipe):
    """`width` is that of the first convolution; the others have twice and four times as much."""

    presets: ClassVar = {
        "thumbnails": {"side": 64, "width": 32, "bins": 41, "batch": 32, "rate": 4e-3, "variety": 1},
        "published": {"side": 150, "width": 128, "bins": 61, "batch": 8, "rate": 1e-5, "variety": 0},
    }
    limits: ClassVar = {
        "side": (8, 512),
        "width": (2, 512),
        "bins": (13, 129),
        "batch": (1, 4096),
        "rate": (1e-9, 1),
        "variety": (0, 2),
    }

    side: int | None = None
    width: int | None = None
    bins: int | None = None
    batch: int | None = None
    rate: float | None = None
    variety: float | None = None

    @property
    def fine_tunes_below(self) -> int:  # type: ignore[override]
        return 0 if self.published or self.width or self.bins else 1000

    def prepare(self, sources: Sources, *, fine_tuning: bool) -> Objective:
        side, batch, rate = self.setting("side"), self.setting("batch"), self.learning_rate(fine_tuning)
        training, validation = sources.camera_examples(side, side)
        network = SIIE(self.setting("width"), self.setting("bins"), levels=not self.published)
        network.to(sources.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        variety = self.camera_variety(fine_tuning)

        def loss(step: int) -> Tensor:
            if self.published and not variety:
                planes, lights = training.draw(batch)
            else:
                crop = side if self.published else min(side, _TRAINING_SIDE)
                planes, lights = varied_batch(training, batch, crop, variety)
            return angle(network(planes, planes[:, 3:])[0], lights).mean()

        if self.published:
            optimizer: Optimizer = torch.optim.Adam(network.parameters(), rate, betas=(0.85, 0.99))
            steps = _PUBLISHED_EPOCHS * -(-len(training) // batch)
        else:
            network.start_neutral()
            optimizer, steps = (
                _muon(network, rate),
                self.fine_tuning_steps(training) if fine_tuning else _STEPS,
            )
        task = network_task(
            "siie", network, optimizer, loss, training, validation, steps=steps, outputs=("light",)
        )
        return replace(task, rate=_halving) if self.published else task


def _halving(progress: float) -> float:
    return float(0.5 ** (progress * _PUBLISHED_EPOCHS // _EPOCHS_TO_HALVE))


def _muon(network: SIIE, rate: float) -> Optimizer:
    """Slower for the histograms' small numbers, and for the outputs, which sum thousands of inputs."""
    optimizer = Muon(nn.ModuleList([network.sensor.trunk, network.light.trunk]), rate, 0.05)
    for reader, output_rate in [(network.sensor, 0.005), (network.light, 0.02)]:
        optimizer.add_param_group(
            {"params": list(reader.histogram.parameters()), "lr": 0.02 * rate, "decay": 0}
        )
        optimizer.add_param_group({"params": list(reader.output.parameters()), "lr": output_rate * rate})
    return optimizer
