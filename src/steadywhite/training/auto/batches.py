"""What `auto` learns from: scenes under random lights, as finished pictures and as sensor data."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional

from steadywhite.color import virtual_camera
from steadywhite.color.spaces import SRGB
from steadywhite.estimators.learned.auto_input import CALIBRATED, RENDERED, SIDE, UNKNOWN, USUAL_WHITE
from steadywhite.training.examples import Examples
from steadywhite.training.synthetic import scenes
from steadywhite.training.synthetic.cameras import softened
from steadywhite.training.synthetic.casts import (
    dim_lamp_casts,
    miscast,
    random_casts,
    shown_casts,
    water_casts,
)
from steadywhite.training.synthetic.overlays import boxes, overlaid
from steadywhite.training.synthetic.rendering import Cameras, saved, to_code
from steadywhite.training.tensors import (
    chance,
    chroma_distance,
    from_chroma,
    keeping_grey,
    mixed,
    normal,
    per_image,
    to_chroma,
    uniform,
)

_CELL = 16
_CELLS = SIDE // _CELL
_WINDOW_SHIFT = 10
# A light this many degrees from daylight is a lamp's.
_LAMP_DEGREES = 7
# A photo whose light is this many degrees from grey has a cast of its own.
_CAST_DEGREES = 2
# Most photos are reduced so far to be read that their compression no longer shows.
_COMPRESSED_SHARE = 0.15


class Batch(NamedTuple):
    """The network's inputs, and the truth: the light, that of each cell, and whether there is a cast."""

    pixels: Tensor
    weights: Tensor
    kind: Tensor
    light: Tensor
    cell_lights: Tensor
    cast: Tensor


