"""The batches, losses and validation figures of the camera model and the rendered model."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional

from steadywhite.estimators.cast_gate import correction_share
from steadywhite.training.auto.cameras import other_camera, prescaled, softened, with_test_patterns
from steadywhite.training.auto.casts import miscast_camera_data, miscast_photos, random_casts
from steadywhite.training.auto.network import Committee, Vote
from steadywhite.training.examples import Examples
from steadywhite.training.tensors import (
    angle,
    chance,
    error_figures,
    from_chroma,
    random_crops,
    random_masks,
    resized,
)

_CROP_SIDE, _LARGEST_SHIFT = 32, 4
_PAIRS, _RENDERED_BATCH = 32, 64
_PHOTO_SHARE = 0.7
_MASKED_SHARE = 0.4
# A labelled photo with a light nearer to grey than this counts as neutral.
_NEUTRAL_DEGREES = 2.0


@dataclass(frozen=True)
class Lesson(ABC):
    network: Committee
    examples: Examples

    @abstractmethod
    def loss(self) -> Tensor: ...

    @abstractmethod
    def figures(self, examples: Examples, side: int) -> dict[str, float]: ...

    def _votes(self, planes: Tensor) -> list[Vote]:
        return self.network.votes(planes, planes[:, 3:])

    def _estimate(self, planes: Tensor, side: int) -> tuple[Tensor, ...]:
        planes = resized(planes, side)
        return tuple(self.network(planes, planes[:, 3:]))


def _errors(vote: Vote, lights: Tensor) -> Tensor:
    """The angle, and a small term that teaches the network how large an angle to expect."""
    errors = angle(from_chroma(vote.chroma), lights)
    return errors + 0.2 * (errors.detach() * (-vote.log_error).exp() + vote.log_error)


@dataclass(frozen=True)
class CameraLesson(Lesson):
    steadiness: float
    any_camera: bool

    def loss(self) -> Tensor:
        planes, lights = self.examples.draw(_PAIRS, self.examples.chances)
        planes = random_crops(softened(planes), _CROP_SIDE + _LARGEST_SHIFT, 0.5)
        if self.any_camera:
            planes, lights = prescaled(with_test_patterns(planes, lights), lights)
        planes, lights = other_camera(planes, lights, 1 if self.any_camera else 0.15)
        planes, lights = _shifted_pair(random_masks(planes, _MASKED_SHARE)), lights.repeat(2, 1)
        losses = [
            _errors(vote, lights).mean() + self.steadiness * angle(*from_chroma(vote.chroma).chunk(2)).mean()
            for vote in self._votes(planes)
        ]
        return torch.stack(losses).mean()

    def figures(self, examples: Examples, side: int) -> dict[str, float]:
        return error_figures(lambda planes: self._estimate(planes, side)[0], examples)


def _shifted_pair(planes: Tensor) -> Tensor:
    """Two overlapping windows of each picture: all the first ones, then all the second."""
    shift, across = int(torch.randint(_LARGEST_SHIFT + 1, ())), bool(torch.randint(2, ()))
    planes = planes.transpose(2, 3) if across else planes
    first = planes[..., :_CROP_SIDE, shift : shift + _CROP_SIDE]
    second = planes[..., _LARGEST_SHIFT:, _LARGEST_SHIFT - shift :][..., :_CROP_SIDE]
    return torch.cat([first, second])


class RenderedLesson(Lesson):
    def loss(self) -> Tensor:
        rendered = self.examples.rendered
        share = float(rendered[0]) if rendered.all() or not rendered.any() else _PHOTO_SHARE
        photos = round(share * _RENDERED_BATCH)
        batches = [
            self._batch(count, of_photos)
            for count, of_photos in [(photos, True), (_RENDERED_BATCH - photos, False)]
            if count
        ]
        planes, lights, cast = (torch.cat(part) for part in zip(*batches, strict=True))
        # On a neutral photo the gate hides the estimate, so there it matters less.
        importance = torch.where(cast, 1, 0.3)
        losses = [
            (importance * _errors(vote, lights)).mean()
            + 2 * functional.binary_cross_entropy_with_logits(vote.cast, cast.float())
            for vote in self._votes(random_masks(planes, _MASKED_SHARE))
        ]
        return torch.stack(losses).mean()

    def _batch(self, count: int, of_photos: bool) -> tuple[Tensor, Tensor, Tensor]:
        planes, truths = self.examples.draw(
            count, self.examples.chances * (self.examples.rendered == of_photos)
        )
        # Photos are clipped and compressed before they are reduced, and it shows.
        planes = random_crops(planes, _CROP_SIDE * (2 if of_photos else 1), 0.5)
        lights, cast = random_casts(planes)
        miscast, lights = _miscast(planes, truths, lights, of_photos)
        # A photo whose real cast was measured is also shown as it is.
        real = of_photos & (angle(truths, torch.ones_like(truths)) > _NEUTRAL_DEGREES) & chance(planes, 0.5)
        miscast[real], lights[real] = planes[real], truths[real]
        return resized(miscast, _CROP_SIDE) if of_photos else miscast, lights, cast | real

    def figures(self, examples: Examples, side: int) -> dict[str, float]:
        """Mean errors on photos and on developed camera data, each without and with a cast."""

        def estimate(planes: Tensor) -> Tensor:
            light, _, cast, _ = self._estimate(planes, side)
            return light ** light.new_tensor(correction_share(cast.cpu().numpy()))[:, None]

        figures = {}
        torch.manual_seed(0)
        for name, of_photos in [("photos", True), ("developed", False)]:
            if len(part := examples[examples.rendered == of_photos]):
                lights, cast = random_casts(part.lights.repeat(4, 1))
                planes = part.planes.float().repeat(4, 1, 1, 1)
                planes, lights = _miscast(planes, part.lights.repeat(4, 1), lights, of_photos)
                shown = replace(part[torch.arange(len(planes)) % len(part)], planes=planes, lights=lights)
                for condition, chosen in [("", part if of_photos else shown[~cast]), ("-cast", shown[cast])]:
                    if len(chosen):
                        figures[name + condition] = error_figures(estimate, chosen)["mean"]
        return figures


def _miscast(planes: Tensor, truths: Tensor, lights: Tensor, of_photos: bool) -> tuple[Tensor, Tensor]:
    pixels, valid = planes[:, :3], planes[:, 3:]
    if of_photos:
        pixels, lights = miscast_photos(pixels * (truths.mean(1, True) / truths)[..., None, None], lights)
    else:
        pixels, lights = miscast_camera_data(pixels, truths, lights)
    return torch.cat([pixels * valid, valid], 1), lights
