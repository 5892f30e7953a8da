"""Where a job's light comes from: the user, a grey card, a reference photo, or an estimator."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from steadywhite.api import found_light, given_light
from steadywhite.arrays import Floats, Mask
from steadywhite.balance.settings import Settings
from steadywhite.color.angles import recovery_error
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.spaces import ColorSpace
from steadywhite.errors import FileError, UsageError, notify
from steadywhite.estimators.base import Estimator
from steadywhite.estimators.registry import make_estimator
from steadywhite.estimators.unchanged import AsShot, DoNothing
from steadywhite.media.video import is_video
from steadywhite.pixels.picture import Picture

# A reference whose parts lie within this many degrees of its mean is a card or a diffuser, not a scene.
_ONE_COLOR = 2.0
_SHAPE_TOLERANCE = 0.02


def estimator_of(settings: Settings) -> Estimator:
    estimator = make_estimator(settings.method)
    return estimator if settings.max_side is ... else replace(estimator, max_side=settings.max_side)


def known_light(settings: Settings, space: ColorSpace) -> Illuminant | None:
    """The light that the settings fix, if they do."""
    if settings.kelvin is not None:
        return Illuminant.from_kelvin(settings.kelvin, settings.tint, space)
    return None if settings.illuminant is None else given_light(settings.illuminant, space)


def light_to_remove(picture: Picture, settings: Settings, estimator: Estimator) -> Illuminant:
    known = known_light(settings, picture.space)
    if known and not settings.local:
        return known
    return found_light(masked(picture, settings), estimator, known, settings.local, settings.local_model)


def masked(picture: Picture, settings: Settings) -> Picture:
    """The picture under the user's mask, as well as its own."""
    if settings.mask is None:
        return picture
    mask = user_mask(settings, picture.height, picture.width)
    return Picture(
        picture.pixels,
        picture.space,
        levels=picture.levels,
        mask=mask if picture.mask is None else mask & picture.mask,
        as_shot=picture.as_shot,
    )


def user_mask(settings: Settings, height: int, width: int) -> Mask:
    """The mask at this size. It may have been drawn at any size of the same shape."""
    if isinstance(settings.mask, str | os.PathLike):
        from steadywhite.media.photo import read_photo

        drawn = read_photo(Path(settings.mask), space="srgb").picture
        mask = drawn.pixels[..., 1] > drawn.encoding.span / 2
        mask = mask if drawn.mask is None else mask & drawn.mask
    else:
        mask = np.asarray(settings.mask, dtype=bool)
    if (
        mask.ndim != 2
        or not mask.size
        or abs(mask.shape[1] * height / (mask.shape[0] * width) - 1) > _SHAPE_TOLERANCE
    ):
        raise UsageError(
            f"the mask is {' x '.join(map(str, mask.shape[::-1]))}, another shape than the picture"
        )
    ys, xs = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for old, new in zip(mask.shape, (height, width), strict=True)
    )
    return np.asarray(mask[ys][:, xs])


def measured_once(settings: Settings, first_input: Path) -> Settings:
    """Settings in which the grey card or reference has become an illuminant."""
    path = Path(settings.reference or first_input)
    if is_video(path):
        from steadywhite.media.video.pictures import read_pictures

        frame = next(read_pictures(path))
        light = measure(
            Picture(frame.pixels, settings.space or frame.space), (frame.height, frame.width), settings
        )
    else:
        from steadywhite.media.photo import read_photo

        photo = read_photo(path, space=settings.space, levels=settings.levels)
        light = measure(photo.picture, photo.size, settings)
    if light.confidence == 0:
        raise FileError(path, "shows nothing to measure the light on: it is black, clipped or masked")
    return replace(settings, illuminant=replace(light, evidence=None), gray_card=None, reference=None)


def measure(picture: Picture, size: tuple[int, int], settings: Settings) -> Illuminant:
    """The light of a grey card or a reference. `size` is what the card's coordinates refer to."""
    if settings.gray_card is not None:
        return _mean_light(_card(picture, size, settings.gray_card))
    estimator, picture = estimator_of(settings), masked(picture, settings)
    if isinstance(estimator, AsShot | DoNothing):
        return estimator(picture)
    mean, colors = _mean_light(picture), _usable_colors(picture.thumbnail(16, 16))
    one_color = len(colors) and np.quantile(recovery_error(colors, mean), 0.95) < _ONE_COLOR
    return mean if one_color else estimator(picture)


def _card(picture: Picture, size: tuple[int, int], region: tuple[int, int, int, int]) -> Picture:
    (x, y, width, height), scale = region, picture.width / size[1]
    if x + width > size[1] or y + height > size[0]:
        raise UsageError(
            f"the grey card {x},{y},{width},{height} leaves the picture, which is {size[1]} x {size[0]}"
        )
    top, left = min(int(y * scale), picture.height - 1), int(x * scale)
    card = picture.cropped(top, top + max(1, int(height * scale)), left, left + max(1, int(width * scale)))
    if card.clipped.mean() > 0.5 and card.usable.any():
        notify("most of the grey card is clipped, so its reading may be off")
    return card


def _usable_colors(picture: Picture) -> Floats:
    return picture.linear[picture.usable]


def _mean_light(picture: Picture) -> Illuminant:
    total = _usable_colors(picture.sampled(1024, 1024)).sum(axis=0, dtype=np.float64)
    return Illuminant.of(total, picture.space) if total.any() else Illuminant.unknown(picture.space)
