"""`steadywhite train auto`"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import torch
from torch import Tensor

from steadywhite.errors import UsageError
from steadywhite.training.auto.lessons import CameraLesson, Lesson, RenderedLesson
from steadywhite.training.auto.network import Committee
from steadywhite.training.examples import Sources
from steadywhite.training.optimizers import Muon
from steadywhite.training.task import Recipe, Task

_CAMERA_SIDE, _PHOTO_SIDE, _WORKING_SIDE = 64, 96, 50
_STEPS, _FINE_TUNING_STEPS = 5000, 300
_RATE, _FINE_TUNING_RATE = 0.02, 0.0005
_DECAY = 0.1


@dataclass(frozen=True, kw_only=True)
class AutoRecipe(Recipe):
    """`domain=data` trains the rendered model if any data set is rendered, and else the camera model.

    `members` networks of `width` channels are averaged. `steadiness` weighs, for the camera model, the
    disagreement between two crops against the error.
    """

    fine_tunes_below: ClassVar[int] = 1000

    domain: Literal["data", "camera", "rendered"] = "data"
    members: int = 4
    width: int = 48
    steadiness: float = 1.0

    def __post_init__(self) -> None:
        if not (1 <= self.members <= 32 and 8 <= self.width <= 1024 and 0 <= self.steadiness <= 100):
            raise UsageError("members is from 1 to 32, width from 8 to 1024, and steadiness from 0 to 100")

    def prepare(self, sources: Sources, *, fine_tuning: bool) -> Task:
        rendered = self.domain == "rendered" or (self.domain == "data" and sources.holds_rendered())
        network = Committee(members=self.members, width=self.width, rendered=rendered)
        network.to(sources.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        lesson: Lesson
        if rendered:
            training, validation = sources.examples(_PHOTO_SIDE, _PHOTO_SIDE)
            lesson = RenderedLesson(network, training)
        else:
            training, validation = sources.camera_examples(_CAMERA_SIDE, _CAMERA_SIDE)
            lesson = CameraLesson(network, training, self.steadiness, any_camera=not fine_tuning)

        def loss(step: int) -> Tensor:
            # A few dozen images must not replace the statistics of thousands.
            network.train(not fine_tuning)
            return lesson.loss()

        planes = torch.ones(1, 4, _WORKING_SIDE, _WORKING_SIDE, device=sources.device)
        return Task(
            kind="auto-rendered" if rendered else "auto-camera",
            network=network,
            optimizer=Muon(network, _FINE_TUNING_RATE if fine_tuning else _RATE, _DECAY),
            steps=_FINE_TUNING_STEPS if fine_tuning else _STEPS,
            loss=loss,
            validate=lambda: lesson.figures(validation, _WORKING_SIDE),
            inputs={"planes": planes, "weights": planes[:, 3:].clone()},
            outputs=("light", "error", "cast", "evidence"),
            settings={"side": _WORKING_SIDE},
            free_axes=(2, 3),
        )
