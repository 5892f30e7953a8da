"""`steadywhite train auto`"""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from steadywhite.errors import UsageError
from steadywhite.estimators.learned.auto import KIND, second_opinion
from steadywhite.estimators.learned.auto_input import SIDE, UNKNOWN, USUAL_WHITE, View
from steadywhite.training.auto.batches import (
    Batch,
    Captures,
    balanced_scenes,
    joined,
    real_cast_batch,
    rendered_batch,
    sensor_batch,
)
from steadywhite.training.auto.loss import rendered_loss, sensor_loss
from steadywhite.training.auto.network import OUTPUTS, AutoNetwork
from steadywhite.training.auto.sources import SceneSources, scene_sources
from steadywhite.training.examples import Sources
from steadywhite.training.objective import Objective, Recipe
from steadywhite.training.optimizers import Muon
from steadywhite.training.tensors import angle, chroma_distance, from_chroma, per_image

# In a batch: photos and developed camera data, photos with a real cast, and pairs of windows of camera data.
_RENDERED, _REAL_CASTS, _PAIRS = (20, 10), 2, 6
_SENSOR_WEIGHT = 0.5
_STEPS, _RATE = {"own": 300, "any": 8000}, {"own": 1e-3, "any": 6e-4}
_BACKBONE_RATE, _DECAY, _LONGEST_GRADIENT = 1e-4, 0.1, 10
_STAGES = 7
_VALIDATION_BATCHES, _VALIDATION_BATCH = 6, 32


@dataclass(frozen=True, kw_only=True)
class AutoRecipe(Recipe):
    """`cameras=own` fine-tunes to the camera or the photos at hand. `cameras=any` makes a general model.

    `steadiness` weighs the disagreement between two windows of camera data against the error. `matrices` is
    a JSON file with each camera's matrix from XYZ, without which a model cannot use calibration. `emphasis`
    says how often the photos of a folder are drawn, as in `nature:2.6+faces:0.4`. `backbone` is the file of
    timm's mobilenetv3_large_100.ra_in1k, for `--start scratch`,
    and `stages` how many of its last stages learn.
    """

    fine_tunes_below: ClassVar[int] = sys.maxsize

    cameras: Literal["own", "any"] = "own"
    steadiness: float = 10.0
    matrices: Path | None = None
    emphasis: str = ""
    stages: int = 0
    backbone: Path | None = None

    def __post_init__(self) -> None:
        if not (0 <= self.steadiness <= 100 and 0 <= self.stages <= _STAGES):
            raise UsageError(f"steadiness is from 0 to 100, and stages from 0 to {_STAGES}")
        self._shares()

    def prepare(self, sources: Sources, *, fine_tuning: bool) -> Objective:
        general = self.cameras == "any"
        if fine_tuning and self.backbone:
            raise UsageError("backbone is for --start scratch")
        if not fine_tuning and not (general and self.backbone):
            raise UsageError("from scratch, auto needs cameras=any and a pretrained backbone=FILE")
        network = self._network(sources.device)
        training, validation = scene_sources(sources, self._shares(), self.matrices)
        photos, captures = training
        domains = ["rendered"] * bool(photos or general) + ["camera"] * bool(captures)

        def loss(step: int) -> Tensor:
            network.train(general)
            # The statistics of a trained network are those of far more than a batch.
            for norm in (part for part in network.modules() if isinstance(part, nn.BatchNorm2d)):
                norm.train(not fine_tuning)
            if general:
                optimizer.keep_mean()
            total = torch.zeros((), device=sources.device)
            if "rendered" in domains:
                batch = rendered_batch(*balanced_scenes(*training, _RENDERED))
                if photos and len(photos.with_casts):
                    batch = joined(batch, real_cast_batch(photos, _REAL_CASTS))
                total = total + rendered_loss(network.read(batch.pixels, batch.weights, batch.kind), batch)
            if captures:
                batch = sensor_batch(captures, _PAIRS, any_camera=general)
                total = total + _SENSOR_WEIGHT * self._sensor_loss(network, batch)
            return total

        def finish() -> None:
            optimizer.adopt_mean()
            network.backbone.fold()

        heads = [weight for name, weight in network.named_parameters() if not name.startswith("backbone.")]
        optimizer = Muon(heads, _RATE[self.cameras], _DECAY)
        optimizer.add_pretrained(network.backbone.parameters(), _BACKBONE_RATE)
        pixels = torch.ones(2, 3, SIDE, SIDE, device=sources.device)
        return Objective(
            kind=KIND,
            network=network,
            optimizer=optimizer,
            steps=_STEPS[self.cameras],
            loss=loss,
            validate=lambda: _figures(network, validation, domains),
            inputs=example_inputs(pixels),
            outputs=OUTPUTS,
            settings={"domains": domains, "calibrated": bool(general and self.matrices)},
            longest_gradient=_LONGEST_GRADIENT,
            finish=finish,
        )

    def _sensor_loss(self, network: AutoNetwork, batch: Batch) -> Tensor:
        """A general model learns to stand alone; one for a single camera, how far to trust `histograms`."""
        kind = batch.kind if self.matrices else _unknown(batch.pixels)
        found = network.read(batch.pixels, batch.weights, kind)
        if self.cameras == "own":
            second = _second_opinions(batch.pixels, batch.weights, kind)
            found = found._replace(light=network.with_second_opinion(found, kind, second)[0])
        return sensor_loss(found, batch, self.steadiness)

    def _network(self, device: str) -> AutoNetwork:
        network = AutoNetwork()
        if self.backbone:
            network.backbone.adopt(self.backbone)
        network.backbone.freeze(_STAGES - self.stages)
        network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        return network

    def _shares(self) -> dict[str, float]:
        pairs = [pair.rpartition(":") for pair in self.emphasis.split("+") if pair]
        try:
            shares = {name: float(share) for name, _, share in pairs}
        except ValueError:
            shares = {"": 0}
        if not all(name and 0 < share < np.inf for name, share in shares.items()):
            raise UsageError(f"emphasis is like nature:2.6+faces:0.4; got {self.emphasis!r}")
        return shares