@dataclass(frozen=True)
class Photos:
    """sRGB photos in 8 bits, their lights on the virtual sensor, and how often to draw each."""

    codes: Tensor
    lights: Tensor
    chances: Tensor

    @classmethod
    def of(cls, examples: Examples, chances: Tensor) -> Self:
        codes = torch.cat(
            [(255 * to_code(part[:, :3].float()) + 0.5).byte() for part in torch.split(examples.planes, 256)]
        )
        lights = virtual_camera.sensor_light(examples.lights.cpu().numpy(), SRGB)
        return cls(codes, examples.lights.new_tensor(lights), chances)

    @cached_property
    def with_casts(self) -> Tensor:
        """The numbers of the photos that have a cast of their own."""
        chroma = to_chroma(self.lights)
        return (chroma_distance(chroma, 0 * chroma) > _CAST_DEGREES).nonzero()[:, 0]

    def scenes(self, count: int) -> tuple[Tensor, Tensor]:
        """Balanced scenes, and the casts that they had."""
        some = max(1, count // 5)
        chosen = torch.multinomial(self.chances, count + some, replacement=True)
        code, lights = self.codes[chosen] / 255, self.lights[chosen]
        insets = functional.avg_pool2d(code[count:], 2)
        code = scenes.crops(code[:count], SIDE, 0.75)
        alike = (lights[count - some : count] - lights[count:]).abs().sum(1) < 0.01
        code[-some:] = torch.where(per_image(alike), scenes.with_insets(code[-some:], insets), code[-some:])
        return scenes.from_photos(code, Cameras.random(code)) / per_image(lights[:count]), to_chroma(
            lights[:count]
        )


@dataclass(frozen=True)
class Captures:
    """Camera data with its lights, and as log(R/G) and log(B/G) its cameras' response to daylight."""

    pixels: Tensor
    lights: Tensor
    whites: Tensor
    chances: Tensor

    @classmethod
    def of(cls, examples: Examples, whites: Tensor | None = None) -> Self:
        """Unless it is known, a camera's daylight is taken to be the median of the lights."""
        if whites is None:
            whites = to_chroma(examples.lights).median(0).values.expand(len(examples), 2)
        return cls(examples.planes[:, :3], examples.lights, whites, examples.chances)

    def scenes(self, count: int, side: int = SIDE, *, raw: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        """Balanced scenes, their lights as seen from daylight, and their cameras' daylight."""
        chosen = torch.multinomial(self.chances, count, replacement=True)
        lights, whites = self.lights[chosen], self.whites[chosen]
        balanced = scenes.from_camera_data(
            softened(self.pixels[chosen].float()), lights, white_highlights=not raw
        )
        return scenes.crops(balanced, side, 0.5), to_chroma(lights) - whites, whites


def balanced_scenes(
    photos: Photos | None, captures: Captures | None, counts: tuple[int, int]
) -> tuple[Tensor, Tensor]:
    """Scenes from each source that there is, and the lights that they really had."""
    drawn = [
        source.scenes(count)[:2] for source, count in zip((photos, captures), counts, strict=True) if source
    ]
    balanced, lights = map(torch.cat, zip(*drawn, strict=True))
    return balanced, lights


def rendered_batch(balanced: Tensor, real_lights: Tensor) -> Batch:
    """Finished pictures, of which about half have a cast."""
    # A camera set to daylight keeps the real light, and one whose own balance fell short keeps part of it.
    lamp = (chroma_distance(real_lights, 0 * real_lights) > _LAMP_DEGREES) & chance(balanced, 0.8)
    kept = real_lights * uniform(balanced, 0.25, 1.5).clamp(max=1)[:, None] + 0.02 * normal(balanced, 2)
    casts = torch.where(lamp[:, None], kept, random_casts(balanced))
    if chance(balanced[:1], 0.35):
        balanced[:1], casts[:1] = scenes.under_water(balanced[:1]), water_casts(casts[:1])
    if chance(balanced[:1], 0.4):
        balanced = scenes.with_a_chart(balanced)
    painted, dim = chance(balanced, 0.12), chance(balanced, 0.07)
    if painted.any():
        balanced[painted] = scenes.repainted(balanced[painted])
    if dim.any():
        balanced[dim] = scenes.dimly_lit(balanced[dim])
    casts = torch.where((dim & chance(casts, 0.7))[:, None], dim_lamp_casts(casts), casts)
    has_cast = chance(balanced, 0.52) | (lamp & chance(balanced, 0.5))
    balanced, uneven = _unevenly_lit(balanced)
    cameras = Cameras.random(balanced)
    wrong = miscast(_noisy(scenes.as_photographed(balanced)), casts * has_cast[:, None], cameras)
    right = cameras.develop(balanced[..., ::4, ::4].clamp(max=1))
    light = shown_casts(right, wrong[..., ::4, ::4])
    return _finished(wrong, light, uneven, has_cast)


def real_cast_batch(photos: Photos, count: int) -> Batch:
    """Photos with the casts that they came with. From made-up ones alone, a network learns those."""
    chosen = photos.with_casts[torch.multinomial(photos.chances[photos.with_casts], count, replacement=True)]
    code = scenes.crops(photos.codes[chosen] / 255, SIDE, 0.7)
    camera = Cameras.virtual(code)
    code = camera.develop(camera.undevelop(code) * per_image(uniform(code, 0.5, 1.2)))
    even = code.new_zeros(count, 2, _CELLS, _CELLS)
    return _finished(code, to_chroma(photos.lights[chosen]), even, torch.ones_like(chosen, dtype=torch.bool))


def joined(*batches: Batch) -> Batch:
    return Batch(*map(torch.cat, zip(*batches, strict=True)))


def sensor_batch(captures: Captures, pairs: int, *, any_camera: bool) -> Batch:
    """Two overlapping windows of each scene: all the first ones, then all the second.

    With `any_camera` the sensor has other colour filters, and its daylight is known well or not at all.
    """
    balanced, light, white = captures.scenes(pairs, SIDE + _WINDOW_SHIFT, raw=True)
    usual = white.new_tensor(USUAL_WHITE)
    white, kind = white - usual, torch.full_like(light[:, 0], UNKNOWN, dtype=torch.long)
    if any_camera:
        balanced = scenes.with_a_chart(balanced) if chance(light[:1], 0.15) else balanced
        leaks = 0.06 * (normal(light, 3, 3) + normal(light, 1, 1)) * (1 - torch.eye(3, device=light.device))
        balanced = mixed(keeping_grey(leaks), balanced)
        kind = torch.where(chance(light, 0.5), CALIBRATED, kind)
        white = white + torch.where(chance(light, 0.08), 0.4, 0.11)[:, None] * normal(light, 2)
        # Some cameras and converters scale the channels towards grey before they store them.
        white = white - usual * (chance(light, 0.08) * uniform(light, 0.25, 1))[:, None]
        white = torch.where(kind[:, None] == UNKNOWN, white, 0.02 * normal(light, 2))
    light = light + white
    full = torch.where(chance(light, 0.12), uniform(light, 0.3, 1), 100)[:, None] / from_chroma(usual[None])
    pixels = _noisy(balanced * per_image(from_chroma(light))).clamp(min=0).minimum(per_image(full))
    whole = _batch(pixels, kind, light, pixels.new_zeros(pairs, 2, _CELLS, _CELLS), kind >= 0)
    shift = int(torch.randint(_WINDOW_SHIFT + 1, ()))
    corners = [(0, shift), (_WINDOW_SHIFT, _WINDOW_SHIFT - shift)]
    corners = corners if shift % 2 else [(left, top) for top, left in corners]
    windows = [(..., slice(top, top + SIDE), slice(left, left + SIDE)) for top, left in corners]
    return joined(*(whole._replace(pixels=whole.pixels[at], weights=whole.weights[at]) for at in windows))


def _unevenly_lit(balanced: Tensor) -> tuple[Tensor, Tensor]:
    """With a light that drifts over the picture, in a few from lamp to daylight; and each cell's drift."""
    warmth = scenes.smooth_noise(balanced, 1, 3) * per_image(
        uniform(balanced, 0, 0.2) * chance(balanced, 0.12)
    )
    drift = scenes.smooth_noise(balanced, 2, 3) * per_image(uniform(balanced, -0.04, 0.05).clamp(min=0))
    drift = drift + warmth * balanced.new_tensor(scenes.WARMER).view(2, 1, 1)
    drift = drift - drift.mean((2, 3), True)
    return balanced * from_chroma(drift), functional.avg_pool2d(drift, _CELL)


def _noisy(pixels: Tensor) -> Tensor:
    amount = per_image(uniform(pixels, -0.02, 0.015).clamp(min=0))
    return pixels + amount * torch.randn_like(pixels[:1]) * (pixels.abs() + 0.02).sqrt()


def _finished(code: Tensor, light: Tensor, uneven: Tensor, has_cast: Tensor) -> Batch:
    """sRGB pictures as they reach the network: saved, and taken back through the virtual camera."""
    pixels = Cameras.virtual(code).undevelop(saved(overlaid(code), _COMPRESSED_SHARE, 75)).clamp(min=0)
    return _batch(pixels, torch.full_like(has_cast, RENDERED, dtype=torch.long), light, uneven, has_cast)


def _batch(pixels: Tensor, kind: Tensor, light: Tensor, uneven: Tensor, has_cast: Tensor) -> Batch:
    """Some get a masked rectangle, so that the hole where a chart was tells nothing."""
    weights = 1 - (boxes(pixels, (0.1, 0.6), (0.1, 0.6)) & per_image(chance(pixels, 0.2))).float()
    kinds = functional.one_hot(kind, 3).float()
    return Batch(pixels * weights, weights, kinds, light, per_image(light) + uneven, has_cast)
