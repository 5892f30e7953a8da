"""`steadywhite train light-map`: the network behind `correct --local`."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from steadywhite.estimators.learned.light_map import CAMERA_SATURATION, KIND, SIDE
from steadywhite.training.examples import Examples, Sources
from steadywhite.training.layers import layer
from steadywhite.training.objective import Objective, Recipe
from steadywhite.training.optimizers import Muon
from steadywhite.training.synthetic.casts import random_casts
from steadywhite.training.synthetic.mixed_light import relit
from steadywhite.training.synthetic.rendering import Cameras, to_light
from steadywhite.training.synthetic.scenes import from_camera_data
from steadywhite.training.tensors import chance, from_chroma, random_crops, random_masks, resized

_EXAMPLE_SIDE, _CELL = 48, 4
_BATCH, _MIXED_SHARE = 32, 0.6
_STEPS, _FINE_TUNING_STEPS = 6000, 300
_RATE, _FINE_TUNING_RATE = 0.01, 0.0005
_DEGREES_IN_A_TINT = 33  # the angle, if small, between grey and a colour whose logarithms have length 1
_MOST_VALIDATED = 512


class LightMapNetwork(nn.Module):
    """The tint of each cell if the lights are mixed, as logarithms, and the log odds that they are.

    It sees colours relative to their mean, and also as they are if rendered, since grey is then known.
    """

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(layer(8, 32, 2, 2), layer(32, 40, 3, 2), layer(40, 40))
        self.coarse = nn.Sequential(layer(40, 64, 3, 2), layer(64, 64))
        self.whole = nn.Sequential(layer(64, 64, 3, 2), nn.Flatten(), nn.Linear(256, 96), nn.ReLU())
        self.spread = nn.Linear(96, 64)
        self.back = nn.Sequential(layer(64, 40), nn.Upsample(scale_factor=2, mode="bilinear"))
        self.tint = nn.Sequential(layer(40, 32), nn.Conv2d(32, 3, 1))
        self.mixed = nn.Linear(96, 1)

    def forward(self, planes: Tensor, saturation: Tensor) -> tuple[Tensor, Tensor]:
        light, valid, saturation = planes[:, :3], planes[:, 3:], saturation.view(-1, 1, 1, 1)
        level = light.sum((2, 3), keepdim=True) / (valid.sum((2, 3), keepdim=True) + 1e-6)
        logs = (light / (level + 1e-9) + 0.02).log()
        brightness = logs.mean(1, keepdim=True)
        color = 3 * (logs - brightness) / saturation
        absolute = (light + 0.02 * level.mean(1, keepdim=True) + 1e-9).log()
        absolute = 4 * (absolute - absolute.mean(1, keepdim=True)) * (saturation == 1)
        colors = [color / (1 + color.abs() / 3), absolute / (1 + absolute.abs() / 2), brightness]
        fine = self.fine(torch.cat([*colors, torch.ones_like(valid)], 1) * valid)
        coarse = self.coarse(fine)
        whole = self.whole(coarse)
        tint = self.tint(fine + self.back(coarse + self.spread(whole)[..., None, None]))
        return 0.2 * saturation * _centred(tint - tint.mean(1, keepdim=True)), self.mixed(whole)[:, 0]


@dataclass(frozen=True, kw_only=True)
class LightMapRecipe(Recipe):
    """Learns from photos or camera data under one light, to which it adds a second."""

    fine_tunes_below: ClassVar[int] = 1000

    def prepare(self, sources: Sources, *, fine_tuning: bool) -> Objective:
        training, validation = sources.examples(_EXAMPLE_SIDE, _EXAMPLE_SIDE)
        network = LightMapNetwork().to(sources.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        photos = training.rendered.float()
        chances = photos / photos.sum().clamp(min=1) + 1.2 * (1 - photos) / (1 - photos).sum().clamp(min=1)

        def loss(step: int) -> Tensor:
            network.train(not fine_tuning)
            batch = training[torch.multinomial(chances, _BATCH, replacement=True)]
            planes = random_crops(batch.planes.float(), SIDE, 0.6)
            error, _, odds, mixed = _attempt(network, batch, random_masks(planes, 0.2))
            mixing = functional.binary_cross_entropy_with_logits(odds, mixed.float())
            return (error * mixed).mean() + 2.5 * mixing

        def validate() -> dict[str, float]:
            if not len(batch := validation[:_MOST_VALIDATED]):
                return {}
            torch.manual_seed(0)
            error, uncorrected, odds, mixed = _attempt(network, batch, resized(batch.planes.float(), SIDE))
            return {
                "one light": float((uncorrected * mixed).sum() / mixed.sum().clamp(min=1)),
                "map": float((error * mixed).sum() / mixed.sum().clamp(min=1)),
                "mixing found": float(((odds > 0) == mixed).float().mean()),
            }

        planes = torch.ones(1, 4, SIDE, SIDE, device=sources.device)
        return Objective(
            kind=KIND,
            network=network,
            optimizer=Muon(network, _FINE_TUNING_RATE if fine_tuning else _RATE, 0.1),
            steps=_FINE_TUNING_STEPS if fine_tuning else _STEPS,
            loss=loss,
            validate=validate,
            inputs={"planes": planes, "saturation": planes.new_ones(1)},
            outputs=("tint", "mixed"),
        )


def _attempt(network: nn.Module, batch: Examples, planes: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Each relit scene's error in degrees with the map and without, its log odds, and whether it is mixed."""
    developed, mixed = ~batch.rendered & chance(planes, 0.5), chance(planes, _MIXED_SHARE)
    if developed.any():
        chosen = planes[developed]
        photos = to_light(
            Cameras.random(chosen).develop(from_camera_data(chosen[:, :3], batch.lights[developed]))
        )
        planes[developed] = torch.cat([photos * chosen[:, 3:], chosen[:, 3:]], 1)
    rendered, casts = batch.rendered | developed, from_chroma(random_casts(planes))
    casts = torch.where(
        (rendered & (mixed | chance(planes, 0.65)))[:, None], casts / casts.mean(1, keepdim=True), 1
    )
    planes[:, :3] *= casts[..., None, None]
    saturation = torch.where(rendered, 1.0, CAMERA_SATURATION)
    planes, truth = relit(planes, mixed, saturation)
    planes = planes.clamp(max=torch.where(rendered, 1, torch.inf).view(-1, 1, 1, 1))
    truth = _centred(functional.avg_pool2d(truth, _CELL))
    tint, odds = network(planes.contiguous(memory_format=torch.channels_last), saturation)

    def degrees(difference: Tensor) -> Tensor:
        return _DEGREES_IN_A_TINT * (difference.square().sum(1) + 1e-6).sqrt().mean((1, 2)) / saturation

    return degrees(tint - truth), degrees(truth), odds, mixed


def _centred(tint: Tensor) -> Tensor:
    return tint - tint.mean((2, 3), keepdim=True)