def example_inputs(pixels: Tensor) -> dict[str, Tensor]:
    kind, second = pixels[:, :, 0, 0] / 3, pixels[:, :2, 0, 0].clone()
    return {"pixels": pixels, "weights": pixels[:, :1].clone(), "kind": kind, "second": second}


def _unknown(pixels: Tensor) -> Tensor:
    return torch.eye(3, device=pixels.device)[[UNKNOWN] * len(pixels)]


def _second_opinions(pixels: Tensor, weights: Tensor, kind: Tensor) -> Tensor:
    pictures = zip(pixels.cpu().numpy(), weights[:, 0].cpu().numpy(), kind.argmax(1).tolist(), strict=True)
    views = [View(*picture, np.ones(3), (slice(None), slice(None))) for picture in pictures]
    return pixels.new_tensor(np.array([second_opinion(view) for view in views]))


def _figures(network: AutoNetwork, validation: SceneSources, domains: list[str]) -> dict[str, float]:
    """On camera data the mean and median error. On made-up casts the mean error, and the share misjudged."""
    figures, captures = {}, validation[1]
    if captures and "camera" in domains:
        errors = _camera_errors(network, captures)
        figures = {"mean": float(errors.mean()), "median": float(errors.median())}
    if any(validation) and "rendered" in domains:
        torch.manual_seed(0)
        missed, wrong = [], []
        for _ in range(_VALIDATION_BATCHES):
            batch = rendered_batch(*balanced_scenes(*validation, _RENDERED))
            found = network.read(batch.pixels, batch.weights, batch.kind)
            missed.append(chroma_distance(found.light, batch.light)[batch.cast])
            wrong.append((found.cast > 0) != batch.cast)
        figures |= {
            "cast": float(torch.cat(missed).mean()),
            "misjudged": float(torch.cat(wrong).float().mean()),
        }
    return figures


def _camera_errors(network: AutoNetwork, captures: Captures) -> Tensor:
    usual, lights = from_chroma(captures.lights.new_tensor([USUAL_WHITE])), []
    for stored in torch.split(captures.pixels, _VALIDATION_BATCH):
        pixels = functional.interpolate(stored.float(), SIDE, mode="bilinear") / per_image(usual)
        weights = (pixels.amax(1, True) > 0).float()
        kind = _unknown(pixels)
        lights.append(network(pixels, weights, kind, _second_opinions(pixels, weights, kind))[0])
    return angle(from_chroma(torch.cat(lights)) * usual, captures.lights)
