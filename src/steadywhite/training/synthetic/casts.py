"""Photos with a known wrong balance, made from good photos and from camera data with a measured light."""

import torch
from torch import Tensor
from torch.nn import functional

from steadywhite.training.synthetic.cameras import keeping_grey
from steadywhite.training.tensors import chance, mixed, normal, uniform

NEUTRAL_SHARE = 0.3
# Off the diagonal of a typical matrix from balanced camera RGB to linear sRGB.
_CAMERA_TO_SRGB = ((0, -0.62, -0.03), (-0.18, 0, -0.38), (0.07, -0.6, 0))
_MID_GREY = 0.2
# The share of the photos that are miscast as an editor does it, by gains on the finished picture.
_EDITED_SHARE = 0.75


def random_casts(like: Tensor) -> tuple[Tensor, Tensor]:
    """Lights in linear sRGB, and which are not grey: from shade to tungsten, with some green and magenta."""
    warmth = torch.where(chance(like, 0.85), uniform(like, 0.08, 0.55), uniform(like, 0.5, 1.1))
    warmth, tint = torch.where(chance(like, 0.58), warmth, -warmth), 0.07 * normal(like)
    tinted = chance(like, 0.1)
    warmth = torch.where(tinted, 0.4 * warmth, warmth)
    tint = torch.where(tinted, 2 * tint + 0.12 * tint.sign(), tint)
    cast = ~chance(like, NEUTRAL_SHARE)
    return (torch.stack([warmth, tint, -1.3 * warmth], 1) * cast[:, None]).exp(), cast


class Development:
    """For each picture, a random camera's matrix and curve from balanced sensor values to linear sRGB."""

    def __init__(self, like: Tensor) -> None:
        leaks = like.new_tensor(_CAMERA_TO_SRGB) * uniform(like, 0.5, 1.3)[:, None, None]
        self.matrix = keeping_grey(leaks + 0.07 * normal(like, 3, 3))
        self.contrast = uniform(like, 1, 1.4).view(-1, 1, 1, 1)
        self.shoulder = (self.contrast - 1) * uniform(like, 2, 8).view(-1, 1, 1, 1)

    def develop(self, sensor: Tensor) -> Tensor:
        steep = (mixed(self.matrix, sensor).clamp(1e-6, 1).log() * self.contrast).exp()
        return steep * (1 + self.shoulder) / (1 + self.shoulder * steep)

    def undevelop(self, photo: Tensor) -> Tensor:
        steep = photo / (1 + self.shoulder * (1 - photo))
        return mixed(self.matrix.inverse(), (steep.clamp(min=1e-6).log() / self.contrast).exp())

    def miscast(self, sensor: Tensor, lights: Tensor) -> tuple[Tensor, Tensor]:
        """Developed with the sensor gains that make grey look about like `lights`, and how it then looks."""
        gains = self.undevelop(_MID_GREY * _of_mean_one(lights[..., None, None]).clamp(max=4))
        gains = _of_mean_one(gains.clamp(min=0.05 * gains.amax(1, keepdim=True)))
        grey = self.develop(gains * self.undevelop(torch.full_like(gains, _MID_GREY)))
        return self.develop(_exposed(sensor, gains)), grey.flatten(1)


def miscast_photos(pixels: Tensor, lights: Tensor) -> tuple[Tensor, Tensor]:
    """Balanced photos under these lights, and the light that each really shows."""
    edited = round(_EDITED_SHARE * len(pixels))
    # Compression leaves many pixels exactly grey. That must not become the only cue.
    drift = 0.05 * normal(pixels[edited:], 3, 4, 4) * uniform(pixels[edited:], 0, 1).view(-1, 1, 1, 1)
    drift = functional.interpolate(drift.exp(), pixels.shape[2:], mode="bilinear")
    camera = Development(pixels[edited:])
    developed, shown = camera.miscast(
        camera.undevelop((pixels[edited:] * drift).clamp(0, 1)), lights[edited:]
    )
    miscast = torch.cat([_exposed(pixels[:edited], _of_mean_one(lights[:edited, :, None, None])), developed])
    return miscast, torch.cat([lights[:edited], shown])


def miscast_camera_data(pixels: Tensor, truths: Tensor, lights: Tensor) -> tuple[Tensor, Tensor]:
    """Camera data whose real light was `truths`, developed as if the camera had erred by `lights`."""
    balanced = pixels / truths[..., None, None]
    brightest = balanced[..., ::2, ::2].amax(1).flatten(1)
    white = brightest.topk(1 + brightest.shape[1] // 32).values[:, -1].maximum(0.05 * brightest.amax(1))
    exposure = uniform(pixels, 0.6, 1.4) / (white + 1e-6)
    return Development(pixels).miscast(balanced * exposure.view(-1, 1, 1, 1), lights)


def _of_mean_one(colors: Tensor) -> Tensor:
    return colors / colors.mean(1, keepdim=True)


def _exposed(pixels: Tensor, gains: Tensor) -> Tensor:
    """A camera's smallest gain is 1, which keeps clipped white white. An editor keeps the brightness."""
    as_camera, darkened = chance(pixels, 0.55), chance(pixels, 0.3)
    exposure = torch.where(as_camera, 1 / gains.flatten(1).amin(1).clamp(min=0.25), 1)
    exposure *= torch.where(darkened, uniform(pixels, 0.3, 1).square(), 1)
    return (pixels * (gains * exposure.view(-1, 1, 1, 1))).clamp(max=1)
