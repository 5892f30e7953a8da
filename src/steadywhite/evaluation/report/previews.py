"""Small sRGB pictures of a data set's frames, as they are and with a light removed."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import numpy as np

from steadywhite.arrays import Array, Floats
from steadywhite.color.illuminant import Illuminant
from steadywhite.datasets import Sample
from steadywhite.errors import SteadywhiteError, collect_notices
from steadywhite.evaluation.measurements import Frames
from steadywhite.evaluation.metrics.differences import corrected
from steadywhite.pipeline.decide import Decision
from steadywhite.pipeline.options import Settings
from steadywhite.pixels.display import for_display
from steadywhite.pixels.picture import Picture

_SIDE = 160
_GAP = 3


def small_pictures(frames: Frames, wanted: Iterable[int]) -> dict[int, Picture]:
    """By the frame's place. Each file is read once, and one that has since gone is left out."""
    places: dict[Sample, dict[int, int]] = {}
    for place in wanted if frames.samples else ():
        sample = frames.samples[place]
        places.setdefault(sample, {})[int(frames.numbers[place]) if sample.is_video else 0] = place
    found = {}
    for sample, by_number in places.items():
        with suppress(SteadywhiteError), collect_notices():
            for number, picture in enumerate(islice(sample.pictures(), max(by_number) + 1)):
                if number in by_number:
                    found[by_number[number]] = _small(picture)
    return found


def right_version(sample: Sample) -> list[Array]:
    """Empty if there is none, or if it has since gone."""
    with suppress(SteadywhiteError), collect_notices():
        return [rendered(_small(sample.load_right_version()))] if sample.right_version else []
    return []


def _small(picture: Picture) -> Picture:
    """A picture with a display curve keeps it, since its correction depends on that."""
    small = picture.within(_SIDE)
    if small is picture or picture.space.usual_adaptation == "von-kries" or picture.encoding.white is None:
        return small
    return Picture(picture.space.curve.encode(small.linear), picture.space, levels=(0, 1), mask=small.valid)


def rendered(picture: Picture, light: Floats | None = None) -> Array:
    """As `correct` would give it. Masked pixels are black. Camera data has no matrix, so it looks pale."""
    linear = picture.linear
    if light is not None and picture.space.domain == "camera":
        linear = linear * (light.mean() / np.maximum(light, light.max() / 50))
    elif light is not None:
        linear = corrected(picture, Decision(Illuminant.of(light, picture.space)), Settings()).linear
    linear = linear * picture.valid[..., None]
    levels = None if picture.encoding.white is None else (0, 1)
    return np.rint(255 * for_display(Picture(linear, picture.space.linear, levels=levels))).astype(np.uint8)


def side_by_side(pictures: Iterable[Array]) -> Array:
    parts = list(pictures)
    height = max(len(part) for part in parts)
    padded = [
        np.pad(part, ((0, height - len(part)), (0, _GAP), (0, 0)), constant_values=255) for part in parts
    ]
    return np.concatenate(padded, axis=1)[:, :-_GAP]
