"""Start to decode a video for its light track. Nothing here loads Numba, so that loading overlaps it."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext

from steadywhite._parallel.prefetch import read_ahead
from steadywhite.choices import Mode
from steadywhite.io.video.reader import read_planes
from steadywhite.pipeline.options import Settings
from steadywhite.pipeline.task import Task
from steadywhite.pixels.planes import Planes

# Frames of this size are all that the track needs. So many of them take 35 MB.
_SIDE, _SMALL_FRAMES_AHEAD = 320, 200


def first_reading(task: Task, settings: Settings) -> AbstractContextManager[Iterator[Planes]]:
    source = task.source
    if settings.gives_light or any(
        given is not None for given in (settings.track, task.track, task.decision)
    ):
        return nullcontext(read_planes(source, _SIDE))
    if Mode.of(settings.mode) == Mode.PER_FRAME or settings.max_side is not ...:
        return read_ahead(read_planes(source), 2)
    return read_ahead(read_planes(source, _SIDE), _SMALL_FRAMES_AHEAD)
