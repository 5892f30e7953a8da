"""`steadywhite train stage-network`, which also tells indoor from outdoor."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import torch
from torch import Tensor

from steadywhite.errors import FileError, UsageError
from steadywhite.geometry.classifier import NETWORK, OUTPUTS
from steadywhite.geometry.view import SIDE
from steadywhite.model_files import load_model, shipped_path
from steadywhite.training.examples import Sources
from steadywhite.training.export import load_weights
from steadywhite.training.geometry.network import Head, StageNetwork
from steadywhite.training.geometry.objectives import Lessons
from steadywhite.training.geometry.photos import LabelledPhotos, labelled_photos, points_by_stage
from steadywhite.training.objective import Objective, Recipe

_STEPS, _FINE_TUNING_STEPS = 500, 150
_RATE, _FINE_TUNING_RATE, _DECAY = 3e-3, 3e-4, 0.3
_RENDERED_FOR_A_PHOTO, _MOST_RENDERED = 1.5, 5000
# Below this probability the likeliest stage is wrong more often than right.
_LEAST_SCORE = 0.3


@dataclass(frozen=True, kw_only=True)
class NetworkRecipe(Recipe):
    """`rendered` scenes are added, by default three for two photos.

    The backbone stays as shipped, unless `backbone` is the safetensors file of timm/mobilenetv3_large_100.
    """

    fine_tunes_below: ClassVar[int] = 500

    rendered: int | None = None
    backbone: str | None = None

    def __post_init__(self) -> None:
        if not 0 <= (self.rendered or 0) <= 100_000:
            raise UsageError(f"rendered is from 0 to 100000; got {self.rendered}")

    def prepare(self, sources: Sources, *, fine_tuning: bool) -> Objective:
        labelled, validates = labelled_photos(sources)
        network = self.network().to(sources.device)
        lessons = Lessons(labelled, network, self.scenes(labelled), sources.on_read)
        held = torch.tensor(validates, device=sources.device)
        labels = [label for label, left_out in zip(labelled.labels, validates, strict=True) if not left_out]
        inherited = load_model(None, NETWORK).settings["points"] if fine_tuning else {}
        settings = {
            "points": inherited | points_by_stage(labels),
            "knows_places": fine_tuning or any(label.indoor is not None for label in labels),
            "least_score": _LEAST_SCORE,
        }
        return replace(head_task(network, lessons, ~held, fine_tuning), settings=settings)

    def scenes(self, labelled: LabelledPhotos) -> int:
        staged = sum(label.stage is not None for label in labelled.labels)
        return (
            min(int(_RENDERED_FOR_A_PHOTO * staged), _MOST_RENDERED)
            if self.rendered is None
            else self.rendered
        )

    def network(self) -> StageNetwork:
        """With its backbone's weights."""
        network = StageNetwork()
        if self.backbone is None:
            load_weights(_task(network), shipped_path(NETWORK))
            return network
        from safetensors.torch import load_file

        try:
            network.features.backbone.adopt(load_file(Path(self.backbone).expanduser()))
            network.features(_example(network))
        except Exception as error:  # a missing or damaged file, or another network's
            raise FileError(
                self.backbone, "is not the safetensors file of timm/mobilenetv3_large_100"
            ) from error
        return network


def head_task(
    network: StageNetwork, lessons: Lessons, taught: Tensor, fine_tuning: bool = False
) -> Objective:
    """Give the network a new head, to learn from the `taught` photos and be validated on the others."""
    network.head = Head().to(taught.device)
    chances = lessons.chances(taught)
    network.head.measure(*(part[chances.nonzero()[::4, 0]] for part in lessons.features))

    def validate() -> dict[str, float]:
        if taught.all():
            return {}
        rows, answers = lessons.answers(network, ~taught)
        return lessons.figures(rows, *answers)

    return replace(
        _task(network, fine_tuning), loss=lambda step: lessons.loss(network.head, chances), validate=validate
    )


def _task(network: StageNetwork, fine_tuning: bool = False) -> Objective:
    rate = _FINE_TUNING_RATE if fine_tuning else _RATE
    return Objective(
        kind=NETWORK,
        network=network,
        optimizer=torch.optim.AdamW(network.head.parameters(), rate, weight_decay=_DECAY, fused=True),
        steps=_FINE_TUNING_STEPS if fine_tuning else _STEPS,
        loss=lambda step: torch.zeros(()),
        validate=dict,
        inputs={"view": _example(network)},
        outputs=OUTPUTS,
    )


def _example(network: StageNetwork) -> Tensor:
    return torch.zeros(1, SIDE, SIDE, 3, dtype=torch.uint8, device=network.typical.device)
