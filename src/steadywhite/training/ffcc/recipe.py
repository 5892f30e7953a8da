"""`steadywhite train ffcc`"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from steadywhite.estimators.learned.ffcc import BIN_WIDTH, BINS, FIRST_BIN, chroma_histograms
from steadywhite.training.examples import Examples, Sources
from steadywhite.training.ffcc import network as ffcc
from steadywhite.training.objective import Objective
from steadywhite.training.presets import PresetRecipe, model_settings
from steadywhite.training.synthetic.cameras import other_camera, softened
from steadywhite.training.tensors import angle, from_chroma, to_chroma

# One step is 16 iterations of L-BFGS: the first on the cross-entropy, four more on the likelihood.
_STEPS, _ITERATIONS = 5, 16
_CHUNK = 64
# With fewer images than this, the authors' penalty overfits single cameras of NUS and INTEL-TAU.
_PLENTY = 2500


@dataclass(frozen=True)
class Weights:
    """The authors' log2 weights of the two losses, and of the penalties on the two filters and the bias."""

    cross_entropy: float
    likelihood: float
    smoothness: tuple[float, float, float]
    decay: tuple[float, float, float]


_WEIGHTS = {
    "thumbnails": Weights(-8.25, 1.75, (-26.25, -23.5, -23), (-60, -71.75, -93)),
    "published": Weights(-15.5, 2.5, (-23.5, -25, -23), (-39.5, -40, -40.25)),
}


@dataclass(frozen=True, kw_only=True)
class FFCCRecipe(PresetRecipe):
    """`variety` is 0 to fit the cameras at hand, and 1 for any camera.

    `smoothing` multiplies the authors' penalty. By default it grows as the images get fewer.
    """

    presets: ClassVar = {
        "thumbnails": {"side": 64, "variety": 0},
        "published": {"side": 256, "variety": 0},
    }
    limits: ClassVar = {"side": (8, 1024), "variety": (0, 2), "smoothing": (1e-4, 1e4)}

    side: int | None = None
    variety: float | None = None
    smoothing: float | None = None

    def prepare(self, sources: Sources, *, fine_tuning: bool) -> Objective:
        side, weights = self.setting("side"), _WEIGHTS[self.preset]
        training, validation = sources.camera_examples(side, 3 * side // 2 if self.published else side)
        smoothing = self.smoothing or (1 if self.published else max(1, _PLENTY / len(training)))
        scales = ffcc.preconditioner(weights.smoothness, weights.decay) * smoothing**-0.5
        network = ffcc.FFCC(scales).to(sources.device)
        chunks = [
            (torch.fft.rfft2(histograms), places)
            for histograms, places in _histograms(training, self.setting("variety"))
        ]
        held_out = _histograms(validation, 0)

        def loss(step: int) -> Tensor:
            first = step == 0 and not fine_tuning
            measure = ffcc.cross_entropy if first else ffcc.gaussian_loss
            weight = 2 ** (weights.cross_entropy if first else weights.likelihood) / len(training)
            return (
                weight * _total(measure, chunks, network.current_maps())
                + network.variables.square().sum() / 2
            )

        def validate() -> dict[str, float]:
            network.settle()
            errors = [_errors(network(histograms)[0], places) for histograms, places in held_out]
            return (
                {"mean": float(torch.cat(errors).mean()), "median": float(torch.cat(errors).median())}
                if errors
                else {}
            )

        return Objective(
            kind="ffcc",
            network=network,
            optimizer=_TwoStages(network.variables),
            steps=_STEPS,
            loss=loss,
            validate=validate,
            inputs={"histograms": torch.zeros(1, 2, BINS, BINS, device=sources.device)},
            outputs=("mean", "covariance"),
            settings=model_settings(training),
            rate=lambda progress: 1,
        )


class _TwoStages(torch.optim.LBFGS):
    """Forgets the curvature after its first step, as the loss is then another."""

    def __init__(self, variables: Tensor) -> None:
        super().__init__(
            [variables],
            max_iter=_ITERATIONS,
            max_eval=3 * _ITERATIONS,
            tolerance_grad=0,
            tolerance_change=1e-12,
            line_search_fn="strong_wolfe",
        )

    def step(self, closure: Any) -> Any:  # type: ignore[override]
        loss = super().step(closure)  # type: ignore[no-untyped-call]
        if not self.param_groups[0].get("second_stage"):
            self.param_groups[0]["second_stage"] = True
            self.state.clear()
        return loss


def _histograms(examples: Examples, variety: float) -> list[tuple[Tensor, Tensor]]:
    """In chunks that fit a processor's cache: the histograms, and each light's place among the bins."""
    chunks = []
    for start in range(0, len(examples), _CHUNK):
        planes, lights = (
            examples.planes[start : start + _CHUNK].float(),
            examples.lights[start : start + _CHUNK],
        )
        if variety:
            planes, lights = other_camera(softened(planes), lights, variety)
        histograms = np.array([chroma_histograms(image, image[3]) for image in planes.cpu().numpy()])
        chunks.append((planes.new_tensor(histograms), (-to_chroma(lights) - FIRST_BIN) / BIN_WIDTH))
    return chunks


def _total(
    measure: Callable[[Tensor, Tensor], Tensor], chunks: list[tuple[Tensor, Tensor]], maps: Tensor
) -> Tensor:
    """The sum over all images, with its gradient, though only one chunk's graph is ever in memory."""
    leaf, total = maps.detach().requires_grad_(), maps.new_zeros((), dtype=torch.float64)
    for spectra, places in chunks:
        loss = measure(ffcc.scores(spectra, leaf), places).sum()
        torch.autograd.backward(loss)
        total += loss.detach()
    assert leaf.grad is not None
    return total + ((maps - maps.detach()) * leaf.grad).sum()


def _errors(estimates: Tensor, places: Tensor) -> Tensor:
    nearest = places + ffcc.wrapped(estimates - places)
    return angle(*(from_chroma(-FIRST_BIN - BIN_WIDTH * place) for place in (nearest, places)))
