"""The batches, losses and validation figures of the camera model and the rendered model."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from steadywhite.color.spaces import SRGB
from steadywhite.color.virtual_camera import rendered_light
from steadywhite.training.auto.batches import Captures, Photos, balanced_scenes, rendered_batch
from steadywhite.training.examples import Examples
from steadywhite.training.histograms.network import HistogramNetwork, Vote
from steadywhite.training.synthetic.cameras import other_camera, prescaled, softened, with_test_patterns
from steadywhite.training.synthetic.rendering import Cameras, to_light
from steadywhite.training.tensors import (
    angle,
    error_figures,
    from_chroma,
    random_crops,
    random_masks,
)

_WINDOW_SIDE, _LARGEST_SHIFT, _PAIRS = 36, 4, 24
_PHOTOS, _DEVELOPED = 34, 14
_MASKED_SHARE = 0.4
_VALIDATION_BATCHES = 4


def _errors(vote: Vote, lights: Tensor) -> Tensor:
    """The angle, and a small term that teaches the network how large an angle to expect."""
    errors = angle(from_chroma(vote.chroma), lights)
    return errors + 0.2 * (errors.detach() * (-vote.log_error).exp() + vote.log_error)


@dataclass(frozen=True)
class CameraTraining:
    network: HistogramNetwork
    training: Examples
    validation: Examples
    steadiness: float
    any_camera: bool

    def loss(self) -> Tensor:
        planes, lights = self.training.draw(_PAIRS, self.training.chances)
        planes = random_crops(softened(planes), _WINDOW_SIDE + _LARGEST_SHIFT, 0.5)
        if self.any_camera:
            planes, lights = prescaled(with_test_patterns(planes, lights), lights)
        planes, lights = other_camera(planes, lights, 1 if self.any_camera else 0.15)
        planes, lights = _shifted_pair(random_masks(planes, _MASKED_SHARE)), lights.repeat(2, 1)
        vote = self.network.vote(planes)
        return (
            _errors(vote, lights).mean() + self.steadiness * angle(*from_chroma(vote.chroma).chunk(2)).mean()
        )

    def figures(self) -> dict[str, float]:
        return error_figures(lambda planes: from_chroma(self.network.vote(planes).chroma), self.validation)


def _shifted_pair(planes: Tensor) -> Tensor:
    """Two overlapping windows of each picture: all the first ones, then all the second."""
    shift, across = int(torch.randint(_LARGEST_SHIFT + 1, ())), bool(torch.randint(2, ()))
    planes = planes.transpose(2, 3) if across else planes
    first = planes[..., :_WINDOW_SIDE, shift : shift + _WINDOW_SIDE]
    second = planes[..., _LARGEST_SHIFT:, _LARGEST_SHIFT - shift :][..., :_WINDOW_SIDE]
    return torch.cat([first, second])


@dataclass(frozen=True)
class RenderedTraining:
    """`training` and `validation` each hold photos, camera data, or both."""

    network: HistogramNetwork
    training: tuple[Photos | None, Captures | None]
    validation: tuple[Photos | None, Captures | None]

    def loss(self) -> Tensor:
        vote, lights, cast = self._attempt(*self.training)
        # On a neutral photo the decision hides the estimate, so there it matters less.
        error = (torch.where(cast, 1, 0.3) * _errors(vote, lights)).mean()
        return error + 2 * functional.binary_cross_entropy_with_logits(vote.cast, cast.float())

    def figures(self) -> dict[str, float]:
        """The mean error on pictures with a cast, and the share of all whose cast is misjudged."""
        if not any(self.validation):
            return {}
        torch.manual_seed(0)
        attempts = [self._attempt(*self.validation) for _ in range(_VALIDATION_BATCHES)]
        errors = torch.cat([angle(from_chroma(vote.chroma), lights)[cast] for vote, lights, cast in attempts])
        wrong = torch.cat([(vote.cast > 0) != cast for vote, _, cast in attempts])
        return {"cast": float(errors.mean()), "misjudged": float(wrong.float().mean())}

    def _attempt(self, photos: Photos | None, captures: Captures | None) -> tuple[Vote, Tensor, Tensor]:
        batch = rendered_batch(*balanced_scenes(photos, captures, (_PHOTOS, _DEVELOPED)))
        pixels, valid = batch.pixels[..., ::2, ::2], batch.weights[..., ::2, ::2]
        shown = to_light(Cameras.virtual(pixels).develop(pixels))
        lights = pixels.new_tensor(rendered_light(from_chroma(batch.light).cpu().numpy(), SRGB))
        return self.network.vote(torch.cat([shown, valid], 1)), lights, batch.cast
