"""Decode a video for its light track. Nothing here loads Numba at first, so that loading overlaps it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from steadywhite._parallel.prefetch import read_ahead
from steadywhite.choices import Mode
from steadywhite.color.spaces import color_space
from steadywhite.errors import UsageError
from steadywhite.io.video.reader import Video, open_video, read_planes
from steadywhite.io.video.settings import Span
from steadywhite.pipeline.options import Settings
from steadywhite.pipeline.task import Task
from steadywhite.pixels.planes import Planes

if TYPE_CHECKING:
    from steadywhite.pixels.picture import Picture

# Frames of this size are all that the track needs. So many of them take 35 MB.
TRACK_SIDE, _SMALL_FRAMES_AHEAD = 320, 200


@dataclass(frozen=True)
class Reading:
    """`planes` are the video's frames, reduced."""

    video: Video
    planes: Iterator[Planes]


@contextmanager
def first_reading(task: Task, settings: Settings) -> Iterator[Reading]:
    """It starts at once, unless the light is given."""
    given = (settings.track, settings.lights, task.track, task.decision)
    is_needed = not settings.gives_light and all(light is None for light in given)
    side = _side(settings) if is_needed else TRACK_SIDE
    with open_video(task.source, Span(settings.start, settings.duration)) as video:
        video.hurry(side)
        planes = (video.shown(frame, side) for frame in video.frames())
        room = _SMALL_FRAMES_AHEAD if side else 2
        with read_ahead(planes, room) if is_needed else nullcontext(planes) as ahead:
            yield Reading(video, ahead)


def small_pictures(path: Path, settings: Settings, span: Span | None = None) -> Iterator["Picture"]:
    """The pictures from which a video's track is made. By default, of the span that the settings ask for."""
    return pictures_of(
        read_planes(path, _side(settings), span or Span(settings.start, settings.duration)), settings
    )


def pictures_of(frames: Iterable[Planes], settings: Settings) -> Iterator["Picture"]:
    """Upright, read as the settings say, and under their mask."""
    from steadywhite.io.video.pictures import picture_of
    from steadywhite.pipeline.sources import user_mask
    from steadywhite.pixels.picture import Picture

    mask = None
    for planes in frames:
        picture = picture_of(as_asked(planes, settings))
        if settings.mask is not None:
            mask = user_mask(settings, picture.height, picture.width) if mask is None else mask
            picture = Picture(picture.pixels, picture.space, mask=mask)
        yield picture


def as_asked(planes: Planes, settings: Settings) -> Planes:
    """With the space and the range that the settings give, in place of the file's."""
    coding = planes.coding
    if settings.space is not None:
        coding = replace(coding, space=color_space(settings.space))
    if settings.levels is not None:
        step = 2 ** (coding.bits - 8)
        full, limited = (0, 256 * step - 1), (16 * step, 235 * step)
        if tuple(settings.levels) not in (full, limited):
            raise UsageError(
                "--levels of this video are {},{} for the full range or {},{} for the limited".format(
                    *full, *limited
                )
            )
        coding = replace(coding, full_range=tuple(settings.levels) == full)
    return planes if coding is planes.coding else replace(planes, coding=coding)


def _side(settings: Settings) -> int | None:
    return None if settings.mode == Mode.PER_FRAME or settings.max_side is not ... else TRACK_SIDE
