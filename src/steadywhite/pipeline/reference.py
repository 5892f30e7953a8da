"""One light for all inputs, measured on a grey card or a reference photo."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from steadywhite.arrays import Floats
from steadywhite.color.angles import recovery_error
from steadywhite.color.illuminant import Illuminant
from steadywhite.color.virtual_camera import rendered_light, sensor_matrix, untoned
from steadywhite.errors import FileError, UsageError, notify
from steadywhite.estimators.caution import believed
from steadywhite.io.video import is_video
from steadywhite.io.video.settings import Span
from steadywhite.pipeline.batch import Batch
from steadywhite.pipeline.decide import Decision, adaptation_for, with_nudges
from steadywhite.pipeline.options import Settings
from steadywhite.pipeline.result import Result
from steadywhite.pipeline.sources import masked, open_photo
from steadywhite.pipeline.task import Task
from steadywhite.pixels.picture import Picture

# A reference whose parts lie within this many degrees of its mean is a card or a diffuser, not a scene.
_ONE_COLOR = 2.0


def decide_by_reference(
    tasks: list[Task], settings: Settings, batch: Batch
) -> list[Result[Illuminant] | None]:
    decision = Decision(with_nudges(reference_light(settings, tasks[0].source), settings))
    return [Result(task.source, task.target, decision=decision) for task in tasks]


def reference_light(settings: Settings, first_input: Path) -> Illuminant:
    """The light of the grey card or the reference. Without a reference, the card is in the first input."""
    path = Path(settings.reference or first_input)
    if is_video(path):
        from steadywhite.io.video.pictures import read_pictures

        frame = next(read_pictures(path, span=Span(None if settings.reference else settings.start)))
        picture, size = Picture(frame.pixels, settings.space or frame.space), (frame.height, frame.width)
    else:
        photo = open_photo(path, settings)
        picture, size = photo.picture, photo.size
    if not (light := measure(picture, size, settings)).confidence:
        raise FileError(path, "shows nothing to measure the light on: it is black, clipped or masked")
    return replace(light, evidence=None)


def measure(picture: Picture, size: tuple[int, int], settings: Settings) -> Illuminant:
    """The light of a grey card or a reference. `size` is what the card's coordinates refer to."""
    if settings.gray_card is not None:
        return _mean_light(_card(picture, size, settings.gray_card), settings)
    estimator, picture = settings.estimator, masked(picture, settings)
    if not estimator.reads_pixels:
        return estimator(picture)
    mean, colors = _mean_light(picture, settings), _usable_colors(picture.thumbnail(16, 16))
    one_color = len(colors) and np.quantile(recovery_error(colors, mean), 0.95) < _ONE_COLOR
    return mean if one_color else believed(estimator(picture), settings.caution)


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


def _mean_light(picture: Picture, settings: Settings) -> Illuminant:
    """The light whose removal makes the picture's mean colour grey."""
    colors, space = _usable_colors(picture.sampled(1024, 1024)), picture.space
    if not colors.any():
        return Illuminant.unknown(space)
    mean = colors.mean(axis=0, dtype=np.float64)
    if adaptation_for(space, settings, picture) == "camera":
        # Behind a tone curve, a card that is not mid-grey shows the cast more or less strongly.
        mean = rendered_light(np.linalg.solve(sensor_matrix(space), untoned(mean)), space)
    return Illuminant.of(mean, space)
