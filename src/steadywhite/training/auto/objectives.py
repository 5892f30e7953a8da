"""The batches, losses and validation figures of the camera model and the rendered model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn import functional

from steadywhite.training.auto.network import AutoNetwork, Vote
from steadywhite.training.examples import Examples
from steadywhite.training.synthetic.cameras import other_camera, prescaled, softened, with_test_patterns
from steadywhite.training.synthetic.casts import miscast_camera_data, miscast_photos, random_casts
from steadywhite.training.synthetic.compression import compressed
from steadywhite.training.tensors import (
    angle,
    chance,
    error_figures,
    from_chroma,
    random_crops,
    random_masks,
)

_WINDOW_SIDE, _LARGEST_SHIFT, _PAIRS = 36, 4, 24
# A photo is cast and compressed at about its own scale, and then every second pixel is picked.
_COMPRESSED_SIDE, _PICKED_SIDE = 112, 56
_PHOTOS, _DEVELOPED = 34, 14
_MASKED_SHARE = 0.4
# A labelled photo with a light nearer to grey than this counts as neutral.
_NEUTRAL_DEGREES = 2.0


def _errors(vote: Vote, lights: Tensor) -> Tensor:
    """The angle, and a small term that teaches the network how large an angle to expect."""
    errors = angle(from_chroma(vote.chroma), lights)
    return errors + 0.2 * (errors.detach() * (-vote.log_error).exp() + vote.log_error)


@dataclass(frozen=True)
class CameraLesson:
    network: AutoNetwork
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
class RenderedLesson:
    """`examples` holds those for training and for validation, of photos (True) and of camera data."""

    network: AutoNetwork
    examples: Mapping[bool, tuple[Examples, Examples]]
    side: int

    def loss(self) -> Tensor:
        kinds = {of_photos: training for of_photos, (training, _) in self.examples.items() if len(training)}
        batches = []
        for of_photos, training in kinds.items():
            count = _PHOTOS if of_photos else _DEVELOPED
            batches.append(_batch(training, count if len(kinds) > 1 else _PHOTOS + _DEVELOPED, of_photos))
        planes, lights, cast = (torch.cat(part) for part in zip(*batches, strict=True))
        vote = self.network.vote(random_masks(planes, _MASKED_SHARE / 2))
        # On a neutral photo the gate hides the estimate, so there it matters less.
        error = (torch.where(cast, 1, 0.3) * _errors(vote, lights)).mean()
        return error + 2 * functional.binary_cross_entropy_with_logits(vote.cast, cast.float())

    def figures(self) -> dict[str, float]:
        """Mean errors on photos and on developed camera data, each without and with a cast."""

        def estimate(planes: Tensor) -> Tensor:
            planes = functional.interpolate(planes, min(self.side, planes.shape[-1]))
            vote = self.network.vote(planes)
            share = (3 * (vote.cast - 1.1)).sigmoid()
            return from_chroma(vote.chroma) ** share[:, None]

        figures = {}
        torch.manual_seed(0)
        for of_photos, (_, part) in sorted(self.examples.items(), reverse=True):
            if len(part):
                shown = part[torch.arange(4 * len(part)) % len(part)]
                lights, cast = random_casts(shown.lights)
                planes, lights = _miscast(shown.planes.float(), shown.lights, lights, of_photos)
                shown = replace(shown, planes=planes, lights=lights)
                name = "photos" if of_photos else "developed"
                for condition, chosen in [("", part if of_photos else shown[~cast]), ("-cast", shown[cast])]:
                    if len(chosen):
                        figures[name + condition] = error_figures(estimate, chosen)["mean"]
        return figures


def _batch(examples: Examples, count: int, of_photos: bool) -> tuple[Tensor, Tensor, Tensor]:
    """Planes, their lights, and which have a cast."""
    planes, truths = examples.draw(count, examples.chances)
    if of_photos:
        planes = random_crops(planes, _COMPRESSED_SIDE, 0.5, "nearest")
    else:
        planes = random_crops(planes, _PICKED_SIDE, 0.6)
    lights, cast = random_casts(planes)
    miscast, lights = _miscast(planes, truths, lights, of_photos)
    # A photo whose real cast was measured is also shown as it is.
    real = of_photos & (angle(truths, torch.ones_like(truths)) > _NEUTRAL_DEGREES) & chance(planes, 0.5)
    miscast[real], lights[real] = planes[real], truths[real]
    return functional.interpolate(miscast, _PICKED_SIDE), lights, cast | real


def _miscast(planes: Tensor, truths: Tensor, lights: Tensor, of_photos: bool) -> tuple[Tensor, Tensor]:
    pixels, valid = planes[:, :3], planes[:, 3:]
    if of_photos:
        pixels, lights = miscast_photos(pixels * (truths.mean(1, True) / truths)[..., None, None], lights)
        pixels = compressed(pixels, 0.75, 75)
    else:
        pixels, lights = miscast_camera_data(pixels, truths, lights)
        pixels = compressed(pixels, 0.4, 90)
    return torch.cat([pixels * valid, valid], 1), lights
