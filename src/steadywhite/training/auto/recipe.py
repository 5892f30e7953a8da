"""`steadywhite train auto`"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import torch
from torch import Tensor
from torch.nn import functional

from steadywhite.arrays import Floats
from steadywhite.errors import UsageError
from steadywhite.estimators.learned.network_input import network_planes, picked_planes
from steadywhite.pixels.picture import Picture
from steadywhite.training.auto.network import AutoNetwork
from steadywhite.training.auto.objectives import CameraLesson, RenderedLesson
from steadywhite.training.examples import Sources
from steadywhite.training.objective import Objective, Recipe
from steadywhite.training.optimizers import Muon

# Camera data is held at the side that its model reads. Photos are held larger, to be cropped.
_CAMERA_SIDE, _RENDERED_SIDE, _PHOTO_SIDE = 64, 80, 160
_STEPS, _FINE_TUNING_STEPS = 5000, 300
_RATE, _FINE_TUNING_RATE = 0.02, 0.002
_DECAY = 0.1


@dataclass(frozen=True, kw_only=True)
class AutoRecipe(Recipe):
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
        network = AutoNetwork(width=self.width, rendered=rendered)
        network.to(sources.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        side = _RENDERED_SIDE if rendered else _CAMERA_SIDE
        lesson: CameraLesson | RenderedLesson
        if rendered:
            lesson = RenderedLesson(network, sources.examples_by_domain(_stored_planes), side)
        else:
            training, validation = sources.camera_examples(_CAMERA_SIDE, _CAMERA_SIDE)
            lesson = CameraLesson(network, training, validation, self.steadiness, any_camera=not fine_tuning)

        def loss(step: int) -> Tensor:
            # A few dozen images must not replace the statistics of thousands.
            network.train(not fine_tuning)
            return lesson.loss()

        planes = torch.ones(1, 4, side, side, device=sources.device)
        return Objective(
            kind="auto-rendered" if rendered else "auto-camera",
            network=network,
            optimizer=Muon(network, _FINE_TUNING_RATE if fine_tuning else _RATE, _DECAY),
            steps=_FINE_TUNING_STEPS if fine_tuning else _STEPS,
            loss=loss,
            validate=lesson.figures,
            inputs={"planes": planes, "weights": planes[:, 3:].clone()},
            outputs=("light", "error", "cast", "evidence"),
            settings={"side": side},
            free_axes=(2, 3),
        )


def _stored_planes(picture: Picture) -> Floats:
    if picture.space.domain == "camera":
        return network_planes(picture, _CAMERA_SIDE, _CAMERA_SIDE)
    picked = torch.from_numpy(picked_planes(picture, _PHOTO_SIDE))
    return functional.interpolate(picked[None], _PHOTO_SIDE)[0].numpy()
