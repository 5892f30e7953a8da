"""`steadywhite train quasi-unsupervised`"""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

import torch
from torch import Tensor
from torch.nn import functional
from torch.optim import Optimizer

from steadywhite.errors import UsageError
from steadywhite.training.examples import Examples, Sources
from steadywhite.training.objective import Objective
from steadywhite.training.optimizers import Muon
from steadywhite.training.presets import PresetRecipe, network_task, of_peak_one
from steadywhite.training.quasi_unsupervised.network import QuasiUnsupervised
from steadywhite.training.tensors import (
    chance,
    keeping_grey,
    mixed,
    normal,
    random_crops,
    random_masks,
    resized,
    uniform,
)

_STEPS, _PUBLISHED_STEPS = 1500, 350_000
_PUBLISHED_SIDE = 256
# Photos are read this much larger than the network's input, so that a crop of one is still sharp.
_OVERSIZE = 2
# Off the diagonal of a typical matrix from linear sRGB to balanced camera RGB.
_SRGB_TO_CAMERA = ((0, 0.26, 0.09), (0.08, 0, 0.2), (0, 0.27, 0))


@dataclass(frozen=True, kw_only=True)
class QuasiUnsupervisedRecipe(PresetRecipe):
    """Ordinary photos are taken to be balanced. `supervised` learns from measured lights instead.

    `noise` is added to the weighted sum of a 256 x 256 picture, so that choosing few pixels does not pay.
    `layers=last` leaves all but the last layer as they are.
    """

    presets: ClassVar = {
        "thumbnails": {"side": 64, "width": 12, "batch": 48, "rate": 5e-3, "noise": 25},
        "published": {"side": 256, "width": 64, "batch": 16, "rate": 1e-4, "noise": 100},
    }
    limits: ClassVar = {
        "side": (16, 1024),
        "width": (1, 128),
        "batch": (2, 4096),
        "rate": (1e-9, 1),
        "noise": (0, 10_000),
    }

    supervised: bool = False
    layers: Literal["all", "last"] = "all"
    side: int | None = None
    width: int | None = None
    batch: int | None = None
    rate: float | None = None
    noise: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.setting("side").bit_count() != 1:
            raise UsageError(f"side is a power of two; got {self.side}")

    @property
    def fine_tunes_below(self) -> int:  # type: ignore[override]
        return 0 if self.published or self.width or self.side else 1000

    def prepare(self, sources: Sources, *, fine_tuning: bool) -> Objective:
        if self.layers == "last" and not fine_tuning:
            raise UsageError("layers=last needs trained layers before it; give --start")
        side, batch, rate = self.setting("side"), self.setting("batch"), self.learning_rate(fine_tuning)
        stored = side if self.published else _OVERSIZE * side
        training, validation = sources.examples(stored, stored)
        training = self._targets(training)
        network = QuasiUnsupervised(
            self.setting("width"), side.bit_length() - 1, dropout=0.5 * self.published
        )
        network.to(sources.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        network.requires_grad_(self.layers == "all").last.requires_grad_(True)
        noise = self.setting("noise") * (side / _PUBLISHED_SIDE) ** 2

        def loss(step: int) -> Tensor:
            network.train(self.layers == "all")
            planes, lights = training.draw(batch)
            if self.published:
                planes = torch.where(chance(planes, 0.5).view(-1, 1, 1, 1), planes.flip(3), planes)
            else:
                planes = random_masks(random_crops(planes, side, 0.45), 0.2)
                planes = planes if self.supervised else _like_camera_data(planes)
            total = network(of_peak_one(planes), planes[:, 3:])[0]
            return (1 - functional.cosine_similarity(total + noise * normal(total, 3), lights)).mean()

        if self.published:
            optimizer: Optimizer = torch.optim.Adam(network.parameters(), rate, weight_decay=1e-5)
        else:
            optimizer = Muon(network, rate, 0.1)
        steps = (
            self.fine_tuning_steps(training)
            if fine_tuning
            else _PUBLISHED_STEPS
            if self.published
            else _STEPS
        )
        camera = not training.rendered.any()
        task = network_task(
            "quasi-unsupervised",
            network,
            optimizer,
            loss,
            _at_side(training, side) if camera else _at_side(training[:1], side),
            _at_side(validation, side),
            steps=steps,
            camera=camera,
        )
        return replace(task, rate=lambda progress: 1) if self.published else task

    def _targets(self, examples: Examples) -> Examples:
        if self.supervised:
            if not examples.labelled.all():
                raise UsageError(
                    "supervised=true needs a measured light for every image, in a ground_truth.csv"
                )
            return examples
        if not examples.rendered.all():
            raise UsageError(
                "without labels this method learns from ordinary photos, but some of these images are camera "
                "data; to learn from their measured lights, train quasi-unsupervised:supervised=true"
            )
        return replace(examples, lights=torch.ones_like(examples.lights))


def _at_side(examples: Examples, side: int) -> Examples:
    if examples.planes.shape[-1] == side or not len(examples):
        return examples
    parts = [resized(planes.float(), side).half() for planes in torch.split(examples.planes, 64)]
    return replace(examples, planes=torch.cat(parts))


def _like_camera_data(planes: Tensor) -> Tensor:
    """Most photos made paler, as sensors see. Grey stays grey."""
    paleness = (chance(planes, 0.8) * uniform(planes, 0.6, 1.4)).view(-1, 1, 1)
    pixels = mixed(keeping_grey(paleness * planes.new_tensor(_SRGB_TO_CAMERA)), planes[:, :3])
    return torch.cat([pixels.clamp(min=0), planes[:, 3:]], 1)
