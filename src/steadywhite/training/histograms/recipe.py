"""`steadywhite train histograms`"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import torch
from torch import Tensor

from steadywhite.errors import UsageError
from steadywhite.estimators.learned.histograms import KINDS
from steadywhite.training.auto.sources import scene_sources
from steadywhite.training.examples import Sources
from steadywhite.training.histograms.network import HistogramNetwork
from steadywhite.training.histograms.objectives import CameraTraining, RenderedTraining
from steadywhite.training.objective import Objective, Recipe
from steadywhite.training.optimizers import Muon

_CAMERA_SIDE, _RENDERED_SIDE = 64, 80
_STEPS, _FINE_TUNING_STEPS = 5000, 300
_RATE, _FINE_TUNING_RATE = 0.02, 0.002
_DECAY = 0.1


@dataclass(frozen=True, kw_only=True)
class HistogramsRecipe(Recipe):
    """`domain=data` trains the rendered model if any data set is rendered, and else the camera model.

    `width` is the network's channels. `steadiness` weighs, for the camera model, the disagreement between
    two crops against the error.
    """

    fine_tunes_below: ClassVar[int] = 1000

    domain: Literal["data", "camera", "rendered"] = "data"
    width: int = 40
    steadiness: float = 4.0

    def __post_init__(self) -> None:
        if not (8 <= self.width <= 1024 and 0 <= self.steadiness <= 100):
            raise UsageError("width is from 8 to 1024, and steadiness from 0 to 100")

    def prepare(self, sources: Sources, *, fine_tuning: bool) -> Objective:
        rendered = self.domain == "rendered" or (self.domain == "data" and sources.holds_rendered())
        network = HistogramNetwork(width=self.width, rendered=rendered)
        network.to(sources.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        side = _RENDERED_SIDE if rendered else _CAMERA_SIDE
        batches: CameraTraining | RenderedTraining
        if rendered:
            batches = RenderedTraining(network, *scene_sources(sources))
        else:
            training, validation = sources.camera_examples(_CAMERA_SIDE, _CAMERA_SIDE)
            batches = CameraTraining(
                network, training, validation, self.steadiness, any_camera=not fine_tuning
            )

        def loss(step: int) -> Tensor:
            # A few dozen images must not replace the statistics of thousands.
            network.train(not fine_tuning)
            return batches.loss()

        planes = torch.ones(1, 4, side, side, device=sources.device)
        return Objective(
            kind=KINDS["rendered" if rendered else "camera"],
            network=network,
            optimizer=Muon(network, _FINE_TUNING_RATE if fine_tuning else _RATE, _DECAY),
            steps=_FINE_TUNING_STEPS if fine_tuning else _STEPS,
            loss=loss,
            validate=batches.figures,
            inputs={"planes": planes, "weights": planes[:, 3:].clone()},
            outputs=("light", "error", "cast", "evidence"),
            settings={"side": side, "gives_odds": rendered},
            free_axes=(2, 3),
        )
