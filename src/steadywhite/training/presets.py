"""What the recipes of the published methods share: presets, batches for unseen cameras, and the task."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from steadywhite.errors import UsageError
from steadywhite.training.examples import Examples
from steadywhite.training.objective import Objective, Recipe
from steadywhite.training.synthetic.cameras import other_camera
from steadywhite.training.tensors import error_figures, random_crops, random_masks

# Fine-tuning is for the cameras at hand, from few images.
_FINE_TUNING_RATE, _FINE_TUNING_VARIETY = 0.1, 0.15
_FINE_TUNING_STEPS, _FINE_TUNING_EPOCHS = 300, 10

_SMALLEST_CROP = 0.6
_MASKED_SHARE = 0.3


@dataclass(frozen=True, kw_only=True)
class PresetRecipe(Recipe):
    """A field that is left as None takes its value from the preset.

    `thumbnails` suits small images and one processor core. `published` is the paper's recipe.
    """

    presets: ClassVar[Mapping[str, Mapping[str, float]]]
    limits: ClassVar[Mapping[str, tuple[float, float]]]

    preset: Literal["thumbnails", "published"] = "thumbnails"

    def __post_init__(self) -> None:
        for name, (low, high) in self.limits.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise UsageError(f"{name} is from {low:g} to {high:g}; got {value:g}")

    @property
    def published(self) -> bool:
        return self.preset == "published"

    def setting(self, name: str) -> Any:
        given = getattr(self, name)
        return self.presets[self.preset][name] if given is None else given

    def learning_rate(self, fine_tuning: bool) -> float:
        given = getattr(self, "rate", None)
        return float(self.setting("rate") * (_FINE_TUNING_RATE if fine_tuning and given is None else 1))

    def camera_variety(self, fine_tuning: bool) -> float:
        given = getattr(self, "variety", None)
        variety = float(self.setting("variety"))
        return min(variety, _FINE_TUNING_VARIETY) if fine_tuning and given is None else variety

    def fine_tuning_steps(self, examples: Examples) -> int:
        return int(max(_FINE_TUNING_STEPS, _FINE_TUNING_EPOCHS * len(examples) // self.setting("batch")))


def varied_batch(examples: Examples, count: int, side: int, variety: float) -> tuple[Tensor, Tensor]:
    """Crops as other cameras might have taken them. A quarter keep their pixels unblended, and so sharp."""
    planes, lights = examples.draw(count, examples.chances)
    sharp = count // 4
    crops = [_sharp_crops(planes[:sharp], side), random_crops(planes[sharp:], side, _SMALLEST_CROP)]
    planes, lights = other_camera(torch.cat(crops), lights, variety)
    return of_peak_one(random_masks(planes, _MASKED_SHARE)), lights


def _sharp_crops(planes: Tensor, side: int) -> Tensor:
    """The same random rows and columns of each square, perhaps mirrored."""
    rows, columns = (torch.randperm(planes.shape[-1])[:side].sort().values for _ in range(2))
    return planes[:, :, rows][..., columns.flip(0) if torch.rand(()) < 0.5 else columns]


def of_peak_one(planes: Tensor) -> Tensor:
    pixels = planes[:, :3]
    return torch.cat([pixels / (pixels.amax((1, 2, 3), keepdim=True) + 1e-12), planes[:, 3:]], 1)


def levelled(planes: Tensor) -> Tensor:
    """The colours with a mean of 0.2. The maximum jumps far more when a lamp comes into view."""
    pixels, valid = planes[:, :3], planes[:, 3:]
    return pixels * (0.2 * valid.mean((1, 2, 3), True) / (pixels.mean((1, 2, 3), True) + 1e-12))


def model_settings(examples: Examples, *, camera: bool = True) -> dict[str, Any]:
    """What `estimators.learned` needs to know of a model."""
    height, width = examples.planes.shape[2:]
    settings: dict[str, Any] = {"height": height, "width": width, "domain": "camera" if camera else "any"}
    return {**settings, "usual_light": examples.lights.median(0).values.tolist()} if camera else settings


def network_task(
    kind: str,
    network: nn.Module,
    optimizer: Optimizer,
    loss: Callable[[int], Tensor],
    training: Examples,
    validation: Examples,
    *,
    steps: int,
    outputs: tuple[str, ...] = ("light", "evidence"),
    camera: bool = True,
) -> Objective:
    """For a network from planes and weights to `outputs`, as `estimators.learned.Network` runs it."""

    def estimate(planes: Tensor) -> Tensor:
        light: Tensor = network(of_peak_one(planes), planes[:, 3:])[0]
        return light

    planes = training.planes[:1].float()
    return Objective(
        kind=kind,
        network=network,
        optimizer=optimizer,
        steps=steps,
        loss=loss,
        validate=lambda: error_figures(estimate, validation),
        inputs={"planes": planes, "weights": planes[:, 3:].clone()},
        outputs=outputs,
        settings=model_settings(training, camera=camera),
    )
